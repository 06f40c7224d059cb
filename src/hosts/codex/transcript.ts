// Codex files its transcripts by day, whatever their project. A rewind or a fork begins a new file, which names the
// old one and how much of it still holds.
import { basename, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { orElse } from "../../base/failure";
import { compareText, numberOf, objectAt, objectsOf, parseJsonObject, textOf, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { textOfContent } from "../payload";
import { between, filesBelow, jsonLinesOf, objectsIn, placeOf, readHead, type TranscriptReader } from "../reader";
import { readEnd } from "../tail";
import { joined, type Turns } from "../turns";
import { APPROVAL, codexFolder, endingOf, fullestWindow, typedWords, windowsOf } from "./hooks";

const FOLDER = /"cwd": ?"((?:[^"\\]|\\.)*)"/;
const SUBAGENT = /"source": ?\{ ?"(?:subagent|internal)"/;
const SKIPPED = /"type":"(?:world_state|token_usage_record|compacted|reasoning|custom_tool_call(?:_output)?)"/;

/** What the reader must remember from one entry to a later one. */
interface Memory {
  /** Gives each file only once, so that a chain cannot lead in a circle. */
  takeFile: (id: unknown) => string | undefined;
  questions: Map<unknown, JsonObject[]>;
  limits: Map<unknown, JsonObject[]>;
  subagents: Set<unknown>;
  goal?: string;
  /** A goal that was set between two turns is the prompt of the second. */
  nextPrompt?: string;
  plan?: string;
}

export const codexReader: TranscriptReader = {
  list: (root, env) => {
    const near = listFiles(env).flatMap((path) => {
      const folder = (FOLDER.exec(readHead(path, 512)) ?? FOLDER.exec(readHead(path)))?.[1];
      const place = placeOf(folder?.replace(/\\(.)/g, "$1"), root);
      const head = place && readHead(path);
      return head && !SUBAGENT.test(head) ? { id: /"id": ?"([^"]+)"/.exec(head)?.[1] ?? "", path, place } : [];
    });
    return [...new Map(near.map((each) => [each.id, each])).values()];
  },
  // After a rewind the path that a hook was told is that of the older file.
  pathsOf: (id, env, told) => [told, ...listFiles(env).filter((path) => basename(path).includes(id))].reverse(),
  read: ({ path }, turns, env) => {
    let unread: string[] | undefined;
    const memory = newMemory((id) => {
      if (typeof id !== "string") return undefined;
      unread ??= listFiles(env).filter((each) => each !== path);
      const index = unread.findIndex((each) => each.includes(`${id}.jsonl`));
      return index < 0 ? undefined : unread.splice(index, 1)[0];
    });
    readFile(path, turns, memory);
    for (const file of [...memory.subagents].map(memory.takeFile))
      if (file) orElse(undefined, () => readFile(file, turns.subagent(), newMemory()));
  },
};

/** Oldest first: a name begins with the time. */
function listFiles(env: Environment): string[] {
  const files = ["archived_sessions", "sessions"].flatMap((name) => filesBelow(codexFolder(env) + sep + name, 3));
  const nameOf = (path: string): string => path.slice(path.lastIndexOf(sep));
  return files.sort((one, other) => compareText(nameOf(one), nameOf(other)));
}

function newMemory(takeFile: Memory["takeFile"] = () => undefined): Memory {
  return { takeFile, questions: new Map(), limits: new Map(), subagents: new Set() };
}

function readFile(path: string, turns: Turns, memory: Memory, end?: number): void {
  if (path.endsWith(".zst")) throw new Error(`it is compressed, in ${basename(path)}`);
  // A call's output is also in its item. Only that of the question tool is not.
  const test = (head: string): boolean =>
    SKIPPED.test(head) || (memory.questions.size === 0 && head.includes('"function_call_output"'));
  for (const { type, timestamp, payload } of jsonLinesOf(path, { test }, end)) {
    const told = objectAt(payload);
    if (type === "session_meta") {
      // An older file that is gone takes only its own turns along.
      const { thread_id: id, end_byte_offset: offset } = objectAt(told.history_base);
      const older = memory.takeFile(id);
      if (older) readFile(older, turns, memory, Math.max(0, Math.floor(numberOf(offset) ?? Infinity)));
      turns.isKnown = true;
      turns.isScripted = told.source === "exec";
    }
    turns.stamp(timestamp, (type === "session_meta" || type === "turn_context") && told.cwd, objectAt(told.git).branch);
    if (type === "response_item") readModelItem(told, turns, memory);
    if (type === "event_msg") readEvent(told, turns, memory);
  }
}

function readEvent(event: JsonObject, turns: Turns, memory: Memory): void {
  const { type } = event;
  if (type === "task_started") {
    turns.begin(memory.nextPrompt);
    memory.nextPrompt = undefined;
    memory.questions.clear();
  }
  const goal = textOf(objectAt(event.goal).objective);
  if (type === "thread_goal_updated" && goal !== memory.goal) {
    memory.goal = goal;
    if (turns.isRunning) turns.prompt("queued", goal);
    else memory.nextPrompt = goal;
  }
  if (type === "thread_rolled_back") rollBack(turns, numberOf(event.num_turns) ?? 0);
  if (type === "token_count") {
    const [id, windows] = windowsOf(event);
    if (windows.length > 0) memory.limits.set(id, windows);
  }
  if (type === "item_completed") readItem(objectAt(event.item), turns, memory);
  if (endingOf(event)) turns.end(endingOf(event), fullestWindow(memory.limits).resetsAt);
}

/** Only the turns that the user began count. */
function rollBack(turns: Turns, count: number): void {
  for (; count > 0 && turns.current; turns.current = turns.current.previous)
    if (turns.current.words.prompts.length > 0 || turns.current.words.plan) count--;
}

/** What the user saw. Newer models call tools from a script, so only these tell of commands and edits. */
function readItem(item: JsonObject, turns: Turns, memory: Memory): void {
  const { type, status } = item;
  if (type === "UserMessage") readPrompt(textOfContent(item.content) ?? "", turns, memory);
  if (type === "AgentMessage") turns.say(textOfContent(item.content));
  if (type === "HookPrompt") turns.force();
  // The reply before a plan only announces it, and the user may answer it without approving it.
  if (type === "Plan") {
    memory.plan = textOf(item.text);
    turns.say(memory.plan);
  }
  if (type === "ExitedReviewMode") {
    const findings = objectsOf(objectAt(item.review_output).findings);
    turns.report(findings.map(({ title, body }) => joined([title, body], "\n")).join("\n\n"));
  }
  if (type === "FileChange" && status === "completed")
    turns.edit(Object.entries(objectAt(item.changes)).flatMap(([path, change]) => [path, objectAt(change).move_path]));
  // A command that was left running is written when it ends, which may be after its turn.
  if (type === "CommandExecution" && status !== "declined" && item.source !== "user_shell" && !turns.ending) {
    const words = [item.command].flat();
    const command = joined(/^-(?:l?c|Command)$/.test(textOf(words.at(-2)) ?? "") ? words.slice(-1) : words, " ");
    if (item.cwd) turns.proceed(orElse(undefined, () => fileURLToPath(textOf(item.cwd) ?? "")));
    turns.call("shell", { command }, status === "failed" || Boolean(item.exit_code), textOf(item.aggregated_output));
  }
  if (type === "McpToolCall")
    turns.call(joined([item.server, item.tool], "_"), {}, false, textOfContent(objectAt(item.result).content));
  if (item.agent_thread_id) memory.subagents.add(item.agent_thread_id);
  for (const [id, state] of Object.entries(objectAt(item.agents_states))) {
    memory.subagents.add(id);
    turns.report(objectAt(state).completed);
  }
}

function readPrompt(text: string, turns: Turns, memory: Memory): void {
  const replies = text.startsWith("<") && between("send_user_message_question_reply", text);
  for (const reply of replies ? objectsIn(replies) : []) turns.answer(reply, reply.answer);
  const [approval, path] = APPROVAL.exec(text.trim()) ?? [];
  // A plan that is implemented in a fresh conversation is named by its file.
  if (approval) turns.approve((path?.endsWith(".md") && readEnd(path, "head").toString()) || memory.plan);
  if (!replies) turns.prompt(turns.current?.words.prompts.length ? "queued" : "prompt", typedWords(text));
}

/** What went to the model and came back. */
function readModelItem(item: JsonObject, turns: Turns, { questions }: Memory): void {
  const input = (): JsonObject => objectsIn(item.arguments)[0] ?? {};
  if (item.type === "function_call") {
    if (item.name === "update_plan") turns.call(item.name, input(), false);
    if (item.name === "request_user_input") questions.set(item.call_id, objectsOf(input().questions));
  }
  for (const asked of (item.type === "function_call_output" && questions.get(item.call_id)) || []) {
    const [output] = objectsIn(textOfContent(item.output));
    turns.answer(asked, objectAt(output, "answers", textOf(asked.id) ?? "").answers);
  }
  const notice = item.role === "user" && between("subagent_notification", textOfContent(item.content));
  if (notice) turns.report(objectAt(parseJsonObject(notice), "status").completed);
}

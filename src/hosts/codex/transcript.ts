// Codex files its transcripts by day, whatever their project. A rewind or a fork begins a new file, which names the
// old one and how much of it still holds.
import { basename, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { objectAt, parseJsonObject, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { editOf, numberOf, objectsOf, readTool, textOf, textOfContent } from "../payload";
import {
  between,
  eachEntry,
  fileAt,
  namesIn,
  placeOf,
  readHead,
  todosOf,
  type Found,
  type TranscriptReader,
  type Turns,
} from "../reader";
import { readEnd } from "../tail";
import { APPROVAL, codexFolder, endingOf, fullestWindow, typedWords, windowsOf } from "./hooks";

/** The first line holds the whole system prompt. */
const FIRST_LINE_BYTES = 256 * 1024;
const FOLDER = /"cwd": ?"((?:[^"\\]|\\.)*)"/;
const SKIPPED = /"type":"(?:world_state|token_usage_record|compacted|reasoning|custom_tool_call(?:_output)?)"/;

export const codexReader: TranscriptReader = {
  find: (root, env) => {
    const byId = new Map<string, Found>();
    for (const path of listFiles(env)) {
      const folder = (FOLDER.exec(readHead(path, 512)) ?? FOLDER.exec(readHead(path)))?.[1] ?? "?";
      const place = placeOf(folder.replace(/\\(.)/g, "$1"), root);
      const text = place && readHead(path);
      if (!text || /"source": ?\{ ?"(?:subagent|internal)"/.test(text)) continue;
      const id = /"id": ?"([^"]+)"/.exec(text)?.[1] ?? "";
      const file = fileAt({ host: "codex", id }, path);
      if (file) byId.set(id, { ...file, isDoubtful: place === "above" });
    }
    return [...byId.values()];
  },
  // After a rewind the path that a hook was told is that of the older file.
  locate: (id, path, _, env) =>
    fileAt(
      { host: "codex", id },
      listFiles(env).findLast((each) => basename(each).includes(id)),
    ) ?? fileAt({ host: "codex", id }, path),
  read: ({ path }, turns, env) => {
    let files: string[] | undefined;
    readThread(
      path,
      turns,
      (id) => (files ??= listFiles(env)).find((each) => each.replace(/\.zst$/, "").endsWith(`${id}.jsonl`)),
      new Set(),
    );
  },
};

/** Oldest first: a name begins with the time. */
function listFiles(env: Environment): string[] {
  const below = (folder: string, depth: number): { name: string; path: string }[] =>
    namesIn(folder).flatMap((name) => {
      const path = folder + sep + name;
      return /\.jsonl(?:\.zst)?$/.test(name) ? { name, path } : depth > 0 ? below(path, depth - 1) : [];
    });
  return ["archived_sessions", "sessions"]
    .flatMap((name) => below(codexFolder(env) + sep + name, 3))
    .sort((one, other) => (one.name < other.name ? -1 : 1))
    .map(({ path }) => path);
}

type FileOf = (id: string) => string | undefined;

/** What the reader must remember from one entry to a later one. */
interface Pending {
  goal?: string;
  /** The goal is new, and so is the prompt of the turn that it starts. */
  isGoalNew?: boolean;
  plan?: string;
  questions: Map<unknown, JsonObject[]>;
  limits: Map<unknown, JsonObject[]>;
  subagents: Set<string>;
}

function readThread(path: string, turns: Turns, fileOf: FileOf, seen: Set<string>): void {
  const pending: Pending = { questions: new Map(), limits: new Map(), subagents: new Set() };
  // A call's output is also in its item. Only that of the question tool is not.
  const test = (head: string): boolean =>
    SKIPPED.test(head) || (pending.questions.size === 0 && head.includes('"function_call_output"'));
  for (const { file, end } of chainOf(path, fileOf))
    eachEntry(file, { test }, (entry) => readEntry(entry, turns, pending), end);
  seen.add(path);
  for (const file of [...pending.subagents].map(fileOf))
    if (file && !seen.has(file)) turns.adopt((subagent) => readThread(file, subagent, () => undefined, seen));
}

/** Oldest first. A file that is gone takes only its own turns along. */
function chainOf(path: string, fileOf: FileOf): { file: string; end?: number }[] {
  if (path.endsWith(".zst")) throw new Error("it is compressed");
  const chain: { file: string; end?: number }[] = [{ file: path }];
  for (let file = path; ;) {
    const [line = ""] = readEnd(file, "head", FIRST_LINE_BYTES).toString().split("\n", 1);
    const base = objectAt(parseJsonObject(line.trim()), "payload", "history_base");
    const older = typeof base.thread_id === "string" ? fileOf(base.thread_id) : undefined;
    if (older === undefined || chain.some((link) => link.file === older)) return chain;
    if (older.endsWith(".zst")) throw new Error(`its earlier turns are compressed, in ${older}`);
    chain.unshift({ file: (file = older), end: Math.max(0, Math.floor(numberOf(base.end_byte_offset) ?? Infinity)) });
  }
}

function readEntry({ type, timestamp, payload }: JsonObject, turns: Turns, pending: Pending): void {
  const told = objectAt(payload);
  turns.stamp(timestamp, type === "session_meta" || type === "turn_context" ? told.cwd : undefined);
  if (type === "session_meta") {
    turns.isKnown = true;
    turns.isScripted = told.source === "exec";
    turns.branch = textOf(objectAt(told.git).branch) ?? turns.branch;
  }
  if (type === "response_item") readModelItem(told, turns, pending);
  if (type !== "event_msg") return;
  switch (told.type) {
    case "task_started":
      turns.begin(pending.isGoalNew ? pending.goal : undefined);
      pending.isGoalNew = false;
      pending.questions.clear();
      break;
    case "thread_goal_updated": {
      const goal = textOf(objectAt(told.goal).objective);
      if (goal === pending.goal) break;
      if (turns.isRunning) turns.prompt("queued", goal);
      pending.isGoalNew = !turns.isRunning;
      pending.goal = goal;
      break;
    }
    case "thread_rolled_back":
      for (
        let count = numberOf(told.num_turns) ?? 0;
        count > 0 && turns.current;
        turns.current = turns.current.previous
      )
        if (turns.current.words.prompts.length + Number(turns.current.words.plan !== undefined) > 0) count--;
      break;
    case "token_count": {
      const [id, windows] = windowsOf(told);
      if (windows.length > 0) pending.limits.set(id, windows);
      break;
    }
    case "item_completed":
      readItem(objectAt(told.item), turns, pending);
      break;
    default:
      if (endingOf(told)) turns.end(endingOf(told), fullestWindow(pending.limits).resetsAt);
  }
}

/** What the user saw. Newer models call tools from a script, so only these tell of commands and edits. */
function readItem(item: JsonObject, turns: Turns, pending: Pending): void {
  const { ending } = turns.current?.words ?? {};
  const text = textOfContent(item.content);
  switch (item.type) {
    case "UserMessage":
      readPrompt(text ?? "", turns, pending);
      break;
    case "AgentMessage":
      turns.say(text);
      break;
    case "HookPrompt":
      turns.force();
      break;
    case "Plan":
      // The reply before it only announces it, and the user may answer it without approving it.
      pending.plan = textOf(item.text);
      turns.say(pending.plan);
      break;
    case "ExitedReviewMode":
      turns.report(
        objectsOf(objectAt(item.review_output).findings)
          .map(({ title, body }) => [title, body].filter(textOf).join("\n"))
          .join("\n\n"),
      );
      break;
    case "FileChange": {
      const changes = Object.entries(item.status === "completed" ? objectAt(item.changes) : {});
      turns.edit(editOf(...changes.flatMap(([path, change]) => [path, objectAt(change).move_path])).edited);
      break;
    }
    case "CommandExecution": {
      // One that was left running is written when it ends, which may be after its turn.
      if (item.status === "declined" || item.source === "user_shell" || ending !== undefined) return;
      const words: unknown[] = Array.isArray(item.command) ? item.command : [];
      const command = (/^-(?:l?c|Command)$/.test(textOf(words.at(-2)) ?? "") ? words.slice(-1) : words)
        .filter(textOf)
        .join(" ");
      const folder = pathOfUrl(item.cwd);
      if (folder) turns.standIn(folder);
      turns.call(
        "shell",
        { command },
        readTool("shell", {}, item.aggregated_output),
        item.status === "failed" || Boolean(item.exit_code),
      );
      break;
    }
    case "McpToolCall": {
      const name = [item.server, item.tool].filter(textOf).join("_");
      turns.call(
        name,
        objectAt(item.arguments),
        readTool(name, {}, objectAt(item.result).content),
        item.status === "failed",
      );
      break;
    }
    case "CollabAgentToolCall":
    case "SubAgentActivity":
      for (const [id, state] of Object.entries(objectAt(item.agents_states))) {
        pending.subagents.add(id);
        turns.report(textOf(objectAt(state).completed));
      }
      if (typeof item.agent_thread_id === "string") pending.subagents.add(item.agent_thread_id);
  }
}

function readPrompt(text: string, turns: Turns, pending: Pending): void {
  const replies = between(text, "send_user_message_question_reply");
  if (replies !== undefined && text.startsWith("<")) {
    for (const reply of objectsOf([parseJsonObject(`{"all":${replies}}`)?.all].flat()))
      turns.answer(reply, reply.answer);
    return;
  }
  const [approval, path] = APPROVAL.exec(text.trim()) ?? [];
  // A plan that is implemented in a fresh conversation is named by its file.
  if (approval) turns.approve(path?.endsWith(".md") ? readEnd(path, "head").toString() || pending.plan : pending.plan);
  turns.prompt(turns.current?.words.prompts.length ? "queued" : "prompt", typedWords(text));
}

/** What went to the model and came back. */
function readModelItem(item: JsonObject, turns: Turns, pending: Pending): void {
  const input = (): JsonObject => parseJsonObject(textOf(item.arguments) ?? "") ?? {};
  if (item.name === "update_plan" && item.type === "function_call") turns.listTodos(todosOf(input().plan, "step"));
  if (item.name === "request_user_input" && item.type === "function_call")
    pending.questions.set(item.call_id, objectsOf(input().questions));
  for (const asked of (item.type === "function_call_output" && pending.questions.get(item.call_id)) || [])
    turns.answer(
      asked,
      objectAt(parseJsonObject(textOfContent(item.output) ?? ""), "answers", textOf(asked.id) ?? "").answers,
    );
  const notice = item.role === "user" ? between(textOfContent(item.content) ?? "", "subagent_notification") : undefined;
  if (notice) turns.report(textOf(objectAt(parseJsonObject(notice), "status").completed));
}

function pathOfUrl(url: unknown): string | undefined {
  try {
    return fileURLToPath(textOf(url) ?? "");
  } catch {
    return undefined;
  }
}

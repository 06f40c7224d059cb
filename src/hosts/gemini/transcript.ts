// Gemini writes a message again whenever it changes, and takes messages back for its own reasons as well as the user's.
import { dirname, join } from "node:path";
import { objectAt, parseJsonObject, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { readJsonFile } from "../../system/files";
import { objectsOf, OUR_VOICE, readTool, textOf, textOfContent } from "../payload";
import {
  eachEntry,
  fileAt,
  namesIn,
  placeOf,
  readHead,
  todosOf,
  type Found,
  type TranscriptReader,
  type Turn,
  type Turns,
} from "../reader";
import { endingOf, geminiFolder, typedWords } from "./hooks";

const MAX_PROJECTS_BYTES = 16 * 1024 * 1024;
const SKIPPED = /^\{"\$set":\{"lastUpdated"/;
const FAILED = /^(?:Exit Code: -?[1-9]|Signal: \w|Command was automatically cancelled)/m;
const AROUND_OUTPUT = /^<untrusted_context>\n(?:Output: )?|\nProcess Group PGID: \d+|\n<\/untrusted_context>$/g;

const AFTER_SUMMARY = "Got it. Thanks for the additional context";

/** What the reader must remember from one entry to a later one. */
interface Memory {
  begunBy: Map<unknown, Turn | undefined>;
  /** The ids of prompts and calls. */
  seen: Set<unknown>;
  /** The text of each plan, by its path. */
  plans: Map<unknown, string | undefined>;
  isTakenBack?: boolean;
  /** After a summary come copies of the messages that are kept, and then the patch that removes the old ones. */
  isCopying?: boolean;
}

export const geminiReader: TranscriptReader = {
  find,
  locate: (id, path, root, env) =>
    fileAt({ host: "gemini", id }, path) ??
    fileAt({ host: "gemini", id }, find(root, env).find((file) => file.id === id)?.path),
  read: ({ path, id }, turns) => {
    // It notes no folder in a transcript, and stays in the one where it began.
    turns.stamp(undefined, readHead(join(path, "../../.project_root")).trim());
    readFile(path, turns);
    const folder = join(dirname(path), id);
    for (const name of namesIn(folder)) turns.adopt((subagent) => readFile(join(folder, name), subagent));
  },
};

function find(root: string, env: Environment): Found[] {
  const { projects } = readJsonFile(join(geminiFolder(env), "projects.json"), MAX_PROJECTS_BYTES) ?? {};
  const listed = new Map(Object.entries(objectAt(projects)).map(([folder, name]) => [name, folder]));
  const temporary = join(geminiFolder(env), "tmp");
  return namesIn(temporary).flatMap((project) => {
    const folder = listed.get(project) ?? readHead(join(temporary, project, ".project_root")).trim();
    const place = folder && placeOf(folder, root);
    const chats = join(temporary, project, "chats");
    return (place ? namesIn(chats) : []).flatMap((name) => {
      const head = name.endsWith(".jsonl") ? readHead(join(chats, name)) : undefined;
      const id = head === undefined ? undefined : (/"sessionId": ?"([\w-]+)"/.exec(head)?.[1] ?? name);
      const file = id && fileAt({ host: "gemini", id }, join(chats, name));
      return file ? { ...file, isDoubtful: place === "above" } : [];
    });
  });
}

function readFile(path: string, turns: Turns): void {
  const memory: Memory = { begunBy: new Map(), seen: new Set(), plans: new Map() };
  // Only the entry after it tells a summary from a prompt.
  let held: JsonObject | undefined;
  eachEntry(path, SKIPPED, (entry) => {
    if (entry.projectHash !== undefined) turns.isKnown = true;
    if (entry.type === "gemini" && textOf(objectsOf(entry.content)[0]?.text)?.startsWith(AFTER_SUMMARY))
      memory.isCopying = true;
    else if (held) readEntry(held, turns, memory);
    held = entry.type === "user" ? entry : undefined;
    if (!held) readEntry(entry, turns, memory);
  });
  if (held) readEntry(held, turns, memory);
}

function readEntry(entry: JsonObject, turns: Turns, memory: Memory): void {
  const { begunBy, seen, plans } = memory;
  const isAnswer = entry.type === "gemini" && typeof entry.content === "string";
  const isChange = entry.$patch !== undefined || entry.$rewindTo !== undefined;
  const text = textOfContent(entry.content);
  if (isAnswer || isChange) memory.isCopying = false;
  if (isChange) takeBack(entry.$rewindTo, turns, memory);
  if (isChange || (entry.type === "gemini" && !isAnswer)) return;
  if (entry.type === "user" && text !== undefined && !seen.has(entry.id)) {
    seen.add(entry.id);
    const before = turns.current;
    if (memory.isCopying) {
      // A later rewind names the copy.
      let original = before;
      while (original && original.words.prompts[0]?.text !== typedIn(entry)) original = original.previous;
      begunBy.set(entry.id, original);
      return;
    }
    turns.stamp(entry.timestamp);
    readPrompt(entry, text, turns);
    if (turns.current !== before) begunBy.set(entry.id, turns.current);
    memory.isTakenBack = false;
  }
  turns.stamp(entry.timestamp);
  if (isAnswer) turns.say(text);
  for (const call of objectsOf(entry.toolCalls)) {
    if (call.result === undefined || seen.has(call.id)) continue;
    seen.add(call.id);
    readCall(call, turns, plans);
  }
  if (turns.current?.words.ending !== "done" || isAnswer) turns.end(endingOf(entry));
}

/** Gemini takes back by itself, once, a prompt that failed or was cancelled. That was still asked. */
function takeBack(from: unknown, turns: Turns, memory: Memory): void {
  const begun = from === undefined ? undefined : memory.begunBy.get(from);
  const isAutomatic = begun === turns.current && begun?.words.ending !== "done" && !memory.isTakenBack;
  if (begun && !isAutomatic) turns.current = begun.previous;
  else if (from !== undefined && turns.isRunning) turns.end("failed");
  memory.isTakenBack ||= !turns.isRunning;
}

/** Of a command, `content` is what it expands to. */
function typedIn({ content, displayContent }: JsonObject): string | undefined {
  return typedWords(textOfContent(displayContent)?.replace(/^\/plan\s+/, "") ?? textOfContent(content));
}

function readPrompt(entry: JsonObject, text: string, turns: Turns): void {
  const typed = typedIn(entry);
  const isOurs = text.replace(/^<hook_context>[^]*?<\/hook_context>\s*/, "").startsWith(OUR_VOICE);
  if (
    objectsOf(entry.content).some(({ functionResponse }) => functionResponse) ||
    /^User (?:steering update|hints):/.test(text)
  )
    turns.prompt("queued", typed);
  else if (isOurs && turns.current?.words.ending === "done") turns.force();
  else if (typed !== undefined || isOurs) turns.begin(typed);
}

function readCall(call: JsonObject, turns: Turns, plans: Map<unknown, string | undefined>): void {
  if (call.status === "cancelled") return;
  const name = textOf(call.name) ?? "";
  const input = objectAt(call.args);
  const response = objectAt(objectsOf(call.result)[0], "functionResponse", "response");
  const output = (textOf(response.output) ?? textOf(response.error) ?? "").replace(AROUND_OUTPUT, "");
  const shown = objectAt(call.resultDisplay);
  // In plan mode a relative path is one in Gemini's own folder.
  const use = readTool(name, { file_path: shown.filePath ?? input.file_path }, output);
  const hasFailed = call.status === "error" || (use.isShell === true && FAILED.test(output.slice(-500)));
  turns.call(name, input, use, hasFailed);
  if (hasFailed) return;

  if (/[\\/]plans[\\/]/.test(textOf(shown.filePath) ?? "")) plans.set(shown.filePath, textOf(shown.newContent));
  if (name === "write_todos") turns.listTodos(todosOf(input.todos, "description"));
  if (name === "exit_plan_mode") {
    turns.approve(plans.get(/approved implementation plan is stored at: (.*)/.exec(output)?.[1]));
    turns.remark("refused", name, {}, /^Plan rejected\. User feedback: ([^]*)\n\nThe plan is stored/.exec(output)?.[1]);
  }
  if (name === "invoke_agent") {
    const result = output.replace(/^[^]*?\nResult:\n/, "");
    turns.report(textOf(parseJsonObject(result)?.response) ?? result);
  }
  for (const [index, asked] of (name === "ask_user" ? objectsOf(input.questions) : []).entries())
    turns.answer(asked, objectAt(parseJsonObject(output), "answers")[index]);
}

// Gemini writes a message again whenever it changes, and takes messages back for its own reasons as well as the user's.
import { basename, join, sep } from "node:path";
import { orElse } from "../../base/failure";
import { objectAt, objectsOf, parseJsonObject, textOf, type JsonObject } from "../../base/text";
import { OUR_VOICE, textOfContent } from "../payload";
import { filesBelow, jsonLinesOf, namesIn, placeOf, readHead, type TranscriptReader } from "../reader";
import type { Turns, WrittenTurn } from "../turns";
import { endingOf, geminiFolder, typedWords } from "./hooks";

const SKIPPED = /^\{"\$set":\{"lastUpdated"/;
const FAILED = /^(?:Exit Code: -?[1-9]|Signal: \w|Command was automatically cancelled)/m;
const AROUND_OUTPUT = /^<untrusted_context>\n(?:Output: )?|\nProcess Group PGID: \d+|\n<\/untrusted_context>$/g;
const AFTER_SUMMARY = "Got it. Thanks for the additional context";

/** What the reader must remember from one entry to a later one. */
interface Memory {
  /** The ids of the prompts and calls that were read, each prompt's with the turn that it began. */
  seen: Map<unknown, WrittenTurn | undefined>;
  /** The text of each plan, by its path. */
  plans: Map<unknown, unknown>;
  isTakenBack?: boolean;
  /** After a summary come copies of the messages that are kept, and then the patch that removes the old ones. */
  isCopying?: boolean;
}

export const geminiReader: TranscriptReader = {
  list: (root, env) => {
    const projects = join(geminiFolder(env), "tmp");
    return namesIn(projects).flatMap((project) => {
      const place = placeOf(folderOf(projects + sep + project), root);
      return (place ? filesBelow(join(projects, project, "chats")) : []).map((path) => {
        return { id: /"sessionId": ?"([\w-]+)"/.exec(readHead(path))?.[1] ?? basename(path), path, place };
      });
    });
  },
  read: ({ path, id }, turns) => {
    turns.stamp(undefined, folderOf(join(path, "../..")));
    readFile(path, turns);
    for (const each of filesBelow(join(path, "..", id))) orElse(undefined, () => readFile(each, turns.subagent()));
  },
};

/** It notes no folder in a transcript, and stays in the one where it began. */
function folderOf(project: string): string {
  return readHead(`${project}${sep}.project_root`).trim();
}

function readFile(path: string, turns: Turns): void {
  const memory: Memory = { seen: new Map(), plans: new Map() };
  // Only the entry after it tells a summary from a prompt.
  let held: JsonObject | undefined;
  for (const entry of jsonLinesOf(path, SKIPPED)) {
    turns.isKnown ||= entry.projectHash !== undefined;
    if (entry.type === "gemini" && textOf(objectsOf(entry.content)[0]?.text)?.startsWith(AFTER_SUMMARY))
      memory.isCopying = true;
    else if (held) readPrompt(held, turns, memory);
    held = entry.type === "user" ? entry : undefined;
    if (!held) readEntry(entry, turns, memory);
  }
  if (held) readPrompt(held, turns, memory);
}

function readPrompt({ id, timestamp, content, displayContent }: JsonObject, turns: Turns, memory: Memory): void {
  const text = textOfContent(content);
  if (text === undefined || memory.seen.has(id)) return;
  // Of a command, `content` is what it expands to.
  const typed = typedWords(textOfContent(displayContent)?.replace(/^\/plan\s+/, "") ?? text);
  let before = turns.current;
  if (memory.isCopying) {
    // A later rewind names the copy.
    while (before && before.words.prompts[0]?.text !== typed) before = before.previous;
    memory.seen.set(id, before);
    return;
  }
  turns.stamp(timestamp);
  const isOurs = text.replace(/^<hook_context>[^]*?<\/hook_context>\s*/, "").startsWith(OUR_VOICE);
  const isBesideResult = objectsOf(content).some(({ functionResponse }) => functionResponse);
  if (isBesideResult || /^User (?:steering update|hints):/.test(text)) turns.prompt("queued", typed);
  else if (isOurs && turns.ending === "done") turns.force();
  else if (typed !== undefined || isOurs) turns.begin(typed);
  memory.seen.set(id, turns.current === before ? undefined : turns.current);
  memory.isTakenBack = false;
}

function readEntry(entry: JsonObject, turns: Turns, memory: Memory): void {
  const isAnswer = entry.type === "gemini" && typeof entry.content === "string";
  const isChange = entry.$patch !== undefined || entry.$rewindTo !== undefined;
  if (isAnswer || isChange) memory.isCopying = false;
  if (isChange) takeBack(entry.$rewindTo, turns, memory);
  if (isChange || (entry.type === "gemini" && !isAnswer)) return;
  turns.stamp(entry.timestamp);
  if (isAnswer) turns.say(textOf(entry.content));
  for (const call of objectsOf(entry.toolCalls)) {
    if (call.result === undefined || call.status === "cancelled" || memory.seen.has(call.id)) continue;
    memory.seen.set(call.id, undefined);
    readCall(call, turns, memory);
  }
  if (turns.ending !== "done") turns.end(endingOf(entry));
}

/** Gemini takes back by itself, once, a prompt that failed or was cancelled. That was still asked. */
function takeBack(from: unknown, turns: Turns, memory: Memory): void {
  const begun = from === undefined ? undefined : memory.seen.get(from);
  const isAutomatic = begun === turns.current && turns.ending !== "done" && !memory.isTakenBack;
  if (begun && !isAutomatic) turns.current = begun.previous;
  else if (from !== undefined && turns.isRunning) turns.end("failed");
  memory.isTakenBack ||= !turns.isRunning;
}

function readCall(call: JsonObject, turns: Turns, { plans }: Memory): void {
  const name = textOf(call.name) ?? "";
  const input = objectAt(call.args);
  const response = objectAt(objectsOf(call.result)[0], "functionResponse", "response");
  const output = (textOf(response.output) ?? textOf(response.error) ?? "").replace(AROUND_OUTPUT, "");
  const hasFailed = call.status === "error" || (name === "run_shell_command" && FAILED.test(output.slice(-500)));
  // In plan mode a relative path is one in Gemini's own folder.
  const { filePath = input.file_path, newContent } = objectAt(call.resultDisplay);
  turns.call(name, { ...input, file_path: filePath }, hasFailed, output);
  if (hasFailed) return;

  if (/[\\/]plans[\\/]/.test(textOf(filePath) ?? "")) plans.set(filePath, newContent);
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

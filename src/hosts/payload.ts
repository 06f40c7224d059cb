// What hooks and transcripts share: the user's words, tool calls and usage.
import { objectAt, objectsOf, parseJsonObject, textOf } from "../base/text";
import type { HostHappening } from "./event";

export type ToolUse = Extract<HostHappening, { kind: "tool" }>;

/** How all that we say to an agent begins. Some hosts hand it back as a prompt. */
export const OUR_VOICE = "Majordomus: ";
/** An allowance is used up. "Too many requests" alone passes in seconds, and hosts try again by themselves. */
export const USAGE_LIMIT = /quota|(?<!not your )usage.?limit|credit|(?:daily|weekly|monthly|session)(?: rate)? limit/i;

const HOST_TAGS = [
  "hook_context|session_context|system[-_](?:reminder|notification)|task-notification|subagent_notification",
  "ide_\\w+|local-command-\\w+|bash-(?:input|stdout|stderr)|user_shell_command|codex_internal_context",
  "(?:agent|teammate)-message",
].join("|");
/** Blocks that a host puts around or beside the user's words. */
const HOST_BLOCKS = new RegExp(`(?<=^|\\n|>)<(${HOST_TAGS})(?: [^<>\\n]{0,200})?>[^]*?(?:</\\1>|$)`, "g");

// No two hosts give one name to different tools.
const SHELL_TOOL = /^(bash|powershell|shell|run_in_terminal|run_shell_command)$/i;
const EDIT_TOOL =
  /^((multi|notebook)?edit|(write|create)(_file)?|replace|insert_edit_into_file|\w*replace_string_in_file|(apply_)?patch)$/i;
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$/gm;

/** Hosts give the time at which a limit resets in seconds. */
export function timeOfSeconds(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 && value < 1e11 ? value * 1000 : undefined;
}

/** A message's content: plain text, or parts of which some have text. */
export function textOfContent(content: unknown): string | undefined {
  if (!Array.isArray(content)) return textOf(content);
  const texts = objectsOf(content).map(({ text }) => text);
  return textOf(texts.filter(textOf).join("\n"));
}

/** What the user wrote of a prompt, if anything. Hooks and transcripts share it, so both give the same words. */
export function usersWords(prompt: unknown): string | undefined {
  const text = textOf(prompt)?.replace(HOST_BLOCKS, "").trim();
  return text?.startsWith(OUR_VOICE) ? undefined : textOf(text);
}

export function fraction(part: unknown, whole: unknown): number | undefined {
  return typeof part === "number" && typeof whole === "number" && whole > 0 ? Math.min(part / whole, 1) : undefined;
}

function editOf(...paths: unknown[]): ToolUse {
  return { kind: "tool", edited: paths.flatMap((path) => textOf(path) ?? []) };
}

/** A call of any host's tool. `given` is its input: an object, its JSON, or a patch. */
export function readTool(name: string, given: unknown, output: unknown): ToolUse {
  if (SHELL_TOOL.test(name))
    return { ...editOf(), isShell: true, output: textOfContent(objectAt(output).stdout ?? output) };
  if (!EDIT_TOOL.test(name)) {
    // Only our own tools' answers can name a record that the caller wrote. Cursor names a tool without its server.
    const isOurs = /majordomus|^MCP:/.test(name);
    return { ...editOf(), output: isOurs ? (textOfContent(output) ?? JSON.stringify(output)) : undefined };
  }
  const input = parseJsonObject(textOf(given) ?? "") ?? objectAt(given);
  const edits = [input, ...objectsOf(input.replacements)];
  const patch = textOf(input.command ?? input.patchText ?? input.input ?? input.patch ?? given) ?? "";
  return editOf(
    ...edits.map((edit) => edit.file_path ?? edit.filePath ?? edit.path ?? edit.notebook_path),
    ...Array.from(patch.matchAll(PATCHED_FILE), ([, path]) => path),
  );
}

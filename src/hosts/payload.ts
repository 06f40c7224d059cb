// Lenient reading of what hosts send, and the payloads and answers that Claude Code defined and others follow.
import type { HookEvent } from "../base/conversation";
import { isJsonObject, parseJsonObject, type JsonObject } from "../base/text";
import type { HostEvent, HostHappening } from "./event";

export type ToolUse = Extract<HostHappening, { kind: "tool" }>;
export type Stop = Extract<HostHappening, { kind: "stop" }>;

export const NONE: HostHappening = { kind: "none" };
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
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$/gm;

/** PowerShell puts a byte order mark before what it pipes, at times twice, and at times read as Latin-1. */
export function parsePayload(text: string): JsonObject | undefined {
  return parseJsonObject(text.replace(/^(?:\uFEFF|\xEF\xBB\xBF)+/, ""));
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

/** Hosts give the time at which a limit resets in seconds. */
export function timeOfSeconds(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 && value < 1e11 ? value * 1000 : undefined;
}

export function objectsOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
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

export function editOf(...paths: unknown[]): ToolUse {
  return { kind: "tool", edited: paths.flatMap((path) => textOf(path) ?? []) };
}

/** An edit in the format of `apply_patch`. */
export function patchOf(patch: unknown): ToolUse {
  return editOf(...Array.from(textOf(patch)?.matchAll(PATCHED_FILE) ?? [], ([, path]) => path));
}

export function shellCall(output: unknown): ToolUse {
  return { ...editOf(), isShell: true, output: textOfContent(output) };
}

/** Only our own tools' answers can name a record that the caller wrote. */
export function otherCall(name: string, output: unknown): ToolUse {
  const isOurs = name.includes("majordomus") && output !== undefined;
  return { ...editOf(), output: isOurs ? (textOfContent(output) ?? JSON.stringify(output)) : undefined };
}

export function startOf(source: unknown): HostHappening {
  return {
    kind: "start",
    source: source === "resume" || source === "clear" || source === "compact" ? source : "startup",
  };
}

export function stopOf({ last_assistant_message: message, stop_hook_active: forced }: JsonObject): Stop {
  const isForced = typeof forced === "boolean" ? forced : undefined;
  return { kind: "stop", why: "done", message: textOf(message), isForced };
}

/** The names of Claude Code's events for our verbs. */
export const COMMON_EVENTS: Record<string, string> = {
  start: "SessionStart",
  prompt: "UserPromptSubmit",
  tool: "PostToolUse",
  stop: "Stop",
  compact: "PostCompact",
} satisfies Record<HookEvent, string>;

/** `name` is that of the event. */
export function commonHappening(name: unknown, payload: JsonObject): HostHappening {
  switch (name) {
    case "SessionStart":
      return startOf(payload.source);
    case "UserPromptSubmit":
      return payload.agent_id ? NONE : { kind: "prompt", text: usersWords(payload.prompt) };
    case "Stop":
      return stopOf(payload);
    case "PostCompact":
      return { kind: "compact" };
    case "SubagentStart":
    case "SubagentStop":
      return { kind: "subagent", id: textOf(payload.agent_id) ?? "", isRunning: name === "SubagentStart" };
    case "SessionEnd":
      return { kind: "end" };
    default:
      return NONE;
  }
}

export function commonEvent(happening: HostHappening, payload: JsonObject): HostEvent {
  const isSubagent = payload.agent_id ? true : undefined;
  return {
    ...happening,
    conversation: textOf(payload.session_id),
    cwd: textOf(payload.cwd),
    transcript: textOf(payload.transcript_path),
    isSubagent,
    isUnheard: isSubagent,
  };
}

export function additionalContext(hookEventName: string | undefined, text: string): object {
  return { hookSpecificOutput: { hookEventName, additionalContext: text } };
}

/** At a stop it gives the agent another turn, and at a prompt it withholds that. */
export function block(reason: string): object {
  return { decision: "block", reason };
}

export function systemMessage(line: string, answer?: object): object[] {
  return [{ ...answer, systemMessage: line }];
}

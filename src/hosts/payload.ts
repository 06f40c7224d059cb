// Lenient reading of what hosts send, and the payload that Claude Code defined and others follow.
import type { HookEvent } from "../base/conversation";
import { isJsonObject, parseJsonObject, type JsonObject } from "../base/json";
import type { HostEvent, HostHappening, Todo } from "./event";

export type ToolUse = Extract<HostHappening, { kind: "tool" }>;
export type Stop = Extract<HostHappening, { kind: "stop" }>;

export const NONE: HostHappening = { kind: "none" };
/** How all that we say to an agent begins. Some hosts hand it back as a prompt. */
export const OUR_VOICE = "Majordomus: ";
export const LIMIT_WORDS = /\b429\b|quota|(rate|usage).?limit|too many requests/i;

/** Blocks that a host puts around or beside the user's words. */
const HOST_BLOCKS =
  /(?<=^|\n|>)<(hook_context|system[-_](?:reminder|notification)|task-notification|subagent_notification|ide_\w+)>[^]*?(?:<\/\1>|$)/g;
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

export function objectsOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

/** A message's content: plain text, or parts of which some have text. */
export function textOfContent(content: unknown): string | undefined {
  const parts = objectsOf(content).flatMap(({ text }) => textOf(text) ?? []);
  return textOf(content) ?? textOf(parts.join("\n"));
}

/** What the user wrote of a prompt, if anything. */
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

/** `key` holds an item's text. */
export function todosOf(list: unknown, key: string): Todo[] {
  return objectsOf(list).flatMap((item) => {
    const text = textOf(item[key]);
    return text === undefined || item.status === "cancelled" ? [] : { text, isDone: item.status === "completed" };
  });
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


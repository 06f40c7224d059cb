import { join } from "node:path";
import type { HookEvent, TurnEnding } from "../../base/conversation";
import { numberOf, objectAt, objectsOf, textOf, type JsonObject } from "../../base/text";
import { sleepSync } from "../../base/time";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import type { HostEvent, TranscriptTail } from "../event";
import { additionalContext, block, readEvent, systemMessage, type HookAdapter } from "../hook-adapter";
import { fraction, USAGE_LIMIT, usersWords } from "../payload";
import { findLast, readEnd } from "../tail";

const PLAN_MARK = /^\[\[PLAN\]\]/;
/** The part of the window at which Copilot begins to compact. */
const COMPACTS_AT = 0.8;
const WAIT_MS = 600;
const POLL_MS = 20;

export const copilot: HookAdapter = {
  programs: ["copilot"],
  markers: ["COPILOT_CLI"],
  conversationVariable: "COPILOT_AGENT_SESSION_ID",
  chatArguments: (prompt, own) => ["-i", prompt, ...own],
  read,
  readTranscriptTail,
  inject: (text) => ({ additionalContext: text }),
  remind: block,
  tellUser: (message, answer) => [{ type: "progress", message }, ...(answer ? [answer] : [])],
  losesBriefingOnResume: true,
  mayRepeat: true,
};

/** Copilot's agent in VS Code, which runs its hook file and Claude Code's. From the documentation, and never run. */
export const vsCode: HookAdapter = {
  ...copilot,
  // Its transcript is of another format, so there is none to wait for.
  read: (payload, verb, env) => ({
    ...read({ ...payload, timestamp: undefined, transcript_path: undefined }, verb, env),
    transcript: undefined,
  }),
  inject: additionalContext,
  remind: (reason) => ({ hookSpecificOutput: { hookEventName: "Stop", ...block(reason) } }),
  tellUser: systemMessage,
};

export function sessionsFolder(env: Environment): string {
  return join(env.COPILOT_HOME || join(homeOf(env), ".copilot"), "session-state");
}

export function typedWords(prompt: unknown): string | undefined {
  return usersWords(textOf(prompt)?.replace(PLAN_MARK, ""));
}

/** To the hooks in Claude Code's file Copilot speaks nearly as Claude Code does, so most fields have two spellings. */
function renamed(payload: JsonObject): JsonObject {
  const parent = payload.parentAgentId ?? payload.parent_agent_id;
  const result = objectAt(payload.toolResult ?? payload.tool_result);
  return {
    hook_event_name: payload.hookEventName ?? (payload.reason === undefined ? undefined : "SessionEnd"),
    transcript_path: payload.transcriptPath,
    tool_name: payload.toolName,
    tool_input: payload.toolArgs,
    tool_response: result.textResultForLlm ?? result.text_result_for_llm,
    agent_id: parent,
    ...payload,
    session_id: parent ?? payload.sessionId ?? payload.session_id,
  };
}

function read(payload: JsonObject, verb: HookEvent, env: Environment): HostEvent {
  const event = readEvent(renamed(payload), verb, typedWords);
  // Only some of its payloads name the transcript.
  const id = event.conversation ?? "";
  if (/^[\w-]+$/.test(id)) event.transcript ??= join(sessionsFolder(env), id, "events.jsonl");
  event.isPlanMode = PLAN_MARK.test(textOf(payload.prompt) ?? "");
  if (event.kind === "compact") return { ...event, losesBriefing: true };
  if (event.kind !== "stop") return event;
  const { error, errorContext, recoverable, timestamp } = payload;
  if (!error && !errorContext)
    return { ...event, message: event.message ?? (event.transcript && awaitLastMessage(event.transcript, timestamp)) };
  // Copilot calls even a used-up allowance recoverable.
  if (errorContext === "model_call" && USAGE_LIMIT.test(textOf(objectAt(error).message) ?? ""))
    return { ...event, why: "limit" };
  return recoverable === false ? { ...event, why: "failed" } : { ...event, kind: "none" };
}

/** How an entry of the transcript ended its turn, if it did. An error is written once Copilot has given up. */
export function endingOf({ type, data }: JsonObject): TurnEnding | undefined {
  const { errorType, message, toolRequests } = objectAt(data);
  if (type === "abort") return "interrupted";
  if (type === "assistant.message") return objectsOf(toolRequests).length === 0 ? "done" : undefined;
  if (type !== "session.error") return undefined;
  const isLimit = errorType === "rate_limit" || USAGE_LIMIT.test([errorType, message].map(textOf).join(" "));
  return isLimit ? "limit" : "failed";
}

/** The main agent's last entry of a type whose data passes `test`. Sub-agents write to the same file. */
function last(tail: Buffer, type: string, test?: (data: JsonObject) => boolean): { at: number; found?: JsonObject } {
  const isOwn = (entry: JsonObject): boolean => entry.type === type && !entry.agentId;
  return findLast(tail, type, (entry) => isOwn(entry) && (test?.(objectAt(entry.data)) ?? true) && entry);
}

function lastMessage(tail: Buffer): string | undefined {
  return textOf(objectAt(last(tail, "assistant.message", ({ content }) => Boolean(content)).found, "data").content);
}

/** The file lags behind the hooks. It has caught up once it holds the start of the stop hook that was given `sentAt`. */
function awaitLastMessage(path: string, sentAt: unknown): string | undefined {
  const time = typeof sentAt === "string" ? Date.parse(sentAt) : sentAt;
  const isThisHook = ({ hookType, input }: JsonObject): boolean =>
    hookType === "agentStop" && Number(objectAt(input).timestamp) >= Number(time);
  const deadline = typeof time === "number" ? Date.now() + WAIT_MS : 0;
  for (;;) {
    const tail = readEnd(path, "tail");
    if (Date.now() >= deadline || last(tail, "hook.start", isThisHook).found) return lastMessage(tail);
    sleepSync(POLL_MS);
  }
}

function readTranscriptTail(path: string): TranscriptTail {
  const tail = readEnd(path, "tail");
  const record = last(tail, "session.usage_record");
  const { inputTokens, maxPromptTokens } = objectAt(record.found, "data", "usage");
  const context = fraction(inputTokens, (numberOf(maxPromptTokens) ?? 0) * COMPACTS_AT);
  const newest = ["user.message", "assistant.turn_start", "assistant.message", "session.error", "abort"]
    .map((type) => last(tail, type))
    .reduce((one, other) => (one.at > other.at ? one : other));
  return {
    usage: record.at > last(tail, "session.compaction_complete").at ? { context } : undefined,
    ending: newest.found && endingOf(newest.found),
    message: lastMessage(tail),
  };
}

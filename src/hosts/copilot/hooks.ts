import { join } from "node:path";
import type { HookEvent, TurnEnding } from "../../base/conversation";
import { objectAt, parseJsonObject, type JsonObject } from "../../base/text";
import { sleepSync } from "../../base/time";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import type { HostHappening, TranscriptTail } from "../event";
import type { HookAdapter } from "../hook-adapter";
import {
  additionalContext,
  block,
  COMMON_EVENTS,
  commonEvent,
  commonHappening,
  editOf,
  fraction,
  NONE,
  numberOf,
  objectsOf,
  otherCall,
  patchOf,
  shellCall,
  stopOf,
  systemMessage,
  textOf,
  USAGE_LIMIT,
  usersWords,
  type ToolUse,
} from "../payload";
import { findLast, readEnd } from "../tail";

const PLAN_MARK = "[[PLAN]]";
/** The part of its window at which it begins to compact. */
const COMPACTS_AT = 0.8;
const WAIT_MS = 600;
const POLL_MS = 20;

// To the hooks in Claude Code's file it speaks as Claude Code does, so most fields have two spellings.
export const copilot: HookAdapter = {
  programs: ["copilot"],
  markers: ["COPILOT_CLI"],
  conversationVariable: "COPILOT_AGENT_SESSION_ID",
  readMcpRequest: (_, env) => ({ conversation: textOf(env.COPILOT_AGENT_SESSION_ID) }),
  isBorrowingHook: (payload, env) => Boolean(env.COPILOT_CLI) || isVsCode(payload, env),
  variant: (payload, env) => (isVsCode(payload, env) ? vsCode : undefined),
  chatArguments: (prompt, own) => ["-i", prompt, ...own],
  read: (payload, verb, env) => {
    const parent = textOf(payload.parentAgentId ?? payload.parent_agent_id);
    const conversation = parent ?? textOf(payload.sessionId ?? payload.session_id);
    const transcript = textOf(payload.transcriptPath ?? payload.transcript_path) ?? transcriptOf(conversation, env);
    const name = payload.hook_event_name ?? eventName(payload, verb);
    const isSubagent = parent === undefined ? undefined : true;
    return {
      ...(isSubagent && name !== "PostToolUse" ? NONE : happening(name, payload, transcript)),
      conversation,
      cwd: textOf(payload.cwd),
      transcript,
      isSubagent,
      isUnheard: isSubagent,
      isPlanMode: textOf(payload.prompt)?.startsWith(PLAN_MARK),
    };
  },
  readTranscriptTail,
  inject: (text) => ({ additionalContext: text }),
  remind: block,
  tellUser: (message, answer) => [{ type: "progress", message }, ...(answer ? [answer] : [])],
  losesBriefingOnResume: true,
  mayRepeat: true,
};

/** Copilot's agent in VS Code, which runs its hook file and Claude Code's. From the documentation, and never run. */
const vsCode: HookAdapter = {
  ...copilot,
  read: (payload, verb) => {
    const name = payload.hook_event_name ?? payload.hookEventName;
    return {
      ...commonEvent(happening(name ?? COMMON_EVENTS[verb], payload), payload),
      conversation: textOf(payload.session_id ?? payload.sessionId),
      transcript: undefined,
    };
  },
  inject: (text, { kind }) => additionalContext(COMMON_EVENTS[kind], text),
  remind: (reason) => ({ hookSpecificOutput: { hookEventName: "Stop", ...block(reason) } }),
  tellUser: systemMessage,
};

/** Claude Code's payloads have no time, and Copilot CLI marks its environment. */
function isVsCode(payload: JsonObject, env: Environment): boolean {
  const isNamed = textOf(payload.hook_event_name ?? payload.hookEventName) !== undefined;
  return isNamed && typeof payload.timestamp === "string" && !env.COPILOT_CLI;
}

export function sessionsFolder(env: Environment): string {
  return join(env.COPILOT_HOME || join(homeOf(env), ".copilot"), "session-state");
}

export function typedWords(prompt: unknown): string | undefined {
  return usersWords(textOf(prompt)?.replace(/^\[\[PLAN\]\]/, ""));
}

/** Its own payloads do not name their event. */
function eventName(payload: JsonObject, verb: HookEvent): string | undefined {
  if (payload.errorContext !== undefined || payload.error !== undefined) return "ErrorOccurred";
  if (payload.reason !== undefined) return "SessionEnd";
  return verb === "compact" ? "PreCompact" : COMMON_EVENTS[verb];
}

/** Only some of its payloads name it. */
function transcriptOf(id: string | undefined, env: Environment): string | undefined {
  return id && /^[\w-]+$/.test(id) ? join(sessionsFolder(env), id, "events.jsonl") : undefined;
}

function happening(name: unknown, payload: JsonObject, transcript?: string): HostHappening {
  switch (name) {
    case "UserPromptSubmit":
      return { kind: "prompt", text: typedWords(payload.prompt) };
    case "PostToolUse": {
      const result = objectAt(payload.toolResult ?? payload.tool_result);
      const output = result.textResultForLlm ?? result.text_result_for_llm ?? payload.tool_response;
      return readTool(
        textOf(payload.toolName ?? payload.tool_name) ?? "",
        payload.toolArgs ?? payload.tool_input,
        output,
      );
    }
    case "Stop": {
      const stop = stopOf(payload);
      return { ...stop, message: stop.message ?? (transcript && awaitLastMessage(transcript, payload.timestamp)) };
    }
    case "ErrorOccurred": {
      // It calls even a used-up allowance recoverable.
      const isLimit =
        payload.errorContext === "model_call" && USAGE_LIMIT.test(textOf(objectAt(payload.error).message) ?? "");
      return isLimit || payload.recoverable === false ? { kind: "stop", why: isLimit ? "limit" : "failed" } : NONE;
    }
    case "PreCompact":
      return { kind: "compact", losesBriefing: true };
    default:
      return commonHappening(name, payload);
  }
}

export function readTool(name: string, given: unknown, output: unknown): ToolUse {
  const input = parseJsonObject(textOf(given) ?? "") ?? objectAt(given);
  if (/^(bash|powershell|run_in_terminal)$/i.test(name)) return shellCall(output);
  if (name === "apply_patch") return patchOf(input.input ?? input.patch ?? given);
  if (!/^(create|edit|write|create_file|insert_edit_into_file|\w*replace_string_in_file)$/i.test(name))
    return otherCall(name, output);
  const paths = [input, ...objectsOf(input.replacements)].map((each) => each.path ?? each.file_path ?? each.filePath);
  return paths.some(Boolean) ? editOf(...paths) : patchOf(input.input ?? input.patch ?? given);
}

/** How an entry of the transcript ended its turn, if it did. An error is written once Copilot has given up. */
export function endingOf({ type, data }: JsonObject): TurnEnding | undefined {
  const { errorType, message, toolRequests } = objectAt(data);
  if (type === "abort") return "interrupted";
  if (type === "assistant.message") return objectsOf(toolRequests).length === 0 ? "done" : undefined;
  if (type !== "session.error") return undefined;
  return errorType === "rate_limit" || USAGE_LIMIT.test([errorType, message].map(textOf).join(" "))
    ? "limit"
    : "failed";
}

/** Of the main agent: sub-agents write to the same file. */
function last(
  tail: Buffer,
  type: string,
  isWanted?: (data: JsonObject) => unknown,
): { at: number; found?: JsonObject } {
  const isIt = (entry: JsonObject): unknown =>
    entry.type === type && !entry.agentId && (!isWanted || isWanted(objectAt(entry.data)));
  return findLast(tail, type, (entry) => (isIt(entry) ? entry : undefined));
}

function lastMessage(tail: Buffer): string | undefined {
  return textOf(objectAt(last(tail, "assistant.message", ({ content }) => content).found, "data").content);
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

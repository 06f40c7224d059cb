import { join } from "node:path";
import type { TurnEnding } from "../../base/conversation";
import { objectAt, type JsonObject } from "../../base/text";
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
  shellCall,
  stopOf,
  systemMessage,
  textOf,
  textOfContent,
  timeOfSeconds,
  usersWords,
  type ToolUse,
} from "../payload";
import { findLast, numberInSettings, readEnd } from "../tail";

/** What it sends in the user's name when a usage limit has reset. */
const AFTER_LIMIT = /^Your (?:claude\.ai )?usage limit has reset\. Continue /;
/** It compacts by this window even when the model's is larger, and leaves room for the summary and a margin. */
const DEFAULT_WINDOW = 400_000;
const SUMMARY_TOKENS = 20_000;
const MARGIN_TOKENS = 13_000;
const TOKEN_COUNTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

export const claude: HookAdapter = {
  programs: ["claude"],
  markers: ["CLAUDECODE"],
  conversationVariable: "CLAUDE_CODE_SESSION_ID",
  // The server keeps the id that it was started with, which is wrong after `/clear` and `--continue`.
  readMcpRequest: (meta) => ({ callId: textOf(meta["claudecode/toolUseId"]) }),
  isRunningOwnHook: (payload, { CLAUDE_CODE_SESSION_ID: id }) => id !== undefined && id === payload.session_id,
  // First, because some of its flags take every word that follows them.
  chatArguments: (prompt, own) => [prompt, ...own],
  read: (payload, verb, env) => ({
    ...commonEvent(happening(payload.hook_event_name ?? COMMON_EVENTS[verb], payload), payload),
    // An answer names PostToolUse as its event, and Claude Code refuses one for another.
    ...(payload.hook_event_name === "PostToolUseFailure" && { isUnheard: true }),
    isPlanMode: payload.permission_mode === "plan",
    contextWindow: compactsAt(payload, env),
  }),
  readTranscriptTail,
  isUnattended: (_, { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry }) =>
    attended ? attended === "0" : entry?.startsWith("sdk-") === true,
  inject: (text, { kind }) => additionalContext(COMMON_EVENTS[kind], text),
  // A blocked stop would be shown to the user as a hook error.
  remind: (text) => additionalContext("Stop", text),
  blockPrompt: block,
  tellUser: systemMessage,
  // It runs a command that stands in two files only once.
  mayRepeat: false,
};

export function claudeFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");
}

export function typedWords(prompt: unknown): string | undefined {
  const text = usersWords(prompt);
  return text === undefined || AFTER_LIMIT.test(text) ? undefined : text.replace(/^\/(?:goal|plan)\s+/, "");
}

function happening(name: unknown, payload: JsonObject): HostHappening {
  switch (name) {
    case "UserPromptSubmit": {
      const isAutomatic = AFTER_LIMIT.test(textOf(payload.prompt) ?? "") || undefined;
      return payload.agent_id ? NONE : { kind: "prompt", text: typedWords(payload.prompt), isAutomatic };
    }
    case "PreToolUse": {
      const id = textOf(payload.tool_use_id);
      return id === undefined ? NONE : { kind: "call", id };
    }
    case "PostToolUse":
    case "PostToolUseFailure":
      return readTool(textOf(payload.tool_name) ?? "", objectAt(payload.tool_input), payload.tool_response);
    case "Stop": {
      // A shell in the background, such as a server, may run for days.
      const isAgent = ({ type }: JsonObject): boolean => /agent|workflow|teammate/.test(textOf(type) ?? "");
      return { ...stopOf(payload), hasBackgroundWork: objectsOf(payload.background_tasks).some(isAgent) };
    }
    case "StopFailure":
      // Its last message is the text of the error.
      return payload.agent_id
        ? NONE
        : { kind: "stop", why: endingOfError(payload.error, payload.last_assistant_message) };
    default:
      return commonHappening(name, payload);
  }
}

/** Its hooks and its transcript give the same three parts of a call. */
export function readTool(name: string, input: JsonObject, response: unknown): ToolUse {
  if (/^(?:Write|Edit|NotebookEdit)$/.test(name)) return editOf(input.file_path ?? input.notebook_path);
  const isShell = name === "Bash" || name === "PowerShell";
  return isShell ? shellCall(objectAt(response).stdout ?? response) : otherCall(name, response);
}

function compactsAt(payload: JsonObject, env: Environment): number | undefined {
  const ofModel = numberOf(objectAt(payload.context_window).context_window_size);
  if (ofModel === undefined) return undefined;
  const project = join(env.CLAUDE_PROJECT_DIR ?? textOf(payload.cwd) ?? "", ".claude");
  const settings = [
    join(project, "settings.local.json"),
    join(project, "settings.json"),
    join(claudeFolder(env), "settings.json"),
  ];
  const chosen = Number(env.CLAUDE_CODE_AUTO_COMPACT_WINDOW) || numberInSettings("autoCompactWindow", settings);
  const room = Math.min(ofModel, chosen ?? DEFAULT_WINDOW) - SUMMARY_TOKENS;
  return Math.min(room - MARGIN_TOKENS, (room * (Number(env.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE) || 100)) / 100);
}

function endingOfError(error: unknown, text: unknown): TurnEnding {
  const isPassing = textOf(text)?.includes("not your usage limit");
  return (error === "rate_limit" && !isPassing) || error === "billing_error" ? "limit" : "failed";
}

export function textOfEntry(entry: JsonObject): string | undefined {
  return textOfContent(objectAt(entry.message).content);
}

/** The model's own, not one that Claude Code made up for an error. */
export function isAnswer(entry: JsonObject): boolean {
  return entry.type === "assistant" && !entry.isApiErrorMessage && objectAt(entry.message).model !== "<synthetic>";
}

/** How an entry of the transcript ended its turn, if it did. */
export function endOf(entry: JsonObject): Pick<TranscriptTail, "ending" | "limitResetsAt"> {
  const text = textOfEntry(entry);
  if (entry.isApiErrorMessage) {
    const ending = entry.apiErrorIsTransient && !entry.quotaLimits ? "failed" : endingOfError(entry.error, text);
    return {
      ending,
      limitResetsAt: ending === "limit" ? timeOfSeconds(objectAt(entry.quotaLimits).resetsAt) : undefined,
    };
  }
  if (isAnswer(entry) && objectAt(entry.message).stop_reason === "end_turn") return { ending: "done" };
  return entry.type === "user" && text?.startsWith("[Request interrupted by user") ? { ending: "interrupted" } : {};
}

function readTranscriptTail(path: string, contextWindow?: number): TranscriptTail {
  const tail = readEnd(path, "tail");
  const isOwnAnswer = (entry: JsonObject): boolean => isAnswer(entry) && !entry.isSidechain;
  const answer = findLast(tail, "assistant", (entry) => isOwnAnswer(entry) && objectAt(entry.message, "usage"));
  const sinceAnswer = tail.subarray(Math.max(0, answer.at));
  const compaction = findLast(sinceAnswer, "compact_boundary", ({ subtype }) => subtype === "compact_boundary");
  const tokens = TOKEN_COUNTS.reduce((sum, key) => sum + (numberOf(answer.found?.[key]) ?? 0), 0);
  // A command such as /usage, which people run at a limit, begins no turn.
  const isOfTurn = (entry: JsonObject): boolean =>
    entry.type === "user"
      ? entry.origin !== undefined || !(entry.isMeta || entry.isCompactSummary || entry.rowSource === "local")
      : isAnswer(entry) || entry.isApiErrorMessage === true;
  const last = findLast(tail, "role", (entry) => !entry.isSidechain && isOfTurn(entry) && entry).found;
  return {
    ...(last && endOf(last)),
    usage: answer.found && !compaction.found ? { context: fraction(tokens, contextWindow) } : undefined,
    message: findLast(tail, "assistant", (entry) => isOwnAnswer(entry) && textOfEntry(entry)).found,
  };
}

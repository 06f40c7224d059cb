import { join } from "node:path";
import type { HookEvent, TurnEnding } from "../../base/conversation";
import { numberOf, objectAt, textOf, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import type { HostEvent, TranscriptTail } from "../event";
import { additionalContext, block, readEvent, systemMessage, type HookAdapter } from "../hook-adapter";
import { fraction, textOfContent, timeOfSeconds, usersWords } from "../payload";
import { findLast, numberInSettings, readEnd } from "../tail";

/** What Claude Code sends in the user's name when a usage limit has reset. */
const AFTER_LIMIT = /^Your (?:claude\.ai )?usage limit has reset\. Continue /;
/** Claude Code compacts by this window even when the model's is larger, less room for the summary and a margin. */
const DEFAULT_WINDOW = 400_000;
const SUMMARY_TOKENS = 20_000;
const MARGIN_TOKENS = 13_000;
const TOKEN_COUNTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

export const claude: HookAdapter = {
  programs: ["claude"],
  markers: ["CLAUDECODE"],
  conversationVariable: "CLAUDE_CODE_SESSION_ID",
  // The prompt comes first, because some flags take every word that follows them.
  chatArguments: (prompt, own) => [prompt, ...own],
  read,
  readTranscriptTail,
  isUnattended: (_, { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry }) =>
    attended ? attended === "0" : entry?.startsWith("sdk-") === true,
  inject: additionalContext,
  // A blocked stop would be shown to the user as a hook error.
  remind: (text) => additionalContext(text, { kind: "stop" }),
  blockPrompt: block,
  tellUser: systemMessage,
};

export function claudeFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");
}

export function typedWords(prompt: unknown): string | undefined {
  const text = usersWords(prompt);
  return text === undefined || AFTER_LIMIT.test(text) ? undefined : text.replace(/^\/(?:goal|plan)\s+/, "");
}

function read(payload: JsonObject, verb: HookEvent, env: Environment): HostEvent {
  const event = readEvent(payload, verb, typedWords);
  const name = payload.hook_event_name;
  const id = name === "PreToolUse" && textOf(payload.tool_use_id);
  if (id) return { ...event, kind: "call", id };
  if (event.kind === "prompt")
    return { ...event, isAutomatic: AFTER_LIMIT.test(textOf(payload.prompt) ?? "") || undefined };
  // A failure's last message is the text of the error.
  if (event.kind === "stop" && name === "StopFailure")
    return { ...event, why: endingOfError(payload.error, event.message), message: undefined };
  // Our answer to a tool event names PostToolUse, which Claude Code refuses after a failed call.
  return name === "PostToolUseFailure"
    ? { ...event, isUnheard: true }
    : { ...event, contextWindow: compactsAt(payload, env) };
}

function compactsAt(payload: JsonObject, env: Environment): number | undefined {
  const ofModel = numberOf(objectAt(payload.context_window).context_window_size);
  if (ofModel === undefined) return undefined;
  const project = join(env.CLAUDE_PROJECT_DIR ?? textOf(payload.cwd) ?? "", ".claude");
  const settings = [project, claudeFolder(env)].map((folder) => join(folder, "settings.json"));
  settings.unshift(join(project, "settings.local.json"));
  const chosen = Number(env.CLAUDE_CODE_AUTO_COMPACT_WINDOW) || numberInSettings("autoCompactWindow", settings);
  const room = Math.min(ofModel, chosen ?? DEFAULT_WINDOW) - SUMMARY_TOKENS;
  return Math.min(room - MARGIN_TOKENS, (room * (Number(env.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE) || 100)) / 100);
}

function endingOfError(error: unknown, text = ""): TurnEnding {
  const isPassing = text.includes("not your usage limit");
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
    const resetsAt = timeOfSeconds(objectAt(entry.quotaLimits).resetsAt);
    return ending === "limit" ? { ending, limitResetsAt: resetsAt } : { ending };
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

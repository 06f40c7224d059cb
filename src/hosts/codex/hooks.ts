import { join } from "node:path";
import type { TurnEnding } from "../../base/conversation";
import { numberOf, objectAt, textOf, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import type { TranscriptTail } from "../event";
import { additionalContext, block, readEvent, systemMessage, type HookAdapter } from "../hook-adapter";
import { fraction, textOfContent, timeOfSeconds, USAGE_LIMIT, usersWords } from "../payload";
import { findLast, numberInSettings, readEnd } from "../tail";

const HEAD_BYTES = 4096;
/** How far back to look for the start of a turn, which says whether that is in plan mode. */
const TURN_BYTES = 16 * 1024 * 1024;
/** Codex reports 95% of the model's window, and compacts at 90%. */
const COMPACTS_AT = 90 / 95;
/** What Codex sends in the user's name to approve a plan, and for `/init` and `/review`. */
export const APPROVAL = /^(?:Implement the plan\.|Read the approved plan at (.+) and implement it\.)$/;
const GENERATED =
  /^(?:Generate a file named AGENTS\.md that serves|Review the (?:current )?code changes .*prioritized)/;
/** An editor puts its open tabs and selection before the user's words. */
const EDITOR_CONTEXT = /^# (?:Context from my IDE|Files mentioned|In app browser)[^]*?\n## My request[^\n:]*:/;

// Codex drops the whole of an output that has one key too many.
export const codex: HookAdapter = {
  programs: ["codex"],
  markers: ["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
  // A sub-agent has a thread of its own, in its parent's session.
  conversationVariable: "CODEX_SESSION_ID",
  chatArguments: (prompt, own) => [...own, prompt],
  read: (payload, verb, env) => {
    const event = readEvent(payload, verb, typedWords);
    if (event.kind === "stop") return { ...event, isPlanMode: event.isPlanMode ?? isPlanning(event.transcript ?? "") };
    if (event.kind !== "tool") return event;
    const settings = [join(event.cwd ?? "", ".codex"), codexFolder(env)].map((folder) => join(folder, "config.toml"));
    return { ...event, contextWindow: numberInSettings("model_auto_compact_token_limit", settings) };
  },
  readTranscriptTail,
  // Only the first line of the transcript tells `codex exec` from a terminal.
  isUnattended: ({ transcript_path: path }) =>
    /^[^\n]*"source":"exec"/.test(readEnd(textOf(path) ?? "", "head", HEAD_BYTES).toString()),
  inject: additionalContext,
  remind: block,
  tellUser: systemMessage,
  mayRepeat: true,
};

export function codexFolder(env: Environment): string {
  return env.CODEX_HOME || join(homeOf(env), ".codex");
}

export function typedWords(prompt: unknown): string | undefined {
  const text = usersWords(textOf(prompt)?.trimStart().replace(EDITOR_CONTEXT, ""));
  return text === undefined || APPROVAL.test(text) || GENERATED.test(text) ? undefined : text;
}

/** How the entry with this payload ended a turn, if it did. */
export function endingOf({ type, error }: JsonObject): TurnEnding | undefined {
  if (type === "turn_aborted") return "interrupted";
  if (type !== "task_complete") return undefined;
  if (!error) return "done";
  return USAGE_LIMIT.test(JSON.stringify(error)) ? "limit" : "failed";
}

/** An account has several limits, and a count tells of only one. Returns its id, and its windows that have a figure. */
export function windowsOf(count: JsonObject): [id: unknown, windows: JsonObject[]] {
  const { limit_id: id, primary, secondary } = objectAt(count.rate_limits);
  return [id, [objectAt(primary), objectAt(secondary)].filter(({ used_percent: used }) => typeof used === "number")];
}

/** Of two that are used up, the one that resets later holds the user back. */
export function fullestWindow(limits: Map<unknown, JsonObject[]>): { used?: number; resetsAt?: number } {
  const windows = [...limits.values()].flat().map((window) => ({
    used: fraction(window.used_percent, 100) ?? 0,
    resetsAt: timeOfSeconds(window.resets_at),
  }));
  return windows.sort((a, b) => b.used - a.used || (b.resetsAt ?? 0) - (a.resetsAt ?? 0))[0] ?? {};
}

/** The last entry of a type, or the last item. */
function last(tail: Buffer, type: string): { at: number; found?: JsonObject } {
  return findLast(tail, type, (entry) => {
    const payload = objectAt(entry.payload);
    return entry.type === type ? payload : [payload, objectAt(payload.item)].find((part) => part.type === type);
  });
}

function isPlanning(path: string): boolean {
  const start =
    last(readEnd(path, "tail"), "task_started").found ?? last(readEnd(path, "tail", TURN_BYTES), "task_started").found;
  return start?.collaboration_mode_kind === "plan";
}

function readTranscriptTail(path: string, chosenLimit = Infinity): TranscriptTail {
  const tail = readEnd(path, "tail");
  const start = last(tail, "task_started");
  const count = last(tail, "token_count");
  const record = last(tail, "token_usage_record");
  const end = [last(tail, "task_complete"), last(tail, "turn_aborted")].find(({ at }) => at > start.at)?.found;
  const ending = end && endingOf(end);

  // The usage record is written before a tool runs, and the token count only after it.
  const info = objectAt(count.found, "info");
  const { total_tokens: tokens } = objectAt(record.at > count.at ? record.found?.usage : info.last_token_usage);
  const window = numberOf(info.model_context_window ?? start.found?.model_context_window) ?? 0;
  const isCompacted = last(tail, "compacted").at >= Math.max(record.at, count.at);

  const limits = new Map<unknown, JsonObject[]>();
  findLast(tail, "rate_limits", ({ payload }) => {
    const [id, windows] = windowsOf(objectAt(payload));
    if (!limits.get(id)?.length) limits.set(id, windows);
    return false;
  });
  const { used, resetsAt } = fullestWindow(limits);
  const context = isCompacted ? undefined : fraction(tokens, Math.min(window * COMPACTS_AT, chosenLimit));
  return {
    usage: { context, limit: used },
    ending,
    limitResetsAt: ending === "limit" ? resetsAt : undefined,
    message: textOfContent(last(tail, "AgentMessage").found?.content),
    isPlanMode: start.found && start.found.collaboration_mode_kind === "plan",
  };
}

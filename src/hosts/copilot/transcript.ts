import type { TurnEnding } from "../../base/conversation";
import { objectAt, type JsonObject } from "../../base/json";
import { sleepSync } from "../../base/time";
import type { TranscriptTail } from "../event";
import { fraction, LIMIT_WORDS, textOf } from "../payload";
import { findLast, readEnd } from "../transcript";

const WAIT_MS = 600;
const POLL_MS = 20;

/** Of the main agent: sub-agents write to the same file. */
function last<T>(
  tail: Buffer,
  type: string,
  pick: (data: JsonObject) => T | undefined | false,
): { at: number; found?: T } {
  return findLast(tail, type, (entry) => entry.type === type && !entry.agentId && pick(objectAt(entry.data)));
}

const lastMessage = (tail: Buffer): string | undefined =>
  last(tail, "assistant.message", ({ content }) => textOf(content)).found;

/** The file lags behind the hooks. It has caught up once it holds the start of the stop hook that was given `sentAt`. */
export function awaitLastMessage(path: string, sentAt: unknown): string | undefined {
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

export function readTranscriptTail(path: string): TranscriptTail {
  const tail = readEnd(path, "tail");
  const record = last(tail, "session.usage_record", ({ usage }) => objectAt(usage));
  const compaction = last(tail, "session.compaction_complete", ({ summaryContent }) => textOf(summaryContent));
  const turn = last(tail, "assistant.turn_start", () => true);
  const error = last<TurnEnding>(tail, "session.error", ({ errorType, message }) =>
    LIMIT_WORDS.test([errorType, message].join(" ")) ? "limit" : "failed",
  );
  const abort = last<TurnEnding>(tail, "abort", () => "interrupted");
  const context = fraction(record.found?.inputTokens, record.found?.maxPromptTokens);
  return {
    usage: record.at > compaction.at ? { context } : undefined,
    ending: [error, abort].find(({ at }) => at > turn.at)?.found,
    message: lastMessage(tail),
    summary: compaction.found,
  };
}

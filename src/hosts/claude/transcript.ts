import type { TurnEnding } from "../../base/conversation";
import { objectAt, type JsonObject } from "../../base/json";
import type { TranscriptTail } from "../event";
import { fraction, numberOf, textOfContent } from "../payload";
import { findLast, readEnd } from "../transcript";

const INPUTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

export function endingOfError(error: unknown): TurnEnding {
  return error === "rate_limit" || error === "billing_error" ? "limit" : "failed";
}

/** How an entry ended its turn, if otherwise than by an answer. */
export function endingOf(entry: JsonObject): TurnEnding | undefined {
  if (entry.isApiErrorMessage) return endingOfError(entry.error);
  return entry.type === "user" && textOfEntry(entry)?.startsWith("[Request interrupted by user")
    ? "interrupted"
    : undefined;
}

export function textOfEntry(entry: JsonObject): string | undefined {
  return textOfContent(objectAt(entry.message).content);
}

/** The model's own, not one that Claude Code made up for an error. */
export function isAnswer(entry: JsonObject): boolean {
  const isMadeUp = entry.isApiErrorMessage === true || objectAt(entry.message).model === "<synthetic>";
  return entry.type === "assistant" && !entry.isSidechain && !isMadeUp;
}

export function readTranscriptTail(path: string, contextWindow?: number): TranscriptTail {
  const tail = readEnd(path, "tail");
  const answer = findLast(tail, "assistant", (entry) => isAnswer(entry) && objectAt(entry.message, "usage"));
  const compaction = findLast(
    tail.subarray(Math.max(0, answer.at)),
    "compact_boundary",
    ({ subtype }) => subtype === "compact_boundary",
  );
  const tokens = INPUTS.reduce((sum, key) => sum + (numberOf(answer.found?.[key]) ?? 0), 0);
  const isSaid = (entry: JsonObject): boolean =>
    (entry.type === "user" || entry.type === "assistant") && !entry.isSidechain && !entry.isMeta;
  const last = findLast(tail, "role", (entry) => isSaid(entry) && entry).found;
  return {
    usage: answer.found && !compaction.found ? { context: fraction(tokens, contextWindow) } : undefined,
    ending: last && endingOf(last),
    message: findLast(tail, "assistant", (entry) => isAnswer(entry) && textOfEntry(entry)).found,
  };
}

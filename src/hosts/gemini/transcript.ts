import type { TranscriptTail } from "../../activity/host-event";
import type { JsonObject } from "../../base/json";
import { fraction, objectAt, textOfContent } from "../payload";
import { findLast, readEnd } from "../transcript";

/** Gemini compacts at half of its models' window unless told otherwise, so that is where its context is full. */
const FULL_TOKENS = 1_048_576 / 2;

/** An answer is written again whenever one of its tool calls moves on. */
function lastAnswer(tail: Buffer, butNot?: JsonObject): { at: number; found?: JsonObject } {
  const isOther = ({ id }: JsonObject): boolean => butNot === undefined || id !== butNot.id;
  return findLast(
    tail,
    "tokens",
    (entry) => entry.type === "gemini" && Boolean(entry.tokens) && isOther(entry) && entry,
  );
}

const fillOf = (answer: JsonObject | undefined): number | undefined =>
  fraction(objectAt(answer, "tokens").input, FULL_TOKENS);

/** Only the answer that crossed the mark counts, or a user who has raised it would be briefed at every call. */
export function hasJustFilled(path: string): boolean {
  const tail = readEnd(path, "tail");
  const { found: answer } = lastAnswer(tail);
  return fillOf(answer) === 1 && fillOf(lastAnswer(tail, answer).found) !== 1;
}

export function readTranscriptTail(path: string): TranscriptTail {
  const tail = readEnd(path, "tail");
  // It takes back the message that a request failed on, and does not say why.
  const takenBack = findLast(tail, "$rewindTo", (entry) => entry.$rewindTo !== undefined);
  const said = findLast(tail, "content", ({ type }) => type === "user" || type === "gemini");
  return {
    usage: { context: fillOf(lastAnswer(tail).found) },
    ending: takenBack.at > said.at ? "failed" : undefined,
    message: findLast(tail, "gemini", ({ type, content }) => type === "gemini" && textOfContent(content)).found,
  };
}

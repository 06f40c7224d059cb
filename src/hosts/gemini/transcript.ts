import { objectAt } from "../../base/json";
import type { HostEvent, TranscriptTail } from "../event";
import { fraction, textOfContent } from "../payload";
import { findLast, readEnd } from "../transcript";

/** Gemini compacts at half of its models' window unless told otherwise, so that is where its context is full. */
const FULL_TOKENS = 1_048_576 / 2;
const SUMMARY = /<state_snapshot>([^]*)<\/state_snapshot>\W*$/;

/** The summary takes the place of the history, as a message of the user's. */
export function lastCompaction(path: string): HostEvent["compaction"] {
  return findLast(readEnd(path, "tail"), Buffer.from("</state_snapshot>"), ({ type, content, timestamp }) => {
    const summary = SUMMARY.exec((type === "user" && textOfContent(content)) || "")?.[1];
    return summary !== undefined && { clock: Date.parse(String(timestamp)), summary };
  }).found;
}

export function readTranscriptTail(path: string): TranscriptTail {
  const tail = readEnd(path, "tail");
  // It takes back the message that a request failed on, and does not say why.
  const takenBack = findLast(tail, "$rewindTo", (entry) => entry.$rewindTo !== undefined);
  const said = findLast(tail, "content", ({ type }) => type === "user" || type === "gemini");
  const tokens = findLast(tail, "tokens", (entry) => entry.type === "gemini" && objectAt(entry.tokens).input);
  return {
    usage: { context: fraction(tokens.found, FULL_TOKENS) },
    ending: takenBack.at > said.at ? "failed" : undefined,
    message: findLast(tail, "gemini", ({ type, content }) => type === "gemini" && textOfContent(content)).found,
  };
}

import { Buffer } from "node:buffer";
import { byteLength, cutToBytes } from "../base/text";

const GAP = " […] ";

/** `text` in at most `bytes`. People put the task at one end of a long paste, so both ends stay. */
export function bothEnds(text: string, bytes: number): string {
  if (byteLength(text) <= bytes) return text;
  const room = Math.max(0, bytes - byteLength(GAP));
  const start = cutToBytes(text, Math.ceil(room * 0.6));
  const end = Buffer.from(text.slice(-room - 1));
  let from = end.length - (room - byteLength(start));
  // On to the first byte of a character.
  while (((end[from] ?? 0) & 0xc0) === 0x80) from++;
  return start + GAP + end.toString("utf8", from);
}

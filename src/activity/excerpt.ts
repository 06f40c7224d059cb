import { byteLength, cutToBytes } from "../base/text";

const GAP = " […] ";

/** `text` in at most `bytes`. People put the task at one end of a long paste, so both ends stay. */
export function bothEnds(text: string, bytes: number): string {
  if (byteLength(text) <= bytes) return text;
  const room = Math.max(0, bytes - byteLength(GAP));
  const start = cutToBytes(text, Math.ceil(room * 0.6));
  const backwards = [...text.slice(-room - 1)].slice(1).reverse().join("");
  return start + GAP + [...cutToBytes(backwards, room - byteLength(start))].reverse().join("");
}

// Decoding and folding every note costs several times what reading it does. So a sieve goes over the raw UTF-8 first.
// It compares base letters, without case or marks: those do not depend on a character's neighbours, so each character
// is worked out once. It may let a line through that does not hold the text, and never stops one that does.
import { fold } from "./fold";

/** How much of the text is sought. The state's other bits are room for a character of several letters. */
const MAX_LETTERS = 24;
const CODE_POINTS = 0x110000;
const UNKNOWN = 0;

/** Takes valid UTF-8, and gives an offset in the first line from `start` on that may hold the text, or -1. */
export type Sieve = (bytes: Uint8Array, start: number) => number;

/** The shift-and algorithm: bit n of the state says that the last n + 1 letters read are the first of the text. */
export function sieveFor(text: string): Sieve {
  const sought = baseLetters(text).slice(0, MAX_LETTERS);
  if (sought.length === 0) return (bytes, start) => (start < bytes.length ? start : -1);
  const found = -1 << (sought.length - 1);
  // For each code point: one more than its number of letters, and the bits that can stand after them.
  const widths = new Uint8Array(CODE_POINTS);
  const masks = new Int32Array(CODE_POINTS);

  function learn(point: number): number {
    const letters = baseLetters(String.fromCodePoint(point));
    let mask = -1;
    for (const letter of letters) {
      const places = sought.reduce((bits, wanted, at) => (wanted === letter ? bits | (1 << at) : bits), found << 1);
      mask = ((mask << 1) | 1) & places;
    }
    masks[point] = mask;
    return (widths[point] = letters.length + 1);
  }

  return (bytes, start) => {
    let state = 0;
    for (let at = start; at < bytes.length;) {
      let point = bytes[at++] ?? 0;
      if (point >= 0x80) {
        const following = point < 0xe0 ? 1 : point < 0xf0 ? 2 : 3;
        point &= 0x3f >> following;
        for (let left = following; left > 0; left--) point = (point << 6) | ((bytes[at++] ?? 0) & 0x3f);
      }
      const known = widths[point] ?? UNKNOWN;
      const width = (known === UNKNOWN ? learn(point) : known) - 1;
      state = ((state << width) | ((1 << width) - 1)) & (masks[point] ?? 0);
      if ((state & found) !== 0) return at - 1;
    }
    return -1;
  };
}

function baseLetters(text: string): string[] {
  return fold(text).normalize("NFD").match(/\P{M}/gu) ?? [];
}

const PLAIN = /^[\x00-\x7f]*$/;

/**
 * One form for all spellings of a text that differ in case or Unicode form. Going through both cases joins ß, ẞ and
 * ss, the two small sigmas, and ligatures with their letters. The four Turkish forms of i count as one letter.
 */
export function fold(text: string): string {
  if (PLAIN.test(text)) return text.toUpperCase();
  return text
    .normalize("NFD")
    .toLowerCase()
    .toUpperCase()
    .replace(/I\u0307+/g, "I")
    .normalize("NFC");
}

/** Where in `text` the character stands that `fold(text)` has at `foldedAt`. */
export function unfoldedPosition(text: string, foldedAt: number): number {
  if (PLAIN.test(text)) return foldedAt;
  let [at, left] = [0, foldedAt];
  // Long pieces first, then single letters. Each takes along the marks and the Hangul vowels that join it.
  for (const pieces of [/[^]{1,256}[\p{M}\u1160-\u11ff]*/guy, /[^][\p{M}\u1160-\u11ff]*/guy]) {
    for (const [piece] of text.slice(at).matchAll(pieces)) {
      const { length } = fold(piece);
      if (length > left) break;
      [at, left] = [at + piece.length, left - length];
    }
  }
  return at;
}

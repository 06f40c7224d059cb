/** One word of a command that we print for copying. Right in a POSIX shell, and nearly always in PowerShell too. */
export function shellQuote(word: string): string {
  if (/^[\w./:+-][\w./:@=+-]*$/.test(word)) return word;
  // The shells spell an apostrophe between apostrophes differently, but agree on this.
  if (word.includes("'") && !/["$`\\!]/.test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** A relative path as such a word, which must not pass for a flag. */
export function quotePath(path: string): string {
  return shellQuote(path.replace(/^-/, "./-"));
}

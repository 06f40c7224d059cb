export function joinLines(lines: readonly string[], like: string): string {
  return lines.map((line) => line + (like.includes("\r\n") ? "\r\n" : "\n")).join("");
}

/** Adds lines at the end, after a blank one. */
export function appendBlock(text: string, lines: readonly string[]): string {
  const gap = text === "" ? [] : text.endsWith("\n") ? [""] : ["", ""];
  return text + joinLines([...gap, ...lines], text);
}

/** Takes out whole lines, and the blank one that `appendBlock` put before them. */
export function withoutBlock(text: string, start: number, end: number): string {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const isSetApart = after === "" || /^\r?\n/.test(after);
  return before === "" ? after.replace(/^\r?\n/, "") : (isSetApart ? before.replace(/\n\r?\n$/, "\n") : before) + after;
}

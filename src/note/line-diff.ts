import { diffArrays } from "diff";

const CONTEXT = 3;
// The search costs the square of the edits, and at worst the edits times the lines.
const MAX_EDITS = 1500;
const MAX_STEPS = 50_000_000;

/** Lines that one text has in place of the other's. Each end is the line after the last, counted from 0. */
interface Change {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** The hunks of a unified diff; empty for equal texts. Always right, and the shortest unless that would be slow. */
export function unifiedHunks(before: string, after: string): string {
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  const hunks: Change[][] = [];
  for (const change of changesBetween(oldLines, newLines)) {
    const open = hunks.at(-1);
    if (open && change.oldStart - (open.at(-1)?.oldEnd ?? 0) <= 2 * CONTEXT) open.push(change);
    else hunks.push([change]);
  }
  return hunks.map((changes) => formatHunk(changes, oldLines, newLines)).join("");
}

/** Each with its line end, so that a last line without one differs from the same line with one. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function changesBetween(oldLines: string[], newLines: string[]): Change[] {
  const shorter = Math.min(oldLines.length, newLines.length);
  let [head, tail] = [0, 0];
  while (head < shorter && oldLines[head] === newLines[head]) head++;
  while (tail < shorter - head && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail++;
  const kept = keptLines(oldLines.slice(head, oldLines.length - tail), newLines.slice(head, newLines.length - tail));
  kept.push([oldLines.length - tail - head, newLines.length - tail - head]);

  const changes: Change[] = [];
  let [oldStart, newStart] = [head, head];
  for (const [oldAt, newAt] of kept) {
    const [oldEnd, newEnd] = [head + oldAt, head + newAt];
    if (oldEnd > oldStart || newEnd > newStart) changes.push({ oldStart, oldEnd, newStart, newEnd });
    [oldStart, newStart] = [oldEnd + 1, newEnd + 1];
  }
  return changes;
}

/** Where each line that stays stands in either text. None, when finding them would take too long. */
function keptLines(oldLines: string[], newLines: string[]): [number, number][] {
  // A line that only one text has cannot stay. Without those, even thousands of rewritten lines cost no search.
  const [olds, news] = [placesOfShared(oldLines, newLines), placesOfShared(newLines, oldLines)];
  const parts = diffArrays(
    olds.map((at) => oldLines[at]),
    news.map((at) => newLines[at]),
    { maxEditLength: Math.min(MAX_EDITS, Math.ceil(MAX_STEPS / (olds.length + news.length + 1))) },
  );
  const kept: [number, number][] = [];
  let [oldAt, newAt] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    if (added) newAt += count;
    else if (removed) oldAt += count;
    else for (let left = count; left > 0; left--) kept.push([olds[oldAt++] ?? 0, news[newAt++] ?? 0]);
  }
  return kept;
}

function placesOfShared(lines: string[], others: string[]): number[] {
  const known = new Set(others);
  return lines.map((line, at) => (known.has(line) ? at : -1)).filter((at) => at >= 0);
}

function formatHunk(changes: Change[], oldLines: string[], newLines: string[]): string {
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last) return "";
  const [lead, trail] = [Math.min(CONTEXT, first.oldStart), Math.min(CONTEXT, oldLines.length - last.oldEnd)];
  const oldRange = range(first.oldStart - lead, last.oldEnd + trail);
  let hunk = `@@ -${oldRange} +${range(first.newStart - lead, last.newEnd + trail)} @@\n`;
  let at = first.oldStart - lead;
  for (const { oldStart, oldEnd, newStart, newEnd } of changes) {
    hunk += marked(" ", oldLines.slice(at, oldStart));
    hunk += marked("-", oldLines.slice(oldStart, oldEnd)) + marked("+", newLines.slice(newStart, newEnd));
    at = oldEnd;
  }
  return hunk + marked(" ", oldLines.slice(at, at + trail));
}

function range(start: number, end: number): string {
  return `${end > start ? start + 1 : start},${end - start}`;
}

function marked(mark: string, lines: string[]): string {
  if (lines.length === 0) return "";
  const text = mark + lines.join(mark);
  return text.endsWith("\n") ? text : `${text}\n\\ No newline at end of file\n`;
}

import { formatPatch, OMIT_HEADERS, structuredPatch, type StructuredPatch } from "diff";

// The search costs the square of the edits, and at worst the edits times the lines.
const MAX_EDITS = 1500;
const MAX_STEPS = 50_000_000;

/** The hunks of a unified diff; empty for equal texts. Always right, and the shortest unless that would be slow. */
export function unifiedHunks(before: string, after: string): string {
  if (before === after) return "";
  const [olds = [], news = []] = [before, after].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const maxEditLength = Math.min(MAX_EDITS, Math.ceil(MAX_STEPS / (olds.length + news.length)));
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength });
  return formatPatch(patch ?? inOnePass(olds, news), OMIT_HEADERS);
}

/** One hunk for the whole text, which keeps the lines that both have in the same order. */
function inOnePass(olds: string[], news: string[]): StructuredPatch {
  const known = new Set(olds);
  const lines: string[] = [];
  for (let [oldAt, newAt] = [0, 0]; oldAt < olds.length || newAt < news.length;) {
    const [old, next] = [olds[oldAt], news[newAt]];
    const mark = old === next ? " " : old === undefined || (next !== undefined && !known.has(next)) ? "+" : "-";
    const line = (mark === "+" ? next : old) ?? "";
    lines.push(mark + (line.endsWith("\n") ? line.slice(0, -1) : `${line}\n\\ No newline at end of file`));
    if (mark !== "+") oldAt++;
    if (mark !== "-") newAt++;
  }
  const hunks = [{ oldStart: 1, oldLines: olds.length, newStart: 1, newLines: news.length, lines }];
  return { oldFileName: "", newFileName: "", oldHeader: "", newHeader: "", hunks };
}

// Finds and masks what seems to be a secret. `forms.ts` says what does.
import { FORMS } from "./forms";

export interface LikelySecret {
  /** Counted from 1. */
  line: number;
  kind: string;
}

interface Span {
  start: number;
  end: number;
  kind: string;
}

/** So much of a value tells what it is, and keeps the time linear. */
const MAX_JUDGED = 256;
const KEY_BLOCK_EDGE = /-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_TEXT =
  /(?:[\s>"',]|\\[nr]){0,40}(?:[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info|Version|Comment): .*)/y;

/** Where the text seems to hold a secret: each kind once for a line, and never the value. */
export function findLikelySecrets(text: string): LikelySecret[] {
  const secrets: LikelySecret[] = [];
  const kindsOnLine = new Set<string>();
  let line = 1;
  let lineEnd = text.indexOf("\n");
  for (const { start, kind } of findSpans(text)) {
    for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf("\n", lineEnd + 1)) line++;
    if (secrets.at(-1)?.line !== line) kindsOnLine.clear();
    if (!kindsOnLine.has(kind)) secrets.push({ line, kind });
    kindsOnLine.add(kind);
  }
  return secrets;
}

/** The text with `(masked <kind>)` for each likely secret. Square brackets would read as a placeholder. */
export function maskLikelySecrets(text: string): string {
  let masked = "";
  let from = 0;
  for (const { start, end, kind } of findSpans(text)) {
    masked += `${text.slice(from, start)}(masked ${kind})`;
    from = end;
  }
  return masked + text.slice(from);
}

/** In order, with those that overlap made one. */
function findSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const span of [...findKeyBlocks(text), ...findTokens(text)].sort((left, right) => left.start - right.start)) {
    const last = spans.at(-1);
    if (last !== undefined && span.start < last.end) last.end = Math.max(last.end, span.end);
    else spans.push(span);
  }
  return spans;
}

function findTokens(text: string): Span[] {
  const spans: Span[] = [];
  const lower = text.toLowerCase();
  for (const { kind, clues, pattern, isLikely } of FORMS) {
    if (!clues.some((clue) => lower.includes(clue))) continue;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const value = match.findLast((group?: string) => group !== undefined) ?? "";
      const [start, end] = [pattern.lastIndex - value.length, pattern.lastIndex];
      if (isLikely(value.slice(0, MAX_JUDGED), match)) spans.push({ start, end, kind });
      // A harmless value may hold the next place, as `auth=basic&token=…` does. Only its end is read again.
      else pattern.lastIndex = Math.max(start, end - MAX_JUDGED, match.index + 1);
    }
  }
  return spans;
}

/** A block without its end runs as far as key-like text does, and a bare mention of the first line is none. */
function findKeyBlocks(text: string): Span[] {
  if (!text.includes("PRIVATE KEY")) return [];
  const edges = [...text.matchAll(KEY_BLOCK_EDGE)];
  return edges.flatMap(({ 0: match, 1: edge, index: start }, position) => {
    if (edge !== "BEGIN") return [];
    const next = edges[position + 1];
    const bodyStart = start + match.length;
    const isClosed = next?.[1] === "END" && !text.slice(bodyStart, next.index).includes("\n#");
    const end = isClosed ? next.index + next[0].length : endOfKeyText(text, bodyStart);
    return end > bodyStart ? [{ start, end, kind: "private key" }] : [];
  });
}

function endOfKeyText(text: string, start: number): number {
  let end = start;
  for (KEY_TEXT.lastIndex = start; KEY_TEXT.test(text);) end = KEY_TEXT.lastIndex;
  return end;
}

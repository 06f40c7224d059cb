// Finds and masks what seems to be a secret. `forms.ts` says what does.
import { bothEnds, firstNames, withErrors } from "../base/text";
import type { World } from "../base/world";
import { formsFor } from "./forms";

export interface LikelySecret {
  /** Counted from 1. */
  line: number;
  kind: string;
}

export interface Span {
  start: number;
  end: number;
  kind: string;
}

/** So much of a value tells what it is, and keeps the time linear. */
const MAX_JUDGED = 256;

/** Each line that seems to hold a secret, once, and never the value. `others` are another scanner's finds. */
export function findLikelySecrets(text: string, others: readonly Span[] = []): LikelySecret[] {
  const secrets: LikelySecret[] = [];
  let line = 1;
  let lineEnd = text.indexOf("\n");
  for (const { start, kind } of findSpans(text, others)) {
    for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf("\n", lineEnd + 1)) line++;
    if (secrets.at(-1)?.line !== line) secrets.push({ line, kind });
  }
  return secrets;
}

/** The text with `(masked <kind>)` for each likely secret. Square brackets would read as a placeholder. */
export function maskLikelySecrets(text: string): string {
  const spans = findSpans(text, []);
  const parts = spans.map(({ start, kind }, at) => `${text.slice(spans[at - 1]?.end ?? 0, start)}(masked ${kind})`);
  return parts.join("") + text.slice(spans.at(-1)?.end ?? 0);
}

export function warnOfSecretIn({ warn }: World, what: string, text = "", advice = "it is stored all the same"): void {
  const places = findLikelySecrets(text).map(({ line, kind }) => `line ${line} (${kind})`);
  if (places.length > 0) warn(`${what} holds a likely secret on ${firstNames(places, 5)}; ${advice}`);
}

/** In order, with those that overlap made one. */
function findSpans(text: string, others: readonly Span[]): Span[] {
  const spans: Span[] = [];
  for (const { kind, pattern, isLikely } of formsFor(text)) {
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const value = match.findLast((group?: string) => group !== undefined) ?? "";
      const [start, end] = [pattern.lastIndex - value.length, pattern.lastIndex];
      if (isLikely(value.slice(0, MAX_JUDGED), match)) spans.push({ start, end, kind });
      // A harmless value may hold the next place, as `auth=basic&token=…` does. Only its end is read again.
      else pattern.lastIndex = Math.max(start, end - MAX_JUDGED, match.index + 1);
    }
  }
  const merged: Span[] = [];
  for (const span of [...spans, ...others].sort((left, right) => left.start - right.start)) {
    const last = merged.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else merged.push(span);
  }
  return merged;
}

/** A longer prompt or reply loses its middle. */
const MAX_KEPT_BYTES = 16_000;
/** Masking sees this much of a longer text, which is far more than is ever kept or printed of either end. */
const MAX_MASKED_BYTES = 256 * 1024;

/** Masked before it is cut: half of a token would not be recognised. */
export function maskedWithin(text: string, bytes: number = MAX_KEPT_BYTES): string {
  return bothEnds(maskLikelySecrets(bothEnds(text.trim(), MAX_MASKED_BYTES)), bytes);
}

/** A failed command's output, masked: both of its ends, and the lines between them that report an error. */
export function maskedOutput(output: string, bytes = Infinity): string {
  return withErrors(maskedWithin(output, Infinity), Math.min(bytes, MAX_KEPT_BYTES));
}

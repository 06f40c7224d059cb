// Why a required section did not count, for a refusal to say.
import { nearest } from "../base/nearest";
import { safeJson, safeLine, shorten } from "../base/text";
import { headingText, nameKey, readHeading } from "./heading";
import { LineKind, type Lines, type Scan } from "./scan";
import { withoutMarkers } from "./sections";
import type { Vocabulary } from "./vocabulary";

const MAX_CAUSES = 10;
const MAX_QUOTED_BYTES = 60;
/** Causes are a courtesy, so they are sought in no more lines than this. */
const MAX_LINES = 3000;
const MAX_TYPED_HEADINGS = 10;
/** A shorter alias is two letters from many an honest heading: `State` from `Stack`. */
const MIN_MISSPELT_ALIAS = 8;
const HEADING_MARK = /^#{1,6}[ \t]/;
const TYPED = "\\n is typed as two characters; use real line ends, as printf or a here-document gives";

/** A required section that is missing or empty. */
export interface Gap {
  section: string;
  hasHeading: boolean;
  placeholderLine?: number;
}

/** What most likely kept the sections from counting, one line each, in the note's order. */
export function explainGaps({ lines, unclosedFence }: Scan, vocabulary: Vocabulary, gaps: readonly Gap[]): string[] {
  const absent = new Set(gaps.filter((gap) => !gap.hasHeading).map((gap) => gap.section));
  const absentCalled = (text: string): string | undefined =>
    vocabulary.claimsOf(text.replace(/^#{1,6}/, "")).find(({ section, by }) => by !== "ending" && absent.has(section))
      ?.section;
  const causes = new Map<string, { line: number; fact: string }>();
  /** The first cause of each kind stands for the rest. */
  const add = (line: number, fact: string, kind = fact): unknown =>
    causes.has(kind) || causes.set(kind, { line, fact });
  if (unclosedFence !== undefined) add(unclosedFence, "this code fence is never closed, so all that follows is code");
  const fenced = new Set<string>();
  for (let line = 0; line < Math.min(lines.count, MAX_LINES) && absent.size > 0; line++) {
    const [kind, whole] = [lines.kinds[line], lines.whole(line)];
    if (kind === LineKind.Empty || kind === LineKind.FrontMatter) continue;
    const text = lines.isCode(line) ? lines.text(line) : withoutMarkers(lines.text(line));
    const bold = /^(\*\*|__)(.{1,200}?)\1/.exec(text)?.[2];
    const section = /^[#*_]|^.{1,80}[:：]/.test(text) ? absentCalled(bold ?? text) : undefined;
    if (section !== undefined && HEADING_MARK.test(text) && kind === LineKind.FencedCode) {
      // A fence wraps the note if it opens it, or hides every section after a word of introduction.
      const fence = lines.kinds.lastIndexOf(LineKind.FenceOpen, line);
      const wraps = fenced.add(section).size === vocabulary.sections.length || fence === lines.firstShown();
      if (wraps && fence !== unclosedFence) add(fence, "the whole note is inside this code fence; remove the fence");
    } else if (section !== undefined && HEADING_MARK.test(text)) {
      if (/^(?: {4}| {0,3}\t)/.test(whole))
        add(line, "this heading is indented as code; remove the note's indentation");
    } else if (section !== undefined && kind === LineKind.Text) {
      const fault = `is ${bold === undefined ? "a label" : "a bold line"}, not a heading; write ${quoted(`# ${section}`)}`;
      add(line, `${quoted(text)} ${text.startsWith("#") ? "needs a space after the #" : fault}`, section);
    }
    const typed = whole.includes("\\n") && !lines.isCode(line) ? whole.split(/(?:\\r)?\\n/) : [];
    const headings = typed.filter((part) => part.startsWith("#")).slice(0, MAX_TYPED_HEADINGS);
    if (headings.some(absentCalled)) add(line, TYPED);
  }
  for (const { section, hasHeading, placeholderLine: line } of gaps.slice(0, MAX_CAUSES)) {
    const misspelt = hasHeading ? -1 : findMisspelt(lines, vocabulary, section);
    const name = quoted(section);
    if (misspelt >= 0) add(misspelt, `${quoted(headingText(lines, misspelt))} looks like a misspelling of ${name}`);
    if (line !== undefined) add(line, `${name} holds only a placeholder; replace ${quoted(lines.text(line).trim())}`);
  }
  const first = [...causes.values()].slice(0, MAX_CAUSES).sort((left, right) => left.line - right.line);
  return first.map(({ line, fact }) => `line ${line + 1}: ${fact}`);
}

/** The line of a heading that is a letter or two from a name of the section, or -1. */
function findMisspelt(lines: Lines, vocabulary: Vocabulary, section: string): number {
  const own = nameKey(section);
  const spellings = vocabulary.keysOf(section).filter((key) => key === own || key.length >= MIN_MISSPELT_ALIAS);
  return lines.levels.subarray(0, MAX_LINES).findIndex((level, line) => {
    const text = level === 0 ? "" : headingText(lines, line).slice(0, 80);
    // Every word of two letters is near every other.
    const isNear = readHeading(text).some(({ key }) => key.length > 2 && nearest(key, spellings));
    return isNear && vocabulary.claimsOf(text)[0]?.by !== "name";
  });
}

/** A note's or a policy's words in a message of ours. A quotation mark among them cannot end the quotation. */
export function quoted(text: string): string {
  return safeJson(shorten(safeLine(text.slice(0, MAX_QUOTED_BYTES + 1)), MAX_QUOTED_BYTES));
}

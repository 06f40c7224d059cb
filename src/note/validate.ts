// What a write does with a note: decode it, refuse it or warn of slips. And the blank note.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { byteLength, safeJson, safeLine, shorten } from "../base/text";
import { headingText, nameKey, readHeading } from "./heading";
import { LineKind, MAX_DEPTH, scanNote, type Lines, type Scan } from "./scan";
import {
  contentFinder,
  findSections,
  INVITATION,
  saysNothing,
  shownText,
  withoutMarkers,
  type Section,
} from "./sections";
import { DEFAULT_SECTIONS, POLICY_WORDS, quoteSections, Vocabulary, type SectionRules } from "./vocabulary";

export const MAX_NOTE_BYTES: number = 1024 * 1024;
/** No longer input can be a note: UTF-16 takes two bytes for one of UTF-8, and two for its BOM. */
export const MAX_INPUT_BYTES: number = 2 * MAX_NOTE_BYTES + 2;

/** The stored form of a note: no BOM, LF line ends, a final newline. */
export function decodeNote(input: Uint8Array | string): string {
  checkSize(input.length > MAX_INPUT_BYTES);
  const text = (typeof input === "string" ? input : decode(input)).replace(/^\ufeff+/, "");
  checkSize(byteLength(text) > MAX_NOTE_BYTES);
  if (/[\0\ud800-\udfff]/u.test(text)) throw notText("holds a NUL or half of a character");
  if (text.trim() === "") {
    throw new Failure("empty_note", "the note is empty", {
      hint: "`majordomus handover --template` prints a blank note to fill in",
    });
  }
  const note = text.replace(/\r\n?/g, "\n");
  return note.endsWith("\n") ? note : `${note}\n`;
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw notText("is not valid UTF-8 or UTF-16");
  }
}

function checkSize(isOver: boolean): void {
  if (!isOver) return;
  throw new Failure("note_too_large", `the note is over the limit of 1 MiB (${MAX_NOTE_BYTES} bytes)`, {
    hint: "leave logs and other long output in files, and name those in the note",
  });
}

function notText(fault: string): Failure {
  return new Failure("bad_encoding", `the note ${fault}`, { hint: "a note is text: save it as UTF-8" });
}

const COMPUTED_KEY =
  /(schema_version|created_at|task_id|profile|owner|repository_id|worktree|branch|head|working_tree|changed_files):/y;

/** Throws the failure for the first rule that a decoded note breaks. Of a valid one, returns its likely slips. */
export function validateNote(note: string, rules: SectionRules): string[] {
  const scan = scanNote(note);
  if (scan.tooDeep !== undefined) {
    const fact = `line ${scan.tooDeep + 1}: lists and quotes nest deeper than the limit of ${MAX_DEPTH}`;
    throw new Failure("note_too_deep", fact, { hint: "flatten them, or put that text in a code fence" });
  }
  refuseComputedFields(scan.lines);
  const vocabulary = new Vocabulary(rules);
  const found = findSections(scan.lines, vocabulary);
  const gaps = findGaps(scan.lines, vocabulary, found);
  if (gaps.length === 0) return [...unwritten(scan.lines, found), ...typedLineEnds(scan.lines)].slice(0, MAX_WARNINGS);
  const sections = gaps.map(({ section }) => section);
  throw new Failure("missing_sections", `missing or empty section(s): ${quoteSections(sections)}`, {
    hint: "give each a heading with text under it; `majordomus handover --template` prints a blank note",
    sections,
    causes: explainGaps(scan, vocabulary, gaps),
  });
}

function refuseComputedFields(lines: Lines): void {
  for (let line = 0; line < lines.count; line++) {
    COMPUTED_KEY.lastIndex = lines.start(line);
    const key = COMPUTED_KEY.exec(lines.source)?.[1];
    if (key === undefined || lines.isCode(line)) continue;
    throw new Failure("computed_field", `line ${line + 1}: "${key}" is a computed field, which a note cannot set`, {
      hint: "remove the line or put it in a code fence; `majordomus show ID --note` prints a stored note alone",
    });
  }
}

export function findGaps(lines: Lines, vocabulary: Vocabulary, sections: readonly Section[]): Gap[] {
  const contentOf = contentFinder(lines);
  const gaps = new Map<string, Gap>(vocabulary.sections.map((section) => [section, { section, hasHeading: false }]));
  for (const section of sections) {
    const gap = gaps.get(section.name);
    if (gap === undefined) continue;
    const { text, placeholderLine } = contentOf(section);
    gap.hasHeading = true;
    gap.placeholderLine ??= placeholderLine;
    if (text !== undefined) gaps.delete(section.name);
  }
  return [...gaps.values()];
}

const MAX_WARNINGS = 5;
const WINDOWS_PATH = /^\W*[A-Za-z]:\\|\\[^nrt]|^\W*\.\\|\\n[\w-]*\.[a-z]{1,4}\b|\\node_modules/;
export const TYPED_LINE_END = "holds \\n typed as two characters; for a line end, use printf or a here-document";

function unwritten(lines: Lines, sections: readonly Section[]): string[] {
  const names = new Set(sections.map(({ name }) => name));
  for (const { name, headingContent, bodyStart, end } of sections) {
    const saysSomething = (kind: number, index: number): boolean =>
      kind === LineKind.Text ? !saysNothing(shownText(lines.text(bodyStart + index))) : lines.isCode(bodyStart + index);
    if (!saysNothing(headingContent) || lines.kinds.subarray(bodyStart, end).some(saysSomething)) names.delete(name);
  }
  return [...names].map((name) => `${quoted(name)} holds only a placeholder, which tells the next worker nothing`);
}

/** Code and Windows paths hold a backslash and an n by right. */
export function hasTypedLineEnd(text: string): boolean {
  const words = text.includes("\\n") ? text.replace(/`[^`]*`/g, " ").split(/\s/) : [];
  return words.some((word) => word.includes("\\n") && !WINDOWS_PATH.test(word));
}

function typedLineEnds(lines: Lines): string[] {
  const found = new Map<number, string>();
  if (!lines.source.includes("\\n")) return [];
  for (let line = 0, heading = -1; line < lines.count && found.size < MAX_WARNINGS; line++) {
    if (lines.levels[line] !== 0) heading = line;
    if (found.has(heading) || lines.isCode(line) || !hasTypedLineEnd(lines.whole(line))) continue;
    const place = heading < 0 ? "the note" : quoted(headingText(lines, heading));
    found.set(heading, `line ${line + 1}: ${place} ${TYPED_LINE_END}`);
  }
  return [...found.values()];
}

const PROMPTS: ReadonlyMap<string, string> = new Map([
  ["objective", "what the work is for, in a sentence or two"],
  ["currentstate", "what is done, what is not, and what was tried and failed"],
  ["nextaction", "the first thing that the next worker should do"],
]);

/** A note with every required section, which is refused until its placeholders are replaced. */
export function blankNote({ requiredSections }: SectionRules): string {
  const form = requiredSections.map((name) => {
    const prompt = PROMPTS.get(nameKey(name)) ?? "fill this in";
    return `# ${name}\n\n<${prompt}${DEFAULT_SECTIONS.includes(name) ? "" : `; the headings are ${POLICY_WORDS}`}>\n`;
  });
  return `${form.join("\n") || "<what the next worker needs to know>\n"}\n${INVITATION}\n`;
}

// Why a required section did not count, for a refusal to say.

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
interface Gap {
  section: string;
  hasHeading: boolean;
  placeholderLine?: number;
}

/** What most likely kept the sections from counting, one line each, in the note's order. */
function explainGaps({ lines, unclosedFence }: Scan, vocabulary: Vocabulary, gaps: readonly Gap[]): string[] {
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

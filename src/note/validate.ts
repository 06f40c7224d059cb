// What a write does with a note: decode it, refuse it or warn of slips. And the blank note.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { Failure } from "../base/failure";
import { byteLength } from "../base/text";
import { explainGaps, quoted, type Gap } from "./causes";
import { headingText, nameKey } from "./heading";
import { LineKind, MAX_DEPTH, scanNote, type Lines } from "./scan";
import { contentFinder, findSections, INVITATION, saysNothing, shownText, type Section } from "./sections";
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

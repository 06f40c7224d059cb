import { Buffer } from "node:buffer";
import { Failure } from "../base/failure";
import { byteLength } from "../base/text";
import { explainGaps, quoted, type Gap } from "./causes";
import { headingText, nameKey } from "./heading";
import { LineKind, MAX_DEPTH, scanNote, type Lines } from "./scan";
import { ContentFinder, findSections, INVITATION, saysNothing, shownText } from "./sections";
import { Vocabulary, type SectionRules } from "./vocabulary";

export const MAX_NOTE_BYTES: number = 1024 * 1024;
/** No longer input can be a note: UTF-16 takes two bytes for one of UTF-8, and two for its BOM. */
export const MAX_INPUT_BYTES: number = 2 * MAX_NOTE_BYTES + 2;

const NUL_OR_LONE_SURROGATE = /[\0\ud800-\udfff]/u;

/** The stored form of a note: no BOM, LF line ends, a final newline. */
export function decodeNote(input: Uint8Array | string): string {
  const text = typeof input === "string" ? checkString(input) : decodeBytes(input);
  const note = text.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
  if (note.trim() === "") {
    throw new Failure("empty_note", "the note is empty", {
      hint: "`majordomus handover --template` prints a blank note to fill in",
    });
  }
  return note.endsWith("\n") ? note : `${note}\n`;
}

function checkString(text: string): string {
  checkSize(byteLength(text) - (text.startsWith("\ufeff") ? 3 : 0));
  const bad = text.search(NUL_OR_LONE_SURROGATE);
  if (bad >= 0) throw badEncoding("Unicode", byteLength(text.slice(0, bad)), text[bad]);
  return text;
}

function decodeBytes(input: Uint8Array): string {
  const bytes = Buffer.from(input.buffer, input.byteOffset, input.length);
  const mark = bytes.toString("hex", 0, 3);
  if (mark.startsWith("fffe") || mark.startsWith("feff")) return decodeUtf16(bytes);
  checkSize(bytes.length - (mark === "efbbbf" ? 3 : 0));
  return decodeUtf8(bytes);
}

function decodeUtf8(bytes: Buffer): string {
  const text = bytes.toString("utf8");
  let offset = 0;
  let measured = 0;
  // Bad bytes decode to U+FFFD, which a note may also hold in its own right.
  for (const { 0: character, index } of text.matchAll(/[\0\ufffd]/g)) {
    offset += byteLength(text.slice(measured, index));
    measured = index;
    const spelledOut = bytes[offset] === 0xef && bytes[offset + 1] === 0xbf && bytes[offset + 2] === 0xbd;
    if (!spelledOut) throw badEncoding("UTF-8", offset, character);
  }
  return text;
}

function decodeUtf16(bytes: Buffer): string {
  checkSize(Math.ceil(bytes.length / 2) - 1);
  const units = Buffer.from(bytes.subarray(2, bytes.length - (bytes.length % 2)));
  const text = (bytes[0] === 0xfe ? units.swap16() : units).toString("utf16le");
  checkSize(byteLength(text));
  const bad = text.search(NUL_OR_LONE_SURROGATE);
  if (bad >= 0) throw badEncoding("UTF-16", 2 + 2 * bad, text[bad]);
  if (bytes.length % 2 === 1) throw badEncoding("UTF-16", bytes.length - 1, undefined);
  return text;
}

function checkSize(bytes: number): void {
  if (bytes <= MAX_NOTE_BYTES) return;
  throw new Failure("note_too_large", `the note is over the limit of 1 MiB (${MAX_NOTE_BYTES} bytes)`, {
    hint: "leave logs and other long output in files, and name those in the note",
  });
}

function badEncoding(encoding: string, offset: number, character: string | undefined): Failure {
  const fault = character === "\0" ? "holds a NUL" : `is not valid ${encoding}`;
  return new Failure("bad_encoding", `the note ${fault} at byte offset ${offset}`, {
    hint: "a note is text: save it as UTF-8, or as UTF-16 with a BOM",
  });
}

const COMPUTED_KEY =
  /(schema_version|created_at|task_id|profile|owner|repository_id|worktree|branch|head|working_tree|changed_files):/y;

/** Throws the failure for the first rule that a decoded note breaks. */
export function validateNote(note: string, rules: SectionRules): void {
  const scan = scanNote(note);
  if (scan.tooDeep !== undefined) {
    const fact = `line ${scan.tooDeep + 1}: lists and quotes nest deeper than the limit of ${MAX_DEPTH}`;
    throw new Failure("note_too_deep", fact, { hint: "flatten them, or put that text in a code fence" });
  }
  refuseComputedFields(scan.lines);

  const vocabulary = new Vocabulary(rules);
  const gaps = findGaps(scan.lines, vocabulary);
  if (gaps.length === 0) return;
  const sections = gaps.map(({ section }) => section);
  throw new Failure("missing_sections", `missing or empty section(s): ${sections.join(", ")}`, {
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

export function findGaps(lines: Lines, vocabulary: Vocabulary): Gap[] {
  const finder = new ContentFinder(lines);
  const gaps = new Map<string, Gap>(
    vocabulary.sections.map((section) => [section, { section, hasHeading: false, placeholderLine: undefined }]),
  );
  for (const section of findSections(lines, vocabulary)) {
    const gap = gaps.get(section.name);
    if (gap === undefined) continue;
    const content = finder.inSection(section);
    gap.hasHeading = true;
    if (content.kind === "found") gaps.delete(section.name);
    else if (content.kind === "placeholder") gap.placeholderLine ??= content.line;
  }
  return [...gaps.values()];
}

const MAX_WARNINGS = 5;
const WINDOWS_PATH = /^\W*[A-Za-z]:\\|\\[^nrt]|^\W*\.\\|\\n[\w-]*\.[a-z]{1,4}\b|\\node_modules/;

export const TYPED_LINE_END = "holds \\n typed as two characters; for a line end, use printf or a here-document";

/** What is probably a slip in a note that is valid all the same. */
export function noteWarnings(note: string, rules: SectionRules): string[] {
  const { lines } = scanNote(note);
  const sections = findSections(lines, new Vocabulary(rules));
  const unwritten = new Set(sections.map(({ name }) => name));
  for (const { name, headingContent, bodyStart, end } of sections) {
    let isWritten = !saysNothing(headingContent);
    for (let line = bodyStart; line < end && !isWritten; line++) {
      isWritten =
        lines.isCode(line) || (lines.kinds[line] === LineKind.Text && !saysNothing(shownText(lines.text(line))));
    }
    if (isWritten) unwritten.delete(name);
  }
  return [
    ...[...unwritten].map((name) => `${quoted(name)} holds only a placeholder, which tells the next worker nothing`),
    ...typedLineEnds(lines),
  ].slice(0, MAX_WARNINGS);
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
  const form = requiredSections.map((name) => `# ${name}\n\n<${PROMPTS.get(nameKey(name)) ?? "fill this in"}>\n`);
  return `${form.join("\n") || "<what the next worker needs to know>\n"}\n${INVITATION}\n`;
}

// What a write does with a note: decode it, refuse it or warn of slips.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { Failure, orElse } from "../base/failure";
import { nearest } from "../base/nearest";
import { byteLength, safeJson, safeLine, shorten } from "../base/text";
import { saysNothing, shownText, withoutMarkers } from "./content";
import { nameKey, readHeading, type Reading } from "./heading";
import { MAX_DEPTH, scanNote, type Line } from "./scan";
import { outlineOf, type Outline } from "./sections";
import { aliasesOf, quoteSections, vocabularyOf, type SectionRules, type Vocabulary } from "./vocabulary";

export const MAX_NOTE_BYTES: number = 1024 * 1024;
/** No longer input can be a note: UTF-16 takes two bytes for one of UTF-8, and two for its BOM. */
export const MAX_INPUT_BYTES: number = 2 * MAX_NOTE_BYTES + 2;
export const TYPED_LINE_END = "holds \\n typed as two characters; for a line end, use printf or a here-document";
const TEMPLATE = "`majordomus handover --template` prints a blank note";
const COMPUTED_KEY =
  /^(?:schema_version|created_at|task_id|profile|owner|repository_id|worktree|branch|head|working_tree|changed_files):/;
const WINDOWS_PATH = /^\W*[A-Za-z]:\\|\\[^nrt]|^\W*\.\\|\\n[\w-]*\.[a-z]{1,4}\b|\\node_modules/;
/** Causes are a courtesy, so they are sought in no more lines than this. */
const MAX_LINES = 3000;
const MAX_CAUSES = 10;

/** The stored form of a note: no BOM, LF line ends, a final newline. */
export function decodeNote(input: Uint8Array | string): string {
  const text = input.length > MAX_INPUT_BYTES ? "" : decode(input)?.replace(/^\ufeff+/, "");
  if (input.length > MAX_INPUT_BYTES || byteLength(text ?? "") > MAX_NOTE_BYTES) {
    throw new Failure("note_too_large", `the note is over the limit of 1 MiB (${MAX_NOTE_BYTES} bytes)`, {
      hint: "leave logs and other long output in files, and name those in the note",
    });
  }
  if (text === undefined || /[\0\ud800-\udfff]/u.test(text)) {
    const fault = text === undefined ? "is not valid UTF-8 or UTF-16" : "holds a NUL or half of a character";
    throw new Failure("bad_encoding", `the note ${fault}`, { hint: "a note is text: save it as UTF-8" });
  }
  if (text.trim() === "") throw new Failure("empty_note", "the note is empty", { hint: `${TEMPLATE} to fill in` });
  const note = text.replace(/\r\n?/g, "\n");
  return note.endsWith("\n") ? note : `${note}\n`;
}

function decode(input: Uint8Array | string): string | undefined {
  if (typeof input === "string") return input;
  return orElse(undefined, () => new TextDecoder(getBOMEncoding(input) ?? "utf-8", { fatal: true }).decode(input));
}

/** Throws the failure for the first rule that a decoded note breaks. Of a valid one, returns its likely slips. */
export function validateNote(note: string, rules: SectionRules): string[] {
  const vocabulary = vocabularyOf(rules);
  const outline = outlineOf(scanNote(note), vocabulary);
  const { lines, tooDeep, missing } = outline;
  if (tooDeep !== undefined) {
    const fact = `line ${tooDeep + 1}: lists and quotes nest deeper than the limit of ${MAX_DEPTH}`;
    throw new Failure("note_too_deep", fact, { hint: "flatten them, or put that text in a code fence" });
  }
  const forged = lines.findIndex(({ kind, raw }) => kind !== "code" && COMPUTED_KEY.test(raw));
  if (forged >= 0) {
    const key = lines[forged]?.raw.split(":")[0] ?? "";
    throw new Failure("computed_field", `line ${forged + 1}: "${key}" is a computed field, which a note cannot set`, {
      hint: "remove the line or put it in a code fence; `majordomus show ID --note` prints a stored note alone",
    });
  }
  if (missing.length === 0) return findSlips(outline);
  throw new Failure("missing_sections", `missing or empty section(s): ${quoteSections(missing)}`, {
    hint: `give each a heading with text under it; ${TEMPLATE}`,
    sections: missing,
    causes: findCauses(outline, vocabulary),
  });
}

function findSlips({ lines, headings, sections }: Outline): string[] {
  const says = ({ kind, text }: Line): boolean => (kind === "text" ? !saysNothing(shownText(text)) : kind === "code");
  const unwritten = new Set(sections.map(({ name }) => name));
  for (const { name, body } of sections) if (body.some(says)) unwritten.delete(name);
  const slips = [...unwritten].map(
    (name) => `${quoted(name)} holds only a placeholder, which tells the next worker nothing`,
  );
  const typed = lines.findIndex(({ kind, raw }) => kind !== "code" && hasTypedLineEnd(raw));
  const above = headings.findLast(({ line }) => line <= typed);
  if (typed >= 0) slips.push(`line ${typed + 1}: ${above ? quoted(above.text) : "the note"} ${TYPED_LINE_END}`);
  return slips;
}

/** Code and Windows paths hold a backslash and an n by right. */
export function hasTypedLineEnd(text: string): boolean {
  const words = text.includes("\\n") ? text.replace(/`[^`]*`/g, " ").split(/\s/) : [];
  return words.some((word) => word.includes("\\n") && !WINDOWS_PATH.test(word));
}

/** What most likely kept the missing sections from counting, one line each, in the note's order. */
function findCauses(outline: Outline, { claimsOf }: Vocabulary): string[] {
  const { lines, headings, sections, missing, openFence } = outline;
  const absent = missing.filter((name) => !sections.some((section) => section.name === name));
  const absentCalled = (text: string): string | undefined =>
    claimsOf(text.replace(/^#{1,6}/, "")).find(({ section, by }) => by !== "ending" && absent.includes(section))
      ?.section;
  const causes = new Map<string, { line: number; fact: string }>();
  /** The first cause of each kind stands for the rest. */
  const add = (line: number, fact: string, kind = fact): unknown =>
    causes.has(kind) || causes.set(kind, { line, fact });
  if (openFence) add(openFence.line, "this code fence is never closed, so all that follows is code");
  for (const [line, { kind, raw, text: written }] of lines.slice(0, absent.length > 0 ? MAX_LINES : 0).entries()) {
    const text = kind === "text" ? withoutMarkers(written) : written;
    const bold = /^(\*\*|__)(.{1,200}?)\1/.exec(text)?.[2];
    const section = /^[#*_]|^.{1,80}[:：]/.test(text) && absentCalled(bold ?? text);
    if (section && /^#{1,6}[ \t]/.test(text)) {
      if (/^(?: {4}| {0,3}\t)/.test(raw)) add(line, "this heading is indented as code; remove the note's indentation");
      else if (kind === "code" && !openFence) add(line, "this heading is inside a code fence, where it does not count");
    } else if (section && kind === "text") {
      const fault = `is ${bold ? "a bold line" : "a label"}, not a heading; write ${quoted(`# ${section}`)}`;
      add(line, `${quoted(text)} ${text.startsWith("#") ? "needs a space after the #" : fault}`, section);
    }
    if (kind !== "code" && /^#.*\\n|\\n#/.test(raw) && hasTypedLineEnd(raw))
      add(line, "\\n is typed as two characters; use real line ends, as printf or a here-document gives");
  }
  for (const name of absent.slice(0, MAX_CAUSES)) {
    // A short alias is two letters from many an honest heading, as `State` is from `Stack`.
    const spellings = [name, ...aliasesOf(name).filter(({ length }) => length > 8)].map((each) => nameKey(each));
    const isNear = ({ key }: Reading): unknown => key.length > 2 && nearest(key, spellings);
    const misspelt = headings
      .slice(0, MAX_LINES)
      .find(({ text }) => readHeading(text).some(isNear) && claimsOf(text)[0]?.by !== "name");
    if (misspelt) add(misspelt.line, `${quoted(misspelt.text)} looks like a misspelling of ${quoted(name)}`);
  }
  for (const { name, heading, body, end } of sections.filter(({ name }) => missing.includes(name))) {
    const at = body.findIndex(({ kind, text }) => kind === "text" && shownText(text));
    const fact = body[at] && `${quoted(name)} holds only a placeholder; replace ${quoted(body[at].text)}`;
    if (fact) add(at === 0 ? heading.line : end - body.length + at, fact, name);
  }
  const first = [...causes.values()].slice(0, MAX_CAUSES).sort((left, right) => left.line - right.line);
  return first.map(({ line, fact }) => `line ${line + 1}: ${fact}`);
}

/** A note's or a policy's words in a message of ours. A quotation mark among them cannot end the quotation. */
export function quoted(text: string): string {
  return safeJson(shorten(safeLine(text.slice(0, 100)), 60));
}

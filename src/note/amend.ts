import { Failure } from "../base/failure";
import { quoted } from "./causes";
import { decodeNote } from "./decode";
import { findHeadings, readHeading, type Heading } from "./heading";
import { nameKey } from "./names";
import { scanNote } from "./scan";

const MAX_LISTED = 20;

/** What `--heading` and `--section` do to a note. */
export interface Amendments {
  headings: { name: string; text: string }[];
  sections: { name: string; text: string }[];
}

/** Sections go at the end, so that the lines which a refusal or a warning names are still the file's. */
export function amendNote(input: Uint8Array | string | undefined, { headings, sections }: Amendments): string {
  let note = input === undefined ? "" : decodeNote(input);
  for (const { name, text } of sections)
    note = `${note && `${withFenceClosed(note)}\n`}${decodeNote(`# ${name}\n\n${text}`)}`;
  for (const { name, text } of headings) note = withHeadingTaken(note, name, text);
  return note;
}

export function listHeadings(headings: readonly Heading[]): string {
  const texts = [...new Set(headings.toSorted((a, b) => a.level - b.level).map(({ text }) => text))];
  const more = texts.length > MAX_LISTED ? ` and ${texts.length - MAX_LISTED} more` : "";
  return texts.length === 0
    ? "the note has no headings"
    : `its headings: ${texts.slice(0, MAX_LISTED).map(quoted).join(", ")}${more}`;
}

function withHeadingTaken(note: string, name: string, wanted: string): string {
  const { lines } = scanNote(note);
  const headings = [...findHeadings(lines).values()];
  const key = nameKey(wanted.trim().replace(/^#{1,6}\s/, ""));
  const readingOf = ({ text }: Heading): string | undefined =>
    readHeading(text).findLast((one) => one.key === key)?.name;
  const exact = headings.filter(({ text }) => text === wanted);
  const named = exact.length > 0 ? exact : headings.filter((heading) => readingOf(heading) !== undefined);
  if (named.length === 0) {
    throw new Failure("usage", `the note has no heading ${quoted(wanted)}`, {
      causes: [listHeadings(headings)],
      hint: "name one of its headings, or add the section with --section; with --section, stdin needs --file -",
    });
  }
  const top = named.reduce((least, { level }) => Math.min(least, level), Infinity);
  let [amended, from] = ["", 0];
  for (const heading of named.filter(({ level }) => level === top)) {
    const { line, text } = heading;
    // What follows a colon is content, and stays so.
    const content = /^[:：].*/.exec(text.slice((readingOf(heading) ?? text).length))?.[0] ?? "";
    const start = lines.textStarts[line] ?? 0;
    amended += `${note.slice(from, start)}${name} (${balanced(text.slice(0, text.length - content.length))})${content}`;
    from = start + text.length;
  }
  return amended + note.slice(from);
}

/** The parenthesis of `1) Tomorrow` would close ours. */
function balanced(text: string): string {
  return "(".repeat(Math.max(0, text.split(/[)）]/).length - text.split(/[(（]/).length)) + text;
}

/** An open fence would swallow the heading that follows. */
function withFenceClosed(note: string): string {
  const { lines, unclosedFence } = scanNote(`${note}\n#\n`);
  return unclosedFence === undefined ? note : `${note}${/^(?:`+|~+)/.exec(lines.text(unclosedFence))?.[0] ?? ""}\n`;
}

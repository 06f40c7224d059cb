import { Failure } from "../base/failure";
import { firstNames } from "../base/text";
import { quoted } from "./causes";
import { decodeNote } from "./decode";
import { findHeadings, readHeading, type Heading } from "./heading";
import { LineKind, type Lines } from "./lines";
import { nameKey } from "./names";
import { scanNote } from "./scan";

const MAX_LISTED = 20;
const MAX_LABEL_LINES = 2000;
/** `#Next`, a bold start, or a few words and a colon; then what follows on the line. */
const LIKE_A_HEADING =
  /^(?:#{1,6}\s?([^#\s].{0,80})$|\*\*([^*]{1,60})\*\*(?:[:：]|(?<=[:：]\*\*)|$)|([^\s\d*>|+-][^:：.`]{0,30})[:：](?!\S))\s*(.*)/s;
/** Of such a line: deeper than any heading. */
export const NO_LEVEL = 7;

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

export function listHeadings(candidates: readonly Heading[]): string {
  const texts = [...new Set(candidates.filter(({ level }) => level !== NO_LEVEL).map(({ text }) => text))];
  return texts.length === 0
    ? "the note has no headings"
    : `its headings: ${firstNames(texts.slice(0, MAX_LISTED).map(quoted), MAX_LISTED, texts.length)}`;
}

/** A note's headings, the shallowest first, and then the lines that only look like one, as `**Next:** go on` does. */
export function findCandidates(lines: Lines): Heading[] {
  const candidates = [...findHeadings(lines).values()].sort((left, right) => left.level - right.level);
  for (let line = 0; line < Math.min(lines.count, MAX_LABEL_LINES); line++) {
    const text = lines.kinds[line] === LineKind.Text && lines.levels[line] === 0 ? lines.whole(line).trimEnd() : "";
    const [, hashed, bold, plain, content = ""] = LIKE_A_HEADING.exec(text) ?? [];
    const label = (hashed ?? bold ?? plain)?.replace(/[:：]$/, "");
    if (label) candidates.push({ line, level: NO_LEVEL, text: content ? `${label}: ${content}` : label });
  }
  return candidates;
}

function withHeadingTaken(note: string, name: string, wanted: string): string {
  const { lines } = scanNote(note);
  const headings = findCandidates(lines);
  const key = nameKey(wanted.trim().replace(/^#{1,6}\s/, ""));
  const readingOf = ({ text }: Heading): string | undefined =>
    readHeading(text).findLast((one) => one.key === key)?.name;
  const exact = headings.filter(({ text }) => text === wanted);
  const named = exact.length > 0 ? exact : headings.filter((heading) => readingOf(heading) !== undefined);
  if (named.length === 0) {
    throw new Failure("usage", `the note has no heading ${quoted(wanted)}`, {
      causes: [listHeadings(headings)],
      hint: "name one of its headings, or add the section with --section",
    });
  }
  let [amended, from] = ["", 0];
  for (const heading of named.filter(({ level }) => level === named[0]?.level)) {
    const { line, level, text } = heading;
    // What follows a colon is content, and stays so.
    const content = /^[:：].*/.exec(text.slice((readingOf(heading) ?? text).length))?.[0] ?? "";
    const taken = `${name} (${balanced(text.slice(0, text.length - content.length))})${content}`;
    const start = level === NO_LEVEL ? lines.start(line) : (lines.textStarts[line] ?? 0);
    amended += note.slice(from, start) + (level === NO_LEVEL ? `## ${taken}` : taken);
    from = level === NO_LEVEL ? lines.end(line) : start + text.length;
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

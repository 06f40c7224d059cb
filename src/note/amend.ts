import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { firstNames, safeLine, shorten } from "../base/text";
import { quoted } from "./causes";
import { findHeadings, foldName, nameKey, readHeading, type Heading } from "./heading";
import { LineKind, scanNote, type Lines } from "./scan";
import { findSections, firstLine } from "./sections";
import { decodeNote, findGaps } from "./validate";
import { meansLasting, Vocabulary, type SectionRules } from "./vocabulary";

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

const MAX_CANDIDATES = 100;
const MAX_TEXT_BYTES = 120;
const GENERIC_TITLE =
  /^\W*(?:(?:session|project|agent) )?(?:hand.?(?:off|over)|notes?|readme)(?: notes?)?(?:\.md)?\W*$/i;
/** At the start of a line, `branch: main` would be refused as a computed field. */
const LIKE_A_FIELD = /^[a-z_]+:/;
/** Too loose to take unasked, and good enough for a command that the user reads first. */
const CUES: ReadonlyMap<string, RegExp> = new Map([
  ["objective", /\b(?:goals?|why|purpose|about|overview|context|background|problem)\b/i],
  ["currentstate", /\b(?:where|state|status|progress|done|did|today|now|so far|summary|completed)\b/i],
  ["nextaction", /\b(?:tomorrow|next|to.?do|remaining|plan|later|resume|continue|pending|follow.?ups?)\b/i],
]);

export interface Suggestion extends Amendments {
  /** One line that names the note's headings. */
  listing: string;
  /** It has none of the required sections. */
  lacksAll: boolean;
}

/**
 * Amendments with which a note that lacks sections is accepted. There are none for a form that was left
 * unfilled: it needs its writer's words. `file` is the name that the note came under.
 */
export function suggestAmendments(note: string, rules: SectionRules, file?: string): Suggestion | undefined {
  const { lines } = scanNote(note);
  const vocabulary = new Vocabulary(rules);
  const gaps = findGaps(lines, vocabulary);
  const taken = new Set(findSections(lines, vocabulary).map(({ headingLine }) => headingLine));
  const headings = findCandidates(lines);
  const own = headings.filter(({ line }) => !taken.has(line));
  if (own.every(({ level }) => level === NO_LEVEL) && gaps.some(({ hasHeading }) => hasHeading)) return undefined;

  const [first, second] = headings;
  const isTitle = first?.line === lines.firstShown() && first.level < (second?.level ?? 0) && !taken.has(first.line);
  const title = isTitle ? first : undefined;
  const isLasting = meansLasting(rules);
  const free = new Set(
    own
      .filter((heading) => heading !== title)
      .slice(0, MAX_CANDIDATES)
      .map(({ text, level }) => (level === NO_LEVEL ? (readHeading(text).at(-1)?.name ?? "") : text))
      .filter((text) => text !== "" && shorten(safeLine(text), MAX_TEXT_BYTES) === text && !isLasting(text)),
  );
  const guesses = gaps.flatMap(({ section: name }) => {
    const key = nameKey(name);
    const text = [...free].find(
      (text) =>
        vocabulary.claimsOf(text)[0]?.section === name ||
        (nearest(nameKey(text), [key]) ?? CUES.get(key)?.test(foldName(text))),
    );
    return text !== undefined && free.delete(text) ? [{ name, text }] : [];
  });

  const subject =
    title && !GENERIC_TITLE.test(title.text) ? title.text : file ? `Continue the work in ${file}` : firstLine(note);
  const textFor = (name: string): string =>
    (nameKey(name) === "objective" && shorten(safeLine(subject), MAX_TEXT_BYTES).replace(LIKE_A_FIELD, "- $&")) ||
    "TBD";
  const stillMissing = (amendments: Amendments): string[] =>
    findGaps(scanNote(amendNote(note, amendments)).lines, vocabulary).map(({ section }) => section);
  // A heading may turn out to be empty, or may have been all that filled the section above it.
  const unfilled = stillMissing({ headings: guesses, sections: [] });
  const kept = guesses.filter(({ name }) => !unfilled.includes(name));
  const sections = stillMissing({ headings: kept, sections: [] }).map((name) => ({ name, text: textFor(name) }));
  const refused = stillMissing({ headings: kept, sections });
  for (const section of sections) if (refused.includes(section.name)) section.text = "TBD";
  return { headings: kept, sections, listing: listHeadings(headings), lacksAll: taken.size === 0 };
}

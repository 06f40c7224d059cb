import { nearest } from "../base/nearest";
import { safeLine, shorten } from "../base/text";
import { amendNote, listHeadings, type Amendments } from "./amend";
import { findHeadings, type Heading } from "./heading";
import { meansLasting } from "./lasting-headings";
import { foldName, nameKey } from "./names";
import { findSections } from "./outline";
import type { SectionRules } from "./rules";
import { scanNote } from "./scan";
import { firstLine } from "./sections";
import { findGaps } from "./validate";
import { Vocabulary } from "./vocabulary";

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
  const headings = [...findHeadings(lines).values()];
  const own = headings.filter(({ line }) => !taken.has(line));
  if (own.length === 0 && gaps.some(({ hasHeading }) => hasHeading)) return undefined;

  const [first, ...others] = headings;
  const title =
    first === own[0] && others.length > 0 && others.every(({ level }) => level > (first?.level ?? 0))
      ? first
      : undefined;
  const isMeant = meansLasting(rules);
  const spare = own
    .filter((heading) => heading !== title)
    .sort((left, right) => left.level - right.level)
    .slice(0, MAX_CANDIDATES)
    .filter(({ text }) => text !== "" && shorten(safeLine(text), MAX_TEXT_BYTES) === text && !isMeant(text));
  const missing = gaps.map(({ section }) => section);
  const guesses = guessHeadings(missing, spare, taken.size === 0);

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
  return { headings: kept, sections, listing: listHeadings(headings) };
}

function guessHeadings(missing: string[], spare: Heading[], mayGoByOrder: boolean): Amendments["headings"] {
  const free = new Set(spare.map(({ text }) => text));
  const guesses = missing.flatMap((name) => {
    const key = nameKey(name);
    const text = [...free].find((text) => nearest(nameKey(text), [key]) ?? CUES.get(key)?.test(foldName(text)));
    return text !== undefined && free.delete(text) ? [{ name, text }] : [];
  });
  if (guesses.length > 0 || !mayGoByOrder || free.size < 2 || free.size > missing.length) return guesses;
  // In words that we do not know, a short note still tends to end with what comes next.
  return [...free].map((text, index) => ({ name: missing.at(index - free.size) ?? "", text }));
}

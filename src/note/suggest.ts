import { nearest } from "../base/nearest";
import { safeLine, shorten } from "../base/text";
import { amendNote, findCandidates, listHeadings, NO_LEVEL, type Amendments } from "./amend";
import { readHeading } from "./heading";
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

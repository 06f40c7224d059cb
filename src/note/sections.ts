import { ContentFinder, type Section } from "./content";
import { findHeadings } from "./heading";
import type { Lines } from "./lines";
import { findSections, findSectionsAtAnyDepth } from "./outline";
import type { SectionRules } from "./rules";
import { scanExcerpt, scanNote } from "./scan";
import { INVITATION } from "./template";
import { Vocabulary } from "./vocabulary";

const MAX_LABEL_LENGTH = 200;

export interface SplitNote {
  /** The filled required sections, in the policy's order and under its names. */
  sections: { name: string; text: string }[];
  /** Every other line, as it stands in the note, line ends included. */
  rest: string;
}

/** Counted from 1, both ends included. */
export interface LineRange {
  first: number;
  last: number;
}

export function splitNote(note: string, rules: SectionRules): SplitNote {
  const { lines } = scanNote(note);
  const vocabulary = new Vocabulary(rules);
  const finder = new ContentFinder(lines);
  const filled = new Map<string, Section[]>(vocabulary.sections.map((name) => [name, []]));
  const rest: string[] = [];
  let restStart = 0;
  for (const section of findSections(lines, vocabulary)) {
    if (finder.inSection(section).kind !== "found") continue;
    filled.get(section.name)?.push(section);
    rest.push(note.slice(restStart, lines.start(section.headingLine)));
    restStart = lines.start(section.end);
  }
  return {
    sections: [...filled].flatMap(([name, copies]) =>
      copies.length > 0 ? [{ name, text: joined(lines, copies) }] : [],
    ),
    rest: rest.join("") + note.slice(restStart),
  };
}

/** The first line of real content, without its markers; "" when there is none. */
export function firstLine(sectionText: string): string {
  const content = new ContentFinder(scanExcerpt(sectionText).lines).anywhere();
  return content.kind === "found" ? content.text : "";
}

/** Where the sections of this name stand, each with its heading, whether or not the policy requires them. */
export function sectionLines(note: string, name: string, rules: SectionRules): LineRange[] {
  const { lines } = scanNote(note);
  const rangesOf = (wanted: string, vocabulary: Vocabulary, find = findSections): LineRange[] =>
    find(lines, vocabulary)
      .filter((section) => section.name === wanted)
      .map(({ headingLine, end }) => ({ first: headingLine + 1, last: end }));

  const required = new Vocabulary(rules);
  const claim = required.claimsOf(name).find(({ by }) => by !== "ending");
  if (claim?.by === "name") return rangesOf(claim.section, required);
  const own = rangesOf(
    name,
    new Vocabulary({ ...rules, requiredSections: [...rules.requiredSections, name] }),
    findSectionsAtAnyDepth,
  );
  // Asking for `Next Steps` also finds a note that says `Next Action`.
  return own.length > 0 || claim === undefined ? own : rangesOf(claim.section, required);
}

/** Several copies of a section each get the heading that tells them apart: their parent's, or else their own. */
function joined(lines: Lines, copies: readonly Section[]): string {
  const headings = copies.length > 1 ? findHeadings(lines) : undefined;
  const own = copies.map(({ headingLine }) => headings?.get(headingLine));
  const parents = own.map((heading) => heading?.parent?.text);
  const names = own.map((heading, index) => (copies[index]?.headingContent ? undefined : heading?.text));
  const labels = [parents, names].find((texts) => new Set(texts).size > 1);
  return copies
    .map(
      (copy, index) =>
        (labels?.[index] ? `## ${labels[index].slice(0, MAX_LABEL_LENGTH)}\n` : "") + sectionText(lines, copy),
    )
    .join("\n\n");
}

function sectionText(lines: Lines, { headingContent, bodyStart, end }: Section): string {
  let first = bodyStart;
  let last = end - 1;
  while (last >= first && (lines.isBlank(last) || lines.whole(last) === INVITATION)) last--;
  if (last < first) return headingContent;
  while (headingContent === "" && lines.isBlank(first)) first++;
  const body = lines.source.slice(lines.start(first), lines.end(last));
  return headingContent === "" ? body : `${headingContent}\n${body}`;
}

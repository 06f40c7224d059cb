import { ContentFinder } from "./content";
import type { Lines } from "./lines";
import { findSections, type Section } from "./outline";
import type { SectionRules } from "./rules";
import { scanExcerpt, scanNote } from "./scan";
import { Vocabulary } from "./vocabulary";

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
  const texts = new Map<string, string[]>(vocabulary.sections.map((name) => [name, []]));
  const rest: string[] = [];
  let restStart = 0;
  for (const section of findSections(lines, vocabulary)) {
    if (finder.inSection(section).kind !== "found") continue;
    texts.get(section.name)?.push(sectionText(lines, section));
    rest.push(note.slice(restStart, lines.start(section.headingLine)));
    restStart = lines.start(section.end);
  }
  return {
    sections: [...texts].flatMap(([name, parts]) => (parts.length > 0 ? [{ name, text: parts.join("\n\n") }] : [])),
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
  const rangesOf = (wanted: string, vocabulary: Vocabulary): LineRange[] =>
    findSections(lines, vocabulary)
      .filter((section) => section.name === wanted)
      .map(({ headingLine, end }) => ({ first: headingLine + 1, last: end }));

  const required = new Vocabulary(rules);
  const claim = required.claimsOf(name).find(({ by }) => by !== "ending");
  if (claim?.by === "name") return rangesOf(claim.section, required);
  const own = rangesOf(name, new Vocabulary({ ...rules, requiredSections: [...rules.requiredSections, name] }));
  // Asking for `Next Steps` also finds a note that says `Next Action`.
  return own.length > 0 || claim === undefined ? own : rangesOf(claim.section, required);
}

function sectionText(lines: Lines, { headingContent, bodyStart, end }: Section): string {
  let first = bodyStart;
  let last = end - 1;
  while (last >= first && lines.isBlank(last)) last--;
  if (last < first) return headingContent;
  while (headingContent === "" && lines.isBlank(first)) first++;
  const body = lines.source.slice(lines.start(first), lines.end(last));
  return headingContent === "" ? body : `${headingContent}\n${body}`;
}

// Where a note's required sections stand.
import { firstContent, linkLabels } from "./content";
import { firstShown, scanExcerpt, scanNote, type Heading, type Line, type Scan } from "./scan";
import { INVITATION, vocabularyOf, type Claim, type SectionRules, type Vocabulary } from "./vocabulary";

/** One occurrence of a required section. */
export interface Section {
  name: string;
  heading: Heading;
  /** The text after the heading's colon as a line, and then the lines under the heading. */
  body: Line[];
  /** The line after its last. */
  end: number;
  isFilled: boolean;
}

export interface Outline extends Scan {
  /** In the note's order. They never overlap. */
  sections: Section[];
  /** The required sections that are absent or empty. */
  missing: string[];
}

export interface SplitNote {
  /** The filled required sections, in the policy's order and under its names. */
  sections: { name: string; text: string }[];
  /** Every other line, as it stands in the note. */
  rest: string;
}

/** A heading that could start a section. The lower its rank, the stronger its claim. */
interface Match extends Claim {
  heading: Heading;
  rank: number;
}

/** Any sentence with a rule under it is an underlined heading, so its last words are a weak claim. */
const RANKS = { name: 0, alias: 1, ending: 1, underlinedEnding: 2, usual: 3 };

/** The shallowest headings are preferred, but never so that it changes which sections are filled. */
export function outlineOf(scan: Scan, vocabulary: Vocabulary): Outline {
  const outline = (matches: readonly Match[]): Outline => {
    const sections = sectionsFrom(scan, matches);
    const filled = new Set(sections.flatMap(({ name, isFilled }) => (isFilled ? name : [])));
    return { ...scan, sections, missing: vocabulary.names.filter((name) => !filled.has(name)) };
  };
  const matches = findMatches(scan, vocabulary);
  const atAnyDepth = outline(matches);
  const shallow = shallowest(scan, matches);
  const preferred = shallow.length < matches.length ? outline(shallow) : atAnyDepth;
  return preferred.missing.join() === atAnyDepth.missing.join() ? preferred : atAnyDepth;
}

function isUnder({ parent }: Heading, above: Heading): boolean {
  return parent !== undefined && (parent === above || isUnder(parent, above));
}

function findMatches(scan: Scan, { claimsOf }: Vocabulary): Match[] {
  const first = firstShown(scan);
  return scan.headings.flatMap((heading) =>
    claimsOf(heading.text).flatMap(({ section, by, content }) => {
      // The last words of a note's title are no claim: `Notes and next steps`.
      if (by === "ending" && heading.line === first) return [];
      const isWeak = by === "ending" && scan.lines[heading.line]?.kind === "text";
      return { section, by, content, heading, rank: RANKS[isWeak ? "underlinedEnding" : by] };
    }),
  );
}

/** Without the claims that a shallower heading makes too. A section's own name may be one level deeper. */
function shallowest(scan: Scan, matches: readonly Match[]): Match[] {
  const depthOf = ({ heading, by }: Match): number => heading.level - (by === "name" ? 1 : 0);
  const first = matches[0]?.heading;
  const second = matches.find(({ heading }) => heading !== first)?.heading;
  // A title such as `# Status` stands over the real sections, and must not displace them.
  const title = first?.line === firstShown(scan) && second && isUnder(second, first) ? first : undefined;
  const least = new Map<string, number>();
  const leastOf = ({ section }: Match): number => least.get(section) ?? Infinity;
  for (const match of matches.filter(({ heading, rank }) => heading !== title && rank !== RANKS.underlinedEnding))
    least.set(match.section, Math.min(leastOf(match), depthOf(match)));
  return matches.filter((match) => depthOf(match) <= leastOf(match));
}

function sectionsFrom({ lines, headings }: Scan, matches: readonly Match[]): Section[] {
  // A weaker claim counts only for a section that has no stronger one.
  const starts = new Map<Heading, Match>();
  const ranks = new Map<string, number>();
  for (const match of matches.toSorted((left, right) => left.rank - right.rank)) {
    if (starts.has(match.heading) || match.rank > (ranks.get(match.section) ?? Infinity)) continue;
    starts.set(match.heading, match);
    ranks.set(match.section, match.rank);
  }
  const isUnderlined = ({ line }: Heading): boolean => lines[line]?.kind === "text";
  let open: Match | undefined;
  let openLevel = 0;
  const bounds = headings.filter((heading) => {
    const start = starts.get(heading);
    const isBeneath = open !== undefined && heading.level > openLevel;
    const isRepeat = isBeneath && start?.section === open?.section;
    if (isUnderlined(heading) ? !start : isBeneath && (!start || (isRepeat && start.content === ""))) return false;
    open = start;
    if (!isRepeat) openLevel = heading.level;
    return true;
  });
  const links = linkLabels(lines);
  return bounds.flatMap((heading, index) => {
    const start = starts.get(heading);
    if (!start) return [];
    const end = bounds[index + 1]?.line ?? lines.length;
    const body = lines.slice(heading.line + (isUnderlined(heading) ? 2 : 1), end);
    body.unshift({ kind: "text", raw: `${start.content}\n`, text: start.content });
    return { name: start.section, heading, body, end, isFilled: firstContent(body, links) !== "" };
  });
}

export function splitNote(note: string, rules: SectionRules): SplitNote {
  const vocabulary = vocabularyOf(rules);
  const outline = outlineOf(scanNote(note), vocabulary);
  const filled = outline.sections.filter(({ isFilled }) => isFilled);
  const rest = outline.lines.map(({ raw }) => raw);
  for (const { heading, end } of filled) rest.fill("", heading.line, end);
  const sections = vocabulary.names.flatMap((name) => {
    const copies = filled.filter((section) => section.name === name);
    return copies.length > 0 ? { name, text: joined(copies) } : [];
  });
  return { sections, rest: rest.join("") };
}

/** Several copies of a section each get the heading that tells them apart: their parent's, or else their own. */
function joined(copies: readonly Section[]): string {
  const parents = copies.map(({ heading }) => heading.parent?.text);
  const names = copies.map(({ heading, body }) => (body[0]?.text ? undefined : heading.text));
  const labels = [parents, names].find((texts) => new Set(texts).size > 1);
  const texts = copies.map(({ body }, index) => {
    const first = body.findIndex(({ raw }) => raw.trim() !== "");
    const last = body.findLastIndex(({ raw }) => raw.trim() !== "" && raw.trim() !== INVITATION);
    const text = body.slice(first, last + 1).reduce((all, { raw }) => all + raw, "");
    return (labels?.[index] ? `## ${labels[index].slice(0, 200)}\n` : "") + text.trimEnd();
  });
  return texts.join("\n\n");
}

/** The first line of real content, without its markers; "" when there is none. */
export function firstLine(sectionText: string): string {
  const { lines } = scanExcerpt(sectionText);
  return firstContent(lines, linkLabels(lines));
}

/** The lines, from 1 and with the heading, of each section of this name, whether or not the policy requires it. */
export function sectionLines(note: string, name: string, rules: SectionRules): { first: number; last: number }[] {
  const scan = scanNote(note);
  const required = vocabularyOf(rules);
  const claim = required.claimsOf(name).find(({ by }) => by !== "ending");
  const widened = vocabularyOf({ ...rules, requiredSections: [...rules.requiredSections, name] });
  const atAnyDepth = claim?.by === "name" ? [] : sectionsFrom(scan, findMatches(scan, widened));
  const own = atAnyDepth.filter((section) => section.name === name);
  // Asking for `Next Steps` also finds a note that says `Next Action`.
  const found = own.length > 0 ? own : outlineOf(scan, required).sections.filter((one) => one.name === claim?.section);
  return found.map(({ heading, end }) => ({ first: heading.line + 1, last: end }));
}

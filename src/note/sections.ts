import { findHeadings, headingText, withoutComments, withoutInvisible } from "./heading";
import { LineKind, scanExcerpt, scanNote, type Lines } from "./scan";
import { Vocabulary, type Claim, type SectionRules } from "./vocabulary";

const AUTOLINK = /^<(?:[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*|[^\s<>@]+@[^\s<>@]+)>/;

/**
 * Follows `<…>` along one line: how many are still open at its end,
 * or undefined when the line holds text outside them.
 */
export function openAngles(text: string, openBefore: number): number | undefined {
  let open = openBefore;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (open === 0) {
      if (character === "<" && !AUTOLINK.test(text.slice(at))) open++;
      else if (character.trim() !== "") return undefined;
    } else if (character === "<" && !isOperator(text, at)) open++;
    else if (character === ">" && !isOperator(text, at)) open--;
  }
  return open;
}

/** As in `a -> b` and `n < 3`, which a placeholder's own words may hold. */
function isOperator(text: string, at: number): boolean {
  return text[at + 1] === " " && at > 0 && " -=".includes(text.charAt(at - 1));
}

export function isBracePlaceholder(text: string): boolean {
  return text.startsWith("{{") && text.endsWith("}}") && text.indexOf("}}") >= text.length - 3;
}

/** Whether one pair of brackets holds the whole text. `[[…]]` is a wiki link. */
export function isBracketed(text: string): boolean {
  if (!text.startsWith("[") || (text.startsWith("[[") && text.endsWith("]]"))) return false;
  let open = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "[") open++;
    else if (text[at] === "]" && --open === 0) return at === text.length - 1;
  }
  return false;
}

const FILLER =
  /^(?:tb[acd]|to ?do|fixme|wip|x{3,}|n\/a|placeholder|to be (?:determined|decided|done|written)|fill (?:this |me )?in)?$/i;

/** Whether a line is only `TBD`, or a label with a placeholder after it. Unlike a bare placeholder, this is accepted. */
export function saysNothing(shown: string): boolean {
  const value = shown
    .slice(0, 300)
    .replace(/[*_`]/g, "")
    .replace(/^[^:<[{]{1,40}[:：](?=\s|$)/, "")
    .trim();
  if (isBracketed(value) || isBracePlaceholder(value)) return !/^\[[\d\s,.]+\]$/.test(value);
  return openAngles(value, 0) === 0 || FILLER.test(value.replace(/[().…?!-]/g, "").trim());
}

const MARKER = /\s*(?:>|(?:[-+*•]|\d{1,9}[.)]|\[[ xX]?\])(?=\s|$))/y;
const NOT_OF_A_RULE = /[^-=*_\s]/;
const LINK_DEFINITION = /^\[([^[\]]{1,999})\]:/;

export type Content = { kind: "found"; text: string } | { kind: "placeholder"; line: number } | { kind: "nothing" };

/** One occurrence of a required section. Lines count from 0. */
export interface Section {
  name: string;
  headingLine: number;
  /** The text after the heading's colon. */
  headingContent: string;
  /** The first line under the heading. */
  bodyStart: number;
  /** The line after the last. */
  end: number;
}

const NOTHING: Content = { kind: "nothing" };

/** Tells what a note says from what only looks like it: markers, comments and placeholders. */
export class ContentFinder {
  private readonly lines: Lines;
  private linkLabels: Set<string> | undefined;

  constructor(lines: Lines) {
    this.lines = lines;
  }

  inSection({ headingLine, headingContent, bodyStart, end }: Section): Content {
    return this.find(headingLine, headingContent, bodyStart, end);
  }

  anywhere(): Content {
    return this.find(-1, "", 0, this.lines.count);
  }

  /** The first content, or else the first placeholder. The heading's own content is read as the first line. */
  private find(headingLine: number, headingContent: string, bodyStart: number, end: number): Content {
    const { lines } = this;
    let placeholder: Content | undefined;
    let open = 0;
    // What an open `<` began is content after all, unless it closes at the end of a line.
    let opening = "";
    for (let line = bodyStart - 1; line < end; line++) {
      const inBody = line >= bodyStart;
      const kind = inBody ? lines.kinds[line] : LineKind.Text;
      if (open > 0 && kind === LineKind.Heading) break;
      if (open > 0 && kind === LineKind.Empty && this.closesAlone(line, end)) open--;
      const isCode = inBody && lines.isCode(line);
      if (kind !== LineKind.Text && !isCode) continue;
      const written = inBody ? lines.text(line) : headingContent;
      const text = isCode ? withoutInvisible(written).trim() : shownText(written);
      if (text === "") continue;
      if (open === 0) opening = isCode ? written.trim() : text;
      if (open === 0 && isCode) return found(opening);
      if (open > 0 || !this.isWholePlaceholder(text)) {
        const stillOpen = openAngles(text, open);
        if (stillOpen === undefined) return found(isCode || opening !== text ? opening : asWritten(written, text));
        open = stillOpen;
      }
      placeholder ??= { kind: "placeholder", line: inBody ? line : headingLine };
    }
    return open > 0 ? found(opening) : (placeholder ?? NOTHING);
  }

  /** A `>` on a line of its own ends a placeholder, unless it is a blank line inside a quote. */
  private closesAlone(line: number, end: number): boolean {
    const quoteGoesOn = line + 1 < end && this.lines.whole(line + 1).startsWith(">");
    return this.lines.whole(line).trim() === ">" && !quoteGoesOn;
  }

  private isWholePlaceholder(text: string): boolean {
    if (!isBracketed(text)) return isBracePlaceholder(text);
    this.linkLabels ??= findLinkLabels(this.lines);
    return !this.linkLabels.has(labelKey(text.slice(1, -1)));
  }
}

function found(text: string): Content {
  return { kind: "found", text };
}

/** What a line shows after its markers; "" for a rule. */
export function shownText(written: string): string {
  const text = withoutMarkers(withoutInvisible(withoutComments(written)));
  return NOT_OF_A_RULE.test(text) ? text : "";
}

/** Readers get a line's own characters: joiners shape emoji, and a comment in backticks is code. */
function asWritten(written: string, shown: string): string {
  const text = withoutMarkers(written.includes("`") ? written : withoutComments(written));
  return text.charAt(0) === shown.charAt(0) ? text : shown;
}

export function withoutMarkers(text: string): string {
  let start = 0;
  for (MARKER.lastIndex = 0; MARKER.test(text);) start = MARKER.lastIndex;
  return text.slice(start).trim();
}

/** The labels that have a definition, which makes `[label]` a link. */
function findLinkLabels(lines: Lines): Set<string> {
  const labels = new Set<string>();
  for (let line = 0; line < lines.count; line++) {
    const label = lines.kinds[line] === LineKind.Text ? LINK_DEFINITION.exec(lines.text(line))?.[1] : undefined;
    if (label !== undefined) labels.add(labelKey(label));
  }
  return labels;
}

function labelKey(label: string): string {
  return label.trim().replace(/\s+/g, " ").toLowerCase();
}

/** A heading that could start a required section. */
interface Match {
  line: number;
  level: number;
  /** Any sentence with a rule under it is an underlined heading, so its last words are a weak claim. */
  isWeak: boolean;
  claims: readonly Claim[];
}

/**
 * The occurrences of the required sections, in the note's order. They never overlap.
 * The shallowest headings are preferred, but never so that it changes which sections are filled.
 */
export function findSections(lines: Lines, vocabulary: Vocabulary): Section[] {
  const matches = findMatches(lines, vocabulary);
  const atAnyDepth = sectionsFrom(lines, matches);
  if (matches.every(({ level }) => level === matches[0]?.level)) return atAnyDepth;
  const preferred = sectionsFrom(lines, shallowest(lines, matches));
  const finder = new ContentFinder(lines);
  const isFilled = (name: string, sections: Section[]): boolean =>
    sections.some((section) => section.name === name && finder.inSection(section).kind === "found");
  const fillsTheSame = vocabulary.sections.every((name) => isFilled(name, preferred) === isFilled(name, atAnyDepth));
  return fillsTheSame ? preferred : atAnyDepth;
}

export function findSectionsAtAnyDepth(lines: Lines, vocabulary: Vocabulary): Section[] {
  return sectionsFrom(lines, findMatches(lines, vocabulary));
}

function sectionsFrom(lines: Lines, matches: readonly Match[]): Section[] {
  const starts = findStarts(matches);
  const sections: Section[] = [];
  let open: Section | undefined;
  let openLevel = 0;
  for (let line = 0; line < lines.count; line++) {
    const level = lines.levels[line] ?? 0;
    if (level === 0) continue;
    const start = starts.get(line);
    const underlined = lines.kinds[line] === LineKind.Text;
    const beneath = open !== undefined && level > openLevel;
    if (start === undefined && (underlined || beneath)) continue;
    const repeatsBeneath = beneath && start?.section === open?.name;
    if (repeatsBeneath && !underlined && start?.content === "") continue;
    if (open !== undefined) open.end = line;
    open = start && {
      name: start.section,
      headingLine: line,
      headingContent: start.content,
      bodyStart: line + (underlined ? 2 : 1),
      end: lines.count,
    };
    if (open !== undefined) sections.push(open);
    if (!repeatsBeneath) openLevel = level;
  }
  return sections;
}

function findMatches(lines: Lines, vocabulary: Vocabulary): Match[] {
  const matches: Match[] = [];
  const first = lines.firstShown();
  for (let line = 0; line < lines.count; line++) {
    const level = lines.levels[line] ?? 0;
    if (level === 0) continue;
    const all = vocabulary.claimsOf(headingText(lines, line));
    const claims = line === first ? all.filter(({ by }) => by !== "ending") : all;
    const isWeak = claims[0]?.by === "ending" && lines.kinds[line] === LineKind.Text;
    if (claims.length > 0) matches.push({ line, level, isWeak, claims });
  }
  return matches;
}

/** Without the claims that a shallower heading makes too. A section's own name may be one level deeper. */
function shallowest(lines: Lines, matches: readonly Match[]): Match[] {
  const depthOf = ({ level }: Match, { by }: Claim): number => level - (by === "name" ? 1 : 0);
  const [first, second] = matches;
  // A title such as `# Status` stands over the real sections, and must not displace them.
  const isTitle =
    first?.line === lines.firstShown() &&
    first.level < (second?.level ?? 0) &&
    !lines.levels.subarray(first.line + 1, second?.line).includes(first.level);
  const least = new Map<string, number>();
  for (const match of matches.slice(isTitle ? 1 : 0)) {
    for (const claim of match.isWeak ? [] : match.claims) {
      least.set(claim.section, Math.min(least.get(claim.section) ?? Infinity, depthOf(match, claim)));
    }
  }
  return matches.map((match) => ({
    ...match,
    claims: match.claims.filter((claim) => depthOf(match, claim) <= (least.get(claim.section) ?? Infinity)),
  }));
}

/** The kinds of claim, strongest first. */
const RANKS: readonly ((claim: Claim, match: Match) => boolean)[] = [
  ({ by }) => by === "name",
  ({ by }, { isWeak }) => by !== "usual" && !isWeak,
  ({ by }) => by !== "usual",
  () => true,
];

/** The lines that start a required section. A weaker kind of claim counts only for a section with no stronger one. */
function findStarts(matches: readonly Match[]): Map<number, Claim> {
  const starts = new Map<number, Claim>();
  const found = new Set<string>();
  for (const isOfRank of RANKS) {
    const taken = new Set(found);
    for (const match of matches) {
      const claim = match.claims.find((claim) => !taken.has(claim.section) && isOfRank(claim, match));
      if (claim === undefined || starts.has(match.line)) continue;
      starts.set(match.line, claim);
      found.add(claim.section);
    }
  }
  return starts;
}

const MAX_LABEL_LENGTH = 200;

/** The end of a blank note. It is a comment, so that a note which leaves it in has no empty sections. */
export const INVITATION =
  "<!-- Optional, and carried on to later notes: # Decisions, # Dead Ends, # Open Questions, and each unticked - [ ] item -->";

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

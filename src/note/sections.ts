// Where a note's required sections stand, and what in them is content rather than a placeholder.
import { findHeadings, headingText, withoutComments, withoutInvisible } from "./heading";
import { LineKind, scanExcerpt, scanNote, type Lines } from "./scan";
import { Vocabulary, type Claim, type SectionRules } from "./vocabulary";

const AUTOLINK = /^<(?:[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*|[^\s<>@]+@[^\s<>@]+)>/;

/** How many `<…>` are still open at the end of a line; undefined when it holds text outside them. */
function openAngles(text: string, openBefore: number): number | undefined {
  let open = openBefore;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    // A placeholder's own words may hold `a -> b` or `n < 3`.
    const isOperator = open > 0 && text[at + 1] === " " && at > 0 && " -=".includes(text.charAt(at - 1));
    if (character === "<" && !isOperator && (open > 0 || !AUTOLINK.test(text.slice(at)))) open++;
    else if (open === 0 && character.trim() !== "") return undefined;
    else if (character === ">" && !isOperator) open--;
  }
  return open;
}

/** Whether `{{…}}` or one pair of brackets holds the whole text. `[[…]]` is a wiki link. */
function isBracketed(text: string): boolean {
  if (text.startsWith("{{")) return text.endsWith("}}") && text.indexOf("}}") >= text.length - 3;
  if (!text.startsWith("[") || (text.startsWith("[[") && text.endsWith("]]"))) return false;
  for (let at = 0, open = 0; at < text.length; at++) {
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
  if (isBracketed(value)) return !/^\[[\d\s,.]+\]$/.test(value);
  return openAngles(value, 0) === 0 || FILLER.test(value.replace(/[().…?!-]/g, "").trim());
}

const MARKER = /\s*(?:>|(?:[-+*•]|\d{1,9}[.)]|\[[ xX]?\])(?=\s|$))/y;
const NOT_OF_A_RULE = /[^-=*_\s]/;
const LINK_DEFINITION = /^\[([^[\]]{1,999})\]:/;

/** A section's first line of content, or else where its first placeholder stands. */
interface Content {
  text?: string;
  placeholderLine?: number;
}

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

/** Tells what a note says from what only looks like it: markers, comments and placeholders. */
export function contentFinder(lines: Lines): (section: Omit<Section, "name">) => Content {
  let linkLabels: Set<string> | undefined;
  const isPlaceholder = (text: string): boolean =>
    isBracketed(text) && !(linkLabels ??= findLinkLabels(lines)).has(labelKey(text.slice(1, -1)));
  return ({ headingLine, headingContent, bodyStart, end }) => {
    let placeholderLine: number | undefined;
    let open = 0;
    // What an open `<` began is content after all, unless it closes at the end of a line.
    let opening = "";
    // The heading's own content is read as the first line.
    for (let line = bodyStart - 1; line < end; line++) {
      const inBody = line >= bodyStart;
      const kind = inBody ? lines.kinds[line] : LineKind.Text;
      if (open > 0 && kind === LineKind.Heading) break;
      // A `>` on a line of its own ends a placeholder, unless it is a blank line inside a quote.
      const mayClose = open > 0 && kind === LineKind.Empty && lines.whole(line).trim() === ">";
      if (mayClose && !(line + 1 < end && lines.whole(line + 1).startsWith(">"))) open--;
      const isCode = inBody && lines.isCode(line);
      if (kind !== LineKind.Text && !isCode) continue;
      const written = inBody ? lines.text(line) : headingContent;
      const text = isCode ? withoutInvisible(written).trim() : shownText(written);
      if (text === "") continue;
      if (open === 0) opening = isCode ? written.trim() : text;
      if (open === 0 && isCode) return { text: opening };
      const stillOpen = open === 0 && isPlaceholder(text) ? 0 : openAngles(text, open);
      if (stillOpen === undefined) return { text: isCode || opening !== text ? opening : asWritten(written, text) };
      open = stillOpen;
      placeholderLine ??= inBody ? line : headingLine;
    }
    return open > 0 ? { text: opening } : { placeholderLine };
  };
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
  const texts = Array.from(lines.kinds, (kind, line) => (kind === LineKind.Text ? lines.text(line) : ""));
  return new Set(texts.flatMap((text) => LINK_DEFINITION.exec(text)?.[1] ?? []).map(labelKey));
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
  const contentOf = contentFinder(lines);
  const isFilled = (name: string, sections: Section[]): boolean =>
    sections.some((section) => section.name === name && contentOf(section).text !== undefined);
  const fillsTheSame = vocabulary.sections.every((name) => isFilled(name, preferred) === isFilled(name, atAnyDepth));
  return fillsTheSame ? preferred : atAnyDepth;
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

export function splitNote(note: string, rules: SectionRules): SplitNote {
  const { lines } = scanNote(note);
  const vocabulary = new Vocabulary(rules);
  const contentOf = contentFinder(lines);
  const filled = new Map<string, Section[]>(vocabulary.sections.map((name) => [name, []]));
  const rest: string[] = [];
  let restStart = 0;
  for (const section of findSections(lines, vocabulary)) {
    if (contentOf(section).text === undefined) continue;
    filled.get(section.name)?.push(section);
    rest.push(note.slice(restStart, lines.start(section.headingLine)));
    restStart = lines.start(section.end);
  }
  const sections = [...filled].flatMap(([name, all]) => (all.length > 0 ? [{ name, text: joined(lines, all) }] : []));
  return { sections, rest: rest.join("") + note.slice(restStart) };
}

/** The first line of real content, without its markers; "" when there is none. */
export function firstLine(sectionText: string): string {
  const { lines } = scanExcerpt(sectionText);
  return contentFinder(lines)({ headingLine: -1, headingContent: "", bodyStart: 0, end: lines.count }).text ?? "";
}

/** The lines, from 1 and with the heading, of each section of this name, whether or not the policy requires it. */
export function sectionLines(note: string, name: string, rules: SectionRules): { first: number; last: number }[] {
  const { lines } = scanNote(note);
  const required = new Vocabulary(rules);
  const claim = required.claimsOf(name).find(({ by }) => by !== "ending");
  const widened = new Vocabulary({ ...rules, requiredSections: [...rules.requiredSections, name] });
  const atAnyDepth = claim?.by === "name" ? [] : sectionsFrom(lines, findMatches(lines, widened));
  const own = atAnyDepth.filter((section) => section.name === name);
  // Asking for `Next Steps` also finds a note that says `Next Action`.
  const found = own.length > 0 ? own : findSections(lines, required).filter((one) => one.name === claim?.section);
  return found.map(({ headingLine, end }) => ({ first: headingLine + 1, last: end }));
}

/** Several copies of a section each get the heading that tells them apart: their parent's, or else their own. */
function joined(lines: Lines, copies: readonly Section[]): string {
  const headings = copies.length > 1 ? findHeadings(lines) : undefined;
  const own = copies.map(({ headingLine }) => headings?.get(headingLine));
  const parents = own.map((heading) => heading?.parent?.text);
  const names = own.map((heading, index) => (copies[index]?.headingContent ? undefined : heading?.text));
  const labels = [parents, names].find((texts) => new Set(texts).size > 1);
  const labelOf = (index: number): string =>
    labels?.[index] ? `## ${labels[index].slice(0, MAX_LABEL_LENGTH)}\n` : "";
  return copies.map((copy, index) => labelOf(index) + sectionText(lines, copy)).join("\n\n");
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

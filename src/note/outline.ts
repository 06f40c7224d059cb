import { ContentFinder, type Section } from "./content";
import { headingText } from "./heading";
import { LineKind, type Lines } from "./lines";
import type { Claim, Vocabulary } from "./vocabulary";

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

import { headingText } from "./heading";
import { LineKind, type Lines } from "./lines";
import type { Claim, Vocabulary } from "./vocabulary";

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

/** The occurrences of the required sections, in the note's order. They never overlap. */
export function findSections(lines: Lines, vocabulary: Vocabulary): Section[] {
  const starts = findStarts(lines, vocabulary);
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

/** The lines that start a required section. A weaker kind of claim counts only for a section with no stronger one. */
function findStarts(lines: Lines, vocabulary: Vocabulary): Map<number, Claim> {
  const starts = new Map<number, Claim>();
  const found = new Set<string>();
  const aliased: [number, readonly Claim[]][] = [];
  // Any sentence with a rule under it is an underlined heading, so its last words are the weakest claim.
  const underlinedEndings: [number, readonly Claim[]][] = [];
  const title = lines.firstShown();
  for (let line = 0; line < lines.count; line++) {
    if (lines.levels[line] === 0) continue;
    const all = vocabulary.claimsOf(headingText(lines, line));
    const claims = line === title ? all.filter(({ by }) => by !== "ending") : all;
    const [best] = claims;
    if (best === undefined) continue;
    if (best.by === "name") {
      starts.set(line, best);
      found.add(best.section);
    } else if (best.by === "ending" && lines.kinds[line] === LineKind.Text) underlinedEndings.push([line, claims]);
    else aliased.push([line, claims]);
  }
  for (const candidates of [aliased, underlinedEndings]) {
    const taken = new Set(found);
    for (const [line, claims] of candidates) {
      const claim = claims.find(({ section }) => !taken.has(section));
      if (claim === undefined) continue;
      starts.set(line, claim);
      found.add(claim.section);
    }
  }
  return starts;
}

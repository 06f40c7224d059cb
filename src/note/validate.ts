import { Failure } from "../base/failure";
import { explainGaps, type Gap } from "./causes";
import { ContentFinder } from "./content";
import type { Lines } from "./lines";
import { findSections } from "./outline";
import type { SectionRules } from "./rules";
import { MAX_DEPTH, scanNote } from "./scan";
import { Vocabulary } from "./vocabulary";

const COMPUTED_KEY =
  /(schema_version|created_at|task_id|profile|owner|repository_id|worktree|branch|head|working_tree|changed_files):/y;

/** Throws the failure for the first rule that a decoded note breaks. */
export function validateNote(note: string, rules: SectionRules): void {
  const scan = scanNote(note);
  if (scan.tooDeep !== undefined) {
    const fact = `line ${scan.tooDeep + 1}: lists and quotes nest deeper than the limit of ${MAX_DEPTH}`;
    throw new Failure("note_too_deep", fact, { hint: "flatten them, or put that text in a code fence" });
  }
  refuseComputedFields(scan.lines);

  const vocabulary = new Vocabulary(rules);
  const gaps = findGaps(scan.lines, vocabulary);
  if (gaps.length === 0) return;
  const sections = gaps.map(({ section }) => section);
  throw new Failure("missing_sections", `missing or empty section(s): ${sections.join(", ")}`, {
    hint: "give each a heading with text under it; `majordomus handover --template` prints a blank note",
    sections,
    causes: explainGaps(scan, vocabulary, gaps),
  });
}

function refuseComputedFields(lines: Lines): void {
  for (let line = 0; line < lines.count; line++) {
    COMPUTED_KEY.lastIndex = lines.start(line);
    const key = COMPUTED_KEY.exec(lines.source)?.[1];
    if (key === undefined || lines.isCode(line)) continue;
    throw new Failure("computed_field", `line ${line + 1}: "${key}" is a computed field, which a note cannot set`, {
      hint: "remove the line or put it in a code fence; `majordomus show ID --note` prints a stored note alone",
    });
  }
}

export function findGaps(lines: Lines, vocabulary: Vocabulary): Gap[] {
  const finder = new ContentFinder(lines);
  const gaps = new Map<string, Gap>(
    vocabulary.sections.map((section) => [section, { section, hasHeading: false, placeholderLine: undefined }]),
  );
  for (const section of findSections(lines, vocabulary)) {
    const gap = gaps.get(section.name);
    if (gap === undefined) continue;
    const content = finder.inSection(section);
    gap.hasHeading = true;
    if (content.kind === "found") gaps.delete(section.name);
    else if (content.kind === "placeholder") gap.placeholderLine ??= content.line;
  }
  return [...gaps.values()];
}

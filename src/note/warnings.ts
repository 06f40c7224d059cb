import { quoted } from "./causes";
import { shownText } from "./content";
import { headingText } from "./heading";
import { LineKind, type Lines } from "./lines";
import { findSections } from "./outline";
import { saysNothing } from "./placeholder";
import type { SectionRules } from "./rules";
import { scanNote } from "./scan";
import { Vocabulary } from "./vocabulary";

const MAX_WARNINGS = 5;
const WINDOWS_PATH = /^\W*[A-Za-z]:\\|\\[^nrt]|^\W*\.\\|\\n[\w-]*\.[a-z]{1,4}\b|\\node_modules/;

export const TYPED_LINE_END = "holds \\n typed as two characters; for a line end, use printf or a here-document";

/** What is probably a slip in a note that is valid all the same. */
export function noteWarnings(note: string, rules: SectionRules): string[] {
  const { lines } = scanNote(note);
  const sections = findSections(lines, new Vocabulary(rules));
  const unwritten = new Set(sections.map(({ name }) => name));
  for (const { name, headingContent, bodyStart, end } of sections) {
    let isWritten = !saysNothing(headingContent);
    for (let line = bodyStart; line < end && !isWritten; line++) {
      isWritten =
        lines.isCode(line) || (lines.kinds[line] === LineKind.Text && !saysNothing(shownText(lines.text(line))));
    }
    if (isWritten) unwritten.delete(name);
  }
  return [
    ...[...unwritten].map((name) => `${quoted(name)} holds only a placeholder, which tells the next worker nothing`),
    ...typedLineEnds(lines),
  ].slice(0, MAX_WARNINGS);
}

/** Code and Windows paths hold a backslash and an n by right. */
export function hasTypedLineEnd(text: string): boolean {
  const words = text.includes("\\n") ? text.replace(/`[^`]*`/g, " ").split(/\s/) : [];
  return words.some((word) => word.includes("\\n") && !WINDOWS_PATH.test(word));
}

function typedLineEnds(lines: Lines): string[] {
  const found = new Map<number, string>();
  if (!lines.source.includes("\\n")) return [];
  for (let line = 0, heading = -1; line < lines.count && found.size < MAX_WARNINGS; line++) {
    if (lines.levels[line] !== 0) heading = line;
    if (found.has(heading) || lines.isCode(line) || !hasTypedLineEnd(lines.whole(line))) continue;
    const place = heading < 0 ? "the note" : quoted(headingText(lines, heading));
    found.set(heading, `line ${line + 1}: ${place} ${TYPED_LINE_END}`);
  }
  return [...found.values()];
}

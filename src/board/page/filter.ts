// The filter finds what is on the screen, and what was written: a phrase may be copied from either.
import type { LaneData, MarkData, StepData } from "../page-data";
import { element, index, stepOf } from "./data";
import { renderNote } from "./markdown";

type Part = [name: string, holds: (term: string) => boolean];

export const SEARCHED_KEYS = ["branch", "agent", "teammate", "changed_files", "scope", "verify_command"];
const ID_KEYS = ["id", "task_id", "head"];
/** What Markdown has and the screen has not: a link's address, a list's numbers, a fence's language, and all marks. */
const UNSEEN = /\]\([^)\n]*\)|\]\[[^\]\n]*\]|^[ >]*(?:\d+[.)] |```.*)|[^\p{L}\p{N}]/gmu;
/** A shorter start of an ID would meet some word or number by chance. */
const MIN_ID_DIGITS = 7;
const known = new Map<MarkData, Part[]>();

/** The words of a query, and its phrases in quotes. A quote that is still open runs to the end. */
export function termsOf(query: string): string[] {
  const terms = Array.from(fold(query).matchAll(/["“„]([^"“”]*)["“”]?|[^ ]+/g), ([word, phrase]) => phrase ?? word);
  return terms.filter((term) => term.trim() !== "");
}

/** The lanes that have every term, each with only the marks that do. */
export function filterLanes(terms: readonly string[]): LaneData[] {
  return index.lanes.flatMap((lane) => {
    const wanted = terms.filter((term) => !partsOfLane(lane).some(([, holds]) => holds(term)));
    const marks = lane.marks.filter((mark) =>
      wanted.every((term) => partsOfMark(mark).some(([, holds]) => holds(term))),
    );
    return marks.length > 0 ? [{ ...lane, marks }] : [];
  });
}

/** Why the filter lets a mark through: the names of the parts that hold a term. */
export function placesOfMatch(terms: readonly string[], lane: LaneData, mark: MarkData): string[] {
  const parts = [...partsOfLane(lane), ...partsOfMark(mark)].filter(([, holds]) => terms.some(holds));
  return [...new Set(parts.map(([name]) => name))];
}

function partsOfLane({ branch, remarks }: LaneData): Part[] {
  return [plainPart("branch", branch), ...remarks.map(({ badge = "" }) => plainPart(`the badge “${badge}”`, badge))];
}

function partsOfMark(mark: MarkData): Part[] {
  return known.get(mark) ?? (known.set(mark, partsOfStep(stepOf(mark))).get(mark) as Part[]);
}

function partsOfStep({ header, by, prompt = "", text }: StepData): Part[] {
  return [
    markdownPart(text),
    plainPart("the prompt", prompt),
    plainPart("its author", by),
    ...SEARCHED_KEYS.map((key) => plainPart(key, String(header[key] ?? ""))),
    ...ID_KEYS.map((key) => idPart(key, String(header[key] ?? "").toLowerCase())),
  ];
}

function plainPart(name: string, text: string): Part {
  const folded = fold(text);
  return [name, (term) => folded.includes(term)];
}

/** Whole, or as a command takes it: the start of a commit's, or of a record's random suffix. */
function idPart(name: string, id: string): Part {
  const random = id.split("--").at(-1) ?? "";
  return [name, (term) => term.length >= MIN_ID_DIGITS && (term === id || random.startsWith(term))];
}

/** Formatting thousands of notes takes seconds, so only those whose letters have the term are formatted. */
function markdownPart(text: string): Part {
  const written = fold(text);
  let letters: string | undefined;
  let shown: string | undefined;
  const isShown = (term: string): boolean =>
    (letters ??= fold(text.replace(UNSEEN, ""))).includes(term.replace(/[^\p{L}\p{N}]/gu, "") || "\n") &&
    (shown ??= fold(renderNote(text).textContent)).includes(term);
  return ["the text", (term) => written.includes(term) || isShown(term)];
}

/** Wraps each term in the element's text in <mark>, also where it runs across formatting. */
export function markMatches(root: Element, terms: readonly string[]): void {
  if (terms.length === 0) return;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes: Text[] = [];
  while (walker.nextNode()) nodes.push(walker.currentNode as Text);
  const isMatch = matchedUnits(nodes.map(({ data }) => data).join(""), terms);
  let start = 0;
  for (const node of nodes) {
    const own = isMatch.subarray(start, (start += node.length));
    // From the end, so that splitting leaves the earlier offsets true.
    for (let end = own.lastIndexOf(1) + 1; end > 0;) {
      const from = own.lastIndexOf(0, end - 1) + 1;
      const match = node.splitText(from);
      match.splitText(end - from);
      match.replaceWith(element("mark", "", match.data));
      end = own.subarray(0, from).lastIndexOf(1) + 1;
    }
  }
}

/** Folding changes lengths, so each unit of the folded text remembers where it came from. */
function matchedUnits(text: string, terms: readonly string[]): Uint8Array {
  let folded = "";
  const origins: number[] = [];
  for (const { 0: character, index } of text.matchAll(/\s+|[^]\p{M}*/gu)) {
    folded += fold(character);
    while (origins.length < folded.length) origins.push(index);
  }
  const isMatch = new Uint8Array(text.length);
  for (const term of terms) {
    for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + term.length))
      isMatch.fill(1, origins[at], origins[at + term.length]);
  }
  return isMatch;
}

function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase().replaceAll("ς", "σ").replace(/\s+/g, " ");
}

import { lanes, recordOf, type Lane, type Mark } from "./data";
import { element } from "./dom";

const SEARCHED_KEYS = ["id", "origin", "branch", "agent", "owner", "task_id", "head", "changed_files", "scope"];
const searchTexts = new Map<Mark, string>();

/** The words of a query, and its phrases in quotes. A quote that is still open runs to the end. */
export function termsOf(query: string): string[] {
  const terms = Array.from(fold(query).matchAll(/["“„]([^"“”]*)["“”]?|[^ ]+/g), ([word, phrase]) => phrase ?? word);
  return terms.filter((term) => term.trim() !== "");
}

/** The lanes that have every term, each with only the marks that do. */
export function filterLanes(terms: readonly string[]): Lane[] {
  return lanes.flatMap((lane) => {
    const label = joined(partsOfLane(lane));
    const wanted = terms.filter((term) => !label.includes(term));
    if (wanted.length === 0) return [lane];
    const marks = lane.marks.filter((mark) => {
      const text = searchTexts.get(mark) ?? joined(partsOfMark(mark));
      searchTexts.set(mark, text);
      return wanted.every((term) => text.includes(term));
    });
    return marks.length > 0 ? [{ ...lane, marks }] : [];
  });
}

/** Why the filter lets a mark through: the names of the parts that hold a term. */
export function placesOfMatch(terms: readonly string[], lane: Lane, mark: Mark): string[] {
  const parts = [...partsOfLane(lane), ...partsOfMark(mark)].filter((part) =>
    terms.some((term) => joined([part]).includes(term)),
  );
  return [...new Set(parts.map(([name]) => name))];
}

type Part = [name: string, text: string];

function partsOfLane({ branch, remarks }: Lane): Part[] {
  return [
    ["branch", branch],
    ...remarks.flatMap(({ badge }): Part[] => (badge ? [[`the badge “${badge}”`, badge]] : [])),
  ];
}

function partsOfMark(mark: Mark): Part[] {
  const { header, note } = recordOf(mark);
  // Nearly every record is of this origin, and a search for the word means the notes.
  const fields = { ...header, origin: header.origin === "written" ? "" : header.origin } as typeof header;
  return [["the text", note], ...SEARCHED_KEYS.map((key): Part => [key, String(fields[key] ?? "")])];
}

function joined(parts: readonly Part[]): string {
  return parts.map(([, text]) => fold(text)).join("\n");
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

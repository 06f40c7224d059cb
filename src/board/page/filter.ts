// The filter finds what is on the screen, and what was written: a phrase may be copied from either.
import { element, type Mark } from "./data";
import { renderNote } from "./markdown";

type Part = [name: string, holds: (term: string) => boolean];

export const SEARCHED_KEYS = ["branch", "agent", "teammate", "changed_files", "scope", "verify_command"];
/** What Markdown has and the screen has not: a link's address, a list's numbers, a fence's language, and all marks. */
const UNSEEN = /\]\([^)\n]*\)|\]\[[^\]\n]*\]|^[ >]*(?:\d+[.)] |```.*)|[^\p{L}\p{N}]/gmu;
/** A shorter start of an ID would meet some word or number by chance. */
const MIN_ID_DIGITS = 7;
const known = new Map<Mark, Part[]>();

/** The words of a query, and its phrases in quotes. A quote that is still open runs to the end. */
export function termsOf(query: string): string[] {
  const terms = Array.from(fold(query).matchAll(/["“„]([^"“”]*)["“”]?|[^ ]+/g), ([word, phrase]) => phrase ?? word);
  return terms.filter((term) => term.trim() !== "");
}

export function isFound(mark: Mark, terms: readonly string[]): boolean {
  return terms.every((term) => placesOf(term, mark).length > 0);
}

/** The names of the parts of a step, and of its lane, that hold the term. */
export function placesOf(term: string, mark: Mark): string[] {
  const parts = known.get(mark) ?? partsOf(mark);
  known.set(mark, parts);
  return parts.flatMap(([name, holds]) => (holds(term) ? name : []));
}

function partsOf({ lane, header, by, prompt = "", text }: Mark): Part[] {
  const plain = (name: string, words: unknown = ""): Part => {
    const folded = fold(String(words));
    return [name, (term) => folded.includes(term)];
  };
  // Whole, or as a command takes it: the start of a commit's, or of a record's random suffix.
  const id = (key: string, whole = fold(String(header[key] ?? ""))): Part => [
    key,
    (term) => term.length >= MIN_ID_DIGITS && (term === whole || whole.replace(/.*--/, "").startsWith(term)),
  ];
  const written = fold(text);
  let letters: string | undefined;
  let shown: string | undefined;
  // Formatting thousands of notes takes seconds, so only those whose letters have the term are formatted.
  const isShown = (term: string): boolean =>
    (letters ??= fold(text.replace(UNSEEN, ""))).includes(term.replace(/[^\p{L}\p{N}]/gu, "") || "\n") &&
    (shown ??= fold(renderNote(text).textContent)).includes(term);
  return [
    plain("branch", lane.branch),
    ...lane.remarks.map(({ badge = "" }) => plain(`the badge “${badge}”`, badge)),
    ["the text", (term) => written.includes(term) || isShown(term)],
    plain("the prompt", prompt),
    plain("its author", by),
    ...SEARCHED_KEYS.map((key) => plain(key, header[key])),
    ...["id", "task_id", "head"].map((key) => id(key)),
  ];
}

/** Wraps each term in the element's text in <mark>, also where it runs across formatting. */
export function markMatches(root: Element, terms: readonly string[]): void {
  if (terms.length === 0) return;
  const text = root.textContent;
  // Folding changes lengths, so each unit of the folded text remembers where it came from.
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
  let start = 0;
  const textsIn = (node: Node): Text[] => (node instanceof Text ? [node] : [...node.childNodes].flatMap(textsIn));
  for (const node of textsIn(root)) {
    const own = isMatch.subarray(start, (start += node.length)).join("");
    for (const { 0: run, index } of own.matchAll(/1+|0+/g)) {
      const part = node.data.slice(index, index + run.length);
      node.before(run.startsWith("1") ? element("mark", "", part) : part);
    }
    node.remove();
  }
}

function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase().replaceAll("ς", "σ").replace(/\s+/g, " ");
}

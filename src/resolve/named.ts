const PLAIN_PATH = /^[\w./@+~$%-]+$/;
const PLAIN_WORDS = /[\w./@+~$%-]+/g;
const MAX_PATH_LENGTH = 4096;
/** How many characters of the note may be searched, in all, for paths that have spaces or other scripts. */
const SEARCH_BUDGET = 200_000_000;

/** A test for whether the note mentions a path: in full, or by a trailing part such as its bare name. */
export function mentionTest(note: string, worktree: string): (path: string) => boolean {
  // Markdown escapes, and the absolute form of a path, say nothing about which file is meant.
  const unescaped = note.replace(/\\([_*[\]()])/g, "$1");
  const text = worktree.length > 1 ? unescaped.replaceAll(`${worktree}/`, " ") : unescaped;
  const words = wordsOf(text);
  let budget = SEARCH_BUDGET;

  return (path) =>
    trailingParts(path).some((part) => {
      if (PLAIN_PATH.test(part)) return words.has(part);
      budget -= text.length;
      return budget > 0 && standsAlone(text, part);
    });
}

function trailingParts(path: string): string[] {
  return path.split("/").map((_, index, parts) => parts.slice(index).join("/"));
}

function wordsOf(text: string): Set<string> {
  const words = new Set<string>();
  for (const word of new Set(text.match(PLAIN_WORDS))) {
    if (word.length > MAX_PATH_LENGTH) continue;
    const bare = trimEnd(word, ".").replace(/^(?:\.{1,3}\/)+/, "");
    // Emphasis, and the `@file` form of a mention, may or may not be part of the name.
    words.add(bare).add(bare.replace(/^@/, ""));
    if (bare.startsWith("_")) words.add(trimEnd(bare.replace(/^_+/, ""), "_"));
  }
  return words;
}

function trimEnd(word: string, character: string): string {
  let end = word.length;
  while (word[end - 1] === character) end--;
  return word.slice(0, end);
}

/** Whether `part` is in the text other than inside a longer name or path. */
function standsAlone(text: string, part: string): boolean {
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + part.length)) {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + part.length, at + part.length + 2)];
    if ((before === "./" || !/[\w./-]$/.test(before)) && !/^(?:[\w/-]|\.\w)/.test(after)) return true;
  }
  return false;
}

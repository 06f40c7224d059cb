const PLAIN_PATH = /^[\w./@+~$%-]+$/;
const PLAIN_WORDS = /[\w./@+~$%-]+/g;
const MAX_PATH_LENGTH = 4096;
const MAX_FOLDERS_BEFORE = 12;
/** How many characters of the note may be searched, in all, for paths that have spaces or other scripts. */
const SEARCH_BUDGET = 200_000_000;
/** What looking at one occurrence costs, in those characters, beyond its own length. */
const OCCURRENCE_COST = 100;

/** A test for whether the note mentions a path: in full, or by a trailing part such as its bare name. */
export function mentionTest(note: string, worktree: string): (path: string) => boolean {
  // Markdown escapes, and the absolute form of a path, say nothing about which file is meant.
  const unescaped = note.replace(/\\([_*[\]()])/g, "$1");
  const text = worktree.length > 1 ? unescaped.replaceAll(`${worktree}/`, " ") : unescaped;
  const words = wordsOf(text);
  const paths = [...words].filter((word) => word.includes("/"));
  const endings = new Set(paths.flatMap((word) => trailingParts(word, MAX_FOLDERS_BEFORE)));
  let budget = SEARCH_BUDGET;
  const isInText = (part: string): boolean => {
    budget -= text.length;
    // Occurrences may overlap.
    for (let at = -1; budget > 0 && (at = text.indexOf(part, at + 1)) !== -1; budget -= part.length + OCCURRENCE_COST) {
      if (standsAlone(text, at, at + part.length)) return true;
    }
    return false;
  };

  // As in a URL, a diff or a container's path. A bare name after a slash is more likely another file of that name.
  const isEndOfLongerPath = (path: string): boolean => path.includes("/") && endings.has(path);
  return (path) =>
    isEndOfLongerPath(path) ||
    trailingParts(path).some((part) => (PLAIN_PATH.test(part) ? words.has(part) : isInText(part)));
}

function trailingParts(path: string, most = Infinity): string[] {
  const parts = [path];
  for (let at = path.indexOf("/"); at !== -1 && parts.length <= most; at = path.indexOf("/", at + 1))
    parts.push(path.slice(at + 1));
  return parts;
}

function wordsOf(text: string): Set<string> {
  const words = new Set<string>();
  for (const word of new Set(text.match(PLAIN_WORDS))) {
    if (word.length > MAX_PATH_LENGTH) continue;
    const bare = word.replace(/(?<!\.)\.+$/, "").replace(/^(?:\.{1,3}\/)+/, "");
    // Emphasis, and the `@file` form of a mention, may or may not be part of the name.
    words.add(bare).add(bare.replace(/^@/, ""));
    if (bare.startsWith("_")) words.add(bare.replace(/^_+|(?<!_)_+$/g, ""));
  }
  return words;
}

/** Whether this stretch of the text is other than part of a longer name or path. */
function standsAlone(text: string, start: number, end: number): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
  return (before === "./" || !/[\w./-]$/.test(before)) && !/^(?:[\w/-]|\.\w)/.test(after);
}

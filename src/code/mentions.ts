import { posix } from "node:path";
import { remembering } from "../base/remembering";

const RUNS = /[a-z\d]+/gi;
/** Where a name may begin and end: not inside a longer name or path, but after `./`, and within `_emphasis_`. */
const START = /(?<=(?<![\w./+~$%-])(?:_{0,3}|(?:\.{1,3}\/){1,9}))/y;
const END = /_{0,3}(?![\w/~-]|\.\w)/y;
/** How many characters of the note may be searched in all, and what looking at one place costs in those. */
const SEARCH_BUDGET = 200_000_000;
const PLACE_COST = 100;

/** A test for whether the note mentions a path: in full, or by a trailing part such as its bare name. */
export function mentionTest(note: string, worktree: string): (path: string) => boolean {
  // Markdown escapes, and the absolute form of a path, say nothing about which file is meant.
  const unescaped = note.replace(/\\([_*[\]()])/g, "$1");
  const text = worktree.length > 1 ? unescaped.replaceAll(`${worktree}/`, " ") : unescaped;
  const runs = new Set(text.match(RUNS));
  const isAt = (edge: RegExp, lastIndex: number): boolean => Object.assign(edge, { lastIndex }).test(text);
  let budget = SEARCH_BUDGET;
  const endsOf = remembering((name: string): number[] => {
    const ends: number[] = [];
    // Most names are ruled out without a search.
    if (name.match(RUNS)?.some((run) => !runs.has(run))) return ends;
    budget -= text.length;
    for (let at = -1; budget > 0 && (at = text.indexOf(name, at + 1)) !== -1; budget -= PLACE_COST + name.length)
      if (isAt(END, at + name.length)) ends.push(at + name.length);
    return ends;
  });
  return (path) => {
    const parts = path.split("/").map((_, index, names) => names.slice(index).join("/"));
    const endsAt = (end: number, part: string): boolean =>
      text.endsWith(part, end) &&
      // A whole path may end a longer one, as in a URL. A bare name after a slash is more likely another file's.
      (isAt(START, end - part.length) || (parts.length > 1 && text.endsWith(`/${path}`, end)));
    const ends = endsOf(posix.basename(path));
    return ends.some((end) => (budget -= PLACE_COST) > 0 && parts.some((part) => endsAt(end, part)));
  };
}

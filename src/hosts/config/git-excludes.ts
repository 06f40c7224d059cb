// Personal files in a worktree are hidden by the repository's info/exclude, which is not committed either.
import { joinLines } from "./text-blocks";

const MARK = "# majordomus setup --local";

/** `path` is from the worktree's root, with slashes. */
export function isExcluded(text: string, path: string): boolean {
  return text.includes(ruleFor(path, text));
}

export function withExcluded(text: string, path: string): string {
  if (isExcluded(text, path)) return text;
  return text + joinLines(text === "" || text.endsWith("\n") ? [] : [""], text) + ruleFor(path, text);
}

export function withoutExcluded(text: string, path: string): string {
  return text.replace(ruleFor(path, text), "");
}

function ruleFor(path: string, like: string): string {
  return joinLines([MARK, `/${path.replace(/[\\*?[]/g, "\\$&")}`], like);
}

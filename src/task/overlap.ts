/** The paths that lie in both scopes. A folder holds what is under it; an empty scope claims nothing. */
export function sharedScope(left: readonly string[], right: readonly string[]): string[] {
  const shared = new Set<string>();
  for (const one of left.map(plainPath)) {
    for (const other of right.map(plainPath)) {
      if (holds(one, other)) shared.add(other);
      else if (holds(other, one)) shared.add(one);
    }
  }
  return [...shared];
}

/** People edit the task file, and write a folder as `./lib/` or `lib/**`. */
function plainPath(path: string): string {
  const parts = path.trim().split("/");
  while (/^\**$/.test(parts.at(-1) ?? "end")) parts.pop();
  return parts.filter((part) => part !== "" && part !== ".").join("/") || ".";
}

function holds(folder: string, path: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

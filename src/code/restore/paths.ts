// A snapshot may come from anyone, so each of its paths is judged before it is joined to the worktree's.
import { existsSync, lstatSync, type Stats } from "node:fs";
import { join, relative } from "node:path";
import { parentsOf } from "../../base/tree-state";
import type { Checkout } from "../../git/checkout";
import { withSlashes } from "../../system/files";
import { IS_WINDOWS } from "../../system/process";

/** NTFS drops trailing dots and spaces, names a stream after a colon, and keeps a short name. */
const GIT_FOLDER = /(?:^|[\\/])(?:\.git|git~\d)[. ]*(?:$|[\\/:])/;
const NOT_ON_WINDOWS = /[\\:]|[. ](?:$|\/)|(?:^|\/)(?:con|prn|aux|nul|com\d|lpt\d) *(?:$|[./])/i;

/** One spelling for all that some file system takes for the same name. HFS+ passes over invisible characters. */
export function folded(path: string): string {
  return path
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toUpperCase()
    .toLowerCase();
}

/** Why nothing may be written at a path, if that is so. */
export function whyUnsafe(path: string, { root, gitDir, commonDir }: Checkout, store?: string): string | undefined {
  if (/(?:^|\/)\.{0,2}(?:$|\/)/.test(path)) return "it is not a plain path inside the worktree";
  if (/[\0\ufffd\p{Cs}]/u.test(path) || (IS_WINDOWS && NOT_ON_WINDOWS.test(path)))
    return "no file can have that name here";
  const isIn = (folder: string): boolean =>
    `${folded(path)}/`.startsWith(`${folded(withSlashes(relative(root, folder)))}/`);
  if (GIT_FOLDER.test(folded(path)) || isIn(gitDir) || isIn(commonDir)) return "it is git's own";
  return store && isIn(store) ? "it is in the store" : undefined;
}

/** The paths that would be one file with another, or lie inside another. */
export function clashing(paths: readonly string[], spell: (path: string) => string): string[] {
  const counts = new Map<string, number>();
  for (const path of paths) counts.set(spell(path), (counts.get(spell(path)) ?? 0) + 1);
  return paths.filter((path) => counts.get(spell(path)) !== 1 || parentsOf(spell(path)).some((up) => counts.has(up)));
}

/** What is at a path, reached through plain folders of this repository alone; else the parent that is none. */
export function lookAt(root: string, path: string): { stats?: Stats; obstacle?: string } {
  for (const parent of parentsOf(path)) {
    const stats = lstatSync(join(root, parent), { throwIfNoEntry: false });
    if (!stats) return {};
    if (!stats.isDirectory() || existsSync(join(root, parent, ".git"))) return { obstacle: parent };
  }
  return { stats: lstatSync(join(root, path), { throwIfNoEntry: false }) };
}

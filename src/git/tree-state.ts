import { cleanTreeState, UNHASHED, type TreeState } from "../base/tree-state";
import { hashFiles } from "./blobs";
import type { Checkout } from "./checkout";
import { readDirtyFiles, type DirtyFile } from "./status";

const MAX_LISTED_FILES = 200;

export function readTreeState(
  { git, head }: Checkout,
  dirty: ReadonlyMap<string, DirtyFile> = readDirtyFiles(git, "--no-renames"),
): TreeState {
  const tracked: string[] = [];
  const untracked: string[] = [];
  for (const [path, file] of dirty) (file.tracked ? tracked : untracked).push(path);
  const all = tracked.sort().concat(untracked.sort());
  if (all.length === 0) return cleanTreeState(head);

  const listed = all.slice(0, MAX_LISTED_FILES);
  const blobs = hashFiles(git, listed);
  return {
    head,
    working_tree: "dirty",
    changed_files: listed,
    changed_blobs: listed.map((path) => blobs.get(path) ?? UNHASHED),
    ...(all.length > listed.length && { changed_files_total: all.length }),
  };
}

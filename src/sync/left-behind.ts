// The work that stays here when records leave by `sync` or `export`.
import { errorMessage, Failure } from "../base/failure";
import { counted } from "../base/text";
import { isKept, pathOf, type Snapshot } from "../code/snapshot";
import { countUnpushed } from "../git/snapshot-commits";
import { readDirtyFiles } from "../git/status";
import { hashFiles } from "../git/trees";
import { listWorktrees } from "../git/worktrees";
import type { Store, Workspace } from "../store/workspace";

export interface LeftBehind {
  /** In all the worktrees that were looked at. */
  uncommitted_files: number;
  unpushed_commits: number;
}

/** `heads` are the commits that the leaving records were written at; `carried` went by `--code`. */
export function warnOfLeftBehind(
  { world, checkout, store }: Workspace,
  heads: Iterable<string>,
  otherWorktrees: readonly Store[],
  carried: readonly Snapshot[] = [],
): LeftBehind {
  // A file of these that was withheld has been named, and is not to be committed.
  const sent = carried.flatMap(({ files }) => files.filter(isKept));
  let files = 0;
  for (const { root } of [store, ...otherWorktrees]) {
    try {
      const git = { ...checkout.git, cwd: root };
      const dirty = readDirtyFiles(git);
      if (dirty instanceof Failure) throw dirty;
      const now = hashFiles(
        git,
        sent.map(pathOf).filter((path) => dirty.has(path)),
      );
      for (const { path, version, isLink } of sent) if (isLink || now.get(path) === version) dirty.delete(path);
      const changes = `uncommitted changes in ${counted(dirty.size, "file")}${root === store.root ? "" : ` of ${root}`}`;
      const advice = "commit and push them to take them along, or write a note and `sync --code`";
      if (dirty.size > 0) world.warn(`${changes} stay behind; ${advice}`);
      files += dirty.size;
    } catch (error) {
      // The records have left by now, so this must not become a failure.
      world.warn(`cannot tell whether ${root} has uncommitted changes: ${errorMessage(error)}`);
    }
  }
  const headOf = ({ head }: { head: string }): string => head;
  const otherHeads = otherWorktrees.length === 0 ? [] : listWorktrees(checkout.git).map(headOf);
  const commits = countUnpushed(checkout.git, [checkout.head, ...otherHeads, ...heads], carried.map(headOf));
  const stay = commits === 1 ? "stays" : "stay";
  if (commits > 0) world.warn(`${counted(commits, "unpushed commit")} ${stay} behind; use \`git push\``);
  return { uncommitted_files: files, unpushed_commits: commits };
}

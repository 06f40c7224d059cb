import { errorMessage } from "../base/errors";
import { counted } from "../base/text";
import { readDirtyFiles } from "../git/status";
import { countUnpushed } from "../git/unpushed";
import { listWorktrees } from "../git/worktrees";
import type { Store } from "../store/layout";
import type { Workspace } from "./workspace";

export interface LeftBehind {
  /** In all the worktrees that were looked at. */
  uncommitted_files: number;
  unpushed_commits: number;
}

/** A record carries no code. `heads` are the commits that the leaving records were written at. */
export function warnOfLeftBehind(
  { world, checkout, store }: Workspace,
  heads: Iterable<string>,
  otherWorktrees: readonly Store[] = [],
): LeftBehind {
  let files = 0;
  for (const { root } of [store, ...otherWorktrees]) {
    try {
      const count = readDirtyFiles({ ...checkout.git, cwd: root, memory: undefined }, "--no-renames").size;
      const changes = `uncommitted changes in ${counted(count, "file")}${root === store.root ? "" : ` of ${root}`}`;
      if (count > 0) world.warn(`${changes} stay behind; commit and push them to take them along`);
      files += count;
    } catch (error) {
      // The records have left by now, so this must not become a failure.
      world.warn(`cannot tell whether ${root} has uncommitted changes: ${errorMessage(error)}`);
    }
  }
  const otherHeads = otherWorktrees.length === 0 ? [] : listWorktrees(checkout.git).map(({ head }) => head);
  const commits = countUnpushed(checkout.git, [checkout.head, ...otherHeads, ...heads]);
  if (commits > 0) {
    world.warn(`${counted(commits, "unpushed commit")} ${commits === 1 ? "stays" : "stay"} behind; use \`git push\``);
  }
  return { uncommitted_files: files, unpushed_commits: commits };
}

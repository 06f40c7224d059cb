import { errorMessage } from "../base/failure";
import { DETACHED } from "../base/tree-state";
import { branchBeingBisected, readCheckout, type Checkout } from "../git/checkout";
import { leadsTo, listWorktrees } from "../git/worktrees";
import { readActiveTask, type Task } from "../store/task";
import { locateStore, realPath, type Store, type Workspace } from "../store/workspace";

/** A worktree that exists, and what goes on in it. */
export interface ActiveWorktree {
  root: string;
  branch: string;
  head: string;
  state: "checked_out" | "rebasing" | "bisecting";
  store: Store;
  task: Task | undefined;
}

type Facts = Pick<Checkout, "root" | "branch" | "head"> & { gitDir?: string };

/** This worktree first. One that cannot be read is left out with a warning. */
export function readWorktrees({ world, checkout, store }: Workspace): ActiveWorktree[] {
  const listed = listWorktrees(checkout.git).map((entry) => ({ ...entry, root: realPath(entry.root) ?? entry.root }));
  const isDetached = (root: string): boolean => listed.some((entry) => entry.root === root && !entry.branch);
  const worktreeOf = ({ root, branch, head, gitDir }: Facts, itsStore: Store): ActiveWorktree => {
    const bisected = branch === DETACHED && gitDir !== undefined ? branchBeingBisected(gitDir) : undefined;
    const isRebasing = isDetached(root) && branch !== DETACHED;
    const state = bisected !== undefined ? "bisecting" : isRebasing ? "rebasing" : "checked_out";
    return { root, branch: bisected ?? branch, head, state, store: itsStore, task: readActiveTask(itsStore) };
  };

  const worktrees = [worktreeOf(checkout, store)];
  for (const { root, head, branch } of listed) {
    // For a submodule git lists the git directory in place of the main worktree.
    const isGitDirectory = root === checkout.commonDir;
    if (root === checkout.root || !(isGitDirectory || leadsTo(root, checkout.commonDir))) continue;
    try {
      const facts = branch === undefined || isGitDirectory ? readCheckout(root, world.env) : { root, head, branch };
      if (facts.root === checkout.root) continue;
      const warn = (message: string): void => world.warn(`in ${facts.root}: ${message}`);
      worktrees.push(worktreeOf(facts, locateStore(facts.root, checkout.commonDir, warn)));
    } catch (error) {
      if (!isGitDirectory) world.warn(`skipped the worktree ${root}: ${errorMessage(error)}`);
    }
  }
  return worktrees;
}

import { errorMessage } from "../base/errors";
import { worktreeRoots } from "../git/worktrees";
import { locateStore, realPath, type Store } from "../store/layout";
import type { Workspace } from "./workspace";

/** The store of each worktree that can be reached from here, this one first. */
export function worktreeStores({ checkout, store }: Workspace): Store[] {
  const others = worktreeRoots(checkout.git).flatMap((listed) => {
    const root = realPath(listed);
    // For a submodule git lists the git directory in place of the main worktree.
    if (root === undefined || root === store.root || root === store.commonDir) return [];
    try {
      return [locateStore(root, store.commonDir, store.warn)];
    } catch (error) {
      store.warn(`skipped the worktree ${root}: ${errorMessage(error)}`);
      return [];
    }
  });
  return [store, ...others];
}

import { accessSync, constants } from "node:fs";
import { errorMessage } from "../base/errors";
import type { World } from "../base/world";
import { readCheckout, type Checkout } from "../git/checkout";
import { leadsTo, worktreeRoots } from "../git/worktrees";
import { isAbsence } from "../system/files";
import { locateStore, realPath, type Store } from "./layout";

/** The worktree that an operation acts on, as git saw it when the operation began. */
export interface Workspace {
  world: World;
  checkout: Checkout;
  store: Store;
}

export function openWorkspace(world: World): Workspace {
  const checkout = readCheckout(world.cwd, world.env, world.deadline);
  const store = { ...locateStore(checkout.root, checkout.commonDir, world.warn), checkout };
  return { world, checkout, store };
}

/**
 * The store of each worktree that can be reached from here, this one first. `onGone` takes each worktree that git
 * lists but that is not in its place.
 */
export function worktreeStores({ checkout, store }: Workspace, onGone?: (root: string) => void): Store[] {
  const others = worktreeRoots(checkout.git).flatMap((listed) => {
    const root = realPath(listed) ?? listed;
    // For a submodule git lists the git directory in place of the main worktree.
    if (root === store.root || root === store.commonDir) return [];
    if (!leadsTo(root, store.commonDir)) {
      onGone?.(root);
      return [];
    }
    try {
      const other = locateStore(root, store.commonDir, store.warn);
      [other.handovers, other.closings].forEach(refuseUnreadable);
      return [other];
    } catch (error) {
      store.warn(`skipped the worktree ${root}: ${errorMessage(error)}`);
      return [];
    }
  });
  return [store, ...others];
}

function refuseUnreadable(folder: string): void {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
  } catch (error) {
    if (!isAbsence(error)) throw error;
  }
}

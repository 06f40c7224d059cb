import type { World } from "../base/world";
import { readCheckout, type Checkout } from "../git/checkout";
import { openHashCache } from "../store/hash-cache";
import { locateStore, worktreeFolder, type Store } from "../store/layout";

/** The worktree that an operation acts on, as git saw it when the operation began. */
export interface Workspace {
  world: World;
  checkout: Checkout;
  store: Store;
}

export function openWorkspace(world: World): Workspace {
  const checkout = readCheckout(world.cwd, world.env, world.deadline);
  const store = { ...locateStore(checkout.root, checkout.commonDir, world.warn), checkout };
  return withHashCache({ world, checkout, store }, "read");
}

/** With `update`, for a command that may write, the next command need not hash the same files again. */
export function withHashCache({ world, checkout, store }: Workspace, access: "read" | "update"): Workspace {
  const hashCache = openHashCache(store, worktreeFolder(checkout), access);
  return { world, store, checkout: { ...checkout, git: { ...checkout.git, hashCache } } };
}

/** The journal, the snapshot and the drift all read the working tree. */
export function lookingOnce({ checkout, ...workspace }: Workspace): Workspace {
  return { ...workspace, checkout: { ...checkout, git: { ...checkout.git, memory: { blobs: new Map() } } } };
}

import type { World } from "../base/world";
import { readCheckout, type Checkout } from "../git/checkout";
import { locateStore, type Store } from "../store/layout";

/** The worktree that an operation acts on, as git saw it when the operation began. */
export interface Workspace {
  world: World;
  checkout: Checkout;
  store: Store;
}

export function openWorkspace(world: World): Workspace {
  const checkout = readCheckout(world.cwd, world.env, world.deadline);
  return { world, checkout, store: locateStore(checkout.root, checkout.commonDir, world.warn) };
}

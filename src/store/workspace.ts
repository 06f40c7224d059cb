// A worktree, and where its data lies. No symbolic link may lead that astray.
import { accessSync, constants, lstatSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { errorMessage, Failure, orElse, tolerating } from "../base/failure";
import type { World } from "../base/world";
import { readCheckout, type Checkout } from "../git/checkout";
import { leadsTo, worktreeRootsOf } from "../git/worktrees";
import { POLICY_PATH, type Keeps, type Policy } from "../policy/policy";
import { ABSENT, withSlashes } from "../system/files";

/** From the worktree's root. */
export const STORE_PATHS = {
  policy: POLICY_PATH,
  local: ".ai/local",
  state: ".ai/local/state",
  handovers: ".ai/local/state/handovers",
  closings: ".ai/local/state/closings",
  archive: ".ai/local/state/archive",
  task: ".ai/local/state/current.yaml",
  ledger: ".ai/local/state/ledger.jsonl",
  lock: ".ai/local/state/.majordomus-lock",
};

/** All paths are absolute. */
export interface Store extends Record<keyof typeof STORE_PATHS, string> {
  root: string;
  commonDir: string;
  vault: string;
  /** Known for the worktree that the command runs in. */
  checkout?: Checkout;
  /** Who gets new files, when we run as root in another user's worktree. */
  owner: { uid: number; gid: number } | undefined;
  warn: (message: string) => void;
  /** Holds the policy and the opt-outs once they were read: see `policyOf` and `keepsOf`. */
  read: { policy?: Policy; keeps?: Keeps };
}

/** Creates nothing. Refuses a store that a symbolic link leads astray. */
export function locateStore(root: string, commonDir: string, warn: Store["warn"]): Store {
  const paths = Object.entries(STORE_PATHS).map(([name, path]) => [name, join(root, path)]);
  const stats = process.geteuid?.() === 0 ? statSync(root) : undefined;
  const [vault, owner] = [join(commonDir, "majordomus"), stats?.uid ? stats : undefined];
  const store = { ...(Object.fromEntries(paths) as typeof STORE_PATHS), root, commonDir, vault, owner, warn, read: {} };
  const { local, state, handovers, closings, archive, task, ledger } = store;
  for (const path of [dirname(local), local]) refuseLinkOut(store, path, root);
  for (const path of [state, handovers, closings, archive, task, ledger]) refuseLinkOut(store, path, local);
  return store;
}

/** What is one worktree's alone, and must outlast `.ai/local`, lies in its git directory and goes when that does. */
export function worktreeFolder({ gitDir }: Checkout): string {
  return join(gitDir, "majordomus/worktree");
}

/** The path as we print it: from the worktree's root for the store, absolute for the vault. */
export function shownPath(store: Store, path: string): string {
  return isWithin(path, join(store.root, ".ai")) ? withSlashes(relative(store.root, path)) : path;
}

/** Names the file, and the next step, when `read` fails. */
export function readOrFail<T>(store: Store, path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Failure("system", `cannot read ${shownPath(store, path)}: ${errorMessage(error)}`, {
      hint: "make it a readable file, or move it away",
    });
  }
}

export function refuseLinkOut(store: Store, path: string, boundary: string): void {
  // Whatever uses the path reports why it cannot be looked at.
  if (!orElse(false, () => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())) return;
  const target = realPath(path) ?? "";
  const isAstray =
    !isWithin(target, realPath(boundary) ?? boundary) ||
    (boundary === store.root && isWithin(target, store.commonDir)) ||
    // A store that is the worktree or .ai itself would hide all of that from git.
    (path === store.local && isWithin(realPath(dirname(path)) ?? "", target));
  if (!isAstray) return;
  throw new Failure("unsafe_path", `${shownPath(store, path)} is a symbolic link that leads out of its place`, {
    hint: "replace the link with a real folder or file",
  });
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder + sep);
}

export function realPath(path: string): string | undefined {
  return orElse(undefined, () => realpathSync.native(path));
}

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

/** The store of each worktree that can be reached from here, this one first. */
export function worktreeStores({ store }: Workspace): Store[] {
  return [store, ...otherStores(store, () => true)];
}

export function otherStores(store: Store, isWanted: (root: string) => boolean): Store[] {
  return worktreeRootsOf(store.commonDir).flatMap((listed) => {
    const root = listed !== store.root && isWanted(listed) ? realPath(listed) : undefined;
    if (root === undefined || root === store.root || !leadsTo(root, store.commonDir)) return [];
    try {
      const other = locateStore(root, store.commonDir, store.warn);
      for (const folder of [other.handovers, other.closings])
        tolerating(ABSENT, () => accessSync(folder, constants.R_OK | constants.X_OK));
      return other;
    } catch (error) {
      store.warn(`skipped the worktree ${root}: ${errorMessage(error)}`);
      return [];
    }
  });
}

/** A path that the user gave, from the worktree's root, which is "". The file need not exist any more. */
export function pathFromRoot({ world, checkout: { root } }: Workspace, given: string): string {
  const absolute = resolve(realPath(world.cwd) ?? world.cwd, given);
  const path = [absolute, realPath(absolute) ?? absolute]
    .map((each) => withSlashes(relative(root, each)))
    .find((each) => !isAbsolute(each) && !`${each}/`.startsWith("../"));
  if (path !== undefined) return path;
  throw new Failure("usage", `${given} is outside this worktree`, { hint: `give a path in ${root}` });
}

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { findRemote, type Remote } from "../git/remote";
import { readSettings } from "../git/settings";
import { realPath, type Store } from "../store/layout";
import { openWorkspace, worktreeStores } from "../store/workspace";
import type { RemoteAccess } from "./open-remote";

export interface AccessOptions extends Pick<
  RemoteAccess,
  "dryRun" | "asBranch" | "isBackground" | "progress" | "confirm"
> {
  /** A remote's name, a URL, or a path from `cwd`. */
  remote: string | undefined;
  cwd: string;
}

export interface SyncContext {
  access: RemoteAccess;
  /** This worktree's first. */
  worktrees: readonly Store[];
}

/** Finds the remote, without reaching it. */
export function prepareSync(world: World, options: AccessOptions, willPush: boolean): SyncContext {
  const workspace = openWorkspace(world);
  const { git, root } = workspace.checkout;
  const settings = readSettings(git);
  const remote = findRemote(settings, { given: options.remote, cwd: options.cwd, root, willPush });
  const worktrees = worktreeStores(workspace);
  refuseOwnRepository(worktrees, remote);
  if (willPush) warnOfCheckout(world, remote);
  return { access: { ...options, ...workspace, settings, remote }, worktrees };
}

/** A ref there would show in `git log --all`, and `git push --mirror` would publish it unchecked. */
function refuseOwnRepository(worktrees: readonly Store[], { name, location }: Remote): void {
  const path = realPath(location.replace(/^file:\/\//, ""));
  if (!worktrees.some(({ root, commonDir }) => path === root || path === commonDir)) return;
  throw new Failure("usage", `${name} is this repository`, {
    hint: "its worktrees share their records without a sync",
  });
}

function warnOfCheckout(world: World, { name, location }: Remote): void {
  const path = location.replace(/^file:\/\//, "");
  if (!existsSync(basename(path) === ".git" ? path : join(path, ".git"))) return;
  world.warn(
    `${name} is a checkout: a push leaves a ref in its repository, but no record that resolves there; ` +
      "sync both with a bare repository, or use `majordomus export`",
  );
}

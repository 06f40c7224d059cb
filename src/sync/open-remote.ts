// What every ref of one sync shares: the way to the remote, and what was seen there.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { bareGit } from "../git/bare";
import { findRemote, type Remote } from "../git/remote";
import type { Setting } from "../git/run";
import { flagOf, readSettings, settingsOf, transportSettings } from "../git/settings";
import { listRemoteRefs, withBatchSsh, type Connection } from "../git/transport";
import { vaultDrafts } from "../store/vault";
import { openWorkspace, realPath, worktreeStores, type Store, type Workspace } from "../store/workspace";
import { removeIfEmpty } from "../system/files";
import { putBack, takeRepository, type PrivateRepository } from "./private-repository";
import { formatRef, knownRemote, REF_FOLDERS, type Identity, type RefName, type SyncedRef } from "./refs";

export interface SyncOptions {
  /** A remote's name, a URL, or a path from `cwd`. */
  remote?: string;
  cwd: string;
  dryRun?: boolean;
  asBranch?: boolean;
  allowSecrets?: boolean;
  /** Also send each open thread's newest snapshot, and with `chat` what was said in it. */
  code?: boolean;
  chat?: boolean;
  onlyReceives?: boolean;
  /** Nobody is there: no program may ask for credentials, and a silent remote is given up sooner. */
  isBackground?: boolean;
  progress?: (activity: string, percent?: number) => void;
  /** Shows a notice, and tells whether the user agrees to the push. */
  confirm?: (notice: string) => boolean;
}

export interface RemoteAccess extends Workspace, Omit<SyncOptions, "remote"> {
  /** The project's git settings. */
  settings: readonly Setting[];
  remote: Remote;
  /** This worktree's first. */
  worktrees: readonly Store[];
}

export interface OpenRemote extends RemoteAccess {
  /** What a private repository must be told to reach the remote. */
  transport: readonly Setting[];
  /** The commit of each of our refs there, of every identity, at the last look. */
  refs: Map<string, string>;
}

/** Finds the remote, without reaching it. */
export function prepareSync(world: World, options: SyncOptions, willPush: boolean): RemoteAccess {
  const workspace = openWorkspace(world);
  const { git, root } = workspace.checkout;
  const settings = settingsOf(git);
  const remote = findRemote(settings, options.remote, { cwd: options.cwd, root, willPush });
  const worktrees = worktreeStores(workspace);
  const path = remote.location.replace(/^file:\/\//, "");
  // A ref there would show in `git log --all`, and `git push --mirror` would publish it unchecked.
  if (worktrees.some(({ root, commonDir }) => [root, commonDir].includes(realPath(path) ?? path))) {
    const hint = "its worktrees share their records without a sync";
    throw new Failure("usage", `${remote.name} is this repository`, { hint });
  }
  if (willPush && existsSync(basename(path) === ".git" ? path : join(path, ".git")))
    world.warn(`${remote.name} is a checkout, where no pushed record resolves; sync both with a bare repository`);
  return { ...options, ...workspace, settings, remote, worktrees };
}

export async function withRemote<T>(access: RemoteAccess, use: (open: OpenRemote) => Promise<T>): Promise<T> {
  const { world, store, settings, remote, dryRun } = access;
  // A dry run neither uses nor leaves a cache, nor the folders for one.
  const passing = dryRun ? [vaultDrafts(store), store.vault].filter((folder) => !existsSync(folder)) : [];
  const repository = takeRepository(store);
  try {
    const seen = readSettings(bareGit(repository.gitDir, store.root, world.env, []));
    const transport = [...transportSettings(settings, seen), ...remote.settings];
    const refs = await listRemoteRefs(connect({ ...access, transport }, repository), REF_FOLDERS);
    return await use({ ...access, transport, refs });
  } finally {
    putBack(store, repository);
    passing.forEach(removeIfEmpty);
  }
}

export function connect(open: Omit<OpenRemote, "refs">, { gitDir }: PrivateRepository): Connection {
  const { world, store, settings, transport, remote, isBackground, progress } = open;
  const env = {
    ...withBatchSsh(world.env, settings),
    // An editor's askpass program opens a window. Set and empty, this outranks core.askPass too.
    ...(isBackground && { GIT_ASKPASS: "" }),
  };
  return { ...bareGit(gitDir, store.root, env, transport), deadline: world.deadline, remote, isBackground, progress };
}

/** Where an identity's ref is read and written, and its other spelling, from before or after `--as-branch`. */
export function placesOf(
  { store, settings, remote, refs, asBranch }: RemoteAccess & Partial<OpenRemote>,
  { who }: Identity,
  kind: RefName["kind"],
): [SyncedRef, SyncedRef] {
  const place = (isBranch: boolean, of = kind): SyncedRef => {
    return { remote: remote.name, url: remote.location, ref: formatRef({ kind: of, who, isBranch }) };
  };
  const branch = place(true, "handovers");
  const isInUse = refs?.has(branch.ref) === true || knownRemote(store, branch) !== undefined;
  const isBranch = asBranch === true || (flagOf(settings, "majordomus.asbranch") ?? isInUse);
  return [place(isBranch), place(!isBranch)];
}

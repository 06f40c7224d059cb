// What every ref of one sync shares: the way to the remote, and what was seen there.
import { existsSync } from "node:fs";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { bareGit, type ObjectFormat } from "../git/bare";
import { batchSshCommand } from "../git/batch-ssh";
import type { Checkout } from "../git/checkout";
import type { Remote } from "../git/remote";
import { flagOf, readSettings, transportSettings, valueOf, type Setting } from "../git/settings";
import { listRemoteRefs, type Connection } from "../git/transport";
import type { Store } from "../store/layout";
import { vaultDrafts } from "../store/vault";
import { removeIfEmpty } from "../system/files";
import type { Identity } from "./identity";
import { isKnownRemote, keyOf, type SyncedRef } from "./known-remotes";
import { putBack, takeRepository, type PrivateRepository } from "./private-repository";
import { formatRef, REF_FOLDERS, type RefKind } from "./ref-names";
import type { Progress } from "./round";

export interface RemoteAccess {
  world: World;
  checkout: Checkout;
  store: Store;
  /** The project's git settings. */
  settings: readonly Setting[];
  remote: Remote;
  dryRun: boolean;
  /** The user has given `--as-branch`. */
  asBranch: boolean;
  /** Nobody is there: no program may ask for credentials, and a silent remote is given up sooner. */
  isBackground: boolean;
  progress: Progress;
  /** Shows a notice, and tells whether the user agrees to the push. */
  confirm: (notice: string) => boolean;
}

export interface OpenRemote extends RemoteAccess {
  /** What a private repository must be told to reach the remote. */
  carried: readonly Setting[];
  /** The commit of each of our refs there, of every identity, at the last look. */
  refs: Map<string, string>;
}

export async function withRemote<T>(access: RemoteAccess, use: (open: OpenRemote) => Promise<T>): Promise<T> {
  const { store, dryRun } = access;
  // A dry run neither uses nor leaves a cache, nor the folders for one.
  const passing = dryRun ? [vaultDrafts(store), store.vault].filter((folder) => !existsSync(folder)) : [];
  try {
    return await use(await openRemote(access));
  } finally {
    passing.forEach(removeIfEmpty);
  }
}

async function openRemote(access: RemoteAccess): Promise<OpenRemote> {
  const { world, store, settings, remote } = access;
  // Which kept repository is needed depends on the answer, so an empty one asks.
  const repository = takeRepository(store, undefined, formatOf(settings));
  try {
    const seen = readSettings(bareGit(repository.gitDir, store.root, world.env, []));
    const open = { ...access, carried: [...transportSettings(settings, seen), ...remote.settings], refs: new Map() };
    await listAgain(open, repository);
    return open;
  } finally {
    putBack(store, undefined, repository);
  }
}

export async function listAgain(open: OpenRemote, repository: PrivateRepository): Promise<void> {
  open.refs = await listRemoteRefs(connect(open, repository, `waiting for ${open.remote.name}`), REF_FOLDERS);
}

export function connect(open: OpenRemote, { gitDir }: PrivateRepository, activity: string): Connection {
  const { world, store, settings, carried, remote, isBackground, progress } = open;
  const env = {
    ...world.env,
    GIT_SSH_COMMAND: batchSshCommand(world.env, settings) ?? world.env.GIT_SSH_COMMAND,
    // An editor's askpass program opens a window. Set and empty, this outranks core.askPass too.
    ...(isBackground && { GIT_ASKPASS: "" }),
  };
  const git = { ...bareGit(gitDir, store.root, env, carried), deadline: world.deadline };
  return { git, remote, isBackground, onProgress: (percent) => progress(activity, percent) };
}

/** Where an identity's ref is to be read and written, and its other spelling, which may hold older records. */
export function placesOf(
  open: RemoteAccess & { refs?: ReadonlyMap<string, string> },
  { who }: Identity,
  kind: RefKind,
): [SyncedRef, SyncedRef] {
  const { store, settings, remote, refs } = open;
  const place = (isBranch: boolean, of = kind): SyncedRef => {
    return { remote: remote.name, url: remote.location, ref: formatRef({ kind: of, who, isBranch }) };
  };
  const branch = place(true, "handovers");
  const isInUse = (): boolean => refs?.has(branch.ref) === true || isKnownRemote(store, branch);
  const isBranch = open.asBranch || (flagOf(settings, "majordomus.asbranch") ?? isInUse());
  return [place(isBranch), place(!isBranch)];
}

/** Runs `use` in the repository that is kept for a ref; once more in an empty one, if that was damaged. */
export async function throughRepository<T>(
  open: OpenRemote,
  place: SyncedRef,
  use: (repository: PrivateRepository) => Promise<T>,
): Promise<T> {
  const key = open.dryRun ? undefined : keyOf(place);
  const repository = takeRepository(open.store, key, formatOf(open.settings));
  const wasKept = repository.tip !== undefined;
  try {
    return await use(repository);
  } catch (error) {
    const code = error instanceof Failure ? error.code : undefined;
    if (code !== "remote_failed") repository.isDamaged = true;
    if (!wasKept || code !== "git_failed") throw error;
  } finally {
    putBack(open.store, key, repository);
  }
  return throughRepository(open, place, use);
}

function formatOf(settings: readonly Setting[]): ObjectFormat {
  return valueOf(settings, "extensions.objectformat") === "sha256" ? "sha256" : "sha1";
}

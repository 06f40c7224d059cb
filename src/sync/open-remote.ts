// What every ref of one sync shares: the way to the remote, and what was seen there.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { bareGit, formatOfId, type ObjectFormat } from "../git/bare";
import { findRemote, type Remote } from "../git/remote";
import { runGit, type Git, type Setting } from "../git/run";
import { flagOf, ownCommitter, readSettings, transportSettings, valueOf } from "../git/settings";
import { batchSshCommand, fetchTip, listRemoteRefs, pushCommit, type Connection } from "../git/transport";
import { forgottenIds, vaultDrafts } from "../store/vault";
import { openWorkspace, realPath, worktreeStores, type Store, type Workspace } from "../store/workspace";
import { removeIfEmpty } from "../system/files";
import { emptyRepository, putBack, takeRepository, type PrivateRepository } from "./private-repository";
import {
  configuredIdentity,
  formatRef,
  keyOf,
  knownRemote,
  parseRef,
  pushNotice,
  readMarkers,
  reasonToAsk,
  REF_FOLDERS,
  rememberRemote,
  type Identity,
  type ReasonToAsk,
  type RefKind,
  type SyncedRef,
} from "./refs";

/** Says what is going on, and how far it is, from 0 to 100, when that is known. */
export type Progress = (activity: string, percent?: number) => void;

export interface AccessOptions {
  /** A remote's name, a URL, or a path from `cwd`. */
  remote: string | undefined;
  cwd: string;
  dryRun: boolean;
  /** The user has given `--as-branch`. */
  asBranch: boolean;
  /** Nobody is there: no program may ask for credentials, and a silent remote is given up sooner. */
  isBackground: boolean;
  progress: Progress;
  /** Shows a notice, and tells whether the user agrees to the push. */
  confirm: (notice: string) => boolean;
}

export interface RemoteAccess extends Workspace, Omit<AccessOptions, "remote"> {
  /** The project's git settings. */
  settings: readonly Setting[];
  remote: Remote;
  /** This worktree's first. */
  worktrees: readonly Store[];
}

export interface OpenRemote extends RemoteAccess {
  /** What a private repository must be told to reach the remote. */
  carried: readonly Setting[];
  /** The commit of each of our refs there, of every identity, at the last look. */
  refs: Map<string, string>;
  /** The refs whose history may hold something forgotten, and which the remote did not let us rewrite. */
  notPurged: SyncedRef[];
}

/** Finds the remote, without reaching it. */
export function prepareSync(world: World, options: AccessOptions, willPush: boolean): RemoteAccess {
  const workspace = openWorkspace(world);
  const { git, root } = workspace.checkout;
  const settings = readSettings(git);
  const remote = findRemote(settings, { given: options.remote, cwd: options.cwd, root, willPush });
  const worktrees = worktreeStores(workspace);
  const path = remote.location.replace(/^file:\/\//, "");
  // A ref there would show in `git log --all`, and `git push --mirror` would publish it unchecked.
  if (worktrees.some(({ root, commonDir }) => [root, commonDir].includes(realPath(path) ?? path))) {
    throw new Failure("usage", `${remote.name} is this repository`, {
      hint: "its worktrees share their records without a sync",
    });
  }
  if (willPush && existsSync(basename(path) === ".git" ? path : join(path, ".git"))) {
    world.warn(
      `${remote.name} is a checkout: a push leaves a ref in its repository, but no record that resolves there; ` +
        "sync both with a bare repository, or use `majordomus export`",
    );
  }
  return { ...options, ...workspace, settings, remote, worktrees };
}

export async function withRemote<T>(access: RemoteAccess, use: (open: OpenRemote) => Promise<T>): Promise<T> {
  const { world, store, settings, remote, dryRun } = access;
  // A dry run neither uses nor leaves a cache, nor the folders for one.
  const passing = dryRun ? [vaultDrafts(store), store.vault].filter((folder) => !existsSync(folder)) : [];
  // Which kept repository is needed depends on the answer, so an empty one asks.
  const repository = takeRepository(store, undefined, formatOf(settings));
  try {
    const seen = readSettings(bareGit(repository.gitDir, store.root, world.env, []));
    const carried = [...transportSettings(settings, seen), ...remote.settings];
    const open: OpenRemote = { ...access, carried, refs: new Map(), notPurged: [] };
    await listAgain(open, repository);
    return await use(open);
  } finally {
    putBack(store, undefined, repository);
    passing.forEach(removeIfEmpty);
  }
}

async function listAgain(open: OpenRemote, repository: PrivateRepository): Promise<void> {
  open.refs = await listRemoteRefs(connect(open, repository, `waiting for ${open.remote.name}`), REF_FOLDERS);
}

function connect(open: OpenRemote, { gitDir }: PrivateRepository, activity: string): Connection {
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
  const isInUse = (): boolean => refs?.has(branch.ref) === true || knownRemote(store, branch) !== undefined;
  const isBranch = open.asBranch || (flagOf(settings, "majordomus.asbranch") ?? isInUse());
  return [place(isBranch), place(!isBranch)];
}

/** Runs `use` in the repository that is kept for a ref; once more in an empty one, if that was damaged. */
async function throughRepository<T>(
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

/** Reads the remote's side at `repository.tip`, and returns the commit to push, if any. `git` runs in `repository`. */
export type RefStep = (git: Git, repository: PrivateRepository) => Promise<string | undefined>;

/** Each lost race is another machine's won one, so this many machines can sync at the same moment. */
const MAX_ROUNDS = 40;
const MAX_ROUNDS_WITHOUT_CHANGE = 5;
/** The message of a commit that has nothing forgotten behind it. Only the tip is fetched, so it has to say so. */
export const CLEAN_MESSAGE = "sync, with nothing forgotten in its history\n";

/** Asked once `step` has made its commit. */
interface AboutPush {
  /** Such a push needs no yes, and is none. */
  onlyTakesAway: () => boolean;
  /** The tip that it replaces must not stay in the history. */
  mustPurge?: () => boolean;
  untracked?: () => string[];
}

/**
 * Fetches one ref's tip, pushes what `step` makes of it, and begins again if another push came first. Returns why the
 * push needed a yes, if it did not get one.
 */
export function exchangeRef(
  open: OpenRemote,
  place: SyncedRef,
  step: RefStep,
  { onlyTakesAway, mustPurge, untracked }: AboutPush,
): Promise<ReasonToAsk | undefined> {
  const { store } = open;
  const agreed = new Set<ReasonToAsk>();
  return throughRepository(open, place, async (repository) => {
    for (let count = 1, unchanged = 0; count <= MAX_ROUNDS; count++) {
      await fetchInto(open, place, repository);
      const sending = connect(open, repository, "sending");
      const made = await step(sending.git, repository);
      const parent = repository.tip;
      const hasForgotten = forgottenIds(store).size + readMarkers(store).size > 0;
      const isToPurge = hasForgotten || (made !== undefined && mustPurge?.() === true);
      const purged = isToPurge ? withoutHistory(open, place, sending.git, made ?? parent) : undefined;
      const commit = purged ?? made;
      if (commit === undefined) return undefined;
      if (made !== undefined && !onlyTakesAway()) {
        const whyAsk = reasonToAsk(store, place, parent !== undefined);
        if (whyAsk && !agreed.has(whyAsk) && !open.confirm(pushNotice(place, whyAsk, untracked?.()))) return whyAsk;
        if (whyAsk) agreed.add(whyAsk);
        rememberRemote(store, place, "approved");
      }

      const push = await pushCommit(sending, place.ref, commit, parent);
      if (push.kind === "pushed") open.refs.set(place.ref, commit);
      else {
        // A random pause keeps the losers of one race from meeting in the next.
        await new Promise((wake) => setTimeout(wake, Math.random() * Math.min(50 * count, 500)));
        await listAgain(open, repository).catch(() => Promise.reject(push.failure));
      }
      // The answer to a push that went through can be lost on its way.
      if (push.kind === "pushed" || open.refs.get(place.ref) === commit) {
        if (repository.compared === parent) repository.compared = commit;
        repository.tip = commit;
        repository.isDamaged ||= purged !== undefined;
        rememberRemote(store, place, "seen");
        return undefined;
      }
      if (open.refs.get(place.ref) !== parent) continue;
      // Where a ref may not be rewritten, the other machines must still learn of the forget.
      if (push.kind === "failed" && purged !== undefined) open.notPurged.push(place);
      else if (push.kind === "failed" || ++unchanged === MAX_ROUNDS_WITHOUT_CHANGE) {
        repository.isDamaged = true;
        throw push.failure;
      }
      if (push.kind === "other_format")
        emptyRepository(store, repository, repository.format === "sha1" ? "sha256" : "sha1");
    }
    throw new Failure("remote_failed", `other machines pushed to ${place.remote} first, ${MAX_ROUNDS} times in a row`, {
      hint: "nothing is lost; sync again",
    });
  });
}

/** The same tree as a first commit, if the commit's history may hold something that the user has forgotten. */
function withoutHistory(open: OpenRemote, place: SyncedRef, git: Git, commit: string | undefined): string | undefined {
  const isOwn = parseRef(place.ref)?.who === configuredIdentity(open.settings)?.who;
  if (commit === undefined || !isOwn || open.dryRun || open.notPurged.includes(place)) return undefined;
  const { tree, isClean } = readCommit(git, commit);
  const committer = committerOf(open);
  const text = `tree ${tree}\nauthor ${committer}\ncommitter ${committer}\n\n${CLEAN_MESSAGE}`;
  return isClean ? undefined : runGit(git, ["hash-object", "-w", "-t", "commit", "--stdin"], text).trim();
}

/** A commit's own text names its parent, also where a shallow fetch has left that out. */
export function readCommit(git: Git, commit: string): { tree: string; isClean: boolean } {
  const text = runGit(git, ["cat-file", "commit", commit]);
  const [, tree = "", parent] = /^tree (\w+)\n(parent )?/.exec(text) ?? [];
  return { tree, isClean: parent === undefined || text.endsWith(`\n\n${CLEAN_MESSAGE}`) };
}

/** What follows `committer ` in a commit of ours. By default it names nobody: the ref does not say whose it is. */
export function committerOf({ world, checkout, settings }: OpenRemote): string {
  const isSelf = flagOf(settings, "majordomus.commitasself");
  const person = isSelf ? ownCommitter(checkout.git) : "Majordomus <sync@majordomus.invalid>";
  return `${person} ${Math.max(0, Math.floor(world.now() / 1000))} +0000`;
}

async function fetchInto(open: OpenRemote, { ref }: SyncedRef, repository: PrivateRepository): Promise<void> {
  const [anyId] = open.refs.values();
  const format = anyId === undefined ? repository.format : formatOfId(anyId);
  if (format !== repository.format) emptyRepository(open.store, repository, format);

  let tip = open.refs.get(ref);
  const wasDamaged = repository.isDamaged;
  // A fetch that fails may leave half a pack.
  repository.isDamaged = true;
  if (tip !== undefined && tip !== repository.tip) tip = await fetchTip(connect(open, repository, "fetching"), ref);
  if (tip === undefined) open.refs.delete(ref);
  // Nothing of a deleted ref may find its way back.
  if (tip === undefined && repository.tip !== undefined) emptyRepository(open.store, repository, format);
  repository.hasGrown ||= repository.tip !== undefined && repository.tip !== tip;
  repository.tip = tip;
  repository.isDamaged = wasDamaged;
}

/** For a sync that shows no progress and asks nothing. */
export const QUIET_ACCESS: Pick<AccessOptions, "dryRun" | "asBranch" | "progress" | "confirm"> = {
  dryRun: false,
  asBranch: false,
  progress: () => undefined,
  confirm: () => false,
};

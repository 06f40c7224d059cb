import { existsSync, rmdirSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../base/failure";
import { counted } from "../base/text";
import type { World } from "../base/world";
import { bareGit } from "../git/bare";
import { findRemote, type Remote } from "../git/remote";
import { readSettings, transportSettings, valueOf, type Setting } from "../git/settings";
import { openRecord } from "../store/catalog";
import { realPath, type Store } from "../store/layout";
import { vaultDrafts } from "../store/vault";
import { exchangeRecords, type Exchange, type Exchanged } from "../transfer/exchange";
import { configuredIdentity, identityOf, noIdentity, type Identity } from "../transfer/identity";
import type { Skipped } from "../transfer/item";
import { historyNotice, keyOf, type ReasonToAsk, type SyncedRef } from "../transfer/known-remotes";
import { putBack, takeRepository } from "../transfer/private-repository";
import type { Progress } from "../transfer/round";
import type { HeldBack } from "../transfer/secret-check";
import type { Outgoing } from "../transfer/send";
import { clearMessagesOf } from "./forget-messages";
import { warnOfLeftBehind, type LeftBehind } from "./left-behind";
import { arrivalFailures, secretsFailure } from "./transfer-failures";
import { openWorkspace, type Workspace } from "./workspace";
import { worktreeStores } from "./worktree-stores";

export interface SyncOptions {
  /** A remote's name, a URL, or a path from `cwd`. */
  remote: string | undefined;
  cwd: string;
  /** A teammate's address: take their records, and send nothing. */
  from: string | undefined;
  dryRun: boolean;
  allowSecrets: boolean;
  /** Asked before the first push to a remote, and before a deleted ref is made anew, with the words that say why. */
  confirm: (notice: string) => boolean;
  progress: Progress;
}

export interface Synced extends SyncedRef {
  identity: string;
  teammate: boolean;
  other_identities: number;
  dry_run: boolean;
  sent: string[];
  received: string[];
  /** Records forgotten here that were taken out of the remote's ref. */
  forgotten_sent: string[];
  /** Records removed here because they were forgotten elsewhere. */
  forgotten_received: string[];
  held_back: HeldBack[];
  conflicts: string[];
  skipped: Skipped[];
  left_behind: LeftBehind | null;
}

export interface SyncReport {
  result: Synced;
  remarks: string[];
  failures: Failure[];
}

export async function syncRecords(world: World, options: SyncOptions): Promise<SyncReport> {
  const workspace = openWorkspace(world);
  const { store, checkout } = workspace;
  const { from, dryRun } = options;
  const settings = readSettings(checkout.git);
  const request = { given: options.remote, cwd: options.cwd, root: checkout.root, willPush: from === undefined };
  const remote = findRemote(settings, request);
  const identity = chooseIdentity(settings, from);
  const place = { remote: remote.name, url: remote.location, ref: identity.ref };
  const worktrees = worktreeStores(workspace);
  refuseOwnRepository(worktrees, remote);
  if (from === undefined) warnOfCheckout(world, remote);

  const exchanged = await exchangeThroughCache(world, settings, remote, {
    ...{ checkout, store, worktrees, place, dryRun, now: world.now },
    teammate: from === undefined ? undefined : identity.name,
    allowSecrets: options.allowSecrets,
    progress: options.progress,
    approve: (whyAsk) => options.confirm(pushNotice(place, whyAsk)),
    beforeForgetting: (catalog, names) => {
      const branches = names.map((name) => openRecord(catalog, name)?.record.header.branch ?? null);
      clearMessagesOf(workspace, catalog, branches);
    },
  });
  if (from !== undefined && !exchanged.refs.includes(place.ref)) {
    throw new Failure("not_found", `${place.remote} holds no records of ${identity.name}`, {
      hint: "ask them to run `majordomus sync`, and for the identity that it prints",
    });
  }
  return report(workspace, options, place, identity, exchanged);
}

function chooseIdentity(settings: readonly Setting[], from: string | undefined): Identity {
  const own = configuredIdentity(settings);
  const identity = from === undefined ? own : identityOf(from);
  if (!identity) throw noIdentity();
  if (from === undefined || identity.ref !== own?.ref) return identity;
  throw new Failure("usage", `${identity.name} is your own identity`, { hint: "run `majordomus sync` without --from" });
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

async function exchangeThroughCache(
  world: World,
  settings: readonly Setting[],
  remote: Remote,
  exchange: Omit<Exchange, "repository" | "connection">,
): Promise<Exchanged> {
  const { store } = exchange;
  // A dry run neither uses nor leaves a cache, nor the folders for one.
  const key = exchange.dryRun ? undefined : keyOf(exchange.place);
  const passing = exchange.dryRun ? [vaultDrafts(store), store.vault].filter((folder) => !existsSync(folder)) : [];
  const format = valueOf(settings, "extensions.objectformat") === "sha256" ? "sha256" : "sha1";
  const repository = takeRepository(store, key, format);
  const wasKept = repository.tip !== undefined;
  try {
    const carried = transportSettings(settings, readSettings(bareGit(repository.gitDir, store.root, world.env, [])));
    const git = bareGit(repository.gitDir, store.root, world.env, [...carried, ...remote.settings]);
    return await exchangeRecords({ ...exchange, repository, connection: { git, remote } });
  } catch (error) {
    const isOffline = error instanceof Failure && error.code === "remote_failed";
    if (!isOffline) repository.isDamaged = true;
    if (!wasKept || !(error instanceof Failure && error.code === "git_failed")) throw error;
  } finally {
    putBack(store, key, repository);
    passing.forEach(removeIfEmpty);
  }
  // The cache was damaged, and is now gone.
  return exchangeThroughCache(world, settings, remote, exchange);
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // Another command has come to use it.
  }
}

function pushNotice({ remote, url, ref }: SyncedRef, whyAsk: ReasonToAsk): string {
  if (whyAsk === "ref_gone") {
    return (
      `${ref} is gone from ${remote}: if it was deleted to purge a forgotten record, a push from a machine that ` +
      "still holds that record publishes it again; sync first from the machine that forgot it"
    );
  }
  return (
    `this is the first push to ${remote}${remote === url ? "" : ` (${url})`}: everyone who can read that repository ` +
    "will be able to read your notes of every branch, with their file names, local paths and your login name"
  );
}

function notConfirmed(whyAsk: ReasonToAsk, { records, markers }: Outgoing): Failure {
  const push = whyAsk === "first_push" ? "the first push" : "making the ref anew";
  const forgets = markers.length > 0 ? ` and ${counted(markers.length, "forget")}` : "";
  const message = `${push} was not confirmed; ${counted(records.length, "record")}${forgets} not sent`;
  return new Failure("not_confirmed", message, { hint: "add --yes to go ahead" });
}

function report(
  workspace: Workspace,
  { from, dryRun }: SyncOptions,
  place: SyncedRef,
  identity: Identity,
  { refs, stored, removed, conflicts, skipped, outgoing, whyAsk }: Exchanged,
): SyncReport {
  const isDeclined = !dryRun && whyAsk !== undefined;
  const gone = isDeclined ? undefined : outgoing;
  const heldBack = outgoing?.heldBack ?? [];
  const failures = arrivalFailures(conflicts, skipped);
  if (heldBack.length > 0) failures.unshift(secretsFailure(heldBack, "only those are held back"));
  if (isDeclined && outgoing) failures.unshift(notConfirmed(whyAsk, outgoing));
  const isHistoryNews = !dryRun && from === undefined && (gone?.withdrawn.length ?? 0) > 0;
  return {
    result: {
      ...place,
      identity: identity.name,
      teammate: from !== undefined,
      other_identities: refs.filter((ref) => ref !== place.ref).length,
      dry_run: dryRun,
      sent: gone?.records ?? [],
      received: stored,
      forgotten_sent: gone?.withdrawn ?? [],
      forgotten_received: removed,
      held_back: heldBack,
      conflicts,
      skipped,
      left_behind: outgoing ? warnOfLeftBehind(workspace, outgoing.heads) : null,
    },
    remarks: dryRun && whyAsk ? [pushNotice(place, whyAsk)] : isHistoryNews ? historyNotice(place) : [],
    failures,
  };
}

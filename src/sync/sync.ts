import type { World } from "../base/world";
import { forgetJournalsOf } from "../ops/forget-journals";
import { refreshIndex } from "../ops/threads/gather";
import { keepLastSync, readAutoSync } from "../store/auto-sync";
import type { Store } from "../store/layout";
import { prepareSync, type AccessOptions, type SyncContext } from "./access";
import { syncCode } from "./code-sync";
import { notConfirmed, pushNotice } from "./consent";
import { exchangeRecords, type Exchange } from "./exchange";
import { configuredIdentity, noIdentity, type Identity } from "./identity";
import { reasonToAsk, rememberRemote } from "./known-remotes";
import { placesOf, withRemote, type OpenRemote, type RemoteAccess } from "./open-remote";
import { reportOf, type SyncReport } from "./report";

export interface SyncOptions extends AccessOptions {
  allowSecrets: boolean;
  /** Also send the newest snapshot of each open thread. */
  code?: boolean;
}

/** Exchanges the user's own records. */
export function syncRecords(world: World, options: SyncOptions): Promise<SyncReport> {
  return syncOwn(prepareSync(world, options, true), options);
}

export async function syncOwn({ access, worktrees }: SyncContext, options: SyncOptions): Promise<SyncReport> {
  const { world, store, remote, dryRun } = access;
  const identity = ownIdentity(access);
  if (access.asBranch && !dryRun) approveFirst(access, "nothing was changed");
  const startedAt = Date.now();
  const remember = (failure: unknown): void => {
    if (!dryRun && readAutoSync(store)?.url === remote.location) keepLastSync(store, startedAt, world.now(), failure);
  };
  try {
    const report = await withRemote(access, (open) => syncIdentity(open, identity, worktrees, options));
    remember(report.failures[0]);
    return report;
  } catch (error) {
    remember(error);
    throw error;
  }
}

/** All that one identity has on the remote. Without `sending` it is a teammate's. */
export async function syncIdentity(
  open: OpenRemote,
  identity: Identity,
  worktrees: readonly Store[],
  sending?: SyncOptions,
): Promise<SyncReport> {
  const exchange: Exchange = {
    ...{ identity, worktrees, isTeammate: !sending, allowSecrets: sending?.allowSecrets ?? false },
    beforeForgetting: (catalog, names) => forgetJournalsOf(open, catalog, names),
  };
  const exchanged = await exchangeRecords(open, exchange);
  if (sending && !open.dryRun && exchanged.stored.length + exchanged.removed.length > 0) refreshIndex(open.store);
  return reportOf(open, exchange, exchanged, await syncCode(open, exchange, exchanged, sending?.code === true));
}

/** For a choice that is remembered: the user is asked now, whether or not there is anything to send. */
export function approveFirst(access: RemoteAccess, outcome: string): void {
  const [place] = placesOf(access, ownIdentity(access), "handovers");
  if (reasonToAsk(access.store, place, "unknown") === undefined) return;
  if (!access.confirm(pushNotice(place, "first_push"))) throw notConfirmed("first_push", outcome);
  rememberRemote(access.store, place, "approved");
}

function ownIdentity({ settings }: RemoteAccess): Identity {
  const identity = configuredIdentity(settings);
  if (!identity) throw noIdentity();
  return identity;
}

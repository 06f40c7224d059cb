// A sync of the user's own records and code, asked for or automatic.
import { existsSync } from "node:fs";
import { Failure } from "../base/failure";
import { MINUTE } from "../base/time";
import type { World } from "../base/world";
import type { Git } from "../git/run";
import { valueOf } from "../git/settings";
import { authorAddresses } from "../git/snapshot-commits";
import { refreshIndex } from "../store/record-list";
import { readVaultFolders, teammateFolder } from "../store/vault";
import { openWorkspace, type Store } from "../store/workspace";
import { moveFile } from "../system/files";
import { syncCode } from "./code";
import { exchangeRecords, type Exchange } from "./exchange";
import {
  placesOf,
  prepareSync,
  QUIET_ACCESS,
  withRemote,
  type AccessOptions,
  type OpenRemote,
  type RemoteAccess,
} from "./open-remote";
import {
  configuredIdentity,
  identitiesIn,
  identityOf,
  notConfirmed,
  pushNotice,
  reasonToAsk,
  rememberRemote,
  type Identity,
} from "./refs";
import { reportOf, type Synced, type SyncReport } from "./report";
import { keepLastSync, readAutoSync, serveRequests, setAutoSync } from "./triggers";

export type SyncOptions = AccessOptions & Omit<Exchange, "identity" | "teammate">;

/** Exchanges the user's own records. */
export async function syncOwn(access: RemoteAccess, options: SyncOptions): Promise<SyncReport> {
  const { world, store, remote, dryRun } = access;
  const identity = ownIdentity(access);
  if (access.asBranch && !dryRun) approveFirst(access, "nothing was changed");
  const startedAt = Date.now();
  const remember = (failure: unknown): void => {
    if (!dryRun && !options.onlyReceives && readAutoSync(store)?.url === remote.location)
      keepLastSync(store, startedAt, world.now(), failure);
  };
  try {
    const report = await withRemote(access, (open) => syncIdentity(open, { ...options, identity }));
    remember(report.failures[0]);
    return report;
  } catch (error) {
    remember(error);
    throw error;
  }
}

/** All that one identity has on the remote. */
export async function syncIdentity(open: OpenRemote, exchange: Exchange): Promise<SyncReport> {
  const exchanged = await exchangeRecords(open, exchange);
  if (!exchange.teammate && !open.dryRun && exchanged.stored.length + exchanged.removed.length > 0)
    refreshIndex(open.store);
  return reportOf(open, exchange, exchanged, await syncCode(open, exchange, exchanged));
}

/** For a choice that is remembered: the user is asked now, whether or not there is anything to send. */
function approveFirst(access: RemoteAccess, outcome: string): void {
  const [place] = placesOf(access, ownIdentity(access), "handovers");
  if (reasonToAsk(access.store, place, "unknown") === undefined) return;
  if (!access.confirm(pushNotice(place, "first_push"))) throw notConfirmed("first_push", outcome);
  rememberRemote(access.store, place, "approved");
}

function ownIdentity({ settings }: RemoteAccess): Identity {
  const identity = configuredIdentity(settings);
  if (identity) return identity;
  throw new Failure("bad_config", "git has no user.email here, so there is no identity to sync under", {
    hint: "set `git config user.email ADDRESS`, or `git config majordomus.identity ADDRESS`, the same on each machine",
  });
}

/** Even a remote that answers a byte at a time keeps no process for longer. */
const BACKGROUND_DEADLINE_MS = MINUTE;

/** Also syncs now, while someone is there to read what goes wrong. No report means that the remote failed. */
export async function turnAutoOn(
  world: World,
  options: SyncOptions,
): Promise<{ remote: string; url: string; report?: SyncReport }> {
  const access = prepareSync(world, options, true);
  const { store, remote, settings } = access;
  approveFirst(access, "automatic sync was not turned on");
  const isAsked = Boolean(world.env.GIT_ASKPASS ?? valueOf(settings, "core.askpass"));
  const hasTypedPassword = remote.name === remote.location && remote.urls[0] !== remote.name;
  if (/^https?:/.test(remote.location) && (isAsked || hasTypedPassword)) {
    world.warn("a background sync runs no askpass program and keeps no password; give git a credential helper");
  }
  const [earlier, auto] = [readAutoSync(store), { remote: remote.name, url: remote.location }];
  setAutoSync(store, auto);
  try {
    return { ...auto, report: await syncOwn(access, options) };
  } catch (error) {
    // Being offline passes. A remote of another project, say, does not.
    if (!(error instanceof Failure && error.code === "remote_failed")) {
      setAutoSync(store, earlier);
      throw error;
    }
    for (const line of [`the first sync failed: ${error.message}`, ...error.causes, error.hint]) world.warn(line);
    return auto;
  }
}

/** The whole life of the background process. */
export function serveAutoSync(world: World): Promise<void> {
  const { store } = openWorkspace(world);
  return serveRequests(store, () => syncUnattended({ ...world, deadline: Date.now() + BACKGROUND_DEADLINE_MS }, store));
}

async function syncUnattended(world: World, store: Store): Promise<void> {
  const [auto, startedAt] = [readAutoSync(store), Date.now()];
  if (!auto) return;
  const options: SyncOptions = { ...QUIET_ACCESS, remote: auto.remote, cwd: store.root, isBackground: true };
  try {
    const access = prepareSync(world, options, true);
    if (access.remote.location === auto.url) await syncOwn(access, options);
    else throw new Error(`${auto.remote} has another URL now; approve it with \`majordomus sync --auto on\``);
  } catch (error) {
    keepLastSync(store, startedAt, world.now(), error);
  }
}

// Other people's records. They are taken to be read, and nothing is sent.

export interface TeamSynced extends Pick<Synced, "remote" | "url" | "dry_run" | "received"> {
  /** Each as `--from` gives it. */
  teammates: Synced[];
}

const HOW_TO_FIND = "`majordomus handover --list` has their notes, and `majordomus continue ID` takes one over";

export function syncTeammate(world: World, options: AccessOptions, address: string): Promise<SyncReport> {
  const access = prepareSync(world, options, false);
  const { settings, remote, checkout, store } = access;
  const given = identityOf(address);
  if (given.who === configuredIdentity(settings)?.who) {
    throw new Failure("usage", `${given.name} is your own identity`, { hint: "run `majordomus sync` without --from" });
  }
  return withRemote(access, (open) => {
    const [teammate = given] = given.name === given.who ? nameTeammates(checkout.git, store, [given.who]) : [];
    if (identitiesIn(open.refs.keys()).includes(given.who)) return takeFrom(open, teammate);
    throw new Failure("not_found", `${remote.name} holds no records of ${given.name}`, {
      hint: "ask them to run `majordomus sync`, and for the identity that it prints",
    });
  });
}

export function syncTeam(world: World, options: AccessOptions): Promise<SyncReport<TeamSynced>> {
  const access = prepareSync(world, options, false);
  return withRemote(access, async (open) => {
    const { settings, remote, checkout, store, dryRun } = open;
    const own = configuredIdentity(settings)?.who;
    const others = identitiesIn(open.refs.keys()).filter((who) => who !== own);
    const reports: SyncReport[] = [];
    const failures: Failure[] = [];
    for (const teammate of nameTeammates(checkout.git, store, others)) {
      try {
        reports.push(await takeFrom(open, teammate));
      } catch (error) {
        // One person's bad ref must not keep the others' records out.
        if (!(error instanceof Failure)) throw error;
        failures.push(new Failure(error.code, `${teammate.name}: ${error.message}`, error));
      }
    }
    const teammates = reports.map(({ result }) => result);
    const received = teammates.flatMap((teammate) => teammate.received);
    return {
      result: { remote: remote.name, url: remote.location, dry_run: dryRun, received, teammates },
      remarks: [...(received.length > 0 && !dryRun ? [HOW_TO_FIND] : []), ...reports.flatMap(({ remarks }) => remarks)],
      failures: [...failures, ...reports.flatMap((report) => report.failures)],
    };
  });
}

function takeFrom(open: OpenRemote, teammate: Identity): Promise<SyncReport> {
  // Records that were taken before their writer's address was known get that name too.
  const [unnamed, named] = [teammateFolder(open.store, teammate.who), teammateFolder(open.store, teammate.name)];
  if (!open.dryRun && existsSync(unnamed) && !existsSync(named)) moveFile(unnamed, named);
  return syncIdentity(open, { identity: teammate, teammate });
}

/** A remote shows only an address's hash, so the addresses that we know are tried. Any other goes by its digits. */
function nameTeammates(git: Git, store: Store, whos: readonly string[]): Identity[] {
  const names = new Map<string, string>();
  const learn = (addresses: readonly string[]): void => {
    for (const { who, name } of addresses.map(identityOf)) if (name !== who) names.set(who, name);
  };
  learn(readVaultFolders(store).flatMap(({ teammate }) => teammate ?? []));
  if (whos.some((who) => !names.has(who))) learn(authorAddresses(git));
  return whos.map((who) => ({ who, name: names.get(who) ?? who }));
}

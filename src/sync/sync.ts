// A sync of the user's own records and code, asked for or automatic, or of their teammates'.
import { existsSync } from "node:fs";
import { Failure } from "../base/failure";
import { MINUTE } from "../base/time";
import type { World } from "../base/world";
import { valueOf } from "../git/settings";
import { authorAddresses } from "../git/snapshot-commits";
import { callForSweep } from "../store/journal";
import { refreshIndex } from "../store/record-list";
import { readVaultFolders, teammateFolder } from "../store/vault";
import { openWorkspace, type Workspace } from "../store/workspace";
import { moveFile } from "../system/files";
import { upgradeIfDue } from "../work/read";
import { sweepIfDue } from "../work/turn-changes";
import { exchangeCode } from "./code";
import type { Exchange, Synced, SyncReport } from "./exchange";
import { arrivalFailures, secretFailures } from "./items";
import { warnOfLeftBehind } from "./left-behind";
import { placesOf, prepareSync, withRemote, type OpenRemote, type RemoteAccess } from "./open-remote";
import { exchangeRecords } from "./records";
import {
  configuredIdentity,
  identitiesIn,
  identityOf,
  notConfirmed,
  purgeCommand,
  pushNotice,
  reasonToAsk,
  rememberRemote,
  type Identity,
} from "./refs";
import { keepLastSync, readAutoSync, serveRequests, setAutoSync } from "./triggers";

export interface TeamSynced extends Pick<Synced, "remote" | "url" | "dry_run" | "received"> {
  /** Each as `--from` gives it. */
  teammates: Synced[];
}

/** Even a remote that answers a byte at a time keeps no process for longer. */
const BACKGROUND_DEADLINE_MS = MINUTE;
const HOW_TO_FIND = "`majordomus handover --list` has their notes, and `majordomus continue ID` takes one over";

/** All that one identity has on the remote. Nothing is pushed to a teammate's refs. */
async function syncIdentity(open: OpenRemote, identity: Identity, teammate?: Identity): Promise<SyncReport> {
  const { store, dryRun = false } = open;
  const result: Synced = {
    ...placesOf(open, identity, "handovers")[0],
    identity: identity.name,
    teammate: teammate !== undefined,
    other_identities: identitiesIn(open.refs.keys()).filter((who) => who !== identity.who).length,
    dry_run: dryRun,
    sent: [],
    received: [],
    forgotten_sent: [],
    forgotten_received: [],
    held_back: [],
    conflicts: [],
    skipped: [],
    left_behind: null,
  };
  const report: SyncReport = { result, remarks: [], failures: [] };
  const { remarks, failures } = report;
  const onlyReceives = open.onlyReceives === true || teammate !== undefined;
  const exchange: Exchange = {
    ...open,
    ...report,
    identity,
    teammate,
    onlyReceives,
    markers: new Set(),
    heads: new Set(),
    notPurged: [],
  };
  await exchangeRecords(exchange);
  if (!teammate && !dryRun && result.received.length + result.forgotten_received.length > 0) refreshIndex(store);
  failures.push(...secretFailures(result.held_back, "record"), ...arrivalFailures(result.conflicts, result.skipped));

  await upgradeIfDue(open);
  const carried = await exchangeCode(exchange).catch((error: unknown) => {
    // The records have been exchanged by now, so a failure here comes beside their result.
    if (!(error instanceof Failure)) throw error;
    failures.push(error);
    return [];
  });
  // A record that was forgotten elsewhere takes its snapshot along.
  if (!dryRun && result.forgotten_received.length > 0) callForSweep(store);
  if (!dryRun) await sweepIfDue(open);

  for (const kept of exchange.notPurged) {
    const message = `${kept.remote} does not let ${kept.ref} be rewritten, so its history may still hold what you forgot`;
    const hint = `allow a forced push there and sync again, or run: ${purgeCommand(kept)}`;
    // Only the sync that brought the forget fails, since the user may have no say over the server.
    if (result.forgotten_sent.length > 0) failures.push(new Failure("remote_failed", message, { hint }));
    else remarks.push(message, hint);
  }
  if (!onlyReceives && !open.isBackground)
    result.left_behind = warnOfLeftBehind(open, exchange.heads, open.worktrees.slice(1), carried);
  return report;
}

export async function syncOwn(access: RemoteAccess): Promise<SyncReport> {
  const { world, store, remote, dryRun, onlyReceives } = access;
  const identity = ownIdentity(access);
  if (access.asBranch && !dryRun) approveFirst(access, "nothing was changed");
  const startedAt = Date.now();
  let failure: unknown;
  try {
    const report = await withRemote(access, (open) => syncIdentity(open, identity));
    failure = report.failures[0];
    return report;
  } catch (error) {
    failure = error;
    throw error;
  } finally {
    const isAutomatic = !dryRun && !onlyReceives && readAutoSync(store)?.url === remote.location;
    if (isAutomatic) keepLastSync(store, startedAt, world.now(), failure);
  }
}

function ownIdentity({ settings }: RemoteAccess): Identity {
  const identity = configuredIdentity(settings);
  if (identity) return identity;
  throw new Failure("bad_config", "git has no user.email here, so there is no identity to sync under", {
    hint: "set `git config user.email ADDRESS`, or `git config majordomus.identity ADDRESS`, the same on each machine",
  });
}

/** For a choice that is remembered: the user is asked now, whether or not there is anything to send. */
function approveFirst(access: RemoteAccess, outcome: string): void {
  const [place] = placesOf(access, ownIdentity(access), "handovers");
  if (reasonToAsk(access.store, place, "unknown") === undefined) return;
  if (!access.confirm?.(pushNotice(place, "first_push"))) throw notConfirmed("first_push", outcome);
  rememberRemote(access.store, place, { approved: true });
}

/** Also syncs now, while someone is there to read what goes wrong. No report means that the remote failed. */
export async function turnAutoOn(access: RemoteAccess): Promise<SyncReport | undefined> {
  const { world, store, remote, settings } = access;
  approveFirst(access, "automatic sync was not turned on");
  const isAsked = Boolean(world.env.GIT_ASKPASS ?? valueOf(settings, "core.askpass"));
  const hasTypedPassword = remote.name === remote.location && remote.urls[0] !== remote.name;
  if (/^https?:/.test(remote.location) && (isAsked || hasTypedPassword))
    world.warn("a background sync runs no askpass program and keeps no password; give git a credential helper");
  const earlier = readAutoSync(store);
  setAutoSync(store, { remote: remote.name, url: remote.location });
  try {
    return await syncOwn(access);
  } catch (error) {
    // Being offline is temporary, so it stays on. After any other failure, such as another project's remote, it does not.
    if (!(error instanceof Failure && error.code === "remote_failed")) {
      setAutoSync(store, earlier);
      throw error;
    }
    for (const line of [`the first sync failed: ${error.message}`, ...error.causes, error.hint]) world.warn(line);
    return undefined;
  }
}

/** The whole life of the background process. */
export function serveAutoSync(world: World): Promise<void> {
  const { store } = openWorkspace(world);
  return serveRequests(store, async ({ remote, url }) => {
    const startedAt = Date.now();
    try {
      const options = { remote, cwd: store.root, isBackground: true };
      const access = prepareSync({ ...world, deadline: startedAt + BACKGROUND_DEADLINE_MS }, options, true);
      if (access.remote.location === url) await syncOwn(access);
      else throw new Error(`${remote} has another URL now; approve it with \`majordomus sync --auto on\``);
    } catch (error) {
      keepLastSync(store, startedAt, world.now(), error);
    }
  });
}

export function syncTeammate(access: RemoteAccess, address: string): Promise<SyncReport> {
  const given = identityOf(address);
  if (given.who === configuredIdentity(access.settings)?.who)
    throw new Failure("usage", `${given.name} is your own identity`, { hint: "run `majordomus sync` without --from" });
  return withRemote(access, (open) => {
    const [teammate = given] = given.name === given.who ? nameTeammates(open, [given.who]) : [];
    if (identitiesIn(open.refs.keys()).includes(given.who)) return takeFrom(open, teammate);
    throw new Failure("not_found", `${open.remote.name} holds no records of ${given.name}`, {
      hint: "ask them to run `majordomus sync`, and for the identity that it prints",
    });
  });
}

export function syncTeam(access: RemoteAccess): Promise<SyncReport<TeamSynced>> {
  const { settings, remote, dryRun = false } = access;
  return withRemote(access, async (open) => {
    const result: TeamSynced = {
      remote: remote.name,
      url: remote.location,
      dry_run: dryRun,
      received: [],
      teammates: [],
    };
    const all: SyncReport<TeamSynced> = { result, remarks: [], failures: [] };
    const others = identitiesIn(open.refs.keys()).filter((who) => who !== configuredIdentity(settings)?.who);
    for (const teammate of nameTeammates(open, others)) {
      try {
        const report = await takeFrom(open, teammate);
        result.teammates.push(report.result);
        all.remarks.push(...report.remarks);
        all.failures.push(...report.failures);
      } catch (error) {
        // One person's bad ref must not keep the others' records out.
        if (!(error instanceof Failure)) throw error;
        all.failures.push(new Failure(error.code, `${teammate.name}: ${error.message}`, error));
      }
    }
    result.received = result.teammates.flatMap(({ received }) => received);
    if (result.received.length > 0 && !dryRun) all.remarks.unshift(HOW_TO_FIND);
    return all;
  });
}

function takeFrom(open: OpenRemote, teammate: Identity): Promise<SyncReport> {
  // Records that were taken before their writer's address was known get that name too.
  const [unnamed, named] = [teammateFolder(open.store, teammate.who), teammateFolder(open.store, teammate.name)];
  if (!open.dryRun && existsSync(unnamed) && !existsSync(named)) moveFile(unnamed, named);
  return syncIdentity(open, teammate, teammate);
}

/** A remote shows only an address's hash, so the addresses that we know are tried. Any other goes by its digits. */
function nameTeammates({ checkout, store }: Workspace, whos: readonly string[]): Identity[] {
  const names = new Map<string, string>();
  const learn = (addresses: readonly string[]): void => {
    for (const { who, name } of addresses.map(identityOf)) if (name !== who) names.set(who, name);
  };
  learn(readVaultFolders(store).flatMap(({ teammate }) => teammate ?? []));
  if (whos.some((who) => !names.has(who))) learn(authorAddresses(checkout.git));
  return whos.map((who) => ({ who, name: names.get(who) ?? who }));
}

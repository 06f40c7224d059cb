// The records of one identity: take what is new in its ref, and push what that lacks.
import { listTree } from "../git/bare";
import { readCatalog, type Catalog } from "../store/catalog";
import type { Store } from "../store/layout";
import type { Arrivals } from "./arrivals";
import { cameWithGit } from "./committed-records";
import { committerOf, exchangeRef } from "./exchange-ref";
import type { Identity } from "./identity";
import { reasonToAsk, rememberRemote, type ReasonToAsk, type SyncedRef } from "./known-remotes";
import { placesOf, type OpenRemote } from "./open-remote";
import { checkProject } from "./project-mark";
import { receiveOwnMarkers, receiveRecords, receiveTeammateMarkers } from "./receive";
import { emptyContents, namesWithIds, readLayout } from "./ref-layout";
import type { Round } from "./round";
import { isEmpty, prepareCommit, type Outgoing } from "./send";

export interface Exchange {
  identity: Identity;
  /** Nothing is pushed to a teammate's ref. */
  isTeammate: boolean;
  /** This worktree's first. */
  worktrees: readonly Store[];
  allowSecrets: boolean;
  /** Called while the records that another machine forgot can still be read. */
  beforeForgetting: (catalog: Catalog, names: string[]) => void;
}

export interface Exchanged extends Pick<Arrivals, "stored" | "conflicts" | "skipped"> {
  place: SyncedRef;
  /** The records that markers removed here. */
  removed: string[];
  outgoing: Outgoing | undefined;
  /** Why `outgoing` needed a yes that it did not get, or in a dry run would need one. */
  whyAsk: ReasonToAsk | undefined;
}

export async function exchangeRecords(open: OpenRemote, exchange: Exchange): Promise<Exchanged> {
  const [place, other] = placesOf(open, exchange.identity, "handovers");
  // It holds what was sent before a change to `--as-branch`, and what the first release still sends.
  const older = open.refs.has(other.ref) ? await exchangeAt(open, exchange, other, false) : undefined;
  const result = await exchangeAt(open, exchange, place, !exchange.isTeammate);
  if (!older) return result;
  return {
    ...result,
    stored: [...new Set([...older.stored, ...result.stored])],
    removed: [...new Set([...older.removed, ...result.removed])],
    conflicts: [...new Set([...older.conflicts, ...result.conflicts])],
    skipped: [...older.skipped, ...result.skipped],
  };
}

async function exchangeAt(open: OpenRemote, exchange: Exchange, place: SyncedRef, sends: boolean): Promise<Exchanged> {
  const { checkout, store, dryRun, progress } = open;
  const { worktrees, allowSecrets } = exchange;
  const result: Exchanged = {
    ...{ place, stored: [], conflicts: [], skipped: [], removed: [] },
    ...{ outgoing: undefined, whyAsk: undefined },
  };
  const declined = await exchangeRef(open, place, async (git, repository) => {
    const { tip } = repository;
    const contents = tip === undefined ? emptyContents() : readLayout(place.ref, listTree(git, tip));
    const catalog = readCatalog(store);
    if (namesWithIds(contents, catalog.forgotten).length > 0) repository.isDamaged = true;
    const round = { git, repository, contents, catalog, dryRun, progress };
    const newRoots = checkProject(checkout, place, round);
    await receive(exchange, round, result, place);
    if (!sends) return undefined;

    result.outgoing = await prepareCommit(round, {
      ...{ committer: committerOf(open), allowSecrets, newRoots },
      cameWithGit: () => cameWithGit(checkout.git, worktrees),
    });
    if (dryRun && !isEmpty(result.outgoing)) result.whyAsk = reasonToAsk(store, place, tip !== undefined);
    return result.outgoing.commit;
  });
  return { ...result, whyAsk: declined ?? result.whyAsk };
}

async function receive(exchange: Exchange, round: Round, result: Exchanged, place: SyncedRef): Promise<void> {
  const { identity, isTeammate, worktrees, beforeForgetting } = exchange;
  const { catalog, repository, contents, dryRun } = round;
  if (!isTeammate && !dryRun && repository.tip !== undefined) rememberRemote(catalog.store, place, "seen");
  const removed = isTeammate
    ? receiveTeammateMarkers(round, identity)
    : receiveOwnMarkers(round, worktrees, beforeForgetting);
  const source = isTeammate ? { origin: "teammate" as const, teammate: identity.name } : { origin: "synced" as const };
  const { stored, conflicts, skipped } = await receiveRecords(round, source);
  if (conflicts.length + skipped.length === 0) repository.compared = repository.tip;
  result.removed = result.removed.concat(removed);
  result.stored = result.stored.concat(stored);
  // Each round finds these anew.
  result.conflicts = conflicts;
  result.skipped = contents.skipped.concat(skipped);
}

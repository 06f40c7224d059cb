// One sync: look at the remote's ref, take what is new, push what it lacks, and begin again if another push came first.
import { Failure } from "../base/failure";
import { formatOfId, listTree } from "../git/bare";
import type { Checkout } from "../git/checkout";
import { fetchTip, listRemoteRefs, pushCommit, type Connection } from "../git/transport";
import { readCatalog, type Catalog } from "../store/catalog";
import type { Store } from "../store/layout";
import { readWorktreeFolders } from "../store/record-folders";
import type { Arrivals } from "./arrivals";
import { cameWithGit } from "./committed-records";
import { REF_FOLDER } from "./identity";
import { reasonToAsk, rememberRemote, type ReasonToAsk, type SyncedRef } from "./known-remotes";
import { emptyRepository, type PrivateRepository } from "./private-repository";
import { checkProject } from "./project-mark";
import { receiveOwnMarkers, receiveRecords, receiveTeammateMarkers } from "./receive";
import { emptyContents, namesWithIds, readLayout } from "./ref-layout";
import type { Progress, Round } from "./round";
import { isEmpty, prepareCommit, type Outgoing } from "./send";

export interface Exchange {
  checkout: Checkout;
  store: Store;
  /** `store` first. */
  worktrees: readonly Store[];
  repository: PrivateRepository;
  connection: Omit<Connection, "onProgress">;
  place: SyncedRef;
  /** Whose ref it is, when it is not the user's own. Nothing is pushed then. */
  teammate: string | undefined;
  dryRun: boolean;
  allowSecrets: boolean;
  now: () => number;
  progress: Progress;
  approve: (whyAsk: ReasonToAsk) => boolean;
  /** Called while the records that another machine forgot can still be read. */
  beforeForgetting: (catalog: Catalog, names: string[]) => void;
}

export interface Exchanged extends Pick<Arrivals, "stored" | "conflicts" | "skipped"> {
  /** The identities on the remote. */
  refs: string[];
  /** The records that markers removed here. */
  removed: string[];
  outgoing: Outgoing | undefined;
  /** Why `outgoing` needed a yes that it did not get, or in a dry run would need one. */
  whyAsk: ReasonToAsk | undefined;
}

/** Each lost race is another machine's won one, so this many machines can sync at the same moment. */
const MAX_ROUNDS = 40;
const MAX_ROUNDS_WITHOUT_CHANGE = 5;

export async function exchangeRecords(exchange: Exchange): Promise<Exchanged> {
  const { checkout, store, worktrees, repository, place, allowSecrets } = exchange;
  const result: Exchanged = {
    ...{ refs: [], stored: [], conflicts: [], skipped: [], removed: [] },
    ...{ outgoing: undefined, whyAsk: undefined },
  };
  const settled = new Set<ReasonToAsk>();
  let refs = await listRefs(exchange);
  for (let count = 1, unchanged = 0; count <= MAX_ROUNDS; count++) {
    result.refs = [...refs.keys()];
    const round = await beginRound(exchange, refs);
    const newRoots = checkProject(checkout, place, round);
    await receive(exchange, round, result);
    if (exchange.teammate !== undefined) return result;

    const outgoing = await prepareCommit(round, {
      ...{ now: exchange.now(), allowSecrets, newRoots },
      cameWithGit: () => cameWithGit(checkout.git, worktrees),
    });
    const { commit } = outgoing;
    result.outgoing = outgoing;
    const whyAsk = isEmpty(outgoing) ? undefined : reasonToAsk(store, place, repository.tip !== undefined);
    if (commit === undefined) return { ...result, whyAsk };
    if (whyAsk && !settled.has(whyAsk) && !exchange.approve(whyAsk)) return { ...result, whyAsk };
    if (whyAsk) settled.add(whyAsk);
    rememberRemote(store, place, "approved");

    const parent = repository.tip;
    const push = await pushCommit(connect(exchange, "sending"), place.ref, commit, parent);
    if (push.kind !== "pushed") {
      // A random pause keeps the losers of one race from meeting in the next.
      await new Promise((wake) => setTimeout(wake, Math.random() * Math.min(50 * count, 500)));
      refs = await listRefs(exchange).catch(() => Promise.reject(push.failure));
    }
    // The answer to a push that went through can be lost on its way.
    if (push.kind === "pushed" || refs.get(place.ref) === commit) {
      if (repository.compared === parent) repository.compared = commit;
      repository.tip = commit;
      rememberRemote(store, place, "seen");
      return result;
    }
    if (refs.get(place.ref) !== parent) continue;
    if (push.kind === "failed" || ++unchanged === MAX_ROUNDS_WITHOUT_CHANGE) {
      repository.isDamaged = true;
      throw push.failure;
    }
    if (push.kind === "other_format")
      emptyRepository(store, repository, repository.format === "sha1" ? "sha256" : "sha1");
  }
  throw new Failure("remote_failed", `other machines pushed to ${place.remote} first, ${MAX_ROUNDS} times in a row`, {
    hint: "nothing is lost; sync again",
  });
}

function connect({ connection, progress }: Exchange, activity: string): Connection {
  return { ...connection, onProgress: (percent) => progress(activity, percent) };
}

function listRefs(exchange: Exchange): Promise<Map<string, string>> {
  return listRemoteRefs(connect(exchange, `waiting for ${exchange.place.remote}`), REF_FOLDER);
}

async function beginRound(exchange: Exchange, refs: ReadonlyMap<string, string>): Promise<Round> {
  const { store, worktrees, repository, place, connection, dryRun, progress } = exchange;
  const { git } = connection;
  const [anyId] = refs.values();
  const format = anyId === undefined ? repository.format : formatOfId(anyId);
  if (format !== repository.format) emptyRepository(store, repository, format);

  let tip = refs.get(place.ref);
  const wasSpoilt = repository.isDamaged;
  // Until we have seen what came, it may be half a pack or a forgotten record.
  repository.isDamaged = true;
  if (tip !== undefined && tip !== repository.tip) tip = await fetchTip(connect(exchange, "fetching"), place.ref);
  // Nothing of a deleted ref may find its way back.
  if (tip === undefined && repository.tip !== undefined) emptyRepository(store, repository, format);
  repository.tip = tip;
  const contents = tip === undefined ? emptyContents() : readLayout(place.ref, listTree(git, tip));

  const catalog = readCatalog(store);
  catalog.folders.push(...worktrees.slice(1).flatMap(readWorktreeFolders));
  repository.isDamaged = wasSpoilt || namesWithIds(contents, catalog.forgotten).length > 0;
  return { git, repository, contents, catalog, dryRun, progress };
}

async function receive(
  { store, worktrees, place, teammate, beforeForgetting }: Exchange,
  round: Round,
  result: Exchanged,
): Promise<void> {
  const { repository, contents, dryRun } = round;
  if (teammate === undefined && !dryRun && repository.tip !== undefined) rememberRemote(store, place, "seen");
  const removed =
    teammate === undefined
      ? receiveOwnMarkers(round, worktrees, beforeForgetting)
      : receiveTeammateMarkers(round, teammate);
  const source = teammate === undefined ? { origin: "synced" as const } : { origin: "teammate" as const, teammate };
  const { stored, conflicts, skipped } = await receiveRecords(round, source);
  if (conflicts.length + skipped.length === 0) repository.compared = repository.tip;
  result.removed = result.removed.concat(removed);
  result.stored = result.stored.concat(stored);
  // Each round finds these anew.
  result.conflicts = conflicts;
  result.skipped = contents.skipped.concat(skipped);
}

// The records of one identity: take what is new in its ref, and push what that lacks.
import { join } from "node:path";
import { Failure } from "../base/failure";
import { blobSizes, changedPaths, dumpBlobs, listTree } from "../git/bare";
import { fileNames, readCatalog } from "../store/catalog";
import { idOfName, MAX_RECORD_BYTES } from "../store/record";
import { removeCopies } from "../store/remove";
import { markForgotten } from "../store/vault";
import { readRange, removeFile } from "../system/files";
import { forgetSteps } from "../work/expire";
import { readWorkAsStored, threadOf } from "../work/read";
import { settledFolders, skipped, takeIn, TOO_LARGE_FLAW, type Arrivals, type Item, type Source } from "./items";
import { exchangeRef, placesOf, type OpenRemote, type RefStep } from "./open-remote";
import { withScratchFile } from "./private-repository";
import {
  checkProject,
  emptyContents,
  isEmpty,
  namesWithIds,
  prepareCommit,
  readLayout,
  type Outgoing,
  type Round,
} from "./records-ref";
import {
  identityOf,
  keepMarkers,
  markedBy,
  markTravelledTurns,
  readMarkers,
  reasonToAsk,
  rememberRemote,
  type Identity,
  type ReasonToAsk,
  type SyncedRef,
} from "./refs";

export interface Exchange {
  identity: Identity;
  /** Set, to `identity`, when the refs are a teammate's. Nothing is pushed to those. */
  teammate?: Identity;
  onlyReceives?: boolean;
  allowSecrets?: boolean;
  /** Also send each open thread's newest snapshot, and with `chat` what was said in it. */
  code?: boolean;
  chat?: boolean;
}

export interface Exchanged extends Pick<Arrivals, "stored" | "conflicts" | "skipped"> {
  place: SyncedRef;
  /** The records that markers removed here. */
  removed: string[];
  /** The forgotten records that were taken out of the remote. */
  withdrawn: string[];
  markers: string[];
  outgoing?: Outgoing;
  /** Why `outgoing` needed a yes that it did not get, or in a dry run would need one. */
  whyAsk?: ReasonToAsk;
}

export async function exchangeRecords(open: OpenRemote, exchange: Exchange): Promise<Exchanged> {
  const [place, other] = placesOf(open, exchange.identity, "handovers");
  // The other spelling is from before or after `--as-branch`: it is read and cleared, but gets no new record.
  const older = open.refs.has(other.ref) ? await exchangeAt(open, exchange, other, true) : undefined;
  const result = await exchangeAt(open, exchange, place, false);
  if (!older) return result;
  for (const key of ["stored", "removed", "withdrawn", "conflicts", "markers"] as const) {
    result[key] = [...new Set([...older[key], ...result[key]])];
  }
  return { ...result, skipped: [...older.skipped, ...result.skipped] };
}

async function exchangeAt(
  open: OpenRemote,
  exchange: Exchange,
  place: SyncedRef,
  onlyTakesAway: boolean,
): Promise<Exchanged> {
  const { store, dryRun } = open;
  const { teammate, allowSecrets = false } = exchange;
  const result: Exchanged = { place, stored: [], conflicts: [], skipped: [], removed: [], withdrawn: [], markers: [] };
  const step: RefStep = async (git, repository) => {
    const { tip } = repository;
    const contents = tip === undefined ? emptyContents() : readLayout(place.ref, listTree(git, tip));
    const catalog = readCatalog(store);
    if (namesWithIds(contents, catalog.forgotten).length > 0) repository.isDamaged = true;
    const round: Round = { open, place, git, repository, contents, catalog };
    const newRoots = checkProject(round);
    if (!teammate && !dryRun && tip !== undefined) rememberRemote(store, place, "seen");

    const removed = teammate ? receiveTeammateMarkers(round, teammate) : receiveOwnMarkers(round);
    const source: Source = teammate ? { origin: "teammate", teammate: teammate.name } : { origin: "synced" };
    const { stored, conflicts, skipped } = await receiveRecords(round, source);
    if (conflicts.length + skipped.length === 0) repository.compared = tip;
    result.removed = result.removed.concat(removed);
    result.stored = result.stored.concat(stored);
    // Each round finds these anew.
    result.conflicts = conflicts;
    result.skipped = contents.skipped.concat(skipped);
    result.markers = [...contents.markers];
    if (teammate || exchange.onlyReceives) return undefined;

    // Only this ref says which project the code is of, so it is made even for work that has no note.
    const isNeeded = exchange.code === true && tip === undefined;
    result.outgoing = await prepareCommit(round, { allowSecrets, onlyTakesAway, newRoots, isNeeded });
    result.withdrawn = result.outgoing.withdrawn;
    if (dryRun && !isEmpty(result.outgoing)) result.whyAsk = reasonToAsk(store, place, tip !== undefined);
    return result.outgoing.commit;
  };
  const whyAsk = await exchangeRef(open, place, step, { onlyTakesAway: () => onlyTakesAway }).catch(
    (error: unknown) => {
      // A ref that is no longer in use may be closed to all pushes. That is reported, and must not stop the one in use.
      if (!onlyTakesAway || !open.notPurged.includes(place)) throw error;
    },
  );
  return whyAsk ? { ...result, withdrawn: [], whyAsk } : result;
}

/** One small blob under very many names could otherwise fill the disk. */
const MAX_BYTES_A_SYNC = 2 * 2 ** 30;

/** Obeys the markers of the user's other machines, and returns the ids of the records that this removes here. */
function receiveOwnMarkers({ open, catalog, contents, repository }: Round): string[] {
  const { dryRun, worktrees } = open;
  const { store, forgotten } = catalog;
  const known = readMarkers(store);
  if (known.size + contents.markers.size === 0) return [];
  const fresh = [...contents.markers].filter((marker) => !known.has(marker));
  const isMarked = markedBy([...known, ...fresh]);
  const isToForget = (name: string): boolean => !forgotten.has(idOfName(name)) && isMarked(idOfName(name));
  // Where both sides have the same markers, whoever pushed the last has cleared the ref: its names need no hashing.
  const isRefClear = fresh.length === 0 && known.size === contents.markers.size;
  const held = [...fileNames(catalog)].filter(
    (name) => !(isRefClear && contents.records.has(name)) && isToForget(name),
  );
  const inRef = isRefClear ? [] : [...contents.records.keys()].filter(isToForget);
  if (inRef.length > 0) repository.isDamaged = true;

  const ids = [...held, ...inRef].map(idOfName);
  if (!dryRun && held.length > 0) {
    // Their threads' turns may repeat them, and go while the records still say which those are.
    const work = readWorkAsStored(open);
    const threads = work.records.flatMap((step) => (held.includes(step.entry.name) ? threadOf(work, step) : []));
    markTravelledTurns(work, threads);
    forgetSteps(work, threads, new Set());
  }
  for (const id of ids) forgotten.add(id);
  if (!dryRun) {
    if (ids.length > 0) markForgotten(store, ids);
    keepMarkers(store, fresh);
    // All of them, because a sync may have been killed between the marking and this.
    if (contents.markers.size > 0 || held.length > 0)
      removeCopies(store, worktrees, new Set([...forgotten].filter(isMarked)));
  }
  return held.map(idOfName);
}

/** A teammate's markers reach no further than the copies that were taken from that teammate. */
function receiveTeammateMarkers({ open, catalog, contents, repository }: Round, { who }: Identity): string[] {
  const isMarked = markedBy(contents.markers);
  const withdrawn = catalog.folders
    .filter(({ teammate }) => teammate !== undefined && identityOf(teammate).who === who)
    .flatMap(({ path, names }) => names.filter((name) => isMarked(idOfName(name))).map((name) => ({ path, name })));
  if (withdrawn.length > 0) repository.isDamaged = true;
  if (!open.dryRun) for (const { path, name } of withdrawn) removeFile(join(path, name));
  return withdrawn.map(({ name }) => idOfName(name));
}

/** Stores the remote's records that are not here, and compares the others unless an earlier sync has. */
async function receiveRecords(round: Round, source: Source): Promise<Arrivals> {
  const { open, git, catalog, repository } = round;
  const wanted = wantedRecords(round, source);
  if (wanted.length === 0) return takeIn(catalog, source, []);
  const sizes = blobSizes(git, wanted.map(idOf));
  const sized = wanted.map((record, index) => ({ ...record, size: sizes[index] ?? Infinity }));
  const fitting = sized.filter(({ size }) => size <= MAX_RECORD_BYTES);
  if (fitting.reduce((total, { size }) => total + size, 0) > MAX_BYTES_A_SYNC) {
    throw new Failure("bad_export", "the remote's ref holds more than 2 GiB of records; none was taken from it", {
      hint: "have its owner forget records, or carry those that you need with `majordomus export`",
    });
  }

  const arrivals = await withScratchFile(repository, (writing, reading) => {
    if (fitting.length > 0) dumpBlobs(git, fitting.map(idOf), writing);
    function* items(): Generator<Item, void> {
      let offset = 0;
      for (const [index, { name, size }] of fitting.entries()) {
        open.progress("storing records", (100 * index) / fitting.length);
        yield { name, bytes: readRange(reading, offset + 1, size) };
        offset += size + 2;
      }
    }
    return takeIn(catalog, source, items(), open.dryRun);
  });
  const tooLarge = sized.filter(({ size }) => size > MAX_RECORD_BYTES).map(({ name }) => skipped(name, TOO_LARGE_FLAW));
  return { ...arrivals, skipped: [...arrivals.skipped, ...tooLarge] };
}

function idOf({ id }: { id: string }): string {
  return id;
}

function wantedRecords({ git, catalog, contents, repository }: Round, source: Source): { name: string; id: string }[] {
  const { tip, compared } = repository;
  const changed = tip && compared && tip !== compared ? changedPaths(git, compared, tip) : undefined;
  const folders = compared === undefined ? [] : settledFolders(catalog, source);
  const settled = new Set(folders.flatMap(({ names }) => names));
  const isMarked = markedBy(contents.markers);
  const wanted: { name: string; id: string }[] = [];
  contents.records.forEach(({ path, id }, name) => {
    if (settled.has(name) && !changed?.has(path)) return;
    if (!catalog.forgotten.has(idOfName(name)) && !isMarked(idOfName(name))) wanted.push({ name, id });
  });
  return wanted;
}

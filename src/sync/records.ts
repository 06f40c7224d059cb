// The records' ref: `version`, `records/<fan>/<name>`, and the empty `forgotten/<marker>` and `roots/<commit>`.
import { basename, join } from "node:path";
import { Failure } from "../base/failure";
import { counted } from "../base/text";
import { isObjectId } from "../base/tree-state";
import { remembering } from "../base/world";
import { blobSizes, changedPaths, refTooLarge, type TreeEdit } from "../git/bare";
import { knownCommits } from "../git/commits";
import { rootCommits } from "../git/snapshot-commits";
import { readObjects, type TreeEntry } from "../git/trees";
import { fileNames, openRecord, readCatalog, type Catalog } from "../store/catalog";
import { namedInLedger } from "../store/ledger";
import { idOfName, isRecordName, MAX_RECORD_BYTES } from "../store/record";
import { removeCopies } from "../store/remove";
import { markForgotten } from "../store/vault";
import { shownPath } from "../store/workspace";
import { removeFile } from "../system/files";
import { forgetSteps } from "../work/expire";
import { readWorkAsStored, threadOf } from "../work/read";
import { addTo, CLEAN_MESSAGE, exchangeRefs, type Exchange, type Round, type Update } from "./exchange";
import {
  findSecrets,
  flawOf,
  isSafeName,
  settledFolders,
  skipped,
  takeIn,
  TOO_LARGE_FLAW,
  type Item,
  type Skipped,
  type Source,
} from "./items";
import {
  identityOf,
  isMarker,
  keepMarkers,
  markedBy,
  markerOf,
  markTravelledTurns,
  readMarkers,
  rememberRemote,
  type Identity,
} from "./refs";

const EMPTY = Buffer.alloc(0);
/** Nearly every entry passes this one test, which costs far less than the general ones. */
const USUAL_PATH = /^records\/(..)\/[\w.-]{1,108}\1[0-9a-f]{14}\.md$/;
const MAX_ROOTS = 100;
/** One small blob under very many names could otherwise fill the disk. */
const MAX_BYTES_A_SYNC = 2 * 2 ** 30;
const BATCH_BYTES = 32 * 2 ** 20;

interface Layout {
  /** By file name. */
  records: Map<string, TreeEntry>;
  markers: Set<string>;
  /** Root commits of the project whose records these are. */
  roots: string[];
  /** Entries that are none of these. They stay in the tree. */
  skipped: Skipped[];
}

/** Both sides in one round: the remote's, and ours with every worktree's store. */
type Sides = Round & Layout & { catalog: Catalog };

/** Fanned out by the random suffix, so that a new record rewrites one small tree. */
export function recordPath(name: string): string {
  return `records/${isRecordName(name) ? name.slice(-19, -17) : "other"}/${name}`;
}

export function readLayout(entries: readonly TreeEntry[]): Layout {
  const layout: Layout = { records: new Map(), markers: new Set(), roots: [], skipped: [] };
  for (const entry of entries.filter(({ path }) => path !== "version")) {
    const { path, mode } = entry;
    const name = path.slice(path.lastIndexOf("/") + 1);
    if (mode === "100644" && USUAL_PATH.test(path) && isRecordName(name)) layout.records.set(name, entry);
    else if (mode !== "100644") layout.skipped.push(skipped(path, "not a plain file"));
    else if (!isSafeName(name)) layout.skipped.push(skipped(path, "not a safe file name"));
    else if (path === recordPath(name)) layout.records.set(name, entry);
    else if (path === `forgotten/${name}` && isMarker(name)) layout.markers.add(name);
    else if (path === `roots/${name}` && isObjectId(name)) layout.roots.push(name);
    else layout.skipped.push(skipped(path, "not where a record belongs"));
  }
  return layout;
}

export function exchangeRecords(exchange: Exchange): Promise<void> {
  const { store, dryRun, teammate, result } = exchange;
  return exchangeRefs(exchange, "handovers", result, async (round) => {
    const sides: Sides = { ...round, ...readLayout(round.entries), catalog: readCatalog(store) };
    const isRootKnown = checkProject(exchange, sides);
    if (!teammate && !dryRun && round.tip) rememberRemote(store, round.place, { seen: true });
    for (const marker of sides.markers) exchange.markers.add(marker);

    const removed = teammate ? obeyTeammate(exchange, sides, teammate) : obeyMarkers(exchange, sides);
    const source: Source = teammate ? { origin: "teammate", teammate: teammate.name } : { origin: "synced" };
    const arrivals = takeIn(sides.catalog, source, readWanted(exchange, sides, source), dryRun);
    addTo(result.forgotten_received, removed);
    addTo(result.received, arrivals.stored);
    addTo(result.conflicts, arrivals.conflicts);
    addTo(result.skipped, [...sides.skipped, ...arrivals.skipped]);

    const forgotten = [...sides.catalog.forgotten].flatMap((id) =>
      [id, `${id}.md`].filter((name) => sides.records.has(name) && idOfName(name) === id),
    );
    if (forgotten.length + removed.length + arrivals.conflicts.length > 0) round.repository.home = undefined;
    return exchange.onlyReceives ? undefined : updateOf(exchange, sides, forgotten, isRootKnown);
  });
}

/**
 * A ref is named after a person, so two projects that sync to one remote would meet in it. This refuses one whose root
 * commits are surely another project's, and tells whether it names one of ours already.
 */
function checkProject({ checkout }: Exchange, { place, roots, records, catalog }: Sides): boolean {
  if (knownCommits(checkout.git, roots).size > 0) return true;
  // A history that was rewritten has new roots, and the same records.
  const sharesRecord = catalog.folders
    .filter(({ origin }) => origin === "written" || origin === "synced" || origin === "teammate")
    .some(({ names }) => names.some((name) => isRecordName(name) && records.has(name)));
  if (roots.length === 0 || sharesRecord || rootCommits(checkout).length === 0) return false;
  throw new Failure("other_repository", `${place.ref} on ${place.remote} holds the records of another project`, {
    causes: ["this repository has none of that project's root commits; nothing was taken or sent"],
    hint: "give each project a remote of its own; if this one's history was rewritten, delete that ref and sync again",
  });
}

/** Forgets what the user's other machines have, and returns the ids of the records that this removes here. */
function obeyMarkers(exchange: Exchange, { catalog, records, markers }: Sides): string[] {
  const { store, forgotten } = catalog;
  const known = readMarkers(store);
  const fresh = [...markers].filter((marker) => !known.has(marker));
  // Where both sides have the same markers, each has been cleared, and no name needs hashing.
  if (fresh.length === 0 && known.size === markers.size) return [];
  const isMarked = markedBy([...known, ...fresh]);
  const toForget = (names: string[]): string[] =>
    names.map(idOfName).filter((id) => !forgotten.has(id) && isMarked(id));
  const held = toForget(fileNames(catalog));
  const ids = [...held, ...toForget([...records.keys()])];
  for (const id of ids) forgotten.add(id);
  if (exchange.dryRun) return held;

  if (held.length > 0) {
    // Their threads' turns may repeat them, and go while the records still say which those are.
    const work = readWorkAsStored(exchange);
    const threads = work.records.flatMap((step) => (held.includes(step.id) ? threadOf(work, step) : []));
    markTravelledTurns(work, threads);
    forgetSteps(work, threads, new Set());
  }
  if (ids.length > 0) markForgotten(store, ids);
  removeCopies(store, exchange.worktrees, new Set([...forgotten].filter(isMarked)));
  // Last, so that a sync which is killed before this does it all again.
  keepMarkers(store, fresh);
  return held;
}

/** A teammate's markers reach no further than the copies that were taken from that teammate. */
function obeyTeammate({ dryRun }: Exchange, { catalog, markers }: Sides, { who }: Identity): string[] {
  const isMarked = markedBy(markers);
  const files = catalog.folders
    .filter(({ teammate }) => teammate !== undefined && identityOf(teammate).who === who)
    .flatMap(({ path, names }) => names.flatMap((name) => (isMarked(idOfName(name)) ? join(path, name) : [])));
  if (!dryRun) files.forEach(removeFile);
  return files.map((file) => idOfName(basename(file)));
}

/** The remote's records that are not here, and those that no earlier sync has compared. One too large is `skipped`. */
function* readWanted({ progress }: Exchange, sides: Sides, source: Source): Generator<Item, void> {
  const { git, tip, repository, catalog } = sides;
  const { known } = repository;
  const changed = tip && known && tip.id !== known ? changedPaths(git, known, tip.id) : undefined;
  const settled = new Set(known === undefined ? [] : settledFolders(catalog, source).flatMap(({ names }) => names));
  const isMarked = markedBy(sides.markers);
  const wanted: [name: string, id: string][] = [];
  sides.records.forEach(({ path, id }, name) => {
    if ((!settled.has(name) || changed?.has(path)) && !isMarked(idOfName(name))) wanted.push([name, id]);
  });
  const ids = wanted.map(([, id]) => id);
  const sizes = blobSizes(git, ids);
  const fits = (_: unknown, index: number): boolean => (sizes[index] ?? Infinity) <= MAX_RECORD_BYTES;
  if (sizes.filter(fits).reduce((total, size) => total + size, 0) > MAX_BYTES_A_SYNC) throw refTooLarge();

  let batch = new Map<string, Buffer>();
  for (const [index, [name, id]] of wanted.entries()) {
    progress?.("storing records", (100 * index) / wanted.length);
    const rest = batch.has(id) || !fits(id, index) ? [] : ids.filter((each, at) => at >= index && fits(each, at));
    if (rest.length > 0) batch = readObjects(git, rest, BATCH_BYTES);
    const bytes = batch.get(id);
    if (bytes) yield { name, bytes };
    else sides.skipped.push(skipped(name, `damaged, or ${TOO_LARGE_FLAW}`));
  }
}

/** What the ref lacks of the user's records and markers. `forgotten` are the names of those that are to leave it. */
async function updateOf(exchange: Exchange, sides: Sides, forgotten: string[], isRootKnown: boolean): Promise<Update> {
  const { store, checkout, code } = exchange;
  const { isInUse, tip, markers } = sides;
  const withdrawn = forgotten.map(idOfName);
  const known = [...readMarkers(store)];
  const isMarked = markedBy([...known, ...markers]);
  const newMarkers = [
    ...known.filter((marker) => !markers.has(marker) && (isInUse || withdrawn.length > 0)),
    // A record that was forgotten as a teammate's has no marker, until it turns up in one's own ref.
    ...withdrawn.filter((id) => !isMarked(id)).map((id) => markerOf(id)),
  ];
  const items = isInUse ? await leavingRecords(exchange, sides, isMarked) : [];
  const changes: TreeEdit[] = [
    ...forgotten.map((name): TreeEdit => [recordPath(name), undefined]),
    ...newMarkers.map((marker): TreeEdit => [`forgotten/${marker}`, EMPTY]),
    ...items.map(({ name, bytes }): TreeEdit => [recordPath(name), bytes]),
  ];
  // Only this ref says which project the code is of, so it is made even for work that has no note.
  const isNeeded = changes.length > 0 || (!tip && code === true);
  const roots = isNeeded && !isRootKnown ? rootCommits(checkout).slice(-MAX_ROOTS) : [];
  for (const root of roots) changes.push([`roots/${root}`, EMPTY]);

  // Markers mean that a record may once have left the tree, and still be in its history.
  const wasUnpurged = markers.size > 0 && tip?.hasParent === true && tip.message !== CLEAN_MESSAGE;
  const forgets = newMarkers.length > 0 ? ` and ${counted(newMarkers.length, "forget")}` : "";
  return {
    changes,
    sent: items.map(({ name }) => idOfName(name)),
    withdrawn,
    dropsHistory: withdrawn.length > 0 || wasUnpurged,
    gives: isInUse && isNeeded ? counted(items.length, "record") + forgets : undefined,
  };
}

/** The bytes that were checked are the bytes that are sent: each record is read once. */
async function leavingRecords(
  { store, worktrees, allowSecrets, progress, result, heads }: Exchange,
  { catalog, records }: Sides,
  isMarked: (id: string) => boolean,
): Promise<Item[]> {
  const isOwn = (origin = "written"): boolean => origin === "written" || origin === "synced";
  const folders = catalog.folders.filter(({ origin }) => isOwn(origin));
  const names = fileNames({ folders }).filter((name) => !records.has(name) && !isMarked(idOfName(name)));
  const namedBy = remembering(namedInLedger);
  // A ledger that git tracks may have come with the record, and cannot vouch for it.
  const isVouchedFor = (name: string): boolean =>
    !catalog.isCommitted(basename(store.ledger)) && worktrees.some((holder) => namedBy(holder).has(name));
  const items: Item[] = [];
  for (const [index, name] of names.entries()) {
    progress?.("checking records", (100 * index) / names.length);
    const opened = openRecord(catalog, name);
    if (!opened || !isOwn(opened.record.origin)) continue;
    const { id, file, origin, header } = opened.record;
    const [item, path] = [{ name, bytes: opened.content.bytes }, shownPath(store, file)];
    // Where two clones have one path, as containers do, the header of a teammate's record passes for one's own.
    const isForeign = origin === "written" && catalog.isCommitted(name) && !isVouchedFor(name);
    const flaw = isForeign ? "git tracks it, and no ledger here says that it is yours" : flawOf(item);
    const hits = flaw !== undefined || allowSecrets ? [] : await findSecrets(id, [[path, item.bytes]]);
    addTo(result.held_back, hits);
    if (flaw !== undefined) store.warn(`${path} is not sent: ${flaw}`);
    if (flaw !== undefined || hits.length > 0) continue;
    items.push(item);
    heads.add(header.head);
  }
  return items;
}

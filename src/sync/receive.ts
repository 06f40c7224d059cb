import { join } from "node:path";
import { Failure } from "../base/failure";
import { blobSizes, changedPaths, dumpBlobs } from "../git/bare";
import { fileNames, type Catalog } from "../store/catalog";
import type { Store } from "../store/layout";
import { idOfName, MAX_RECORD_BYTES } from "../store/record";
import { removeCopies } from "../store/remove";
import { markForgotten } from "../store/vault";
import { removeFile } from "../store/write-files";
import { readRange } from "../system/files";
import { settledFolders, takeIn, type Arrivals, type Source } from "./arrivals";
import { identityOf, type Identity } from "./identity";
import { skipped, TOO_LARGE_FLAW, type Item } from "./item";
import { keepMarkers, markedBy, readMarkers } from "./markers";
import { withScratchFile } from "./private-repository";
import type { Round } from "./round";

/** One small blob under very many names could otherwise fill the disk. */
const MAX_BYTES_A_SYNC = 2 * 2 ** 30;

/** Obeys the markers of the user's other machines, and returns the ids of the records that this removes here. */
export function receiveOwnMarkers(
  { catalog, contents, repository, dryRun }: Round,
  worktrees: readonly Store[],
  beforeForgetting: (catalog: Catalog, names: string[]) => void,
): string[] {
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
  if (!dryRun && held.length > 0) beforeForgetting(catalog, held);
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
export function receiveTeammateMarkers({ catalog, contents, repository, dryRun }: Round, { who }: Identity): string[] {
  const isMarked = markedBy(contents.markers);
  const withdrawn = catalog.folders
    .filter(({ teammate }) => teammate !== undefined && identityOf(teammate).who === who)
    .flatMap(({ path, names }) => names.filter((name) => isMarked(idOfName(name))).map((name) => ({ path, name })));
  if (withdrawn.length > 0) repository.isDamaged = true;
  if (!dryRun) for (const { path, name } of withdrawn) removeFile(join(path, name));
  return withdrawn.map(({ name }) => idOfName(name));
}

/** Stores the remote's records that are not here, and compares the others unless an earlier sync has. */
export async function receiveRecords(round: Round, source: Source): Promise<Arrivals> {
  const { git, catalog, repository, progress } = round;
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
        progress("storing records", (100 * index) / fitting.length);
        yield { name, bytes: readRange(reading, offset + 1, size) };
        offset += size + 2;
      }
    }
    return takeIn(catalog, source, items(), round.dryRun);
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

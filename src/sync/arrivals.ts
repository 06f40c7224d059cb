// The one door through which imported and synced records enter the vault.
import { join } from "node:path";
import type { Origin } from "../base/results";
import { openRecord, readRecordFile, type Catalog } from "../store/catalog";
import { idOfName, MAX_RECORD_BYTES, suffixOfId } from "../store/record";
import {
  folderHolds,
  putInVault,
  teammateFolder,
  vaultFolder,
  type RecordFolder,
  type VaultItem,
} from "../store/vault";
import { readPlainFile, removeFile } from "../system/files";
import { flawOf, skipped, type Item, type Skipped } from "./item";
import { derivedSuffix, markedBy, readMarkers } from "./markers";

export type Source = { origin: "synced" | "imported" } | { origin: "teammate"; teammate: string };

/** What became of the items. All but `skipped` are ids. */
export interface Arrivals {
  stored: string[];
  alreadyHere: string[];
  forgotten: string[];
  /** The name is taken by other bytes. */
  conflicts: string[];
  skipped: Skipped[];
}

/** A record that comes again by a way that says more for it is stored again: a teammate's may turn out to be one's own. */
const TRUST: Record<Origin, number> = { written: 4, synced: 3, imported: 2, copied: 1, teammate: 0 };

/** The folders on which a record has nothing to gain by coming from this source. */
export function settledFolders({ folders }: Catalog, source: Source): RecordFolder[] {
  return folders.filter(({ origin }) => origin !== undefined && TRUST[origin] >= TRUST[source.origin]);
}

/** Checks each item and stores those that are new. Reads `items` one at a time. */
export function takeIn(catalog: Catalog, source: Source, items: Iterable<Item>, dryRun = false): Arrivals {
  const { store } = catalog;
  const arrivals: Arrivals = { stored: [], alreadyHere: [], forgotten: [], conflicts: [], skipped: [] };
  const offered: string[] = [];
  const isMarked = markedBy(readMarkers(store));
  const renamedCopyOf = renamedCopyFinder(catalog, source);
  const renamedCopies = new Map<string, string>();
  function* newItems(): Generator<VaultItem, void> {
    for (const item of items) {
      const flaw = flawOf(item);
      if (flaw !== undefined) {
        arrivals.skipped.push(skipped(item.name, flaw));
        continue;
      }
      const verdict = isMarked(idOfName(item.name)) ? "forgotten" : judge(catalog, source, item);
      if (verdict !== "stored") arrivals[verdict].push(idOfName(item.name));
      else if (offered.push(item.name) && !dryRun) {
        const copy = renamedCopyOf(item);
        if (copy) renamedCopies.set(item.name, copy);
        yield item;
      }
    }
  }
  const folder =
    source.origin === "teammate" ? teammateFolder(store, source.teammate) : vaultFolder(store, source.origin);
  const linked = new Set(putInVault(store, folder, newItems()));
  for (const [name, file] of renamedCopies) if (linked.has(name)) removeFile(file);
  // What was not linked, another process has stored or forgotten in the meantime.
  for (const name of offered) arrivals[dryRun || linked.has(name) ? "stored" : "alreadyHere"].push(idOfName(name));
  return arrivals;
}

/** Finds the copy of an item that was imported under a derived id. The item takes its place. */
function renamedCopyFinder({ folders }: Catalog, source: Source): (item: Item) => string | undefined {
  const folder = folders.find(({ origin }) => origin === "imported");
  if (!folder || folder.names.length === 0 || source.origin === "teammate") return () => undefined;
  const bySuffix = new Map(folder.names.map((name) => [suffixOfId(idOfName(name)), name]));
  return ({ name, bytes }) => {
    const copy = bySuffix.get(derivedSuffix(bytes));
    if (copy === undefined || copy === name) return undefined;
    const file = join(folder.path, copy);
    const held = readRecordFile(file);
    return held.kind === "record" && held.bytes.equals(bytes) ? file : undefined;
  };
}

function judge(catalog: Catalog, source: Source, { name, bytes }: Item): Exclude<keyof Arrivals, "skipped"> {
  if (catalog.forgotten.has(idOfName(name))) return "forgotten";
  // A teammate must not be able to keep one's own record out by taking its name.
  const folders = catalog.folders.filter(
    (folder) => folderHolds(folder, name) && !(source.origin === "synced" && folder.origin === "teammate"),
  );
  const [first] = folders;
  const held = first && readPlainFile(join(first.path, name), MAX_RECORD_BYTES);
  if (!held || held.kind === "absent") return "stored";
  if (held.kind !== "read" || !held.bytes.equals(bytes)) return "conflicts";
  const origin = first.origin ?? openRecord({ ...catalog, folders }, name)?.record.origin ?? "copied";
  return TRUST[origin] >= TRUST[source.origin] ? "alreadyHere" : "stored";
}

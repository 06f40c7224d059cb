import type { Failure } from "../base/failure";
import type { World } from "../base/world";
import { readCatalog } from "../store/catalog";
import { takeIn } from "../transfer/arrivals";
import { bareRecordItem, looksLikeRecord } from "../transfer/bare-record";
import { MAX_EXPORT_BYTES, parseExport } from "../transfer/export-file";
import type { Skipped } from "../transfer/item";
import { refreshIndex } from "./threads/gather";
import { arrivalFailures } from "./transfer-failures";
import { openWorkspace } from "./workspace";

export interface ImportOptions {
  /** A bare record's name is the name of its file. */
  fileName: string;
  /** Gives the input, and need not go further than one byte past `limit`. */
  read: (limit: number) => Buffer;
}

export interface Imported {
  imported: string[];
  already_here: string[];
  /** Forgotten here, and so not taken. */
  forgotten: string[];
  conflicts: string[];
  skipped: Skipped[];
}

export function importRecords(world: World, options: ImportOptions): { result: Imported; failures: Failure[] } {
  const workspace = openWorkspace(world);
  const input = options.read(MAX_EXPORT_BYTES);
  const catalog = readCatalog(workspace.store);
  const offer = looksLikeRecord(input)
    ? { items: [bareRecordItem(catalog, options.fileName, input)], skipped: [] }
    : parseExport(input);
  const { stored, alreadyHere, forgotten, conflicts, ...rest } = takeIn(catalog, { origin: "imported" }, offer.items);
  if (stored.length > 0) refreshIndex(workspace.store);
  const skipped = [...offer.skipped, ...rest.skipped];
  return {
    result: { imported: stored, already_here: alreadyHere, forgotten, conflicts, skipped },
    failures: arrivalFailures(conflicts, skipped),
  };
}

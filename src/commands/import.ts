import { basename } from "node:path";
import { Failure } from "../base/failure";
import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { refreshIndex } from "../ops/threads/gather";
import { readCatalog } from "../store/catalog";
import { openWorkspace } from "../store/workspace";
import { takeIn } from "../sync/arrivals";
import { bareRecordItem, looksLikeRecord, MAX_EXPORT_BYTES, parseExport } from "../sync/export-file";
import { arrivalFailures, type Skipped } from "../sync/item";
import { asLines, isTerminal, STDIN } from "../system/process";
import type { Invocation, Outcome } from "./command";
import { readInput } from "./input";
import { withFailures } from "./partial-outcome";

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

export function run({ world, cwd, operands: [file = "-"] }: Invocation): Outcome {
  if (file === "-" && isTerminal(STDIN)) {
    throw new Failure("usage", "- reads stdin, which is a terminal", { hint: "pipe an export in, or name its file" });
  }
  const read = (limit: number): Buffer => readInput(cwd, file, limit);
  const { result, failures } = importRecords(world, { fileName: basename(file), read });
  const lines = [
    ...result.imported.map((id) => `imported ${id}`),
    ...result.already_here.map((id) => `already here ${id}`),
    ...result.forgotten.map((id) => `stays forgotten ${id}`),
  ];
  if (lines.length + failures.length === 0) lines.push("The file holds no records.");
  return withFailures("import", { json: result, text: asLines(lines.map(safeLine)), isCommitted: true }, failures);
}

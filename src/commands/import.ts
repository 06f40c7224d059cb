import { basename } from "node:path";
import { Failure } from "../base/failure";
import { safeLine } from "../base/text";
import { readCatalog } from "../store/catalog";
import { refreshIndex } from "../store/record-list";
import { openWorkspace } from "../store/workspace";
import { bareRecordItem, looksLikeRecord, MAX_EXPORT_BYTES, parseExport } from "../sync/export-file";
import { arrivalFailures, takeIn } from "../sync/items";
import { asLines, isTerminal, STDIN } from "../system/process";
import { withFailures, type Invocation, type Outcome } from "./command";
import { readInput } from "./input";

export function run({ world, cwd, operands: [file = "-"] }: Invocation): Outcome {
  if (file === "-" && isTerminal(STDIN)) {
    throw new Failure("usage", "- reads stdin, which is a terminal", { hint: "pipe an export in, or name its file" });
  }
  const { store } = openWorkspace(world);
  const input = readInput(cwd, file, MAX_EXPORT_BYTES);
  const catalog = readCatalog(store);
  const offer = looksLikeRecord(input)
    ? { items: [bareRecordItem(catalog, basename(file), input)], skipped: [] }
    : parseExport(input);
  const { stored, alreadyHere, forgotten, conflicts, ...rest } = takeIn(catalog, { origin: "imported" }, offer.items);
  if (stored.length > 0) refreshIndex(store);

  const skipped = [...offer.skipped, ...rest.skipped];
  const failures = arrivalFailures(conflicts, skipped);
  const lines = [
    ...stored.map((id) => `imported ${id}`),
    ...alreadyHere.map((id) => `already here ${id}`),
    ...forgotten.map((id) => `stays forgotten ${id}`),
  ];
  if (lines.length + failures.length === 0) lines.push("The file holds no records.");
  const json = { imported: stored, already_here: alreadyHere, forgotten, conflicts, skipped };
  return withFailures("import", { json, text: asLines(lines.map(safeLine)), isCommitted: true }, failures);
}

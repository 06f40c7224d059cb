import { closeSync, constants, lstatSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Failure } from "../base/failure";
import type { Store } from "../store/layout";
import { openPlainFile, readRange } from "../store/read-files";
import { replaceFile, warnUnlessPrivate } from "../store/write-files";
import { EXPORT_OPENING } from "./export-file";

/** Writes the export whole and private. It replaces an earlier export or an empty file, and nothing else. */
export function writeExportFile(store: Store, path: string, content: Buffer): void {
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()) {
    throw new Failure("not_found", `there is no folder ${dirname(path)}`, { hint: "check the path" });
  }
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !(existing.isFile() && (existing.size === 0 || isExport(path)))) {
    throw new Failure("file_exists", `${path} exists and is not an export file`, {
      hint: "name another file, or - for stdout",
    });
  }
  replaceFile(store, path, content);
  warnUnlessPrivate(store, path);
}

function isExport(path: string): boolean {
  const { descriptor } = openPlainFile(path, constants.O_RDONLY);
  try {
    return readRange(descriptor, 0, EXPORT_OPENING.length).toString() === EXPORT_OPENING;
  } finally {
    closeSync(descriptor);
  }
}

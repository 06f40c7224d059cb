import type { Store } from "../store/layout";
import { checkedOutputFile } from "../store/output-file";
import { replaceFile, warnUnlessPrivate } from "../store/write-files";
import { EXPORT_OPENING } from "./export-file";

/** Writes the export whole and private. It replaces an earlier export or an empty file, and nothing else. */
export function writeExportFile(store: Store, given: string, content: Buffer): void {
  const path = checkedOutputFile(store, given, { opening: EXPORT_OPENING, name: "an export file" });
  replaceFile(store, path, content);
  warnUnlessPrivate(store, path);
}

import type { Store } from "../store/layout";
import { checkedOutputFile } from "../store/output-file";
import { replaceFile, warnUnlessPrivate } from "../store/write-files";
import { EXPORT_OPENING } from "./export-file";

/** Writes each whole and private. It replaces an earlier export or an empty file; with any other in the way, none. */
export function writeExportFiles(store: Store, files: readonly { path: string; content: Buffer }[]): void {
  const kind = { opening: EXPORT_OPENING, name: "an export file" };
  const checked = files.map(({ path, content }) => ({ path: checkedOutputFile(store, path, kind), content }));
  for (const { path, content } of checked) {
    replaceFile(store, path, content);
    warnUnlessPrivate(store, path);
  }
}

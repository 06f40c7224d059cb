import { join } from "node:path";
import { originOfWorktreeFile, readRecordFile, type Catalog } from "./catalog";
import { idOfName } from "./record";
import { sortedDifference, vaultFolder } from "./record-folders";
import { putInVault, type VaultItem } from "./vault";

export interface UnvaultedFile {
  name: string;
  file: string;
}

/** The files of this worktree's store that the vault has no copy of. Some may not be records. */
function unvaultedFiles({ folders, forgotten }: Catalog): UnvaultedFile[] {
  const inVault = folders.filter((folder) => folder.origin !== undefined);
  return folders
    .filter(({ origin, holder }) => origin === undefined && !holder)
    .flatMap(({ path: folder, names }) =>
      inVault
        .reduce((missing, folder) => sortedDifference(missing, folder.names), names)
        .filter((name) => !forgotten.has(idOfName(name)))
        .map((name) => ({ name, file: join(folder, name) })),
    );
}

/** Copies in what a sandboxed writer or the shell tool could not. Returns how many records that was. */
export function catchUpVault(catalog: Catalog): number {
  const missing = unvaultedFiles(catalog);
  function* itemsOf(origin: "written" | "copied"): Generator<VaultItem> {
    for (const { name, file } of missing) {
      const content = readRecordFile(file);
      if (content.kind !== "record" || originOfWorktreeFile(catalog, name, content.header.repository_id) !== origin)
        continue;
      yield { name, bytes: content.bytes };
    }
  }
  const { store } = catalog;
  return (["written", "copied"] as const).flatMap((origin) =>
    putInVault(store, vaultFolder(store, origin), itemsOf(origin)),
  ).length;
}

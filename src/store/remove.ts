import { basename, join } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { counted } from "../base/text";
import { listFolder, modifiedAt, removeFile, sweepDrafts } from "../system/files";
import type { Catalog } from "./catalog";
import { idInside, idOfName } from "./record";
import { folderHolds, forgottenAt, readVaultFolders, readWorktreeFolders, setAsideFolder, vaultDrafts } from "./vault";
import { isWithin, type Store } from "./workspace";

/** Every copy of these records in the vault and in the given worktrees, which include `store`'s own. */
export function copiesOf(store: Store, worktrees: readonly Store[], ids: ReadonlySet<string>): string[] {
  if (ids.size === 0) return [];
  const folders = [...readVaultFolders(store), ...worktrees.flatMap(readWorktreeFolders)];
  const setAside = setAsideFolder(store);
  // An editor's backup or swap file has the record's id inside its name.
  const isCopy = (name: string): boolean => ids.has(idOfName(name)) || ids.has(idInside(name) ?? "");
  // Those among the records come last: while one is left, a later write sees that the removal is unfinished.
  return [
    // A copy that was set aside has a hash and a dash before its name.
    ...listFolder(setAside)
      .filter((name) => isCopy(name.slice(name.indexOf("-") + 1)))
      .map((name) => join(setAside, name)),
    ...folders.flatMap(({ path: folder, names, hidden }) =>
      [...hidden, ...names].filter(isCopy).map((name) => join(folder, name)),
    ),
  ];
}

/** Removes what a `forget` that was interrupted, or could not reach this worktree, left here and in the vault. */
export function finishForgetting({ store, folders, forgotten }: Catalog): void {
  const left = [...forgotten].filter((id) => folders.some((folder) => folderHolds(folder, `${id}.md`)));
  for (const file of copiesOf(store, [store], new Set(left))) {
    const cameAt = modifiedAt(file) ?? 0;
    // A file that came later was put there by the user or by git, and only they may take it away.
    if (isWithin(file, store.vault) || cameAt <= (forgottenAt(store, basename(file)) ?? 0)) removeFile(file);
  }
}

/** Every folder in which a killed writer may have left a draft. */
export function draftFolders(store: Store, worktrees: readonly Store[]): string[] {
  return [
    vaultDrafts(store),
    setAsideFolder(store),
    ...readVaultFolders(store).map(({ path }) => path),
    ...worktrees.flatMap(({ state, handovers, closings }) => [state, handovers, closings]),
  ];
}

/** Removes every copy, and the drafts of killed writers, which may hold the same text. Returns the copies' paths. */
export function removeCopies(store: Store, worktrees: readonly Store[], ids: ReadonlySet<string>): string[] {
  // Drafts go first: while a copy is left, `doctor` shows that the work is unfinished and `forget` can resume it.
  for (const folder of draftFolders(store, worktrees)) sweepDrafts(folder);
  const removed: string[] = [];
  const causes: string[] = [];
  for (const file of copiesOf(store, worktrees, ids)) {
    try {
      if (removeFile(file)) removed.push(file);
    } catch (error) {
      causes.push(errorMessage(error));
    }
  }
  if (causes.length === 0) return removed;
  throw new Failure("system", `it is no longer served, but ${counted(causes.length, "file")} could not be removed`, {
    causes,
    hint: "mend that, then run the same `majordomus forget` again",
  });
}

import { basename, join } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { counted } from "../base/text";
import { listFolder, modifiedAt, removeFile, sweepDrafts } from "../system/files";
import type { Catalog } from "./catalog";
import { idOfName } from "./record";
import { folderHolds, forgottenAt, readVaultFolders, readWorktreeFolders, vaultDrafts } from "./vault";
import { isWithin, type Store } from "./workspace";

// Removing the copies of forgotten records.

/** Where `doctor --fix` keeps a damaged copy that it replaced, with a hash and a dash before its name. */
export function setAsideFolder(store: Store): string {
  return join(store.vault, "set-aside");
}

/** Every copy of these records in the vault and in the given worktrees, which include `store`'s own. */
export function copiesOf(store: Store, worktrees: readonly Store[], ids: ReadonlySet<string>): string[] {
  if (ids.size === 0) return [];
  // An editor's backup or swap file has the record's id inside its name.
  const isCopy = (name: string): boolean =>
    ids.has(idOfName(name)) || ids.has(/\d{8}T\d{6}Z--[\w.-]+--[0-9a-f]{16}/.exec(name)?.[0] ?? "");
  const setAside = listFolder(setAsideFolder(store)).filter((name) => isCopy(name.slice(name.indexOf("-") + 1)));
  // Those among the records come last: while one is left, a later write sees that the removal is unfinished.
  return [
    ...setAside.map((name) => join(setAsideFolder(store), name)),
    ...[...readVaultFolders(store), ...worktrees.flatMap(readWorktreeFolders)].flatMap(({ path, names, hidden }) =>
      [...hidden, ...names].filter(isCopy).map((name) => join(path, name)),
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

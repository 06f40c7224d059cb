import { join } from "node:path";
import { errorMessage } from "../base/errors";
import { Failure } from "../base/failure";
import { counted } from "../base/text";
import { idOfName } from "../record/name";
import type { Store } from "./layout";
import { listFolder } from "./read-files";
import { readShelves, readWorktreeShelves } from "./shelves";
import { setAsideFolder, vaultDrafts } from "./vault";
import { removeFile, sweepDrafts } from "./write-files";

/** Every copy of these records in the vault and in the given worktrees, which include `store`'s own. */
export function copiesOf(store: Store, worktrees: readonly Store[], ids: ReadonlySet<string>): string[] {
  if (ids.size === 0) return [];
  const shelves = [
    ...readShelves(store).filter(({ origin }) => origin !== undefined),
    ...worktrees.flatMap(readWorktreeShelves),
  ];
  const setAside = setAsideFolder(store);
  return [
    ...shelves.flatMap(({ folder, names }) =>
      names.filter((name) => ids.has(idOfName(name))).map((name) => join(folder, name)),
    ),
    // A copy that was set aside has a hash and a dash before its name.
    ...listFolder(setAside)
      .filter((name) => ids.has(idOfName(name.slice(name.indexOf("-") + 1))))
      .map((name) => join(setAside, name)),
  ];
}

/** Every folder in which a killed writer may have left a draft. */
export function draftFolders(store: Store, worktrees: readonly Store[]): string[] {
  return [
    vaultDrafts(store),
    setAsideFolder(store),
    ...readShelves(store).flatMap(({ folder, origin }) => (origin === undefined ? [] : folder)),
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

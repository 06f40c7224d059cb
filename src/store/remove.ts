import { join } from "node:path";
import { idOfName } from "../record/name";
import type { Store } from "./layout";
import { listFolder } from "./read-files";
import { readShelves, readWorktreeShelves } from "./shelves";
import { setAsideFolder, vaultDrafts } from "./vault";
import { abandonedDrafts, discard, removeFile } from "./write-files";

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

/** Removes every copy, and the drafts of killed writers, which may hold the same text. Returns the copies' paths. */
export function removeCopies(store: Store, worktrees: readonly Store[], ids: ReadonlySet<string>): string[] {
  const removed = copiesOf(store, worktrees, ids).filter(removeFile);
  for (const folder of [vaultDrafts(store), ...worktrees.flatMap(({ handovers, closings }) => [handovers, closings])]) {
    abandonedDrafts(folder, listFolder(folder)).forEach(discard);
  }
  return removed;
}

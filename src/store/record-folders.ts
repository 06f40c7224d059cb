// In the vault, the folder that a record is in says how it came, so that the
// record and that fact are stored by one link.
import { join, relative } from "node:path";
import { unescape } from "node:querystring";
import { errorMessage } from "../base/errors";
import type { Origin } from "../base/results";
import { leadsTo, worktreeRootsOf } from "../git/worktrees";
import { listFolder } from "../system/files";
import { locateStore, realPath, type Store } from "./layout";

export interface RecordFolder {
  path: string;
  /** Undefined in a worktree's store. */
  origin: Origin | undefined;
  /** The other worktree whose store it is in. */
  holder?: Store;
  teammate: string | undefined;
  /** Sorted, without hidden files. */
  names: string[];
  /** Drafts and other names that begin with a dot. */
  hidden: string[];
}

export function vaultFolder(store: Store, origin: Exclude<Origin, "teammate">): string {
  return join(store.vault, "records", origin);
}

export function teammateFolder(store: Store, teammate: string): string {
  return join(teammatesFolder(store), encodeURIComponent(teammate).replace(/^\./, "%2E"));
}

function teammatesFolder(store: Store): string {
  return join(store.vault, "records", "teammates");
}

/** Where a record stands in several folders, the first in this order speaks for it. */
export function readRecordFolders(store: Store): RecordFolder[] {
  const inVault = (folder: string, origin: Origin, teammate?: string): RecordFolder =>
    recordFolderOf(folder, listVaultFolder(store, folder), origin, teammate);
  const teammates = listVaultFolder(store, teammatesFolder(store));
  return [
    ...(["written", "synced", "imported"] as const).map((origin) => inVault(vaultFolder(store, origin), origin)),
    ...teammates.map((name) => inVault(join(teammatesFolder(store), name), "teammate", unescape(name))),
    inVault(vaultFolder(store, "copied"), "copied"),
    ...readWorktreeFolders(store),
  ];
}

export function readWorktreeFolders(store: Store): RecordFolder[] {
  return [store.handovers, store.closings].map((folder) => recordFolderOf(folder, listFolder(folder)));
}

/** Of the other worktrees' stores, the records that `known` lacks: those that have not reached the vault yet. */
export function readStrayFolders(store: Store, known: readonly RecordFolder[]): RecordFolder[] {
  const filled = known.filter(({ names }) => names.length > 0);
  const inWorktree = [store.handovers, store.closings].map((folder) => relative(store.root, folder));
  return worktreeRootsOf(store.commonDir).flatMap((listed) => {
    if (listed === store.root) return [];
    try {
      const strays = inWorktree
        .map((folder) => listFolder(join(listed, folder)))
        .map((names) => names.filter((name) => !filled.some((folder) => folderHolds(folder, name))));
      // Making sure of a worktree costs more than listing it, and is seldom needed.
      const root = strays.some((names) => names.length > 0) ? realPath(listed) : undefined;
      if (root === undefined || root === store.root || !leadsTo(root, store.commonDir)) return [];
      const holder = locateStore(root, store.commonDir, store.warn);
      return [holder.handovers, holder.closings].map((path, at) => ({
        ...recordFolderOf(path, strays[at] ?? []),
        holder,
      }));
    } catch (error) {
      store.warn(`skipped the worktree ${listed}: ${errorMessage(error)}`);
      return [];
    }
  });
}

/** A vault that cannot be read must not hide the worktree's own records. */
export function listVaultFolder(store: Store, folder: string): string[] {
  try {
    return listFolder(folder);
  } catch (error) {
    store.warn(`skipped ${folder}: ${errorMessage(error)}`);
    return [];
  }
}

function recordFolderOf(folder: string, listed: string[], origin?: Origin, teammate?: string): RecordFolder {
  const names = listed.sort();
  const hidden = names.splice(sortedPosition(names, "."), sortedPosition(names, "/") - sortedPosition(names, "."));
  return { path: folder, origin, teammate, names, hidden };
}

export function folderHolds({ names }: RecordFolder, name: string): boolean {
  return names[sortedPosition(names, name)] === name;
}

/** The sorted names that `without`, which is sorted too, lacks. */
export function sortedDifference(names: string[], without: readonly string[]): string[] {
  if (without.length === 0) return names;
  let at = 0;
  return names.filter((name, index) => {
    if (name === without[index]) return false;
    while (at < without.length && without[at] !== name && (without[at] ?? "") < name) at++;
    return without[at] !== name;
  });
}

export function sortedPosition(names: readonly string[], name: string): number {
  let low = 0;
  for (let high = names.length; low < high;) {
    const middle = (low + high) >> 1;
    if ((names[middle] ?? "") < name) low = middle + 1;
    else high = middle;
  }
  return low;
}

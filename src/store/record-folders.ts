// In the vault, the folder that a record is in says how it came, so that the
// record and that fact are stored by one link.
import { join } from "node:path";
import { errorMessage } from "../base/errors";
import type { Origin } from "../base/results";
import type { Store } from "./layout";
import { listFolder } from "../system/read-files";

export interface RecordFolder {
  path: string;
  /** Undefined in the worktree's store. */
  origin: Origin | undefined;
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
    ...teammates.map((name) => inVault(join(teammatesFolder(store), name), "teammate", decodedName(name))),
    inVault(vaultFolder(store, "copied"), "copied"),
    ...readWorktreeFolders(store),
  ];
}

export function readWorktreeFolders(store: Store): RecordFolder[] {
  return [store.handovers, store.closings].map((folder) => recordFolderOf(folder, listFolder(folder)));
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

function sortedPosition(names: readonly string[], name: string): number {
  let low = 0;
  for (let high = names.length; low < high;) {
    const middle = (low + high) >> 1;
    if ((names[middle] ?? "") < name) low = middle + 1;
    else high = middle;
  }
  return low;
}

function decodedName(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

// The vault, and the folders that hold records. In the vault, the folder that a record is in says how it came, so that
// the record and that fact are stored by one link. Its writes need no lock: each file is linked once and never changed.
import { basename, dirname, join, relative } from "node:path";
import { unescape } from "node:querystring";
import { errorMessage, Failure } from "../base/failure";
import type { Origin } from "../base/results";
import { leadsTo, worktreeRootsOf } from "../git/worktrees";
import { discard, flushToDisk, linkOnce, listFolder, modifiedAt, newDraftPath, removeFile } from "../system/files";
import { idOfName } from "./record";
import { locateStore, realPath, type Store } from "./workspace";
import { createFile, createMarker, ensureFolder, replaceFile } from "./write-files";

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

export function vaultFolder(store: Store, origin: Exclude<Origin, "teammate"> | "teammates"): string {
  return join(store.vault, "records", origin);
}

export function teammateFolder(store: Store, teammate: string): string {
  return join(vaultFolder(store, "teammates"), encodeURIComponent(teammate).replace(/^\./, "%2E"));
}

/** Where a record stands in several folders, the first in this order speaks for it. */
export function readVaultFolders(store: Store): RecordFolder[] {
  const inVault = (folder: string, origin: Origin, teammate?: string): RecordFolder =>
    recordFolderOf(folder, listVaultFolder(store, folder), origin, teammate);
  const teammates = listVaultFolder(store, vaultFolder(store, "teammates"));
  return [
    ...(["written", "synced", "imported"] as const).map((origin) => inVault(vaultFolder(store, origin), origin)),
    ...teammates.map((name) => inVault(join(vaultFolder(store, "teammates"), name), "teammate", unescape(name))),
    inVault(vaultFolder(store, "copied"), "copied"),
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

export interface VaultItem {
  name: string;
  bytes: Uint8Array;
}

/** Files are flushed a batch at a time, which costs the disk far fewer waits. */
const BATCH_SIZE = 256;

export function vaultDrafts(store: Store): string {
  return join(store.vault, "drafts");
}

/** For a spare copy or a cache, which is not flushed. Its draft lies where the next write sweeps. */
export function replaceInGitDirectory(store: Store, path: string, content: Uint8Array | string): void {
  for (const folder of [dirname(path), vaultDrafts(store)]) ensureFolder(store, folder);
  replaceFile(store, path, content, { flush: false, draftFolder: vaultDrafts(store) });
}

/** Where `doctor --fix` keeps a damaged copy that it replaced. */
export function setAsideFolder(store: Store): string {
  return join(store.vault, "set-aside");
}

/** Holds only what can be worked out from the records again. */
export function indexFolder(store: Store): string {
  return join(store.vault, "index");
}

export function clearIndex(store: Store): void {
  discard(indexFolder(store));
}

/** The teammates' records that count as the user's own. */
export function takenOverIds(store: Store): Set<string> {
  return new Set(listVaultFolder(store, join(store.vault, "taken-over")));
}

export function markTakenOver(store: Store, ids: readonly string[]): void {
  writeMarkers(store, join(store.vault, "taken-over"), ids);
}

export function forgottenIds(store: Store): Set<string> {
  return new Set(listVaultFolder(store, join(store.vault, "forgotten")));
}

/** When the record in a file of this name was forgotten, if it was. Throws when it cannot tell. */
export function forgottenAt(store: Store, name: string): number | undefined {
  return modifiedAt(join(join(store.vault, "forgotten"), idOfName(name)));
}

function plainName(name: string): string {
  if (name === basename(name) && /^[^.]/.test(name)) return name;
  throw new Failure("unsafe_path", `"${name}" cannot be the name of a record`, { hint: "give it a plain file name" });
}

/** Written before any copy is removed, so that no copier brings the record back. */
export function markForgotten(store: Store, ids: readonly string[]): void {
  writeMarkers(store, join(store.vault, "forgotten"), ids);
  clearIndex(store);
}

export function writeMarkers(store: Store, folder: string, names: readonly string[]): void {
  for (const name of names) createMarker(store, join(folder, plainName(name)));
  if (names.length > 0) flushToDisk(folder);
}

/** Puts records in a folder, and returns the names of those that were neither there nor forgotten. */
export function putInVault(store: Store, folder: string, items: Iterable<VaultItem>): string[] {
  const stored: string[] = [];
  const batch = new Map<string, string>();
  let isPrepared = false;
  try {
    for (const { name, bytes } of items) {
      if (forgottenAt(store, plainName(name)) !== undefined) continue;
      if (!isPrepared) for (const path of [folder, vaultDrafts(store)]) ensureFolder(store, path);
      isPrepared = true;
      const draft = newDraftPath(vaultDrafts(store));
      createFile(store, draft, bytes);
      batch.set(draft, name);
      if (batch.size === BATCH_SIZE) stored.push(...linkBatch(store, folder, batch));
    }
    stored.push(...linkBatch(store, folder, batch));
  } finally {
    for (const draft of batch.keys()) discard(draft);
  }
  if (stored.length > 0) flushToDisk(folder);
  return stored;
}

/** Empties the batch of drafts into the folder. */
function linkBatch(store: Store, folder: string, batch: Map<string, string>): string[] {
  const stored: string[] = [];
  for (const draft of batch.keys()) flushToDisk(draft);
  for (const [draft, name] of batch) {
    const isLinked = linkOnce(draft, join(folder, name));
    // Checked again after the link: `forget` may have marked it, and looked for copies, in between.
    if (forgottenAt(store, name) !== undefined) removeFile(join(folder, name));
    else if (isLinked) stored.push(name);
    discard(draft);
    batch.delete(draft);
  }
  return stored;
}

/** The page of `board --open` lies with what is derived from the records, so `forget` takes it away. */
export function openedPagePath(store: Store): string {
  return join(indexFolder(store), "board.html");
}

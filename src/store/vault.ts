// The vault, and the folders that hold records. In the vault, the folder that a record is in says how it came, so that
// the record and that fact are stored by one link. Its writes need no lock: each file is linked once and never changed.
import { constants, ftruncateSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { unescape } from "node:querystring";
import { errorMessage, Failure } from "../base/failure";
import type { Origin } from "../base/results";
import {
  discard,
  flushToDisk,
  linkOnce,
  listFolder,
  modifiedAt,
  newDraftPath,
  removeFile,
  withPlainFile,
} from "../system/files";
import { idOfName } from "./record";
import type { Store } from "./workspace";
import { createFile, createMarker, ensureFolder, privateFile, replaceFile } from "./write-files";

export interface RecordFolder {
  path: string;
  /** Undefined in a worktree's store. */
  origin?: Origin;
  /** The other worktree whose store it is in. */
  holder?: Store;
  teammate?: string;
  /** Sorted, without hidden files. */
  names: string[];
  /** Drafts and other names that begin with a dot. */
  hidden: string[];
}

export interface VaultItem {
  name: string;
  bytes: Uint8Array;
}

export function vaultFolder(store: Store, origin: Origin): string {
  return join(store.vault, "records", origin === "teammate" ? "teammates" : origin);
}

export function teammateFolder(store: Store, teammate: string): string {
  return join(vaultFolder(store, "teammate"), encodeURIComponent(teammate).replace(/^\./, "%2E"));
}

export function vaultDrafts(store: Store): string {
  return join(store.vault, "drafts");
}

/** Holds only what can be worked out from the records again. */
export function indexFolder(store: Store): string {
  return join(store.vault, "index");
}

/** The page of `board --open` lies with what is derived from the records, so `forget` takes it away. */
export function openedPagePath(store: Store): string {
  return join(indexFolder(store), "board.html");
}

export function clearIndex(store: Store): void {
  discard(indexFolder(store));
}

/** Where a record stands in several folders, the first in this order speaks for it. */
export function readVaultFolders(store: Store): RecordFolder[] {
  return (["written", "synced", "imported", "teammate", "copied"] as const).flatMap((origin) => {
    const path = vaultFolder(store, origin);
    const read = (folder: string): RecordFolder => ({
      ...recordFolder(folder, listVaultFolder(store, folder)),
      origin,
    });
    if (origin !== "teammate") return read(path);
    return listVaultFolder(store, path).map((name) => ({ ...read(join(path, name)), teammate: unescape(name) }));
  });
}

export function readWorktreeFolders(store: Store): RecordFolder[] {
  return [store.handovers, store.closings].map((folder) => recordFolder(folder, listFolder(folder)));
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

function recordFolder(path: string, names: string[]): RecordFolder {
  const firstHidden = sortedPosition(names.sort(), ".");
  return { path, names, hidden: names.splice(firstHidden, sortedPosition(names, "/") - firstHidden) };
}

export function folderHolds({ names }: RecordFolder, name: string): boolean {
  return names[sortedPosition(names, name)] === name;
}

/** The names that none of the folders holds. A store mostly repeats the vault, so the next name there is tried first. */
export function namesOutside(names: string[], folders: readonly RecordFolder[]): string[] {
  return folders.reduce((left, { names: held }) => {
    let next = 0;
    const isOutside = (name: string): boolean => {
      if (held[next] !== name) next = sortedPosition(held, name);
      return held[next++] !== name;
    };
    return held.length === 0 ? left : left.filter(isOutside);
  }, names);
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

/** For a spare copy or a cache, which is not flushed. Its draft lies where the next write sweeps. */
export function replaceInGitDirectory(store: Store, path: string, content: Uint8Array | string): void {
  for (const folder of [dirname(path), vaultDrafts(store)]) ensureFolder(store, folder);
  replaceFile(store, path, content, { flush: false, draftFolder: vaultDrafts(store) });
}

/** For a word that is cheap to lose. It is written in place, since a rename costs a hook milliseconds. Never throws. */
export function jotDown(store: Store, path: string, word: string): void {
  try {
    ensureFolder(store, dirname(path));
    withPlainFile(path, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW, (descriptor) => {
      privateFile(store, word).fill(descriptor);
      ftruncateSync(descriptor, word.length);
    });
  } catch {
    // A sandboxed agent cannot write the git directory.
  }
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
  return modifiedAt(join(store.vault, "forgotten", idOfName(name)));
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

function plainName(name: string): string {
  if (name === basename(name) && /^[^.]/.test(name)) return name;
  throw new Failure("unsafe_path", `"${name}" cannot be the name of a record`, { hint: "give it a plain file name" });
}

/** Puts records in a folder, and returns the names of those that were neither there nor forgotten. */
export function putInVault(store: Store, folder: string, items: Iterable<VaultItem>): string[] {
  const drafts = new Map<string, string>();
  const link = ([draft, name]: [string, string]): string | [] => {
    const isLinked = linkOnce(draft, join(folder, name));
    // Checked again after the link: `forget` may have marked it, and looked for copies, in between.
    if (forgottenAt(store, name) === undefined) return isLinked ? name : [];
    removeFile(join(folder, name));
    return [];
  };
  try {
    for (const { name, bytes } of items) {
      if (forgottenAt(store, plainName(name)) !== undefined) continue;
      if (drafts.size === 0) for (const path of [folder, vaultDrafts(store)]) ensureFolder(store, path);
      const draft = newDraftPath(vaultDrafts(store));
      drafts.set(draft, name);
      createFile(store, draft, bytes);
    }
    // Flushing them together costs the disk far fewer waits.
    for (const draft of drafts.keys()) flushToDisk(draft);
    const stored = [...drafts].flatMap(link);
    if (stored.length > 0) flushToDisk(folder);
    return stored;
  } finally {
    for (const draft of drafts.keys()) discard(draft);
  }
}

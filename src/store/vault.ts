// Vault writes need no lock: each file is linked once and never changed.
import * as files from "./write-files";
import { basename, dirname, join } from "node:path";
import { Failure } from "../base/failure";
import { modifiedAt } from "../system/files";
import type { Store } from "./layout";
import { idOfName } from "./record";
import { listVaultFolder } from "./record-folders";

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
  for (const folder of [dirname(path), vaultDrafts(store)]) files.ensureFolder(store, folder);
  files.replaceFile(store, path, content, { flush: false, draftFolder: vaultDrafts(store) });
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
  files.discard(indexFolder(store));
}

function takenOverFolder(store: Store): string {
  return join(store.vault, "taken-over");
}

/** The teammates' records that count as the user's own. */
export function takenOverIds(store: Store): Set<string> {
  return new Set(listVaultFolder(store, takenOverFolder(store)));
}

export function markTakenOver(store: Store, ids: readonly string[]): void {
  writeMarkers(store, takenOverFolder(store), ids);
}

function markerFolder(store: Store): string {
  return join(store.vault, "forgotten");
}

export function forgottenIds(store: Store): Set<string> {
  return new Set(listVaultFolder(store, markerFolder(store)));
}

/** When the record in a file of this name was forgotten, if it was. Throws when it cannot tell. */
export function forgottenAt(store: Store, name: string): number | undefined {
  return modifiedAt(join(markerFolder(store), idOfName(name)));
}

function isForgotten(store: Store, name: string): boolean {
  return forgottenAt(store, name) !== undefined;
}

function plainName(name: string): string {
  if (name === basename(name) && /^[^.]/.test(name)) return name;
  throw new Failure("unsafe_path", `"${name}" cannot be the name of a record`, { hint: "give it a plain file name" });
}

/** Written before any copy is removed, so that no copier brings the record back. */
export function markForgotten(store: Store, ids: readonly string[]): void {
  writeMarkers(store, markerFolder(store), ids);
  clearIndex(store);
}

export function writeMarkers(store: Store, folder: string, names: readonly string[]): void {
  for (const name of names) files.createMarker(store, join(folder, plainName(name)));
  if (names.length > 0) files.flushToDisk(folder);
}

/** Puts records in a folder, and returns the names of those that were neither there nor forgotten. */
export function putInVault(store: Store, folder: string, items: Iterable<VaultItem>): string[] {
  const stored: string[] = [];
  const batch = new Map<string, string>();
  let isPrepared = false;
  try {
    for (const { name, bytes } of items) {
      if (isForgotten(store, plainName(name))) continue;
      if (!isPrepared) for (const path of [folder, vaultDrafts(store)]) files.ensureFolder(store, path);
      isPrepared = true;
      const draft = files.newDraftPath(vaultDrafts(store));
      files.createFile(store, draft, bytes);
      batch.set(draft, name);
      if (batch.size === BATCH_SIZE) stored.push(...linkBatch(store, folder, batch));
    }
    stored.push(...linkBatch(store, folder, batch));
  } finally {
    for (const draft of batch.keys()) files.discard(draft);
  }
  if (stored.length > 0) files.flushToDisk(folder);
  return stored;
}

/** Empties the batch of drafts into the folder. */
function linkBatch(store: Store, folder: string, batch: Map<string, string>): string[] {
  const stored: string[] = [];
  for (const draft of batch.keys()) files.flushToDisk(draft);
  for (const [draft, name] of batch) {
    const isLinked = files.linkOnce(draft, join(folder, name));
    // Checked again after the link: `forget` may have marked it, and looked for copies, in between.
    if (isForgotten(store, name)) files.removeFile(join(folder, name));
    else if (isLinked) stored.push(name);
    files.discard(draft);
    batch.delete(draft);
  }
  return stored;
}

/** The page of `board --open` lies with what is derived from the records, so `forget` takes it away. */
export function openedPagePath(store: Store): string {
  return join(indexFolder(store), "board.html");
}

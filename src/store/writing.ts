import { constants, lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../base/failure";
import { listFolder, sweepDrafts, withPlainFile } from "../system/files";
import { holdLock } from "../system/lock";
import { catchUpVault, readCatalog, type Catalog } from "./catalog";
import { attempt, pendingFiles, replayPending } from "./publish";
import { finishForgetting } from "./remove";
import { listVaultFolder, vaultDrafts } from "./vault";
import { refuseLinkOut, type Store } from "./workspace";
import { createMarker, ensureFolder, makePrivate } from "./write-files";

const MAX_TRIES = 5;

/** Runs `work` under the lock, in a store that exists and in which no earlier write is left unfinished. */
export async function writeToStore<T>(store: Store, work: () => T): Promise<T> {
  const prepareLock = (file: string): void => void createMarker(store, file);
  for (let tries = 1; ; tries++) {
    try {
      prepareStore(store);
      return await holdLock(lockPath(store), prepareLock, () => {
        const names = listFolder(store.state);
        for (const file of pendingFiles(store, names)) replayPending(store, file);
        sweepDrafts(store.state, names);
        return work();
      });
    } catch (error) {
      // `git clean` took the store away. Nothing throws after a commit point, so the work is still to do.
      if (errorCode(error) !== "ENOENT" || tries === MAX_TRIES) throw error;
    }
  }
}

/** What a write does once its own work is safe and the lock is free. Never throws. */
export function tidyAfterWrite(store: Store, alreadyRead?: Catalog): void {
  attempt(store, "tidy up after earlier writes", () => {
    const catalog = alreadyRead ?? readCatalog(store);
    for (const { path, hidden } of catalog.folders) sweepDrafts(path, hidden);
    sweepDrafts(vaultDrafts(store), listVaultFolder(store, vaultDrafts(store)));
    attempt(store, "copy earlier records into the vault", () => catchUpVault(catalog));
    finishForgetting(catalog);
  });
}

export function lockPath(store: Store): string {
  return join(store.state, ".majordomus-lock");
}

export const IGNORE_EVERYTHING = "*\n";
const GUARD_FILES = {
  // The store ignores itself, so that no tracked file is edited.
  ".gitignore": IGNORE_EVERYTHING,
  // Prettier reads no nested .gitignore and would rewrite records.
  ".prettierrc": '{"requirePragma": true}\n',
};

/** Makes the store, hidden from git before anything else is in it. Safe without the lock. */
export function prepareStore(store: Store): void {
  ensureFolder(store, store.local);
  for (const [name, content] of Object.entries(GUARD_FILES)) {
    const path = join(store.local, name);
    refuseLinkOut(store, path, store.local);
    // An empty one is what a crash leaves.
    if (lstatSync(path, { throwIfNoEntry: false })?.size) continue;
    // Racing writers put the same bytes in the same place.
    withPlainFile(path, constants.O_WRONLY | constants.O_CREAT, (descriptor) => {
      makePrivate(store, descriptor);
      writeFileSync(descriptor, content);
    });
  }
  ensureFolder(store, store.state);
}

import { errorCode } from "../base/errors";
import { listFolder } from "../system/files";
import { readCatalog, type Catalog } from "./catalog";
import { catchUpVault } from "./catch-up";
import type { Store } from "./layout";
import { withLock } from "./lock";
import { attempt, pendingFiles, replayPending } from "./pending";
import { prepareStore } from "./prepare";
import { listVaultFolder } from "./record-folders";
import { finishForgetting } from "./remove";
import { vaultDrafts } from "./vault";
import { sweepDrafts } from "./write-files";

const MAX_TRIES = 5;

/** Runs `work` under the lock, in a store that exists and in which no earlier write is left unfinished. */
export async function writeToStore<T>(store: Store, work: () => T): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      prepareStore(store);
      return await withLock(store, () => {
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

import { closeSync, constants, lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openPlainFile } from "../system/files";
import { refuseLinkOut, type Store } from "./layout";
import { ensureStateFolder } from "./task-file";
import { ensureFolder, FILE_MODE, makePrivate } from "./write-files";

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
    const { descriptor } = openPlainFile(path, constants.O_WRONLY | constants.O_CREAT, FILE_MODE);
    try {
      makePrivate(store, descriptor);
      writeFileSync(descriptor, content);
    } finally {
      closeSync(descriptor);
    }
  }
  ensureStateFolder(store);
}

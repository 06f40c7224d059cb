// The store's files and folders are private, and belong to whoever the worktree does.
import { chmodSync, existsSync, fchmodSync, fchownSync, lchownSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { succeeds, tolerating } from "../base/failure";
import { FILE_MODE, replaceAtomically, UNSUPPORTED, writeNewFile, type NewFile } from "../system/files";
import { HAS_FILE_MODES } from "../system/process";
import { isWithin, refuseLinkOut, shownPath, type Store } from "./workspace";

/** Whole, or in parts that need not all be in memory at once. */
type Content = Uint8Array | string | Iterable<string>;

export const FOLDER_MODE = 0o700;

export function giveToOwner({ owner }: Store, file: string | number): void {
  if (!owner) return;
  const { uid, gid } = owner;
  tolerating(UNSUPPORTED, () => (typeof file === "string" ? lchownSync(file, uid, gid) : fchownSync(file, uid, gid)));
}

/** Makes the folder and its parents: private in the store and the vault, ordinary above them. */
export function ensureFolder(store: Store, path: string): void {
  const isInVault = isWithin(path, store.vault);
  if (path === store.root || path === store.commonDir || (!isInVault && existsSync(path))) return;
  ensureFolder(store, dirname(path));
  if (isInVault) refuseLinkOut(store, path, path === store.vault ? store.commonDir : store.vault);
  const isPrivate = isInVault || isWithin(path, store.local);
  if (existsSync(path) || !succeeds(["EEXIST"], () => mkdirSync(path, isPrivate ? FOLDER_MODE : 0o777))) return;
  // The umask may have taken bits away.
  tolerating(UNSUPPORTED, () => chmodSync(path, isPrivate ? FOLDER_MODE : statSync(path).mode | FOLDER_MODE));
  giveToOwner(store, path);
}

export function makePrivate(store: Store, descriptor: number): void {
  tolerating(UNSUPPORTED, () => fchmodSync(descriptor, FILE_MODE));
  giveToOwner(store, descriptor);
}

export function privateFile(store: Store, content: Content, flush = true): NewFile {
  const parts = typeof content === "string" || content instanceof Uint8Array ? [content] : content;
  const fill = (descriptor: number): void => {
    makePrivate(store, descriptor);
    for (const part of parts) writeFileSync(descriptor, part);
  };
  return { mode: FILE_MODE, fill, flush };
}

export function createFile(store: Store, path: string, content: Content): void {
  writeNewFile(path, privateFile(store, content, false));
}

/** Makes an empty file, whose name says it all. False when it is there already. */
export function createMarker(store: Store, path: string): boolean {
  ensureFolder(store, dirname(path));
  return succeeds(["EEXIST"], () => createFile(store, path, ""));
}

/** Replaces a private file in one step. What can be worked out again need not be flushed. */
export function replaceFile(
  store: Store,
  path: string,
  content: Content,
  { flush, draftFolder }: { flush?: boolean; draftFolder?: string } = {},
): void {
  replaceAtomically(path, privateFile(store, content, flush), draftFolder);
}

export function warnUnlessPrivate(store: Store, path: string): void {
  if (!HAS_FILE_MODES || (statSync(path).mode & 0o077) === 0) return;
  store.warn(`${shownPath(store, path)} is not private: this file system ignores file modes`);
}

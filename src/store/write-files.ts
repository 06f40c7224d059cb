// The store's files and folders are private, and belong to whoever the worktree does.
import { chmodSync, existsSync, fchmodSync, fchownSync, lchownSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../base/failure";
import {
  discard,
  FILE_MODE,
  newDraftPath,
  replaceAtomically,
  whereSupported,
  writeNewFile,
  type NewFile,
} from "../system/files";
import { HAS_FILE_MODES } from "../system/process";
import { isWithin, refuseLinkOut, shownPath, type Store } from "./workspace";

/** Whole, or in parts that need not all be in memory at once. */
type Content = Uint8Array | string | Iterable<string>;

export const FOLDER_MODE = 0o700;

export function giveToOwner({ owner }: Store, path: string): void {
  if (owner) whereSupported(() => lchownSync(path, owner.uid, owner.gid));
}

/** Makes the folder and its parents: private in the store and the vault, ordinary above them. */
export function ensureFolder(store: Store, path: string): void {
  if (path === store.root || path === store.commonDir || path === dirname(path)) return;
  const inVault = isWithin(path, store.vault);
  if (inVault) {
    ensureFolder(store, dirname(path));
    refuseLinkOut(store, path, path === store.vault ? store.commonDir : store.vault);
  }
  if (existsSync(path)) return;
  if (!inVault) ensureFolder(store, dirname(path));
  const isPrivate = inVault || isWithin(path, store.local);
  try {
    mkdirSync(path, isPrivate ? FOLDER_MODE : 0o777);
  } catch (error) {
    if (errorCode(error) === "EEXIST") return;
    throw error;
  }
  // The umask may have taken bits away.
  whereSupported(() => chmodSync(path, isPrivate ? FOLDER_MODE : statSync(path).mode | FOLDER_MODE));
  giveToOwner(store, path);
}

export function makePrivate({ owner }: Store, descriptor: number): void {
  whereSupported(() => fchmodSync(descriptor, FILE_MODE));
  if (owner) whereSupported(() => fchownSync(descriptor, owner.uid, owner.gid));
}

function privateFile(store: Store, content: Content, flush: boolean): NewFile {
  const parts = typeof content === "string" || content instanceof Uint8Array ? [content] : content;
  const fill = (descriptor: number): void => {
    makePrivate(store, descriptor);
    for (const part of parts) writeFileSync(descriptor, part);
  };
  return { mode: FILE_MODE, fill, flush };
}

/** Writes a new private file, or leaves none. */
export function createFile(store: Store, path: string, content: Content, flush?: "flush"): void {
  writeNewFile(path, privateFile(store, content, flush !== undefined));
}

/** Runs `use` on a flushed temporary file in `folder`, and removes that afterwards. */
export function withDraft<T>(store: Store, folder: string, content: Uint8Array | string, use: (draft: string) => T): T {
  const draft = newDraftPath(folder);
  createFile(store, draft, content, "flush");
  try {
    return use(draft);
  } finally {
    discard(draft);
  }
}

/** Replaces a private file in one step. What can be worked out again need not be flushed. */
export function replaceFile(
  store: Store,
  path: string,
  content: Content,
  { flush = true, draftFolder }: { flush?: boolean; draftFolder?: string } = {},
): void {
  replaceAtomically(path, privateFile(store, content, flush), draftFolder);
}

export function warnUnlessPrivate(store: Store, path: string): void {
  if (!HAS_FILE_MODES || (statSync(path).mode & 0o077) === 0) return;
  store.warn(`${shownPath(store, path)} is not private: this file system ignores file modes`);
}

/** Makes an empty file, whose name says it all. False when it is there already. */
export function createMarker(store: Store, path: string): boolean {
  ensureFolder(store, dirname(path));
  try {
    createFile(store, path, "");
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

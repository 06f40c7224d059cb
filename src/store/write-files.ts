import {
  chmodSync,
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lchownSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../base/errors";
import { MINUTE } from "../base/time";
import { isWithin, refuseLinkOut, shownPath, type Store } from "./layout";
import { isAbandoned, isProcessTag, newProcessTag } from "../system/process-tag";
import { isAbsence, listFolder } from "../system/read-files";

export const FILE_MODE = 0o600;
export const FOLDER_MODE = 0o700;
const DRAFT_PREFIX = ".draft-";
const DRAFT_TIMEOUT_MS = 10 * MINUTE;
/** What a file system answers when it has no hard links, modes or owners. */
const UNSUPPORTED = new Set(["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EINVAL"]);

function whereSupported(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!UNSUPPORTED.has(errorCode(error) ?? "")) throw error;
  }
}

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

/** Writes a new private file, or leaves none. */
export function createFile(store: Store, path: string, content: Uint8Array | string, flush?: "flush"): void {
  const descriptor = openSync(path, "wx", FILE_MODE);
  try {
    try {
      makePrivate(store, descriptor);
      writeFileSync(descriptor, content);
      if (flush) whereSupported(() => fsyncSync(descriptor));
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    discard(path);
    throw error;
  }
}

export function newDraftPath(folder: string): string {
  return join(folder, DRAFT_PREFIX + newProcessTag());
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

/** Gives the draft its final name. False when that name is taken. */
export function linkOnce(draft: string, final: string): boolean {
  try {
    // rename() would silently replace a file of the same name; link() refuses.
    linkSync(draft, final);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    if (!UNSUPPORTED.has(errorCode(error) ?? "")) throw error;
  }
  if (lstatSync(final, { throwIfNoEntry: false })) return false;
  renameSync(draft, final);
  return true;
}

/** Replaces a file in one step: rewriting it in place could leave it empty. */
export function replaceFile(store: Store, path: string, content: Uint8Array | string): void {
  withDraft(store, dirname(path), content, (draft) => renameSync(draft, path));
}

/** Makes a file's content, or a folder's new names, survive a power cut. */
export function flushToDisk(path: string): void {
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const descriptor = openSync(path, "r");
  try {
    whereSupported(() => fsyncSync(descriptor));
  } finally {
    closeSync(descriptor);
  }
}

export function warnUnlessPrivate(store: Store, path: string): void {
  if (process.platform === "win32" || (statSync(path).mode & 0o077) === 0) return;
  store.warn(`${shownPath(store, path)} is not private: this file system ignores file modes`);
}

/** False when there was no such file. */
export function removeFile(path: string): boolean {
  try {
    unlinkSync(path);
    return true;
  } catch (error) {
    if (isAbsence(error)) return false;
    throw error;
  }
}

/** Removes a temporary file or folder if it can; the next write sweeps what stays. */
export function discard(path: string): void {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) rmSync(path, { recursive: true });
    else removeFile(path);
  } catch {
    return;
  }
}

/** Of a folder's names, the paths of the drafts whose writers are gone. */
export function abandonedDrafts(folder: string, names: readonly string[]): string[] {
  return names
    .filter((name) => name.startsWith(DRAFT_PREFIX) && isProcessTag(name.slice(DRAFT_PREFIX.length)))
    .map((name) => join(folder, name))
    .filter((path) => isAbandoned(path, DRAFT_TIMEOUT_MS));
}

/** Removes what killed writers left in a folder. */
export function sweepDrafts(folder: string, names: readonly string[] = listFolder(folder)): void {
  abandonedDrafts(folder, names).forEach(discard);
}

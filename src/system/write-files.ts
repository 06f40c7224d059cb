// A file appears whole or not at all: it is written as a draft, and then given its name.
import {
  closeSync,
  fsyncSync,
  linkSync,
  lstatSync,
  openSync,
  renameSync,
  rmSync,
  rmdirSync,
  unlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../base/errors";
import { MINUTE, sleepSync } from "../base/time";
import { IS_WINDOWS } from "./platform";
import { isAbandoned, isProcessTag, newProcessTag } from "./process-tag";
import { isAbsence, listFolder } from "./read-files";

export interface NewFile {
  mode: number;
  /** Writes the content, and may set the owner. */
  fill: (descriptor: number) => void;
  /** Whether it must survive a power cut. */
  flush: boolean;
}

const DRAFT_PREFIX = ".draft-";
const DRAFT_TIMEOUT_MS = 10 * MINUTE;
const BUSY_TIMEOUT_MS = 3000;
/** What a file system answers when it has no hard links, modes or owners. EISDIR is exFAT's way on Windows. */
const UNSUPPORTED = new Set(["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EINVAL", "EISDIR"]);

export function whereSupported(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!UNSUPPORTED.has(errorCode(error) ?? "")) throw error;
  }
}

/** Writes a file that must not exist yet, or leaves none. */
export function writeNewFile(path: string, { mode, fill, flush }: NewFile): void {
  const descriptor = openSync(path, "wx", mode);
  try {
    try {
      fill(descriptor);
      if (flush) whereSupported(() => fsyncSync(descriptor));
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    discard(path);
    throw error;
  }
}

/** Replaces a file in one step: rewriting it in place could leave it empty. */
export function replaceAtomically(path: string, file: NewFile, draftFolder: string = dirname(path)): void {
  const draft = newDraftPath(draftFolder);
  writeNewFile(draft, file);
  try {
    moveFile(draft, path);
  } catch (error) {
    discard(draft);
    throw error;
  }
}

/** Renames a file or folder. Windows refuses while a reader or a virus scanner has either open, so there it waits. */
export function moveFile(from: string, to: string): void {
  for (let waited = 0, pause = 5; ; waited += pause, pause = Math.min(pause * 2, 100)) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      const isBusy = IS_WINDOWS && ["EPERM", "EACCES", "EBUSY"].includes(errorCode(error) ?? "");
      if (!isBusy || waited > BUSY_TIMEOUT_MS) throw error;
      sleepSync(pause);
    }
  }
}

export function newDraftPath(folder: string): string {
  return join(folder, DRAFT_PREFIX + newProcessTag());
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
  moveFile(draft, final);
  return true;
}

/** Makes a file's content, or a folder's new names, survive a power cut. */
export function flushToDisk(path: string): void {
  // Windows cannot open a folder.
  if (IS_WINDOWS) return;
  const descriptor = openSync(path, "r");
  try {
    whereSupported(() => fsyncSync(descriptor));
  } finally {
    closeSync(descriptor);
  }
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

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // Another process has come to use it.
  }
}

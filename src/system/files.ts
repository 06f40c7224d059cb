// Reading files that may be anything, and writing them whole or not at all: as a draft, which is then given its name.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  fsyncSync,
  linkSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  type Stats,
} from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, errorMessage } from "../base/failure";
import { parseJsonObject, type JsonObject } from "../base/text";
import { MINUTE, sleepSync } from "../base/time";
import { IS_WINDOWS, isAbandoned, isProcessTag, newProcessTag } from "./process";

export const FILE_MODE = 0o600;

export interface Unreadable {
  kind: "unreadable";
  why: string;
  /** The system failed or refused, so the file itself may be sound. */
  isSystemFailure?: boolean;
}

export type FileReading = { kind: "read"; bytes: Buffer } | { kind: "absent" } | Unreadable;

export function isAbsence(error: unknown): boolean {
  return errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
}

/** Most files that we look for are not there, and learning that by an exception takes ten times as long. */
function isAbsent(path: string): boolean {
  return !existsSync(path) && !lstatSync(path, { throwIfNoEntry: false });
}

/** Opens without waiting on a FIFO, and refuses all but a plain file. */
export function withPlainFile<T>(path: string, flags: number, use: (descriptor: number, size: number) => T): T {
  const descriptor = openSync(path, flags | constants.O_NONBLOCK, FILE_MODE);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new Error("not a plain file");
    return use(descriptor, stats.size);
  } finally {
    closeSync(descriptor);
  }
}

/** A whole file of at most `maxBytes`. A symbolic link is not followed unless asked. */
export function readPlainFile(path: string, maxBytes: number, links?: "follow"): FileReading {
  try {
    if (isAbsent(path)) return { kind: "absent" };
    return withPlainFile(path, constants.O_RDONLY | (links ? 0 : constants.O_NOFOLLOW), (descriptor, size) =>
      size > maxBytes ? tooLarge(maxBytes) : { kind: "read", bytes: readRange(descriptor, 0, size) },
    );
  } catch (error) {
    if (isAbsence(error)) return { kind: "absent" };
    if (errorCode(error) === "ELOOP") return { kind: "unreadable", why: "a symbolic link" };
    return { kind: "unreadable", why: errorMessage(error), isSystemFailure: errorCode(error) !== undefined };
  }
}

export function tooLarge(maxBytes: number): Unreadable {
  return { kind: "unreadable", why: `larger than the limit of ${maxBytes / 1024} KiB` };
}

export function readRange(descriptor: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0; filled < length;) {
    const count = readSync(descriptor, bytes, filled, length - filled, start + filled);
    if (count === 0) return bytes.subarray(0, filled);
    filled += count;
  }
  return bytes;
}

/** The names in a folder; none when there is no such folder. */
export function listFolder(path: string): string[] {
  try {
    return isAbsent(path) ? [] : readdirSync(path);
  } catch (error) {
    if (isAbsence(error)) return [];
    throw error;
  }
}

/** Undefined for a file that is absent, too large or damaged. */
export function readJsonFile(path: string, maxBytes: number): JsonObject | undefined {
  const file = readPlainFile(path, maxBytes);
  return file.kind === "read" ? parseJsonObject(file.bytes.toString()) : undefined;
}

/** Undefined when there is no such file. */
export function modifiedAt(path: string): number | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.mtimeMs;
}

/**
 * Changes whenever the file does: a program can set its modification time back, but not that of its last change of any
 * kind. Undefined for a file so young at `readAt` that another write could fall in the same tick. FAT's is two seconds.
 */
export function stampOfFile({ ino, size, mode, mtimeMs, ctimeMs }: Stats, readAt: number): string | undefined {
  const isSettled = (time: number): boolean => Math.abs(readAt - time) > (time % 1000 === 0 ? 2000 : 20);
  return isSettled(ctimeMs) && isSettled(mtimeMs) ? `${ino}:${size}:${mode}:${mtimeMs}:${ctimeMs}` : undefined;
}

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

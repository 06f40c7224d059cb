// Reading files that may be anything, and writing them whole or not at all: as a draft, which is then given its name.
import * as fs from "node:fs";
import { dirname, join, sep } from "node:path";
import { errorCode, errorMessage, orElse, succeeds, tolerating } from "../base/failure";
import { parseJsonObject, type JsonObject } from "../base/text";
import { MINUTE, sleepSync } from "../base/time";
import { IS_WINDOWS, isAbandoned, isProcessTag, newProcessTag } from "./process";

export const FILE_MODE = 0o600;
export const ABSENT = ["ENOENT", "ENOTDIR"];
/** What a file system answers when it has no hard links, modes or owners. EISDIR is exFAT's way on Windows. */
export const UNSUPPORTED = ["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EINVAL", "EISDIR"];
const DRAFT_PREFIX = ".draft-";

export interface Unreadable {
  kind: "unreadable";
  why: string;
}

export type FileReading = { kind: "read"; bytes: Buffer } | { kind: "absent" } | Unreadable;

export function isAbsence(error: unknown): boolean {
  return ABSENT.includes(errorCode(error) ?? "");
}

/** Undefined when there is no such file. */
export function modifiedAt(path: string): number | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.mtimeMs;
}

/** Most files that we look for are not there, and learning that by an exception takes ten times as long. */
function ifPresent<T>(path: string, read: () => T): T | undefined {
  return tolerating(ABSENT, () => (fs.existsSync(path) || modifiedAt(path) !== undefined ? read() : undefined));
}

function closing<T>(descriptor: number, use: (descriptor: number) => T): T {
  try {
    return use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Opens without waiting on a FIFO, and refuses all but a plain file. */
export function withPlainFile<T>(path: string, flags: number, use: (descriptor: number, size: number) => T): T {
  return closing(fs.openSync(path, flags | fs.constants.O_NONBLOCK, FILE_MODE), (descriptor) => {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) throw new Error("not a plain file");
    return use(descriptor, stats.size);
  });
}

/** A whole file; undefined when there is none. A symbolic link is not followed unless asked. */
export function readOrThrow(path: string, maxBytes: number, links?: "follow"): Buffer | undefined {
  return ifPresent(path, () =>
    withPlainFile(path, fs.constants.O_RDONLY | (links ? 0 : fs.constants.O_NOFOLLOW), (descriptor, size) => {
      if (size > maxBytes) throw new Error(`larger than the limit of ${maxBytes / 1024} KiB`);
      return readRange(descriptor, 0, size);
    }),
  );
}

export function readPlainFile(path: string, maxBytes: number, links?: "follow"): FileReading {
  try {
    const bytes = readOrThrow(path, maxBytes, links);
    return bytes ? { kind: "read", bytes } : { kind: "absent" };
  } catch (error) {
    return { kind: "unreadable", why: errorCode(error) === "ELOOP" ? "a symbolic link" : errorMessage(error) };
  }
}

/** Undefined for a file that is absent, too large or not plain. Throws when the system fails: the file may be sound. */
export function readIfFit(path: string, maxBytes: number): Buffer | undefined {
  try {
    return readOrThrow(path, maxBytes);
  } catch (error) {
    if (errorCode(error) === undefined || errorCode(error) === "ELOOP") return undefined;
    throw error;
  }
}

/** Undefined for a file that is absent or unreadable. */
export function readBytes(path: string, maxBytes: number): Buffer | undefined {
  return orElse(undefined, () => readOrThrow(path, maxBytes));
}

/** For one of thousands of small files: it takes a third of the time. Empty for a file that is absent or unreadable. */
export function readText(path: string): string {
  const flag = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
  // Node takes the flags as a number too, which its types do not say.
  return orElse("", () => fs.readFileSync(path, { encoding: "utf8", flag: flag as never }));
}

/** Whether a plain file has just these bytes. */
export function holdsBytes(path: string, bytes: Buffer): boolean {
  return readBytes(path, bytes.length)?.equals(bytes) === true;
}

export function readJsonFile(path: string, maxBytes: number): JsonObject | undefined {
  const bytes = readBytes(path, maxBytes);
  return bytes && parseJsonObject(bytes.toString());
}

export function readRange(descriptor: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0; filled < length;) {
    const count = fs.readSync(descriptor, bytes, filled, length - filled, start + filled);
    if (count === 0) return bytes.subarray(0, filled);
    filled += count;
  }
  return bytes;
}

/** The names in a folder; none when there is no such folder. */
export function listFolder(path: string): string[] {
  return ifPresent(path, () => fs.readdirSync(path)) ?? [];
}

/**
 * Changes whenever the file does: a program can set its modification time back, but not that of its last change of any
 * kind. Undefined for a file so young at `readAt` that another write could fall in the same tick. FAT's is two seconds.
 */
export function stampOfFile({ ino, size, mode, mtimeMs, ctimeMs }: fs.Stats, readAt: number): string | undefined {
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

/** Writes a file that must not exist yet. */
export function writeNewFile(path: string, { mode, fill, flush }: NewFile): void {
  closing(fs.openSync(path, "wx", mode), (descriptor) => {
    fill(descriptor);
    if (flush) flushOpen(descriptor);
  });
}

export function newDraftPath(folder: string): string {
  return join(folder, DRAFT_PREFIX + newProcessTag());
}

function withDraft<T>(folder: string, file: NewFile, use: (draft: string) => T): T {
  const draft = newDraftPath(folder);
  try {
    writeNewFile(draft, file);
    return use(draft);
  } finally {
    discard(draft);
  }
}

/** Replaces a file in one step: rewriting it in place could leave it empty. */
export function replaceAtomically(path: string, file: NewFile, draftFolder: string = dirname(path)): void {
  withDraft(draftFolder, file, (draft) => moveFile(draft, path));
}

/** Makes a file appear whole. False when its name is taken. */
export function createAtomically(path: string, file: NewFile, draftFolder: string = dirname(path)): boolean {
  return withDraft(draftFolder, file, (draft) => linkOnce(draft, path));
}

/** Renames a file or folder. Windows refuses while a reader or a virus scanner has either open, so there it waits. */
export function moveFile(from: string, to: string): void {
  for (let tries = IS_WINDOWS ? 150 : 0; tries > 0; tries--) {
    if (succeeds(["EPERM", "EACCES", "EBUSY"], () => fs.renameSync(from, to))) return;
    sleepSync(20);
  }
  fs.renameSync(from, to);
}

/** Gives the draft its final name. False when that is taken: rename() would replace the file, and link() refuses. */
export function linkOnce(draft: string, final: string): boolean {
  if (succeeds(["EEXIST", ...UNSUPPORTED], () => fs.linkSync(draft, final))) return true;
  if (modifiedAt(final) !== undefined) return false;
  moveFile(draft, final);
  return true;
}

/** Makes a file's content, or a folder's new names, survive a power cut. Windows cannot open a folder. */
export function flushToDisk(path: string): void {
  if (!IS_WINDOWS) closing(fs.openSync(path, "r"), flushOpen);
}

function flushOpen(descriptor: number): void {
  tolerating(UNSUPPORTED, () => fs.fsyncSync(descriptor));
}

/** False when there was no such file. */
export function removeFile(path: string): boolean {
  return succeeds(ABSENT, () => fs.unlinkSync(path));
}

/** Removes a temporary file or folder if it can; the next write sweeps what stays. */
export function discard(path: string): void {
  orElse(undefined, () => {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) fs.rmSync(path, { recursive: true });
    else if (stats) fs.unlinkSync(path);
  });
}

export function removeIfEmpty(folder: string): void {
  orElse(undefined, () => fs.rmdirSync(folder));
}

/** The paths of a folder's drafts whose writers are gone. */
export function abandonedDrafts(folder: string, names: readonly string[] = listFolder(folder)): string[] {
  return names
    .filter((name) => name.startsWith(DRAFT_PREFIX) && isProcessTag(name.slice(DRAFT_PREFIX.length)))
    .map((name) => join(folder, name))
    .filter((path) => isAbandoned(path, 10 * MINUTE));
}

export function sweepDrafts(folder: string, names?: readonly string[]): void {
  abandonedDrafts(folder, names).forEach(discard);
}

/** A path as git and our output spell it, on Windows too. */
export function withSlashes(path: string): string {
  return path.replaceAll(sep, "/");
}

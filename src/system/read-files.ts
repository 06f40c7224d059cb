import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  type Stats,
} from "node:fs";
import { errorCode, errorMessage } from "../base/errors";
import { parseJsonObject, type JsonObject } from "../base/json";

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
export function openPlainFile(path: string, flags: number, mode?: number): { descriptor: number; stats: Stats } {
  const descriptor = openSync(path, flags | constants.O_NONBLOCK, mode);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new Error("not a plain file");
    return { descriptor, stats };
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

/** A whole file of at most `maxBytes`. A symbolic link is not followed unless asked. */
export function readPlainFile(path: string, maxBytes: number, links?: "follow"): FileReading {
  try {
    if (isAbsent(path)) return { kind: "absent" };
    const { descriptor, stats } = openPlainFile(path, constants.O_RDONLY | (links ? 0 : constants.O_NOFOLLOW));
    try {
      if (stats.size > maxBytes) return tooLarge(maxBytes);
      return { kind: "read", bytes: readRange(descriptor, 0, stats.size) };
    } finally {
      closeSync(descriptor);
    }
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

// A snapshot is a folder: `manifest.json`, and the bytes of the manifest's n-th file under the name `n`. Snapshots share
// an unchanged file by a hard link, so removing one is removing its folder, with no lock and nothing to collect.
import { isJsonObject, parseJsonObject } from "../base/json";
import { DELETED, isObjectId, NO_COMMIT } from "../base/tree-state";

export const SNAPSHOT_VERSION = 1;
export const MANIFEST = "manifest.json";
/** The commits that no remote had. Only in a snapshot that came by `sync`. */
export const COMMITS = "commits.pack";
export const MAX_FILES = 2000;
export const MAX_FILE_BYTES: number = 8 * 1024 * 1024;
export const MAX_TOTAL_BYTES: number = 64 * 1024 * 1024;
export const MAX_MANIFEST_BYTES: number = 16 * 1024 * 1024;
export const MAX_NAMED_LEFT_OUT = 200;

export interface SnapshotFile {
  path: string;
  /** A link's bytes are its target. */
  kind: "file" | "link" | "deleted";
  /** Its blob in `head`, or `deleted`. */
  base: string;
  /** Permission bits. */
  mode: number;
  size: number;
  checksum: string;
  /** Size, times and inode when it was read: while they stay, it is not read again. */
  stamp?: string;
}

export interface LeftOut {
  path: string;
  why: string;
}

export interface Manifest {
  version: number;
  head: string;
  branch: string;
  files: SnapshotFile[];
  /** The first few. */
  left_out: LeftOut[];
  left_out_total: number;
  /** It came by `sync`: its files are as git would commit them, not as they lay in a worktree. */
  received?: boolean;
  /** In one that travels: when it was taken, by the sender's clock. */
  taken_at?: number;
}

/** Undefined for one that is damaged, over the limits, or of a later release. Its paths are not judged here. */
export function parseManifest(bytes: Buffer): Manifest | undefined {
  const manifest = parseJsonObject(bytes.toString());
  if (manifest?.version !== SNAPSHOT_VERSION) return undefined;
  const { head, branch, files, left_out: leftOut } = manifest;
  const isSound =
    isIdOr(NO_COMMIT, head) &&
    typeof branch === "string" &&
    Array.isArray(files) &&
    files.length <= MAX_FILES &&
    files.every(isSnapshotFile) &&
    files.reduce((total, { size }) => total + size, 0) <= MAX_TOTAL_BYTES &&
    Array.isArray(leftOut) &&
    leftOut.every((entry) => isJsonObject(entry) && typeof entry.path === "string" && typeof entry.why === "string") &&
    isUpTo(Infinity, manifest.left_out_total);
  return isSound ? (manifest as unknown as Manifest) : undefined;
}

function isSnapshotFile(file: unknown): file is SnapshotFile {
  return (
    isJsonObject(file) &&
    typeof file.path === "string" &&
    (file.kind === "file" || file.kind === "link" || file.kind === "deleted") &&
    isIdOr(DELETED, file.base) &&
    isUpTo(0o777, file.mode) &&
    isUpTo(MAX_FILE_BYTES, file.size) &&
    typeof file.checksum === "string"
  );
}

function isIdOr(marker: string, value: unknown): boolean {
  return value === marker || (typeof value === "string" && isObjectId(value));
}

function isUpTo(limit: number, value: unknown): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= limit;
}

/** Sixteen hex digits that show damage, not forgery. Loading node:crypto would cost a hook more than the whole snapshot. */
export function checksum(content: Buffer | string): string {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let [high, low] = [bytes.length, 1];
  for (let at = 0; at < bytes.length;) {
    const isWhole = at + 4 <= bytes.length;
    low = Math.imul(low ^ (isWhole ? words.getInt32(at, true) : words.getUint8(at)), 0x2c1b3c6d);
    low ^= low >>> 15;
    high = Math.imul(high ^ (high >>> 13) ^ low, 0x297a2d39);
    at += isWhole ? 4 : 1;
  }
  return [high, low].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
}

// Taking a snapshot runs on every agent turn: it starts no process, and reads only the files that changed.
import * as format from "./snapshot-format";
import { linkSync, lstatSync, readlinkSync, statSync, type Stats } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../base/errors";
import { compareText } from "../base/text";
import { DAY } from "../base/time";
import { DELETED } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import type { DirtyFile } from "../git/status";
import { isAbsence, readPlainFile, stampOfFile } from "../system/files";
import type { Store } from "./layout";
import type { LeftOut, Manifest, SnapshotFile } from "./snapshot-format";
import {
  listSnapshots,
  ownerKey,
  publishSnapshot,
  readManifest,
  removeSnapshot,
  sourceOf,
  type Snapshot,
  type SnapshotOwner,
} from "./snapshots";
import { createFile } from "./write-files";

/** How many a thread keeps of its notes, and a conversation of its turns. */
export const KEPT_SNAPSHOTS = 5;
export const THREADLESS_LIFE: number = 14 * DAY;

/** Undefined when a conversation's last snapshot already says it all. */
export function storeSnapshot(
  store: Store,
  { head, branch }: Checkout,
  dirty: ReadonlyMap<string, DirtyFile>,
  whose: SnapshotOwner,
  now: number,
): Manifest | undefined {
  const [all, source, owner] = [listSnapshots(store), sourceOf(store), ownerKey(whose)];
  const isTurn = "conversation" in whose;
  const here = all.filter((snapshot) => snapshot.source === source);
  const own = here.filter((snapshot) => snapshot.owner === owner);
  const { files, leftOut } = chooseFiles(store.root, dirty);

  const last = own[0] && readManifest(own[0]);
  const isSame = (file: SnapshotFile, index: number): boolean =>
    file.stamp !== undefined && file.stamp === last?.files[index]?.stamp && file.path === last.files[index].path;
  // A turn that threw the work away must not hide the snapshot that has it.
  const isNothingNew = files.length === 0 || (files.length === last?.files.length && files.every(isSame));
  if (last?.head === head && last.branch === branch && isNothingNew) return undefined;

  const cache = storedFiles(here[0]);
  const takenAt = Math.max(now, (all[0]?.takenAt ?? 0) + 1);
  const manifest = publishSnapshot(store, { takenAt, source, owner }, (draft) => {
    const kept: SnapshotFile[] = [];
    for (const file of files) {
      const copy = copyFile(store, file, join(draft, String(kept.length)), cache);
      if (typeof copy === "string") leftOut.push({ path: file.path, why: copy });
      else kept.push(copy);
    }
    const named = { left_out: leftOut.slice(0, format.MAX_NAMED_LEFT_OUT), left_out_total: leftOut.length };
    return { version: format.SNAPSHOT_VERSION, head, branch, files: kept, ...named };
  });
  if (isTurn) own.slice(KEPT_SNAPSHOTS - 1).forEach(removeSnapshot);
  all.filter((snapshot) => !snapshot.record && now - snapshot.takenAt > THREADLESS_LIFE).forEach(removeSnapshot);
  return manifest;
}

/** What fits the limits: tracked files first, those of a crowded folder such as `node_modules` last, and small files before large. */
function chooseFiles(
  root: string,
  dirty: ReadonlyMap<string, DirtyFile>,
): { files: SnapshotFile[]; leftOut: LeftOut[] } {
  const crowds = new Map<string, number>();
  const topOf = (path: string): string => path.split("/", 1)[0] ?? "";
  for (const path of dirty.keys()) crowds.set(topOf(path), (crowds.get(topOf(path)) ?? 0) + 1);
  const rankOf = (path: string): number => (crowds.get(topOf(path)) ?? 0) + path.split("/").length;
  const ranked = Array.from(dirty, ([path, file]) => ({ path, file, rank: file.tracked ? 0 : rankOf(path) }));
  const found: SnapshotFile[] = [];
  const leftOut: LeftOut[] = [];
  for (const { path, file } of ranked.sort((left, right) => left.rank - right.rank)) {
    const seen = found.length < format.MAX_FILES ? describeFile(root, path, file) : "past 2,000 files";
    if (typeof seen === "string") leftOut.push({ path, why: seen });
    else if (seen) found.push(seen);
  }
  let total = 0;
  const files = found
    .sort((left, right) => left.size - right.size || compareText(left.path, right.path))
    .filter(({ path, size }) => {
      if ((total += size) > format.MAX_TOTAL_BYTES) leftOut.push({ path, why: "past 64 MiB together" });
      return total <= format.MAX_TOTAL_BYTES;
    });
  return { files, leftOut };
}

/** The file without its checksum, or why it is left out. Undefined for one that is no change, ignored, or ours. */
function describeFile(root: string, path: string, dirty: DirtyFile): SnapshotFile | string | undefined {
  if (path.startsWith(".ai/local/")) return undefined;
  // Bytes of the name were lost on its way here.
  if (path.includes("\ufffd")) return "its name is not UTF-8";
  const file = { path, base: dirty.committed, checksum: "" };
  const deleted: SnapshotFile | undefined =
    file.base === DELETED ? undefined : { ...file, kind: "deleted", mode: 0, size: 0, stamp: DELETED };
  // Git's word first: lstat() would follow a link that has replaced the file's folder.
  if (dirty.goneFrom === "worktree") return deleted;
  let stats: Stats;
  try {
    stats = lstatSync(join(root, path));
  } catch (error) {
    return isAbsence(error) ? deleted : errorMessage(error);
  }
  if (dirty.goneFrom) return stats.isDirectory() ? deleted : undefined;
  if (stats.isDirectory()) return "a repository of its own";
  if (stats.size > format.MAX_FILE_BYTES) return "larger than 8 MiB";
  const kind = stats.isSymbolicLink() ? "link" : "file";
  return { ...file, kind, mode: stats.mode & 0o777, size: stats.size, stamp: stampOfFile(stats, Date.now()) };
}

type StoredFiles = Map<string, { file: SnapshotFile; stored: string }>;

function storedFiles(snapshot: Snapshot | undefined): StoredFiles {
  if (!snapshot) return new Map();
  const files = readManifest(snapshot)?.files ?? [];
  return new Map(files.map((file, index) => [file.path, { file, stored: join(snapshot.folder, String(index)) }]));
}

/** The file as it was stored, or why it could not be read. */
function copyFile(store: Store, file: SnapshotFile, target: string, cache: StoredFiles): SnapshotFile | string {
  if (file.kind === "deleted") return file;
  const known = cache.get(file.path);
  if (known && file.stamp !== undefined && known.file.stamp === file.stamp && share(known.stored, target, file.size)) {
    return { ...file, checksum: known.file.checksum };
  }
  const path = join(store.root, file.path);
  const reading =
    file.kind === "link"
      ? ({ kind: "read", bytes: readlinkSync(path, "buffer") } as const)
      : readPlainFile(path, format.MAX_FILE_BYTES);
  if (reading.kind !== "read") return reading.kind === "absent" ? "removed while it was read" : reading.why;
  createFile(store, target, reading.bytes);
  return { ...file, size: reading.bytes.length, checksum: format.checksum(reading.bytes) };
}

function share(stored: string, target: string, size: number): boolean {
  try {
    if (statSync(stored).size !== size) return false;
    linkSync(stored, target);
    return true;
  } catch {
    // That snapshot has just been removed, or the file system has no hard links.
    return false;
  }
}

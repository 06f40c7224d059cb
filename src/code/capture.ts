// Reads the worktree as a snapshot. This runs on both sides of every turn, so it reads only the files that changed.
import { lstatSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { compareText } from "../base/text";
import { cleanTreeState, DELETED, UNHASHED, UNKNOWN_TREE, type TreeState } from "../base/tree-state";
import { headEventsSince, type ReflogEvent } from "../git/branches";
import type { Checkout } from "../git/checkout";
import { readDirtyFiles, STORE_PREFIX, type DirtyFile } from "../git/status";
import { blobId, diffCommits, hashByGit, MAX_HASHED_BYTES, mayBeConverted, readObjects } from "../git/trees";
import { callForSweep } from "../store/journal";
import { hasObject, putObject } from "../store/objects";
import { replaceInGitDirectory } from "../store/vault";
import { worktreeFolder, type Workspace } from "../store/workspace";
import { isAbsence, readJsonFile, readPlainFile, stampOfFile } from "../system/files";
import {
  compare,
  filesByPath,
  MAX_FILES,
  MAX_TOTAL_BYTES,
  NO_CODE,
  pathOf,
  putSnapshot,
  type Snapshot,
  type SnapshotFile,
} from "./snapshot";

export interface Capture {
  snapshot: Snapshot;
  /** Its id in the vault, if it was kept. */
  id?: string;
  /** For each file, the order of the step since which it has been uncommitted without a break. */
  dirtySince: Map<string, number>;
  /** Each file's `shortVersion`. */
  versions: Map<string, string>;
  /** What a record's header says of it. */
  tree: () => TreeState;
  /** Why git could not tell which files are uncommitted. */
  failure?: Failure;
}

export interface Keeping {
  /** Of the step that it is taken for. */
  order: number;
  /** False: only the hashes of files are kept. */
  keepsCode: boolean;
}

/** What the last kept capture of a worktree found. It can be lost at no cost but time. */
interface LastCapture {
  id: string;
  snapshot: Snapshot;
  /** For each of its files: `stampOfFile`, and `dirtySince`. */
  seen: (string | undefined)[];
  since: number[];
  /** Bytes that were read, ever. */
  read: number;
}

interface Found {
  file: SnapshotFile;
  stats?: Stats;
}

/** So many files past the limit are still listed, to be named as left out. */
const MAX_NAMED = 200;
const MAX_IN_HEADER = 200;
const MAX_CACHE_BYTES = 16 * 1024 * 1024;

/** With `keeping` it is stored in the vault. */
export function capture({ checkout, store }: Workspace, keeping?: Keeping): Capture {
  const { git, head } = checkout;
  const dirty = readDirtyFiles(git);
  if (dirty instanceof Failure) {
    const snapshot: Snapshot = { head, files: [], unlisted: { under: [""], count: 0 }, gap: "status_failed" };
    const tree = (): TreeState => ({ ...cleanTreeState(head), working_tree: UNKNOWN_TREE });
    return { snapshot, dirtySince: new Map(), versions: new Map(), tree, failure: dirty };
  }
  const cachePath = join(worktreeFolder(checkout), "capture.json");
  const last = readJsonFile(cachePath, MAX_CACHE_BYTES) as Partial<LastCapture> | undefined;
  const places = new Map(last?.snapshot?.files.map(({ path }, index) => [path, index]));
  const placeOf = ({ path }: SnapshotFile): number => places.get(path) ?? -1;
  const readAt = Date.now();
  const { found, unlisted } = chooseFiles(checkout.root, dirty);
  const stamps = found.map(({ stats }) => stats && stampOfFile(stats, readAt));
  const convertible: SnapshotFile[] = [];
  const bases: string[] = [];
  let read = 0;
  found.forEach(({ file, stats }, index) => {
    const { base, version = UNHASHED, object } = last?.snapshot?.files[placeOf(file)] ?? {};
    const isUntouched = stamps[index] && stamps[index] === last?.seen?.[placeOf(file)] && base === file.base;
    // A file that a new one has pushed past the limits has not changed for that.
    if (isUntouched) file.version = version;
    if (!stats || file.leftOut !== undefined) return;
    const isKnown = file.version !== UNHASHED && (!keeping?.keepsCode || (object && hasObject(store, object)));
    if (isKnown) file.object = object;
    const bytes = isKnown ? undefined : readContent(checkout.root, file);
    if (!bytes) return;
    read += bytes.length;
    file.version = blobId(bytes, git.objectFormat);
    if (!file.isLink && file.version !== file.base && mayBeConverted(bytes)) convertible.push(file);
    if (!keeping?.keepsCode) return;
    file.object = putObject(store, bytes, file.version);
    // Text is merged from the version that it was changed from, and the project's `gc` may prune that.
    if (file.base !== DELETED && !bytes.includes(0) && !hasObject(store, file.base)) bases.push(file.base);
  });
  const converted = hashByGit(git, convertible.map(pathOf));
  for (const file of convertible) file.version = converted.get(file.path) ?? UNHASHED;
  const snapshot: Snapshot = { head, files: found.map(({ file }) => file), unlisted };
  const [dirtySince, versions] = [new Map<string, number>(), new Map<string, string>()];
  for (const { file, stats } of found) {
    if (file.version === UNHASHED && stats) file.stamp = `${stats.size}:${stats.mtimeMs}`;
    if (keeping?.keepsCode === false) Object.assign(file, { object: undefined, leftOut: NO_CODE });
    const before = last?.snapshot?.files[placeOf(file)];
    // Committing only part of a file's changes leaves the rest uncommitted all along.
    const isUnbroken = !last || before?.base === file.base || before?.version === file.version;
    dirtySince.set(file.path, isUnbroken ? (last?.since?.[placeOf(file)] ?? 0) : (keeping?.order ?? Infinity));
    versions.set(file.path, shortVersion(file));
  }
  const captured = { snapshot, dirtySince, versions, tree: () => treeOf(snapshot, dirty) };
  if (!keeping) return captured;

  for (const [id, bytes] of readObjects(git, bases, MAX_TOTAL_BYTES)) putObject(store, bytes, id);
  // The same list has the same id, which spares a turn that changed nothing the hash library.
  const isSame = JSON.stringify(snapshot) === JSON.stringify(last?.snapshot);
  const id = isSame && last?.id && hasObject(store, last.id) ? last.id : putSnapshot(store, snapshot);
  const total = (last?.read ?? 0) + read;
  const cache: LastCapture = { id, snapshot, seen: stamps, since: [...dirtySince.values()], read: total };
  if (id !== last?.id || read > 0) replaceInGitDirectory(store, cachePath, JSON.stringify(cache));
  // The vault's size is looked at once a day, and each time that it may have grown by a full snapshot.
  if (total % MAX_TOTAL_BYTES < read) callForSweep(store);
  return { ...captured, id };
}

/** What fits the limits: tracked files first, those of a crowded folder such as `node_modules` last, and small files before large. */
function chooseFiles(root: string, dirty: Map<string, DirtyFile>): { found: Found[]; unlisted: Snapshot["unlisted"] } {
  const crowds = new Map<string, number>();
  const topOf = (path: string): string => path.slice(0, path.indexOf("/") + 1) || path;
  for (const path of dirty.keys()) crowds.set(topOf(path), (crowds.get(topOf(path)) ?? 0) + 1);
  const rankOf = (path: string): number => (crowds.get(topOf(path)) ?? 0) + path.split("/").length;
  const ranked = Array.from(dirty, ([path, file]) => ({ path, file, rank: file.tracked ? 0 : rankOf(path) }));
  ranked.sort((left, right) => left.rank - right.rank);

  const rest = ranked.splice(MAX_FILES + MAX_NAMED);
  const found = ranked.flatMap(({ path, file }) => describeFile(root, path, file) ?? []);
  for (const { file } of found.slice(MAX_FILES)) file.leftOut ??= "past 2,000 files";
  const sizeOf = ({ stats }: Found): number => stats?.size ?? 0;
  found.sort((left, right) => sizeOf(left) - sizeOf(right) || compareText(left.file.path, right.file.path));
  let total = 0;
  for (const each of found) {
    if (each.file.leftOut === undefined && (total += sizeOf(each)) > MAX_TOTAL_BYTES)
      each.file.leftOut = "past 64 MiB together";
  }
  const tops = [...new Set(rest.map(({ path }) => topOf(path)))];
  const under = tops.length > MAX_NAMED ? [""] : tops;
  return { found, unlisted: rest[0] && { under, count: rest.length, isUntracked: !rest[0].file.tracked } };
}

/** Undefined for one that is no change, ignored, or ours. */
function describeFile(root: string, path: string, dirty: DirtyFile): Found | undefined {
  const { committed: base, goneFrom, isUntold } = dirty;
  if (path.startsWith(STORE_PREFIX)) return undefined;
  const leftOut = (why: string): Found => ({ file: { path, base, version: UNHASHED, leftOut: why } });
  // Bytes of the name were lost on its way here.
  if (path.includes("\ufffd")) return leftOut("its name is not UTF-8");
  const deleted = base === DELETED ? undefined : { file: { path, base, version: DELETED } };
  // Git's word first: lstat() would follow a link that has replaced the file's folder.
  if (goneFrom === "worktree") return deleted;
  let stats: Stats;
  try {
    stats = lstatSync(`${root}/${path}`);
  } catch (error) {
    return isAbsence(error) ? deleted : leftOut(errorMessage(error));
  }
  if (goneFrom) return stats.isDirectory() ? deleted : undefined;
  if (stats.isDirectory()) return leftOut("a repository of its own");
  if (stats.size > MAX_HASHED_BYTES) return { ...leftOut("larger than 8 MiB"), stats };
  const isLink = stats.isSymbolicLink() || undefined;
  return { file: { path, base, version: UNHASHED, mode: stats.mode & 0o777, isLink, isUntold }, stats };
}

/** Marks the file as left out when it cannot be read. */
function readContent(root: string, file: SnapshotFile): Buffer | undefined {
  const path = join(root, file.path);
  if (file.isLink) return readlinkSync(path, "buffer");
  const reading = readPlainFile(path, MAX_HASHED_BYTES);
  if (reading.kind === "read") return reading.bytes;
  file.leftOut = reading.kind === "absent" ? "removed while it was read" : reading.why;
  return undefined;
}

function treeOf(snapshot: Snapshot, dirty: ReadonlyMap<string, DirtyFile>): TreeState {
  const files = filesByPath(snapshot);
  const paths = [...dirty].filter(([path]) => snapshot.unlisted ?? files.has(path));
  const sorted = (tracked: boolean): string[] =>
    paths.flatMap(([path, file]) => (file.tracked === tracked ? path : [])).sort();
  const blobOf = (file: SnapshotFile | undefined): string => (!file || file.isLink ? UNHASHED : file.version);
  const listed = sorted(true).concat(sorted(false)).slice(0, MAX_IN_HEADER);
  if (listed.length === 0) return cleanTreeState(snapshot.head);
  return {
    head: snapshot.head,
    working_tree: "dirty",
    changed_files: listed,
    changed_blobs: listed.map((path) => blobOf(files.get(path))),
    changed_files_total: paths.length > listed.length ? paths.length : undefined,
  };
}

/** Of a turn that changed thousands of files, these are enough to tell whether its work is committed. */
const MAX_CHANGES = 500;

/**
 * What a turn changed: each path, with its version if that is uncommitted, else "". What moving HEAD brought, as by a
 * pull or a switch, is nobody's change. `reflogSize` marks the turn's beginning in HEAD's reflog.
 */
export function changesOfTurn(
  checkout: Checkout,
  before: Snapshot,
  reflogSize: number,
  after: Snapshot,
): Map<string, string> {
  const { git } = checkout;
  const { differences } = compare(git, before, after);
  const [wasDirty, isDirty] = [filesByPath(before), filesByPath(after)];
  const changed = [...differences].flatMap(([path, { isUncertain }]) => (isUncertain ? [] : path));
  const moves = headEventsSince(checkout, { head: before.head, reflogSize });
  const isOwn = (move: ReflogEvent): boolean =>
    move.kind === "committed" && (move.how === "plainly" || move.how === "picked");
  const committed = (move: ReflogEvent, index: number): string[] => {
    const changes = isOwn(move) ? diffCommits(git, moves[index - 1]?.commit ?? before.head, move.commit) : undefined;
    return [...(changes ?? [])].flatMap(([path, change]) => (wasDirty.get(path)?.version === change.after ? [] : path));
  };
  const paths = moves.every(isOwn)
    ? changed
    : [...changed.filter((path) => wasDirty.has(path) || isDirty.has(path)), ...moves.flatMap(committed)];
  paths.sort((left, right) => Number(isDirty.has(right)) - Number(isDirty.has(left)) || compareText(left, right));
  return new Map(paths.slice(0, MAX_CHANGES).map((path) => [path, shortVersion(isDirty.get(path))]));
}

/** Enough of a version to know it again. Empty for a file that is as committed. */
export function shortVersion(file: SnapshotFile | undefined): string {
  return file?.version.slice(0, 12) ?? "";
}

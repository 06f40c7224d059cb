// Reads the worktree as a snapshot. This runs on both sides of every turn, so it reads only the files that changed.
import { lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { checksum, compareText } from "../base/text";
import { cleanTreeState, DELETED, UNHASHED, UNKNOWN_TREE, type TreeState } from "../base/tree-state";
import { remembering } from "../base/world";
import { headEventsSince, headLogSize, readReflog } from "../git/branches";
import type { Checkout } from "../git/checkout";
import { changesOfCommits } from "../git/commits";
import { isSharedWithJj } from "../git/jj";
import { readDirtyFiles, STORE_PREFIX, type DirtyFile } from "../git/status";
import { blobId, hashByGit, MAX_HASHED_BYTES, mayBeConverted, readObjects } from "../git/trees";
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

interface Found {
  file: SnapshotFile;
  /** Undefined for what is neither a file nor a link. */
  size?: number;
  stamp?: string;
  dirtySince?: number;
  /** When it was last seen, if `git stash` has put it away since. */
  stashedAfter?: number;
}

/** What the last kept capture of a worktree found. Without it, each file counts as uncommitted all along. */
interface Cache {
  id?: string;
  /** The checksum of its snapshot. */
  sum?: string;
  at?: number;
  head?: string;
  /** The size of HEAD's reflog. */
  log?: number;
  found?: Found[];
  /** How many bytes all captures have read. */
  read?: number;
}

/** So many files past the limit are still listed, to be named as left out. */
const MAX_NAMED = 200;
const MAX_IN_HEADER = 200;
const MAX_CACHE_BYTES = 16 * 1024 * 1024;
/** Of a turn that changed thousands of files, these are enough to tell whether its work is committed. */
const MAX_CHANGES = 500;

/** With `keeping` it is stored in the vault, for the step of that order; without `keepsCode`, only as hashes. */
export function capture(workspace: Workspace, keeping?: { order: number; keepsCode: boolean }): Capture {
  const { checkout, store } = workspace;
  const { git, head, root } = checkout;
  const dirty = readDirtyFiles(git);
  if (dirty instanceof Failure) {
    const snapshot: Snapshot = { head, files: [], unlisted: { under: [""], count: 0 }, gap: "status_failed" };
    const tree = (): TreeState => ({ ...cleanTreeState(head), working_tree: UNKNOWN_TREE });
    return { snapshot, dirtySince: new Map(), versions: new Map(), tree, failure: dirty };
  }
  const cachePath = join(worktreeFolder(checkout), "capture.json");
  const last: Cache = readJsonFile(cachePath, MAX_CACHE_BYTES) ?? {};
  const stashed = stashedFiles(checkout, last, dirty);
  const notStashed = last.found?.filter((each) => each.stashedAfter === undefined || !stashed.has(each));
  const earlier = new Map(notStashed?.map((each) => [each.file.path, each]));
  const { found, unlisted } = chooseFiles(root, dirty);
  const read = readFiles(workspace, found, earlier, keeping?.keepsCode);
  const snapshot: Snapshot = { head, files: found.map(({ file }) => file), unlisted };
  const [dirtySince, versions] = [new Map<string, number>(), new Map<string, string>()];
  const wasPulled = remembering((from: Cache) => hasMovedWithNoCommit(checkout, from));
  for (const each of found) {
    const { file } = each;
    if (file.version !== UNHASHED) file.stamp = undefined;
    if (keeping?.keepsCode === false) Object.assign(file, { object: undefined, leftOut: NO_CODE });
    const { file: before, dirtySince: since = 0 } = earlier.get(file.path) ?? {};
    // Committing only part of a file's changes leaves the rest uncommitted all along.
    const isUnbroken =
      !last.found || (before && (before.base === file.base || before.version === file.version || wasPulled(last)));
    dirtySince.set(file.path, (each.dirtySince = isUnbroken ? since : (keeping?.order ?? Infinity)));
    versions.set(file.path, shortVersion(file));
  }
  const captured = { snapshot, dirtySince, versions, tree: () => treeOf(snapshot, dirty) };
  if (!keeping) return captured;

  // The same list has the same id, which spares a turn that changed nothing the loading of crypto and zlib.
  const sum = checksum(JSON.stringify(snapshot));
  const id = sum === last.sum && last.id && hasObject(store, last.id) ? last.id : putSnapshot(store, snapshot);
  const away = [...stashed].filter(({ file }) => !dirty.has(file.path));
  const remembered = [...found, ...away.map((each) => ({ stashedAfter: last.at, ...each }))];
  const cache = {
    id,
    sum,
    at: Date.now(),
    head,
    log: headLogSize(checkout),
    found: remembered,
    read: (last.read ?? 0) + read,
  };
  if (sum !== last.sum || read > 0 || remembered.length !== last.found?.length)
    replaceInGitDirectory(store, cachePath, JSON.stringify(cache));
  // The vault's size is looked at once a day, and each time that it may have grown by a full snapshot.
  if (cache.read % MAX_TOTAL_BYTES < read) callForSweep(store);
  return { ...captured, id };
}

/** After `git pull --autostash` a file has another base and other bytes, and its change is uncommitted all the same. */
function hasMovedWithNoCommit(checkout: Checkout, { head = "", log = Infinity }: Cache): boolean {
  const moves = isSharedWithJj(checkout) ? [] : headEventsSince(checkout, head, log);
  return moves.length > 0 && moves.every(({ kind }) => kind !== "committed" && kind !== "merged");
}

/** The files that a stash may hold. They are remembered while it does, since one may be edited as soon as it is back. */
function stashedFiles(
  checkout: Checkout,
  { found = [], at = Infinity }: Cache,
  dirty: Map<string, DirtyFile>,
): Set<Found> {
  const gone = found.filter(({ file, stashedAfter }) => stashedAfter !== undefined || !dirty.has(file.path));
  const stashedAt = (gone.length > 0 && readReflog(checkout, "refs/stash").at(-1)?.time) || 0;
  // The reflog counts whole seconds.
  return new Set(gone.filter(({ stashedAfter = at }) => stashedAt > stashedAfter - 1000));
}

/** What fits the limits: tracked files first, those of a crowded folder such as `node_modules` last, and small files before large. */
function chooseFiles(root: string, dirty: Map<string, DirtyFile>): { found: Found[]; unlisted: Snapshot["unlisted"] } {
  const crowds = new Map<string, number>();
  const topOf = (path: string): string => path.slice(0, path.indexOf("/") + 1) || path;
  for (const path of dirty.keys()) crowds.set(topOf(path), (crowds.get(topOf(path)) ?? 0) + 1);
  const rankOf = (path: string): number => (crowds.get(topOf(path)) ?? 0) + path.split("/").length;
  const ranked = Array.from(dirty, ([path, file]) => ({ path, file, rank: file.tracked ? 0 : rankOf(path) }));
  const rest = ranked.sort((left, right) => left.rank - right.rank).splice(MAX_FILES + MAX_NAMED);

  const found = ranked.flatMap(({ path, file }) => describeFile(root, path, file) ?? []);
  for (const { file } of found.slice(MAX_FILES)) file.leftOut ??= "past 2,000 files";
  found.sort((left, right) => (left.size ?? 0) - (right.size ?? 0) || compareText(left.file.path, right.file.path));
  let total = 0;
  for (const { file, size = 0 } of found)
    if (file.leftOut === undefined && (total += size) > MAX_TOTAL_BYTES) file.leftOut = "past 64 MiB together";
  const tops = [...new Set(rest.map(({ path }) => topOf(path)))];
  const under = tops.length > MAX_NAMED ? [""] : tops;
  return { found, unlisted: rest[0] && { under, count: rest.length, isUntracked: !rest[0].file.tracked } };
}

/** Undefined for a file that is no change, is ignored, or is in the store. */
function describeFile(root: string, path: string, dirty: DirtyFile): Found | undefined {
  const { committed: base, goneFrom, isUntold } = dirty;
  if (path.startsWith(STORE_PREFIX)) return undefined;
  const leftOut = (why: string): Found => ({ file: { path, base, version: UNHASHED, leftOut: why } });
  // Bytes of the name were lost on its way here.
  if (path.includes("\ufffd")) return leftOut("its name is not UTF-8");
  const deleted = base === DELETED ? undefined : { file: { path, base, version: DELETED } };
  // Git's word first: lstat() would follow a link that has replaced the file's folder.
  if (goneFrom === "worktree") return deleted;
  try {
    const [now, stats] = [Date.now(), lstatSync(`${root}/${path}`)];
    if (goneFrom) return stats.isDirectory() ? deleted : undefined;
    if (stats.isDirectory()) return leftOut("a repository of its own");
    const [size, mode] = [stats.size, stats.mode & 0o777];
    const file: SnapshotFile = { path, base, version: UNHASHED, mode, stamp: `${size}:${stats.mtimeMs}`, isUntold };
    if (stats.isSymbolicLink()) file.isLink = true;
    if (size > MAX_HASHED_BYTES) file.leftOut = "larger than 8 MiB";
    return { file, size, stamp: stampOfFile(stats, now) };
  } catch (error) {
    return isAbsence(error) ? deleted : leftOut(errorMessage(error));
  }
}

/** Gives each file its version, and with `keepsCode` its object. Returns how many bytes it read for that. */
function readFiles(workspace: Workspace, found: Found[], earlier: Map<string, Found>, keepsCode = false): number {
  const { checkout, store } = workspace;
  const { git, root } = checkout;
  const convertible: SnapshotFile[] = [];
  const bases: string[] = [];
  let read = 0;
  for (const { file, size, stamp } of found) {
    const before = earlier.get(file.path);
    // A file that a new one has pushed past the limits has not changed for that.
    if (stamp && stamp === before?.stamp && file.base === before.file.base) file.version = before.file.version;
    if (size === undefined || file.leftOut !== undefined) continue;
    const object = before?.file.object;
    if (file.version !== UNHASHED && (!keepsCode || (object && hasObject(store, object)))) {
      file.object = object;
      continue;
    }
    const path = join(root, file.path);
    const content = file.isLink ? { bytes: readlinkSync(path, "buffer") } : readPlainFile(path, MAX_HASHED_BYTES);
    if (!("bytes" in content)) {
      file.leftOut = "why" in content ? content.why : "removed while it was read";
      continue;
    }
    const { bytes } = content;
    read += bytes.length;
    file.version = blobId(bytes, git.objectFormat);
    if (!file.isLink && file.version !== file.base && mayBeConverted(bytes)) convertible.push(file);
    if (!keepsCode) continue;
    file.object = putObject(store, bytes, file.version);
    // Text is merged from the version that it was changed from, and the project's `gc` may prune that.
    if (file.base !== DELETED && !bytes.includes(0) && !hasObject(store, file.base)) bases.push(file.base);
  }
  const converted = hashByGit(git, convertible.map(pathOf));
  for (const file of convertible) file.version = converted.get(file.path) ?? UNHASHED;
  for (const [id, bytes] of readObjects(git, bases, MAX_TOTAL_BYTES)) putObject(store, bytes, id);
  return read;
}

function treeOf(snapshot: Snapshot, dirty: ReadonlyMap<string, DirtyFile>): TreeState {
  const files = filesByPath(snapshot);
  const paths = [...dirty.keys()].filter((path) => snapshot.unlisted ?? files.has(path)).sort();
  const isTracked = (path: string): number => Number(dirty.get(path)?.tracked);
  const listed = paths.sort((left, right) => isTracked(right) - isTracked(left)).slice(0, MAX_IN_HEADER);
  const blobOf = (file?: SnapshotFile): string => (!file || file.isLink ? UNHASHED : file.version);
  if (listed.length === 0) return cleanTreeState(snapshot.head);
  return {
    head: snapshot.head,
    working_tree: "dirty",
    changed_files: listed,
    changed_blobs: listed.map((path) => blobOf(files.get(path))),
    changed_files_total: paths.length > listed.length ? paths.length : undefined,
  };
}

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
  const [wasDirty, isDirty] = [filesByPath(before), filesByPath(after)];
  const moves = headEventsSince(checkout, before.head, reflogSize);
  const commits = moves.flatMap(({ kind, commit }, index) =>
    kind === "committed" || kind === "picked" ? `${commit} ${moves[index - 1]?.commit ?? before.head}` : [],
  );
  const hasOnlyCommitted = commits.length === moves.length;
  const paths = [...compare(git, before, after).differences].flatMap(([path, { isUncertain }]) =>
    !isUncertain && (hasOnlyCommitted || wasDirty.has(path) || isDirty.has(path)) ? path : [],
  );
  for (const { path, after: version } of hasOnlyCommitted ? [] : changesOfCommits(git, commits))
    if (wasDirty.get(path)?.version !== version) paths.push(path);
  paths.sort((left, right) => Number(isDirty.has(right)) - Number(isDirty.has(left)) || compareText(left, right));
  return new Map(paths.slice(0, MAX_CHANGES).map((path) => [path, shortVersion(isDirty.get(path))]));
}

/** Enough of a version to know it again. Empty for a file that is as committed. */
export function shortVersion(file: SnapshotFile | undefined): string {
  return file?.version.slice(0, 12) ?? "";
}

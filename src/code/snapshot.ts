// A snapshot is a worktree at one moment: a commit, and each file that differed from it.
import type { DriftedFile, DriftGap } from "../base/results";
import { counted, firstNames, isJsonObject, parseJsonObject } from "../base/text";
import {
  DELETED,
  isInsidePath,
  isObjectId,
  NO_COMMIT,
  UNHASHED,
  UNKNOWN_TREE,
  type TreeState,
} from "../base/tree-state";
import type { Git } from "../git/run";
import { STORE_PREFIX } from "../git/status";
import { byPath, diffCommits, inEach, lookUpBlobs, type TreeChange } from "../git/trees";
import { putObject, readObject } from "../store/objects";
import type { Store } from "../store/workspace";

export const MAX_FILES = 2000;
export const MAX_TOTAL_BYTES: number = 64 * 1024 * 1024;

/** Why each file is left out of a snapshot that holds only hashes. */
export const NO_CODE = "keep_code is false";
/** Why `sync --code` left a file out. Each machine has its own, so it is no difference between them. */
export const CREDENTIAL = "its name marks it as a credential";

/** A version is the blob id that git would give a file if it had no filter, `deleted` or `unhashed`. */
export interface SnapshotFile {
  path: string;
  /** Its version in the snapshot's commit. */
  base: string;
  version: string;
  /** The object in the vault that has its bytes as they lay. A link's bytes are its target. */
  object?: string;
  mode?: number;
  isLink?: boolean;
  /** Why a file that exists has no object. */
  leftOut?: string;
  /** The size and time of an `unhashed` file, which stand in for its version. */
  stamp?: string;
  /** It was touched, and only its filter could tell whether it changed. */
  isUntold?: boolean;
}

export interface Snapshot {
  head: string;
  files: SnapshotFile[];
  /** Files may have differed that are not listed: those whose paths begin with one of `under`. Tracked ones are listed first. */
  unlisted?: { under: string[]; count: number; isUntracked?: boolean };
  gap?: DriftGap;
  /** It came by `sync`: its files are as git would commit them, not as they lay in a worktree. */
  isReceived?: boolean;
  /** The object that has, as a pack, the commits that no remote had. Only in one that came by `sync`. */
  commits?: string;
  /** The versions of files that the sender had before it, and went on from. See `sync/versions.ts`. */
  replaces?: string[];
}

export interface LeftOut {
  path: string;
  why: string;
}

export interface Difference {
  then: string;
  now: string;
  /** It had uncommitted changes then, and is back to what it was before them. */
  isUndone: boolean;
  /** One side says too little about it to compare. */
  isUncertain: boolean;
}

export interface Comparison {
  from: Snapshot;
  to: Snapshot;
  /** From one's commit to the other's. Undefined when git lacks either: then only `from`'s own files are compared. */
  committed: Map<string, TreeChange> | undefined;
  /** The files whose content differs, or may. Committing a file does not change it. */
  differences: Map<string, Difference>;
}

type FileChange = Omit<DriftedFile, "named">;

const VERSION = 2;
/** In SHA-1 and in SHA-256. Two empty files are alike by chance. */
const EMPTY_BLOB = /^(?:e69de29bb2d1d6434b8b|473a0f4c3be8a93681a2)/;

export function compare(git: Git, from: Snapshot, to: Snapshot): Comparison {
  const committed = diffCommits(git, from.head, to.head);
  const [before, after] = [filesByPath(from), filesByPath(to)];
  const differences = new Map<string, Difference>();
  for (const path of new Set([...before.keys(), ...(committed ? [...after.keys(), ...committed.keys()] : [])])) {
    const [old, fresh, change] = [before.get(path), after.get(path), committed?.get(path)];
    const then = old?.version ?? change?.before ?? fresh?.base ?? DELETED;
    const now = fresh?.version ?? change?.after ?? old?.base ?? DELETED;
    const isHidden = (!old && mayHide(from, path, then !== DELETED)) || (!fresh && mayHide(to, path, now !== DELETED));
    const isSame = then === now && (then !== UNHASHED || (old?.stamp !== undefined && old.stamp === fresh?.stamp));
    // A record that was committed on purpose is no change to the code.
    if (isSame || path.startsWith(STORE_PREFIX) || old?.leftOut === CREDENTIAL) continue;
    const isUndone = !isHidden && committed !== undefined && now === old?.base;
    const isComparable = then !== UNHASHED || isUndone || now === DELETED || Boolean(old?.stamp && fresh?.stamp);
    const isUncertain = isHidden || !isComparable || (fresh?.isUntold === true && !old && !change);
    differences.set(path, { then, now, isUndone, isUncertain });
  }
  return { from, to, committed, differences };
}

export const pathOf = ({ path }: { path: string }): string => path;

export function filesByPath({ files }: Snapshot): Map<string, SnapshotFile> {
  return byPath(files);
}

/** Whether the file may have been uncommitted, though the snapshot does not list it. */
export function mayHide({ unlisted }: Snapshot, path: string, isCommitted = false): boolean {
  if (unlisted?.isUntracked && isCommitted) return false;
  return unlisted?.under.some((start) => path.startsWith(start)) === true;
}

/** What differs for certain, with each deletion and addition that belong together as one rename. */
export function changesOf({ differences, committed }: Comparison): FileChange[] {
  const changed = [...differences].filter(([, { isUncertain }]) => !isUncertain);
  const added = new Map(changed.filter(([, { then }]) => then === DELETED));
  const addedByContent = new Map(Array.from(added, ([path, { now }]) => [now, path]));
  const changes: FileChange[] = [];
  for (const [path, { then, now }] of changed) {
    if (then === DELETED) continue;
    const alike = then === UNHASHED || EMPTY_BLOB.test(then) ? undefined : addedByContent.get(then);
    const to =
      now === DELETED ? [committed?.get(path)?.renamedTo, alike].find((each) => added.delete(each ?? "")) : undefined;
    changes.push({ path, change: now !== DELETED ? "modified" : to ? "renamed" : "deleted", to: to ?? null });
  }
  return changes.concat(Array.from(added.keys(), (path) => ({ path, change: "added", to: null })));
}

/** What records' headers say of the code, for those with no snapshot here. One git call serves them all. */
export function snapshotsOfHeaders(git: Git, headers: readonly TreeState[]): Snapshot[] {
  // The shell tool lists an untracked folder as one entry.
  const isFile = (path: string): boolean => isInsidePath(path) && !path.endsWith("/");
  const asked = headers.flatMap(({ head, changed_files: paths }) => inEach([head], paths.filter(isFile)));
  const blobOf = lookUpBlobs(git, asked);
  return headers.map(({ head, working_tree: tree, changed_files: paths, changed_blobs = [], changed_files_total }) => {
    const hasBlobs = paths.length === changed_blobs.length && (paths.length > 0 || tree !== "dirty");
    const blobs = hasBlobs ? changed_blobs : [];
    const files = paths.flatMap((path, at) =>
      isFile(path) ? { path, base: blobOf(head, path), version: isVersion(blobs[at]) ? blobs[at] : UNHASHED } : [],
    );
    const count = (changed_files_total ?? paths.length) - paths.length;
    const under = count > 0 || tree === UNKNOWN_TREE ? [""] : paths.filter((path) => path.endsWith("/"));
    let gap: DriftGap | undefined = hasBlobs ? undefined : "no_blobs";
    if (under[0] === "") gap = tree === UNKNOWN_TREE ? "status_failed" : "list_cut";
    return { head, files, unlisted: { under, count, isUntracked: files.at(-1)?.base === DELETED }, gap };
  });
}

function isVersion(value: unknown): value is string {
  return value === DELETED || value === UNHASHED || (typeof value === "string" && isObjectId(value));
}

/** Whether `restore` can put this file as the snapshot has it. */
export function isKept({ object, version, leftOut }: SnapshotFile): boolean {
  return leftOut === undefined && (object !== undefined || version === DELETED);
}

export function leftOutOf({ files }: Snapshot): LeftOut[] {
  return files.flatMap(({ path, leftOut: why }) => (why === undefined ? [] : { path, why }));
}

/** As in `2 files: a.iso (larger than 8 MiB), …`. Undefined when it holds them all. */
export function nameLeftOut(snapshot: Snapshot): string | undefined {
  const names = leftOutOf(snapshot).map(({ path, why }) => `${path} (${why})`);
  const total = names.length + (snapshot.unlisted?.count ?? 0);
  return total === 0 ? undefined : `${counted(total, "file")}: ${firstNames(names, 5, total)}`;
}

export function versionKey({ path, version }: Pick<SnapshotFile, "path" | "version">): string {
  return `${version} ${path}`;
}

/** In the vault a snapshot is one object, so an equal one costs nothing more. Its files' objects must be there already. */
export function putSnapshot(store: Store, snapshot: Snapshot): string {
  return putObject(store, Buffer.from(JSON.stringify({ version: VERSION, ...snapshot })));
}

/** Undefined when it has expired, is damaged, or is of a later release. Its paths are not judged here. */
export function readSnapshot(store: Store, id: string | undefined): Snapshot | undefined {
  const { version, ...snapshot } = (id && parseJsonObject(readObject(store, id, true)?.toString() ?? "")) || {};
  const isFile = (file: unknown): boolean =>
    isJsonObject(file) && typeof file.path === "string" && isVersion(file.base) && isVersion(file.version);
  const { head, files } = snapshot;
  const isSound = (head === NO_COMMIT || isObjectId(String(head))) && Array.isArray(files) && files.every(isFile);
  return version === VERSION && isSound ? (snapshot as unknown as Snapshot) : undefined;
}

// For each file that may have changed since a tree: what it held then, and what it holds now.
// A version is a blob id, `deleted`, or `unhashed` (it exists, or may, with content that we cannot name).
import { DELETED, isInsidePath, isObjectId, UNHASHED, UNKNOWN_TREE, type TreeState } from "../base/tree-state";
import { hashFiles } from "../git/blobs";
import type { Checkout } from "../git/checkout";
import type { Git } from "../git/run";
import type { DirtyFile } from "../git/status";
import { blobsInCommit, type TreeChange } from "../git/trees";

export interface FileVersions {
  then: string;
  now: string;
  /** It had uncommitted changes then, and is again as the tree's commit has it. */
  isUndone: boolean;
  /** The tree says too little about it to compare. */
  isUncertain: boolean;
  /** Git takes it to have moved there. */
  renamedTo?: string;
}

/** Untracked files are hashed only to recognise a rename, and only up to these limits. */
const MAX_RENAME_TARGETS = 1000;
const MAX_RENAME_BYTES = 64 * 1024 * 1024;

/** `committed` is what changed from the tree's commit to HEAD; undefined, with nothing `dirty`, when git cannot tell. */
export function readVersions(
  checkout: Checkout,
  tree: TreeState,
  committed: Map<string, TreeChange> | undefined,
  dirty: ReadonlyMap<string, DirtyFile>,
): Map<string, FileVersions> {
  const { git } = checkout;
  const listed = new Map(uncommittedFiles(tree));
  const paths = new Set([...listed.keys(), ...(committed?.keys() ?? []), ...dirty.keys()]);
  const isNew = (path: string): boolean =>
    dirty.get(path)?.tracked === false && !listed.has(path) && !committed?.has(path);
  // A listed file is hashed again the same way: with autocrlf or a filter, its blob in a commit may differ.
  const needsHash = (path: string): boolean => listed.has(path) || (dirty.has(path) && !isNew(path));
  const hashed = hashFiles(git, [...paths].filter(needsHash));

  const changeOf = (path: string): TreeChange | undefined => committed?.get(path);
  const isAsCommitted = (path: string): boolean => committed !== undefined && !committed.has(path) && !dirty.has(path);
  const settled = [...listed].filter(
    ([path, then]) => isAsCommitted(path) && (then === UNHASHED || then !== hashed.get(path)),
  );
  const settledBlobs = blobsInCommit(
    git,
    checkout.head,
    settled.map(([path]) => path),
  );
  const inCommitOf = (path: string): string =>
    changeOf(path)?.before ?? dirty.get(path)?.committed ?? settledBlobs.get(path) ?? DELETED;
  const mayBeCutOff = cutOffTest(tree, (path) => inCommitOf(path) !== DELETED);

  const isUntold = (path: string): boolean => dirty.get(path)?.isUntold === true && !changeOf(path);

  const versions = new Map<string, FileVersions>();
  for (const path of paths) {
    const inCommit = inCommitOf(path);
    const then = listed.get(path) ?? inCommit;
    const inHead = changeOf(path)?.after ?? inCommit;
    // A file that is absent and yet not dirty lies outside a sparse checkout.
    const isSparse = hashed.get(path) === DELETED && committed !== undefined && !dirty.has(path);
    // The first release hashed a file through its filter, as a commit does.
    const isCommittedAsListed = committed?.has(path) === true && !dirty.has(path) && then === inHead;
    const now = isSparse || isCommittedAsListed ? inHead : (hashed.get(path) ?? (dirty.has(path) ? UNHASHED : inHead));
    // A file that is clean and not in the commit, yet exists, is ignored: that undoes nothing.
    const isAsInCommit = now === inCommit || (isAsCommitted(path) && inCommit !== DELETED);
    const wasOutOfTime = needsHash(path) && !hashed.has(path);
    const isUndone =
      committed !== undefined &&
      !wasOutOfTime &&
      listed.has(path) &&
      isAsInCommit &&
      (then === UNHASHED || then !== now);
    const isUnknownContent = then === UNHASHED && !isUndone && (now !== DELETED || !tree.changed_blobs);
    const isUncertain = wasOutOfTime || (listed.has(path) ? isUnknownContent : mayBeCutOff(path) || isUntold(path));
    versions.set(path, {
      then,
      now,
      isUndone,
      isUncertain,
      renamedTo: changeOf(path)?.renamedTo ?? dirty.get(path)?.renamedTo,
    });
  }

  const mayBeUnchanged = [...dirty].filter(([path, file]) => !listed.has(path) && (file.hasNewMode || changeOf(path)));
  compareRawBytes(git, versions, new Map(mayBeUnchanged));
  hashRenameTargets(git, versions, [...paths].filter(isNew));
  return versions;
}

/** Git leaves alone the CRLF of a file that was committed with it, but `hash-object` converts it. */
function compareRawBytes(git: Git, versions: Map<string, FileVersions>, among: ReadonlyMap<string, unknown>): void {
  const differing = [...versions].filter(
    ([path, { then, now }]) => among.has(path) && then !== now && isObjectId(then),
  );
  const raw = hashFiles(
    git,
    differing.map(([path]) => path),
    { isRaw: true },
  );
  for (const [path, file] of differing) if (raw.get(path) === file.then) file.now = file.then;
}

function hashRenameTargets(git: Git, versions: Map<string, FileVersions>, untracked: string[]): void {
  const someWereDeleted = [...versions.values()].some(({ then, now }) => now === DELETED && then !== DELETED);
  if (!someWereDeleted || untracked.length > MAX_RENAME_TARGETS) return;
  for (const [path, now] of hashFiles(git, untracked, { maxBytes: MAX_RENAME_BYTES }))
    Object.assign(versions.get(path) ?? {}, { now });
}

export function hasBlobs({ changed_files: paths, changed_blobs: blobs = [], working_tree }: TreeState): boolean {
  return (
    paths.length === blobs.length && (paths.length > 0 || (working_tree !== "dirty" && working_tree !== UNKNOWN_TREE))
  );
}

export function isCut({ changed_files: paths, changed_files_total: total = 0 }: TreeState): boolean {
  return total > paths.length;
}

/** Each file that was dirty, with its version then. The shell tool lists an untracked folder as one entry, which is none. */
export function uncommittedFiles(tree: TreeState): [path: string, then: string][] {
  const blobs = hasBlobs(tree) ? tree.changed_blobs : undefined;
  return tree.changed_files.flatMap((path, index) => {
    const blob = blobs?.[index] ?? UNHASHED;
    return isInsidePath(path) && !path.endsWith("/")
      ? [[path, blob === DELETED || isObjectId(blob) ? blob : UNHASHED]]
      : [];
  });
}

/** A test for whether a file that the tree does not list may still have been dirty then. */
function cutOffTest(tree: TreeState, wasTracked: (path: string) => boolean): (path: string) => boolean {
  const paths = tree.changed_files;
  if (tree.working_tree === UNKNOWN_TREE) return () => true;
  if (!isCut(tree)) {
    const folders = paths.filter((path) => path.endsWith("/"));
    return (path) => folders.some((folder) => path.startsWith(folder));
  }
  // Tracked files are listed first and each group is sorted, so the last entry tells where the cut fell.
  const last = paths.at(-1) ?? "";
  if (wasTracked(last)) return (path) => !wasTracked(path) || path > last;
  return (path) => !wasTracked(path) && path > last;
}

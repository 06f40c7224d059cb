// Compares two states of a tree, neither of which need be the working tree of now. Committing a file does not change it.
import { DELETED, UNHASHED, type TreeState } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import type { Git } from "../git/run";
import { readDirtyFiles } from "../git/status";
import { blobsInCommit, diffCommits } from "../git/trees";
import { hasBlobs, isCut, type FileVersions } from "./versions";

/** In place of a version: whatever both commits hold at that path. */
const AS_COMMITTED = "committed";

export type Differences = Map<string, FileVersions>;

/** The files whose content differs. Needs git only when the commits do; none when git has lost one of them. */
export function differencesBetween(git: Git, before: TreeState, after: TreeState): Differences {
  const differences: Differences = new Map();
  const committed = diffCommits(git, before.head, after.head);
  if (!committed) return differences;
  const [then, now] = [listedVersions(before), listedVersions(after)];
  const [mayHideThen, mayHideNow] = [hidingTest(before, after), hidingTest(after, before)];
  for (const path of new Set([...then.keys(), ...now.keys(), ...committed.keys()])) {
    const change = committed.get(path);
    const versions = {
      then: then.get(path) ?? change?.before ?? (mayHideThen(path) ? UNHASHED : AS_COMMITTED),
      now: now.get(path) ?? change?.after ?? (mayHideNow(path) ? UNHASHED : AS_COMMITTED),
    };
    const isUnknown = versions.then === UNHASHED || (versions.now === UNHASHED && !now.has(path));
    if (isUnknown || versions.then === versions.now) continue;
    differences.set(path, { ...versions, renamedTo: change?.renamedTo, isUndone: false, isUncertain: false });
  }
  return differences;
}

/** Without the files that merely ceased to be dirty. */
export function withoutReverts(differences: Differences): Differences {
  return new Map([...differences].filter(([, { now }]) => now !== AS_COMMITTED));
}

/** Names every version, so that it means the same beside those of other commits. `commit` is that of either tree. */
export function settleDifferences({ git, head }: Checkout, commit: string, differences: Differences): Differences {
  const open = [...differences].filter(([, { then, now }]) => then === AS_COMMITTED || now === AS_COMMITTED);
  if (open.length === 0) return differences;
  // A status that was read already names HEAD's version of each dirty file, which saves a git call.
  const dirty = commit === head && git.memory?.status !== undefined ? readDirtyFiles(git, "--renames") : undefined;
  const unknown = open.map(([path]) => path).filter((path) => !dirty?.has(path));
  const blobs = blobsInCommit(git, commit, unknown);
  const settled = [...differences].map(([path, file]): [string, FileVersions] => {
    const committed = dirty?.get(path)?.committed ?? blobs.get(path) ?? DELETED;
    const settle = (version: string): string => (version === AS_COMMITTED ? committed : version);
    return [path, { ...file, then: settle(file.then), now: settle(file.now) }];
  });
  return new Map(settled);
}

export function listedVersions(tree: TreeState): Map<string, string> {
  const blobs = hasBlobs(tree) ? tree.changed_blobs : undefined;
  return new Map(tree.changed_files.map((path, index) => [path, blobs?.[index] ?? UNHASHED]));
}

/** A test for whether a file that `other` lists may have been dirty in `tree` too, unlisted. */
function hidingTest(tree: TreeState, other: TreeState): (path: string) => boolean {
  const total = (of: TreeState): number => of.changed_files_total ?? of.changed_files.length;
  // When a list that is cut grows, its last entries drop out of sight without having changed.
  if (isCut(tree) && total(tree) > total(other)) return () => true;
  // The shell tool lists an untracked folder as one entry.
  const folders = tree.changed_files.filter((path) => path.endsWith("/"));
  return (path) => folders.some((folder) => path.startsWith(folder));
}

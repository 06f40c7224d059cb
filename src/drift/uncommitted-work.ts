import { DELETED, NO_COMMIT, UNHASHED } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import { versionsSince } from "../git/history";
import { headEvents, stashEvents } from "../git/reflog";
import { blobsInCommit } from "../git/trees";
import type { Comparison } from "./comparison";
import { hasBlobs, isCut } from "./versions";

const STASHES_SEARCHED = 3;

/**
 * For uncommitted changes of which none is plainly undone. A file that holds something else again may have been edited
 * further, or have lost the change and then been changed by someone else.
 */
export function isUncommittedWorkHere(comparison: Comparison, base: string | undefined): boolean {
  const { checkout, tree, committed, versions, changes } = comparison;
  if (committed === undefined || !hasBlobs(tree) || isCut(tree)) return false;
  const movedTo = new Map(changes.map(({ path, to }) => [path, to ?? path]));
  const thenOf = (path: string): string => versions.get(path)?.then ?? UNHASHED;
  const nowOf = (path: string): string => versions.get(movedTo.get(path) ?? path)?.now ?? UNHASHED;
  const reworked = tree.changed_files.filter((path) => thenOf(path) !== UNHASHED && thenOf(path) !== nowOf(path));
  if (reworked.length === 0) return true;

  const isSameWorktree = (tree.worktree ?? checkout.root) === checkout.root;
  const stashed = stashedPaths(checkout, reworked, thenOf);
  // Git lets no commit from elsewhere land on a dirty file, so after one the change had been taken away.
  const hasOnlyOwnCommits = reworked.some((path) => committed.has(path)) && wereAllMadeHere(comparison);
  const doubtful = reworked.filter(
    (path) =>
      !isSameWorktree || stashed.has(path) || nowOf(path) === DELETED || (committed.has(path) && !hasOnlyOwnCommits),
  );
  if (doubtful.length === 0) return true;
  if (checkout.head === NO_COMMIT) return false;
  const passedThrough = versionsSince(checkout.git, base ?? tree.head, checkout.head, doubtful);
  return doubtful.every((path) => passedThrough.get(path)?.includes(thenOf(path)));
}

function stashedPaths(checkout: Checkout, paths: readonly string[], thenOf: (path: string) => string): Set<string> {
  const stashes = stashEvents(checkout).slice(-STASHES_SEARCHED);
  const held = stashes.map(({ commit }) => blobsInCommit(checkout.git, commit, paths));
  return new Set(paths.filter((path) => held.some((blobs) => blobs.get(path) === thenOf(path))));
}

function wereAllMadeHere({ checkout, state }: Comparison): boolean {
  if (state.kind === "unknown") return false;
  const ids = state.since.map((line) => line.slice(0, line.indexOf(" ")));
  const lengths = [...new Set(ids.map(({ length }) => length))];
  const own = headEvents(checkout).filter((event) => event.kind === "committed" && event.how !== "picked");
  const shortIds = new Set(own.flatMap(({ commit }) => lengths.map((length) => commit.slice(0, length))));
  return ids.every((id) => shortIds.has(id));
}

// What the worker in a worktree changed between two looks at it. What came by a pull, a merge or a switch is nobody's.
import {
  DELETED,
  DETACHED,
  isObjectId,
  UNHASHED,
  type Change,
  type CodeState,
  type TreeState,
} from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import { headEventsBetween, type ReflogEvent } from "../git/reflog";
import type { Git } from "../git/run";
import { blobsInCommit, diffCommits } from "../git/trees";
import { differencesBetween, listedVersions, settleDifferences, withoutReverts, type Differences } from "./between";

const MAX_CHANGES = 400;

export function changesBetween(checkout: Checkout, from: CodeState, to: CodeState): Change[] {
  const { git } = checkout;
  const [before, after] = [listedVersions(from.tree), listedVersions(to.tree)];
  const listed = (differences: Differences): Change[] =>
    [...settleDifferences(checkout, to.tree.head, differences)]
      .filter(([, { then, now }]) => then !== now || now === UNHASHED)
      .map(([path, { then, now, renamedTo }]) => {
        return { branch: to.branch, path, then, now, renamedTo, isCommitted: !after.has(path) || undefined };
      });
  const moves = headEventsBetween(checkout, from, to);
  const isOwn =
    moves.length === 0 ? from.branch === to.branch || from.tree.head === to.tree.head : moves.every(isOwnCommit);
  if (isOwn) return listed(differencesBetween(git, from.tree, to.tree)).slice(0, MAX_CHANGES);

  const committed = ownCommits(from, moves).flatMap(({ branch, base, tip }) =>
    [...(diffCommits(git, base, tip) ?? [])]
      // Committing a file does not change it.
      .filter(([path, change]) => before.get(path) !== change.after)
      .map(([path, { before: then, after: now, renamedTo }]) => {
        return { branch, path, then: before.get(path) ?? then, now, renamedTo, isCommitted: true };
      }),
  );
  const dirty = listed(withoutReverts(differencesBetween(git, { ...from.tree, head: to.tree.head }, to.tree)));
  return [...committed.slice(0, Math.max(0, MAX_CHANGES - dirty.length)), ...dirty];
}

/** The version of each of these files in a tree. Asks git only for those that the tree does not list. */
export function versionsIn(git: Git, tree: TreeState, paths: readonly string[]): Map<string, string> {
  const listed = listedVersions(tree);
  const unlisted = [...new Set(paths)].filter((path) => !listed.has(path));
  const committed = blobsInCommit(git, tree.head, unlisted);
  const absent = tree.changed_files_total === undefined ? DELETED : UNHASHED;
  return new Map(paths.map((path) => [path, listed.get(path) ?? committed.get(path) ?? absent]));
}

function isOwnCommit(move: ReflogEvent): boolean {
  return move.kind === "committed" && (move.how === "plainly" || move.how === "picked");
}

/** Each run of commits that were made in a row. */
function ownCommits(from: CodeState, moves: readonly ReflogEvent[]): { branch: string; base: string; tip: string }[] {
  const runs = [];
  let { branch } = from;
  let head = from.tree.head;
  let run: { branch: string; base: string; tip: string } | undefined;
  for (const move of moves) {
    if (move.kind === "switched") branch = isObjectId(move.to) ? DETACHED : move.to;
    if (!isOwnCommit(move)) run = undefined;
    else if (run) run.tip = move.commit;
    else runs.push((run = { branch, base: head, tip: move.commit }));
    head = move.commit;
  }
  return runs;
}

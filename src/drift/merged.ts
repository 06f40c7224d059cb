// Whether work is in the default branch, by merge, squash or rebase. There can be hundreds of branches to ask about,
// so a fixed number of git calls settles the ordinary ones, and only the rest are judged one by one.
import { errorMessage } from "../base/errors";
import { cleanTreeState, NO_COMMIT, type TreeState } from "../base/tree-state";
import { readDefaultBranch, type BranchTips } from "../git/branches";
import type { Checkout } from "../git/checkout";
import { commitsOutside, commonAncestor, firstParentLines, knownCommits } from "../git/commits";
import { changesOutside, type PathChange } from "../git/history";
import type { ReflogEvent } from "../git/reflog";
import { lookUpBlobs } from "../git/trees";
import { leftOutTest } from "./left-out";
import { judgeAtTip } from "./missing-work";

export interface MergeCandidate {
  branch: string;
  /** As the note saw it. */
  tree: TreeState;
  /** Undefined when the branch is known here only by its notes. */
  tip: string | undefined;
  /** The branch's reflog. */
  events: readonly ReflogEvent[];
  /** Whether its notes show that it has stood at another commit. */
  hasMoved: () => boolean;
}

export function mergedWork<Candidate extends MergeCandidate>(
  checkout: Checkout,
  tips: BranchTips,
  candidates: readonly Candidate[],
  warn: (message: string) => void,
): Candidate[] {
  const { git } = checkout;
  const { name: base, tips: bases } = readDefaultBranch(git, tips);
  const commitOf = ({ tip, tree }: Candidate): string => tip ?? tree.head;
  // Git also calls a branch merged that never had a commit of its own, but the work on such a branch has only begun.
  const others = candidates.filter(
    (each) => each.branch !== base && commitOf(each) !== NO_COMMIT && !hasOnlyFollowed(each),
  );
  if (bases.length === 0 || others.length === 0) return [];
  const known = knownCommits(git, [
    ...new Set(others.flatMap(({ tip, tree }) => (tip === undefined ? tree.head : []))),
  ]);
  const commits = new Map(
    others.flatMap((each) => {
      const commit = each.tip ?? known.get(each.tree.head);
      return commit === undefined ? [] : [[each, commit] as const];
    }),
  );
  const outsides = bases.map((tip) => commitsOutside(git, tip, [...commits.values()]));
  const isOutside = (commit: string): boolean => outsides.every((outside) => outside.has(commit));
  const rewritten = rewrittenIn(checkout, bases, [...new Set(commits.values())].filter(isOutside));

  let baseLines: Set<string> | undefined;
  const isIn = ([{ events, hasMoved }, commit]: [Candidate, string]): boolean =>
    isOutside(commit)
      ? rewritten.has(commit)
      : events.length > 0 || hasMoved() || !(baseLines ??= firstParentLines(git, bases)).has(commit);
  const landed = [...commits].filter(isIn).map(([candidate]) => candidate);
  const isLeftOut = leftOutTest(checkout, bases, landed);
  return landed.filter((candidate) => {
    try {
      return !isLeftOut(candidate);
    } catch (error) {
      warn(`cannot tell whether the work on ${candidate.branch} was merged: ${errorMessage(error)}`);
      return false;
    }
  });
}

/** Whether the reflog shows the branch's whole life, and no commit made on it. */
function hasOnlyFollowed({ branch, events: [first, ...later] }: MergeCandidate): boolean {
  // One that was made from its own remote has the commits that were made there.
  if ((first?.kind !== "created" && first?.kind !== "reset") || first.source.endsWith(`/${branch}`)) return false;
  return later.every((event) => (event.kind === "committed" ? event.how === "rebased" : event.kind !== "other"));
}

/** Of these commits, which the bases lack, those whose changes they have all the same. */
function rewrittenIn(checkout: Checkout, bases: readonly string[], commits: readonly string[]): Set<string> {
  const { git } = checkout;
  const changes = [...changesOutside(git, bases, commits)].map(([commit, steps]) => ({
    commit,
    steps,
    net: netOf(steps),
  }));
  const blobOf = lookUpBlobs(
    git,
    changes.flatMap(({ net }) => net.flatMap(([path]) => bases.map((commit) => ({ commit, path })))),
  );
  // One file that is still as it was before the work rules it out.
  const likely = changes.filter(
    ({ net }) =>
      net.length > 0 && bases.some((base) => net.every(([path, { before }]) => blobOf(base, path) !== before)),
  );
  const fork = likely.length > 0 ? commonAncestor(git, [...bases, ...likely.map(({ commit }) => commit)]) : undefined;
  const keyOf = ([path, { before, after }]: PathChange): string => `${before} ${after} ${path}`;
  const made = new Set(fork === undefined ? [] : [...changesOutside(git, [fork], bases).values()].flat().map(keyOf));
  const isIn = ({ commit, steps, net }: (typeof changes)[number]): boolean =>
    [net, steps].some((some) => some.every((change) => made.has(keyOf(change)))) ||
    bases.some((tip) => judgeAtTip(checkout, { tree: cleanTreeState(commit), tip }, blobOf).work === "present");
  return new Set(likely.filter(isIn).map(({ commit }) => commit));
}

/** `steps` come newest first. */
function netOf(steps: readonly PathChange[]): PathChange[] {
  const net = new Map<string, PathChange[1]>();
  for (const [path, { before, after }] of steps) net.set(path, { before, after: net.get(path)?.after ?? after });
  return [...net].filter(([, { before, after }]) => before !== after);
}

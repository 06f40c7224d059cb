import { firstParentLines } from "../git/ancestry";
import type { BranchTips } from "../git/branches";
import type { Checkout } from "../git/checkout";
import { commitsOutside, knownCommits } from "../git/commits";
import { readBranchReflog } from "../git/reflog";
import { creationOf } from "./lineage";

export interface MergeCandidate {
  branch: string;
  /** Its tip, or else the last commit that it is known to have had. */
  commit: string;
  /** Whether its notes show that it has stood at another commit. */
  hasMoved: () => boolean;
}

const MAKES_NO_COMMIT = /^(?:branch:|reset:|rebase|pull --rebase|.*: fast-forward$)/i;

/**
 * The branches whose commits are all in `base`, here or on the remote. Git also calls a branch merged that never
 * had a commit of its own, but the work on such a branch has only begun.
 */
export function mergedBranches(
  checkout: Checkout,
  tips: BranchTips,
  base: string,
  candidates: readonly MergeCandidate[],
): Set<string> {
  const { git } = checkout;
  const others = candidates.filter(({ branch }) => branch !== base);
  const known = knownCommits(git, [...new Set(others.map(({ commit }) => commit))]);
  const baseTips = [...new Set([tips.local.get(base), tips.remote.get(base)])].filter((tip) => tip !== undefined);
  const outsides = baseTips.map((tip) => commitsOutside(git, tip, [...known.values()]));
  let baseLines: Set<string> | undefined;

  const isMerged = ({ branch, commit, hasMoved }: MergeCandidate): boolean => {
    const full = known.get(commit);
    if (full === undefined || outsides.every((outside) => outside.has(full))) return false;
    if (tips.local.has(branch)) return !hasOnlyFollowed(checkout, branch);
    return hasMoved() || !(baseLines ??= firstParentLines(git, baseTips)).has(full);
  };
  return new Set(others.filter(isMerged).map(({ branch }) => branch));
}

/** Whether the reflog shows the branch's whole life, and no commit made on it. */
function hasOnlyFollowed(checkout: Checkout, branch: string): boolean {
  const reflog = readBranchReflog(checkout, branch);
  const source = creationOf(reflog)?.source;
  // One that was made from its own remote has the commits that were made there.
  if (source === undefined || source.endsWith(`/${branch}`)) return false;
  return reflog.entries.every(({ message }) => MAKES_NO_COMMIT.test(message));
}

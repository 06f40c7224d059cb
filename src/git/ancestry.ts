import { askGit, splitLines, type Git } from "./run";

export interface CommitPair {
  from: string;
  to: string;
}

const MAX_FIRST_PARENTS = 50_000;

/**
 * Of these pairs of known commits, some whose `to` descends from `from`, in one git call. Every `from` ends the
 * walk, so one pair can hide another's path: a pair that is left out is not disproved.
 */
export function provenDescents<Pair extends CommitPair>(git: Git, pairs: readonly Pair[]): Set<Pair> {
  if (pairs.length === 0) return new Set();
  const input = pairs.map(({ from, to }) => `${to}\n^${from}\n`).join("");
  const parents = new Map<string, string[]>();
  for (const line of splitLines(askGit(git, ["rev-list", "--parents", "--stdin"], input) ?? "")) {
    const [commit = "", ...others] = line.split(" ");
    parents.set(commit, others);
  }
  const descends = ({ from, to }: Pair): boolean => {
    const reached = new Set([to]);
    for (const commit of reached) {
      if (commit === from) return true;
      for (const parent of parents.get(commit) ?? []) reached.add(parent);
    }
    return false;
  };
  return new Set(pairs.filter(descends));
}

/** The commits that these branches have stood at themselves, as against those that were merged into them. */
export function firstParentLines(git: Git, tips: readonly string[]): Set<string> {
  const args = ["rev-list", "--first-parent", `--max-count=${MAX_FIRST_PARENTS}`, ...tips, "--"];
  return new Set(splitLines(askGit(git, args) ?? ""));
}

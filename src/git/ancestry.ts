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
  const parents = parentsIn(askGit(git, ["rev-list", "--parents", "--stdin"], input) ?? "");
  return new Set(pairs.filter(({ from, to }) => reachedFrom(to, parents).has(from)));
}

/** Reads the output of `rev-list --parents`. */
export function parentsIn(output: string): Map<string, string[]> {
  return new Map(
    splitLines(output)
      .map((line) => line.split(" "))
      .map(([commit = "", ...parents]) => [commit, parents]),
  );
}

/** A commit, and its ancestors as far as `parents` knows them. */
export function reachedFrom(tip: string, parents: ReadonlyMap<string, string[]>): Set<string> {
  const reached = new Set([tip]);
  for (const commit of reached) for (const parent of parents.get(commit) ?? []) reached.add(parent);
  return reached;
}

/** The commits that these branches have stood at themselves, as against those that were merged into them. */
export function firstParentLines(git: Git, tips: readonly string[]): Set<string> {
  const args = ["rev-list", "--first-parent", `--max-count=${MAX_FIRST_PARENTS}`, ...tips, "--"];
  return new Set(splitLines(askGit(git, args) ?? ""));
}

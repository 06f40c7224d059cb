import { NO_COMMIT } from "../base/tree-state";
import { askGit, runGit, splitLines, type Git } from "./run";

export interface CommitPair {
  from: string;
  to: string;
}

/** How many commits only `from` has, and those that only `to` has, newest first, as `ID SUBJECT`. Undefined when one is not here. */
export function compareCommits(git: Git, { from, to }: CommitPair): { dropped: number; added: string[] } | undefined {
  const range = from === NO_COMMIT ? to : `${from}...${to}`;
  const output = askGit(git, ["rev-list", "--left-right", "--encoding=UTF-8", "--format=%m%h %s", range, "--"]);
  const onSide = (mark: string): string[] =>
    splitLines(output ?? "").flatMap((line) => (line[0] === mark ? line.slice(1) : []));
  return output === undefined ? undefined : { dropped: onSide("<").length, added: onSide(">") };
}

/** The full id of each of these commits that is here. */
export function knownCommits(git: Git, ids: readonly string[]): Map<string, string> {
  if (ids.length === 0) return new Map();
  const answers = askGit(git, ["cat-file", "--batch-check"], ids.map((id) => `${id}\n`).join(""));
  if (answers === undefined) {
    // In a partial clone, git ends the whole batch at an object that it may not fetch.
    if (ids.length === 1) return new Map();
    const half = ids.length >> 1;
    return new Map([...knownCommits(git, ids.slice(0, half)), ...knownCommits(git, ids.slice(half))]);
  }
  const rows = splitLines(answers).map((line) => line.split(" "));
  return new Map(rows.flatMap(([full = "", type], index) => (type === "commit" ? [[ids[index] ?? "", full]] : [])));
}

/** Holds each of these known commits that `tip` does not descend from. */
export function commitsOutside(git: Git, tip: string, ids: readonly string[]): Set<string> {
  if (ids.length === 0) return new Set();
  return new Set(splitLines(runGit(git, ["rev-list", "--stdin"], [`^${tip}`, ...ids, ""].join("\n"))));
}

/** Those of these commits that git still has, though neither HEAD nor any branch leads to them. */
export function droppedCommits(git: Git, ids: readonly string[]): string[] {
  const args = ["rev-list", "--ignore-missing", "--stdin", "--not", "--branches", "HEAD"];
  const known = [...knownCommits(git, ids).values()];
  const outside = new Set(splitLines((known[0] && askGit(git, args, `${known.join("\n")}\n`)) ?? ""));
  return known.filter((id) => outside.has(id));
}

export function mergeBase(git: Git, left: string, right: string): string | undefined {
  return askGit(git, ["merge-base", left, right])?.trim();
}

export function commonAncestor(git: Git, commits: readonly string[]): string | undefined {
  return askGit(git, ["merge-base", "--octopus", ...commits])?.trim();
}

export function parentOf(git: Git, commit: string): string | undefined {
  return askGit(git, ["rev-parse", "--quiet", "--verify", `${commit}^`])?.trim();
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
  const rows = splitLines(output).map((line) => line.split(" "));
  return new Map(rows.map(([commit = "", ...parents]) => [commit, parents]));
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

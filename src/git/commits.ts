import { askGit, runGit, splitLines, type Git } from "./run";

export interface Divergence {
  /** How many commits only the first side has. */
  dropped: number;
  /** The commits that only the second side has, newest first, each as `<short id> <subject>`. */
  added: string[];
}

/** Undefined when a commit is not here. With no `from`, every commit of `to` is added. */
export function compareCommits(git: Git, from: string | undefined, to: string): Divergence | undefined {
  const range = from === undefined ? to : `${from}...${to}`;
  const output = askGit(git, ["rev-list", "--left-right", "--encoding=UTF-8", "--format=%m%h %s", range, "--"]);
  if (output === undefined) return undefined;
  const lines = splitLines(output);
  return {
    dropped: lines.filter((line) => line.startsWith("<")).length,
    added: lines.filter((line) => line.startsWith(">")).map((line) => line.slice(1)),
  };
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
  const lines = splitLines(answers);
  return new Map(
    ids.flatMap((id, index) => {
      const [full = "", type] = (lines[index] ?? "").split(" ");
      return type === "commit" ? [[id, full]] : [];
    }),
  );
}

/** Holds each of these known commits that `tip` does not descend from. */
export function commitsOutside(git: Git, tip: string, ids: readonly string[]): Set<string> {
  if (ids.length === 0) return new Set();
  return new Set(splitLines(runGit(git, ["rev-list", "--stdin"], [`^${tip}`, ...ids, ""].join("\n"))));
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

// Questions about the history of all branches, which only sync and export ask.
import { isObjectId } from "../base/tree-state";
import type { Checkout } from "./checkout";
import { askGit, splitLines, type Git } from "./run";
import { listWorktrees } from "./worktrees";

/** Without the branches of `sync --as-branch`, which are no part of the project's history. */
export const REMOTE_BRANCHES = ["--exclude=*/majordomus/handovers/*", "--exclude=*/majordomus/code/*", "--remotes"];
const MAX_COMMITS = 50_000;

/** How many commits lead up to these that neither a remote-tracking branch nor a `sent` commit has. Commits that are not here are passed over. */
export function countUnpushed(git: Git, heads: Iterable<string>, sent: readonly string[] = []): number {
  const ids = [...new Set(heads)].filter(isObjectId);
  if (ids.length === 0) return 0;
  const args = ["rev-list", "--count", "--ignore-missing", "--stdin", "--not", ...REMOTE_BRANCHES];
  return Number(askGit(git, args, `${[...ids, ...sent.filter(isObjectId).map((id) => `^${id}`)].join("\n")}\n`) ?? 0);
}

/** The addresses in the newest commits of all branches, as written and as the mailmap gives them. */
export function authorAddresses(git: Git): string[] {
  const args = ["log", "--all", `--max-count=${MAX_COMMITS}`, "--no-show-signature", "--format=%ae%n%aE%n%ce", "--"];
  return [...new Set(splitLines(askGit(git, args) ?? ""))];
}

/** The commits without a parent, newest first. None when that is not known, as in a shallow clone. Walks all history. */
export function rootCommits({ git, shallow }: Checkout): string[] {
  const args = ["rev-list", "--max-parents=0", "--ignore-missing", "--branches", ...REMOTE_BRANCHES, "HEAD", "--"];
  return shallow ? [] : splitLines(askGit(git, ["--no-replace-objects", ...args]) ?? "");
}

/** Whether no branch, tag or worktree leads to the commit any more. */
export function isDropped(git: Git, commit: string): boolean {
  if (!isObjectId(commit)) return false;
  const heads = listWorktrees(git).flatMap(({ head }) => (isObjectId(head) ? head : []));
  const kept = ["--branches", "--tags", ...REMOTE_BRANCHES, ...heads];
  return askGit(git, ["rev-list", "--ignore-missing", "--max-count=1", commit, "--not", ...kept, "--"]) !== "";
}

// The commits under a snapshot: whether a checkout has them, and how they travel.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isoSeconds } from "../base/time";
import { isObjectId, NO_COMMIT } from "../base/tree-state";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, askLines, gitBytes, runGit, splitLines, tryGit, zeroEnded, type Git } from "./run";
import { inertGit, settingsOf } from "./settings";
import { treeish } from "./trees";
import { listWorktrees } from "./worktrees";

/** `ahead`: the checkout's branch can be fast-forwarded to them. `elsewhere`: git has them, but that cannot be done. */
export type Commits = { kind: "here" } | { kind: "gone" } | { kind: "ahead" | "elsewhere"; count: number };

const MAX_SEARCHED_COMMITS = 1000;

export function hasCommit(git: Git, commit: string): boolean {
  return commit === NO_COMMIT || askGit(git, ["cat-file", "-t", commit]) === "commit\n";
}

export function locateCommits(
  git: Git,
  checkout: Checkout,
  { head, branch }: { head: string; branch: string },
): Commits {
  if (head === checkout.head || head === NO_COMMIT) return { kind: "here" };
  if (!hasCommit(git, head)) return { kind: "gone" };
  const isUnborn = checkout.head === NO_COMMIT;
  // A commit that was rebased or picked is here.
  const range = isUnborn ? [head] : ["--cherry-pick", "--right-only", `${checkout.head}...${head}`];
  const count = Number(askGit(git, ["rev-list", "--count", ...range, "--"]));
  if (Number.isNaN(count)) return { kind: "gone" };
  if (count === 0) return { kind: "here" };
  const canMove =
    askGit(git, ["symbolic-ref", "--quiet", "HEAD"]) === `${BRANCH_PREFIX}${branch}\n` &&
    !["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"].some((name) => existsSync(join(checkout.gitDir, name))) &&
    (isUnborn || askGit(git, ["merge-base", "--is-ancestor", checkout.head, head]) !== undefined);
  return { kind: canMove ? "ahead" : "elsewhere", count };
}

/** Moves the index and the branch; the files must be in place. Either step can be taken again. */
export function fastForward({ git, head, branch }: Checkout, to: string, outsideCone: readonly string[]): void {
  const inert = inertGit(git, "and hooks");
  runGit(inert, ["read-tree", "-m", "-i", treeish(git, head), to]);
  if (outsideCone.length > 0)
    runGit(inert, ["update-index", "--skip-worktree", "-z", "--stdin"], zeroEnded(outsideCone));
  const from = head === NO_COMMIT ? "" : head;
  runGit(inert, ["update-ref", "-m", "majordomus restore: Fast-forward", BRANCH_PREFIX + branch, to, from]);
  tryGit(inert, ["update-index", "-q", "--refresh"]);
}

/** The files that commits, by default those on HEAD, have touched since a time, each with that of the last. */
export function committedSinceTime(git: Git, time: number, commits: string[] = ["HEAD"]): Map<string, number> {
  const range = [`--max-count=${MAX_SEARCHED_COMMITS}`, `--since=${isoSeconds(time)}`, ...commits, "--"];
  const output =
    askGit(git, ["log", "--format=%x01%ct", "--name-only", "-z", "--no-renames", "--no-show-signature", ...range]) ??
    "";
  const logged = output
    .split("\x01")
    .reverse()
    .map((commit) => commit.split(/\0\n?/));
  return new Map(logged.flatMap(([seconds, ...paths]) => paths.map((path) => [path, Number(seconds) * 1000] as const)));
}

/** The objects up to `head` that no remote-tracking branch has, each with its path, if it has one. */
export function unpushedObjects(git: Git, head: string): Map<string, string> {
  const lines =
    head === NO_COMMIT ? [] : splitLines(runGit(git, ["rev-list", "--objects", head, "--not", ...REMOTE_BRANCHES]));
  return new Map(lines.map((line) => [line.split(" ", 1)[0] ?? "", line.replace(/^\S+ ?/, "")]));
}

export function packObjects(git: Git, ids: Iterable<string>): Buffer {
  // On one thread the same objects give the same pack, which then need not be sent again.
  return gitBytes(git, ["pack-objects", "--quiet", "--stdout", "--threads=1"], [...ids]);
}

/** Git refuses a malformed object, and one that rests on what is not here. A partial clone may lack blobs by design. */
export function unpackObjects(git: Git, pack: Buffer): void {
  const isPartial = settingsOf(git).some(({ key }) => /^remote\..*\.promisor$|^extensions\.partialclone$/.test(key));
  runGit(git, ["index-pack", "--stdin", isPartial ? "--fsck-objects" : "--strict"], pack);
}

// Questions about the history of all branches, which only sync and export ask.

/** Without the branches of `sync --as-branch`, which are no part of the project's history. */
const REMOTE_BRANCHES = ["--exclude=*/majordomus/handovers/*", "--exclude=*/majordomus/code/*", "--remotes"];
const MAX_COMMITS = 50_000;

/** How many commits lead up to these that neither a remote-tracking branch nor a `sent` commit has. Commits that are not here are passed over. */
export function countUnpushed(git: Git, heads: Iterable<string>, sent: readonly string[] = []): number {
  const ids = [...new Set(heads)].filter(isObjectId);
  if (ids.length === 0) return 0;
  const args = ["rev-list", "--count", "--ignore-missing", "--stdin", "--not", ...REMOTE_BRANCHES];
  return Number(askGit(git, args, [...ids, ...sent.filter(isObjectId).map((id) => `^${id}`)]) ?? 0);
}

/** The addresses in the newest commits of all branches, as written and as the mailmap gives them. */
export function authorAddresses(git: Git): string[] {
  const args = ["log", "--all", `--max-count=${MAX_COMMITS}`, "--no-show-signature", "--format=%ae%n%aE%n%ce", "--"];
  return [...new Set(askLines(git, args))];
}

/** The commits without a parent, newest first. None when that is not known, as in a shallow clone. Walks all history. */
export function rootCommits({ git, shallow }: Checkout): string[] {
  const args = ["rev-list", "--max-parents=0", "--ignore-missing", "--branches", ...REMOTE_BRANCHES, "HEAD", "--"];
  return shallow ? [] : askLines(git, ["--no-replace-objects", ...args]);
}

/** Whether no branch, tag or worktree leads to the commit any more. */
export function isDropped(git: Git, commit: string): boolean {
  if (!isObjectId(commit)) return false;
  const heads = listWorktrees(git).flatMap(({ head }) => (isObjectId(head) ? head : []));
  const kept = ["--branches", "--tags", ...REMOTE_BRANCHES, ...heads];
  return askGit(git, ["rev-list", "--ignore-missing", "--max-count=1", commit, "--not", ...kept, "--"]) !== "";
}

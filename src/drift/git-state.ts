import { NO_COMMIT } from "../base/tree-state";
import { isUpstream } from "../git/branches";
import type { Checkout } from "../git/checkout";
import { commitsOutside, compareCommits, knownCommits } from "../git/commits";

/** How a commit relates to HEAD. `since` holds the commits that HEAD has and it has not, newest first. */
export type GitState =
  | { kind: "exact" | "advanced" | "diverged"; since: string[]; /** How many commits HEAD lacks. */ lacks?: number }
  | { kind: "unknown"; why: "shallow" | "absent" };

type Tip = Pick<Checkout, "git" | "head" | "shallow">;

export function gitStateOf({ git, head, shallow }: Tip, recorded: string): GitState {
  if (isSameCommit(head, recorded)) return { kind: "exact", since: [] };
  if (head === NO_COMMIT) {
    return knownCommits(git, [recorded]).size > 0
      ? { kind: "diverged", since: [] }
      : { kind: "unknown", why: "absent" };
  }
  const divergence = compareCommits(git, recorded === NO_COMMIT ? undefined : recorded, head);
  if (!divergence) return { kind: "unknown", why: "absent" };
  if (divergence.dropped === 0) return { kind: "advanced", since: divergence.added };
  // The link between the two may lie in the history that was not fetched.
  return shallow
    ? { kind: "unknown", why: "shallow" }
    : { kind: "diverged", since: divergence.added, lacks: divergence.dropped };
}

/** The same answers for any number of commits, in two git calls. */
export function gitStatesOf(
  { git, head, shallow }: Tip,
  recorded: Iterable<string>,
): (commit: string) => GitState["kind"] {
  const open = [...new Set(recorded)].filter((commit) => !isSameCommit(head, commit) && commit !== NO_COMMIT);
  const known = knownCommits(git, open);
  const outside = head === NO_COMMIT ? new Set(known.values()) : commitsOutside(git, head, [...known.values()]);
  return (commit) => {
    if (isSameCommit(head, commit)) return "exact";
    if (commit === NO_COMMIT) return "advanced";
    const full = known.get(commit);
    if (full === undefined) return "unknown";
    if (!outside.has(full)) return "advanced";
    return shallow ? "unknown" : "diverged";
  };
}

/** A header that someone wrote by hand may hold a short id. */
function isSameCommit(head: string, recorded: string): boolean {
  return head.startsWith(recorded);
}

/** How many of the commits up to `recorded` a `git pull` would bring, when the branch merely lacks those; else 0. */
export function commitsBehind(
  { git, branch }: Pick<Checkout, "git" | "branch">,
  recorded: string,
  state: GitState,
): number {
  const lacks = state.kind === "diverged" && state.since.length === 0 ? (state.lacks ?? 0) : 0;
  return lacks > 0 && isUpstream(git, branch, recorded) ? lacks : 0;
}

import { NO_COMMIT } from "../base/tree-state";
import { mergeBase, parentOf } from "../git/commits";
import { commitPatchIds, commitsTouching, rangePatchId, versionsSince } from "../git/history";
import { branchEvents } from "../git/reflog";
import { diffCommits, type TreeChange } from "../git/trees";
import type { Comparison } from "./comparison";

export interface CommittedWork {
  base: string;
  /** What the note's commits changed since `base`. */
  files: Map<string, TreeChange>;
}

/** The note's commits, when HEAD may have lost what they did: history was rewritten, or something was reverted. */
export function findCommittedWork(comparison: Comparison): CommittedWork | undefined {
  const base = baseOf(comparison);
  const files = base === undefined ? undefined : diffCommits(comparison.checkout.git, base, comparison.tree.head);
  return base !== undefined && files ? { base, files } : undefined;
}

function baseOf({ checkout, tree, state }: Comparison): string | undefined {
  const { git, head } = checkout;
  if (state.kind === "diverged") return (head === NO_COMMIT ? undefined : mergeBase(git, tree.head, head)) ?? NO_COMMIT;
  const hasRevert = state.kind === "advanced" && state.since.some((line) => /^\w+ revert\b/i.test(line));
  if (!hasRevert || tree.head === NO_COMMIT) return undefined;
  // The work is the branch's own commits; where their start is not known, the last one alone.
  const [first] = branchEvents(checkout, checkout.branch);
  return first?.kind === "created" ? mergeBase(git, first.commit, tree.head) : parentOf(git, tree.head);
}

/** Whether every file's change is proved to be in HEAD: by its content, or by the patches that made it. */
export function isRewrittenInHead(
  { checkout: { git, head }, tree, committed, versions }: Comparison,
  work: CommittedWork,
): boolean {
  const isOfWork = (path: string, blob: string): boolean =>
    blob === work.files.get(path)?.after || blob === versions.get(path)?.then;
  const isAsInHead = (path: string, { before, after }: TreeChange): boolean => {
    const change = committed?.get(path);
    // Where the work changed only a mode, the content proves nothing.
    return !change || (before !== after && isOfWork(path, committed?.get(change.renamedTo ?? path)?.after ?? after));
  };
  const differing = [...work.files].filter(([path, change]) => !isAsInHead(path, change)).map(([path]) => path);
  if (differing.length === 0) return true;
  if (head === NO_COMMIT) return false;

  // Later commits may have changed a file further.
  const passedThrough = versionsSince(git, work.base, head, differing);
  const unproved = differing.filter((path) => !passedThrough.get(path)?.some((blob) => isOfWork(path, blob)));
  if (unproved.length === 0) return true;

  // A rebase onto other changes to the same file gives new content, but the same patches.
  const patches = new Set(commitPatchIds(git, commitsTouching(git, work.base, head, unproved), unproved));
  if (patches.size === 0) return false;
  if (patches.has(rangePatchId(git, work.base, tree.head, unproved) ?? "")) return true;
  const original = commitPatchIds(git, commitsTouching(git, work.base, tree.head, unproved), unproved);
  return original.length > 0 && original.every((id) => patches.has(id));
}

// Is the work that a note describes still here? It is the commits up to the note's head, and its uncommitted changes.
import type { Drift } from "../base/results";
import { NO_COMMIT, type Snapshot } from "../base/snapshot";
import type { Checkout } from "../git/checkout";
import { mergeBase } from "../git/commits";
import { commitPatchIds, commitsTouching, rangePatchId, versionsIn } from "../git/patches";
import { diffCommits, type TreeChange } from "../git/trees";
import type { FileChange } from "./changes";
import type { GitState } from "./git-state";
import { hasBlobs, isCut, type FileVersions } from "./versions";

export interface Comparison {
  checkout: Checkout;
  snapshot: Snapshot;
  state: GitState;
  /** From the snapshot's commit to HEAD. */
  committed: Map<string, TreeChange> | undefined;
  versions: Map<string, FileVersions>;
  changes: FileChange[];
}

export interface WorkVerdict {
  work: Drift["work"];
  missing: string[];
}

/** Beyond these, proving that rewritten commits are the same would take longer than it is worth. */
const MAX_PATHS = 1000;
const MAX_COMMITS = 1000;

export function judgeWork(comparison: Comparison): WorkVerdict {
  const { snapshot, state, committed, versions, changes } = comparison;
  const rewritten = state.kind === "diverged" ? rewrittenWork(comparison) : undefined;
  const isBack = ([path, { then, now, isUndone }]: [string, FileVersions]): boolean =>
    isUndone || (then !== now && now === rewritten?.files.get(path)?.before);
  const back = new Set([...versions].filter(isBack).map(([path]) => path));
  // A new file that has moved is not lost, unless the move only took the work's own rename back.
  const moved = new Set(changes.filter(({ to }) => to !== null && !back.has(to)).map(({ path }) => path));

  const missing = [...back].filter((path) => !moved.has(path));
  if (missing.length > 0) return { work: "missing", missing: missing.sort() };

  const knowsUncommitted = committed !== undefined && hasBlobs(snapshot) && !isCut(snapshot);
  const isPresent =
    knowsUncommitted &&
    (rewritten ? isInHead(comparison, rewritten) : state.kind === "exact" || state.kind === "advanced");
  return { work: isPresent ? "present" : "unknown", missing };
}

interface RewrittenWork {
  base: string;
  /** What the note's commits changed since `base`. */
  files: Map<string, TreeChange>;
}

function rewrittenWork({ checkout: { git, head }, snapshot }: Comparison): RewrittenWork | undefined {
  const base = (head === NO_COMMIT ? undefined : mergeBase(git, snapshot.head, head)) ?? NO_COMMIT;
  const files = diffCommits(git, base, snapshot.head);
  return files && { base, files };
}

/** Whether every file's change is proved to be in HEAD: by its content, or by the patches that made it. */
function isInHead(
  { checkout: { git, head }, snapshot, committed, versions }: Comparison,
  work: RewrittenWork,
): boolean {
  const isOfWork = (path: string, blob: string): boolean =>
    blob === work.files.get(path)?.after || blob === versions.get(path)?.then;
  let unproved = [...work.files]
    .filter(([path, { before, after }]) => before !== after && !isOfWork(path, committed?.get(path)?.after ?? after))
    .map(([path]) => path);
  if (unproved.length === 0) return true;
  if (head === NO_COMMIT || unproved.length > MAX_PATHS) return false;

  const inHead = commitsTouching(git, work.base, head, unproved);
  if (inHead.length === 0 || inHead.length > MAX_COMMITS) return false;
  // Later commits may have changed a file further.
  const passedThrough = versionsIn(git, inHead, unproved);
  unproved = unproved.filter((path) => !passedThrough.get(path)?.some((blob) => isOfWork(path, blob)));
  if (unproved.length === 0) return true;

  // A rebase onto other changes to the same file gives new content, but the same patches.
  const patches = new Set(commitPatchIds(git, inHead, unproved));
  if (patches.has(rangePatchId(git, work.base, snapshot.head, unproved) ?? "")) return true;
  const original = commitsTouching(git, work.base, snapshot.head, unproved);
  const originalPatches = original.length > MAX_COMMITS ? [] : commitPatchIds(git, original, unproved);
  return originalPatches.length > 0 && originalPatches.every((id) => patches.has(id));
}

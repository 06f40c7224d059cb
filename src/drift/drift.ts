import { Failure } from "../base/failure";
import type { Drift, DriftGap } from "../base/results";
import { compareText, shorten } from "../base/text";
import { UNKNOWN_TREE } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import { STORE_PREFIX, tryDirtyFiles, type DirtyFile } from "../git/status";
import { diffCommits } from "../git/trees";
import { changesOf } from "./changes";
import type { Comparison } from "./comparison";
import { commitsBehind, type GitState } from "./git-state";
import { mentionTest } from "./named";
import { hasBlobs, isCut, readVersions } from "./versions";
import { judgeWork } from "./work";

const MAX_DRIFT_FILES = 1000;
const MAX_SUBJECTS = 5;
const MAX_SUBJECT_BYTES = 200;

/** How the working tree differs from a tree of it. Files that `note` names come first. */
export function measureDrift(checkout: Checkout, tree: Comparison["tree"], state: GitState, note: string): Drift {
  const isAbsent = state.kind === "unknown" && state.why === "absent";
  const sinceCommit = isAbsent ? undefined : diffCommits(checkout.git, tree.head, checkout.head);
  const status = sinceCommit && tryDirtyFiles(checkout.git, "--renames");
  // Without a status, as without the commit, only the files that the tree lists can be compared.
  const [committed, dirty] = status instanceof Map ? [sinceCommit, status] : [undefined, new Map<string, DirtyFile>()];
  const versions = readVersions(checkout, tree, committed, dirty);
  // A record that was committed on purpose is no change to the code.
  const changes = changesOf(versions).filter(({ path }) => !path.startsWith(STORE_PREFIX));
  const comparison: Comparison = { checkout, tree, state, committed, versions, changes };
  const behind = commitsBehind(checkout, tree.head, state);
  const verdict = judgeWork(comparison);
  // What a pull would bring is not lost, but what was never committed does not come with it.
  const missing = behind > 0 ? verdict.missing.filter((path) => tree.changed_files.includes(path)) : verdict.missing;
  const work = behind > 0 && missing.length === 0 ? "unknown" : verdict.work;

  // macOS may keep the accents of a file's name apart from their letters, which a note does not.
  const mentions = mentionTest(
    changes.length > 0 ? note.normalize() : "",
    (tree.worktree ?? checkout.root).normalize(),
  );
  const isNamed = (path: string): boolean => mentions(path.normalize());
  const files = changes
    .map((change) => ({ ...change, named: isNamed(change.path) || (change.to !== null && isNamed(change.to)) }))
    .sort((left, right) => Number(right.named) - Number(left.named) || compareText(left.path, right.path));
  const since = state.kind === "unknown" ? undefined : state.since;
  const gaps = gapsOf(comparison, status);
  return {
    commits: since?.length ?? null,
    subjects: (since ?? []).slice(0, MAX_SUBJECTS).map((subject) => shorten(subject, MAX_SUBJECT_BYTES)),
    behind,
    work,
    missing_files: missing.slice(0, MAX_DRIFT_FILES),
    missing_files_total: missing.length,
    files: files.slice(0, MAX_DRIFT_FILES),
    files_total: files.length,
    complete: gaps.length === 0,
    gaps,
  };
}

function gapsOf({ tree, versions }: Comparison, status: Map<string, DirtyFile> | Failure | undefined): DriftGap[] {
  const gaps: DriftGap[] = [];
  const wasUnknown = tree.working_tree === UNKNOWN_TREE;
  if (status === undefined) gaps.push("commit_absent");
  if (isCut(tree)) gaps.push("list_cut");
  if (!hasBlobs(tree) && !wasUnknown) gaps.push("no_blobs");
  if (status instanceof Failure || wasUnknown) gaps.push("status_failed");
  if (status instanceof Map && [...status.values()].some(({ isUntold }) => isUntold)) gaps.push("filtered_files");
  if (gaps.length === 0 && [...versions.values()].some(({ isUncertain }) => isUncertain)) gaps.push("unhashed_files");
  return gaps;
}

// How the code has moved since a snapshot, and whether the work that it held is still here.
import { posix } from "node:path";
import type { Drift, DriftGap } from "../base/results";
import { compareText, shorten } from "../base/text";
import { DELETED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { branchEvents, headEvents, isUpstream, stashEvents } from "../git/branches";
import type { Checkout } from "../git/checkout";
import {
  commitPatchIds,
  commitsOutside,
  compareCommits,
  knownCommits,
  mergeBase,
  parentOf,
  provenDescents,
  rangePatchId,
  versionsSince,
  type CommitPair,
} from "../git/commits";
import type { Git } from "../git/run";
import { blobsInCommit, diffCommits, hashFiles, type TreeChange } from "../git/trees";
import { mentionTest } from "./mentions";
import {
  changesOf,
  compare,
  filesByPath,
  pathOf,
  type Comparison,
  type Difference,
  type FileChange,
  type Snapshot,
} from "./snapshot";

/** How a commit relates to HEAD. `since` holds the commits that HEAD has and it has not, newest first. */
export type GitState =
  | { kind: "exact" | "advanced" | "diverged"; since: string[]; /** How many commits HEAD lacks. */ lacks?: number }
  | { kind: "unknown"; why: "shallow" | "absent" };

type Tip = Pick<Checkout, "git" | "head" | "shallow">;

export interface Verdict {
  work: Drift["work"];
  /** The files that are back to what they were before the work. */
  missing: string[];
}

/** What the work's own commits changed since `base`. */
interface CommittedWork {
  base: string;
  files: Map<string, TreeChange>;
}

const MAX_DRIFT_FILES = 1000;
const MAX_SUBJECTS = 5;
const MAX_SUBJECT_BYTES = 200;
const STASHES_SEARCHED = 3;

export function gitStateOf({ git, head, shallow }: Tip, recorded: string): GitState {
  // A header that someone wrote by hand may hold a short id.
  if (head.startsWith(recorded)) return { kind: "exact", since: [] };
  if (head === NO_COMMIT && knownCommits(git, [recorded]).size > 0) return { kind: "diverged", since: [] };
  const divergence = head === NO_COMMIT ? undefined : compareCommits(git, { from: recorded, to: head });
  if (!divergence) return { kind: "unknown", why: "absent" };
  if (divergence.dropped === 0) return { kind: "advanced", since: divergence.added };
  // The link between the two may lie in the history that was not fetched.
  if (shallow) return { kind: "unknown", why: "shallow" };
  return { kind: "diverged", since: divergence.added, lacks: divergence.dropped };
}

/** The same for many commits, each against a tip of its own. Those that merely advanced share two git calls. */
export function gitStatesOf(checkout: Tip, pairs: readonly CommitPair[]): GitState["kind"][] {
  const moved = pairs.filter(({ from, to }) => !to.startsWith(from) && from !== NO_COMMIT);
  const known = knownCommits(checkout.git, [...new Set(moved.map(({ from }) => from))]);
  const outside = new Map<string, Set<string>>();
  const asked = moved.filter(({ from, to }) => known.has(from) && to !== NO_COMMIT);
  const advanced = new Set(Array.from(provenDescents(checkout.git, asked), ({ from, to }) => `${from} ${to}`));
  return pairs.map(({ from, to }) => {
    if (to.startsWith(from)) return "exact";
    if (from === NO_COMMIT || advanced.has(`${from} ${to}`)) return "advanced";
    const full = known.get(from);
    if (full === undefined) return "unknown";
    if (to === NO_COMMIT) return "diverged";
    if (!outside.has(to)) outside.set(to, commitsOutside(checkout.git, to, [...known.values()]));
    return !outside.get(to)?.has(full) ? "advanced" : checkout.shallow ? "unknown" : "diverged";
  });
}

/** How many of the commits up to `recorded` a `git pull` would bring, when the branch merely lacks those; else 0. */
export function commitsBehind({ git, branch }: Checkout, recorded: string, state: GitState): number {
  const lacks = state.kind === "diverged" && state.since.length === 0 ? (state.lacks ?? 0) : 0;
  return lacks > 0 && isUpstream(git, branch, recorded) ? lacks : 0;
}

export interface DriftOptions {
  /** The files that it names come first. */
  note?: string;
  /** Where `then` was taken, if that was not in this worktree. */
  elsewhere?: string;
}

/** `now` is the checkout's own snapshot. */
export function measureDrift(
  checkout: Checkout,
  then: Snapshot,
  now: Snapshot,
  { note = "", elsewhere }: DriftOptions = {},
): Drift & { state: GitState["kind"] } {
  const state = gitStateOf(checkout, then.head);
  const comparison = compareWithWorktree(checkout.git, then, now);
  const behind = commitsBehind(checkout, then.head, state);
  const verdict = judgeWork(checkout, comparison, state, elsewhere === undefined);
  // What a pull would bring is not lost, but what was never committed does not come with it.
  const missing = verdict.missing.filter((path) => behind === 0 || then.files.some((file) => file.path === path));
  const changes = changesOf(comparison);
  // macOS may keep the accents of a file's name apart from their letters, which a note does not.
  const mentions = mentionTest(changes.length > 0 ? note.normalize() : "", (elsewhere ?? checkout.root).normalize());
  const isNamed = ({ path, to }: FileChange): boolean => [path, to].some((each) => each && mentions(each.normalize()));
  const files = changes.map((change) => ({ ...change, named: isNamed(change) }));
  files.sort((left, right) => Number(right.named) - Number(left.named) || compareText(left.path, right.path));
  const since = state.kind === "unknown" ? undefined : state.since;
  const gaps = gapsOf(comparison);
  return {
    state: state.kind,
    commits: since?.length ?? null,
    subjects: (since ?? []).slice(0, MAX_SUBJECTS).map((subject) => shorten(subject, MAX_SUBJECT_BYTES)),
    behind,
    work: behind > 0 && missing.length === 0 ? "unknown" : verdict.work,
    missing_files: missing.slice(0, MAX_DRIFT_FILES),
    missing_files_total: missing.length,
    files: files.slice(0, MAX_DRIFT_FILES),
    files_total: files.length,
    complete: gaps.length === 0,
    gaps,
  };
}

/**
 * A file that was uncommitted then and is not now need not be as the commit has it: it may have a filter, or have come
 * to be ignored. So the disk is asked about those.
 */
export function compareWithWorktree(git: Git, then: Snapshot, now: Snapshot): Comparison {
  const comparison = compare(git, then, now);
  const { differences, committed } = comparison;
  const dirty = filesByPath(now);
  const settled = then.files.filter(({ path, isLink }) => !isLink && !dirty.has(path) && differences.has(path));
  const onDisk = hashFiles(git, settled.map(pathOf));
  for (const { path, version } of settled) {
    const [difference, found = DELETED] = [differences.get(path) as Difference, onDisk.get(path)];
    const isIgnored = difference.now === DELETED && found !== DELETED;
    if (found === version && isObjectId(found)) differences.delete(path);
    else if (isIgnored || !committed) differences.set(path, { ...difference, now: found, isUndone: false });
  }
  return comparison;
}

function gapsOf({ from, to, committed, differences }: Comparison): DriftGap[] {
  const gaps = new Set<DriftGap | undefined>([committed ? undefined : "commit_absent", from.gap, to.gap]);
  if (from.unlisted?.count) gaps.add("list_cut");
  if (to.files.some(({ isUntold }) => isUntold)) gaps.add("filtered_files");
  const known = [...gaps].filter((gap) => gap !== undefined);
  const hasUncertain = [...differences.values()].some(({ isUncertain }) => isUncertain);
  return known.length === 0 && hasUncertain ? ["unhashed_files"] : known;
}

/** Whether the work is still there: the commits up to `from`'s, and its uncommitted changes. */
function judgeWork(checkout: Checkout, comparison: Comparison, state: GitState, isSameWorktree: boolean): Verdict {
  const commits = committedWork(checkout, comparison, state);
  const { gone, missing } = filesGone(comparison, commits);
  if (missing.length > 0) return { work: "missing", missing };
  const hasCommits = (): boolean =>
    state.kind === "diverged"
      ? commits !== undefined && isRewritten(checkout, comparison, commits)
      : state.kind !== "unknown" || comparison.committed?.size === 0;
  const isPresent =
    gone.length === 0 && isCarriedOn(checkout, comparison, state, isSameWorktree, commits?.base) && hasCommits();
  return { work: isPresent ? "present" : "unknown", missing };
}

/** The files that are back to what they were before the work. Those that may only have moved are not `missing`. */
export function filesGone(comparison: Comparison, commits?: CommittedWork): { gone: string[]; missing: string[] } {
  const { differences } = comparison;
  const changes = changesOf(comparison);
  const isBack = (path: string): boolean => {
    const difference = differences.get(path);
    return difference !== undefined && (difference.isUndone || difference.now === commits?.files.get(path)?.before);
  };
  // A new file that has moved is not lost, unless the move only took the work's own rename back.
  const moved = new Set(changes.flatMap(({ path, to }) => (to !== null && !isBack(to) ? path : [])));
  const gone = [...differences.keys()].filter((path) => isBack(path) && !moved.has(path)).sort();
  // Git never saw an uncommitted file, so it cannot recognise one that was both moved and edited.
  const added = changes.filter(({ change, path }) => change === "added" && !isBack(path));
  const addedNames = new Set(added.map(({ path }) => posix.basename(path)));
  const mayHaveMoved = (path: string): boolean =>
    differences.get(path)?.now === DELETED && addedNames.has(posix.basename(path));
  return { gone, missing: gone.filter((path) => !mayHaveMoved(path)) };
}

/** The work's commits, when HEAD may have lost what they did: history was rewritten, or something was reverted. */
function committedWork(checkout: Checkout, { from, to }: Comparison, state: GitState): CommittedWork | undefined {
  const { git } = checkout;
  let base: string | undefined;
  const hasRevert = state.kind === "advanced" && state.since.some((line) => /^\w+ revert\b/i.test(line));
  if (state.kind === "diverged") base = (to.head !== NO_COMMIT && mergeBase(git, from.head, to.head)) || NO_COMMIT;
  else if (hasRevert && from.head !== NO_COMMIT) {
    // The work is the branch's own commits; where their start is not known, the last one alone.
    const [first] = branchEvents(checkout, checkout.branch);
    base = first?.kind === "created" ? mergeBase(git, first.commit, from.head) : parentOf(git, from.head);
  }
  const files = base === undefined ? undefined : diffCommits(git, base, from.head);
  return base !== undefined && files ? { base, files } : undefined;
}

/** Whether each change of the work's commits is proved to be in HEAD: by its content, or by the patches that made it. */
function isRewritten({ git }: Checkout, { from, to, committed }: Comparison, work: CommittedWork): boolean {
  const uncommitted = filesByPath(from);
  const isOfWork = (path: string, blob: string): boolean =>
    blob === work.files.get(path)?.after || blob === uncommitted.get(path)?.version;
  const isAsInHead = (path: string, { before, after }: TreeChange): boolean => {
    const change = committed?.get(path);
    // Where the work changed only a mode, the content proves nothing.
    return !change || (before !== after && isOfWork(path, committed?.get(change.renamedTo ?? path)?.after ?? after));
  };
  const differing = [...work.files].flatMap(([path, change]) => (isAsInHead(path, change) ? [] : path));
  if (differing.length === 0 || to.head === NO_COMMIT) return differing.length === 0;
  // Later commits may have changed a file further.
  const passedThrough = versionsSince(git, work.base, to.head, differing);
  const unproved = differing.filter((path) => !passedThrough.get(path)?.some((blob) => isOfWork(path, blob)));
  if (unproved.length === 0) return true;
  // A rebase onto other changes to the same file gives new content, but the same patches.
  const patches = new Set(commitPatchIds(git, { from: work.base, to: to.head }, unproved));
  const span = { from: work.base, to: from.head };
  if (patches.size === 0 || patches.has(rangePatchId(git, span, unproved) ?? "")) return patches.size > 0;
  const original = commitPatchIds(git, span, unproved);
  return original.length > 0 && original.every((id) => patches.has(id));
}

/**
 * For uncommitted changes of which none is plainly undone. A file that holds something else again may have been edited
 * further, or have lost the change and then been changed by someone else.
 */
function isCarriedOn(
  checkout: Checkout,
  comparison: Comparison,
  state: GitState,
  isSameWorktree: boolean,
  base?: string,
): boolean {
  const { from, to, committed, differences } = comparison;
  if (!committed || from.gap || to.gap || from.unlisted?.count) return false;
  const movedTo = new Map(changesOf(comparison).map((change) => [change.path, change.to ?? change.path]));
  const nowOf = (path: string): string | undefined => differences.get(movedTo.get(path) ?? path)?.now;
  const hashed = from.files.filter(({ version }) => version !== UNHASHED);
  const reworked = hashed.filter(({ path, version }) => (nowOf(path) ?? version) !== version);
  if (reworked.length === 0) return true;
  const paths = reworked.map(pathOf);
  const stashes = stashEvents(checkout).slice(-STASHES_SEARCHED);
  const stashed = stashes.map(({ commit }) => blobsInCommit(checkout.git, commit, paths));
  // Git lets no commit from elsewhere land on a dirty file, so after one the change had been taken away.
  const hasOthersCommits = paths.some((path) => committed.has(path)) && !wereAllMadeHere(checkout, state);
  const doubtful = reworked.filter(
    ({ path, version }) =>
      !isSameWorktree ||
      nowOf(path) === DELETED ||
      stashed.some((blobs) => blobs.get(path) === version) ||
      (hasOthersCommits && committed.has(path)),
  );
  if (doubtful.length === 0 || to.head === NO_COMMIT) return doubtful.length === 0;
  const passedThrough = versionsSince(checkout.git, base ?? from.head, to.head, doubtful.map(pathOf));
  return doubtful.every(({ path, version }) => passedThrough.get(path)?.includes(version));
}

function wereAllMadeHere(checkout: Checkout, state: GitState): boolean {
  const own = headEvents(checkout).filter((event) => event.kind === "committed" && event.how !== "picked");
  const isOwn = (line: string): boolean => own.some(({ commit }) => commit.startsWith(line.split(" ", 1).join()));
  return state.kind !== "unknown" && state.since.every(isOwn);
}

/** The verdict on a snapshot's work by what one commit holds, for a branch that no worktree has out. */
export function judgeAtTip(here: Checkout, work: Snapshot, tip: string): Verdict {
  const checkout = { ...here, head: tip };
  const comparison = compare(here.git, work, { head: tip, files: [] });
  if (!comparison.committed) return { work: "unknown", missing: [] };
  return judgeWork(checkout, comparison, gitStateOf(checkout, work.head), true);
}

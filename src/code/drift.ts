// How the code has moved since a snapshot, and whether the work that it held is still here.
import { posix } from "node:path";
import type { Drift, DriftGap } from "../base/results";
import { compareText, shorten } from "../base/text";
import { DELETED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { remembering } from "../base/world";
import { branchEvents, headEvents, headLogSize, isUpstream, readReflog } from "../git/branches";
import type { Checkout } from "../git/checkout";
import {
  commitsOutside,
  compareCommits,
  hasSamePatches,
  knownCommits,
  mergeBase,
  provenDescents,
  versionsSince,
  type CommitPair,
} from "../git/commits";
import type { Git } from "../git/run";
import { diffCommits, hashFiles, inEach, lookUpBlobs } from "../git/trees";
import {
  changesOf,
  compare,
  filesByPath,
  pathOf,
  type Comparison,
  type Difference,
  type Snapshot,
  type SnapshotFile,
} from "./snapshot";

export interface GitState {
  kind: "exact" | "advanced" | "diverged" | "unknown";
  /** The commits that HEAD has and it has not, newest first, as `ID SUBJECT`. */
  since: string[];
  /** How many of its commits HEAD lacks. */
  lacks?: number;
}

type Verdict = { work: Drift["work"]; missing: string[] };

const MAX_DRIFT_FILES = 1000;
const MAX_SUBJECTS = 5;
const MAX_SUBJECT_BYTES = 200;
const STASHES_SEARCHED = 3;
const RECENT_REFLOG_BYTES = 8192;

export function gitStateOf({ git, head, shallow }: Checkout, recorded: string): GitState {
  if (head.startsWith(recorded)) return { kind: "exact", since: [] };
  if (head === NO_COMMIT) return { kind: knownCommits(git, [recorded]).size > 0 ? "diverged" : "unknown", since: [] };
  const commits = compareCommits(git, { from: recorded, to: head });
  // In a shallow clone, the link between the two may lie in the history that was not fetched.
  if (!commits || (shallow && commits.lacks > 0)) return { kind: "unknown", since: [] };
  return { kind: commits.lacks === 0 ? "advanced" : "diverged", ...commits };
}

/** The same for many commits, each against a tip of its own. Those that merely advanced share two git calls. */
export function gitStatesOf({ git, shallow }: Checkout, pairs: readonly CommitPair[]): GitState["kind"][] {
  const moved = pairs.filter(({ from, to }) => !to.startsWith(from));
  const known = knownCommits(git, [...new Set(moved.map(({ from }) => from))]);
  const asked = moved.filter(({ from }) => known.has(from));
  const advanced = provenDescents(git, asked);
  const outsideOf = remembering((tip: string) => commitsOutside(git, tip, [...known.values()]));
  return pairs.map((pair) => {
    const { from, to } = pair;
    if (to.startsWith(from)) return "exact";
    if (from === NO_COMMIT || advanced.has(pair)) return "advanced";
    if (!known.has(from)) return "unknown";
    if (!outsideOf(to).has(known.get(from) ?? from)) return "advanced";
    return shallow ? "unknown" : "diverged";
  });
}

/** How many of the commits up to `recorded` a `git pull` would bring, when the branch merely lacks those; else 0. */
export function commitsBehind({ git, branch }: Checkout, recorded: string, { since, lacks = 0 }: GitState): number {
  return lacks > 0 && since.length === 0 && isUpstream(git, branch, recorded) ? lacks : 0;
}

/** The files that the `note` names come first. `elsewhere` is where `then` was taken, if not in this worktree. */
export function measureDrift(
  checkout: Checkout,
  then: Snapshot,
  now: Snapshot,
  { note = "", elsewhere }: { note?: string; elsewhere?: string } = {},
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
  const isNamed = (path: string | null): boolean => path !== null && mentions(path.normalize());
  const files = changes.map((change) => ({ ...change, named: isNamed(change.path) || isNamed(change.to) }));
  files.sort((left, right) => Number(right.named) - Number(left.named) || compareText(left.path, right.path));
  const gaps = gapsOf(comparison);
  return {
    state: state.kind,
    commits: state.kind === "unknown" ? null : state.since.length,
    subjects: state.since.slice(0, MAX_SUBJECTS).map((subject) => shorten(subject, MAX_SUBJECT_BYTES)),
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

/** A file that has ceased to be uncommitted may have a filter, or have come to be ignored. So the disk is asked about it. */
export function compareWithWorktree(git: Git, then: Snapshot, now: Snapshot): Comparison {
  const comparison = compare(git, then, now);
  const { differences, committed } = comparison;
  const dirty = filesByPath(now);
  const settled = then.files.filter(({ path, isLink }) => !isLink && !dirty.has(path) && differences.has(path));
  for (const [path, found] of hashFiles(git, settled.map(pathOf))) {
    const difference = differences.get(path) as Difference;
    const isIgnored = difference.now === DELETED && found !== DELETED;
    if (found === difference.then && isObjectId(found)) differences.delete(path);
    else if (isIgnored || !committed) Object.assign(difference, { now: found, isUndone: false });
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

/** The verdict on a snapshot's work by what one commit holds, for a branch that no worktree has out. */
export function judgeAtTip(here: Checkout, work: Snapshot, head: string): Verdict {
  const checkout = { ...here, head };
  return judgeWork(checkout, compare(here.git, work, { head, files: [] }), gitStateOf(checkout, work.head), true);
}

/** Whether the work is still there: the commits up to `from`'s, and its uncommitted changes. */
function judgeWork(checkout: Checkout, comparison: Comparison, state: GitState, isSameWorktree: boolean): Verdict {
  const { git } = checkout;
  const { from, to, committed } = comparison;
  const base = startOfWork(checkout, from.head, state) ?? from.head;
  const own = diffCommits(git, base, from.head);
  const { gone, missing } = filesGone(comparison, own);
  if (missing.length > 0) return { work: "missing", missing };
  const hasGap = Boolean(from.gap ?? to.gap ?? from.unlisted?.count);
  if (gone.length > 0 || hasGap || !own || !committed || (state.kind === "unknown" && committed.size > 0))
    return { work: "unknown", missing };

  // When history was rewritten, each change of the work's commits must be proved to be in HEAD.
  const uncommitted = filesByPath(from);
  const isOfWork = (path: string, blob: string | undefined): boolean =>
    blob === own.get(path)?.after || blob === (uncommitted.get(path)?.version ?? UNHASHED);
  const rewritten = [...(state.kind === "diverged" ? own : [])].flatMap(([path, { before, after }]) => {
    const now = committed.get(committed.get(path)?.renamedTo ?? path);
    // Where the work changed only a mode, the content proves nothing.
    return !now || (before !== after && isOfWork(path, now.after)) ? [] : path;
  });
  const doubtful = doubtfulFiles(checkout, comparison, state, isSameWorktree);
  const paths = [...rewritten, ...doubtful.map(pathOf)];
  // Later commits may have changed a file further.
  const passedThrough = paths.length > 0 ? versionsSince(git, base, to.head, paths) : undefined;
  const unproved = rewritten.filter((path) => !passedThrough?.get(path)?.some((blob) => isOfWork(path, blob)));
  const isPresent =
    doubtful.every(({ path, version }) => passedThrough?.get(path)?.includes(version)) &&
    // A rebase onto other changes to the same file gives new content, but the same patches.
    (unproved.length === 0 || hasSamePatches(git, base, from.head, to.head, unproved));
  return { work: isPresent ? "present" : "unknown", missing };
}

/** Where the work's commits begin, if HEAD may have lost what they did: history was rewritten, or something was reverted. */
function startOfWork(checkout: Checkout, last: string, { kind, since }: GitState): string | undefined {
  if (kind === "diverged") return mergeBase(checkout.git, last, checkout.head) ?? NO_COMMIT;
  if (!since.some((line) => /^\w+ revert\b/i.test(line))) return undefined;
  // The work is the branch's own commits; where their start is not known, the last one alone.
  const [first] = branchEvents(checkout, checkout.branch);
  return mergeBase(checkout.git, last, first?.kind === "created" ? first.commit : `${last}^`);
}

/** The files that are as before the work, whose commits made the `own` changes. One that may only have moved is not `missing`. */
export function filesGone(comparison: Comparison, own?: Comparison["committed"]): Record<"gone" | "missing", string[]> {
  const { differences } = comparison;
  const changes = changesOf(comparison);
  const undone = [...differences].filter(([path, { isUndone, now }]) => isUndone || now === own?.get(path)?.before);
  const back = new Set(undone.map(([path]) => path));
  // A new file that has moved is not lost, unless the move only took the work's own rename back.
  const moved = new Set(changes.filter(({ to }) => to !== null && !back.has(to)).map(pathOf));
  const gone = [...back].filter((path) => !moved.has(path)).sort();
  // Git never saw an uncommitted file, so it cannot recognise one that was both moved and edited.
  const added = changes.filter(({ change, path }) => change === "added" && !back.has(path));
  const names = new Set(added.map(({ path }) => posix.basename(path)));
  const missing = gone.filter((path) => differences.get(path)?.now !== DELETED || !names.has(posix.basename(path)));
  return { gone, missing };
}

/** Of the uncommitted files that now hold something else again, those that may have lost the change on the way. */
function doubtfulFiles(
  checkout: Checkout,
  comparison: Comparison,
  { since }: GitState,
  isSameWorktree: boolean,
): SnapshotFile[] {
  const { from, committed, differences } = comparison;
  const movedTo = new Map(changesOf(comparison).map(({ path, to }) => [path, to]));
  const nowOf = (path: string): string | undefined => differences.get(movedTo.get(path) ?? path)?.now;
  const reworked = from.files.filter(
    ({ path, version }) => version !== UNHASHED && (nowOf(path) ?? version) !== version,
  );
  if (reworked.length === 0 || !isSameWorktree) return reworked;
  const stashes = readReflog(checkout, "refs/stash").map(({ commit }) => commit);
  const searched = stashes.slice(-STASHES_SEARCHED);
  const blobOf = lookUpBlobs(checkout.git, inEach(searched, reworked.map(pathOf)));
  // Git lets no commit from elsewhere land on a dirty file, so after one the change had been taken away.
  const moves = since.length > 0 ? headEvents(checkout) : [];
  const made = moves.filter(({ kind }) => ["committed", "merged", "rebased"].includes(kind));
  const isOthers = (line: string): boolean => !made.some(({ commit }) => commit.startsWith(line.replace(/ .*/, "")));
  const hasOthers = since.some(isOthers);
  return reworked.filter(
    ({ path, version }) =>
      nowOf(path) === DELETED ||
      searched.some((commit) => blobOf(commit, path) === version) ||
      (hasOthers && committed?.has(path)),
  );
}

const RUNS = /[a-z\d]+/gi;
/** Where a name may begin and end: not inside a longer name or path, but after `./`, and within `_emphasis_`. */
const START = /(?<=(?<![\w./+~$%-])(?:_{0,3}|(?:\.{1,3}\/){1,9}))/y;
const END = /_{0,3}(?![\w/~-]|\.\w)/y;
/** How many characters of the note may be searched in all, and what looking at one place costs in those. */
const SEARCH_BUDGET = 200_000_000;
const PLACE_COST = 100;

/** A test for whether the note mentions a path: in full, or by a trailing part such as its bare name. */
export function mentionTest(note: string, worktree: string): (path: string) => boolean {
  // Markdown escapes, and the absolute form of a path, say nothing about which file is meant.
  const unescaped = note.replace(/\\([_*[\]()])/g, "$1");
  const text = worktree.length > 1 ? unescaped.replaceAll(`${worktree}/`, " ") : unescaped;
  const runs = new Set(text.match(RUNS));
  const isAt = (edge: RegExp, lastIndex: number): boolean => Object.assign(edge, { lastIndex }).test(text);
  let budget = SEARCH_BUDGET;
  const endsOf = remembering((name: string): number[] => {
    const ends: number[] = [];
    // Most names are ruled out without a search.
    if (name.match(RUNS)?.some((run) => !runs.has(run))) return ends;
    budget -= text.length;
    for (let at = -1; budget > 0 && (at = text.indexOf(name, at + 1)) !== -1; budget -= PLACE_COST + name.length)
      if (isAt(END, at + name.length)) ends.push(at + name.length);
    return ends;
  });
  return (path) => {
    const parts = path.split("/").map((_, index, names) => names.slice(index).join("/"));
    const endsAt = (end: number, part: string): boolean =>
      text.endsWith(part, end) &&
      // A whole path may end a longer one, as in a URL. A bare name after a slash is more likely another file's.
      (isAt(START, end - part.length) || (parts.length > 1 && text.endsWith(`/${path}`, end)));
    const ends = endsOf(posix.basename(path));
    return ends.some((end) => (budget -= PLACE_COST) > 0 && parts.some((part) => endsAt(end, part)));
  };
}

/** The commits that HEAD's last move took back, if that was a reset, and what they had changed. */
export function undoneCommits(checkout: Checkout): { commits: string[]; changes: Comparison["committed"] } | undefined {
  const moves = readReflog(checkout, "HEAD", Math.max(0, headLogSize(checkout) - RECENT_REFLOG_BYTES));
  const visited = moves.map(({ commit }) => commit);
  const head = visited.at(-1) ?? "";
  const left = visited.findLastIndex((commit) => commit !== head);
  if (left < 0 || moves[left + 1]?.kind !== "rewound") return undefined;
  const commits = visited.slice(visited.lastIndexOf(head, left) + 1, left + 1);
  return { commits, changes: diffCommits(checkout.git, head, visited[left] ?? head) };
}

// A record or a turn held against the code as it is now: how that has moved since, and what of the work is missing.
import type { Drift, GitStateName, Resolution, ResolvedHandover } from "../base/results";
import { MINUTE } from "../base/time";
import { compareWithWorktree, filesGone, measureDrift } from "../code/drift";
import { filesByPath, isKept, readSnapshot, type Snapshot, type SnapshotFile } from "../code/snapshot";
import { branchesFrom } from "../git/branches";
import { committedSinceTime } from "../git/snapshot-commits";
import { inEach, lookUpBlobs } from "../git/trees";
import type { LastingItem } from "../note/lasting";
import type { Policy } from "../policy/policy";
import { policyOf } from "../store/policy-file";
import type { Resolved } from "./choose";
import {
  codeOfRecord,
  headerOf,
  lastCodeOf,
  lastingItemsOf,
  newestSnapshot,
  noteOf,
  objectiveKey,
  serve,
  type StepSnapshot,
} from "./notes";
import { threadOf } from "./read";
import {
  isCallersRunning,
  summarise,
  whereaboutsOf,
  type MissingWork,
  type Summary,
  type Whereabouts,
} from "./summary";
import { filesOf, hasChanged, shortId, turnsSinceNote, type RecordStep, type Thread } from "./thread";
import { positionOf } from "./turns";
import { captureHere, type View } from "./view";

export interface DriftReport {
  state: GitStateName;
  /** Null when the work's branch is not out here. */
  drift: Drift | null;
  loss: MissingWork | undefined;
}

export interface RecordReport extends Resolution {
  handover: ResolvedHandover;
  /** Of its thread's newest snapshot. */
  loss: MissingWork | undefined;
  /** A turn has changed the code since. */
  isOvertaken: boolean;
}

/** A thread's newest note. */
export interface NoteReport extends RecordReport {
  summary: Summary;
  whereabouts: Whereabouts | undefined;
  /** The lasting items of earlier notes that this one lacks. */
  carried: LastingItem[];
  /** How many turns began after it. */
  laterTurns: number;
  /** What turns have changed since. */
  laterFiles: string[];
}

/** Each note that may be a parallel one has to be read. */
const MAX_PARALLEL = 20;

/** The thread must have a note. */
export function reportOnNote(view: View, thread: Thread): NoteReport {
  const record = thread.notes.at(-1) as RecordStep;
  const whereabouts = whereaboutsOf(view, thread);
  const report = reportOnRecord(view, { thread, record }, whereabouts === undefined || whereabouts.kind === "followed");
  return {
    ...report,
    // A parallel note of another thread is named with that thread.
    parallel: report.parallel?.thread === thread.id ? report.parallel : null,
    summary: summarise(view, thread, undefined, report.loss),
    whereabouts,
    carried: thread.notes.length > 1 ? lastingItemsOf(view, thread).filter(({ inNewest }) => !inNewest) : [],
    laterTurns: turnsSinceNote(thread).filter((turn) => !isCallersRunning(view, turn)).length,
    laterFiles: filesOf(thread.turns.filter(({ order }) => order > record.order)),
  };
}

/** A record as `--resolve` gives it. */
export function reportOnRecord(view: View, { thread, record, newer }: Resolved, isHere: boolean): RecordReport {
  const { summary, note } = serve(view, record);
  const code = reportOnCode(view, { step: record, snapshot: codeOfRecord(view, record) }, isHere, note);
  const newest = record.kind === "note" ? newestSnapshot(view, thread) : undefined;
  const isOvertaken =
    newest !== undefined && newest.step.order > record.order && newest.step.snapshot !== record.snapshot;
  const { loss } = isOvertaken ? reportOnCode(view, newest, isHere) : code;
  const minutes = (view.world.now() - record.at) / MINUTE;
  const parallel = findParallel(view, thread, record);
  return {
    handover: {
      ...summary,
      match: record.worktree === view.store.root ? "same_worktree_same_branch" : "same_branch",
      git_state: code.state,
      freshness: freshnessOf(minutes, policyOf(view)),
      // Less than a minute is only two clocks that disagree a little.
      in_future: minutes <= -1,
      earlier_branch: record.isEarlier,
      merged: record.kind === "note" && thread.status === "merged",
      restorable: loss?.restore ?? code.loss?.restore,
      note,
    },
    newer: newer ? serve(view, newer).summary : null,
    parallel: parallel ? serve(view, parallel).summary : null,
    drift: code.drift,
    loss,
    isOvertaken,
  };
}

function freshnessOf(minutes: number, { freshMinutes, staleMinutes }: Policy): ResolvedHandover["freshness"] {
  if (minutes >= staleMinutes) return "stale";
  return Math.max(minutes, 0) < freshMinutes ? "fresh" : "aging";
}

/** A step's snapshot against this worktree, if its work should be here. The files that `note` names come first. */
export function reportOnCode(view: View, code: StepSnapshot, isHere: boolean, note = ""): DriftReport {
  const { step, snapshot } = code;
  // When its commit is not here nothing can be compared, but `restore` may bring that commit, so it is offered.
  const kept = snapshot.files.filter(isKept).map(({ path }) => path);
  const mayBeLacking = step.snapshot !== undefined && (kept.length > 0 || snapshot.commits !== undefined);
  const unkept = snapshot.files.flatMap((file) => (isKept(file) ? [] : file.path));
  const toRestore = mayBeLacking ? { files: [], unkept, restore: shortId(step) } : undefined;
  if (!isHere) return { state: "different_context", drift: null, loss: toRestore };
  const worktree = step.kind === "turn" ? positionOf(step).root : headerOf(view, step).worktree;
  const elsewhere = step.worktree === view.store.root ? undefined : worktree;
  const { state, ...drift } = measureDrift(view.checkout, snapshot, captureHere(view).snapshot, { note, elsewhere });
  const isUnarrived =
    drift.work === "unknown" &&
    (drift.behind > 0 || (snapshot.isReceived === true && state !== "exact" && state !== "advanced"));
  return {
    state,
    drift,
    loss: lossOf(view, code, drift.missing_files, view.checkout.head) ?? (isUnarrived ? toRestore : undefined),
  };
}

/** What this worktree lacks of the files that a thread left uncommitted. */
export function lossHere(view: View, thread: Thread): MissingWork | undefined {
  const code = !thread.closing && thread.status !== "merged" && !view.jj && lastCodeOf(view, [thread]).get(thread);
  if (!code) return undefined;
  const { git } = view.checkout;
  const now = captureHere(view);
  const own = new Set(thread.notes.length > 0 ? code.snapshot.files.map(({ path }) => path) : filesOf(thread.turns));
  // While each of its files is still uncommitted none is missing, which spares most starts a call of git.
  if (!code.snapshot.files.some(({ path }) => own.has(path) && !now.versions.has(path))) return undefined;
  const { missing } = filesGone(compareWithWorktree(git, code.snapshot, now.snapshot));
  // People often take an agent's files to a new branch, commit them there and come back.
  const last = missing.length > 0 && thread.notes.length === 0 ? thread.turns.at(-1) : undefined;
  const moved = last && committedSinceTime(git, last.heardAt - 1000, ["--branches", "--not", "HEAD"]);
  const lost = missing.filter((path) => own.has(path) && !moved?.has(path));
  return lossOf(view, code, lost, now.snapshot.head);
}

export function lossOf(view: View, code: StepSnapshot, files: string[], head: string): MissingWork | undefined {
  if (files.length === 0) return undefined;
  const { step, snapshot } = latestHolding(view, code, files);
  const held = filesByPath(snapshot);
  // A file that the snapshot does not list was lost with a commit, which `restore` can go back to.
  const canRestore = (path: string): boolean =>
    held.has(path) ? isKept(held.get(path) as SnapshotFile) : snapshot.head !== head;
  const unkept = step.snapshot === undefined ? files : files.filter((path) => !canRestore(path));
  const restore = unkept.length < files.length ? shortId(step) : undefined;
  return { files, unkept, restore, committedOn: branchHolding(view, { step, snapshot }, files) };
}

/** People often take uncommitted files to a new branch, commit them there and come back. */
function branchHolding(
  { checkout, lives }: View,
  { step, snapshot }: StepSnapshot,
  paths: string[],
): string | undefined {
  const files = snapshot.files.filter(({ path }) => paths.includes(path));
  if (lives.size < 2 || files.length < paths.length) return undefined;
  const tips = branchesFrom(checkout.git, snapshot.head).filter(({ branch }) => branch !== step.branch);
  const blobOf = lookUpBlobs(
    checkout.git,
    inEach(
      tips.map(({ tip }) => tip),
      paths,
    ),
  );
  return tips.find(({ tip }) => files.every(({ path, version }) => blobOf(tip, path) === version))?.branch;
}

/** Another thread's turns may have taken these files further before they were lost. Then its snapshot is the one to restore. */
function latestHolding(view: View, code: StepSnapshot, paths: readonly string[]): StepSnapshot {
  const { order, worktree, branch } = code.step;
  const holdsAll = (snapshot: Snapshot | undefined): boolean =>
    paths.every((path) => snapshot?.files.some((file) => file.path === path && isKept(file)));
  for (const thread of view.threads.filter((each) => each.branch === branch)) {
    const first = thread.turns.find((turn) => turn.prompt.order > order && turn.worktree === worktree);
    const later = first && hasChanged(thread) ? newestSnapshot(view, thread) : undefined;
    const before = later && later.step.order > order ? readSnapshot(view.store, first?.prompt.snapshot) : undefined;
    if (later && before && holdsAll(before) && holdsAll(later.snapshot)) return later;
  }
  return code;
}

/**
 * The latest note of another line of the same work: two machines both continued one note, or both began with one
 * Objective. It stops being news once a record names it under `joins`.
 */
export function findParallel(view: View, thread: Thread, record: RecordStep): RecordStep | undefined {
  const { catalog, list, records } = view;
  if (!catalog.folders.some(({ origin, names }) => (origin === "synced" || origin === "imported") && names.length > 0))
    return undefined;
  const { header, origin, position } = record.entry;
  const isSameWork = (tip: RecordStep): boolean => {
    if (tip.entry.origin === "written" && origin === "written") return false;
    const other = threadOf(view, tip);
    if (other === thread) return true;
    if (other.branch !== thread.branch || other.closing || tip.entry.header.repository === header.repository)
      return false;
    // Before there were threads, a branch had one piece of work.
    if (tip.entry.header.isThreadless || header.isThreadless) return true;
    const key = objectiveKey(noteOf(view, thread.notes.at(-1) ?? record), policyOf(view));
    return key !== "" && key === objectiveKey(noteOf(view, tip), policyOf(view));
  };
  // If a later record continues this one, only the unfollowed notes from before this one are parallel to it.
  const last = list.tips.includes(record.entry) ? Infinity : position;
  return list.tips
    .flatMap((entry) => (entry.position > last ? [] : (records[entry.position] ?? [])))
    .filter((tip) => tip !== record && tip.kind === "note" && !tip.teammate)
    .filter((tip) => tip.thread === thread.id || tip.branch === record.branch)
    .sort((left, right) => right.entry.position - left.entry.position)
    .slice(0, MAX_PARALLEL)
    .find(isSameWork);
}

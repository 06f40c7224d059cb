// A thread or a record held against the code as it is now, as the plain facts that a briefing or the board words.
import { basename } from "node:path";
import { callerKey, isHost, type Host, type TurnEnding } from "../base/conversation";
import type { Drift, GitStateName, Resolution, ResolvedHandover } from "../base/results";
import { DAY, MINUTE } from "../base/time";
import { DETACHED } from "../base/tree-state";
import { compareWithWorktree, filesGone, measureDrift } from "../code/drift";
import {
  changesOf,
  compare,
  filesByPath,
  isKept,
  readSnapshot,
  type Snapshot,
  type SnapshotFile,
} from "../code/snapshot";
import { branchTip } from "../git/branches";
import { branchBeingBisected, isBranchName } from "../git/checkout";
import { committedSinceTime } from "../git/snapshot-commits";
import { listWorktrees } from "../git/worktrees";
import type { LastingItem } from "../note/lasting";
import type { Policy } from "../policy/policy";
import type { Journal } from "../store/journal";
import { readKeeps, type Keeps } from "../store/policy-file";
import { readActiveTask, type Task } from "../store/task";
import { isOnlyCallers, lastEnded, openThreads, recordOfThread, type Resolved } from "./choose";
import {
  codeOfRecord,
  headerOf,
  lastCodeOf,
  lastingItemsOf,
  nameOf,
  newestSnapshot,
  noteOf,
  objectiveKey,
  serve,
  type StepSnapshot,
} from "./notes";
import { threadOf } from "./read";
import {
  filesOf,
  hasChanged,
  hasNoteOrChange,
  isCutOff,
  isOpen,
  isRunning,
  shortId,
  turnsSinceNote,
  type RecordStep,
  type Status,
  type Thread,
  type Turn,
} from "./thread";
import { journalKey, lastEvent, positionOf, REPEAT_WINDOW, turnsOf } from "./turns";
import { captureHere, type View } from "./view";

export interface Summary {
  /** Of its newest step. */
  id: string;
  status: Status;
  branch: string;
  /** The branch was deleted and made anew since. */
  isEarlier: boolean;
  at: number;
  /** Of its newest step. Undefined for a person. */
  host: Host | undefined;
  teammate: string | undefined;
  hasNote: boolean;
  /** Its Objective, or with no note its name. Undefined where that is not to be quoted. */
  name: string | undefined;
  isCutOff: boolean;
  /** Of its last turn, if nothing has come after that. */
  ending: TurnEnding | "running" | "unknown" | undefined;
  /** The host that has taken it up since its newest step. */
  takenBy: Host | undefined;
  /** What its turns changed. */
  files: string[];
  uncommitted: string[];
  loss: Loss | undefined;
}

/** Work that the checkout lacks. */
export interface Loss {
  files: string[];
  /** The ID for `restore`, if a snapshot has any of it. */
  restore: string | undefined;
  /** Those of the files that the snapshot has not got. */
  unkept: string[];
}

/** Where a thread is, when that is not the branch that is out. */
export interface Whereabouts {
  /** `followed`: its work has come here. */
  kind: "followed" | "bisected" | "elsewhere";
  branch: string;
  /** The one that has the branch out. */
  worktree?: string;
  /** In a jj checkout. */
  change?: string;
  /** The thread's ID. */
  id: string;
  /** `git switch` goes to its work: that is of a branch of this clone, and no uncommitted file can be in the way. */
  isLocal?: boolean;
}

export interface RecordReport extends Resolution {
  handover: ResolvedHandover;
  /** Of its thread's newest snapshot. */
  loss: Loss | undefined;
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

/** All that a start is worded from. */
export interface StartFacts {
  now: number;
  policy: Policy;
  note: NoteReport | undefined;
  /** The newest of the other open threads, cut-off ones first. */
  others: Summary[];
  /** How many open threads have no line. */
  more: number;
  teammates: Summary[];
  /** The branch's last thread that is not open. */
  ended: Summary[];
  /** The id of a note that the `done` of that thread, on another machine, never saw. */
  parallel?: string;
  /** With no note, the ids of the last record that there was and of its thread. */
  record?: string;
  thread?: string;
  task: Task | undefined;
  notices: [name: string, value: string][];
}

const MAX_LINES = 3;
/** Each costs the reading of a header. */
const MAX_PARALLEL = 20;

/** `lead` is the thread to give first: its note, if it has one. `given` is printed apart, and gets no line. */
export async function readStart(
  view: View,
  lead: Thread | undefined,
  given?: Thread,
  keeps?: Keeps,
): Promise<StartFacts> {
  const { world, policy, catalog, store, ofBranch, checkout } = view;
  const isOther = (thread: Thread): boolean =>
    thread !== lead && thread !== given && !(isOnlyCallers(view, thread) && thread === view.own.at(-1));
  const noted = lead && lead.notes.length > 0 && lead.teammate === undefined ? lead : undefined;
  const open = openThreads(view).filter(isOther);
  const lines = [
    ...(lead && !noted ? [lead] : []),
    ...open.filter(isCutOff),
    ...open.filter((thread) => !isCutOff(thread)),
  ];
  const teammates = ofBranch.filter((thread) => thread.teammate !== undefined && isOpen(thread) && isOther(thread));
  const ended = ofBranch.filter(
    (thread) => !isOpen(thread) && !thread.teammate && isOther(thread) && thread.notes.length + thread.turns.length > 0,
  );
  const isNews = (thread: Thread | undefined): thread is Thread =>
    thread !== undefined && (thread.notes.length > 0 || world.now() - thread.newest.at < DAY);
  const [last, lastWork] = [lastEnded(ended), lastEnded(ended.filter(hasNoteOrChange))];
  // Nobody's words are quoted unasked, but for the name of a thread that was cut off.
  const isNamed = (thread: Thread): boolean => thread.notes.length > 0 || (isOpen(thread) && isCutOff(thread));
  const mayQuote =
    [...lines.slice(0, MAX_LINES), ...teammates].some((thread) => thread.notes.length === 0 && isNamed(thread)) &&
    (keeps ?? (await readKeeps(view))).prompts;
  const line = (thread: Thread): Summary => {
    const isHere =
      view.branch === checkout.branch && view.here.includes(thread) && !thread.teammate && !thread.isEarlier;
    return summarise(
      view,
      thread,
      isNamed(thread) ? nameOf(view, thread, policy, mayQuote) : undefined,
      isHere ? lossHere(view, thread) : undefined,
    );
  };
  const record = [lead, last].flatMap((thread) => (thread && !thread.teammate && recordOfThread(thread)) || [])[0];
  const task = readActiveTask(store);
  return {
    now: world.now(),
    policy,
    note: noted && reportOnNote(view, noted),
    others: lines.slice(0, MAX_LINES).map(line),
    more: Math.max(0, lines.length - MAX_LINES) + Math.max(0, teammates.length - MAX_LINES),
    teammates: teammates.slice(0, MAX_LINES).map(line),
    ended: [
      ...(isNews(last) ? [line(last)] : []),
      // A chat that only talked must not hide the way back to work that was discarded.
      ...(isNews(lastWork) && lastWork !== last ? [line(lastWork)].filter(({ loss }) => loss) : []),
    ],
    parallel: !noted && last?.closing ? findParallel(view, last, last.closing)?.id : undefined,
    record: record?.id,
    thread: lead?.id ?? (record && last?.id),
    // One that came with a clone is not the user's.
    task: task && catalog.isCommitted(basename(store.task)) ? undefined : task,
    notices: [],
  };
}

/** What others have done on a conversation's thread while it was away. */
export interface News {
  /** The thread's. */
  id: string;
  /** Undefined stands for a person. */
  hosts: (Host | undefined)[];
  files: string[];
  hasNote: boolean;
}

/** Since the conversation's last turn and, unless `isAnyWanted`, since it was last told. */
export function newsFor(view: View, journal: Journal, isAnyWanted = false): News | undefined {
  const key = journalKey(journal);
  const last = turnsOf(journal).findLast(({ end }) => end);
  const thread = view.own.at(-1);
  if (!thread || !last) return undefined;
  const told = isAnyWanted ? 0 : Number(lastEvent(journal, "told")?.about ?? 0);
  const since = Math.max(
    last.end?.kind === "stop" ? last.end.order : last.prompt.order,
    lastEvent(journal, "joined")?.order ?? 0,
    told,
  );
  const steps = thread.steps.filter(({ conversation, order }) => conversation !== key && order > since);
  const takers = thread.joins.filter(({ conversation, order, host }) => conversation !== key && order > since && host);
  if (steps.length + takers.length === 0) return undefined;
  // The turns of an agent with no hooks are not known, but the code tells.
  const turns = steps.filter((step) => step.kind === "turn");
  const then = turns.length === 0 ? readSnapshot(view.store, last.snapshot) : undefined;
  const changed = then
    ? changesOf(compare(view.checkout.git, then, captureHere(view).snapshot)).map(({ path }) => path)
    : [];
  return {
    id: shortId(thread.newest),
    hosts: [...takers.map(({ host }) => host), ...steps.map(({ agent }) => (isHost(agent) ? agent : undefined))],
    files: [...filesOf(turns), ...changed.sort()],
    hasNote: steps.some(({ kind }) => kind === "note"),
  };
}

/** The thread must have a note. */
export function reportOnNote(view: View, thread: Thread): NoteReport {
  const record = thread.notes.at(-1) as RecordStep;
  const whereabouts = whereaboutsOf(view, thread);
  const report = reportOnRecord(view, { thread, record }, whereabouts === undefined || whereabouts.kind === "followed");
  const later = turnsSinceNote(thread).filter((turn) => !isCallersRunning(view, turn));
  return {
    ...report,
    // Another thread has a line of its own.
    parallel: report.parallel?.thread === thread.id ? report.parallel : null,
    summary: summarise(view, thread, undefined, report.loss),
    whereabouts,
    carried:
      thread.notes.length > 1 ? lastingItemsOf(view, thread, view.policy).filter(({ inNewest }) => !inNewest) : [],
    laterTurns: later.length,
    laterFiles: filesOf(thread.turns.filter(({ order }) => order > record.order)),
  };
}

/** The turn in which the caller asks, while it has changed nothing, is no news to it. */
export function isCallersRunning({ caller }: View, turn: Turn): boolean {
  return (
    turn.conversation !== undefined &&
    turn.conversation === callerKey(caller) &&
    turn.ending === undefined &&
    turn.files.size === 0 &&
    !turn.journal.events.some((event) => event.kind === "prompt" && event.clock > turn.prompt.clock + REPEAT_WINDOW)
  );
}

export function summarise(view: View, thread: Thread, name: string | undefined, loss: Loss | undefined): Summary {
  const turns = thread.turns.filter((turn) => !isCallersRunning(view, turn));
  const { notes } = thread;
  const newest = thread.steps.findLast((step) => step.kind !== "turn" || turns.includes(step)) ?? thread.newest;
  const joins = thread.joins.filter(
    ({ conversation }) => conversation === undefined || conversation !== callerKey(view.caller),
  );
  const last = turns.at(-1);
  const isLast =
    last && !notes.some(({ order, conversation }) => order > last.order && conversation !== last.conversation);
  const taker = joins.findLast(
    ({ order, host, conversation }) =>
      order > newest.order && host && (!conversation || conversation !== newest.conversation),
  );
  return {
    id: shortId(newest),
    status: thread.status ?? "open",
    branch: thread.branch,
    isEarlier: thread.isEarlier,
    at: (thread.closing ?? newest).at,
    host: isHost(newest.agent) ? newest.agent : undefined,
    teammate: thread.teammate,
    hasNote: notes.length > 0,
    name: name || undefined,
    isCutOff: isCutOff({ ...thread, turns, joins }),
    ending: isLast ? (last.ending ?? (isRunning(last, view.world.now()) ? "running" : "unknown")) : undefined,
    takenBy: taker?.host,
    files: filesOf(turns),
    uncommitted: thread.uncommitted,
    loss,
  };
}

/** What this worktree lacks of the files that a thread left uncommitted. */
export function lossHere(view: View, thread: Thread): Loss | undefined {
  const code =
    thread.closing || thread.status === "merged" || view.jj ? undefined : lastCodeOf(view, [thread]).get(thread);
  if (!code) return undefined;
  const now = captureHere(view);
  const own = new Set(thread.notes.length > 0 ? code.snapshot.files.map(({ path }) => path) : filesOf(thread.turns));
  // This spares most starts a git call.
  if (!code.snapshot.files.some(({ path }) => own.has(path) && !now.versions.has(path))) return undefined;
  const { missing } = filesGone(compareWithWorktree(view.checkout.git, code.snapshot, now.snapshot));
  // People often take an agent's files to a new branch, commit them there and come back.
  const since = missing.length > 0 && thread.notes.length === 0 ? thread.turns.at(-1)?.heardAt : undefined;
  const moved = since && committedSinceTime(view.checkout.git, since - 1000, ["--branches", "--not", "HEAD"]);
  return lossOf(
    view,
    code,
    missing.filter((path) => own.has(path) && !(moved && moved.has(path))),
    now.snapshot.head,
  );
}

/** `head` is the commit that is out. */
export function lossOf(view: View, code: StepSnapshot, files: string[], head: string): Loss | undefined {
  if (files.length === 0) return undefined;
  const { step, snapshot } = furthest(view, code, files);
  const held = filesByPath(snapshot);
  // A file that the snapshot does not list was lost with a commit, which `restore` can go back to.
  const canRestore = (path: string): boolean =>
    held.has(path) ? isKept(held.get(path) as SnapshotFile) : snapshot.head !== head;
  const unkept = step.snapshot === undefined ? files : files.filter((path) => !canRestore(path));
  return { files, unkept, restore: unkept.length < files.length ? shortId(step) : undefined };
}

export interface DriftReport {
  state: GitStateName;
  /** Null when the work's branch is not out here. */
  drift: Drift | null;
  loss: Loss | undefined;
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

/** Another thread's turns may have taken these files further before they were lost. Then its snapshot is the one to restore. */
function furthest(view: View, code: StepSnapshot, paths: readonly string[]): StepSnapshot {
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

/** A record as `--resolve` gives it. */
export function reportOnRecord(view: View, { thread, record, newer }: Resolved, isHere: boolean): RecordReport {
  const { world, policy, store } = view;
  const { summary, note } = serve(view, record);
  const {
    state,
    drift,
    loss: own,
  } = reportOnCode(view, { step: record, snapshot: codeOfRecord(view, record) }, isHere, note);
  const newest = record.kind === "note" ? newestSnapshot(view, thread) : undefined;
  const isOvertaken =
    newest !== undefined && newest.step.order > record.order && newest.step.snapshot !== record.snapshot;
  const loss = isOvertaken ? reportOnCode(view, newest, isHere).loss : own;
  const age = world.now() - record.at;
  const parallel = findParallel(view, thread, record);
  return {
    handover: {
      ...summary,
      match: record.worktree === store.root ? "same_worktree_same_branch" : "same_branch",
      git_state: state,
      freshness:
        age >= policy.staleMinutes * MINUTE
          ? "stale"
          : Math.max(age, 0) < policy.freshMinutes * MINUTE
            ? "fresh"
            : "aging",
      // Less than a minute is only two clocks that disagree a little.
      in_future: age <= -MINUTE,
      earlier_branch: record.isEarlier,
      merged: record.kind === "note" && thread.status === "merged",
      restorable: loss?.restore ?? own?.restore,
      note,
    },
    newer: newer ? serve(view, newer).summary : null,
    parallel: parallel ? serve(view, parallel).summary : null,
    drift,
    loss,
    isOvertaken,
  };
}

/**
 * The latest note of another line of the same work: two machines both continued one note, or both began with one
 * Objective. It stops being news once a record names it under `joins`.
 */
export function findParallel(view: View, thread: Thread, record: RecordStep): RecordStep | undefined {
  const { catalog, list, records, policy } = view;
  if (!catalog.folders.some(({ origin, names }) => (origin === "synced" || origin === "imported") && names.length > 0))
    return undefined;
  const { header, origin, position } = record.entry;
  const isSameWork = (tip: RecordStep): boolean => {
    const other = threadOf(view, tip);
    if (other === thread) return true;
    if (other.branch !== thread.branch || other.closing || tip.entry.header.repository === header.repository)
      return false;
    // Before there were threads, a branch had one piece of work.
    if (tip.entry.header.isThreadless || header.isThreadless) return true;
    const key = objectiveKey(noteOf(view, thread.notes.at(-1) ?? record), policy);
    return key !== "" && key === objectiveKey(noteOf(view, tip), policy);
  };
  const isContinued = !list.tips.includes(record.entry);
  return list.tips
    .flatMap((entry) => (isContinued && entry.position > position ? [] : (records[entry.position] ?? [])))
    .filter(
      (tip) =>
        tip !== record &&
        tip.kind === "note" &&
        !tip.teammate &&
        (tip.thread === thread.id || tip.branch === record.branch),
    )
    .sort((left, right) => right.entry.position - left.entry.position)
    .slice(0, MAX_PARALLEL)
    .find((tip) => !(tip.entry.origin === "written" && origin === "written") && isSameWork(tip));
}

/** Undefined for a thread of the branch that is out. */
export function whereaboutsOf(view: View, thread: Thread): Whereabouts | undefined {
  const { checkout, jj, here, ofBranch, branch: asked } = view;
  const { branch, notes, newest } = thread;
  const id = shortId(newest);
  if (asked === checkout.branch && here.includes(thread)) {
    if (ofBranch.includes(thread)) return undefined;
    return { kind: branchBeingBisected(checkout.gitDir) === branch ? "bisected" : "followed", branch, id };
  }
  const { change } = notes.at(-1)?.entry.header ?? {};
  if (change && jj?.exists(change)) return { kind: "elsewhere", branch, id, change, worktree: checkout.root };
  const out = listWorktrees(checkout.git).find(({ root, branch: name }) =>
    branch === DETACHED ? root === newest.worktree : name === branch,
  );
  return {
    kind: "elsewhere",
    branch,
    id,
    worktree: out?.root,
    isLocal:
      !thread.isEarlier &&
      newest.worktree !== undefined &&
      isBranchName(branch) &&
      branchTip(checkout.git, branch) !== undefined &&
      captureHere(view).versions.size === 0,
  };
}

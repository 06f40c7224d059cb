// Which thread a reader gets, a note joins, `done` ends and `--resolve` prints. Nothing here asks git.
import { callerKey } from "../base/conversation";
import { MINUTE } from "../base/time";
import {
  COMMITTED,
  hasNote,
  hasNoteOrChange,
  isOpen,
  isUnfinished,
  isUsers,
  notedAt,
  type Join,
  type RecordStep,
  type Thread,
} from "./thread";
import { lastEvent } from "./turns";
import type { View } from "./view";

export interface ThreadChoice {
  /** Undefined for a new one. */
  thread: Thread | undefined;
  /** It has a note with another Objective. */
  isReplacing?: boolean;
  /** The open threads that a new one passes over. */
  passedOver?: Thread[];
}

export interface Resolved {
  thread: Thread;
  record: RecordStep;
  /** The newest, when an older record of this worktree won over it. */
  newer?: RecordStep;
}

/** The user's open threads here, newest first. */
export function openThreads({ here }: View): Thread[] {
  return here.filter((thread) => isOpen(thread) && isUsers(thread));
}

/**
 * The thread that the caller is in. A conversation keeps it however old that is, since it may be resumed after a week,
 * and finds it again after a visit to another branch. A person's `continue` holds until a newer note comes.
 */
export function ownThread({ own, here, caller, ofBranch }: View): Thread | undefined {
  const isUsable = (thread: Thread): boolean =>
    isUnfinished(thread) && (here.includes(thread) || (!hasNote(thread) && thread === own.at(-1)));
  const thread = own.findLast(isUsable);
  if (caller.conversation || !thread) return thread;
  const continued = thread.joins.findLast(({ conversation }) => conversation === undefined)?.order ?? 0;
  const isOutweighed = ofBranch.some((other) => other !== thread && isUsers(other) && notedAt(other) > continued);
  return isOutweighed ? undefined : thread;
}

/** Of these, the newest whose note was written from the subfolder where the caller stands, or from further down. */
function threadOfSubfolder({ subfolder }: View, threads: readonly Thread[]): Thread | undefined {
  const depthOf = ({ notes }: Thread): number => {
    const [outer = "", inner = ""] = [notes.at(-1)?.entry.header.subfolder ?? "", subfolder].sort();
    return `${inner}/`.startsWith(`${outer}/`) ? outer.length : 0;
  };
  const [first] = subfolder === "" ? [] : threads.toSorted((left, right) => depthOf(right) - depthOf(left));
  return first && depthOf(first) > 0 ? first : undefined;
}

/** The thread whose note a start gives. */
export function threadToBrief(view: View): Thread | undefined {
  const own = ownThread(view);
  if (own && hasNote(own) && own.status !== "merged") return own;
  const noted = openThreads(view).filter(hasNote);
  // `continue --in` has just started this host on a thread, and another's note would mislead it.
  const isAwaited = ({ conversation, host, order }: Join): boolean =>
    !conversation && host !== undefined && host === view.caller.host && view.world.now() - order < MINUTE;
  const awaited = view.here.find(({ joins }) => joins.slice(-1).some(isAwaited));
  if (awaited) return noted.find((thread) => thread === awaited);
  return threadOfSubfolder(view, noted) ?? noted[0];
}

/** Whether the thread is only the caller's own conversation, of which it needs no telling. */
export function isOnlyCallers({ caller }: View, { steps }: Thread): boolean {
  const key = callerKey(caller);
  return key !== undefined && steps.every((step) => step.kind === "turn" && step.conversation === key);
}

/** What plain `continue` may take, the likeliest first. */
export function threadsToContinue(view: View): Thread[] {
  const isScripted = ({ turns }: Thread): boolean =>
    turns.every(({ journal }) => lastEvent(journal, "conversation")?.isScripted);
  // A script's "are you back?" meets the same limit, and must not hide the conversation that met it first.
  const isSlight = (thread: Thread): boolean => !hasNoteOrChange(thread) && isScripted(thread);
  // After a crash, a host that gives no id seems to run two turns. The newer is taken for the caller's, and skipped.
  const asking = view.here.find(({ turns }) =>
    turns.some(({ agent, ending }) => agent === view.caller.host && !ending),
  );
  const isAsking = (thread: Thread): boolean => thread === asking && !hasNoteOrChange(thread);
  const open = openThreads(view).filter((thread) => !view.caller.isOneOfSeveral || !isAsking(thread));
  const own = ownThread(view);
  const talked = view.here.filter((thread) => thread.status === "settled" && isUsers(thread) && !isScripted(thread));
  // What a person continued yesterday must not hide the conversation that has been held since.
  const usedAt = Math.max(own?.newest.order ?? 0, ...(own?.joins ?? []).map(({ order }) => order));
  const weighty = open.filter((thread) => !isSlight(thread));
  const rivals = [...weighty, ...(own && !isOpen(own) ? talked : [])];
  const isOutdated = !view.caller.conversation && rivals.some(({ turns }) => (turns.at(-1)?.order ?? 0) > usedAt);
  const ranked = [
    own?.status === "merged" || isOutdated ? undefined : own,
    threadOfSubfolder(view, open),
    ...weighty,
    ...talked,
    ...open,
  ];
  return [...new Set(ranked)].filter(
    (thread): thread is Thread => thread !== undefined && !isOnlyCallers(view, thread),
  );
}

/** The branch's last work that is not open. What an earlier branch of its name left comes last. */
export function lastEnded(threads: readonly Thread[]): Thread | undefined {
  const endOf = ({ closing, newest }: Thread): number => Math.max(closing?.order ?? 0, newest.order);
  return threads.toSorted(
    (left, right) => Number(left.isEarlier) - Number(right.isEarlier) || endOf(right) - endOf(left),
  )[0];
}

/** The threads whose Objective a new note is compared with, the likeliest first. */
export function threadsToCompare(view: View): Thread[] {
  const unfinished = view.here.filter((thread) => isUsers(thread) && isUnfinished(thread));
  return [...new Set([ownThread(view) ?? [], unfinished].flat())].filter(hasNote);
}

/** `alike` is the first of `threadsToCompare` with the note's Objective. */
export function threadToJoin(view: View, alike: Thread | undefined): ThreadChoice {
  const { caller, ofBranch, store, own: visited } = view;
  const own = ownThread(view);
  // The caller's `continue` outranks another thread with the same Objective.
  const wasSaid = own?.joins.some(
    ({ conversation, order }) => conversation === callerKey(caller) && order > notedAt(own),
  );
  if (alike && (alike === own || !wasSaid)) return { thread: alike };
  const open = openThreads(view).filter((thread) => hasNote(thread) && ofBranch.includes(thread));
  const writtenHere = ({ notes }: Thread): number =>
    notes.findLast(({ worktree }) => worktree === store.root)?.order ?? 0;
  // A person or a script has no conversation, so the thread last used in this worktree stands in for its own.
  const isPerson = !caller.conversation && !caller.isOneOfSeveral;
  const thread =
    own ?? (isPerson ? open.toSorted((left, right) => writtenHere(right) - writtenHere(left))[0] : undefined);
  const isNew = !thread || thread.status === "merged";
  if (!isNew && hasNote(thread)) return { thread, isReplacing: true };
  // The caller's thread on another branch is named too, since this may be the same job.
  const left = visited.findLast((each) => hasNote(each) && isUnfinished(each) && !view.here.includes(each));
  const others = openThreads(view).filter((each) => each !== thread && hasNoteOrChange(each));
  return { thread: isNew ? undefined : thread, passedOver: wasSaid ? [] : left ? [left, ...others] : others };
}

/** What a `done` with no ID may end. It ends none when there are several. */
export function threadsToEnd(view: View): Thread[] {
  const { caller, own, here } = view;
  const key = callerKey(caller);
  const isItsWork = ({ steps, joins }: Thread): boolean =>
    joins.some(({ conversation }) => conversation === key) ||
    steps.some((step) => step.conversation === key && (step.kind !== "turn" || step.files.size > 0));
  const last = key === undefined ? undefined : own.findLast(isItsWork);
  // An agent often runs `done` twice. The second must not end the next open thread.
  const hasEndedOne =
    key !== undefined && view.records.some(({ kind, conversation }) => kind === "done" && conversation === key);
  if (!last) return hasEndedOne ? [] : openThreads(view).filter((thread) => !isOnlyCallers(view, thread));
  const thread = last.closing || here.includes(last) || !hasNote(last) ? last : ownThread(view);
  return thread && !thread.closing ? [thread] : [];
}

export function recordOfThread({ closing, notes }: Thread): RecordStep | undefined {
  return closing ?? notes.at(-1);
}

/**
 * The record for `handover --resolve`: this worktree's newest, or else the branch's, and a committed one only after the
 * user's own. It never leaves the branch. With `only`, just those records count.
 */
export function recordToResolve(
  view: View,
  isNewestWanted: boolean,
  only?: ReadonlySet<RecordStep>,
): Resolved | undefined {
  const { ofBranch, store, branch, jj } = view;
  const isOnBranch = (thread: Thread): boolean => jj !== undefined || (thread.notes.at(-1) ?? thread).branch === branch;
  const noted = ofBranch.filter(
    (thread) => recordOfThread(thread) && (hasNote(thread) || thread.turns.length === 0) && isOnBranch(thread),
  );
  const among = (pool: readonly Thread[]): Resolved | undefined => {
    const newestThat = (test: (record: RecordStep) => boolean): Resolved | undefined =>
      pool
        .flatMap((thread) => {
          // Notes from before a thread was last finished are history.
          const since =
            thread.steps.findLast((step) => step.kind === "done" && step.order < notedAt(thread))?.order ?? 0;
          const record = thread.notes.findLast((note) => note.order > since && (only?.has(note) ?? true) && test(note));
          return record ? { thread, record } : [];
        })
        .sort((left, right) => right.record.entry.position - left.record.entry.position)[0];
    const first = newestThat(() => true);
    const own = isNewestWanted
      ? first
      : newestThat((note) => note.worktree === store.root && note.branch === first?.record.branch && !note.isEarlier);
    return own && own.record !== first?.record ? { ...own, newer: first?.record } : first;
  };
  const users = noted.filter(isUsers);
  const open = users.filter(isUnfinished);
  const preferred = isNewestWanted ? undefined : (ownThread({ ...view, here: open }) ?? threadOfSubfolder(view, open));
  const found = (preferred && open.includes(preferred) ? among([preferred]) : undefined) ?? among(open);
  if (found) return found;

  // With nothing open the closing record is given, even if `--task` matched only a note before it.
  const ended = lastEnded(
    users.filter(({ steps }) => !only || steps.some((step) => step.kind !== "turn" && only.has(step))),
  );
  const committed = noted.filter(({ teammate }) => teammate === COMMITTED);
  const theirs = among(committed.filter(isUnfinished));
  const thread = ended ?? (only ? undefined : lastEnded(committed));
  const record = thread && recordOfThread(thread);
  return theirs && theirs.record.order > (record?.order ?? 0) ? theirs : thread && record && { thread, record };
}

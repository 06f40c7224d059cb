// Which thread a reader gets, which a note joins, and which `done` ends. Every command and hook decides here.
import { callerKey, type Caller } from "../base/conversation";
import type { RecordEntry } from "../store/record-list";
import type { Thread } from "./group";
import { isUnfinished, type ThreadStatus } from "./status";

/** That a conversation, or else a person, ran `continue` in this worktree. */
export interface Continued {
  conversation?: string;
  thread: Thread;
  /** The position of the newest record that mattered then. A later one outweighs this. */
  after: number;
  at: number;
}

/** The threads as one caller finds them in one worktree. The functions may ask git, and are called only as needed. */
export interface Situation {
  caller: Caller;
  /** Where the caller stands, from the worktree's root. */
  subfolder: string;
  /** The branch's threads, newest first, whatever their status. */
  ofBranch: Thread[];
  /** Those of other branches whose work has come here. Only a branch with no thread of its own has any. */
  followed: () => Thread[];
  /** Without `merged`. */
  statusOf: (thread: Thread) => ThreadStatus;
  isMerged: (thread: Thread) => boolean;
  isDefaultBranch: () => boolean;
  /** Of the last note that the caller's conversation wrote in this worktree: on this branch, else on any. */
  lastWritten: { thread: Thread; position: number } | undefined;
  /** Of the record that its briefing led with. */
  briefedOn: { thread: Thread; position: number } | undefined;
  continued: Continued[];
  wasWrittenHere: (entry: RecordEntry) => boolean;
}

export interface Joined {
  /** Undefined for a new one. */
  thread: Thread | undefined;
  /** Its Objective is another than the note's. */
  isReplacing?: boolean;
  /** The open threads that a new one passes over. */
  passedOver?: Thread[];
}

/** Each costs the reading of a note. */
const MAX_COMPARED = 100;

/** Those that may be open here, newest first. Some may yet turn out to be merged. */
export function threadsHere({ ofBranch, followed, statusOf }: Situation): Thread[] {
  const own = ofBranch.filter(({ isEarlier }) => !isEarlier);
  return own.length > 0 ? own.filter((thread) => statusOf(thread) === "open") : followed();
}

/** The threads here that are open for certain, apart from these. Telling may ask git. */
export function openThreads(situation: Situation, ...except: (Thread | undefined)[]): Thread[] {
  return threadsHere(situation).filter((thread) => !except.includes(thread) && !situation.isMerged(thread));
}

/** The thread that a briefing leads with. Failing open work, it is the last that there was. */
export function threadFor(situation: Situation): Thread | undefined {
  const { ofBranch, isMerged } = situation;
  const preferred = preferredThread(situation);
  if (preferred && !isMerged(preferred)) return preferred;
  return threadsHere(situation).find((thread) => !isMerged(thread)) ?? preferred ?? lastEnded(ofBranch);
}

export function ownThreadHere(situation: Situation): Thread | undefined {
  const own = ownThread(situation, () => situation.ofBranch[0]?.newest);
  return own && isHere(situation, own) ? own : undefined;
}

/** The caller's own, else another that it left open, else the newest from the subfolder that it stands in. */
export function preferredThread(situation: Situation): Thread | undefined {
  const key = callerKey(situation.caller);
  const isLeftOpen = ({ newest }: Thread): boolean =>
    newest.filing.conversation === key && situation.wasWrittenHere(newest);
  const own = ownThreadHere(situation) ?? (situation.lastWritten && threadsHere(situation).find(isLeftOpen));
  if (own) return own;
  // A shell keeps its `cd`, so a note may have been written further down.
  const depthOf = ({
    newest: {
      filing: { subfolder = "" },
    },
  }: Thread): number => {
    const [outer = "", inner = ""] = [subfolder, situation.subfolder].sort();
    return `${inner}/`.startsWith(`${outer}/`) ? outer.length : 0;
  };
  if (situation.subfolder === "") return undefined;
  const [nearest] = threadsHere(situation).toSorted((left, right) => depthOf(right) - depthOf(left));
  return nearest && depthOf(nearest) > 0 ? nearest : undefined;
}

/** The branch's last work, when none is open. What a name's earlier branch left comes last. */
export function lastEnded(threads: readonly Thread[]): Thread | undefined {
  const endOf = ({ closing, newest }: Thread): number => (closing ?? newest).position;
  const rank = (thread: Thread): number => Number(!thread.isEarlier) * 2 + Number(!thread.isEarlier && !thread.closing);
  return threads.toSorted((left, right) => rank(right) - rank(left) || endOf(right) - endOf(left))[0];
}

/** `isBusy`: its last writer has gone on working since the caller began. */
export function threadToJoin(
  situation: Situation,
  hasSameObjective: (thread: Thread) => boolean,
  isBusy: (thread: Thread) => boolean,
): Joined {
  const { caller, ofBranch, isMerged, statusOf, wasWrittenHere } = situation;
  const here = threadsHere(situation);
  const open = ofBranch.filter((thread) => statusOf(thread) === "open");
  const lastHere = (): RecordEntry | undefined =>
    open.flatMap(({ records }) => records.findLast(wasWrittenHere) ?? []).sort(newestFirst)[0];

  const own = caller.isOneOfSeveral ? undefined : ownThread(situation, lastHere);
  const quiet = ofBranch.filter((thread) => statusOf(thread) === "quiet");
  const ownHere = own && isHere(situation, own) ? [own] : [];
  const same = [...ownHere, ...here, ...quiet].slice(0, MAX_COMPARED).find(hasSameObjective);
  if (same) return { thread: same };

  const byDefault = (): Thread | undefined => {
    if (caller.isOneOfSeveral) return undefined;
    if (!caller.conversation) {
      const last = lastHere();
      return open.find(({ records }) => last && records.includes(last)) ?? open[0];
    }
    const [only, ...others] = open;
    const isFree = only && others.length === 0 && !wasWrittenByAnother(only, caller, undefined);
    return isFree && !situation.isDefaultBranch() && !isBusy(only) ? only : undefined;
  };
  const thread = ownHere[0] ?? byDefault();
  if (thread && !isMerged(thread)) return { thread, isReplacing: true };
  // It may have taken its job to a new branch, or past the commit at which that was given.
  const left = [own, situation.briefedOn?.thread].find(
    (each) => each && isUnfinished(each) && hasSameObjective(each) && !isMerged(each),
  );
  return { thread: undefined, passedOver: left ? [left] : openThreads(situation) };
}

/** For a conversation's `done`. A person's ends all of the branch. */
export function threadToEnd(situation: Situation): Thread | undefined {
  const { caller, ofBranch, continued, briefedOn } = situation;
  const own = ownThread(situation, () => undefined);
  // Its own being finished must not turn a second `done` on another's work.
  if (own && isInReach(situation, own)) return own.closing ? undefined : own;
  const key = callerKey(caller);
  // Nor must its having taken up work that lies on another branch.
  if (own && !own.closing && continued.some(({ thread, conversation }) => thread === own && conversation === key)) {
    return undefined;
  }
  const led = briefedOn && ofBranch.includes(briefedOn.thread) ? briefedOn.thread : threadFor(situation);
  if (!led || led.closing || !ofBranch.includes(led)) return undefined;
  const wasTakenOver = continued.some(
    ({ thread, conversation = key, at }) =>
      thread === led && conversation !== key && at >= (caller.beganAt ?? Infinity),
  );
  return wasTakenOver || wasWrittenByAnother(led, caller, led === briefedOn?.thread ? briefedOn.position : undefined)
    ? undefined
    : led;
}

/** What the caller last wrote to or continued. With no conversation only the latter counts, until `outweighing` is newer. */
function ownThread(situation: Situation, outweighing: () => RecordEntry | undefined): Thread | undefined {
  const { caller, lastWritten } = situation;
  const key = callerKey(caller);
  const continued = situation.continued.find(({ conversation }) => conversation === key);
  if (!continued) return lastWritten?.thread;
  const later = key === undefined ? outweighing() : lastWritten;
  const both = [continued.thread, lastWritten?.thread];
  if ((later?.position ?? -1) > continued.after) both.reverse();
  // A visit to another branch does not cost it its thread on this one.
  return both[0] && (both.find((thread) => thread && isInReach(situation, thread)) ?? both[0]);
}

function isInReach(situation: Situation, thread: Thread): boolean {
  return situation.ofBranch.includes(thread) || isHere(situation, thread);
}

/** One's own does not go quiet. */
function isHere(situation: Situation, thread: Thread): boolean {
  if (situation.ofBranch.includes(thread)) return isUnfinished(thread);
  return threadsHere(situation).includes(thread);
}

/** Since the record at `seen`, or else since the caller began. */
function wasWrittenByAnother({ records }: Thread, caller: Caller, seen: number | undefined): boolean {
  const { beganAt, briefedOn } = caller;
  const key = callerKey(caller);
  const last = records.findLast(({ filing }) => filing.conversation !== undefined && filing.conversation !== key);
  if (!last || seen !== undefined) return (last?.position ?? -1) > (seen ?? Infinity);
  if (beganAt === undefined || last.createdAt + 1000 <= beganAt) return false;
  // Records count whole seconds. Within the one in which it began, its briefing shows which came first.
  return (
    last.createdAt > beganAt ||
    !records.some(({ name, position }) => name === `${briefedOn ?? ""}.md` && position >= last.position)
  );
}

export function newestFirst(left: RecordEntry, right: RecordEntry): number {
  return right.position - left.position;
}

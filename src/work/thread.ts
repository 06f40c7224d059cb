// A thread is one piece of work: the notes and the turns that went into it. Nothing else has a status.
import type { Host, TurnEnding } from "../base/conversation";
import { shellQuote } from "../base/text";
import { MINUTE } from "../base/time";
import type { Journal, JournalEvent } from "../store/journal";
import { suffixOfId } from "../store/record";
import type { RecordEntry } from "../store/record-list";
import type { StepBranch } from "./branches";

export type Status = "open" | "finished" | "merged" | "deleted" | "settled" | "quiet";

interface StepFacts extends StepBranch {
  id: string;
  /** The id of its thread. */
  thread: string;
  /** When it was written; for a turn, when it was last heard of. */
  at: number;
  /** The greater is the newer, also when a clock has jumped. */
  order: number;
  /** Its worktree's root. Undefined for a step of another machine. */
  worktree: string | undefined;
  /** See `conversationKey`. Undefined for a person or a script. */
  conversation: string | undefined;
  agent: string | undefined;
  /** The id of the snapshot that was taken with it; for a turn, after it. */
  snapshot: string | undefined;
  /** Its author's address, or `COMMITTED`. Undefined for the user's own, or once it is taken over. */
  teammate: string | undefined;
}

/** A note, or the closing record of `done`. */
export interface RecordStep extends StepFacts {
  kind: "note" | "done";
  entry: RecordEntry;
}

export interface Turn extends StepFacts {
  kind: "turn";
  journal: Journal;
  prompt: JournalEvent & { kind: "prompt" };
  /** Its own stop, or a `seen` by which another chat's hook took its second snapshot. */
  end: (JournalEvent & { kind: "stop" | "seen" }) | undefined;
  /** Undefined when no end is known: it is running, or its host was killed. */
  ending: TurnEnding | undefined;
  /** What it changed: see `changesOfTurn`. Until its second snapshot, what its tool calls named, as `unhashed`. */
  files: Map<string, string>;
  /** The files that its tool calls named. */
  named: Set<string>;
  hasRunTool: boolean;
  /** Its files may have changed since its last snapshot: a tool has run since `end`, or it has no `end`. */
  isUnseen: boolean;
  /** By the machine's clock, when its own hooks last ran. */
  heardAt: number;
  /** Its thread's note is on another branch, and the work has followed it here. */
  isFollowed: boolean;
}

export type Step = RecordStep | Turn;

/** That somebody ran `continue` on a thread. */
export interface Join {
  order: number;
  conversation: string | undefined;
  /** The conversation's host, or the one that `continue --in` started. */
  host: Host | undefined;
}

export interface Thread extends StepBranch {
  id: string;
  /** Oldest first. */
  steps: Step[];
  newest: Step;
  /** Oldest first. */
  notes: RecordStep[];
  /** In the order in which they began. */
  turns: Turn[];
  joins: Join[];
  /** The record that finished it: one of its steps, or one that ended all of the branch. */
  closing: RecordStep | undefined;
  teammate: string | undefined;
  /** Undefined until `judge` has asked git. Most commands need that for only a few threads. */
  status: Status | undefined;
  /** The files that it changed and that still differ from HEAD. Set along with `status`. */
  uncommitted: string[];
}

/** Stands for the author of a record that came with a clone or a pull, whose header may say anything. */
export const COMMITTED = "a commit";

/** A turn that has been silent this long is not taken to be running. */
export const SILENCE: number = 30 * MINUTE;

export function isOpen({ status }: Thread): boolean {
  return status === "open";
}

/** Not ended by `done`, nor of a deleted branch whose name was used again. It may yet be merged or quiet. */
export function isUnfinished({ closing, isEarlier }: Thread): boolean {
  return !closing && !isEarlier;
}

export const isUsers = ({ teammate }: Thread): boolean => teammate === undefined;
export const hasNote = ({ notes }: Thread): boolean => notes.length > 0;

/** The `order` of its newest note, or 0. */
export const notedAt = ({ notes }: Thread): number => notes.at(-1)?.order ?? 0;

export function hasChanged({ turns }: Thread): boolean {
  return turns.some(({ files }) => files.size > 0);
}

export function hasNoteOrChange(thread: Thread): boolean {
  return hasNote(thread) || hasChanged(thread);
}

/** The jj change that its newest note was written on. */
export function changeOf({ notes }: Thread): string | undefined {
  return notes.at(-1)?.entry.header.change;
}

/** Its last turn, unless somebody else has written a note since, and so taken the work further. */
export function lastTurnUnlessNoted({ turns, notes }: Thread): Turn | undefined {
  const last = turns.at(-1);
  const isLater = ({ order, conversation }: Step): boolean =>
    last !== undefined && order > last.order && conversation !== last.conversation;
  return notes.some(isLater) ? undefined : last;
}

/** Its last turn met a limit or an error, or has no known end. A running turn looks the same. */
export function isCutOff(thread: Thread): boolean {
  const last = lastTurnUnlessNoted(thread);
  if (!last || last.ending === "done" || last.ending === "interrupted") return false;
  // An agent with no hooks may have taken it up. Its turns are not seen, so only the files can tell when it is over.
  const isTakenUp = thread.joins.some(
    ({ order, conversation = last.conversation }) => order > last.order && conversation !== last.conversation,
  );
  return !(isTakenUp && hasChanged(thread));
}

export function isRunning({ ending, at, worktree }: Turn, now: number): boolean {
  return ending === undefined && worktree !== undefined && now - at <= SILENCE;
}

/** The turns that began after its newest note; with no note, all. */
export function turnsSinceNote({ turns, notes }: Thread): Turn[] {
  const since = notes.at(-1)?.order ?? -Infinity;
  return turns.filter(({ prompt }) => prompt.order > since);
}

export function filesOf(turns: readonly Turn[]): string[] {
  return [...new Set(turns.flatMap(({ files }) => [...files.keys()]))].sort();
}

/** What names a step, and so its thread, in a command. */
export function shortId({ id }: Step): string {
  return shellQuote(suffixOfId(id));
}

/** The snapshot before a turn has an ID of its own: the turn's, backwards. */
export function idBefore({ id }: Turn): string {
  return id.split("").reverse().join("");
}

export function newestFirst(left: Thread, right: Thread): number {
  return right.newest.order - left.newest.order;
}

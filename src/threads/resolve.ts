import type { RecordEntry } from "../store/record-list";
import { lastEnded, newestFirst, preferredThread, type Situation } from "./choose";
import type { Thread, Threads } from "./group";
import { isUnfinished } from "./status";

export interface Resolved {
  thread: Thread;
  entry: RecordEntry;
  /** The newest, when an older record of this worktree won over it. */
  newer?: RecordEntry;
}

export interface ResolveRules {
  /** The newest wins over this worktree's own. */
  newest?: boolean;
  /** Only these records count. */
  only?: (entry: RecordEntry) => boolean;
}

/** What speaks for a thread. */
export function resolvedOf(thread: Thread): Resolved {
  return { thread, entry: thread.closing ?? thread.newest };
}

/** The record for `handover --resolve`: this worktree's newest, or else the branch's. It never leaves the branch. */
export function recordToResolve(
  situation: Situation,
  threads: Threads,
  { newest, only }: ResolveRules,
): Resolved | undefined {
  const { ofBranch, wasWrittenHere } = situation;
  const preferred = newest ? undefined : preferredThread({ ...situation, followed: () => [] });
  const open = ofBranch.filter(isUnfinished);
  const isCurrent = (entry: RecordEntry): boolean => {
    const { branch, isEarlier } = threads.homeOf(entry);
    return branch === ofBranch[0]?.branch && !isEarlier;
  };
  const among = (pool: readonly Thread[]): Resolved | undefined => {
    const newestThat = (test: (entry: RecordEntry) => boolean): Resolved | undefined => {
      let best: Resolved | undefined;
      for (const thread of pool) {
        if (best && best.entry.position > thread.newest.position) break;
        const counts = (entry: RecordEntry): boolean => (only?.(entry) ?? true) && test(entry);
        const entry = counts(thread.newest) ? thread.newest : threads.notesOf(thread).findLast(counts);
        if (entry && entry.position > (best?.entry.position ?? -1)) best = { thread, entry };
      }
      return best;
    };
    const first = newestThat(() => true);
    const here = newest ? first : newestThat((entry) => wasWrittenHere(entry) && isCurrent(entry));
    return here && here.entry !== first?.entry ? { ...here, newer: first?.entry } : first;
  };
  const found = (preferred && among([preferred])) ?? among(open);
  if (found) return found;
  const last = lastEnded(ofBranch);
  if (!only) return last && resolvedOf(last);

  // Finished work is never offered as open, whichever task the closing record is of.
  const records = ofBranch.flatMap((thread) => thread.records).sort(newestFirst);
  const entry = records.find(only);
  const thread = entry && threads.of(entry);
  if (!thread) return undefined;
  const closes = (other: RecordEntry): boolean =>
    other.position >= entry.position &&
    (other.filing.ends === "branch" || (other.filing.ends && threads.of(other)) === thread);
  return { thread, entry: records.findLast(closes) ?? entry };
}

import type { Thread } from "./group";

/** `earlier`: unfinished, but of a branch that had this name before. */
export type ThreadStatus = "open" | "finished" | "merged" | "quiet" | "earlier";

/** Not ended, and of the branch that has its name now. It may yet be quiet or merged. */
export function isUnfinished({ closing, isEarlier }: Thread): boolean {
  return !closing && !isEarlier;
}

/** The status of each of one branch's threads, as far as the records tell. They come newest first. */
export function statusesOf(threads: readonly Thread[], staleBefore: number): Map<Thread, ThreadStatus> {
  const newest = threads.find(isUnfinished);
  const statusOf = (thread: Thread): ThreadStatus => {
    if (thread.closing) return "finished";
    if (thread.isEarlier) return "earlier";
    return thread !== newest && thread.newest.createdAt <= staleBefore ? "quiet" : "open";
  };
  return new Map(threads.map((thread) => [thread, statusOf(thread)]));
}

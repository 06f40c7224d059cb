// What `board --json` prints. Programs depend on these shapes: keys are only ever added.
import type { GitStateName, RecordHeader, RecordSummary } from "../../base/results";

export type WorkStatus = "open" | "finished" | "merged" | "deleted";
/** Only a thread can be quiet. */
export type ThreadRowStatus = WorkStatus | "quiet";
export type WorktreeState = "checked_out" | "rebasing" | "bisecting" | "not_checked_out" | "gone" | "elsewhere";
export type Attention = "stale" | "work_missing" | "scope_overlap";

export interface BoardTask {
  id: string;
  task: string;
  scope: string[];
  worktree: string;
  /** The other active tasks that claim some of the same paths. */
  overlaps: { task_id: string; branch: string; worktree: string; paths: string[] }[];
}

export interface BoardRow {
  branch: string;
  status: ThreadRowStatus;
  /** Null for a task with no note. */
  thread: string | null;
  /** The first line of the thread's newest Objective. */
  objective: string | null;
  /** Where the branch is out, or else where its note was written. */
  worktree: string;
  worktree_state: WorktreeState;
  /** When the note was written; with no note, the task's last checkpoint. */
  updated_at: string | null;
  /** Of the note against the branch's tip; null when either is lacking. */
  git_state: Exclude<GitStateName, "different_context"> | null;
  agent: string | null;
  /** The first line of Next Action, or of a closing record's message. */
  next_action: string | null;
  attention: Attention[];
  handover: RecordSummary | null;
  /** More than one only where a branch was forced into several worktrees. */
  tasks: BoardTask[];
}

export interface Board {
  /** For each branch its newest open thread, else its task, else its last work. */
  branches: BoardRow[];
  /** Counts every branch, listed or not. */
  counts: Record<WorkStatus, number>;
  /** What `merged` is measured against. */
  default_branch: string | null;
  threads: BoardRow[];
  /** Counts every thread, listed or not. */
  thread_counts: Record<ThreadRowStatus, number>;
}

/** The rest is what the page is made from, and no promise to programs. */
export interface TimelineLane {
  branch: string;
  /** Null for a branch with none of the user's own work. */
  row: BoardRow | null;
}

export interface TimelineRecord {
  id: string;
  /** An index into the lanes. */
  lane: number;
  /** Its place in its branch's order. */
  stamp: string;
  kind: "note" | "closing" | "teammate" | "earlier";
  /** The first line of its objective. */
  title: string;
  origin: string;
  header: RecordHeader;
  note: string;
}

export interface Timeline {
  project: string;
  now: number;
  lanes: TimelineLane[];
  /** Read one by one, because a year of notes need not fit in memory. */
  records: Iterable<TimelineRecord>;
}

// What `board --json` prints. Programs depend on these shapes: keys are only ever added.
import type { Conversation, Host, TurnEnding } from "../../base/conversation";
import type { GitStateName, RecordHeader, RecordSummary } from "../../base/results";
import type {} from "../../hosts/event";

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
  /** How many of the note's commits `git pull` would bring, when the branch merely lacks those; else 0. */
  behind: number;
  agent: string | null;
  /** The first line of Next Action, or of a closing record's message; with what follows, if it only announces that. */
  next_action: string | null;
  attention: Attention[];
  handover: RecordSummary | null;
  /** More than one only where a branch was forced into several worktrees. */
  tasks: BoardTask[];
  /** The first few of the files whose changes are missing. */
  missing_files: string[];
  missing_files_total: number;
  /** What `restore` takes to bring those back. */
  snapshot: string | null;
  /** The conversations whose own thread it is, and that are in a turn now. */
  at_work: Conversation[];
}

/** What a conversation changed after its last note. */
export interface UnrecordedRow extends Pick<
  BoardRow,
  "branch" | "worktree" | "worktree_state" | "snapshot" | "at_work"
> {
  /** What `continue` takes. */
  id: string;
  agent: Host;
  /** `committed`: all is, and its last turn ended normally. `unbegun`: it met a usage limit before it changed a file. */
  status: "open" | "committed" | "gone" | "unbegun";
  ending: TurnEnding | null;
  updated_at: string;
  /** The request, and its start in one line. Null when prompts are not kept. */
  request: string | null;
  objective: string | null;
  /** The first item of its to-do list that is not done. */
  next_action: string | null;
  last_message: string | null;
  files: string[];
  files_total: number;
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
  unrecorded: UnrecordedRow[];
}

/** The rest is what the page is made from, and no promise to programs. */
export interface TimelineLane {
  branch: string;
  status: ThreadRowStatus | "not yours";
  objective: string;
  /** The first line of what `done` said. */
  message: string;
  /** Only open work has one, since it takes git calls. */
  row: BoardRow | undefined;
  lasting: { heading: string; text: string; id: string }[];
}

export interface TimelineRecord {
  id: string;
  lane: TimelineLane;
  /** The time in its name. */
  order: number;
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
  root: string;
  /** Those with no note. */
  tasks: BoardRow[];
  unrecorded: UnrecordedRow[];
  /** How many records there are. */
  total: number;
  /** Read one by one, because a year of notes need not fit in memory. */
  records: Iterable<TimelineRecord>;
}

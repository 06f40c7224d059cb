// What `board --json` prints. Programs depend on these shapes: a key is changed only with a line in CHANGELOG.md.
import type { Conversation, Host, TurnEnding } from "../base/conversation";
import type { GitStateName, RecordSummary } from "../base/results";
import type { Status, Step } from "../work/thread";

export type WorktreeState = "checked_out" | "rebasing" | "bisecting" | "not_checked_out" | "gone" | "elsewhere";
export type Attention = "work_missing" | "verify_failed" | "cut_off" | "overlap" | "scope_overlap" | "stale";

export interface BoardTask {
  id: string;
  task: string;
  scope: string[];
  worktree: string;
  /** The other active tasks that claim some of the same paths. */
  overlaps: { task_id: string; branch: string; worktree: string; paths: string[] }[];
}

export interface BoardRow {
  /** What every command takes: that of its newest step. Null for a task with no note. */
  id: string | null;
  thread: string | null;
  branch: string;
  status: Status;
  teammate: string | null;
  /** The first line of its newest Objective; with no note, its name. */
  objective: string | null;
  /** Where the branch is out, or else where its note was written. */
  worktree: string;
  worktree_state: WorktreeState;
  /** Of its newest step, or the task's last checkpoint. */
  updated_at: string | null;
  /** Of its newest snapshot against the branch's tip; null when either is lacking. */
  git_state: Exclude<GitStateName, "different_context"> | null;
  /** How many of the note's commits `git pull` would bring, when the branch merely lacks those; else 0. */
  behind: number;
  agent: string | null;
  /** The first line of Next Action, or of `done`'s message. Null for a teammate's, and once a turn has followed the note. */
  next_action: string | null;
  attention: Attention[];
  handover: RecordSummary | null;
  /** Oldest first, with those of one kind in a row counted together. */
  steps: { kind: Step["kind"]; count: number }[];
  /** Of its last turn, unless a note has come after that. */
  ending: TurnEnding | "running" | "unknown" | null;
  /** The host that has taken it up since its newest step. */
  taken_by: Host | null;
  /** What its turns changed, and those of them that are still uncommitted. */
  files: string[];
  uncommitted_files: string[];
  /** The other open threads that have changed some of the same files. */
  overlaps: { id: string; branch: string; files: string[] }[];
  tasks: BoardTask[];
  /** The first few of the files whose changes are missing. */
  missing_files: string[];
  missing_files_total: number;
  /** What `restore` takes to bring those back. */
  snapshot: string | null;
  /** The conversations whose own thread it is, and that are in a turn now. */
  at_work: Conversation[];
}

export interface Board {
  /** What `merged` is measured against. */
  default_branch: string | null;
  threads: BoardRow[];
  /** Counts every thread, listed or not. */
  thread_counts: Record<Status, number>;
  /** What this worktree's last thread changed in the past day, if that was discarded and `restore` can bring it back. */
  discarded: { snapshot: string; files: string[] } | null;
}

// What `--json`, the MCP tools and the library return. Programs depend on these shapes: a key is changed only with a line in CHANGELOG.md.

/** The computed header of a record. */
export interface RecordHeader {
  schema_version: number;
  created_at: string;
  task_id: string;
  profile: string;
  owner: string;
  repository_id: string;
  worktree: string;
  branch: string;
  head: string;
  working_tree: string;
  changed_files: string[];
  changed_blobs?: string[];
  changed_files_total?: number;
  previous?: string;
  /** Equal for all records of one thread. */
  thread?: string;
  /** A record that continued the same work elsewhere, and that the writer could see. */
  joins?: string;
  /** The record of which this one is a copy in another thread, and which no longer counts in its own. */
  replaces?: string;
  /** `gone` when the remote had already deleted the branch. */
  upstream?: string;
  /** Tells this branch from an earlier or later one of its name. */
  branch_start?: string;
  /** `branch` in a closing record that ends all of its branch's threads. */
  ends?: string;
  /** The host and its id for the conversation, joined by a colon. */
  conversation?: string;
  /** Where the agent stood, from the worktree's root. */
  subfolder?: string;
  /** The id of the jj change that it belongs to. */
  change?: string;
  agent?: string;
  outcome?: string;
  verify_command?: string;
  verify_exit?: number;
  verify_seconds?: number;
}

export type GitStateName = "exact" | "advanced" | "diverged" | "unknown" | "different_context";

/** How a record came to this repository. `copied` is a file of another repository that was put in the store. */
export type Origin = "written" | "synced" | "imported" | "teammate" | "copied";

export interface RecordSummary extends RecordHeader {
  id: string;
  thread: string;
  /** From the worktree's root, or absolute when the vault's copy is served. */
  path: string;
  origin: Origin;
  /** Whose record it is, when `origin` is `teammate`. */
  teammate?: string;
}

export interface ListedHandover extends RecordSummary {
  git_state: GitStateName;
}

export interface ResolvedHandover extends ListedHandover {
  match: "same_worktree_same_branch" | "same_branch";
  freshness: "fresh" | "aging" | "stale";
  /** `created_at` is later than the clock. */
  in_future: boolean;
  /** It was written before a branch of this name was deleted and made anew. */
  earlier_branch: boolean;
  /** All of its work is in the default branch. */
  merged: boolean;
  /** What `restore` takes, when a snapshot has work of this note that the checkout lacks. */
  restorable?: string;
  note: string;
}

export interface DriftedFile {
  path: string;
  change: "added" | "modified" | "deleted" | "renamed";
  /** The new path of a renamed file. */
  to: string | null;
  /** The note mentions this file. */
  named: boolean;
}

export interface Drift {
  /** Commits in HEAD that the record's commit does not have; null when git cannot tell. */
  commits: number | null;
  /** The newest few of them. */
  subjects: string[];
  /** How many of the note's commits `git pull` would bring, when HEAD merely lacks those; else 0. */
  behind: number;
  work: "present" | "missing" | "unknown";
  /** Files that the work changed and that are back to what they were before; at most 1,000. */
  missing_files: string[];
  missing_files_total: number;
  /** Named files first; at most 1,000. */
  files: DriftedFile[];
  files_total: number;
  complete: boolean;
  /** Why `complete` is false. */
  gaps: DriftGap[];
}

export type DriftGap =
  "list_cut" | "no_blobs" | "commit_absent" | "unhashed_files" | "filtered_files" | "status_failed";

export interface Resolution {
  handover: ResolvedHandover | null;
  /** A newer record of this branch from another worktree or machine. */
  newer: RecordSummary | null;
  /** A record that continued the same earlier note elsewhere. */
  parallel: RecordSummary | null;
  drift: Drift | null;
}

export interface HandoverList {
  /** `objective` is that section's first line, with likely secrets masked. */
  handovers: (ListedHandover & { objective: string })[];
}

export interface WrittenHandover {
  id: string;
  path: string;
  thread: string;
  /** The active task was ended. */
  closed: boolean;
  task_id: string | null;
}

export interface StartedTask {
  id: string;
  task: string;
  profile: string;
  owner: string;
  scope: string[];
}

export interface FinishedWork {
  /** The closing record; null when there was nothing to finish. */
  id: string | null;
  path: string | null;
  branch: string;
  /** The task that was ended. */
  task_id: string | null;
  ended: NamedThread[];
  /** The threads here that it left open. */
  open: NamedThread[];
}

export interface NamedThread {
  thread: string;
  /** What names it in a command. */
  id: string;
  /** The first line of its newest Objective; with no note, its name. */
  objective: string;
}

export interface Briefing {
  briefing: string;
  /** The record that it is drawn from; from `continue` on a thread with no note, the newest turn. */
  id: string | null;
  thread: string | null;
  /** Something was left out to fit the budget. */
  cut: boolean;
}

/** A turn of a conversation. Its text has likely secrets masked, and lacks what the user has opted out of. */
export interface LoggedTurn {
  /** From 1, within its thread. */
  number: number;
  /** Null for one that only a transcript knows of. */
  id: string | null;
  agent: string;
  created_at: string;
  /** The user's words. `about` is the question that one answers, or the tool call that it was typed on. */
  prompts: { kind: "prompt" | "queued" | "answer" | "remark"; text: string; about?: string }[];
  reply: string | null;
  /** What its sub-agents reported. */
  results: string[];
  /** A plan that the user approved in it. */
  plan: string | null;
  files: string[];
  /** Null when no end is known. */
  ending: "done" | "interrupted" | "limit" | "failed" | null;
}

export interface Continuation extends Briefing {
  /** Oldest first, and cut as `briefing` has them. */
  turns: LoggedTurn[];
}

export interface LoggedNote {
  id: string;
  thread: string;
  branch: string;
  created_at: string;
  agent: string | null;
  teammate?: string;
  /** The first line of each; null for a closing record, which has `outcome` and `message`. */
  objective: string | null;
  next_action: string | null;
  outcome?: string;
  message?: string;
  /** In a thread that has turns: the number of the last that began before it, or 0. */
  after_turn?: number;
  /** In the log of a path: whether its work changed that, and whether its text names it. */
  changed?: boolean;
  named?: boolean;
}

/** All of its text has likely secrets masked. */
export interface Log {
  /** Null when there is none, or the log is of a path in any thread. */
  thread: string | null;
  objective: string | null;
  /** From the worktree's root. */
  path: string | null;
  /** Newest first. */
  notes: LoggedNote[];
  /** Oldest first. */
  turns: LoggedTurn[];
  /** The thread's lasting items, oldest first, each with the id of the last note that listed it. */
  items: { note: string; heading: string; text: string; unticked: boolean }[];
}

// What `log --json` and the library's `getLog` return. Keys are only ever added.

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
  /** The thread's lasting items, oldest first, each with the id of the last note that listed it. */
  items: { note: string; heading: string; text: string; unticked: boolean }[];
}

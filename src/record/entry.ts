import type { StoredRecord } from "./stored";

/** What a header says of where its record belongs. Records in a row mostly share it. */
export interface Filing {
  branch: string;
  branchStart?: string;
  /** The id of the first record that its `thread`, or else its `previous`, leads back to. */
  chain: string;
  /** No record of the chain names a thread that began with it, so it is part of its branch's. */
  isLoose?: boolean;
  /** Its header has no `thread`: the first release or the shell tool wrote it. */
  isThreadless?: boolean;
  /** What a closing record ends. */
  ends?: "thread" | "branch";
  conversation?: string;
  subfolder?: string;
  change?: string;
  repository: string;
  worktree: string;
  mayBeCopied?: boolean;
}

/** A record as far as it is known without opening it. */
export interface RecordEntry {
  name: string;
  /** Its place in the list. On one branch, and in one thread, the greater is the newer. */
  position: number;
  createdAt: number;
  filing: Filing;
}

export interface RecordList {
  /** Oldest first. */
  entries: RecordEntry[];
  /** Those that no other record continues. */
  tips: RecordEntry[];
  named: (name: string) => RecordEntry | undefined;
  /** Reads its header, once. Undefined when it has just gone, or was damaged. */
  open: (entry: RecordEntry) => StoredRecord | undefined;
}

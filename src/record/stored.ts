import type { Origin, RecordHeader } from "../base/results";

/** The `outcome` of a closing record, and of a task that `done` ended. */
export const COMPLETED = "completed";

/** A record that this repository holds, with what only the store knows about it. */
export interface StoredRecord {
  id: string;
  header: RecordHeader;
  /** `created_at` in milliseconds. */
  createdAt: number;
  origin: Origin;
  teammate: string | undefined;
  writtenInThisWorktree: boolean;
  /** The copy that was read: the vault's, if it has a readable one. */
  file: string;
  /** The copy in this worktree's store. */
  worktreeFile: string | undefined;
}

export function isClosing(record: { header: RecordHeader }): boolean {
  return record.header.outcome === COMPLETED;
}

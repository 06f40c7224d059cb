import type { Origin, RecordHeader } from "../base/results";
import { compareText } from "../base/text";

/** The `outcome` of a closing record, and of a task that `done` ended. */
export const COMPLETED = "completed";

/** A record that this repository holds, with what only the store knows about it. */
export interface StoredRecord {
  id: string;
  header: RecordHeader;
  /** `created_at` in milliseconds. */
  createdAt: number;
  /** Its place in its branch's order. */
  stamp: string;
  origin: Origin;
  teammate: string | undefined;
  writtenInThisWorktree: boolean;
  /** When it was written or arrived here, by the file system's clock. */
  storedAt: number;
  /** The copy that was read: the vault's, if it has a readable one. */
  file: string;
  /** The copy in this worktree's store. */
  worktreeFile: string | undefined;
}

export function isClosing(record: { header: RecordHeader }): boolean {
  return record.header.outcome === COMPLETED;
}

/** Newest first, on one branch. */
export function byBranchOrder(left: StoredRecord, right: StoredRecord): number {
  return compareText(right.stamp, left.stamp) || right.createdAt - left.createdAt || compareText(right.id, left.id);
}

/** Newest first, across branches. */
export function byCreation(left: StoredRecord, right: StoredRecord): number {
  return right.createdAt - left.createdAt || byBranchOrder(left, right);
}

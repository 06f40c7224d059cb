import { isClosing, type StoredRecord } from "../record/stored";

export interface Choice {
  record: StoredRecord;
  /** The branch's newest, when an older record of this worktree won over it. */
  newer?: StoredRecord;
}

export interface Wishes {
  newest?: boolean;
  task?: string;
}

/** Picks from a branch's records, which come newest first, and reads no further than it must. */
export function chooseRecord(
  records: Iterable<StoredRecord>,
  wishes: Wishes,
  isOfEarlierBranch: (record: StoredRecord) => boolean,
): Choice | undefined {
  let newest: StoredRecord | undefined;
  let closing: StoredRecord | undefined;
  for (const record of records) {
    if (isClosing(record)) closing = record;
    // Finished work is never offered as open, whichever worktree or task the closing record is from.
    if (closing && newest) break;
    if (wishes.task !== undefined && record.header.task_id !== wishes.task) continue;
    if (closing) return { record: closing };

    if (!newest) {
      if (wishes.newest || record.writtenInThisWorktree) return { record };
      newest = record;
    } else if (record.writtenInThisWorktree) {
      if (isOfEarlierBranch(record)) break;
      return { record, newer: newest };
    }
  }
  return newest && { record: newest };
}

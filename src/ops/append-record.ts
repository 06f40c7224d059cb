import type { RecordHeader } from "../base/results";
import type { TreeState } from "../base/tree-state";
import { isoSeconds } from "../base/time";
import { COMPLETED } from "../record/stored";
import { nextStamp, recordId } from "../record/name";
import { NO_TASK, SCHEMA_VERSION } from "../record/read";
import { formatRecord } from "../record/write";
import { formatEvent } from "../store/ledger";
import { publishRecord } from "../store/publish";
import { HANDED_OVER, type Task } from "../task/task";
import { take, type BranchView } from "./branch-view";
import type { Workspace } from "./workspace";

export interface NewRecord {
  note: string;
  facts: TreeState & Pick<RecordHeader, "agent" | "verify_command" | "verify_exit" | "verify_seconds">;
  task: Task | undefined;
  /** `completed` makes it a closing record. */
  outcome: typeof HANDED_OVER | typeof COMPLETED | undefined;
}

/** Adds a record after the newest in `view`, which must have been read under the lock that is still held. */
export function appendRecord(
  { world, store }: Workspace,
  view: BranchView,
  entry: NewRecord,
): { id: string; path: string } {
  const { task, outcome } = entry;
  const isClosing = outcome === COMPLETED;
  const now = world.now();
  const header: RecordHeader = {
    schema_version: SCHEMA_VERSION,
    created_at: isoSeconds(now),
    task_id: task?.id ?? NO_TASK,
    profile: task?.profile || NO_TASK,
    owner: task?.owner || world.loginName(),
    repository_id: store.commonDir,
    worktree: store.root,
    branch: view.branch,
    ...entry.facts,
    previous: take(view.eligible(), 1)[0]?.id,
    outcome: isClosing ? COMPLETED : undefined,
  };
  const { created_at: ts, head, branch } = header;
  const stamp = nextStamp(now, newestOwnStamp(view));
  const eventLine = (path: string, sha256: string): string =>
    formatEvent(
      { ts, event: isClosing ? "task.finished" : "task.handed_over", head, branch },
      isClosing
        ? { task_id: task?.id, outcome, handover_path: path, sha256 }
        : { task_id: task?.id, handover_path: path, closed: task && outcome ? 1 : 0, sha256 },
    );

  return publishRecord(store, {
    folder: isClosing ? store.closings : store.handovers,
    text: formatRecord(header, entry.note),
    newId: () => recordId(stamp, branch, head, world.randomHex(16)),
    followUp: (path, sha256) => ({
      ledgerLine: eventLine(path, sha256),
      task: task && { id: task.id, change: { checkpoint_at: ts, ...(outcome && { outcome }) } },
    }),
  });
}

/** A record that is not eligible today may be tomorrow, after a fetch or a checkout, and must then be the older. */
function newestOwnStamp(view: BranchView): string | undefined {
  for (const record of view.held()) if (record.origin !== "teammate") return record.stamp;
  return undefined;
}

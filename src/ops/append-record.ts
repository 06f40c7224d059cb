import { callerKey } from "../base/conversation";
import type { RecordHeader } from "../base/results";
import { isoSeconds } from "../base/time";
import type { TreeState } from "../base/tree-state";
import { formatEvent } from "../store/ledger";
import { publishRecord } from "../store/publish";
import {
  COMPLETED,
  formatRecord,
  idOfName,
  nextStamp,
  NO_TASK,
  recordId,
  SCHEMA_VERSION,
  stampOf,
} from "../store/record";
import { HANDED_OVER, type Task } from "../store/task";
import type { Workspace } from "../store/workspace";
import type { Verification } from "../system/programs";
import { namesOf } from "../threads/branch-life";
import { lastEnded, newestFirst } from "../threads/choose";
import type { Thread } from "../threads/group";
import { branchLives, type Gathered } from "./threads/gather";
import type { Here } from "./threads/situation";

export interface NewRecord {
  note: string;
  /** Undefined begins a new one. */
  thread: Thread | undefined;
  facts: TreeState & Partial<Verification> & Pick<RecordHeader, "joins" | "ends">;
  task: Task | undefined;
  /** `completed` makes it a closing record. */
  outcome: typeof HANDED_OVER | typeof COMPLETED | undefined;
}

/**
 * The reflog counts whole seconds, so a branch that is made, deleted and made anew within one would look like one
 * branch. No record is written in the second in which its branch began.
 */
export async function waitOutBranchStart({ checkout }: Workspace, branch = checkout.branch): Promise<void> {
  const { start } = branchLives(checkout).of(branch);
  // Git's clock may run a tick behind ours.
  const left = start === undefined ? 0 : parseInt(start) * 1000 + 1020 - Date.now();
  if (left > 0 && left <= 1020) await new Promise((wake) => setTimeout(wake, left));
}

/** Adds a record to `here.branch`. What was gathered must have been read under the lock that is still held. */
export function appendRecord(
  gathered: Gathered,
  here: Here,
  record: NewRecord,
): { id: string; path: string; thread: string } {
  const { world, store, lives, list } = gathered;
  const { task, outcome, thread } = record;
  const { branch, caller } = here;
  const isClosing = outcome === COMPLETED;
  const now = world.now();
  const isAllEnded = here.ofBranch.every(({ closing }) => closing);
  const previous = thread
    ? (thread.closing ?? thread.newest)
    : isAllEnded
      ? lastEnded(here.ofBranch)?.closing
      : undefined;
  const header: RecordHeader = {
    schema_version: SCHEMA_VERSION,
    created_at: isoSeconds(now),
    task_id: task?.id ?? NO_TASK,
    profile: task?.profile || NO_TASK,
    owner: task?.owner || world.loginName(),
    repository_id: store.commonDir,
    worktree: store.root,
    branch,
    ...record.facts,
    previous: previous && idOfName(previous.name),
    agent: caller.host,
    outcome: isClosing ? COMPLETED : undefined,
    branch_start: lives.of(branch).start,
    conversation: callerKey(caller),
    // Finishing work does not move it.
    change: isClosing && thread ? thread.newest.filing.change : gathered.jj()?.current(),
    subfolder: (caller.host && here.subfolder) || undefined,
  };
  const { created_at: ts, head } = header;
  // A record that does not count today may tomorrow, after a fetch or a checkout, and must then be the older.
  const names = namesOf(lives.of(branch));
  const before = [previous, list.entries.findLast(({ filing }) => names.includes(filing.branch))];
  const [newest] = before.filter((entry) => entry !== undefined).sort(newestFirst);
  const stamp = nextStamp(now, newest && stampOf(newest));
  const eventLine = (path: string, sha256: string): string =>
    formatEvent(
      { ts, event: isClosing ? "task.finished" : "task.handed_over", head, branch },
      isClosing
        ? { task_id: task?.id, outcome, handover_path: path, sha256 }
        : { task_id: task?.id, handover_path: path, closed: task && outcome ? 1 : 0, sha256 },
    );
  const written = publishRecord(store, {
    folder: isClosing ? store.closings : store.handovers,
    newId: () => recordId(stamp, branch, head, world.randomHex(16)),
    textOf: (id) => formatRecord({ ...header, thread: thread?.id ?? id }, record.note),
    followUp: (path, sha256) => ({
      ledgerLine: eventLine(path, sha256),
      task: task && { id: task.id, change: { checkpoint_at: ts, ...(outcome && { outcome }) } },
    }),
  });
  return { ...written, thread: thread?.id ?? written.id };
}

// Adds to a thread: a record, or a `continue`.
import { callerKey, type Host } from "../base/conversation";
import { errorMessage } from "../base/failure";
import type { RecordHeader } from "../base/results";
import { isoSeconds } from "../base/time";
import type { TreeState } from "../base/tree-state";
import { appendToJournal, journalOf, nextOrder } from "../store/journal";
import { formatEvent } from "../store/ledger";
import { markRecord } from "../store/objects";
import { COMPLETED, formatRecord, nextStamp, NO_TASK, recordId, SCHEMA_VERSION, stampOf } from "../store/record";
import type { HANDED_OVER, Task } from "../store/task";
import { markTakenOver } from "../store/vault";
import type { Workspace } from "../store/workspace";
import { publishRecord } from "../store/writing";
import { namesOf, startOfBranch } from "./branches";
import { lastEnded } from "./choose";
import type { Work } from "./read";
import { changeOf, isUsers, type Thread } from "./thread";
import type { View } from "./view";

export interface NewRecord {
  note: string;
  /** Undefined begins a new one. */
  thread: Thread | undefined;
  branch: string;
  facts: TreeState & Partial<RecordHeader>;
  /** The id of its snapshot. */
  snapshot?: string;
  task: Task | undefined;
  /** `completed` makes it a closing record. */
  outcome: typeof HANDED_OVER | typeof COMPLETED | undefined;
}

/**
 * The reflog counts whole seconds, so a branch that is made, deleted and made anew within one would look like one
 * branch. No record is written in the second in which its branch began.
 */
export async function waitOutBranchStart({ checkout }: Workspace, branch: string = checkout.branch): Promise<void> {
  const start = startOfBranch(checkout, branch);
  // Git's clock may run a tick behind ours.
  const left = start === undefined ? 0 : parseInt(start) * 1000 + 1020 - Date.now();
  if (left > 0 && left <= 1020) await new Promise((wake) => setTimeout(wake, left));
}

/** The view must have been read under the lock that is still held. */
export function appendRecord(view: View, record: NewRecord): { id: string; path: string; thread: string } {
  const { world, store, lives, caller, records } = view;
  const { task, outcome, thread, branch } = record;
  const isClosing = outcome === COMPLETED;
  const now = world.now();
  const closing = thread?.closing?.teammate === undefined ? thread?.closing : undefined;
  const newestOfThread = closing ?? thread?.steps.findLast((step) => step.kind !== "turn");
  // A note that begins a thread on a finished branch follows the record that finished it.
  const isAllEnded = !thread && branch === view.branch && view.ofBranch.every((each) => each.closing);
  const lastClosing = isAllEnded ? lastEnded(view.ofBranch.filter(isUsers))?.closing : undefined;
  const header: RecordHeader = {
    schema_version: SCHEMA_VERSION,
    created_at: isoSeconds(now),
    task_id: task?.id ?? NO_TASK,
    profile: task?.profile || NO_TASK,
    owner: task?.owner || world.loginName(),
    repository_id: store.commonDir,
    worktree: store.root,
    branch,
    previous: (newestOfThread ?? lastClosing)?.id,
    agent: caller.host,
    outcome: isClosing ? COMPLETED : undefined,
    branch_start: lives.get(branch)?.start,
    conversation: caller.conversation?.id ? callerKey(caller) : undefined,
    // Finishing work does not move it.
    change: isClosing && thread ? changeOf(thread) : view.jj?.current(),
    subfolder: (caller.host && view.subfolder) || undefined,
    ...record.facts,
  };
  const { created_at: ts, head } = header;
  const names = namesOf(lives, branch);
  const lastOnBranch = records.findLast(
    ({ entry, teammate }) => teammate === undefined && names.includes(entry.header.branch),
  );
  const [newest] = [newestOfThread, lastOnBranch]
    .flatMap((step) => step ?? [])
    .sort((left, right) => right.entry.position - left.entry.position);
  const stamp = nextStamp(now, newest && stampOf(newest.entry));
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
  try {
    const order = nextOrder(store, now, Math.max(lastOnBranch?.order ?? 0, thread?.newest.order ?? 0));
    markRecord(store, { record: written.id, order, snapshot: record.snapshot });
    const journal = caller.conversation && journalOf(view, caller);
    if (journal?.events.length) appendToJournal(store, journal, now, [{ kind: "noted", id: written.id }]);
  } catch (error) {
    // In a sandbox this fails, and the agent's stop hook ties the snapshot to the record.
    if (record.snapshot !== undefined)
      world.warn(`could not take a snapshot of the uncommitted files: ${errorMessage(error)}`);
  }
  return { ...written, thread: thread?.id ?? written.id };
}

/** A teammate's steps of the thread count as the user's own from now on. Their later ones do not. */
export function takeOver({ store }: Work, { steps }: Thread): void {
  markTakenOver(
    store,
    steps.map(({ id }) => id),
  );
}

/** Makes the thread the caller's own. `host` is the one that a person is about to start on it. */
export function joinThread({ world, store, checkout, caller, here }: View, thread: Thread, host?: Host): void {
  // Its `continue` would pass for a person's.
  if (caller.isOneOfSeveral) throw new Error("this host does not say which conversation is calling");
  const order = nextOrder(store, world.now(), Math.max(thread.newest.order, thread.closing?.order ?? 0));
  const branch = here.includes(thread) ? checkout.branch : undefined;
  const journal = journalOf({ store, checkout }, caller);
  appendToJournal(store, journal, world.now(), [{ kind: "joined", order, thread: thread.id, host, branch }]);
}

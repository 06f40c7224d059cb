// A write leaves a small file before its commit point that says what must follow, and removes it last.
// The next write then finishes an interrupted one without reading the whole ledger.
import { join } from "node:path";
import { errorMessage } from "../base/failure";
import { isInsidePath } from "../base/tree-state";
import { sha256 } from "../base/world";
import { discard, listFolder, readPlainFile } from "../system/files";
import { appendOnce, ledgerSize, parseEvent } from "./ledger";
import { MAX_RECORD_BYTES } from "./record";
import { updateTask, wasTaskStarted, type TaskChange } from "./task";
import type { Store } from "./workspace";
import { createFile } from "./write-files";

const PENDING_PREFIX = ".pending-";
const TASK_CHANGE = /^(?:checkpoint_at|outcome): [\w:+-]+$/;

export interface FollowUp {
  ledgerLine: string;
  task?: { id: string; change: TaskChange };
}

interface PendingContent extends FollowUp {
  /** The write took place if this file, from the worktree's root, has this hash, or if this task was started. */
  committed: { path: string; sha256: string } | { task: string };
  ledgerSize: number;
}

export interface Pending extends PendingContent {
  file: string;
}

export function beginPending(store: Store, committed: PendingContent["committed"], followUp: FollowUp): Pending {
  const content: PendingContent = { ...followUp, committed, ledgerSize: ledgerSize(store) };
  // The hash tells writes apart, and the time keeps them in order.
  const file = join(store.state, `${PENDING_PREFIX}${Date.now()}-${sha256(followUp.ledgerLine).slice(0, 16)}`);
  createFile(store, file, JSON.stringify(content));
  return { ...content, file };
}

/** Runs a step that comes after the commit point, where a failure is only a warning. */
export function attempt(store: Store, what: string, step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    store.warn(`could not ${what} (${errorMessage(error)}); the next write or \`majordomus doctor --fix\` tries again`);
    return false;
  }
}

export function finishPending(store: Store, pending: Pending): void {
  const { task } = pending;
  const taskIsDone = !task || attempt(store, "update the task", () => updateTask(store, task.id, task.change));
  const ledgerIsDone = attempt(store, "append to the ledger", () =>
    appendOnce(store, pending.ledgerLine, pending.ledgerSize),
  );
  if (taskIsDone && ledgerIsDone) discard(pending.file);
}

export function pendingFiles(store: Store, names: readonly string[] = listFolder(store.state)): string[] {
  return names
    .filter((name) => name.startsWith(PENDING_PREFIX))
    .sort()
    .map((name) => join(store.state, name));
}

/** Finishes a write that reached its commit point, and drops one that did not. Needs the lock, and never throws. */
export function replayPending(store: Store, file: string): void {
  attempt(store, "finish an earlier write", () => {
    const content = parsePending(readOrThrow(file)?.toString() ?? "");
    if (content && tookPlace(store, content)) finishPending(store, { ...content, file });
    else discard(file);
  });
}

function tookPlace(store: Store, { committed }: PendingContent): boolean {
  if ("task" in committed) return wasTaskStarted(store, committed.task);
  const bytes = readOrThrow(join(store.root, committed.path));
  return bytes !== undefined && sha256(bytes) === committed.sha256;
}

/** A disk that fails now must not pass for a write that never took place. */
function readOrThrow(path: string): Buffer | undefined {
  const reading = readPlainFile(path, MAX_RECORD_BYTES);
  if (reading.kind === "unreadable" && reading.isSystemFailure) throw new Error(reading.why);
  return reading.kind === "read" ? reading.bytes : undefined;
}

/** Undefined for a torn file, whose write never came near the commit point, and for one that is not ours. */
function parsePending(text: string): PendingContent | undefined {
  try {
    const content = JSON.parse(text) as PendingContent;
    const { committed, ledgerLine, ledgerSize, task } = content;
    const isSound =
      ("task" in committed
        ? typeof committed.task === "string"
        : typeof committed.path === "string" && isInsidePath(committed.path)) &&
      !ledgerLine.includes("\n") &&
      parseEvent(ledgerLine) !== undefined &&
      Number.isSafeInteger(ledgerSize) &&
      ledgerSize >= 0 &&
      Object.entries(task?.change ?? {}).every(([key, value]) => TASK_CHANGE.test(`${key}: ${value}`));
    return isSound ? content : undefined;
  } catch {
    return undefined;
  }
}

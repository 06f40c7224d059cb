// A write leaves a small file before its commit point that says what must follow, and removes it last.
// The next write then finishes an interrupted one without reading the whole ledger.
import { join } from "node:path";
import { errorMessage } from "../base/errors";
import { sha256 } from "../base/sha256";
import { isInsidePath } from "../base/snapshot";
import { MAX_RECORD_BYTES } from "../record/read";
import type { TaskChange } from "../task/task";
import type { Store } from "./layout";
import { appendOnce, ledgerSize } from "./ledger";
import { listFolder, readPlainFile } from "./read-files";
import { updateTask } from "./task-file";
import { createFile, discard } from "./write-files";

const PENDING_PREFIX = ".pending-";

export interface FollowUp {
  ledgerLine: string;
  task?: { id: string; change: TaskChange };
}

interface PendingContent extends FollowUp {
  /** The write took place if this file, from the worktree's root, has this hash. */
  committed: { path: string; sha256: string };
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

/** Finishes a write that reached its commit point, and drops one that did not. Needs the lock. */
export function replayPending(store: Store, file: string): void {
  const reading = readPlainFile(file, MAX_RECORD_BYTES);
  if (reading.kind !== "read") return;
  const content = parsePending(reading.bytes.toString());
  const proof = content && readPlainFile(join(store.root, content.committed.path), MAX_RECORD_BYTES);
  if (proof?.kind === "unreadable") return;
  const tookPlace = content && proof?.kind === "read" && sha256(proof.bytes) === content.committed.sha256;
  if (tookPlace) finishPending(store, { ...content, file });
  else discard(file);
}

/** Undefined for a torn file: its write never came near the commit point. */
function parsePending(text: string): PendingContent | undefined {
  try {
    const content = JSON.parse(text) as PendingContent;
    return isInsidePath(content.committed.path) ? content : undefined;
  } catch {
    return undefined;
  }
}

import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { wasEverSparse } from "../git/checkout";
import { moveFile, readPlainFile, type Unreadable } from "../system/files";
import { realPath, shownPath, worktreeFolder, type Store } from "./layout";
import { ACTIVE, changeTask, parseTask, type Task, type TaskChange } from "./task";
import { replaceInGitDirectory } from "./vault";
import { discard, ensureFolder, linkOnce, replaceFile, withDraft } from "./write-files";

const MAX_TASK_BYTES = 1024 * 1024;

export type TaskReading =
  | { kind: "absent" }
  | Unreadable
  /** `foreign`: it came along in a copy of another checkout that still exists. */
  | { kind: "own" | "foreign"; task: Task; bytes: Buffer };

export function readTask(store: Store): TaskReading {
  const file = readPlainFile(rescuedTask(store) ?? store.task, MAX_TASK_BYTES, "follow");
  if (file.kind !== "read") return file;
  const task = parseTask(file.bytes.toString());
  if (!task) return { kind: "unreadable", why: "it has no id or no outcome" };
  const isElsewhere = task.worktree !== store.root && task.worktree !== "" && existsSync(join(task.worktree, ".git"));
  return { kind: isElsewhere && realPath(task.worktree) !== store.root ? "foreign" : "own", task, bytes: file.bytes };
}

export function writeTask(store: Store, content: Uint8Array | string): void {
  replaceFile(store, store.task, content);
  const copy = copyPath(store);
  if (copy === undefined) return;
  try {
    replaceInGitDirectory(store, copy, content);
  } catch {
    // The task is written, even if the git directory is not ours to write in. An older copy must not come back.
    discard(copy);
  }
}

function copyPath({ checkout }: Store): string | undefined {
  return checkout && join(worktreeFolder(checkout), "task.yaml");
}

/** `git sparse-checkout set` deletes the ignored files of a folder that it leaves out, and so our whole store. */
function rescuedTask(store: Store): string | undefined {
  return store.checkout && wasEverSparse(store.checkout) && !existsSync(store.state) ? copyPath(store) : undefined;
}

/** Makes the store's folder `state`, with the task that a sparse checkout took from it. */
export function ensureStateFolder(store: Store): void {
  const copy = rescuedTask(store);
  const file = copy === undefined ? undefined : readPlainFile(copy, MAX_TASK_BYTES);
  ensureFolder(store, store.state);
  if (file?.kind === "read") withDraft(store, store.state, file.bytes, (draft) => linkOnce(draft, store.task));
}

/** Warns of a task file that cannot be read, and goes on without it. */
export function readActiveTask(store: Store): Task | undefined {
  const reading = readTask(store);
  if (reading.kind === "unreadable") {
    store.warn(`cannot read ${shownPath(store, store.task)} (${reading.why}); going on without a task`);
  }
  return reading.kind === "own" && reading.task.outcome === ACTIVE ? reading.task : undefined;
}

/** Changes the task if it is still this one and still active, so that doing it twice is harmless. */
export function updateTask(store: Store, id: string, change: TaskChange): void {
  const reading = readTask(store);
  if (reading.kind === "unreadable" && reading.isSystemFailure) throw new Error(reading.why);
  if (reading.kind !== "own" || reading.task.id !== id || reading.task.outcome !== ACTIVE) return;
  // Latin-1 gives back every byte, whatever the encoding of someone's comments.
  writeTask(store, Buffer.from(changeTask(reading.bytes.toString("latin1"), change), "latin1"));
}

/** Whether this task was ever the worktree's. Throws when that cannot be told. */
export function wasTaskStarted(store: Store, id: string): boolean {
  const reading = readTask(store);
  if (reading.kind === "unreadable" && reading.isSystemFailure) throw new Error(reading.why);
  return ("task" in reading && reading.task.id === id) || existsSync(join(store.archive, `${archiveStem(id)}.yaml`));
}

function archiveStem(id: string): string {
  return id.replace(/^\.|[^\w.-]/g, "-").slice(0, 100);
}

/** Keeps the present task file in the archive, never over another, and returns its path there. */
export function archiveTask(store: Store, reading: Exclude<TaskReading, { kind: "absent" }>): string {
  ensureFolder(store, store.archive);
  const stem = reading.kind === "unreadable" ? "unreadable" : archiveStem(reading.task.id);
  for (let copy = 1; ; copy++) {
    const path = join(store.archive, copy === 1 ? `${stem}.yaml` : `${stem}-${copy}.yaml`);
    if (lstatSync(path, { throwIfNoEntry: false })) {
      const there = readPlainFile(path, MAX_TASK_BYTES);
      if (there.kind === "read" && "bytes" in reading && there.bytes.equals(reading.bytes)) return path;
    } else if (reading.kind === "unreadable") {
      moveFile(store.task, path);
      return path;
    } else if (withDraft(store, store.state, reading.bytes, (draft) => linkOnce(draft, path))) {
      // Copied, not moved: the task file must stay whole until the new one replaces it.
      return path;
    }
  }
}

// A worktree's task: the format of its file, and reading, changing and archiving that file.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { createAtomically, holdsBytes, readOrThrow } from "../system/files";
import { formatFields, parseFields, type Fields } from "./fields";
import { readOrFail, realPath, shownPath, type Store } from "./workspace";
import { ensureFolder, privateFile, replaceFile } from "./write-files";

export const ACTIVE = "active";
export const HANDED_OVER = "handed_over";
const MAX_TASK_BYTES = 1024 * 1024;
const LINE_WITH_COMMENT = /^(\w+:[ \t]+(?:"(?:[^"\\]|\\.)*"|[^\s"#]\S*))[ \t]+#.*$/gm;
const TASK_FORM = {
  id: "word",
  task: "prose",
  profile: "word",
  owner: "prose",
  scope: "list",
  started_at: "time",
  checkpoint_at: "time",
  outcome: "word",
  repository_id: "text",
  worktree: "text",
  branch: "text",
  head: "word",
  working_tree: "word",
} as const;

export type Task = Fields<typeof TASK_FORM>;
/** The only two fields that ever change. */
export type TaskChange = Partial<Pick<Task, "checkpoint_at" | "outcome">>;

export function formatTask(task: Task): string {
  return formatFields(TASK_FORM, task);
}

/** Undefined when the text lacks an id or an outcome. People edit this file, so comments are allowed for. */
export function parseTask(source: string): Task | undefined {
  const task = parseFields(TASK_FORM, source.replace(/^\ufeff/, "").replace(LINE_WITH_COMMENT, "$1"));
  return task.id === "" || task.outcome === "" ? undefined : task;
}

/** Replaces values in place, so that every other byte survives and no key is added. */
export function changeTask(source: string, change: TaskChange): string {
  return Object.entries(change).reduce(
    (text, [key, value]) => text.replace(new RegExp(`^${key}:(?:[ \\t]+[^\\s#]\\S*)?`, "m"), `${key}: ${value}`),
    source,
  );
}

/** The paths that lie in both scopes. A folder holds what is under it; an empty scope claims nothing. */
export function sharedScope(left: readonly string[], right: readonly string[]): string[] {
  const within = (paths: readonly string[], folders: readonly string[]): string[] =>
    paths.map(plainPath).filter((path) => folders.map(plainPath).some((folder) => holds(folder, path)));
  return [...new Set([...within(right, left), ...within(left, right)])];
}

/** People edit the task file, and write a folder as `./lib/` or `lib/**`. */
function plainPath(path: string): string {
  return posix.normalize(`./${path.trim()}`).replace(/(?:^|\/)[*/]*$/, "") || ".";
}

function holds(folder: string, path: string): boolean {
  return folder === "." || `${path}/`.startsWith(`${folder}/`);
}

export interface TaskFile {
  bytes: Buffer;
  /** Undefined when the file makes no sense. */
  task: Task | undefined;
}

/** Throws when the file cannot be read: it may well hold an active task. */
export function readTaskFile(store: Store): TaskFile | undefined {
  const bytes = readOrFail(store, store.task, () => readOrThrow(store.task, MAX_TASK_BYTES, "follow"));
  return bytes && { bytes, task: parseTask(bytes.toString()) };
}

/** A task that came along in a copy of another checkout, which still exists, is not active here. */
export function isActive({ root }: Store, task: Task | undefined): task is Task {
  if (task?.outcome !== ACTIVE) return false;
  return task.worktree === "" || !existsSync(join(task.worktree, ".git")) || realPath(task.worktree) === root;
}

/** Throws when the file cannot be read, or makes no sense. */
export function readTask(store: Store): Task | undefined {
  const file = readTaskFile(store);
  if (!file || file.task) return file?.task;
  throw new Failure("system", `cannot read ${shownPath(store, store.task)}: it has no id or no outcome`, {
    hint: "mend it, or begin anew with `majordomus start`, which archives it",
  });
}

export function readActiveTask(store: Store): Task | undefined {
  try {
    const task = readTask(store);
    return isActive(store, task) ? task : undefined;
  } catch (error) {
    store.warn(`${errorMessage(error)}; going on without a task`);
    return undefined;
  }
}

/** Changes the task if it is still this one and still active, so that doing it twice is harmless. */
export function updateTask(store: Store, id: string, change: TaskChange): void {
  const file = readTaskFile(store);
  if (file?.task?.id !== id || !isActive(store, file.task)) return;
  // Latin-1 gives back every byte, whatever the encoding of someone's comments.
  replaceFile(store, store.task, Buffer.from(changeTask(file.bytes.toString("latin1"), change), "latin1"));
}

export function wasTaskStarted(store: Store, id: string): boolean {
  return readTaskFile(store)?.task?.id === id || existsSync(archivePath(store, id));
}

/** Copies the task file into the archive, never over another, and returns its path there. */
export function archiveTask(store: Store, { task, bytes }: TaskFile): string {
  ensureFolder(store, store.archive);
  for (let copy = 1; ; copy++) {
    const path = archivePath(store, task?.id ?? "unreadable", copy === 1 ? "" : `-${copy}`);
    if (holdsBytes(path, bytes) || createAtomically(path, privateFile(store, bytes), store.state)) return path;
  }
}

function archivePath(store: Store, id: string, suffix = ""): string {
  return join(store.archive, `${id.replace(/^\.|[^\w.-]/g, "-").slice(0, 100)}${suffix}.yaml`);
}

// A worktree's task: the format of its file, and reading, changing and archiving that file.
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { safeJson } from "../base/text";
import { wasEverSparse, type Checkout } from "../git/checkout";
import { discard, linkOnce, moveFile, readPlainFile, type Unreadable } from "../system/files";
import { listLines, readFields, scalar } from "./record";
import { realPath, shownPath, worktreeFolder, type Store } from "./workspace";
import { ensureFolder, replaceFile, withDraft } from "./write-files";

export const ACTIVE = "active";
export const HANDED_OVER = "handed_over";

export interface Task {
  id: string;
  task: string;
  profile: string;
  owner: string;
  scope: string[];
  started_at: string;
  checkpoint_at: string;
  outcome: string;
  repository_id: string;
  worktree: string;
  branch: string;
  head: string;
  working_tree: string;
}

/** The only two fields that ever change. */
export type TaskChange = Partial<Pick<Task, "checkpoint_at" | "outcome">>;

const LINE_WITH_COMMENT = /^(\w+:[ \t]+(?:"(?:[^"\\]|\\.)*"|[^\s"#]\S*))[ \t]+#.*$/gm;

export function formatTask(task: Task): string {
  return [
    `id: ${scalar(task.id)}`,
    `task: ${safeJson(task.task)}`,
    `profile: ${scalar(task.profile)}`,
    `owner: ${safeJson(task.owner)}`,
    ...listLines("scope", task.scope),
    `started_at: ${task.started_at}`,
    `checkpoint_at: ${task.checkpoint_at}`,
    `outcome: ${task.outcome}`,
    `repository_id: ${scalar(task.repository_id)}`,
    `worktree: ${scalar(task.worktree)}`,
    `branch: ${scalar(task.branch)}`,
    `head: ${scalar(task.head)}`,
    `working_tree: ${task.working_tree}`,
    "",
  ].join("\n");
}

/** Undefined when the text lacks an id or an outcome. People edit this file, so comments are allowed for. */
export function parseTask(source: string): Task | undefined {
  const { text, word, list } = readFields(source.replace(/^\ufeff/, "").replace(LINE_WITH_COMMENT, "$1"));
  if (word("id") === "" || word("outcome") === "") return undefined;
  return {
    id: word("id"),
    task: text("task"),
    profile: word("profile"),
    owner: text("owner"),
    scope: list("scope") ?? [],
    started_at: word("started_at"),
    checkpoint_at: word("checkpoint_at"),
    outcome: word("outcome"),
    repository_id: text("repository_id"),
    worktree: text("worktree"),
    branch: text("branch"),
    head: word("head"),
    working_tree: word("working_tree"),
  };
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
  const shared = new Set<string>();
  for (const one of left.map(plainPath)) {
    for (const other of right.map(plainPath)) {
      if (holds(one, other)) shared.add(other);
      else if (holds(other, one)) shared.add(one);
    }
  }
  return [...shared];
}

/** People edit the task file, and write a folder as `./lib/` or `lib/**`. */
function plainPath(path: string): string {
  const parts = path.trim().split("/");
  while (/^\**$/.test(parts.at(-1) ?? "end")) parts.pop();
  return parts.filter((part) => part !== "" && part !== ".").join("/") || ".";
}

function holds(folder: string, path: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

const MAX_TASK_BYTES = 1024 * 1024;

export type TaskReading =
  | { kind: "absent" }
  | Unreadable
  /** `foreign`: it came along in a copy of another checkout that still exists. */
  | { kind: "own" | "foreign"; task: Task; bytes: Buffer };

export function readTask(store: Store): TaskReading {
  const { checkout } = store;
  const isSwept = checkout && wasEverSparse(checkout) && !existsSync(store.task);
  const file = readPlainFile(isSwept ? earlierCopy(checkout) : store.task, MAX_TASK_BYTES, "follow");
  if (file.kind !== "read") return file;
  const task = parseTask(file.bytes.toString());
  if (!task) return { kind: "unreadable", why: "it has no id or no outcome" };
  const isElsewhere = task.worktree !== store.root && task.worktree !== "" && existsSync(join(task.worktree, ".git"));
  return { kind: isElsewhere && realPath(task.worktree) !== store.root ? "foreign" : "own", task, bytes: file.bytes };
}

export function writeTask(store: Store, content: Uint8Array | string): void {
  replaceFile(store, store.task, content);
  if (store.checkout) discard(earlierCopy(store.checkout));
}

/** An earlier release kept this copy of the task, because `git sparse-checkout set` deletes the store. */
function earlierCopy(checkout: Checkout): string {
  return join(worktreeFolder(checkout), "task.yaml");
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

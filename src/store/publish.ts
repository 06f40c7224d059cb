// Storing a record. A write leaves a small file before its commit point that says what must follow, and removes it
// last. The next write then finishes an interrupted one without reading the whole ledger.
import { join } from "node:path";
import { errorMessage, Failure } from "../base/failure";
import { isInsidePath } from "../base/tree-state";
import { sha256 } from "../base/world";
import { discard, flushToDisk, linkOnce, listFolder, readPlainFile } from "../system/files";
import { appendOnce, ledgerSize, parseEvent } from "./ledger";
import { MAX_RECORD_BYTES } from "./record";
import { updateTask, wasTaskStarted, type TaskChange } from "./task";
import { putInVault, vaultFolder } from "./vault";
import { shownPath, type Store } from "./workspace";
import { createFile, ensureFolder, warnUnlessPrivate, withDraft } from "./write-files";

const PENDING_PREFIX = ".pending-";
const TASK_CHANGE = /^(?:checkpoint_at|outcome): [\w:+-]+$/;

interface FollowUp {
  ledgerLine: string;
  task?: { id: string; change: TaskChange };
}

interface PendingContent extends FollowUp {
  /** The write took place if this file, from the worktree's root, has this hash, or if this task was started. */
  committed: { path: string; sha256: string } | { task: string };
  ledgerSize: number;
}

interface Pending extends PendingContent {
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

const TRIES = 10;

interface Publication {
  folder: string;
  /** Gives another id each time. */
  newId: () => string;
  textOf: (id: string) => string;
  followUp: (path: string, sha256: string) => FollowUp;
}

/** Needs the lock. Throws only while no record exists; after the link, a step that fails is a warning. */
export function publishRecord(store: Store, publication: Publication): { id: string; path: string } {
  const { folder } = publication;
  ensureFolder(store, folder);
  const { id, path, bytes, pending } = commit(store, publication);

  try {
    warnUnlessPrivate(store, join(folder, `${id}.md`));
    flushToDisk(folder);
  } catch (error) {
    store.warn(`the note is stored, but ${path} might not survive a power cut (${errorMessage(error)})`);
  }
  try {
    putInVault(store, vaultFolder(store, "written"), [{ name: `${id}.md`, bytes }]);
  } catch (error) {
    store.warn(
      `the note is stored, but would not survive \`git clean\` or the removal of this worktree: ` +
        `the vault cannot be written (${errorMessage(error)}). The next write or \`majordomus doctor --fix\` copies it in`,
    );
  }
  finishPending(store, pending);
  return { id, path };
}

function commit(store: Store, publication: Publication): { id: string; path: string; bytes: Buffer; pending: Pending } {
  for (let tries = 0; tries < TRIES; tries++) {
    const id = publication.newId();
    const file = join(publication.folder, `${id}.md`);
    const [path, bytes] = [shownPath(store, file), Buffer.from(publication.textOf(id))];
    const pending = withDraft(store, publication.folder, bytes, (draft) => {
      const hash = sha256(bytes);
      const begun = beginPending(store, { path, sha256: hash }, publication.followUp(path, hash));
      let isLinked = false;
      try {
        isLinked = linkOnce(draft, file);
      } finally {
        if (!isLinked) discard(begun.file);
      }
      return isLinked ? begun : undefined;
    });
    if (pending) return { id, path, bytes, pending };
  }
  throw new Failure("system", `${TRIES} new names in ${shownPath(store, publication.folder)} were all taken`, {
    hint: "nothing was written; try again",
  });
}

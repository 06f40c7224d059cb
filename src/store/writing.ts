// Writing to a worktree's store. A write first leaves a pending file that says what must follow its commit point. The
// next write can then finish an interrupted one without reading the whole ledger.
import { constants, lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode, errorMessage, Failure, orElse } from "../base/failure";
import { isInsidePath } from "../base/tree-state";
import { sha256 } from "../base/world";
import {
  createAtomically,
  discard,
  flushToDisk,
  listFolder,
  readIfFit,
  sweepDrafts,
  withPlainFile,
} from "../system/files";
import { holdLock } from "../system/lock";
import { newProcessTag } from "../system/process";
import { catchUpVault, readCatalog, type Catalog } from "./catalog";
import { appendOnce, ledgerSize } from "./ledger";
import { MAX_RECORD_BYTES } from "./record";
import { finishForgetting } from "./remove";
import { updateTask, wasTaskStarted, type TaskChange } from "./task";
import { listVaultFolder, putInVault, vaultDrafts, vaultFolder } from "./vault";
import { refuseLinkOut, shownPath, type Store } from "./workspace";
import { createFile, createMarker, ensureFolder, privateFile, warnUnlessPrivate } from "./write-files";

const PENDING_PREFIX = ".pending-";
const TASK_CHANGE = /^(?:checkpoint_at|outcome): [\w:+-]+$/;
const TRIES = 10;
const GUARD_FILES = {
  // The store ignores itself, so that no tracked file is edited.
  ".gitignore": "*\n",
  // Prettier reads no nested .gitignore and would rewrite records.
  ".prettierrc": '{"requirePragma": true}\n',
};

interface Pending {
  /** The write took place if this file, from the worktree's root, has this hash, or if this task was started. */
  committed: { path: string; sha256: string } | { task: string };
  ledgerLine: string;
  ledgerSize: number;
  task?: { id: string; change: TaskChange };
}

interface Publication {
  folder: string;
  /** Gives another id each time. */
  newId: () => string;
  textOf: (id: string) => string;
  followUp: (path: string, sha256: string) => Pick<Pending, "ledgerLine" | "task">;
}

/** Makes the store, hidden from git before anything else is in it. Safe without the lock. */
export function prepareStore(store: Store): void {
  ensureFolder(store, store.local);
  for (const [name, content] of Object.entries(GUARD_FILES)) {
    const path = join(store.local, name);
    refuseLinkOut(store, path, store.local);
    // An empty one is what a crash leaves. Racing writers put the same bytes in the same place.
    if (lstatSync(path, { throwIfNoEntry: false })?.size) continue;
    withPlainFile(path, constants.O_WRONLY | constants.O_CREAT, privateFile(store, content).fill);
  }
  ensureFolder(store, store.state);
}

/** Runs `work` under the lock, in a store that exists and in which no earlier write is left unfinished. */
export async function writeToStore<T>(store: Store, work: () => T): Promise<T> {
  const finishAndWork = (): T => {
    for (const file of pendingFiles(store)) finishPending(store, file);
    sweepDrafts(store.state);
    return work();
  };
  for (let tries = 1; ; tries++) {
    try {
      prepareStore(store);
      return await holdLock(store.lock, (file) => createMarker(store, file), finishAndWork);
    } catch (error) {
      // `git clean` took the store away. Nothing throws after a commit point, so the work is still to do.
      if (errorCode(error) !== "ENOENT" || tries === TRIES) throw error;
    }
  }
}

/** Needs the lock. Throws only while no record exists; after the link, a step that fails is a warning. */
export function publishRecord(
  store: Store,
  { folder, newId, textOf, followUp }: Publication,
): { id: string; path: string } {
  ensureFolder(store, folder);
  for (let tries = 0; tries < TRIES; tries++) {
    const id = newId();
    const file = join(folder, `${id}.md`);
    const bytes = Buffer.from(textOf(id));
    const committed = { path: shownPath(store, file), sha256: sha256(bytes) };
    const isStored = withPending(store, { ...followUp(committed.path, committed.sha256), committed }, () => {
      if (!createAtomically(file, privateFile(store, bytes))) return false;
      safeguard(store, file, bytes);
      return true;
    });
    if (isStored) return { id, path: committed.path };
  }
  throw new Failure("system", `${TRIES} new names in ${shownPath(store, folder)} were all taken`, {
    hint: "nothing was written; try again",
  });
}

function safeguard(store: Store, file: string, bytes: Buffer): void {
  attempt(store, "the note is stored, but might not survive a power cut", () => {
    warnUnlessPrivate(store, file);
    flushToDisk(dirname(file));
  });
  attempt(store, "the note is stored, but would not survive `git clean` or the removal of this worktree", () =>
    putInVault(store, vaultFolder(store, "written"), [{ name: basename(file), bytes }]),
  );
}

/** Runs `write`, and then what must follow if it reached its commit point. Needs the lock. */
export function withPending<T>(store: Store, pending: Omit<Pending, "ledgerSize">, write: () => T): T {
  const file = join(store.state, `${PENDING_PREFIX}${Date.now()}-${newProcessTag()}`);
  try {
    createFile(store, file, JSON.stringify({ ...pending, ledgerSize: ledgerSize(store) }));
    return write();
  } finally {
    finishPending(store, file);
  }
}

/** Oldest first. */
export function pendingFiles({ state }: Store): string[] {
  const names = listFolder(state).filter((name) => name.startsWith(PENDING_PREFIX));
  return names.sort().map((name) => join(state, name));
}

/** Finishes a write that reached its commit point, and drops one that did not. Never throws. */
function finishPending(store: Store, file: string): void {
  attempt(store, "could not finish a write", () => {
    // A disk that fails now throws, and so does not pass for a write that never took place.
    const pending = parsePending(readIfFit(file, MAX_RECORD_BYTES));
    if (!pending || !tookPlace(store, pending) || takeLaterSteps(store, pending)) discard(file);
  });
}

/** False when one of them is still to be taken. */
function takeLaterSteps(store: Store, { task, ledgerLine, ledgerSize }: Pending): boolean {
  const isChanged = attempt(store, "could not update the task", () => task && updateTask(store, task.id, task.change));
  return attempt(store, "could not append to the ledger", () => appendOnce(store, ledgerLine, ledgerSize)) && isChanged;
}

/** Undefined for a torn file, whose write never came near the commit point, and for one that is not ours. */
function parsePending(bytes: Buffer | undefined): Pending | undefined {
  return orElse(undefined, () => {
    const pending = JSON.parse(String(bytes)) as Pending;
    const { committed, ledgerLine, ledgerSize, task } = pending;
    const isSound =
      ("task" in committed || isInsidePath(committed.path)) &&
      !ledgerLine.includes("\n") &&
      ledgerSize >= 0 &&
      Object.entries(task?.change ?? {}).every(([key, value]) => TASK_CHANGE.test(`${key}: ${value}`));
    return isSound ? pending : undefined;
  });
}

function tookPlace(store: Store, { committed }: Pending): boolean {
  if ("task" in committed) return wasTaskStarted(store, committed.task);
  return sha256(readIfFit(join(store.root, committed.path), MAX_RECORD_BYTES) ?? "") === committed.sha256;
}

/** What a write does once its own work is safe and the lock is free. Never throws. */
export function tidyAfterWrite(store: Store, alreadyRead?: Catalog): void {
  attempt(store, "could not tidy up after earlier writes", () => {
    const catalog = alreadyRead ?? readCatalog(store);
    for (const { path, hidden } of catalog.folders) sweepDrafts(path, hidden);
    sweepDrafts(vaultDrafts(store), listVaultFolder(store, vaultDrafts(store)));
    attempt(store, "could not copy earlier records into the vault", () => catchUpVault(catalog));
    finishForgetting(catalog);
  });
}

/** Runs a step that comes after the commit point, where a failure is only a warning. */
function attempt(store: Store, otherwise: string, step: () => unknown): boolean {
  try {
    step();
    return true;
  } catch (error) {
    store.warn(`${otherwise} (${errorMessage(error)}); the next write or \`majordomus doctor --fix\` tries again`);
    return false;
  }
}

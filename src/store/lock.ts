// The lock is a folder with one file in it, named for its holder. Taking it is renaming a prepared folder onto it,
// which fails while it is not empty. Taking it over is removing the dead holder's name, so never a successor's.
import { lstatSync, renameSync, rmdirSync, rmSync, unlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../base/errors";
import { Failure } from "../base/failure";
import { shownPath, type Store } from "./layout";
import { isAbandoned, newProcessTag } from "../system/process-tag";
import { isAbsence, listFolder } from "../system/read-files";
import { createFile, discard, ensureFolder, newDraftPath } from "./write-files";

/** A write holds the lock for milliseconds. A holder whose process we cannot see gets this long. */
const UNSEEN_HOLDER_TIMEOUT_MS = 30_000;
const LIVE_HOLDER_TIMEOUT_MS = 45_000;
const MAX_PAUSE = 60;
const RELEASE_RETRY_PAUSE = 250;

export function lockPath(store: Store): string {
  return join(store.state, ".majordomus-lock");
}

export function isLocked(store: Store): boolean {
  return listFolder(lockPath(store)).length > 0;
}

export function isLockAbandoned(store: Store): boolean {
  const lock = lockPath(store);
  return listFolder(lock).some((holder) => isAbandoned(join(lock, holder), UNSEEN_HOLDER_TIMEOUT_MS));
}

/** Runs `work` as the only writer of this worktree's store, which must exist. */
export async function withLock<T>(store: Store, work: () => T): Promise<T> {
  const lock = lockPath(store);
  const tag = newProcessTag();
  const prepared = newDraftPath(store.state);
  try {
    ensureFolder(store, prepared);
    createFile(store, join(prepared, tag), "");
    if (!tryToTake(prepared, lock)) await waitToTake(store, prepared, tag);
  } catch (error) {
    discard(prepared);
    throw error;
  }
  try {
    return work();
  } finally {
    release(lock, tag);
  }
}

function tryToTake(prepared: string, lock: string): boolean {
  try {
    renameSync(prepared, lock);
    return true;
  } catch (error) {
    const code = errorCode(error);
    if (code === "ENOTEMPTY" || code === "EEXIST" || (code === "EPERM" && process.platform === "win32")) return false;
    if (code !== "ENOTDIR") throw error;
  }
  // A file or a link of that name is nobody's lock. unlink() cannot remove the folder of a writer who was quicker.
  try {
    unlinkSync(lock);
  } catch (error) {
    if (!isAbsence(error) && lstatSync(lock, { throwIfNoEntry: false })?.isDirectory() === false) throw error;
  }
  return false;
}

async function waitToTake(store: Store, prepared: string, tag: string): Promise<void> {
  const lock = lockPath(store);
  let seen = { holder: "", since: Date.now() };
  for (let pause = 2; ; pause = Math.min(pause * 1.5, MAX_PAUSE)) {
    const [holder = ""] = listFolder(lock);
    // A queue that moves is no reason to give up.
    if (holder !== seen.holder) seen = { holder, since: Date.now() };
    if (Date.now() - seen.since > LIVE_HOLDER_TIMEOUT_MS) throw timeout(store, holder);

    if (holder === "") removeIfEmpty(lock);
    else if (isAbandoned(join(lock, holder), UNSEEN_HOLDER_TIMEOUT_MS))
      rmSync(join(lock, holder), { recursive: true, force: true });
    else await new Promise((wake) => setTimeout(wake, pause * (0.5 + Math.random())));

    // Those who cannot see our process go by age, which must not count the wait.
    for (const path of [prepared, join(prepared, tag)]) utimesSync(path, new Date(), new Date());
    if (tryToTake(prepared, lock)) return;
  }
}

function timeout(store: Store, holder: string): Failure {
  const held = `has held ${shownPath(store, lockPath(store))} for ${LIVE_HOLDER_TIMEOUT_MS / 1000} s`;
  return new Failure("lock_timeout", `process ${holder.split(".")[0] ?? ""} ${held}; nothing was written`, {
    hint: "resume or end that process, then try again",
  });
}

function release(lock: string, tag: string): void {
  try {
    unlinkSync(join(lock, tag));
  } catch (error) {
    // The next writer takes over once this process has ended, but a server may live for days.
    if (!isAbsence(error)) setTimeout(() => release(lock, tag), RELEASE_RETRY_PAUSE).unref();
    return;
  }
  removeIfEmpty(lock);
}

function removeIfEmpty(lock: string): void {
  try {
    rmdirSync(lock);
  } catch {
    // The next holder is already in it.
  }
}

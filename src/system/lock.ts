// A lock is a folder with one file in it, named for its holder. Taking it is renaming a prepared folder onto it,
// which fails while it is not empty. Taking it over is removing the dead holder's name, so never a successor's.
import { lstatSync, renameSync, rmSync, unlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, Failure } from "../base/failure";
import { discard, isAbsence, listFolder, newDraftPath, removeIfEmpty } from "./files";
import { IS_WINDOWS, isAbandoned, newProcessTag } from "./process";

/** A write holds the lock for milliseconds. A holder whose process we cannot see gets this long. */
const UNSEEN_HOLDER_TIMEOUT_MS = 30_000;
const LIVE_HOLDER_TIMEOUT_MS = 45_000;
const MAX_PAUSE = 60;
const RELEASE_RETRY_PAUSE = 250;

export function isHolderGone(lock: string): boolean {
  return listFolder(lock).some((holder) => isAbandoned(join(lock, holder), UNSEEN_HOLDER_TIMEOUT_MS));
}

/** Runs `work` as the lock's only holder. `prepare` makes an empty file, and the folder that it is in. */
export async function holdLock<T>(lock: string, prepare: (file: string) => void, work: () => T): Promise<T> {
  const tag = newProcessTag();
  const prepared = newDraftPath(dirname(lock));
  try {
    prepare(join(prepared, tag));
    if (!tryToTake(prepared, lock)) await waitToTake(lock, prepared, tag);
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
    if (code === "ENOTEMPTY" || code === "EEXIST" || (code === "EPERM" && IS_WINDOWS)) return false;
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

async function waitToTake(lock: string, prepared: string, tag: string): Promise<void> {
  let seen = { holder: "", since: Date.now() };
  for (let pause = 2; ; pause = Math.min(pause * 1.5, MAX_PAUSE)) {
    const [holder = ""] = listFolder(lock);
    // A queue that moves is no reason to give up.
    if (holder !== seen.holder) seen = { holder, since: Date.now() };
    if (Date.now() - seen.since > LIVE_HOLDER_TIMEOUT_MS) {
      const fact = `process ${parseInt(holder)} has held ${lock} for ${LIVE_HOLDER_TIMEOUT_MS / 1000} s; nothing was written`;
      throw new Failure("lock_timeout", fact, { hint: "resume or end that process, then try again" });
    }

    if (holder === "") removeIfEmpty(lock);
    else if (isAbandoned(join(lock, holder), UNSEEN_HOLDER_TIMEOUT_MS))
      rmSync(join(lock, holder), { recursive: true, force: true });
    else await new Promise((wake) => setTimeout(wake, pause * (0.5 + Math.random())));

    // Those who cannot see our process go by age, which must not count the wait.
    for (const path of [prepared, join(prepared, tag)]) utimesSync(path, new Date(), new Date());
    if (tryToTake(prepared, lock)) return;
  }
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

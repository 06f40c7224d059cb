// A lock is a folder with one file in it, named for its holder. Taking it is renaming a prepared folder onto it,
// which fails while it is not empty. Taking it over is removing the dead holder's name, so never a successor's.
import { lstatSync, renameSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure, succeeds, tolerating } from "../base/failure";
import { discard, listFolder, newDraftPath, removeFile, removeIfEmpty } from "./files";
import { IS_WINDOWS, isAbandoned, newProcessTag } from "./process";

/** A write holds the lock for milliseconds. A holder whose process we cannot see gets this long. */
const UNSEEN_HOLDER_MS = 30_000;
const LIVE_HOLDER_MS = 45_000;
const TAKEN = ["ENOTEMPTY", "EEXIST", "ENOTDIR", ...(IS_WINDOWS ? ["EPERM"] : [])];

export function isHolderGone(lock: string): boolean {
  return listFolder(lock).some((holder) => isAbandoned(join(lock, holder), UNSEEN_HOLDER_MS));
}

/** Runs `work` as the lock's only holder. `prepare` makes an empty file, and the folder that it is in. */
export async function holdLock<T>(lock: string, prepare: (file: string) => unknown, work: () => T): Promise<T> {
  const tag = newProcessTag();
  const prepared = newDraftPath(dirname(lock));
  try {
    prepare(join(prepared, tag));
    await take(lock, prepared, tag);
    return work();
  } finally {
    discard(prepared);
    release(lock, tag);
  }
}

async function take(lock: string, prepared: string, tag: string): Promise<void> {
  let seen = { holder: "", since: Date.now() };
  for (let pause = 2; !succeeds(TAKEN, () => renameSync(prepared, lock)); pause = Math.min(pause * 1.5, 60)) {
    // A file or a link of that name is nobody's lock. unlink() cannot remove the folder of a writer who was quicker.
    if (lstatSync(lock, { throwIfNoEntry: false })?.isDirectory() === false)
      tolerating(["EISDIR"], () => removeFile(lock));
    const [holder = ""] = listFolder(lock);
    // A queue that moves is no reason to give up.
    if (holder !== seen.holder) seen = { holder, since: Date.now() };
    if (Date.now() - seen.since > LIVE_HOLDER_MS) {
      const fact = `process ${parseInt(holder)} has held ${lock} for ${LIVE_HOLDER_MS / 1000} s; nothing was written`;
      throw new Failure("lock_timeout", fact, { hint: "resume or end that process, then try again" });
    }

    const held = join(lock, holder);
    if (holder === "") removeIfEmpty(lock);
    else if (isAbandoned(held, UNSEEN_HOLDER_MS)) rmSync(held, { recursive: true, force: true });
    else await new Promise((wake) => setTimeout(wake, pause * (0.5 + Math.random())));
    // Those who cannot see our process go by age, which must not count the wait.
    for (const path of [prepared, join(prepared, tag)]) utimesSync(path, new Date(), new Date());
  }
}

function release(lock: string, tag: string): void {
  try {
    if (removeFile(join(lock, tag))) removeIfEmpty(lock);
  } catch {
    // The next writer takes over once this process has ended, but a server may live for days.
    setTimeout(() => release(lock, tag), 250).unref();
  }
}

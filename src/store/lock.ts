import { join } from "node:path";
import { Failure } from "../base/failure";
import { listFolder } from "../system/files";
import { holdLock, isHolderGone } from "../system/lock";
import { shownPath, type Store } from "./layout";
import { createFile, ensureFolder } from "./write-files";

export function lockPath(store: Store): string {
  return join(store.state, ".majordomus-lock");
}

export function isLocked(store: Store): boolean {
  return listFolder(lockPath(store)).length > 0;
}

export function isLockAbandoned(store: Store): boolean {
  return isHolderGone(lockPath(store));
}

/** Runs `work` as the only writer of this worktree's store, which must exist. */
export function withLock<T>(store: Store, work: () => T): Promise<T> {
  const path = lockPath(store);
  const prepare = (folder: string, file: string): void => {
    ensureFolder(store, folder);
    createFile(store, join(folder, file), "");
  };
  const timeoutFailure = (pid: string, seconds: number): Failure =>
    new Failure(
      "lock_timeout",
      `process ${pid} has held ${shownPath(store, path)} for ${seconds} s; nothing was written`,
      {
        hint: "resume or end that process, then try again",
      },
    );
  return holdLock({ path, prepare, timeoutFailure }, work);
}

import { appendFileSync, existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { Failure } from "../../base/failure";
import { isIgnored } from "../../git/status";
import { realPath, shownPath } from "../../store/layout";
import { pendingFiles } from "../../store/pending";
import { loadPolicy } from "../../store/policy-file";
import { draftFolders } from "../../store/remove";
import { readTask } from "../../store/task-file";
import type { Workspace } from "../../store/workspace";
import { abandonedDrafts, discard } from "../../store/write-files";
import {
  IGNORE_EVERYTHING,
  isLockAbandoned,
  isLocked,
  lockPath,
  prepareStore,
  writeToStore,
} from "../../store/writing";
import { listFolder } from "../../system/files";
import { fault, mendableFault, remark, type Finding } from "./finding";

export async function checkPolicy({ store }: Workspace): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    await loadPolicy({ ...store, warn: (message) => findings.push(remark("policy_key", message, "correct the key")) });
    return findings;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return [fault("bad_policy", error.message, error.hint)];
  }
}

export function checkTask({ store }: Workspace): Finding[] {
  const reading = readTask(store);
  if (reading.kind !== "unreadable") return [];
  const message = `${shownPath(store, store.task)} is unreadable: ${reading.why}`;
  const remedy = reading.isSystemFailure
    ? "make it readable, or move it away"
    : "mend it, or begin anew with `majordomus start`, which archives it";
  return [fault("task_unreadable", message, remedy)];
}

export function checkIgnored({ store, checkout }: Workspace): Finding[] {
  // Git does not look through a link, and judges the folder where it really lies.
  const state = realPath(store.state);
  if (state === undefined) return [];
  const samples = [store.task, store.ledger, join(store.handovers, "any.md"), join(store.closings, "any.md")].map(
    (path) =>
      relative(store.root, join(realPath(dirname(path)) ?? join(state, basename(dirname(path))), basename(path))),
  );
  const isHidden = (): boolean => samples.every((path) => isIgnored(checkout.git, path));
  if (isHidden()) return [];
  const ignoreFile = join(store.local, ".gitignore");
  const message = `${shownPath(store, store.local)} is not ignored, so \`git add\` would stage records`;
  return [
    mendableFault("not_ignored", message, `puts \`*\` in ${shownPath(store, ignoreFile)}`, () => {
      prepareStore(store);
      if (!isHidden()) appendFileSync(ignoreFile, `\n${IGNORE_EVERYTHING}`);
    }),
  ];
}

export function checkLeftovers({ store }: Workspace): Finding[] {
  const findings = [...draftFolders(store, [store]), dirname(store.policy)]
    .flatMap((folder) => abandonedDrafts(folder, listFolder(folder)))
    // A writer may have finished, and ended, since the listing.
    .filter((path) => lstatSync(path, { throwIfNoEntry: false }))
    .map((path) =>
      mendableFault("leftover", `${shownPath(store, path)} was left by a killed writer`, "removes it", () =>
        discard(path),
      ),
    );
  // Any write does both: it takes over a dead writer's lock, and finishes what that one began.
  const write = (): Promise<void> => writeToStore(store, () => undefined);
  // Twice, since a holder that ends well between the listing and the look at its process seems killed.
  const isAbandoned = isLockAbandoned(store) && isLockAbandoned(store);
  if (isAbandoned) {
    findings.push(
      mendableFault("leftover", `${shownPath(store, lockPath(store))} is held by a killed writer`, "frees it", write),
    );
  }
  // In this order, so that a write that is under way is never taken for an unfinished one.
  const pending = pendingFiles(store);
  for (const file of isAbandoned || !isLocked(store) ? pending.filter((file) => existsSync(file)) : []) {
    findings.push(
      mendableFault("unfinished_write", `${shownPath(store, file)} marks an unfinished write`, "finishes it", write),
    );
  }
  return findings;
}

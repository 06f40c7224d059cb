import { appendFileSync, chmodSync, existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../base/failure";
import { counted } from "../../base/text";
import { isIgnored } from "../../git/ignored";
import { shownPath, type Store } from "../../store/layout";
import { isLockAbandoned, isLocked, lockPath } from "../../store/lock";
import { pendingFiles } from "../../store/pending";
import { loadPolicy } from "../../store/policy-file";
import { IGNORE_EVERYTHING, prepareStore } from "../../store/prepare";
import { listFolder } from "../../store/read-files";
import { readTask } from "../../store/task-file";
import { vaultDrafts } from "../../store/vault";
import { abandonedDrafts, discard, FILE_MODE, FOLDER_MODE } from "../../store/write-files";
import { writeToStore } from "../../store/writing";
import type { Workspace } from "../workspace";
import { fault, mendableFault, remark, type Finding } from "./finding";

const MAX_MODES_NAMED = 10;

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
  return [fault("task_unreadable", message, "mend it, or begin anew with `majordomus start`, which archives it")];
}

export function checkIgnored({ store, checkout }: Workspace): Finding[] {
  const isHidden = (): boolean => isIgnored(checkout.git, `${shownPath(store, store.handovers)}/any.md`);
  // Git does not look through a link, and judges the folder where it really lies.
  if (
    !existsSync(store.state) ||
    [join(store.root, ".ai"), store.local].some((path) => lstatSync(path).isSymbolicLink())
  )
    return [];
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
  const folders = [store.state, store.handovers, store.closings, vaultDrafts(store)];
  const findings = folders
    .flatMap((folder) => abandonedDrafts(folder, listFolder(folder)))
    .map((path) =>
      mendableFault("leftover", `${shownPath(store, path)} was left by a killed writer`, "removes it", () =>
        discard(path),
      ),
    );
  // Any write does both: it takes over a dead writer's lock, and finishes what that one began.
  const write = (): Promise<void> => writeToStore(store, () => undefined);
  const isAbandoned = isLockAbandoned(store);
  if (isAbandoned) {
    findings.push(
      mendableFault("leftover", `${shownPath(store, lockPath(store))} is held by a killed writer`, "frees it", write),
    );
  }
  for (const file of isAbandoned || !isLocked(store) ? pendingFiles(store) : []) {
    findings.push(
      mendableFault("unfinished_write", `${shownPath(store, file)} marks an unfinished write`, "finishes it", write),
    );
  }
  return findings;
}

export function checkModes({ store }: Workspace): Finding[] {
  if (process.platform === "win32") return [];
  // Of the store only what is ours: the shell tool keeps other files beside them.
  const ours = [store.handovers, store.closings, store.archive, store.task, store.ledger, store.vault];
  const wrong = [
    ...[store.local, store.state].flatMap((path) => wrongModes(path, false)),
    ...ours.flatMap((path) => wrongModes(path, true)),
  ];
  const findings = wrong.slice(0, MAX_MODES_NAMED).map((entry) => modeFault(store, entry));
  const others = wrong.slice(MAX_MODES_NAMED);
  if (others.length === 0) return findings;
  const mendAll = (): void => others.forEach(({ path, wanted }) => chmodSync(path, wanted));
  return [
    ...findings,
    mendableFault("wrong_mode", `the mode is wrong on ${counted(others.length, "more path")}`, "sets them", mendAll),
  ];
}

interface WrongMode {
  path: string;
  mode: number;
  wanted: number;
}

function wrongModes(path: string, withContents: boolean): WrongMode[] {
  const stats = existsSync(path) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  if (!stats || !(stats.isFile() || stats.isDirectory())) return [];
  const [mode, wanted] = [stats.mode & 0o777, stats.isFile() ? FILE_MODE : FOLDER_MODE];
  const names = withContents && stats.isDirectory() && mode & 0o400 ? listFolder(path) : [];
  const inside = names.filter((name) => !name.startsWith(".")).flatMap((name) => wrongModes(join(path, name), true));
  return mode === wanted ? inside : [{ path, mode, wanted }, ...inside];
}

function modeFault(store: Store, { path, mode, wanted }: WrongMode): Finding {
  const octal = (bits: number): string => bits.toString(8).padStart(4, "0");
  const message = `${shownPath(store, path)} has mode ${octal(mode)}, not ${octal(wanted)}`;
  return mendableFault("wrong_mode", message, "sets it", () => chmodSync(path, wanted));
}

// The checks of what is stored: records are whole, private, in the vault, gone when forgotten, and no write unfinished.
import { appendFileSync, chmodSync, existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { asFailure, Failure } from "../../base/failure";
import { counted, firstNames } from "../../base/text";
import { sleepSync } from "../../base/time";
import { sha256 } from "../../base/world";
import { isIgnored } from "../../git/status";
import { catchUpVault, readCatalog, readRecordFile } from "../../store/catalog";
import { linesFromEnd, recordNamedIn } from "../../store/ledger";
import { loadPolicy } from "../../store/policy-file";
import { pendingFiles } from "../../store/publish";
import { idOfName, MAX_RECORD_BYTES, parseRecord } from "../../store/record";
import { copiesOf, draftFolders } from "../../store/remove";
import { readTask } from "../../store/task";
import { forgottenAt, forgottenIds, readVaultFolders, readWorktreeFolders, setAsideFolder } from "../../store/vault";
import { realPath, shownPath, type Store, type Workspace } from "../../store/workspace";
import { ensureFolder, FOLDER_MODE, replaceFile } from "../../store/write-files";
import { IGNORE_EVERYTHING, lockPath, prepareStore, writeToStore } from "../../store/writing";
import { abandonedDrafts, discard, FILE_MODE, listFolder, readPlainFile } from "../../system/files";
import { isHolderGone } from "../../system/lock";
import { HAS_FILE_MODES } from "../../system/process";
import { fault, mendableFault, remark, type Check, type Examined, type Finding } from "./finding";

/** The copies of one record, and the ledger's hash of it. */
interface Held {
  files: string[];
  hash?: string;
}

const FORGET_MS = 1000;
const OTHERS_MAY_USE = 0o077;

/** In the order in which they can be mended: a file must be right before it is copied. */
export const STORE_CHECKS: Check[] = [
  checkPolicy,
  checkPrivate,
  checkIgnored,
  checkLeftovers,
  checkTask,
  checkCopies,
  checkVault,
  checkForgotten,
];

/** No other user can read a record. A private vault shields all that is in it; the store's folders may be open. */
function checkPrivate({ store }: Examined): Finding[] {
  if (!HAS_FILE_MODES) return [];
  const records = readWorktreeFolders(store).flatMap(({ path, names }) => names.map((name) => join(path, name)));
  const open = [store.vault, ...records].filter((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return (path === store.vault ? stats?.isDirectory() : stats?.isFile()) && (stats?.mode ?? 0) & OTHERS_MAY_USE;
  });
  if (open.length === 0) return [];
  const names = open.map((path) => shownPath(store, path));
  const close = (): void => open.forEach((path) => chmodSync(path, path === store.vault ? FOLDER_MODE : FILE_MODE));
  return [mendableFault("wrong_mode", `other users may read ${firstNames(names, 3)}`, "makes that private", close)];
}

/** Every copy of every record, in each worktree and the vault, is readable and is what was written. */
function checkCopies({ store, worktrees }: Examined): Finding[] {
  const forgotten = forgottenIds(store);
  const records = new Map<string, Held>();
  for (const { path, names } of [...readVaultFolders(store), ...worktrees.flatMap(readWorktreeFolders)]) {
    for (const name of names.filter((each) => !forgotten.has(idOfName(each)))) {
      records.set(name, { files: [...(records.get(name)?.files ?? []), join(path, name)] });
    }
  }
  // Only the worktree that wrote a record has its hash.
  const ofLedgers = worktrees.flatMap((worktree) => readLedgerHashes(worktree, records, forgotten));
  return [...Array.from(records.values()).flatMap((held) => checkRecord(store, held)), ...ofLedgers];
}

function isLocked(store: Store): boolean {
  return listFolder(lockPath(store)).length > 0;
}

/** Fills in the hashes that this worktree's ledger has, and returns what is amiss with the ledger. */
function readLedgerHashes(store: Store, records: Map<string, Held>, forgotten: Set<string>): Finding[] {
  let unheld: string | undefined;
  try {
    for (const line of linesFromEnd(store)) {
      const name = recordNamedIn(line);
      if (name === undefined) continue;
      const held = records.get(name);
      const hash = held && /"sha256": ?"([0-9a-f]{64})"/.exec(line)?.[1];
      // Copied, since a part of a string keeps the whole in memory.
      if (hash) held.hash = Buffer.from(hash).toString();
      if (held || unheld !== undefined || forgotten.has(idOfName(name))) continue;
      // It may have been written since the folders were listed.
      if (![store.handovers, store.closings].some((folder) => existsSync(join(folder, name)))) unheld = name;
    }
  } catch (error) {
    const { message, hint } = asFailure(error);
    return [fault("ledger_unreadable", message, hint)];
  }
  if (unheld === undefined) return [];
  const message = `the ledger names records that are neither here nor forgotten, the latest being ${unheld}`;
  return [remark("record_gone", message, "if you removed them yourself, nothing; else restore them from a backup")];
}

/** Only the ledger's hash says which copy is right. Without one, copies that differ are left for the user to compare. */
function checkRecord(store: Store, { files, hash }: Held): Finding[] {
  const copies = files.map((file) => ({ file, read: readPlainFile(file, MAX_RECORD_BYTES) }));
  const contents = copies.flatMap(({ read }) => (read.kind === "read" ? [read.bytes] : []));
  const right = hash === undefined ? undefined : contents.find((bytes) => sha256(bytes) === hash);
  const findings = copies.flatMap(({ file, read }) => {
    if (read.kind === "absent") return [];
    const path = shownPath(store, file);
    const changed = `${path} no longer matches the ledger's hash`;
    if (right && read.kind === "read" && !right.equals(read.bytes)) {
      const what = `restores it, and keeps the changed file in ${setAsideFolder(store)}`;
      return [mendableFault("record_changed", changed, what, () => restoreCopy(store, file, read.bytes, right))];
    }
    const parsed = read.kind === "read" ? parseRecord(read.bytes) : read;
    if (parsed.kind !== "record") {
      const move = `mend it, or move it out of ${shownPath(store, dirname(file))}`;
      const remedy = parsed.why.includes("newer") ? "upgrade Majordomus" : move;
      return [fault("record_unreadable", `${path} is unreadable: ${parsed.why}`, remedy)];
    }
    const remedy = "no copy is as it was written: restore it from a backup, or remove it with `majordomus forget`";
    return hash !== undefined && !right ? [fault("record_changed", changed, remedy)] : [];
  });
  if (findings.length > 0 || contents.every((bytes) => contents[0]?.equals(bytes))) return findings;
  const message = `${files.map((file) => shownPath(store, file)).join(" and ")} differ, and no ledger says which is right`;
  return [fault("record_changed", message, "compare them, and copy the right one over the other")];
}

function restoreCopy(store: Store, file: string, changed: Buffer, right: Buffer): void {
  // A `forget` may have removed the record since it was read.
  if (!existsSync(file)) return;
  // This also refuses a folder that a symbolic link leads out of the vault.
  for (const folder of [dirname(file), setAsideFolder(store)]) ensureFolder(store, folder);
  replaceFile(store, join(setAsideFolder(store), `${sha256(changed).slice(0, 8)}-${basename(file)}`), changed);
  replaceFile(store, file, right);
}

/** The vault has every record of every worktree. */
function checkVault(examined: Examined): Finding[] {
  // A write fills the worktree's store and then the vault, under its lock. Looking in that order misses none.
  const listed = examined.worktrees.map((store) => ({ store, folders: readWorktreeFolders(store) }));
  const idle = listed.filter(({ store }) => !isLocked(store) || isHolderGone(lockPath(store)));
  const inVault = new Set(readVaultFolders(examined.store).flatMap(({ names }) => names));
  const forgotten = forgottenIds(examined.store);
  const isMissing = (name: string): boolean => !inVault.has(name) && !forgotten.has(idOfName(name));
  return idle.flatMap(({ store, folders }) => {
    const missing = folders
      .flatMap(({ path, names }) => names.filter(isMissing).map((name) => join(path, name)))
      .filter((file) => readRecordFile(file).kind === "record");
    if (missing.length === 0) return [];
    const examples = missing.slice(-3).map((file) => shownPath(examined.store, file));
    const message = `${counted(missing.length, "record")} missing from the vault would not survive \`git clean\`: ${firstNames(examples, 3, missing.length)}`;
    return [mendableFault("not_in_vault", message, "copies them in", () => void catchUpVault(readCatalog(store)))];
  });
}

/** No copy of a forgotten record is left. `doctor` removes no record, so this one is not mended. */
function checkForgotten({ store, worktrees }: Examined): Finding[] {
  const left = copiesOf(store, worktrees, forgottenIds(store));
  // `forget` holds no lock, so one that has only just begun is given a moment to finish.
  const isFresh = (file: string): boolean => Date.now() - (forgottenAt(store, basename(file)) ?? 0) < FORGET_MS;
  if (left.some(isFresh)) sleepSync(FORGET_MS);
  const remedy = "`majordomus forget` with that path removes it";
  return left
    .filter((file) => lstatSync(file, { throwIfNoEntry: false }))
    .map((file) => fault("forgotten_copy", `${shownPath(store, file)} is a copy of a forgotten record`, remedy));
}

async function checkPolicy({ store }: Workspace): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    await loadPolicy({ ...store, warn: (message) => findings.push(remark("policy_key", message, "correct the key")) });
    return findings;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return [fault("bad_policy", error.message, error.hint)];
  }
}

function checkTask({ store }: Workspace): Finding[] {
  const reading = readTask(store);
  if (reading.kind !== "unreadable") return [];
  const message = `${shownPath(store, store.task)} is unreadable: ${reading.why}`;
  const remedy = reading.isSystemFailure
    ? "make it readable, or move it away"
    : "mend it, or begin anew with `majordomus start`, which archives it";
  return [fault("task_unreadable", message, remedy)];
}

function checkIgnored({ store, checkout }: Workspace): Finding[] {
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

function checkLeftovers({ store }: Workspace): Finding[] {
  const found = (code: string, path: string, fact: string, what: string, mend: Finding["mend"]): Finding =>
    mendableFault(code, `${shownPath(store, path)} ${fact}`, what, mend);
  const drafts = [...draftFolders(store, [store]), dirname(store.policy)]
    .flatMap((folder) => abandonedDrafts(folder, listFolder(folder)))
    // A writer may have finished, and ended, since the listing.
    .filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  // Any write does both: it takes over a dead writer's lock, and finishes what that one began.
  const write = (): Promise<void> => writeToStore(store, () => undefined);
  // Twice, since a holder that ends well between the listing and the look at its process seems killed.
  const lock = lockPath(store);
  const isAbandoned = isHolderGone(lock) && isHolderGone(lock);
  // In this order, so that a write that is under way is never taken for an unfinished one.
  const pending = pendingFiles(store);
  const unfinished = isAbandoned || !isLocked(store) ? pending.filter((file) => existsSync(file)) : [];
  return [
    ...drafts.map((path) => found("leftover", path, "was left by a killed writer", "removes it", () => discard(path))),
    ...(isAbandoned ? [found("leftover", lock, "is held by a killed writer", "frees it", write)] : []),
    ...unfinished.map((file) => found("unfinished_write", file, "marks an unfinished write", "finishes it", write)),
  ];
}

// The checks of what is stored: records are whole, private, in the vault, gone when forgotten, and no write unfinished.
import { appendFileSync, chmodSync, existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { counted, firstNames } from "../../base/text";
import { sleepSync } from "../../base/time";
import { sha256 } from "../../base/world";
import { isIgnored } from "../../git/status";
import { catchUpVault, readCatalog, readRecordFile } from "../../store/catalog";
import { linesFromEnd, recordNamedIn } from "../../store/ledger";
import { loadPolicy } from "../../store/policy-file";
import { idOfName, MAX_RECORD_BYTES, parseRecord } from "../../store/record";
import { copiesOf, draftFolders, setAsideFolder } from "../../store/remove";
import { readTask } from "../../store/task";
import { forgottenAt, forgottenIds, namesOutside, readVaultFolders, readWorktreeFolders } from "../../store/vault";
import { realPath, shownPath, type Store } from "../../store/workspace";
import { ensureFolder, FOLDER_MODE, replaceFile } from "../../store/write-files";
import { pendingFiles, prepareStore, writeToStore } from "../../store/writing";
import { abandonedDrafts, discard, FILE_MODE, listFolder, modifiedAt, readPlainFile } from "../../system/files";
import { isHolderGone } from "../../system/lock";
import { HAS_FILE_MODES } from "../../system/process";
import { fault, faultOf, mendableFault, remark, type Check, type Examined, type Finding } from "./finding";

const FORGET_MS = 1000;

/** In the order in which they can be mended: a file must be right before it is copied. */
export const STORE_CHECKS: Check[] = [
  checkPolicy,
  checkPrivate,
  checkIgnored,
  checkLeftovers,
  ({ store }) => faultIfThrows("task_unreadable", () => readTask(store)),
  checkCopies,
  checkVault,
  checkForgotten,
];

function faultIfThrows(code: string, read: () => unknown): Finding[] {
  try {
    read();
    return [];
  } catch (error) {
    return [faultOf(code, error)];
  }
}

function checkPolicy({ store }: Examined): Finding[] {
  const notes: Finding[] = [];
  const warn = (message: string): number => notes.push(remark("policy_key", message, "correct the key"));
  return [...faultIfThrows("bad_policy", () => loadPolicy({ ...store, warn })), ...notes];
}

/** No other user can read a record. A private vault shields all that is in it; the store's folders may be open. */
function checkPrivate({ store }: Examined): Finding[] {
  const records = readWorktreeFolders(store).flatMap(({ path, names }) => names.map((name) => join(path, name)));
  const open = [store.vault, ...records].filter((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return (path === store.vault ? stats?.isDirectory() : stats?.isFile()) && (stats?.mode ?? 0) & 0o077;
  });
  if (!HAS_FILE_MODES || open.length === 0) return [];
  const names = open.map((path) => shownPath(store, path));
  const close = (): void => open.forEach((path) => chmodSync(path, path === store.vault ? FOLDER_MODE : FILE_MODE));
  return [mendableFault("wrong_mode", `other users may read ${firstNames(names, 3)}`, "makes that private", close)];
}

function checkIgnored({ store, checkout }: Examined): Finding[] {
  // Git does not look through a link, and judges the folder where it really lies.
  const samples = [store.task, store.ledger, join(store.handovers, "any.md"), join(store.closings, "any.md")];
  const isHidden = (): boolean =>
    samples.every((path) => {
      const folder = realPath(dirname(path));
      return folder === undefined || isIgnored(checkout.git, relative(store.root, join(folder, basename(path))));
    });
  const hide = (): void => {
    prepareStore(store);
    if (!isHidden()) appendFileSync(join(store.local, ".gitignore"), "\n*\n");
  };
  const message = ".ai/local is not ignored, so `git add` would stage records";
  return isHidden() ? [] : [mendableFault("not_ignored", message, "puts `*` in .ai/local/.gitignore", hide)];
}

function checkLeftovers({ store }: Examined): Finding[] {
  const found = (code: string, path: string, fact: string, mend: Finding["mend"]): Finding[] =>
    // A writer may have finished, and ended, since the listing.
    modifiedAt(path) === undefined
      ? []
      : [mendableFault(code, `${shownPath(store, path)} ${fact}`, "clears it up", mend)];
  // Any write takes over a dead writer's lock, and finishes what that one began.
  const write = (): Promise<void> => writeToStore(store, () => undefined);
  const drafts = [...draftFolders(store, [store]), dirname(store.policy)].flatMap((folder) => abandonedDrafts(folder));
  const killed = isHolderGone(store.lock) && !isBeingWritten(store) ? [store.lock] : [];
  // In this order, so that a write that is under way is never taken for an unfinished one.
  const unfinished = pendingFiles(store).filter(() => !isBeingWritten(store));
  return [
    ...drafts.flatMap((path) => found("leftover", path, "was left by a killed writer", () => discard(path))),
    ...killed.flatMap((lock) => found("leftover", lock, "is held by a killed writer", write)),
    ...unfinished.flatMap((file) => found("unfinished_write", file, "marks an unfinished write", write)),
  ];
}

function isBeingWritten({ lock }: Store): boolean {
  return listFolder(lock).length > 0 && !isHolderGone(lock);
}

/** The copies of one record, and the ledger's hash of it. */
interface Held {
  files: string[];
  hash?: string;
}

/** Every copy of every record, in each worktree and the vault, is readable and is what was written. */
function checkCopies({ store, worktrees }: Examined): Finding[] {
  const forgotten = forgottenIds(store);
  const records = new Map<string, Held>();
  for (const { path, names } of [...readVaultFolders(store), ...worktrees.flatMap(readWorktreeFolders)]) {
    for (const name of names.filter((each) => !forgotten.has(idOfName(each))))
      records.set(name, { files: [...(records.get(name)?.files ?? []), join(path, name)] });
  }
  let gone: string | undefined;
  // Only the worktree that wrote a record has its hash.
  const readHashes = (worktree: Store): void => {
    for (const line of linesFromEnd(worktree)) {
      const name = recordNamedIn(line);
      const held = records.get(name ?? "");
      const hash = held && /"sha256": ?"([0-9a-f]{64})"/.exec(line)?.[1];
      // Copied, since a part of a string keeps the whole in memory.
      if (hash) held.hash = Buffer.from(hash).toString();
      if (held || !name || gone || forgotten.has(idOfName(name))) continue;
      // It may have been written since the folders were listed.
      if (![worktree.handovers, worktree.closings].some((folder) => existsSync(join(folder, name)))) gone = name;
    }
  };
  const ofLedgers = worktrees.flatMap((worktree) => faultIfThrows("ledger_unreadable", () => readHashes(worktree)));
  const findings = [...Array.from(records.values()).flatMap((held) => checkRecord(store, held)), ...ofLedgers];
  if (gone === undefined) return findings;
  const message = `the ledger names records that are neither here nor forgotten, the latest being ${gone}`;
  return [...findings, remark("record_gone", message, "unless you removed them, restore them from a backup")];
}

/** Only the ledger's hash says which copy is right. Without one, copies that differ are left for the user to compare. */
function checkRecord(store: Store, { files, hash }: Held): Finding[] {
  const copies = files.map((file) => ({ file, read: readPlainFile(file, MAX_RECORD_BYTES) }));
  const contents = copies.flatMap(({ read }) => (read.kind === "read" ? [read.bytes] : []));
  const right = hash === undefined ? undefined : contents.find((bytes) => sha256(bytes) === hash);
  const findings = copies.flatMap(({ file, read }) => {
    if (right && read.kind === "read" && !right.equals(read.bytes)) {
      const what = `restores it, and keeps the changed file in ${setAsideFolder(store)}`;
      const message = `${shownPath(store, file)} no longer matches the ledger's hash`;
      return mendableFault("record_changed", message, what, () => restoreCopy(store, file, read.bytes, right));
    }
    const parsed = read.kind === "read" ? parseRecord(read.bytes) : read;
    if (parsed.kind !== "unreadable") return [];
    const remedy = parsed.why.includes("newer") ? "upgrade Majordomus" : "mend it, or move it out of that folder";
    return fault("record_unreadable", `${shownPath(store, file)} is unreadable: ${parsed.why}`, remedy);
  });
  const model = hash === undefined ? contents[0] : right;
  if (findings.length > 0 || contents.every((bytes) => model?.equals(bytes))) return findings;
  const message = `${files.map((file) => shownPath(store, file)).join(" or ")} was changed, and no copy has the ledger's hash`;
  return [fault("record_changed", message, "put the right text in each, or remove it with `majordomus forget`")];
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
function checkVault({ store, worktrees }: Examined): Finding[] {
  // A write fills the worktree's store and then the vault, under its lock. Looking in that order misses none.
  const listed = worktrees.map((holder) => ({ holder, folders: readWorktreeFolders(holder) }));
  const idle = listed.filter(({ holder }) => !isBeingWritten(holder));
  const inVault = readVaultFolders(store);
  return idle.flatMap(({ holder, folders }) => {
    const missing = folders
      .flatMap(({ path, names }) => namesOutside(names, inVault).map((name) => join(path, name)))
      .filter((file) => forgottenAt(store, basename(file)) === undefined && readRecordFile(file).kind === "record")
      .map((file) => shownPath(store, file));
    if (missing.length === 0) return [];
    const message = `${counted(missing.length, "record")} missing from the vault would not survive \`git clean\`: ${firstNames(missing.reverse(), 3)}`;
    return mendableFault("not_in_vault", message, "copies them in", () => catchUpVault(readCatalog(holder)));
  });
}

/** No copy of a forgotten record is left. `doctor` removes no record, so this one is not mended. */
function checkForgotten({ store, worktrees }: Examined): Finding[] {
  const left = copiesOf(store, worktrees, forgottenIds(store));
  // `forget` holds no lock, so one that has only just begun is given a moment to finish.
  if (left.some((file) => Date.now() - (forgottenAt(store, basename(file)) ?? 0) < FORGET_MS)) sleepSync(FORGET_MS);
  const remedy = "`majordomus forget` with that path removes it";
  return left
    .filter((file) => modifiedAt(file) !== undefined)
    .map((file) => fault("forgotten_copy", `${shownPath(store, file)} is a copy of a forgotten record`, remedy));
}

import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { asFailure } from "../../base/errors";
import { counted, firstNames } from "../../base/text";
import { sleepSync } from "../../base/time";
import { sha256 } from "../../base/world";
import { readCatalog, readRecordFile } from "../../store/catalog";
import { catchUpVault } from "../../store/catch-up";
import { shownPath, type Store } from "../../store/layout";
import { linesFromEnd, recordNamedIn } from "../../store/ledger";
import { idOfName, MAX_RECORD_BYTES, parseRecord } from "../../store/record";
import { readRecordFolders, readWorktreeFolders, type RecordFolder } from "../../store/record-folders";
import { copiesOf } from "../../store/remove";
import { forgottenAt, forgottenIds, setAsideFolder } from "../../store/vault";
import { ensureFolder, replaceFile } from "../../store/write-files";
import { isLockAbandoned, isLocked } from "../../store/writing";
import { readPlainFile } from "../../system/files";
import { fault, mendableFault, remark, type Examined, type Finding } from "./finding";

const NEWLINE = 0x0a;
const FORGET_MS = 1000;

interface Copy {
  file: string;
  /** Undefined when the file cannot be read at all. */
  bytes: Buffer | undefined;
  /** Why it is not a record. */
  flaw: string | undefined;
}

/** Every copy of every record, in each worktree and the vault, is readable and is what was written. */
export function checkCopies({ store, worktrees }: Examined): Finding[] {
  const folders = [...vaultFolders(store), ...worktrees.flatMap(readWorktreeFolders)];
  const forgotten = forgottenIds(store);
  const holders = new Map<string, string[]>();
  for (const { path, names } of folders) {
    for (const name of names)
      if (!forgotten.has(idOfName(name))) holders.set(name, [...(holders.get(name) ?? []), path]);
  }
  // Only the worktree that wrote a record has its hash, without which a damaged vault would pass for right.
  const hashes = new Map<string, string | undefined>([...holders.keys()].map((name) => [name, undefined]));
  const ofLedgers = worktrees.flatMap((worktree) => readLedgerHashes(worktree, hashes, forgotten));
  const ofCopies = [...holders.keys()]
    .sort()
    .reverse()
    .flatMap((name) => {
      const copies = (holders.get(name) ?? []).flatMap((folder) => readCopy(join(folder, name)));
      return judgeCopies(store, name, copies, hashes.get(name));
    });
  return [...ofCopies, ...ofLedgers];
}

function vaultFolders(store: Store): RecordFolder[] {
  return readRecordFolders(store).filter(({ origin }) => origin !== undefined);
}

/** Fills in the hashes that this worktree's ledger has, and returns what is amiss with the ledger. */
function readLedgerHashes(store: Store, hashes: Map<string, string | undefined>, forgotten: Set<string>): Finding[] {
  let unheld: string | undefined;
  try {
    for (const line of linesFromEnd(store)) {
      const name = recordNamedIn(line);
      if (name === undefined) continue;
      const hash = hashes.has(name) ? /"sha256": ?"([0-9a-f]{64})"/.exec(line)?.[1] : undefined;
      // Copied, since a part of a string keeps the whole in memory.
      if (hash !== undefined) hashes.set(name, Buffer.from(hash).toString());
      if (unheld !== undefined || hashes.has(name) || forgotten.has(idOfName(name))) continue;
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

function readCopy(file: string): Copy[] {
  const read = readPlainFile(file, MAX_RECORD_BYTES);
  if (read.kind === "absent") return [];
  const parsed = read.kind === "read" ? parseRecord(read.bytes) : read;
  return [
    {
      file,
      bytes: read.kind === "read" ? read.bytes : undefined,
      flaw: parsed.kind === "record" ? undefined : parsed.why,
    },
  ];
}

/** `copies` has the vault's first. The ledger's hash says which is right; without one the vault's is, unless cut short. */
function judgeCopies(store: Store, name: string, copies: Copy[], hash: string | undefined): Finding[] {
  const readable = copies.filter(({ flaw }) => flaw === undefined);
  const isCutShort = (bytes: Buffer): boolean =>
    bytes.at(-1) !== NEWLINE &&
    readable.some(({ bytes: other }) => other && other.length > bytes.length && other.indexOf(bytes) === 0);
  const right = readable.find(
    ({ bytes }) => bytes && (hash === undefined ? !isCutShort(bytes) : sha256(bytes) === hash),
  );
  return copies.flatMap(({ file, bytes, flaw }) => {
    const path = shownPath(store, file);
    if (bytes && right?.bytes?.equals(bytes)) return [];
    if (bytes && right) {
      const message = `${path} no longer matches ${shownPath(store, right.file)}${hash ? " and the ledger's hash" : ""}`;
      const restore = (): void => restoreCopy(store, name, file, right.file);
      return [
        mendableFault(
          "record_changed",
          message,
          `restores it, and keeps the changed file in ${setAsideFolder(store)}`,
          restore,
        ),
      ];
    }
    if (flaw !== undefined) {
      const remedy = flaw.includes("newer")
        ? "upgrade Majordomus"
        : `mend it, or move it out of ${shownPath(store, dirname(file))}`;
      return [fault("record_unreadable", `${path} is unreadable: ${flaw}`, remedy)];
    }
    const remedy = "no copy is as it was written: restore it from a backup, or remove it with `majordomus forget`";
    return [fault("record_changed", `${path} no longer matches the ledger's hash`, remedy)];
  });
}

function restoreCopy(store: Store, name: string, changedFile: string, rightFile: string): void {
  const [changed, right] = [readPlainFile(changedFile, MAX_RECORD_BYTES), readRecordFile(rightFile)];
  if (changed.kind !== "read" || right.kind !== "record") return;
  // This also refuses a folder that a symbolic link leads out of the vault.
  for (const folder of [dirname(changedFile), setAsideFolder(store)]) ensureFolder(store, folder);
  replaceFile(store, join(setAsideFolder(store), `${sha256(changed.bytes).slice(0, 8)}-${name}`), changed.bytes);
  replaceFile(store, changedFile, right.bytes);
}

/** The vault has every record of every worktree. */
export function checkVault(examined: Examined): Finding[] {
  // A write fills the worktree's store and then the vault, under its lock. Looking in that order misses none.
  const listed = examined.worktrees.map((store) => ({ store, folders: readWorktreeFolders(store) }));
  const idle = listed.filter(({ store }) => !isLocked(store) || isLockAbandoned(store));
  const inVault = new Set(vaultFolders(examined.store).flatMap(({ names }) => names));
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
export function checkForgotten({ store, worktrees }: Examined): Finding[] {
  const left = copiesOf(store, worktrees, forgottenIds(store));
  // `forget` holds no lock, so one that has only just begun is given a moment to finish.
  const isFresh = (file: string): boolean => Date.now() - (forgottenAt(store, basename(file)) ?? 0) < FORGET_MS;
  if (left.some(isFresh)) sleepSync(FORGET_MS);
  return left
    .filter((file) => lstatSync(file, { throwIfNoEntry: false }))
    .map((file) =>
      fault(
        "forgotten_copy",
        `${shownPath(store, file)} is a copy of a forgotten record`,
        "`majordomus forget` with that path removes it",
      ),
    );
}

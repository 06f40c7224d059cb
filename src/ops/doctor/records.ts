import { dirname, join } from "node:path";
import { sha256 } from "../../base/sha256";
import { counted } from "../../base/text";
import { idOfName } from "../../record/name";
import { MAX_RECORD_BYTES, parseRecord } from "../../record/read";
import { fileNames, readCatalog } from "../../store/catalog";
import { catchUpVault, unvaultedFiles } from "../../store/catch-up";
import { shownPath, type Store } from "../../store/layout";
import { linesFromEnd, recordNamedIn } from "../../store/ledger";
import { readPlainFile } from "../../store/read-files";
import { readRecordFile } from "../../store/record-file";
import { copiesOf } from "../../store/remove";
import { shelfHolds } from "../../store/shelves";
import { setAsideFolder } from "../../store/vault";
import { ensureFolder, replaceFile } from "../../store/write-files";
import type { Workspace } from "../workspace";
import { worktreeStores } from "../worktree-stores";
import { fault, mendableFault, remark, type Finding } from "./finding";

interface Copy {
  file: string;
  /** Undefined when the file cannot be read at all. */
  bytes: Buffer | undefined;
  /** Why it is not a record. */
  flaw: string | undefined;
}

/** Every copy of every record is readable, and is what was written. */
export function checkCopies({ store }: Workspace): Finding[] {
  const catalog = readCatalog(store);
  const names = new Set([...fileNames(catalog)].filter((name) => !catalog.forgotten.has(idOfName(name))));
  const { hashes, unheld } = readLedgerHashes(store, names, catalog.forgotten);
  const findings = [...names].flatMap((name) => {
    const copies = catalog.shelves
      .filter((shelf) => shelfHolds(shelf, name))
      .flatMap(({ folder }) => readCopy(join(folder, name)));
    return judgeCopies(store, name, copies, hashes.get(name));
  });
  if (unheld === undefined) return findings;
  const message = `the ledger names records that are neither here nor forgotten, the latest being ${unheld}`;
  return [
    ...findings,
    remark("record_gone", message, "if you removed them yourself, nothing; else restore them from a backup"),
  ];
}

function readLedgerHashes(
  store: Store,
  names: Set<string>,
  forgotten: Set<string>,
): { hashes: Map<string, string>; unheld?: string } {
  const hashes = new Map<string, string>();
  let unheld: string | undefined;
  for (const line of linesFromEnd(store)) {
    const name = recordNamedIn(line);
    if (name === undefined) continue;
    const hash = names.has(name) ? /"sha256": ?"([0-9a-f]{64})"/.exec(line)?.[1] : undefined;
    if (hash !== undefined) hashes.set(name, hash);
    if (!names.has(name) && !forgotten.has(idOfName(name))) unheld ??= name;
  }
  return { hashes, unheld };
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

/** `copies` has the vault's first. The ledger's hash says which is right; without one, the vault's is. */
function judgeCopies(store: Store, name: string, copies: Copy[], hash: string | undefined): Finding[] {
  const readable = copies.filter(({ flaw }) => flaw === undefined);
  const right = readable.find(({ bytes }) => bytes && (hash === undefined || sha256(bytes) === hash));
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
  ensureFolder(store, setAsideFolder(store));
  replaceFile(store, join(setAsideFolder(store), `${sha256(changed.bytes).slice(0, 8)}-${name}`), changed.bytes);
  replaceFile(store, changedFile, right.bytes);
}

/** The vault has every record of every worktree. */
export function checkVault(workspace: Workspace): Finding[] {
  return worktreeStores(workspace).flatMap((store) => {
    const catalog = readCatalog(store);
    const missing = unvaultedFiles(catalog).filter(({ file }) => readRecordFile(file).kind === "record");
    if (missing.length === 0) return [];
    const examples = missing.slice(-3).map(({ file }) => shownPath(workspace.store, file));
    const message = `${counted(missing.length, "record")} missing from the vault would not survive \`git clean\`: ${examples.join(", ")}`;
    const more = missing.length > examples.length ? ` and ${missing.length - examples.length} more` : "";
    return [mendableFault("not_in_vault", message + more, "copies them in", () => void catchUpVault(catalog))];
  });
}

/** No copy of a forgotten record is left. `doctor` removes no record, so this one is not mended. */
export function checkForgotten(workspace: Workspace): Finding[] {
  const { store } = workspace;
  return copiesOf(store, worktreeStores(workspace), readCatalog(store).forgotten).map((file) =>
    fault(
      "forgotten_copy",
      `${shownPath(store, file)} is a copy of a forgotten record`,
      "`majordomus forget` with that path removes it",
    ),
  );
}

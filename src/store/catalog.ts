// The one door to the records: those of the vault and of every worktree, as one collection.
// Listing names is cheap and opening files is not, so a file is opened only when a reader gets as far as it.
import { basename, join, relative, resolve, sep } from "node:path";
import { Failure, orElse } from "../base/failure";
import type { Origin, RecordSummary } from "../base/results";
import { firstLines } from "../base/text";
import { remembering } from "../base/world";
import { trackedUnder } from "../git/status";
import { holdsBytes, listFolder, readPlainFile, readText, withSlashes, type Unreadable } from "../system/files";
import { namedInLedger } from "./ledger";
import { findNoteStart, idOfName, isRecordName, MAX_RECORD_BYTES, parseRecord, type ParsedRecord } from "./record";
import {
  folderHolds,
  forgottenIds,
  namesOutside,
  putInVault,
  readVaultFolders,
  readWorktreeFolders,
  vaultFolder,
  type RecordFolder,
  type VaultItem,
} from "./vault";
import { otherStores, realPath, shownPath, STORE_PATHS, type Store } from "./workspace";

export interface Catalog {
  store: Store;
  folders: RecordFolder[];
  forgotten: Set<string>;
  /** Whether git tracks a file of this name in a store, so that it may have come with a clone or a pull. */
  isCommitted: (name: string) => boolean;
  /** Of a file that the vault does not know, by its name and its header's `repository_id`. */
  originOf: (name: string, repository: string) => "written" | "copied";
}

/** A record that this repository holds, with what only the store knows about it. */
export interface StoredRecord extends Pick<ParsedRecord, "header" | "createdAt"> {
  id: string;
  origin: Origin;
  teammate: string | undefined;
  /** The copy that was read: the vault's, if it has a readable one. */
  file: string;
  /** The copy in this worktree's store. */
  worktreeFile: string | undefined;
}

type RecordFile = ParsedRecord & { bytes: Buffer };

export function readCatalog(store: Store): Catalog {
  const near = [...readVaultFolders(store), ...readWorktreeFolders(store)];
  const others = storesWithStrays(store, near);
  const strays = others.flatMap((holder) =>
    readWorktreeFolders(holder).map((folder) => ({ ...folder, holder, names: namesOutside(folder.names, near) })),
  );
  const namedBy = remembering(namedInLedger);
  let committed: Set<string> | undefined;
  const isCommitted = (name: string): boolean =>
    (committed ??= new Set([store, ...others].flatMap((holder) => committedNames(store, holder)))).has(name);
  const originOf: Catalog["originOf"] = (name, repository) => {
    // A ledger vouches for a record when the repository has moved.
    const seemsOwn = repository === store.commonDir || [store, ...others].some((holder) => namedBy(holder).has(name));
    // Whoever commits a record can forge both its header and a ledger, so one that git tracks is never the user's own.
    return seemsOwn && !isCommitted(name) ? "written" : "copied";
  };
  return { store, folders: [...near, ...strays], forgotten: forgottenIds(store), isCommitted, originOf };
}

/** The other worktrees whose records have not all reached the vault. Listing one costs less than making sure of it. */
function storesWithStrays(store: Store, known: readonly RecordFolder[]): Store[] {
  const folders = [STORE_PATHS.handovers, STORE_PATHS.closings];
  const hasStrays = (root: string): boolean =>
    orElse(true, () => folders.some((folder) => namesOutside(listFolder(join(root, folder)), known).length > 0));
  return otherStores(store, hasStrays);
}

/** The names of the files that git tracks in the store of a worktree of the first store's repository. */
function committedNames({ checkout }: Store, { root, state }: Store): string[] {
  const folder = withSlashes(relative(root, realPath(state) ?? state));
  const paths = checkout ? trackedUnder({ ...checkout.git, cwd: root }, [`:(icase,literal)${folder}`]) : [];
  return paths.map((path) => basename(path));
}

/** Every file name in these folders once, sorted. */
export function fileNames({ folders }: Pick<Catalog, "folders">): string[] {
  const added = folders.map(({ names }, at) => namesOutside(names, folders.slice(0, at)));
  return ([] as string[]).concat(...added).sort();
}

/** Whether the folder is in the store of the worktree that the command runs in. */
function isOwnFolder({ origin, holder }: RecordFolder): boolean {
  return !origin && !holder;
}

/** Reads the first readable copy. Warns of each copy before it that is not a record. */
export function openRecord(catalog: Catalog, name: string): { record: StoredRecord; content: RecordFile } | undefined {
  const { store, forgotten, originOf } = catalog;
  const id = idOfName(name);
  const folders = forgotten.has(id) ? [] : catalog.folders.filter((folder) => folderHolds(folder, name));
  const own = folders.find(isOwnFolder);
  for (const { path } of folders) {
    const file = path + sep + name;
    const content = readRecordFile(file);
    if (content.kind === "unreadable") store.warn(`skipped ${shownPath(store, file)}: ${content.why}`);
    if (content.kind !== "record") continue;
    const { header, createdAt } = content;
    const { origin = originOf(name, header.repository_id), teammate } = folders[0] ?? {};
    const worktreeFile = own && own.path + sep + name;
    return { record: { id, header, createdAt, origin, teammate, file, worktreeFile }, content };
  }
  return undefined;
}

export function readRecordFile(path: string): RecordFile | { kind: "absent" } | Unreadable {
  const file = readPlainFile(path, MAX_RECORD_BYTES);
  if (file.kind !== "read") return file;
  const parsed = parseRecord(file.bytes);
  return parsed.kind === "record" ? { ...parsed, bytes: file.bytes } : parsed;
}

/** The note alone, with no reading of the header. Undefined when no copy can be read. */
export function readNote({ folders }: Catalog, name: string): string | undefined {
  for (const folder of folders) {
    const record = folderHolds(folder, name) ? readText(folder.path + sep + name) : "";
    const start = findNoteStart(record);
    if (start !== undefined) return record.slice(start);
  }
  return undefined;
}

/**
 * Where the worktree that wrote a record lies now. When a repository moves, or is seen from a container, a worktree
 * keeps its place beside the git directory.
 */
export function worktreeOf({ commonDir }: Store, repository: string, worktree: string): string {
  return repository === commonDir ? worktree : resolve(commonDir, relative(repository, worktree));
}

/** The whole record and the path to print for it. Where two copies differ, the vault's is served. */
export function serveRecord(
  store: Store,
  { id, header, origin, teammate, file, worktreeFile = file }: StoredRecord,
): { summary: Omit<RecordSummary, "thread">; bytes: Buffer; note: string } {
  const read = readRecordFile(file);
  if (read.kind !== "record") {
    throw new Failure("system", `${id} was removed or damaged while it was being read`, { hint: "try again" });
  }
  const { bytes, noteStart } = read;
  const isSame = worktreeFile === file || holdsBytes(worktreeFile, bytes);
  const ownPath = shownPath(store, worktreeFile);
  if (!isSame) store.warn(`${ownPath} differs from the vault's copy, which is served; \`majordomus doctor\` says more`);
  const summary = { id, path: isSame ? ownPath : file, origin, ...(teammate !== undefined && { teammate }), ...header };
  return { summary, bytes, note: bytes.toString("utf8", noteStart) };
}

/** The file name of the record that an id, a unique prefix of its random suffix, or a path stands for. */
export function findRecordName(catalog: Catalog, reference: string, marked = catalog.forgotten): string {
  const wanted = idOfName(basename(reference));
  const isExact = (name: string): boolean => idOfName(name) === wanted;
  const fits = (name: string): boolean =>
    reference !== "" && name.startsWith(reference, name.length - "0123456789abcdef.md".length) && isRecordName(name);
  const known = fileNames(catalog).filter(
    (name) => (isExact(name) || fits(name)) && !catalog.forgotten.has(idOfName(name)),
  );
  const found = known.findLast(isExact) ?? (known.length === 1 ? known[0] : undefined);
  if (found !== undefined) return found;
  if (known.length > 1) {
    throw new Failure("ambiguous_id", `${reference} could be any of ${known.length} records`, {
      causes: firstLines(known.reverse().map(idOfName)),
      hint: "give more of the id",
    });
  }
  const wasForgotten = [...marked].some((id) => id === wanted || fits(`${id}.md`));
  const fact = wasForgotten ? `record ${reference} was forgotten` : `no record is named ${reference}`;
  throw new Failure("not_found", fact, { hint: "`majordomus handover --list` lists the records" });
}

/** Copies into the vault what a sandboxed writer or the shell tool could not. */
export function catchUpVault({ store, folders, forgotten, originOf }: Catalog): void {
  const inVault = folders.filter(({ origin }) => origin);
  const missing = folders
    .filter(isOwnFolder)
    .flatMap(({ path, names }) => namesOutside(names, inVault).map((name) => ({ path, name })));
  function* itemsOf(origin: Origin): Generator<VaultItem> {
    for (const { path, name } of missing.filter(({ name }) => !forgotten.has(idOfName(name)))) {
      const file = readRecordFile(join(path, name));
      if (file.kind === "record" && originOf(name, file.header.repository_id) === origin) yield { ...file, name };
    }
  }
  for (const origin of ["written", "copied"] as const) putInVault(store, vaultFolder(store, origin), itemsOf(origin));
}

// The one door to the records: those of the vault and of every worktree, as one collection.
// Listing names is cheap and opening files is not, so a file is opened only when a reader gets as far as it.
import { basename, join, relative, resolve, sep } from "node:path";
import { Failure } from "../base/failure";
import type { RecordSummary } from "../base/results";
import { firstLines } from "../base/text";
import { trackedUnder } from "../git/status";
import { readPlainFile } from "../system/files";
import { ledgerMentions } from "./ledger";
import {
  idOfName,
  MAX_RECORD_BYTES,
  noteOfRecord,
  parseRecord,
  suffixOfId,
  type ParsedRecord,
  type StoredRecord,
} from "./record";
import {
  folderHolds,
  forgottenIds,
  putInVault,
  readStrayFolders,
  readVaultFolders,
  readWorktreeFolders,
  sortedDifference,
  vaultFolder,
  type RecordFolder,
  type VaultItem,
} from "./vault";
import { realPath, shownPath, type Store } from "./workspace";

export interface Catalog {
  store: Store;
  folders: RecordFolder[];
  forgotten: Set<string>;
  /** Whether git tracks a file of this name in a store, so that it may have come with a clone or a pull. */
  isCommitted: (name: string) => boolean;
  /** Of a file that the vault does not know, by its name and its header's `repository_id`. */
  originOf: (name: string, repository: string) => "written" | "copied";
}

export function readCatalog(store: Store): Catalog {
  const near = [...readVaultFolders(store), ...readWorktreeFolders(store)];
  const strays = readStrayFolders(store, near);
  const own = ledgerMentions(store);
  const others = strays.map((folder) => ({ folder, mentions: ledgerMentions(folder.holder ?? store) }));
  const holders = new Set([store, ...strays.flatMap(({ holder }) => holder ?? [])]);
  let committed: Set<string> | undefined;
  const isCommitted = (name: string): boolean =>
    (committed ??= new Set([...holders].flatMap((holder) => committedNames(store, holder)))).has(name);
  const originOf: Catalog["originOf"] = (name, repository) => {
    // A ledger vouches for a record when the repository has moved.
    const seemsOwn =
      repository === store.commonDir ||
      own(name) ||
      others.some(({ folder, mentions }) => folderHolds(folder, name) && mentions(name));
    // Whoever commits a record can forge both its header and a ledger, so one that git tracks is never the user's own.
    return seemsOwn && !isCommitted(name) ? "written" : "copied";
  };
  return { store, folders: [...near, ...strays], forgotten: forgottenIds(store), isCommitted, originOf };
}

/** The names of the files that git tracks in the store of `holder`, which is a worktree of `store`'s repository. */
function committedNames({ checkout }: Store, { root, state }: Store): string[] {
  const folder = relative(root, realPath(state) ?? state).replaceAll(sep, "/");
  const paths = checkout ? trackedUnder({ ...checkout.git, cwd: root }, [`:(icase,literal)${folder}`]) : [];
  return paths.map((path) => basename(path));
}

/** Every file name in these folders once, sorted. */
export function fileNames({ folders }: Pick<Catalog, "folders">): string[] {
  // A worktree's store mostly repeats the vault's first folder.
  return folders.reduce((all: string[], { names }) => {
    const more = sortedDifference(names, all);
    return more.length === 0 ? all : all.length === 0 ? more : all.concat(more).sort();
  }, []);
}

/** Reads the first readable copy. Warns of each copy before it that is not a record. */
export function openRecord(catalog: Catalog, name: string): { record: StoredRecord; content: RecordFile } | undefined {
  const { store } = catalog;
  const id = idOfName(name);
  if (catalog.forgotten.has(id)) return undefined;
  const folders = catalog.folders.filter((folder) => folderHolds(folder, name));
  const worktreeFolder = folders.find(({ origin, holder }) => origin === undefined && !holder);
  for (const folder of folders) {
    const file = folder.path + sep + name;
    const content = readRecordFile(file);
    if (content.kind === "unreadable") store.warn(`skipped ${shownPath(store, file)}: ${content.why}`);
    if (content.kind !== "record") continue;

    const { header, createdAt } = content;
    const origin = folders[0]?.origin ?? catalog.originOf(name, header.repository_id);
    const record: StoredRecord = {
      id,
      header,
      createdAt,
      origin,
      teammate: folders[0]?.teammate,
      file,
      worktreeFile: worktreeFolder && worktreeFolder.path + sep + name,
    };
    return { record, content };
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

/** The note alone, with no comparing of copies. Undefined when it cannot be read. */
export function readNoteBytes(catalog: Catalog, name: string): Buffer | undefined {
  const folder = catalog.folders.find((each) => folderHolds(each, name));
  const file = folder && readPlainFile(folder.path + sep + name, MAX_RECORD_BYTES);
  const note = file?.kind === "read" ? noteOfRecord(file.bytes) : undefined;
  const other = note ? undefined : openRecord(catalog, name)?.content;
  return note ?? other?.bytes.subarray(other.noteStart);
}

export type RecordFile = ParsedRecord & { bytes: Buffer };

export function readRecordFile(path: string): RecordFile | { kind: "absent" } | { kind: "unreadable"; why: string } {
  const file = readPlainFile(path, MAX_RECORD_BYTES);
  if (file.kind !== "read") return file;
  const parsed = parseRecord(file.bytes);
  return parsed.kind === "record" ? { ...parsed, bytes: file.bytes } : parsed;
}

export interface ServedRecord {
  summary: Omit<RecordSummary, "thread">;
  bytes: Buffer;
  note: string;
}

/** The whole record and the path to print for it. Where two copies differ, the vault's is served. */
export function serveRecord(store: Store, record: StoredRecord): ServedRecord {
  const { id, file, worktreeFile, origin, teammate } = record;
  const read = readRecordFile(file);
  if (read.kind !== "record") {
    throw new Failure("system", `${shownPath(store, file)} was removed or damaged while it was being read`, {
      hint: "try again",
    });
  }
  const path = worktreeFile !== undefined && isSameCopy(store, record, worktreeFile, read.bytes) ? worktreeFile : file;
  return {
    summary: {
      id,
      path: shownPath(store, path),
      origin,
      ...(teammate !== undefined && { teammate }),
      ...record.header,
    },
    bytes: read.bytes,
    note: read.bytes.toString("utf8", read.noteStart),
  };
}

function isSameCopy(store: Store, record: StoredRecord, worktreeFile: string, served: Buffer): boolean {
  if (worktreeFile === record.file) return true;
  const copy = readPlainFile(worktreeFile, MAX_RECORD_BYTES);
  if (copy.kind === "read" && copy.bytes.equals(served)) return true;
  if (copy.kind !== "absent") {
    const path = shownPath(store, worktreeFile);
    store.warn(`${path} differs from the vault's copy, which is served; \`majordomus doctor\` says more`);
  }
  return false;
}

/** The file name of the record that an id, a unique prefix of its random suffix, or a path stands for. */
export function findRecordName(catalog: Catalog, reference: string, marked = catalog.forgotten): string {
  const wanted = idOfName(basename(reference));
  const isPrefix = wanted !== "" && wanted === reference;
  const known = fileNames(catalog)
    .toReversed()
    .filter((name) => !catalog.forgotten.has(idOfName(name)));
  const exact = known.find((name) => idOfName(name) === wanted);
  if (exact !== undefined) return exact;

  const [first, ...others] = isPrefix ? known.filter((name) => name.endsWith(".md") && hasSuffix(name, wanted)) : [];
  if (first === undefined) {
    const wasForgotten = [...marked].some((id) => id === wanted || (isPrefix && hasSuffix(id, wanted)));
    const fact = wasForgotten ? `record ${reference} was forgotten` : `no record is named ${reference}`;
    throw new Failure("not_found", fact, { hint: "`majordomus handover --list` lists the records" });
  }
  if (others.length === 0) return first;
  const candidates = [first, ...others].map(idOfName);
  throw new Failure("ambiguous_id", `${reference} could be any of ${candidates.length} records`, {
    causes: firstLines(candidates),
    hint: "give more of the id",
  });
}

function hasSuffix(name: string, prefix: string): boolean {
  const id = idOfName(name);
  return suffixOfId(id) !== id && suffixOfId(id).startsWith(prefix);
}

/** Copies into the vault what a sandboxed writer or the shell tool could not. Returns how many records that was. */
export function catchUpVault({ store, folders, forgotten, originOf }: Catalog): number {
  const inVault = folders.filter(({ origin }) => origin !== undefined);
  function* missing(origin: "written" | "copied"): Generator<VaultItem> {
    for (const { path, names } of folders.filter((folder) => folder.origin === undefined && !folder.holder)) {
      for (const name of inVault.reduce((left, folder) => sortedDifference(left, folder.names), names)) {
        const file = forgotten.has(idOfName(name)) ? undefined : readRecordFile(join(path, name));
        if (file?.kind === "record" && originOf(name, file.header.repository_id) === origin)
          yield { name, bytes: file.bytes };
      }
    }
  }
  const origins = ["written", "copied"] as const;
  return origins.flatMap((origin) => putInVault(store, vaultFolder(store, origin), missing(origin))).length;
}

// The one door to the records: those of the vault and of every worktree, as one collection.
// Listing names is cheap and opening files is not,
// so a file is opened only when a reader gets as far as it.
import { relative, resolve, sep } from "node:path";
import type { RecordHeader } from "../base/results";
import { idOfName } from "../record/name";
import { MAX_RECORD_BYTES, noteOfRecord } from "../record/read";
import type { StoredRecord } from "../record/stored";
import { readPlainFile } from "../system/files";
import { shownPath, type Store } from "./layout";
import { ledgerMentions } from "./ledger";
import { readRecordFile, type RecordFile } from "./record-file";
import {
  folderHolds,
  readRecordFolders,
  readStrayFolders,
  sortedDifference,
  type RecordFolder,
} from "./record-folders";
import { forgottenIds, takenOverIds } from "./vault";

export interface Catalog {
  store: Store;
  folders: RecordFolder[];
  forgotten: Set<string>;
  ledgerMentions: (name: string) => boolean;
}

export interface OpenedRecord {
  record: StoredRecord;
  content: RecordFile;
}

export function readCatalog(store: Store): Catalog {
  const near = readRecordFolders(store);
  const strays = readStrayFolders(store, near);
  const own = ledgerMentions(store);
  const others = strays.map((folder) => ({ folder, mentions: ledgerMentions(folder.holder ?? store) }));
  return {
    store,
    folders: [...near, ...strays],
    forgotten: forgottenIds(store),
    ledgerMentions: (name) =>
      own(name) || others.some(({ folder, mentions }) => folderHolds(folder, name) && mentions(name)),
  };
}

/** Every file name in these folders once, sorted. */
export function fileNames({ folders }: Pick<Catalog, "folders">): string[] {
  // A worktree's store mostly repeats the vault's first folder.
  return folders.reduce((all: string[], { names }) => {
    const more = sortedDifference(names, all);
    return more.length === 0 ? all : all.length === 0 ? more : all.concat(more).sort();
  }, []);
}

/** The names of the user's own records, sorted. A teammate's count once they were taken over. */
export function ownNames({ store, folders, forgotten }: Catalog): string[] {
  const theirs = folders.filter(({ origin }) => origin === "teammate");
  const takenOver = theirs.length > 0 ? takenOverIds(store) : undefined;
  const names = fileNames({
    folders: folders.map((folder) =>
      theirs.includes(folder)
        ? { ...folder, names: folder.names.filter((name) => takenOver?.has(idOfName(name))) }
        : folder,
    ),
  });
  return forgotten.size === 0 ? names : names.filter((name) => !forgotten.has(idOfName(name)));
}

/** Reads the first readable copy. Warns of each copy before it that is not a record. */
export function openRecord(catalog: Catalog, name: string): OpenedRecord | undefined {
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
    const origin = folders[0]?.origin ?? originOfWorktreeFile(catalog, name, header);
    const record: StoredRecord = {
      id,
      header,
      createdAt,
      origin,
      teammate: folders[0]?.teammate,
      writtenInThisWorktree:
        origin === "written" &&
        (worktreeOf(store, header.repository_id, header.worktree) === store.root ||
          (worktreeFolder !== undefined && catalog.ledgerMentions(name))),
      file,
      worktreeFile: worktreeFolder && worktreeFolder.path + sep + name,
    };
    return { record, content };
  }
  return undefined;
}

/** For a file that the vault does not know. The ledger vouches for it when the repository has moved. */
export function originOfWorktreeFile(catalog: Catalog, name: string, header: RecordHeader): "written" | "copied" {
  return header.repository_id === catalog.store.commonDir || catalog.ledgerMentions(name) ? "written" : "copied";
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

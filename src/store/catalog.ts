// The one door to the records: those of the vault and of every worktree, as one collection.
// Listing names is cheap and opening files is not,
// so a file is opened only when a reader gets as far as it.
import { relative, sep } from "node:path";
import type { RecordHeader } from "../base/results";
import { byBranchOrder, type StoredRecord } from "../record/stored";
import { idOfName, isRecordName, namesOfBranches, stampOfName, stampOfTime } from "../record/name";
import { shownPath, type Store } from "./layout";
import { ledgerMentions } from "./ledger";
import { readRecordFile, type RecordFile } from "./record-file";
import { readRecordFolders, readStrayFolders, folderHolds, type RecordFolder } from "./record-folders";
import { forgottenIds } from "./vault";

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

/** Every file name once, the greatest first. */
export function* fileNames({ folders }: Pick<Catalog, "folders">): Generator<string, void> {
  const cursors = folders.filter(({ names }) => names.length > 0).map(({ names }) => ({ names, at: names.length - 1 }));
  for (;;) {
    let greatest = "";
    for (const { names, at } of cursors) {
      const name = at < 0 ? "" : (names[at] ?? "");
      if (name > greatest) greatest = name;
    }
    if (greatest === "") return;
    for (const cursor of cursors) if (cursor.at >= 0 && cursor.names[cursor.at] === greatest) cursor.at--;
    yield greatest;
  }
}

/** Every record, in no order to rely on. */
export function* allRecords(catalog: Catalog): Generator<OpenedRecord, void> {
  for (const name of fileNames(catalog)) {
    const opened = openRecord(catalog, name);
    if (opened) yield opened;
  }
}

/** The records whose header names one of these branches, newest first. */
export function* recordsOfBranches(catalog: Catalog, branches: readonly string[]): Generator<StoredRecord, void> {
  const open = (name: string): StoredRecord[] => {
    const record = openRecord(catalog, name)?.record;
    return record && branches.includes(record.header.branch) ? [record] : [];
  };
  // A name of another form tells nothing, so those files are opened first.
  const oddNames = oddNamesOn(catalog.folders);
  const waiting = [...oddNames].flatMap(open).sort(byBranchOrder);
  const couldBeOfBranch = namesOfBranches(branches);
  for (const name of fileNames(catalog)) {
    if (!couldBeOfBranch(name) || oddNames.has(name)) continue;
    // Records with one stamp wait for each other, because their headers decide their order.
    while (waiting[0] && waiting[0].stamp > stampOfName(name)) yield waiting.shift() as StoredRecord;
    waiting.push(...open(name));
    waiting.sort(byBranchOrder);
  }
  yield* waiting;
}

function oddNamesOn(folders: readonly RecordFolder[]): Set<string> {
  // A worktree's store mostly repeats the vault's first folder, and comparing a name is cheaper than matching it.
  const first = folders[0]?.names ?? [];
  const isOdd = (name: string, index: number, names: string[]): boolean =>
    (names === first || name !== first[index]) && !isRecordName(name);
  return new Set(folders.flatMap(({ names }) => names.filter(isOdd)));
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
      stamp: isRecordName(name) ? stampOfName(name) : stampOfTime(createdAt),
      origin,
      teammate: folders[0]?.teammate,
      writtenInThisWorktree:
        origin === "written" &&
        (namesThisWorktree(store, header) || (worktreeFolder !== undefined && catalog.ledgerMentions(name))),
      storedAt: content.modifiedAt,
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

function namesThisWorktree(store: Store, header: RecordHeader): boolean {
  if (header.repository_id === store.commonDir) return header.worktree === store.root;
  // The repository was moved, or is seen from a container: a worktree keeps its place beside the git directory.
  return relative(header.repository_id, header.worktree) === relative(store.commonDir, store.root);
}

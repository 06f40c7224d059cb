import { join } from "node:path";
import { orElse } from "../base/failure";
import type { Origin, RecordHeader } from "../base/results";
import { compareText } from "../base/text";
import { remembering } from "../base/world";
import { readJsonFile } from "../system/files";
import { fileNames, openRecord, readCatalog, type Catalog, type StoredRecord } from "./catalog";
import { branchKey, idOfName, isClosing, isRecordName, stampOf, stampOfName } from "./record";
import { indexFolder, namesOutside, replaceInGitDirectory, sortedPosition, type RecordFolder } from "./vault";
import type { Store } from "./workspace";

type CopiedKey = "branch" | "conversation" | "subfolder" | "change" | "worktree" | "agent" | "replaces";

/** What a header says of where its record belongs. Records in a row mostly share it. */
export interface ShortHeader extends Pick<RecordHeader, CopiedKey> {
  branchStart?: string;
  /** The id of the first record that its `thread`, or else its `previous`, leads back to. */
  chain: string;
  /** No record of the chain names a thread that began with it, so it is part of its branch's. */
  isLoose?: boolean;
  /** Its header has no `thread`: the first release or the shell tool wrote it. */
  isThreadless?: boolean;
  /** What a closing record ends. */
  ends?: "thread" | "branch";
  repository: string;
}

/** A record as far as it is known without opening it. */
export interface RecordEntry {
  name: string;
  /** Its place in the list. On one branch, and in one thread, the greater is the newer. */
  position: number;
  createdAt: number;
  header: ShortHeader;
  origin: Origin;
  teammate: string | undefined;
}

export interface RecordList {
  /** Oldest first. */
  entries: RecordEntry[];
  /** Those that no other record continues. */
  tips: RecordEntry[];
  named: (name: string) => RecordEntry | undefined;
  /** Reads its header, once. Undefined when it has just gone, or was damaged. */
  open: (entry: RecordEntry) => StoredRecord | undefined;
}

// Threads are found from the headers of all records, and opening 10,000 files takes five times as long as a command may.
// A record never changes, so what its header says is kept in an index. That is used only while the names that it
// covers are exactly the first of those on disk, so it cannot go stale, and it is safe to delete.

interface Index {
  schema_version: number;
  /** Joined by slashes. */
  names: string;
  headers: ShortHeader[];
  /** For each name, the place of its header; -1 for a file that is no record. */
  rows: number[];
  times: number[];
  /** The places of the names that no other record continues. */
  tips: number[];
  /** The order of the names is not that of the records. */
  needsSorting?: boolean;
}

const SCHEMA_VERSION = 3;
const MAX_INDEX_BYTES = 256 * 1024 * 1024;
/** How many headers it takes for the index to be written anew. Writers keep it so fresh that a reader need not. */
const MAX_UNINDEXED = { writer: 8, reader: 64 };
/** A name that sorts after this century's stamps, as README.md does, would stand behind each new record. */
const END_OF_INDEX = "21";

/** All records, teammates' too. */
export function listRecords(catalog: Catalog, role: "writer" | "reader"): RecordList {
  const { store, forgotten, folders, originOf } = catalog;
  const open = remembering((name: string) => openRecord(catalog, name)?.record);
  const all = fileNames(catalog);
  const names = forgotten.size === 0 ? all : all.filter((name) => !forgotten.has(idOfName(name)));
  const index = readIndex(store, names, open);
  const [covered, indexable] = [index.rows.length, sortedPosition(names, END_OF_INDEX)];
  extendIndex(index, names, indexable, open);
  if (indexable - covered >= MAX_UNINDEXED[role]) {
    const content = JSON.stringify({ ...index, names: names.slice(0, indexable).join("/") });
    // It only saves time, and a sandboxed agent cannot write the git directory.
    orElse(undefined, () => replaceInGitDirectory(store, indexFile(store), content));
  }
  extendIndex(index, names, names.length, open);

  // The first folder has what was written here, which is most.
  const elsewhere = new Map<string, RecordFolder>();
  for (const folder of folders.slice(1).reverse())
    for (const name of namesOutside(folder.names, folders.slice(0, 1))) elsewhere.set(name, folder);
  const entries: RecordEntry[] = [];
  const byPlace = names.map((name, place) => {
    const header = index.headers[index.rows[place] ?? -1];
    if (!header) return undefined;
    const folder = elsewhere.get(name);
    const origin = folder ? (folder.origin ?? originOf(name, header.repository)) : "written";
    const createdAt = index.times[place] ?? 0;
    const entry = { name, position: entries.length, createdAt, header, origin, teammate: folder?.teammate };
    entries.push(entry);
    return entry;
  });
  if (index.needsSorting) entries.sort(oldestFirst).forEach((entry, position) => (entry.position = position));
  return {
    entries,
    tips: index.tips.flatMap((place) => byPlace[place] ?? []),
    named: (name) => byPlace[placeOf(names, name)],
    open: ({ name }) => open(name),
  };
}

/** For a command that has added many records, so that the next reader is quick. */
export function refreshIndex(store: Store): void {
  listRecords(readCatalog({ ...store, warn: () => undefined }), "writer");
}

type Open = (name: string) => StoredRecord | undefined;

function indexFile(store: Store): string {
  return join(indexFolder(store), "records");
}

/** Empty unless the stored one fits the names. */
function readIndex(store: Store, names: readonly string[], open: Open): Index {
  const stored = readJsonFile(indexFile(store), MAX_INDEX_BYTES) as Index | undefined;
  const isValid =
    stored?.schema_version === SCHEMA_VERSION &&
    [stored.headers, stored.rows, stored.times, stored.tips].every(Array.isArray) &&
    names.slice(0, stored.rows.length).join("/") === stored.names &&
    // Opening a file that was no record says again why it is skipped, or shows that it has been mended.
    !stored.rows.some((row, place) => row < 0 && open(names[place] ?? ""));
  return isValid ? stored : { schema_version: SCHEMA_VERSION, names: "", headers: [], rows: [], times: [], tips: [] };
}

function placeOf(names: readonly string[], name: string): number {
  const place = sortedPosition(names, name);
  return names[place] === name ? place : -1;
}

/** Adds the records of the names before `end` that the index lacks. */
function extendIndex(index: Index, names: readonly string[], end: number, open: Open): void {
  const { headers, rows, times } = index;
  const headerOf = (id?: string): ShortHeader | undefined =>
    id === undefined ? undefined : headers[rows[placeOf(names, `${id}.md`)] ?? -1];
  const rowOf = remembering((header: string) => headers.push(JSON.parse(header) as ShortHeader) - 1);
  for (const name of names.slice(rows.length, end)) {
    const record = open(name);
    if (record) {
      const isStampShared = names[rows.length - 1]?.startsWith(stampOfName(name));
      index.needsSorting ||= !isRecordName(name) || (isStampShared && record.createdAt < (times.at(-1) ?? 0));
      const { previous, joins } = record.header;
      const before = placeOf(names, `${previous ?? ""}.md`);
      // Nearly every record continues just its `previous`, and there may be thousands of tips.
      if (joins !== undefined || (previous !== undefined && before < 0))
        index.tips = index.tips.filter((tip) => !continues(record, idOfName(names[tip] ?? ""), headerOf));
      if (index.tips.includes(before)) index.tips.splice(index.tips.indexOf(before), 1);
      index.tips.push(rows.length);
    }
    times.push(record?.createdAt ?? 0);
    rows.push(record ? rowOf(JSON.stringify(shortHeaderOf(record, headerOf))) : -1);
  }
}

type HeaderOf = (id?: string) => ShortHeader | undefined;

/** Past a record that is not here, or that was only seen, a line of work is taken to go on through its older ones. */
function continues({ header, origin }: StoredRecord, id: string, headerOf: HeaderOf): boolean {
  const { branch, previous, joins = "", repository_id: repository } = header;
  const [other, joined] = [headerOf(id), headerOf(joins)];
  const isUpTo = (newest: string): boolean => stampOfName(id) <= stampOfName(newest);
  if (joined && other?.chain === joined.chain && other.repository === joined.repository && isUpTo(joins)) return true;
  if (previous === undefined || headerOf(previous)) return false;
  // A record that was imported without its name was continued under an id with another suffix.
  if (id.slice(0, -16) === previous.slice(0, -16) && isRecordName(`${id}.md`)) return true;
  // An export leaves out most of a line, whoever wrote it.
  return other?.branch === branch && (origin === "imported" || other.repository === repository) && isUpTo(previous);
}

function shortHeaderOf(record: StoredRecord, headerOf: HeaderOf): ShortHeader {
  const { id, header } = record;
  const { branch, previous } = header;
  // Only a record that continues another can bring a thread to its branch.
  const isOfOtherBranch =
    isRecordName(`${header.thread ?? ""}.md`) && !header.thread?.includes(`--${branchKey(branch)}--`);
  const thread = previous === undefined && isOfOtherBranch ? id : header.thread;
  const link = thread ?? previous;
  const linked = headerOf(link);
  const ends = thread === undefined || header.ends === "branch" ? "branch" : "thread";
  return {
    branch,
    branchStart: header.branch_start,
    // A forgotten first record goes on naming its thread.
    chain: linked?.chain ?? link ?? id,
    isLoose: (linked ? linked.isLoose : thread === undefined) || undefined,
    isThreadless: thread === undefined || undefined,
    ends: isClosing(record) ? ends : undefined,
    conversation: header.conversation,
    subfolder: header.subfolder,
    change: header.change,
    repository: header.repository_id,
    worktree: header.worktree,
    agent: header.agent,
    replaces: header.replaces,
  };
}

function oldestFirst(left: RecordEntry, right: RecordEntry): number {
  const byStamp = compareText(stampOf(left), stampOf(right));
  return byStamp || left.createdAt - right.createdAt || compareText(idOfName(left.name), idOfName(right.name));
}

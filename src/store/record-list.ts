import { join } from "node:path";
import type { Origin } from "../base/results";
import { compareText, parseJsonObject } from "../base/text";
import { discard, readPlainFile } from "../system/files";
import { fileNames, openRecord, readCatalog, type Catalog } from "./catalog";
import { branchKey, idOfName, isClosing, isRecordName, stampOf, stampOfName, type StoredRecord } from "./record";
import { indexFolder, replaceInGitDirectory, sortedDifference, sortedPosition, type RecordFolder } from "./vault";
import type { Store } from "./workspace";

/** What a header says of where its record belongs. Records in a row mostly share it. */
export interface ShortHeader {
  branch: string;
  branchStart?: string;
  /** The id of the first record that its `thread`, or else its `previous`, leads back to. */
  chain: string;
  /** No record of the chain names a thread that began with it, so it is part of its branch's. */
  isLoose?: boolean;
  /** Its header has no `thread`: the first release or the shell tool wrote it. */
  isThreadless?: boolean;
  /** What a closing record ends. */
  ends?: "thread" | "branch";
  conversation?: string;
  subfolder?: string;
  change?: string;
  repository: string;
  worktree: string;
  agent?: string;
  replaces?: string;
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
  /** Joined by slashes. */
  names: string;
  headers: ShortHeader[];
  /** For each name, the place of its header; -1 for a file that is no record. */
  rows: number[];
  times: number[];
  /** The places of the names that no other record continues. */
  tips: number[];
}

const SCHEMA_VERSION = 2;
const MAX_INDEX_BYTES = 256 * 1024 * 1024;
/** How many headers it takes for the index to be written anew. Writers keep it so fresh that a reader need not. */
const MAX_UNINDEXED = { writer: 8, reader: 64 };

/** All records, teammates' too. */
export function listRecords(catalog: Catalog, role: "writer" | "reader", isIndexWrong = false): RecordList {
  const opened = new Map<string, StoredRecord | undefined>();
  const open = (name: string): StoredRecord | undefined =>
    opened.has(name) ? opened.get(name) : opened.set(name, openRecord(catalog, name)?.record).get(name);
  const { forgotten, folders } = catalog;
  const all =
    forgotten.size === 0 ? fileNames(catalog) : fileNames(catalog).filter((name) => !forgotten.has(idOfName(name)));
  const { index, names, indexable } = coveredBy(isIndexWrong ? undefined : readIndex(catalog.store), all);
  // The first folder has what was written here, which is most.
  const elsewhere = new Map<string, RecordFolder>();
  for (const folder of folders.slice(1).reverse())
    for (const name of sortedDifference(folder.names, folders[0]?.names ?? [])) elsewhere.set(name, folder);
  const covered = index.rows.length;
  const placeOf = (name: string): number => {
    const at = sortedPosition(indexable, name);
    return names[at] === name ? at : names.indexOf(name, indexable.length);
  };
  const add = indexer(index, names, placeOf);
  for (const name of indexable.slice(covered)) add(open(name));
  if (indexable.length - covered >= MAX_UNINDEXED[role]) {
    writeIndex(catalog.store, { ...index, names: indexable.join("/") });
  }
  for (const name of names.slice(indexable.length)) add(open(name));

  const { headers, rows, times } = index;
  const byPlace: (RecordEntry | undefined)[] = [];
  const entries: RecordEntry[] = [];
  let isOrdered = names.length === indexable.length;
  for (let place = 0, before = 0; place < names.length; place++) {
    const name = names[place] ?? "";
    const header = headers[rows[place] ?? -1];
    const createdAt = times[place] ?? 0;
    // This says again why the file is skipped. One that has been mended since makes the index wrong.
    if (!header && open(name)) {
      discard(indexFile(catalog.store));
      return listRecords(catalog, role, true);
    }
    const folder = elsewhere.get(name);
    const origin = folder && header ? (folder.origin ?? catalog.originOf(name, header.repository)) : "written";
    const entry = header && { name, position: entries.length, createdAt, header, origin, teammate: folder?.teammate };
    byPlace.push(entry);
    if (entry) entries.push(entry);
    if (createdAt < before && names[place - 1]?.startsWith(stampOfName(name))) isOrdered = false;
    before = createdAt;
  }
  if (!isOrdered) entries.sort(oldestFirst).forEach((entry, position) => (entry.position = position));
  return {
    entries,
    tips: index.tips.flatMap((place) => byPlace[place] ?? []),
    named: (name) => byPlace[placeOf(name)],
    open: ({ name }) => open(name),
  };
}

/** Names of another form than ours sort anywhere, so they come last and stay out of the index. */
function coveredBy(stored: Index | undefined, all: string[]): { index: Index; names: string[]; indexable: string[] } {
  const isStartOf = (names: string[]): boolean => names.slice(0, stored?.rows.length).join("/") === stored?.names;
  const known = stored && isStartOf(all) ? stored.rows.length : 0;
  const rest = all.slice(known);
  const indexable = all.slice(0, known).concat(rest.filter(isRecordName));
  const odd = indexable.length === all.length ? [] : rest.filter((name) => !isRecordName(name));
  const isValid = known > 0 || (odd.length > 0 && isStartOf(indexable));
  const index = stored && isValid ? stored : { names: "", headers: [], rows: [], times: [], tips: [] };
  return { index, indexable, names: indexable.concat(odd) };
}

/** Returns the function that adds the record of the next name. */
function indexer(
  index: Index,
  names: readonly string[],
  placeOf: (name: string) => number,
): (record: StoredRecord | undefined) => void {
  const headerAt = (place: number): ShortHeader | undefined => index.headers[index.rows[place] ?? -1];
  const rowOf = new Map<string, number>();
  /** Past a record that is not here, or that was only seen, a line of work is taken to go on through its older ones. */
  const continueUpTo = (id: string, isOfLine: (header: ShortHeader | undefined) => boolean): void => {
    index.tips = index.tips.filter(
      (tip) => stampOfName(names[tip] ?? "") > stampOfName(id) || !isOfLine(headerAt(tip)),
    );
  };
  return (record) => {
    index.times.push(record?.createdAt ?? 0);
    if (!record) return void index.rows.push(-1);
    const { branch, previous, joins, repository_id: repository } = record.header;
    const short = shortHeaderOf(record, (id) => headerAt(placeOf(`${id}.md`)));
    const key = JSON.stringify(short);
    if (!rowOf.has(key)) rowOf.set(key, index.headers.push(short) - 1);
    const before = previous === undefined ? -1 : placeOf(`${previous}.md`);
    const tip = index.tips.lastIndexOf(before);
    if (tip >= 0) index.tips.splice(tip, 1);
    // An export leaves out most of a line, whoever wrote it.
    const isOfLine = (other: ShortHeader | undefined): boolean =>
      other?.branch === branch && (record.origin === "imported" || other.repository === repository);
    if (previous !== undefined && before < 0) {
      continueUpTo(previous, isOfLine);
      // A record that was imported without its name was continued under an id with another suffix.
      index.tips = index.tips.filter((place) => !names[place]?.startsWith(previous.slice(0, -16) || "/"));
    }
    const joined = joins === undefined ? undefined : headerAt(placeOf(`${joins}.md`));
    if (joins && joined)
      continueUpTo(joins, (other) => other?.chain === joined.chain && other.repository === joined.repository);
    index.tips.push(index.rows.push(rowOf.get(key) ?? -1) - 1);
  };
}

function shortHeaderOf(record: StoredRecord, earlier: (id: string) => ShortHeader | undefined): ShortHeader {
  const { id, header } = record;
  const { branch, previous } = header;
  // Only a record that continues another can bring a thread to its branch.
  const isOfOtherBranch =
    isRecordName(`${header.thread ?? ""}.md`) && !header.thread?.includes(`--${branchKey(branch)}--`);
  const thread = previous === undefined && isOfOtherBranch ? id : header.thread;
  const link = thread ?? previous;
  const linked = link === undefined ? undefined : earlier(link);
  return {
    branch,
    branchStart: header.branch_start,
    // A forgotten first record goes on naming its thread.
    chain: linked?.chain ?? link ?? id,
    isLoose: (linked ? linked.isLoose : thread === undefined) || undefined,
    isThreadless: thread === undefined || undefined,
    ends: isClosing(record) ? (thread === undefined || header.ends === "branch" ? "branch" : "thread") : undefined,
    conversation: header.conversation,
    subfolder: header.subfolder,
    change: header.change,
    repository: header.repository_id,
    worktree: header.worktree,
    agent: header.agent,
    replaces: header.replaces,
  };
}

/** For a command that has added many records, so that the next reader is quick. */
export function refreshIndex(store: Store): void {
  listRecords(readCatalog({ ...store, warn: () => undefined }), "writer");
}

function oldestFirst(left: RecordEntry, right: RecordEntry): number {
  return (
    compareText(stampOf(left), stampOf(right)) ||
    left.createdAt - right.createdAt ||
    compareText(idOfName(left.name), idOfName(right.name))
  );
}

function indexFile(store: Store): string {
  return join(indexFolder(store), "records");
}

function readIndex(store: Store): Index | undefined {
  const file = readPlainFile(indexFile(store), MAX_INDEX_BYTES);
  if (file.kind !== "read") return undefined;
  // The names stand on a line of their own, since parsing them as JSON would take longer than all the rest.
  const split = file.bytes.indexOf("\n");
  const content = parseJsonObject(file.bytes.toString("utf8", 0, split));
  const isWhole = content && [content.headers, content.rows, content.times, content.tips].every(Array.isArray);
  if (!isWhole || content.schema_version !== SCHEMA_VERSION) return undefined;
  return { ...(content as unknown as Index), names: file.bytes.toString("latin1", split + 1) };
}

function writeIndex(store: Store, { names, ...index }: Index): void {
  try {
    const content = JSON.stringify({ schema_version: SCHEMA_VERSION, ...index });
    replaceInGitDirectory(store, indexFile(store), `${content}\n${names}`);
  } catch {
    // It only saves time, and a sandboxed agent cannot write the git directory.
  }
}

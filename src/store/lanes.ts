// The records of the vault and of every worktree, sorted into lanes: one for each branch name, and one for each
// worktree's detached HEAD. A file's name cannot tell `feat/x` from `feat-x`, so the start of every file is read.
import { closeSync, constants, openSync, readSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { errorMessage } from "../base/errors";
import { readFields, textField } from "../base/fields";
import type { RecordHeader } from "../base/results";
import { DETACHED } from "../base/tree-state";
import { idOfName } from "../record/name";
import { openRecord, readCatalog, type Catalog } from "./catalog";
import type { Store } from "./layout";
import { ledgerMentions } from "./ledger";
import { readWorktreeFolders, folderHolds, type RecordFolder } from "./record-folders";

export interface Lanes {
  keys: string[];
  /** A catalog of these lanes' records alone, so that walking it costs no more than they do. */
  catalogOf: (keys: readonly string[]) => Catalog;
}

type Place = Pick<RecordHeader, "repository_id" | "worktree" | "branch">;

const PEEKED_BYTES = 1024;
const PLACE_LINES = /\nrepository_id: .*\nworktree: .*\nbranch: .*\n/;

/** No branch has such a name, because it holds a space. */
export function detachedLane(root: string): string {
  return `${DETACHED} ${root}`;
}

/** The worktree of a detached lane; undefined for a branch's. */
export function rootOfLane(key: string): string | undefined {
  return key.startsWith(detachedLane("")) ? key.slice(detachedLane("").length) : undefined;
}

/** Where the worktree that wrote a record lies now: when a repository moves, it keeps its place beside it. */
export function worktreeOf({ commonDir }: Store, { repository_id, worktree }: Place): string {
  return repository_id === commonDir ? worktree : resolve(commonDir, relative(repository_id, worktree));
}

/** `others` are the other worktrees' stores, which may hold records that the vault has no copy of yet. */
export function readLanes(store: Store, others: readonly Store[]): Lanes {
  const own = readCatalog(store);
  const holders = new Map<RecordFolder, Store>(
    own.folders.flatMap((folder) => (folder.origin || folder.holder ? [] : [[folder, store]])),
  );
  for (const other of others) for (const folder of foldersOf(other)) holders.set(folder, other);
  const ledgers = new Map([store, ...others].map((each) => [each, ledgerMentions(each)]));
  const holdersOf = (name: string): Store[] =>
    [...holders].flatMap(([folder, holder]) => (folderHolds(folder, name) ? [holder] : []));
  const whole: Catalog = {
    ...own,
    folders: [...own.folders.filter(({ origin }) => origin), ...holders.keys()],
    ledgerMentions: (name) => holdersOf(name).some((holder) => ledgers.get(holder)?.(name)),
  };

  const peek = placeReader();
  const laneOf = (folder: RecordFolder, name: string): string | undefined => {
    if (own.forgotten.has(idOfName(name))) return undefined;
    const place = peek(folder.path + sep + name) ?? openRecord(whole, name)?.record.header;
    if (place?.branch !== DETACHED) return place?.branch;
    return detachedLane(holdersOf(name)[0]?.root ?? worktreeOf(store, place));
  };
  const laneOfName = new Map<string, string | undefined>();
  const lanes = new Map<string, Map<RecordFolder, string[]>>();
  for (const folder of whole.folders) {
    for (const name of folder.names) {
      if (!laneOfName.has(name)) laneOfName.set(name, laneOf(folder, name));
      const key = laneOfName.get(name);
      if (key === undefined) continue;
      const lane = lanes.get(key) ?? new Map<RecordFolder, string[]>();
      if (lane.get(folder)?.push(name) === undefined) lanes.set(key, lane.set(folder, [name]));
    }
  }

  const catalogOf = (keys: readonly string[]): Catalog => ({
    ...whole,
    folders: whole.folders.flatMap((folder) => {
      const names = keys.flatMap((key) => lanes.get(key)?.get(folder) ?? []);
      return names.length > 0 ? [{ ...folder, names: keys.length > 1 ? names.sort() : names }] : [];
    }),
  });
  return { keys: [...lanes.keys()], catalogOf };
}

function foldersOf(store: Store): RecordFolder[] {
  try {
    return readWorktreeFolders(store);
  } catch (error) {
    store.warn(`skipped its records: ${errorMessage(error)}`);
    return [];
  }
}

/** Reads where a record was written from the start of its file. Undefined unless that is laid out as usual. */
function placeReader(): (file: string) => Place | undefined {
  const buffer = Buffer.allocUnsafe(PEEKED_BYTES);
  const places = new Map<string, Place | undefined>();
  return (file) => {
    const [lines] = PLACE_LINES.exec(buffer.toString("utf8", 0, readStart(file, buffer))) ?? [];
    if (lines === undefined) return undefined;
    if (!places.has(lines)) {
      const fields = readFields(lines);
      const [repository_id = "", worktree = "", branch] = ["repository_id", "worktree", "branch"].map((key) =>
        textField(fields, key),
      );
      places.set(lines, branch ? { repository_id, worktree, branch } : undefined);
    }
    return places.get(lines);
  };
}

/** How many bytes were read; none from a file that cannot be, whose fault the full reading reports. */
function readStart(file: string, buffer: Buffer): number {
  try {
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    try {
      return readSync(descriptor, buffer, 0, buffer.length, 0);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return 0;
  }
}

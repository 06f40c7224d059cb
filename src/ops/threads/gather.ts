// The one step that gathers what threads are decided from. Every reader and writer begins here.
import { Failure } from "../../base/failure";
import { remembering } from "../../base/remembering";
import type { RecordSummary } from "../../base/results";
import { DETACHED, NO_COMMIT } from "../../base/tree-state";
import { isBranchName, type Checkout } from "../../git/checkout";
import { knownCommits } from "../../git/commits";
import { isJjCheckout, readJjChanges, type JjChanges } from "../../git/jj";
import { allBranchEvents, branchEvents, type ReflogEvent } from "../../git/reflog";
import { fileNames, readCatalog, readNoteBytes, serveRecord, type Catalog } from "../../store/catalog";
import type { Store } from "../../store/layout";
import type { StoredRecord } from "../../store/record";
import { listRecords, type RecordEntry, type RecordList } from "../../store/record-list";
import { clearIndex } from "../../store/vault";
import type { Workspace } from "../../store/workspace";
import { namesOf, traceLife, type BranchLife, type BranchLives } from "../../threads/branch-life";
import { groupThreads, type Threads } from "../../threads/group";

export interface Gathered extends Workspace {
  catalog: Catalog;
  list: RecordList;
  threads: Threads;
  lives: BranchLives;
  /** Undefined outside a jj checkout. */
  jj: () => JjChanges | undefined;
}

/** Their ids go on a command line. */
const MAX_JJ_CHANGES = 200;

export interface Served {
  summary: RecordSummary;
  note: string;
  bytes: Buffer;
}

/** The user's own threads. A writer gathers under the lock. */
export function gatherThreads(
  workspace: Workspace,
  role: "reader" | "writer" = "reader",
  catalog = readCatalog(workspace.store),
): Gathered {
  return grouped(workspace, catalog, listRecords(catalog, role), branchLives(workspace.checkout));
}

/** The same for all that teammates wrote. It opens each of their records. */
export function gatherTeammates(gathered: Gathered): Gathered {
  const { catalog, lives } = gathered;
  const names = fileNames({ folders: catalog.folders.filter(({ origin }) => origin === "teammate") });
  return grouped(gathered, catalog, listRecords(catalog, "reader", names), lives);
}

/** For a command that has added many records, so that the next reader is quick. */
export function refreshIndex(store: Store): void {
  listRecords(readCatalog({ ...store, warn: () => undefined }), "writer");
}

function grouped(
  { world, checkout, store }: Workspace,
  catalog: Catalog,
  list: RecordList,
  lives: BranchLives,
): Gathered {
  const isKnown = remembering((head: string) => head !== NO_COMMIT && knownCommits(checkout.git, [head]).size > 0);
  // Another repository's file that was put in the store counts once its commit is here.
  const counts = (entry: RecordEntry): boolean => {
    const record = list.open(entry);
    return record !== undefined && (record.origin !== "copied" || isKnown(record.header.head));
  };
  const askJj = remembering((): JjChanges | undefined => {
    if (!isJjCheckout(checkout)) return undefined;
    const changes = new Set(list.entries.flatMap(({ filing }) => filing.change ?? []));
    return readJjChanges(checkout, [...changes].slice(-MAX_JJ_CHANGES), world.warn);
  });
  return {
    world,
    checkout,
    store,
    catalog,
    list,
    lives,
    jj: () => askJj(undefined),
    threads: groupThreads(list, lives, counts),
  };
}

export function branchLives(checkout: Checkout): BranchLives {
  let all: Map<string, ReflogEvent[]> | undefined;
  let renamed: BranchLife[] | undefined;
  const eventsOf = remembering((branch: string) => {
    if (all) return all.get(branch) ?? [];
    return branch !== DETACHED && isBranchName(branch) ? branchEvents(checkout, branch) : [];
  });
  const of = remembering((branch: string) => traceLife(branch, eventsOf(branch), (name) => eventsOf(name).length > 0));
  return {
    of,
    renamed: () =>
      (renamed ??= [...(all = allBranchEvents(checkout)).keys()].map(of).filter((life) => life.formerNames.length > 0)),
  };
}

/** Whether the record was written on this branch, under any of its names. */
export function isEntryOfBranch({ lives, threads }: Gathered, entry: RecordEntry, branch: string): boolean {
  return namesOf(lives.of(branch)).includes(entry.filing.branch) && threads.homeOf(entry).branch === branch;
}

export function recordOf({ list, store }: Gathered, entry: RecordEntry): StoredRecord {
  const record = list.open(entry);
  if (record) return record;
  clearIndex(store);
  throw new Failure("system", `${entry.name} was removed or damaged while it was being read`, { hint: "try again" });
}

/** The whole record, as commands give it. */
export function serve(gathered: Gathered, entry: RecordEntry): Served {
  const { summary, ...served } = serveRecord(gathered.store, recordOf(gathered, entry));
  return { ...served, summary: { ...summary, thread: gathered.threads.idOf(entry) } };
}

/** Cheaper than `serve`; empty if the record has just gone. */
export function noteOf({ catalog }: Gathered, { name }: RecordEntry): string {
  return readNoteBytes(catalog, name)?.toString() ?? "";
}

import type { HandoverList, ListedHandover } from "../base/results";
import type { World } from "../base/world";
import { byCreation, type StoredRecord } from "../record/stored";
import { gitStatesOf } from "../drift/git-state";
import { allRecords, readCatalog } from "../store/catalog";
import { serveRecord } from "../store/record-file";
import { viewBranch, type BranchView } from "./branch-view";
import { openWorkspace, type Workspace } from "./workspace";

export interface ListOptions {
  branch?: string;
  limit?: number;
}

/** The repository's records, newest first. */
export function listHandovers(world: World, options: ListOptions): HandoverList {
  return { handovers: listIn(openWorkspace(world), options, (listed) => listed) };
}

/** What `describe` makes of each listed record. The notes are read one at a time and not kept. */
export function listIn<T>(
  workspace: Workspace,
  { branch, limit = Infinity }: ListOptions,
  describe: (listed: ListedHandover, note: string) => T,
): T[] {
  const catalog = readCatalog(workspace.store);
  const records =
    branch === undefined
      ? Array.from(allRecords(catalog), ({ record }) => record)
          .sort(byCreation)
          .slice(0, limit)
      : recordsOf(viewBranch(workspace, branch, catalog), limit);

  const { lineage } = viewBranch(workspace, undefined, catalog);
  const here = new Set(records.filter((record) => lineage.kinship(record) !== "none"));
  const stateOf = gitStatesOf(
    workspace.checkout,
    Array.from(here, ({ header }) => header.head),
  );
  return records.map((record) => {
    const { summary, note } = serveRecord(workspace.store, record);
    return describe(
      { ...summary, git_state: here.has(record) ? stateOf(record.header.head) : "different_context" },
      note,
    );
  });
}

function recordsOf(view: BranchView, limit: number): StoredRecord[] {
  const records: StoredRecord[] = [];
  for (const record of view.held()) {
    if (records.length >= limit) break;
    if (view.lineage.kinship(record) !== "none") records.push(record);
  }
  return records;
}

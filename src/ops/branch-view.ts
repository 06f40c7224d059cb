// What ops/agents/ reads records through.
import type { StoredRecord } from "../record/stored";
import type { Catalog } from "../store/catalog";
import { namesOf } from "../threads/branch-life";
import { entriesOfBranch, gatherThreads } from "./threads/gather";
import type { Workspace } from "./workspace";

export interface BranchView {
  branch: string;
  isCheckedOut: boolean;
  lineage: { names: string[] };
  eligible: () => Generator<StoredRecord, void>;
}

export function viewBranch(workspace: Workspace, branch = workspace.checkout.branch, catalog?: Catalog): BranchView {
  const gathered = gatherThreads(workspace, "reader", catalog);
  function* eligible(): Generator<StoredRecord, void> {
    for (const entry of entriesOfBranch(gathered, branch)) yield* [gathered.list.open(entry) ?? []].flat();
  }
  return {
    branch,
    isCheckedOut: branch === workspace.checkout.branch,
    lineage: { names: namesOf(gathered.lives.of(branch)) },
    eligible,
  };
}

export function take(records: Iterable<StoredRecord>, count: number): StoredRecord[] {
  const taken: StoredRecord[] = [];
  for (const record of records) if (taken.push(record) >= count) break;
  return taken;
}

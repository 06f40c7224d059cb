import { checkedBranchName } from "../git/branches";
import type { StoredRecord } from "../record/stored";
import { lineageOf } from "../drift/branch-lineage";
import { chooseRecord, type Choice, type Wishes } from "../drift/choose";
import { eligibility } from "../drift/eligible";
import type { Lineage } from "../drift/lineage";
import { readCatalog, recordsOfBranches, type Catalog } from "../store/catalog";
import type { Workspace } from "./workspace";

/** One branch's records, newest first. Each file is opened at most once, and only when a reader gets to it. */
export interface BranchView {
  branch: string;
  isCheckedOut: boolean;
  catalog: Catalog;
  lineage: Lineage;
  /** Every record under the branch's names, teammates' included. */
  held: () => Generator<StoredRecord, void>;
  /** Those that may be offered as the user's own work. */
  eligible: () => Generator<StoredRecord, void>;
  choose: (wishes: Wishes) => Choice | undefined;
}

export function viewBranch({ checkout, store }: Workspace, named?: string, catalog = readCatalog(store)): BranchView {
  const branch = named === undefined ? checkout.branch : checkedBranchName(named);
  const lineage = lineageOf(checkout, branch);
  const isEligible = eligibility(checkout, lineage);
  const unread = recordsOfBranches(catalog, lineage.names);
  const read: StoredRecord[] = [];

  function* held(): Generator<StoredRecord, void> {
    for (let index = 0; ; index++) {
      const record = read[index] ?? unread.next().value;
      if (!record) return;
      read[index] = record;
      yield record;
    }
  }
  function* eligible(): Generator<StoredRecord, void> {
    // `git branch -M` may have put this branch in the place of one with newer notes.
    const overwritten: StoredRecord[] = [];
    for (const record of held()) {
      if (!isEligible(record)) continue;
      if (lineage.names.length > 1 && lineage.kinship(record) === "earlier") overwritten.push(record);
      else yield record;
    }
    yield* overwritten;
  }
  return {
    branch,
    isCheckedOut: branch === checkout.branch,
    catalog,
    lineage,
    held,
    eligible,
    choose: (wishes) => chooseRecord(eligible(), wishes, (record) => lineage.kinship(record) === "earlier"),
  };
}

/** The first few records, without opening the rest. */
export function take(records: Iterable<StoredRecord>, count: number): StoredRecord[] {
  const taken: StoredRecord[] = [];
  for (const record of records) if (taken.push(record) >= count) break;
  return taken;
}

import { checkedBranchName } from "../git/branches";
import type { HeldRecord } from "../record/held";
import { lineageOf } from "../resolve/branch-lineage";
import { chooseRecord, type Choice, type Wishes } from "../resolve/choose";
import { eligibility } from "../resolve/eligible";
import type { Lineage } from "../resolve/lineage";
import { readCatalog, recordsOfBranches, type Catalog } from "../store/catalog";
import type { Workspace } from "./workspace";

/** One branch's records, newest first. Each file is opened at most once, and only when a reader gets to it. */
export interface BranchView {
  branch: string;
  isCheckedOut: boolean;
  catalog: Catalog;
  lineage: Lineage;
  /** Every record under the branch's names, teammates' included. */
  held: () => Generator<HeldRecord, void>;
  /** Those that may be offered as the user's own work. */
  eligible: () => Generator<HeldRecord, void>;
  choose: (wishes: Wishes) => Choice | undefined;
}

export function viewBranch({ checkout, store }: Workspace, named?: string, catalog = readCatalog(store)): BranchView {
  const branch = named === undefined ? checkout.branch : checkedBranchName(named);
  const lineage = lineageOf(checkout, branch);
  const isEligible = eligibility(checkout, lineage);
  const unread = recordsOfBranches(catalog, lineage.names);
  const read: HeldRecord[] = [];

  function* held(): Generator<HeldRecord, void> {
    for (let index = 0; ; index++) {
      const record = read[index] ?? unread.next().value;
      if (!record) return;
      read[index] = record;
      yield record;
    }
  }
  function* eligible(): Generator<HeldRecord, void> {
    // `git branch -M` may have put this branch in the place of one with newer notes.
    const overwritten: HeldRecord[] = [];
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
export function take(records: Iterable<HeldRecord>, count: number): HeldRecord[] {
  const taken: HeldRecord[] = [];
  for (const record of records) if (taken.push(record) >= count) break;
  return taken;
}

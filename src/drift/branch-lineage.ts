import { DETACHED } from "../base/tree-state";
import { isBranchName } from "../git/branches";
import type { Checkout } from "../git/checkout";
import { branchesWithReflogs, readBranchReflog } from "../git/reflog";
import { traceLineage, type Lineage } from "./lineage";

const renamedBranches = new WeakMap<Checkout, Lineage[]>();

/** A branch's lineage, in the light of the other branches' reflogs. */
export function lineageOf(checkout: Checkout, branch: string): Lineage {
  const reflog = branch === DETACHED ? { entries: [] } : readBranchReflog(checkout, branch);
  const lineage = trace(checkout, branch, reflog);
  const isGone = reflog.entries.length === 0 && branch !== checkout.branch;
  return {
    names: lineage.names,
    kinship: (record) => {
      const kinship = lineage.kinship(record);
      if (kinship === "none" || (kinship === "own" && !isGone)) return kinship;
      // A branch that was renamed took its records along, and they are not its old name's any more.
      const isTaken = renamedIn(checkout).some((other) => other.names[0] !== branch && other.kinship(record) === "own");
      return isTaken ? "none" : kinship;
    },
  };
}

function trace(checkout: Checkout, branch: string, reflog = readBranchReflog(checkout, branch)): Lineage {
  return traceLineage(
    branch,
    reflog,
    (name) => isBranchName(name) && readBranchReflog(checkout, name).entries.length > 0,
  );
}

function renamedIn(checkout: Checkout): Lineage[] {
  const lineages =
    renamedBranches.get(checkout) ??
    branchesWithReflogs(checkout)
      .map((branch) => trace(checkout, branch))
      .filter(({ names }) => names.length > 1);
  renamedBranches.set(checkout, lineages);
  return lineages;
}

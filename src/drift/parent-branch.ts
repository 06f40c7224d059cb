import { isBranchName } from "../git/branches";
import { BRANCH_PREFIX, type Checkout } from "../git/checkout";
import { readBranchReflog, readHeadReflog } from "../git/reflog";
import { creationOf } from "./lineage";

/** The name that this worktree made its branch from, if it did. It may be a tag or a commit. */
export function parentBranch(checkout: Checkout): string | undefined {
  const creation = creationOf(readBranchReflog(checkout, checkout.branch));
  if (!creation) return undefined;
  const arrival = readHeadReflog(checkout).entries.findLast(
    ({ commit, time, message }) =>
      commit === creation.commit &&
      time >= creation.time &&
      (creation.source !== "HEAD" || time <= creation.time + 1000) &&
      message.startsWith("checkout: moving from ") &&
      message.endsWith(` to ${checkout.branch}`),
  );
  if (!arrival) return undefined;
  const source = creation.source === "HEAD" ? (arrival.message.split(" ")[3] ?? "") : creation.source;
  const name = source.startsWith(BRANCH_PREFIX) ? source.slice(BRANCH_PREFIX.length) : source;
  return isBranchName(name) && name !== checkout.branch ? name : undefined;
}

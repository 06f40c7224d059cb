import type { ReflogEvent } from "../base/reflog-event";
import { DETACHED, isObjectId } from "../base/tree-state";
import type { BranchLife } from "./branch-life";

/** What this worktree made its branch from, if it did: a branch, `DETACHED`, or the name of a tag. */
export function madeFrom(life: BranchLife, ofHead: () => readonly ReflogEvent[]): string | undefined {
  const [first] = life.events;
  if (first?.kind !== "created" && first?.kind !== "reset") return undefined;
  const name = life.formerNames.at(-1)?.name ?? life.branch;
  const isFromHead = first.source === "HEAD" || first.source === "@";
  const arrival = ofHead().find(
    (event) =>
      event.kind === "switched" &&
      event.to === name &&
      event.commit === first.commit &&
      event.time >= first.time &&
      (!isFromHead || event.time <= first.time + 1000),
  );
  if (arrival?.kind !== "switched") return undefined;
  const source = isFromHead ? arrival.from : first.source.replace(/^refs\/heads\//, "");
  return isObjectId(source) ? DETACHED : source === name ? undefined : source;
}

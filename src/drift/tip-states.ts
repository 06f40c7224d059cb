import { NO_COMMIT } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import { knownCommits, provenDescents } from "../git/commits";
import { gitStateOf, type GitState } from "./git-state";

/** A record's commit, and where its branch stands now. */
export interface Standing {
  recorded: string;
  tip: string;
}

/** The git state of many records, each against its own branch. Those that merely advanced share two git calls. */
export function statesAtTips<Item extends Standing>(
  { git, shallow }: Checkout,
  items: readonly Item[],
): Map<Item, GitState["kind"]> {
  const moved = items.filter(({ recorded, tip }) => !tip.startsWith(recorded) && recorded !== NO_COMMIT);
  const known = knownCommits(git, [...new Set(moved.map(({ recorded }) => recorded))]);
  const pairs = moved.flatMap((item) => {
    const from = known.get(item.recorded);
    return from === undefined || item.tip === NO_COMMIT ? [] : [{ from, to: item.tip, item }];
  });
  const advanced = new Set(Array.from(provenDescents(git, pairs), ({ item }) => item));

  const stateOf = (item: Item): GitState["kind"] => {
    if (item.tip.startsWith(item.recorded)) return "exact";
    if (item.recorded === NO_COMMIT || advanced.has(item)) return "advanced";
    return known.has(item.recorded) ? gitStateOf({ git, shallow, head: item.tip }, item.recorded).kind : "unknown";
  };
  return new Map(items.map((item) => [item, stateOf(item)]));
}

// No hook runs when an agent switches branch within a turn. The reflog of HEAD tells afterwards.
import type { Checkout } from "../../git/checkout";
import { readHeadReflog, type ReflogEntry } from "../../git/reflog";
import type { Moment, Sighting } from "../../store/sessions";

const SWITCH = /^checkout: moving from (\S+) to (\S+)$/;

export function readSwitches(checkout: Checkout): ReflogEntry[] {
  return readHeadReflog(checkout).entries.filter(({ message }) => SWITCH.test(message));
}

/** Undefined unless the entry is a switch. A detached HEAD goes by its commit. */
export function branchLeftBy({ message }: ReflogEntry): string | undefined {
  return SWITCH.exec(message)?.[1];
}

/** The first switch to the checked-out branch, which has had these names, since HEAD was seen on another. */
export function findArrival(
  switches: readonly ReflogEntry[],
  names: readonly string[],
  seen: Moment,
): ReflogEntry | undefined {
  // The reflog counts whole seconds, and its clock can be set. The last switch needs no date.
  return switches.find(
    ({ message, time }, index) =>
      (time > seen.clock || index === switches.length - 1) && names.includes(SWITCH.exec(message)?.[2] ?? ""),
  );
}

/** The code before the agent could change it there. Git takes along the uncommitted changes from `before`. */
export function sightingOnArrival(head: string, seen: Moment, before: Sighting): Sighting {
  return { ...seen, record: null, snapshot: { ...before.snapshot, head }, is_inferred: true };
}

// Which agents were on a branch, and between which states of the code each may have been at work.
import { cleanTreeState, DETACHED, type TreeState } from "../../base/tree-state";
import { type ReflogEntry } from "../../git/reflog";
import { branchEvents } from "../../git/reflog-events";
import type { StoredRecord } from "../../record/stored";
import { ACTIVITY_LIFETIME } from "../../store/activity-files";
import { readSessions, worktreeKey, type Moment, type Session, type Sighting, type Stint } from "../../store/sessions";
import type { BranchView } from "../branch-view";
import type { Workspace } from "../workspace";
import { compareMoments, isLaterThan } from "./stints";
import { findArrival, readSwitches, sightingOnArrival } from "./switches";

export interface Attendee extends Pick<Stint, "seen" | "spells" | "message"> {
  session: Session;
  /** It is of the working tree that the reader has. */
  isHere: boolean;
}

export interface Stretch {
  by: Attendee;
  from: Sighting;
  began: Moment;
  /** Absent when it lasts until now. */
  until?: Moment;
  end: () => TreeState;
  /** A stop ended it. */
  isFinished: boolean;
  /** Its working tree is out of sight, so `end` has only what was committed. */
  isCommitsOnly?: boolean;
}

/** The branch as the reader finds it. Each is asked for only when it matters. */
export interface Present {
  workingTree: () => TreeState;
  tip: () => string | undefined;
}

/** The most recently seen first. */
export function attendeesOf(workspace: Workspace, view: BranchView): Attendee[] {
  const { world, checkout, store } = workspace;
  const sessions = readSessions(store);
  if (sessions.length === 0) return [];
  const createdAt =
    view.branch === DETACHED
      ? undefined
      : branchEvents(checkout, view.branch).find(({ kind }) => kind === "created")?.time;
  const here = view.isCheckedOut ? worktreeKey(checkout) : undefined;
  const isOfBranch = ({ branch }: Stint): boolean => view.lineage.names.includes(branch);
  const stintsHere = sessions.flatMap(({ worktree, stints }) => (worktree === here ? stints : []));
  let switches: ReflogEntry[] | undefined;
  const arrivalAfter = (seen: Moment): ReflogEntry | undefined =>
    findArrival((switches ??= readSwitches(checkout)), view.lineage.names, seen);

  return sessions
    .flatMap((session): Attendee[] => {
      const isHere = session.worktree === here;
      if (view.branch === DETACHED && !isHere) return [];
      // A stint from before the branch was made is of an earlier one of this name.
      const stint = session.stints.findLast((each) => isOfBranch(each) && each.seen.clock >= (createdAt ?? 0) - 1000);
      const current = session.stints.at(-1);
      const entered =
        isHere && current && !isOfBranch(current)
          ? enteredUnseen(
              current,
              stintsHere.filter((other) => !isOfBranch(other)),
              arrivalAfter,
            )
          : undefined;
      const { seen } = entered ?? stint ?? {};
      const spells = [...(stint?.spells ?? []), ...(entered?.spells ?? [])];
      return seen ? [{ session, isHere, seen, spells, message: stint?.message }] : [];
    })
    .filter(({ seen }) => world.now() - seen.at <= ACTIVITY_LIFETIME)
    .sort((left, right) => compareMoments(right.seen, left.seen));
}

/** An agent may have come to this branch in the very turn in which it was cut off, unless another took over first. */
function enteredUnseen(
  { seen, spells }: Stint,
  elsewhere: readonly Stint[],
  arrivalAfter: (seen: Moment) => ReflogEntry | undefined,
): Pick<Stint, "seen" | "spells"> | undefined {
  const last = spells.at(-1);
  if (!last?.open) return undefined;
  const arrival = arrivalAfter(seen);
  if (!arrival) return undefined;
  const isBetween = (moment: Moment): boolean => compareMoments(moment, seen) > 0 && moment.clock < arrival.time + 1000;
  if (elsewhere.some((other) => isBetween(other.start) || isBetween(other.seen))) return undefined;
  return { seen, spells: [{ from: sightingOnArrival(arrival.commit, seen, last.stop ?? last.from), open: last.open }] };
}

/** Each attendee's in order, without those that the record covers. */
export function stretchesOf(all: readonly Attendee[], record: StoredRecord | undefined, present: Present): Stretch[] {
  const beginnings = all
    .flatMap(({ session, spells }) => spells.map(({ from }) => ({ from, worktree: session.worktree })))
    .sort((left, right) => compareMoments(left.from, right.from));
  return all.flatMap((by) =>
    by.spells.flatMap(({ from, stop, open }) => {
      const stretches: Stretch[] = [];
      if (stop && !isLaterThan(record, stop))
        stretches.push({ by, from, began: from, until: stop, end: () => stop.snapshot, isFinished: true });
      if (!open || isClosedBy(record, by.session, open)) return stretches;
      // A turn that never ended was over when any agent next began.
      const next = beginnings.find((other) => compareMoments(other.from, open) > 0);
      if (next && isLaterThan(record, next.from)) return stretches;
      const since = stop ?? from;
      const isInSight = next ? next.worktree === by.session.worktree : by.isHere;
      const end = (): TreeState =>
        isInSight
          ? (next?.from.snapshot ?? present.workingTree())
          : cleanTreeState(next?.from.snapshot.head ?? present.tip() ?? since.snapshot.head);
      const until = next?.from;
      return [...stretches, { by, from: since, began: open, until, end, isFinished: false, isCommitsOnly: !isInSight }];
    }),
  );
}

/** An agent goes on after its own record, which need not name it. Another host's shows that it had stopped. */
function isClosedBy(record: StoredRecord | undefined, { host }: Session, open: Moment): boolean {
  return isLaterThan(record, open) && record.header.agent?.includes(host) === false;
}

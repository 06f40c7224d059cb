// Finds the agent that last changed the code on a branch and left no record of it.
import type { Host } from "../../base/hosts";
import { DETACHED, type Snapshot } from "../../base/snapshot";
import { readBranchReflog } from "../../git/reflog";
import type { HeldRecord } from "../../record/held";
import { describeDifferences, differencesBetween } from "../../resolve/between";
import type { FileChange } from "../../resolve/changes";
import { creationOf } from "../../resolve/lineage";
import { ACTIVITY_LIFETIME } from "../../store/activity-files";
import {
  readSessions,
  sessionKey,
  worktreeKey,
  type Session,
  type Stint,
  type StoredSession,
} from "../../store/sessions";
import { take, type BranchView } from "../branch-view";
import type { Workspace } from "../workspace";
import { baselineOf, isLaterThan, startAfterSwitch, wholeSeconds } from "./stints";

export interface UnrecordedWork {
  host: Host;
  seenAt: number;
  /** The branch has a record, which the changes came after. */
  hasRecord: boolean;
  changes: FileChange[];
  message: string | undefined;
}

export interface Reader {
  /** The key of the session that asks, which needs no news of itself. */
  session?: string;
  /** The working tree now. Asked for only when it matters. */
  snapshot: () => Snapshot;
}

interface Candidate extends StoredSession {
  stint: Stint;
  /** It is of the working tree that the reader has. */
  isHere: boolean;
  /** Its last turn was not seen to end, so it may have gone on changing that tree. */
  isOpen: boolean;
}

/** Each may cost a git call. */
const MAX_CANDIDATES = 20;

export function findUnrecordedWork(workspace: Workspace, view: BranchView, reader: Reader): UnrecordedWork | undefined {
  const { git } = workspace.checkout;
  const [record] = take(view.eligible(), 1);
  const candidates = candidatesOn(workspace, view);
  for (const candidate of candidates.slice(0, MAX_CANDIDATES)) {
    const { session, stint, isHere } = candidate;
    const end = sessionKey(session) === reader.session ? undefined : endOf(candidate, candidates, record, reader);
    if (!end) continue;
    const baseline = baselineOf(stint, record);
    const differences = differencesBetween(git, baseline, end);
    if (differences.size === 0) continue;
    if (isHere && end !== reader.snapshot()) {
      const remaining = differencesBetween(git, baseline, reader.snapshot());
      if (![...differences.keys()].some((path) => remaining.has(path))) continue;
    }
    const changes = describeDifferences(git, end.head, differences);
    if (changes.length === 0) continue;
    const message = stint.stop && !isLaterThan(record, stint.stop) ? stint.message : undefined;
    return { host: session.host, seenAt: stint.seen.at, hasRecord: record !== undefined, changes, message };
  }
  return undefined;
}

/** The most recently seen first. */
function candidatesOn({ world, checkout, store }: Workspace, view: BranchView): Candidate[] {
  const sessions = readSessions(store);
  if (sessions.length === 0) return [];
  const createdAt = view.branch === DETACHED ? undefined : creationOf(readBranchReflog(checkout, view.branch))?.time;

  return sessions
    .flatMap(({ session, modifiedAt }): Candidate[] => {
      const isHere = view.isCheckedOut && session.worktree === worktreeKey(checkout);
      const current = session.stints.at(-1);
      const isInTurn = isHere && session.in_turn;
      const stint = session.stints.findLast(({ branch }) => view.lineage.names.includes(branch));
      if (stint) {
        const isOfEarlierBranch = createdAt !== undefined && modifiedAt < createdAt - 1000;
        if (isOfEarlierBranch || (view.branch === DETACHED && !isHere)) return [];
        return [{ session, modifiedAt, stint, isHere, isOpen: isInTurn && stint === current }];
      }
      // It may have made this branch in the very turn in which it was cut off.
      if (!isInTurn || !current || !isMadeIn(session, current, createdAt, sessions)) return [];
      const begun = { branch: view.branch, start: startAfterSwitch(checkout, current), seen: current.seen };
      return [{ session, modifiedAt, stint: begun, isHere, isOpen: true }];
    })
    .filter(({ stint }) => world.now() - stint.seen.at <= ACTIVITY_LIFETIME)
    .sort((left, right) => right.stint.seen.at - left.stint.seen.at || right.modifiedAt - left.modifiedAt);
}

/** Whether the branch was made after the session's last turn began, and before another took over the worktree. */
function isMadeIn(session: Session, { seen }: Stint, createdAt: number | undefined, all: StoredSession[]): boolean {
  if (createdAt === undefined || createdAt < wholeSeconds(seen.at)) return false;
  return !all.some(
    ({ session: other }) =>
      other.worktree === session.worktree && other.started_at > seen.at && other.started_at < createdAt,
  );
}

/** The code as the agent left it; undefined when a record covers that. */
function endOf(
  { session, stint, isOpen }: Candidate,
  all: readonly Candidate[],
  record: HeldRecord | undefined,
  reader: Reader,
): Snapshot | undefined {
  if (!isOpen) return stint.stop && !isLaterThan(record, stint.stop) ? stint.stop.snapshot : undefined;
  // An agent goes on after its own record. Anyone else's shows that it had stopped.
  if (isLaterThan(record, stint.seen) && !record.header.agent?.includes(session.host)) return undefined;
  const [next] = all
    .filter((other) => other.isHere && other.session !== session && other.stint.start.at > stint.seen.at)
    .map((other) => other.stint.start)
    .sort((left, right) => left.at - right.at);
  if (!next) return reader.snapshot();
  return isLaterThan(record, next) ? undefined : next.snapshot;
}

// Finds the agents that changed the code on a branch and left no record of it.
import type { Host } from "../../base/hosts";
import type { TreeState } from "../../base/tree-state";
import { branchTip } from "../../git/branches";
import type { Checkout } from "../../git/checkout";
import { settleDifferences, withoutReverts, type Differences } from "../../drift/between";
import { changesOf, type FileChange } from "../../drift/changes";
import { sessionKey } from "../../store/sessions";
import { take, type BranchView } from "../branch-view";
import type { Workspace } from "../workspace";
import { attendeesOf, stretchesOf, type Stretch } from "./attendance";
import { changedSince, compareMoments, hasStopped, isLaterThan } from "./stints";

export interface UnrecordedWork {
  host: Host;
  seenAt: number;
  /** The branch has a record, which the changes came after. */
  hasRecord: boolean;
  changes: FileChange[];
  /** How many of them came only after its last known turn. */
  doubtful: number;
  message: string | undefined;
}

export interface Reader {
  /** The key of the session that asks, which needs no news of itself. */
  session?: string;
  /** The working tree now. Asked for only when it matters. */
  snapshot: () => TreeState;
}

/** Each may cost git calls. */
const MAX_EXAMINED = 20;
const MAX_NAMED = 3;

/** The most recently seen agent first. */
export function findUnrecordedWork(workspace: Workspace, view: BranchView, reader: Reader): UnrecordedWork[] {
  const { git, head } = workspace.checkout;
  const [record] = take(view.eligible(), 1);
  const attendees = attendeesOf(workspace, view);
  let known = view.isCheckedOut ? head : undefined;
  const tip = (): string | undefined => (known ??= branchTip(git, view.branch));
  const stretches = stretchesOf(attendees, record, { workingTree: reader.snapshot, tip });
  const compared = new Map<Stretch, Differences>();
  const during = (stretch: Stretch): Differences => {
    const differences = compared.get(stretch) ?? changedSince(git, stretch.from, record, stretch.end());
    compared.set(stretch, differences);
    return stretch.from.is_inferred || stretch.isCommitsOnly ? withoutReverts(differences) : differences;
  };
  const creditedTo = (stretch: Stretch): Differences => {
    if (during(stretch).size === 0) return new Map();
    const rivals = stretches.filter((other) => hasBetterClaim(other, stretch)).map(during);
    return new Map([...during(stretch)].filter(([path, { now }]) => !rivals.some((of) => of.get(path)?.now === now)));
  };

  const found: UnrecordedWork[] = [];
  for (const attendee of attendees.slice(0, MAX_EXAMINED)) {
    const { session, seen, message, isHere } = attendee;
    if (sessionKey(session) === reader.session) continue;
    const deeds = stretches
      .filter(({ by }) => by === attendee)
      .map((stretch) => ({ stretch, differences: creditedTo(stretch) }))
      .filter(({ differences }) => differences.size > 0);
    const [first] = deeds;
    if (!first) continue;
    if (isHere && first.stretch.until) {
      const remaining = changedSince(git, first.stretch.from, record, reader.snapshot());
      if (!deeds.some(({ differences }) => [...differences.keys()].some((path) => remaining.has(path)))) continue;
    }
    const changes = changesOf(joined(workspace.checkout, deeds));
    if (changes.length === 0) continue;
    const isInTurn = session.has_prompted === true || !hasStopped(session);
    const certain = deeds.filter(({ stretch }) => isInTurn || stretch.isFinished);
    found.push({
      host: session.host,
      seenAt: seen.at,
      hasRecord: record !== undefined,
      changes,
      doubtful: changes.filter(({ path }) => !certain.some(({ differences }) => differences.has(path))).length,
      message: message && !isLaterThan(record, message) ? message.text : undefined,
    });
    if (found.length === MAX_NAMED) break;
  }
  return found;
}

/** Where a turn's bounds are not known, a change is that of the agent seen to finish, or else of the later one. */
function hasBetterClaim(rival: Stretch, own: Stretch): boolean {
  const endsBefore = ({ until }: Stretch, { began }: Stretch): boolean =>
    until !== undefined && compareMoments(until, began) <= 0;
  if (own.isFinished && own.by.session.has_prompted) return false;
  if (rival.by === own.by || rival.by.session.worktree !== own.by.session.worktree) return false;
  if (endsBefore(rival, own) || endsBefore(own, rival)) return false;
  return rival.isFinished === own.isFinished ? compareMoments(rival.began, own.began) > 0 : rival.isFinished;
}

/** Each file from its first version to its last. */
function joined(checkout: Checkout, deeds: readonly { stretch: Stretch; differences: Differences }[]): Differences {
  const all: Differences = new Map();
  for (const { stretch, differences } of deeds) {
    for (const [path, file] of settleDifferences(checkout, stretch.end().head, differences))
      all.set(path, { ...file, then: all.get(path)?.then ?? file.then });
  }
  return new Map([...all].filter(([, { then, now }]) => then !== now));
}

import { DETACHED, isObjectId } from "../base/tree-state";
import type { ReflogEvent } from "../git/reflog";
import type { BranchLife, BranchLives } from "./branch-life";
import type { Thread } from "./group";

/** What this worktree made a branch from, if it did: a branch by its present name, `DETACHED`, or the name of a tag. */
export function madeFrom(branch: string, lives: BranchLives, ofHead: () => readonly ReflogEvent[]): string | undefined {
  const life = lives.of(branch);
  const [first] = life.events;
  if (first?.kind !== "created" && first?.kind !== "reset") return undefined;
  const name = life.formerNames.at(-1)?.name ?? branch;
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
  if (isObjectId(source)) return DETACHED;
  if (source === name) return undefined;
  const { events, namedAt = 0 } = lives.of(source);
  if (events.length > 0 && namedAt <= first.time) return source;
  const hadName = ({ formerNames }: BranchLife): boolean =>
    formerNames.some((former) => former.name === source && former.from <= first.time && first.time <= former.until);
  return lives.renamed().find(hadName)?.branch ?? source;
}

/**
 * In a jj checkout a note belongs to its change and that change's descendants, and the nearest change that has any
 * speaks. `byGit` are the threads that git's HEAD alone would have.
 */
export function threadsOfChange(
  all: readonly Thread[],
  byGit: readonly Thread[],
  jj: { distanceOf: (change: string) => number | undefined; exists: (change: string) => boolean },
  hasHeadMoved: (thread: Thread) => boolean,
): Thread[] {
  const distanceOf = ({ newest: { filing } }: Thread): number =>
    (filing.change ? jj.distanceOf(filing.change) : undefined) ?? Infinity;
  const nearest = all.reduce((least, thread) => Math.min(least, distanceOf(thread)), Infinity);
  // jj detaches HEAD to move it. So a branch that has moved was committed to with git, and the note stays that branch's.
  const goesByGit = (thread: Thread): boolean => {
    const { change } = thread.newest.filing;
    return !change || (thread.branch !== DETACHED && (!jj.exists(change) || hasHeadMoved(thread)));
  };
  return all.filter(
    (thread) => (nearest < Infinity && distanceOf(thread) === nearest) || (byGit.includes(thread) && goesByGit(thread)),
  );
}

// Whose change is it, and who has taken over whose work?
import type { Change } from "../base/tree-state";
import type { Activity } from "./fold";
import { compareMoments, type Moment, type Turn } from "./journal";

export interface Credit extends Change {
  turn: Turn;
  /** Git cannot tell that this conversation made it. */
  isUnsure: boolean;
}

const isBefore = (left: Moment, right: Moment): boolean => compareMoments(left, right) < 0;
const overlap = (left: Turn, right: Turn): boolean => isBefore(left.since, right) && isBefore(right.since, left);

/**
 * The changes of `own`, oldest first. A file that a tool call named is its conversation's. Any other is of those whose
 * turn it fell in, and a turn with known bounds has the better claim.
 */
export function creditsOf(own: Activity, all: readonly Activity[]): Credit[] {
  const rivals = all.filter((other) => other !== own && other.journal.worktree === own.journal.worktree);
  return own.turns.flatMap((turn) => {
    // A hook that the host does not wait for may come after the stop, so a call counts from the look before it.
    const namedBy = ({ tools }: Activity): string[] =>
      tools.flatMap((tool) => (isBefore(tool.since, turn) && !isBefore(tool, turn.since) ? tool.paths : []));
    const [named, theirs] = [new Set(namedBy(own)), new Set(rivals.flatMap(namedBy))];
    const others = rivals.flatMap(({ turns }) => turns.filter((other) => overlap(other, turn)));
    return turn.changes.flatMap((change) => {
      if (named.has(change.path)) return { ...change, turn, isUnsure: false };
      const sharing = others.filter(({ changes }) =>
        changes.some(({ path, now }) => path === change.path && now === change.now),
      );
      const isOutranked = turn.isLoose && sharing.some((other) => !other.isLoose || isBefore(turn.since, other.since));
      if (theirs.has(change.path) || isOutranked) return [];
      return { ...change, turn, isUnsure: turn.isLoose === true || sharing.some(({ isLoose }) => !isLoose) };
    });
  });
}

/** Each file from its first version to its last, without those that came back to where they began. */
export function joinChanges<Each extends Change & { isUnsure?: boolean }>(changes: readonly Each[]): Each[] {
  const joined = new Map<string, Each>();
  for (const change of changes) {
    const first = joined.get(change.path) ?? change;
    joined.set(change.path, { ...change, then: first.then, isUnsure: first.isUnsure && change.isUnsure });
  }
  return [...joined.values()].filter(({ then, now }) => then !== now);
}

/** Those that took over from `own`, at any remove: by `continue`, or by changing its files after being briefed on it. */
export function successorsOf(own: Activity, all: readonly Activity[]): Activity[] {
  const chain = new Set([own]);
  for (const earlier of chain) {
    const paths = new Set(earlier.turns.flatMap(({ changes }) => changes.map(({ path }) => path)));
    for (const later of all) {
      const briefed = later.briefings.find(({ works }) => works.includes(earlier.key));
      const hasEdited = (): boolean =>
        briefed !== undefined &&
        (later.tools.some((tool) => isBefore(briefed, tool) && tool.paths.some((path) => paths.has(path))) ||
          creditsOf(later, all).some(
            ({ turn, path, isUnsure }) => !isUnsure && isBefore(briefed, turn) && paths.has(path),
          ));
      if (later.continued.some(({ works }) => works.includes(earlier.key)) || hasEdited()) chain.add(later);
    }
  }
  return [...chain].slice(1);
}

/** Those that `own` took over from, and which have not gone on since, oldest first. */
export function predecessorsOf(own: Activity, all: readonly Activity[]): Activity[] {
  if (own.continued.length === 0 && own.briefings.every(({ works }) => works.length === 0)) return [];
  return all
    .filter((other) => isBefore(other.seen, own.seen) && successorsOf(other, all).includes(own))
    .sort((left, right) => compareMoments(left.began, right.began));
}

// Branch names are changed, deleted and used again. Each step stores how the reflog says that its branch began, which
// tells two branches of one name apart.
import { DETACHED, isObjectId } from "../base/tree-state";
import { branchEvents, hasReftable, headEvents, namingEvents, type ReflogEvent } from "../git/branches";
import { isBranchName, type Checkout } from "../git/checkout";

/** A branch since it was last made. */
export interface BranchLife {
  branch: string;
  /** A record's `branch_start`. Undefined when the beginning is not known, or the branch came from its own remote. */
  start: string | undefined;
  /** When it began, or last got this name. */
  namedAt: number | undefined;
  /** The latest first. */
  formerNames: string[];
  /** Its whole reflog, where that was read anyway and would cost a git call to read again. */
  events?: ReflogEvent[];
}

/** By present name, for each local branch that has a reflog. */
export type BranchLives = ReadonlyMap<string, BranchLife>;

/** The branch that a step is of, under its present name. */
export interface StepBranch {
  branch: string;
  /** The step is of a branch that had this name before it was deleted or made anew. */
  isEarlier: boolean;
}

export function readBranchLives(checkout: Checkout): BranchLives {
  const all = namingEvents(checkout);
  const isWhole = hasReftable(checkout);
  const lifeOf = (branch: string, events: ReflogEvent[]): BranchLife => ({
    ...traceLife(branch, events, (name) => all.has(name)),
    events: isWhole ? events : undefined,
  });
  return new Map(Array.from(all, ([branch, events]) => [branch, lifeOf(branch, events)]));
}

/** The `branch_start` of one branch, at the cost of its reflog alone. */
export function startOfBranch(checkout: Checkout, branch: string = checkout.branch): string | undefined {
  const eventsOf = (name: string): ReflogEvent[] | undefined =>
    name !== DETACHED && isBranchName(name) ? namingEvents(checkout, name).get(name) : undefined;
  return traceLife(branch, eventsOf(branch) ?? [], (name) => Boolean(eventsOf(name)?.length)).start;
}

function traceLife(branch: string, events: readonly ReflogEvent[], isLocal: (name: string) => boolean): BranchLife {
  const life: BranchLife = { branch, start: undefined, namedAt: undefined, formerNames: [] };
  for (let at = events.length - 1, name = branch; at >= 0; at--) {
    const event = events[at] as ReflogEvent;
    const isRename = event.kind === "renamed" && event.to === name && event.from !== name;
    const isMade = (event.kind === "created" || event.kind === "reset") && !isRemoteOf(name, event.from, isLocal);
    // A copy has its source's reflog, but none of its work.
    if (!isRename && !isMade && !(event.kind === "copied" && event.to === name)) continue;
    life.namedAt ??= event.time;
    // After a rename over another branch a reftable holds both logs as one, and either beginning may be this one's.
    if (life.formerNames.length > 0 && event.kind === "created" && at > 0) return life;
    if (!isRename) return { ...life, start: `${event.time / 1000} ${event.commit.slice(0, 12)} ${name}` };
    life.formerNames.push((name = event.from));
  }
  return life;
}

/** A branch that is made anew from its own remote is the same branch. */
function isRemoteOf(branch: string, source: string, isLocal: (name: string) => boolean): boolean {
  if (source === "FETCH_HEAD") return true;
  const name = source.replace(/^(?:refs\/)?remotes\//, "").replace(/^[^/]+\//, "");
  return name === branch && source !== branch && !isLocal(source);
}

export function namesOf(lives: BranchLives, branch: string): string[] {
  return [branch, ...(lives.get(branch)?.formerNames ?? [])];
}

/**
 * `start` is the step's `branch_start`. `isComparable` is false for a step of another machine, about which this
 * repository's reflog says nothing, and for a record from before there was such a key. Those go by name alone.
 */
export function branchOfStep(
  lives: BranchLives,
  branch: string,
  start: string | undefined,
  isComparable: boolean,
): StepBranch {
  const life = lives.get(branch);
  if (branch === DETACHED || (life && (!isComparable || life.start === start))) return { branch, isEarlier: false };
  const tookIt = (other: BranchLife): boolean =>
    other.formerNames.includes(branch) && (!isComparable || other.start === undefined || other.start === start);
  const renamed = [...lives.values()].find(tookIt);
  if (renamed) return { branch: renamed.branch, isEarlier: false };
  // The step is of an earlier branch only if this one got its name later. Otherwise git has merely expired the entry.
  return { branch, isEarlier: (life?.namedAt ?? -1) >= parseInt(start ?? "0") * 1000 };
}

/** A branch's reflog since it was last made. */
export function eventsOfLife(checkout: Checkout, lives: BranchLives, branch: string): ReflogEvent[] {
  const life = lives.get(branch);
  const events = life ? (life.events ?? branchEvents(checkout, branch)) : [];
  const isStart = ({ kind, time, commit }: ReflogEvent): boolean =>
    ["created", "reset", "copied"].includes(kind) &&
    life?.start?.startsWith(`${time / 1000} ${commit.slice(0, 12)}`) === true;
  return events.slice(Math.max(0, events.findLastIndex(isStart)));
}

/** What this worktree made its branch from, if it did: a branch by its present name, or `DETACHED`. */
export function madeFrom(checkout: Checkout, lives: BranchLives): string | undefined {
  const [first] = eventsOfLife(checkout, lives, checkout.branch);
  if (first?.kind !== "created" && first?.kind !== "reset") return undefined;
  const name = namesOf(lives, checkout.branch).at(-1);
  const isFromHead = first.from === "HEAD" || first.from === "@";
  const arrival = headEvents(checkout).find(
    (event) =>
      event.kind === "switched" &&
      event.to === name &&
      event.commit === first.commit &&
      event.time >= first.time &&
      (!isFromHead || event.time <= first.time + 1000),
  );
  if (arrival?.kind !== "switched") return undefined;
  const source = isFromHead ? arrival.from : first.from.replace(/^refs\/heads\//, "");
  if (isObjectId(source)) return DETACHED;
  if (source === name) return undefined;
  const hadNameThen = (lives.get(source)?.namedAt ?? (lives.has(source) ? 0 : Infinity)) <= first.time;
  return (
    (hadNameThen ? undefined : [...lives.values()].find(({ formerNames }) => formerNames.includes(source))?.branch) ??
    source
  );
}

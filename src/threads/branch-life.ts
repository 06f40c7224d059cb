// A branch name is not a branch: names are changed, deleted and used again. Only the reflog tells, and each record
// holds how its branch began, so that no clock and no file time has to.
import { DETACHED } from "../base/tree-state";
import type { ReflogEvent } from "../git/reflog";
import type { RecordEntry, RecordList } from "../store/record-list";

/** A branch since it was last made. */
export interface BranchLife {
  branch: string;
  /** Oldest first, from the one that began it. Empty when it is gone, or git keeps no reflog. */
  events: ReflogEvent[];
  /** The header's `branch_start`. Undefined when the beginning is not known, or it came from its own remote. */
  start: string | undefined;
  /** When it began, or last got this name. Before that the name was another branch's. */
  namedAt: number | undefined;
  formerNames: { name: string; from: number; until: number }[];
}

export interface BranchLives {
  of: (branch: string) => BranchLife;
  /** Of the branches that have had another name. It takes every reflog to tell. */
  renamed: () => BranchLife[];
}

/** The branch that a record is of, under its present name. */
export interface Home {
  branch: string;
  /** Of a branch that had this name before it was made anew. */
  isEarlier: boolean;
}

export function traceLife(branch: string, all: readonly ReflogEvent[], isLocal: (name: string) => boolean): BranchLife {
  const life: BranchLife = { branch, events: [...all], start: undefined, namedAt: undefined, formerNames: [] };
  let name = branch;
  for (let at = all.length - 1; at >= 0; at--) {
    const event = all[at] as ReflogEvent;
    const isRename = event.kind === "renamed" && event.to === name && event.from !== name;
    const isMade = (event.kind === "created" || event.kind === "reset") && !isRemoteOf(name, event.source, isLocal);
    // A copy has its source's reflog, but none of its work.
    if (!isRename && !isMade && !(event.kind === "copied" && event.to === name)) continue;
    life.namedAt ??= event.time;
    const later = life.formerNames.at(-1);
    // After a rename over another branch a reftable holds both logs as one, and either beginning may be this one's.
    if (later && event.kind === "created" && at > 0) return life;
    if (later) later.from = event.time;
    if (!isRename)
      return { ...life, events: all.slice(at), start: `${event.time / 1000} ${event.commit.slice(0, 12)} ${name}` };
    name = event.from;
    life.formerNames.push({ name, from: 0, until: event.time });
  }
  return life;
}

function isRemoteOf(branch: string, source: string, isLocal: (name: string) => boolean): boolean {
  if (source === "FETCH_HEAD") return true;
  const name = source.replace(/^(?:refs\/)?remotes\//, "").replace(/^[^/]+\//, "");
  return name === branch && source !== branch && !isLocal(source);
}

export function namesOf({ branch, formerNames }: BranchLife): string[] {
  return [branch, ...formerNames.map(({ name }) => name)];
}

export function homeOf(entry: RecordEntry, list: RecordList, lives: BranchLives): Home {
  const { branch, branchStart, isThreadless } = entry.filing;
  if (branch === DETACHED) return { branch, isEarlier: false };
  const life = lives.of(branch);
  if (branchStart !== undefined && branchStart === life.start) return { branch, isEarlier: false };
  // This repository's reflog says nothing about the branches of another.
  const isLocal = (): boolean => list.open(entry)?.origin === "written";
  const hasMark = (): boolean => !isThreadless && isLocal();
  const isLater = entry.createdAt > (life.namedAt ?? life.events[0]?.time ?? Infinity);
  if (isLater && (life.start === undefined || !hasMark())) return { branch, isEarlier: false };
  // Another machine may still use the name, so its record follows a rename only while no branch here has that name.
  if (life.events.length > 0 && !isLocal()) return { branch, isEarlier: false };

  const tookIt = ({ start, formerNames }: BranchLife): boolean =>
    formerNames.some(({ name, from, until }) => {
      if (name !== branch) return false;
      if (!hasMark()) return entry.createdAt <= until && (!isLocal() || entry.createdAt >= from);
      if (start !== undefined) return start === branchStart;
      return entry.createdAt <= until || (branchStart === undefined && life.events.length === 0);
    });
  const renamed = lives.renamed().find(tookIt);
  if (renamed) return { branch: renamed.branch, isEarlier: false };
  if (life.namedAt === undefined || !isLocal()) return { branch, isEarlier: false };
  // Git may have expired the beginning that the record names, and kept one before it.
  if (hasMark())
    return { branch, isEarlier: branchStart !== life.start && life.namedAt >= parseInt(branchStart ?? "0") * 1000 };
  return { branch, isEarlier: isBeforeByDate(entry, list.open(entry)?.header.head, life) };
}

/** For a record that does not say how its branch began. A commit that was made on the branch outweighs a date. */
function isBeforeByDate(
  { createdAt }: RecordEntry,
  head: string | undefined,
  { events, namedAt }: BranchLife,
): boolean {
  const atHead = events.filter(({ commit }) => commit === head);
  return createdAt === namedAt ? atHead.length === 0 : !atHead.some(({ kind }) => kind === "committed");
}

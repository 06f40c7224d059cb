// A thread in the plain facts that a line of a briefing, or a row of the board, words.
import { callerKey, isHost, type Host, type TurnEnding } from "../base/conversation";
import { DETACHED } from "../base/tree-state";
import { changesOf, compare, readSnapshot } from "../code/snapshot";
import { branchTip } from "../git/branches";
import { branchBeingBisected, isBranchName } from "../git/checkout";
import { listWorktrees } from "../git/worktrees";
import type { Journal } from "../store/journal";
import {
  changeOf,
  filesOf,
  isCutOff,
  isRunning,
  lastTurnUnlessNoted,
  shortId,
  type Join,
  type Status,
  type Step,
  type Thread,
  type Turn,
} from "./thread";
import { journalKey, lastEvent, REPEAT_WINDOW, turnsOf } from "./turns";
import { captureHere, type View } from "./view";

export interface Summary {
  /** Of its newest step. */
  id: string;
  status: Status;
  branch: string;
  /** The branch was deleted and made anew since. */
  isEarlier: boolean;
  at: number;
  /** Of its newest step. Undefined for a person. */
  host: Host | undefined;
  teammate: string | undefined;
  hasNote: boolean;
  /** Its Objective, or with no note its name. Undefined where that is not to be quoted. */
  name: string | undefined;
  isCutOff: boolean;
  /** Of its last turn, unless somebody else has written a note since. */
  ending: TurnEnding | "running" | "unknown" | undefined;
  /** The host that has taken it up since its newest step. */
  takenBy: Host | undefined;
  /** What its turns changed. */
  files: string[];
  uncommitted: string[];
  loss: MissingWork | undefined;
}

/** Work that the checkout lacks. */
export interface MissingWork {
  files: string[];
  /** The ID for `restore`, if a snapshot has any of it. */
  restore: string | undefined;
  /** Those of the files that the snapshot has not got. */
  unkept: string[];
  /** Another branch that has all of them. Restoring them here would only stop the pull that brings them. */
  committedOn?: string;
}

/** Where a thread is, when that is not the branch that is out. */
export interface Whereabouts {
  /** `followed`: its work has come here. */
  kind: "followed" | "bisected" | "elsewhere";
  branch: string;
  /** The one that has the branch out. */
  worktree?: string;
  /** In a jj checkout. */
  change?: string;
  /** The thread's ID. */
  id: string;
  /** `git switch` goes to its work: that is of a branch of this clone, and no uncommitted file can be in the way. */
  isLocal?: boolean;
}

export function summarise(view: View, thread: Thread, name?: string, loss?: MissingWork): Summary {
  const key = callerKey(view.caller);
  // What the caller is doing right now is no news to it.
  const turns = thread.turns.filter((turn) => !isCallersRunning(view, turn));
  const joins = thread.joins.filter(({ conversation }) => conversation === undefined || conversation !== key);
  const newest = thread.steps.findLast((step) => step.kind !== "turn" || turns.includes(step)) ?? thread.newest;
  const last = lastTurnUnlessNoted({ ...thread, turns });
  const isTaker = ({ order, host, conversation }: Join): boolean =>
    order > newest.order && host !== undefined && (!conversation || conversation !== newest.conversation);
  return {
    id: shortId(newest),
    status: thread.status ?? "open",
    branch: thread.branch,
    isEarlier: thread.isEarlier,
    at: (thread.closing ?? newest).at,
    host: hostOfStep(newest),
    teammate: thread.teammate,
    hasNote: thread.notes.length > 0,
    name: name || undefined,
    isCutOff: isCutOff({ ...thread, turns, joins }),
    ending: last && (last.ending ?? (isRunning(last, view.world.now()) ? "running" : "unknown")),
    takenBy: joins.findLast(isTaker)?.host,
    files: filesOf(turns),
    uncommitted: thread.uncommitted,
    loss,
  };
}

/** Whether this is the turn in which the caller asks, and it has changed nothing so far. */
export function isCallersRunning({ caller }: View, { conversation, ending, files, journal, prompt }: Turn): boolean {
  if (conversation === undefined || conversation !== callerKey(caller) || ending || files.size > 0) return false;
  return !journal.events.some((event) => event.kind === "prompt" && event.clock > prompt.clock + REPEAT_WINDOW);
}

/** Undefined for a thread of the branch that is out. */
export function whereaboutsOf(view: View, thread: Thread): Whereabouts | undefined {
  const { checkout, jj, here, ofBranch } = view;
  const { branch, newest } = thread;
  const id = shortId(newest);
  if (view.branch === checkout.branch && here.includes(thread)) {
    if (ofBranch.includes(thread)) return undefined;
    return { kind: branchBeingBisected(checkout.gitDir) === branch ? "bisected" : "followed", branch, id };
  }
  const change = changeOf(thread);
  if (change && jj?.exists(change)) return { kind: "elsewhere", branch, id, change, worktree: checkout.root };
  const out = listWorktrees(checkout.git).find(({ root, branch: name }) =>
    branch === DETACHED ? root === newest.worktree : name === branch,
  );
  const isOfThisClone = !thread.isEarlier && newest.worktree !== undefined && isBranchName(branch);
  const isLocal = isOfThisClone && branchTip(checkout.git, branch) && captureHere(view).versions.size === 0;
  return { kind: "elsewhere", branch, id, worktree: out?.root, isLocal: Boolean(isLocal) };
}

/** What others have done on a conversation's thread while it was away. */
export interface News {
  /** The thread's. */
  id: string;
  /** Undefined stands for a person. */
  hosts: (Host | undefined)[];
  files: string[];
  hasNote: boolean;
  isFinished: boolean;
}

/** What others have done since this chat's last turn. `isAnyWanted` includes what the chat was told already. */
export function newsFor(view: View, journal: Journal, isAnyWanted = false): News | undefined {
  const last = turnsOf(journal).findLast(({ end }) => end);
  const thread = view.own.at(-1);
  if (!thread || !last) return undefined;
  const since = Math.max(
    last.end?.kind === "stop" ? last.end.order : last.prompt.order,
    lastEvent(journal, "joined")?.order ?? 0,
    isAnyWanted ? 0 : Number(lastEvent(journal, "told")?.about ?? 0),
  );
  const isNews = ({ conversation, order }: Step | Join): boolean =>
    conversation !== journalKey(journal) && order > since;
  const steps = thread.steps.filter(isNews);
  const takers = thread.joins.filter(isNews).flatMap(({ host }) => host ?? []);
  if (steps.length + takers.length === 0) return undefined;
  const turns = steps.filter((step) => step.kind === "turn");
  return {
    id: shortId(thread.newest),
    hosts: [...takers, ...steps.map(hostOfStep)],
    // The turns of an agent with no hooks are not known, but the code tells.
    files: turns.length > 0 ? filesOf(turns) : changedSinceLastTurn(view, journal),
    hasNote: steps.some(({ kind }) => kind === "note"),
    isFinished: thread.closing !== undefined,
  };
}

export function changedSinceLastTurn(view: View, journal: Journal): string[] {
  const then = readSnapshot(view.store, turnsOf(journal).findLast(({ end }) => end)?.snapshot);
  const changes = then ? changesOf(compare(view.checkout.git, then, captureHere(view).snapshot)) : [];
  return changes.map(({ path }) => path).sort();
}

function hostOfStep({ agent }: Step): Host | undefined {
  return isHost(agent) ? agent : undefined;
}

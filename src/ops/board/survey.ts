// Which pieces of work a repository has, and which of them are still open.
import type { Activity } from "../../activity/fold";
import { remembering } from "../../base/remembering";
import { MINUTE } from "../../base/time";
import { DETACHED, NO_COMMIT } from "../../base/tree-state";
import { readBranchTips, readDefaultBranch, type BranchTips } from "../../git/branches";
import { isBranchName, readCheckout } from "../../git/checkout";
import type { Policy } from "../../policy/policy";
import { worktreeOf } from "../../store/catalog";
import type { RecordEntry } from "../../store/record-list";
import type { Workspace } from "../../store/workspace";
import { lastEnded, threadsHere } from "../../threads/choose";
import type { Thread } from "../../threads/group";
import { statusesOf } from "../../threads/status";
import { thoseAtWork } from "../caller";
import { gatherThreads, type Gathered } from "../threads/gather";
import { mergedThreads } from "../threads/merged";
import { situationOf } from "../threads/situation";
import { recentActivities } from "../unrecorded/find";
import type { ThreadRowStatus } from "./shapes";
import { readWorktrees, type Worktree } from "./worktrees";

/** A thread, or a task that has none. */
export interface Work {
  /** Its branch, or for a detached HEAD a name that holds the worktree's. */
  lane: string;
  branch: string;
  status: ThreadRowStatus;
  thread: Thread | undefined;
  /** The record that speaks for it. */
  entry: RecordEntry | undefined;
  tip: string | undefined;
  /** The worktrees that have it out. */
  worktrees: Worktree[];
}

export interface Survey extends Gathered {
  /** Newest first. */
  threadWork: Work[];
  /** For each lane, the work that speaks for it. */
  laneWork: Work[];
  worktrees: Worktree[];
  defaultBranch: string | undefined;
  /** The conversations that are in a turn now. */
  atWork: Activity[];
  /** The ids of the threads that a worktree would be briefed on. It costs git calls. */
  threadsIn: (worktree: Worktree) => string[];
}

export function surveyWork(workspace: Workspace, policy: Policy): Survey {
  const { checkout, world } = workspace;
  const worktrees = readWorktrees(workspace);
  const gathered = gatherThreads(workspace);
  const tips = readBranchTips(checkout.git);
  // A branch has no ref before its first commit.
  for (const { branch, head } of worktrees) if (head === NO_COMMIT) tips.local.set(branch, head);
  // All reflogs at once, which under reftable is one git call.
  gathered.lives.renamed();

  const threadsIn = remembering((worktree: Worktree): string[] => {
    const there = gatherThreads({ world, store: worktree.store, checkout: readCheckout(worktree.root, world.env) });
    const situation = situationOf(there, {}, policy);
    return [...situation.ofBranch, ...threadsHere(situation)].map(({ id }) => id);
  });
  const place = placer(gathered, tips, worktrees, threadsIn);
  const threadWork = gathered.threads
    .all()
    .filter(({ branch }) => isBranchName(branch))
    .map(place);
  const lanes = new Map<string, Work[]>(worktrees.map((worktree) => [laneOf(worktree.branch, worktree.root), []]));
  for (const work of threadWork) lanes.set(work.lane, [...(lanes.get(work.lane) ?? []), work]);
  const unfinished = threadWork.filter(({ status }) => status !== "finished");
  const merged = mergedThreads(
    gathered,
    unfinished.flatMap(({ thread }) => thread ?? []),
    tips,
  );
  for (const ofLane of lanes.values()) {
    const statuses = statusesOf(
      ofLane.flatMap(({ thread, status }) => (status === "open" && thread) || []),
      world.now() - policy.staleMinutes * MINUTE,
    );
    for (const work of ofLane) {
      if (work.thread && merged.has(work.thread)) work.status = "merged";
      else if (work.thread && statuses.get(work.thread) === "quiet") work.status = "quiet";
    }
  }
  const laneWork = [...lanes].flatMap(([lane, ofLane]) => workOfLane(lane, ofLane, worktrees) ?? []);
  const atWork = thoseAtWork(recentActivities(workspace), world.now());
  return {
    ...gathered,
    atWork,
    threadsIn,
    threadWork,
    laneWork,
    worktrees,
    defaultBranch: readDefaultBranch(checkout.git, tips).name,
  };
}

/** No branch has a name with a space. */
export function laneOf(branch: string, root: string): string {
  return branch === DETACHED ? `${DETACHED} ${root}` : branch;
}

/** Returns the function that finds a thread's lane, and whether its branch is still there. */
function placer(
  gathered: Gathered,
  tips: BranchTips,
  all: readonly Worktree[],
  threadsIn: Survey["threadsIn"],
): (thread: Thread) => Work {
  const { list, store } = gathered;

  return (thread) => {
    const { branch, newest, closing, isEarlier } = thread;
    const root = worktreeOf(store, newest.filing.repository, newest.filing.worktree);
    const work = { lane: laneOf(branch, root), branch, thread, entry: closing ?? newest };
    const gone: Work = { ...work, status: closing ? "finished" : "deleted", tip: undefined, worktrees: [] };
    const status = closing ? "finished" : "open";
    const { change } = newest.filing;
    if (change && gathered.jj()?.exists(change) && !threadsIn(all[0] as Worktree).includes(thread.id)) {
      return { ...gone, lane: `${DETACHED} ${change}`, status };
    }
    if (branch === DETACHED) {
      // Its work lives on as long as its own worktree would be briefed on it.
      const worktree = all.find((each) => each.root === root);
      if (!worktree || closing || !threadsIn(worktree).includes(thread.id)) return gone;
      // A bisecting worktree's task is its branch's, but a note written there is of its detached HEAD.
      if (worktree.state !== "bisecting")
        return {
          ...work,
          lane: laneOf(worktree.branch, root),
          branch: worktree.branch,
          status,
          tip: worktree.head,
          worktrees: [worktree],
        };
      return {
        ...work,
        status,
        tip: worktree.head,
        worktrees: [{ ...worktree, state: "checked_out", task: undefined }],
      };
    }
    // A note that came from elsewhere is of a branch that need never have been here.
    if (isEarlier || (!tips.local.has(branch) && list.open(newest)?.origin === "written")) return gone;
    const tip = tips.local.get(branch) ?? tips.remote.get(branch);
    return { ...work, status, tip, worktrees: all.filter((each) => each.branch === branch) };
  };
}

/** Its newest open thread, else its active task, else the last work that it had. */
function workOfLane(lane: string, ofLane: readonly Work[], all: readonly Worktree[]): Work | undefined {
  const open = ofLane.find(({ status }) => status === "open");
  if (open) return open;
  const worktrees = all.filter(({ branch, root }) => laneOf(branch, root) === lane);
  const { branch, head: tip } = worktrees.find(({ task }) => task) ?? {};
  if (branch !== undefined)
    return { lane, branch, status: "open", thread: undefined, entry: undefined, tip, worktrees };
  const last = lastEnded(ofLane.flatMap(({ thread }) => thread ?? []));
  return ofLane.find(({ thread }) => thread === last);
}

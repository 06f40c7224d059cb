import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { Briefing } from "../base/results";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { DEFAULT_BUDGET, MIN_BUDGET, type BriefingMaterial } from "../briefing/compose";
import type { Whereabouts } from "../briefing/facts";
import { composeWithLead } from "../briefing/lead";
import type { Mentions } from "../briefing/mentions";
import { describeResolved, NO_RESOLUTION } from "../commands/resolve";
import { branchBeingBisected } from "../git/checkout";
import { listWorktrees } from "../git/worktrees";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { readActiveTask } from "../store/task";
import { lookingOnce, openWorkspace } from "../store/workspace";
import { syncNotice } from "../sync/triggers";
import { openThreads, threadsHere } from "../threads/choose";
import type { Thread } from "../threads/group";
import { resolvedOf } from "../threads/resolve";
import { identifyCaller } from "./caller";
import { atOwnThread, worktreesBelow } from "./repositories";
import { findThread, shortId } from "./threads/find";
import { gatherThreads, type Gathered } from "./threads/gather";
import { lastingItemsOf } from "./threads/lasting";
import { mentionOf, replacedObjectives, teammatesNewest } from "./threads/mentions";
import { newestNote } from "./threads/objective";
import { relatedNote } from "./threads/related";
import { situationOf, type Here } from "./threads/situation";
import { gatherLead } from "./unrecorded/lead";

export interface BriefingOptions {
  /** In bytes of UTF-8. */
  budget?: number;
  branch?: string;
  /** The ID of any record of the thread. */
  thread?: string;
  caller?: Caller;
}

/** Each costs the reading of a note, and a line. */
const MAX_OTHER_THREADS = 20;
const MAX_ENDED = 5;

export async function getBriefing(world: World, options: BriefingOptions): Promise<Briefing> {
  const budget = checkedBudget(options.budget);
  const isAsked = options.thread !== undefined || options.branch !== undefined;
  const there = options.branch === undefined ? atOwnThread(world, options.caller) : world;
  if (!isAsked && worktreesBelow(there).length > 0) {
    const ofFolder = await (await import("./folder-briefing")).briefFolder(there, budget);
    if (ofFolder) return ofFolder;
  }
  const workspace = lookingOnce(openWorkspace(there));
  const policy = await loadPolicyOrDefaults(workspace.store);
  const gathered = gatherThreads(workspace);
  const here = situationOf(gathered, identifyCaller(workspace, options.caller), policy, options.branch);
  const thread = options.thread === undefined ? undefined : findThread(gathered, options.thread);
  const lead = gatherLead(gathered, here, policy, { thread });
  return composeWithLead(gatherMaterial(gathered, here, lead.thread, policy), lead, budget);
}

export function checkedBudget(budget = DEFAULT_BUDGET): number {
  if (budget >= MIN_BUDGET) return budget;
  throw new Failure("usage", `a budget of ${budget} bytes is too small`, { hint: `give ${MIN_BUDGET} or more` });
}

/** All that a briefing that leads with `thread` is worded from. */
export function gatherMaterial(
  gathered: Gathered,
  here: Here,
  thread: Thread | undefined,
  policy: Policy,
): BriefingMaterial {
  const whereabouts = thread && whereaboutsOf(gathered, here, thread);
  const isWorkHere = here.isCheckedOut && (whereabouts === undefined || whereabouts.kind === "followed");
  const resolution = thread
    ? describeResolved(gathered, { ...here, isCheckedOut: isWorkHere }, resolvedOf(thread), policy)
    : NO_RESOLUTION;
  const { handover, parallel } = resolution;
  const hasEarlierNotes = thread && !thread.closing && thread.records.length > 1;
  const finished = thread?.closing && newestNote(thread);
  return {
    branch: thread?.branch ?? here.branch,
    now: gathered.world.now(),
    policy,
    // Another thread has a line of its own.
    resolution: { ...resolution, parallel: parallel?.thread === thread?.id ? parallel : null },
    thread: thread && { id: thread.id, shortId: shortId(thread) },
    whereabouts,
    finished: finished && !finished.filing.ends ? mentionOf(gathered, finished, policy) : undefined,
    carried:
      thread && hasEarlierNotes ? lastingItemsOf(gathered, thread, policy).filter(({ inNewest }) => !inNewest) : [],
    task: readActiveTask(gathered.store),
    mentions: gatherMentions(gathered, here, thread, handover?.note ?? "", policy),
    sync: syncNotice(gathered),
    mask: maskLikelySecrets,
  };
}

/** Undefined for a thread of the branch that was asked about. */
function whereaboutsOf({ checkout, jj }: Gathered, here: Here, thread: Thread): Whereabouts | undefined {
  const { branch, newest } = thread;
  const isOfBranch = here.ofBranch.includes(thread);
  if (isOfBranch && here.isCheckedOut) return undefined;
  if (!isOfBranch && threadsHere(here).includes(thread)) {
    return { kind: branchBeingBisected(checkout.gitDir) === branch ? "bisected" : "followed", branch };
  }
  const { change } = newest.filing;
  if (change && jj()?.exists(change)) return { kind: "elsewhere", branch, change, worktree: checkout.root };
  const isIt = ({ root, branch: out }: { root: string; branch: string | undefined }): boolean =>
    branch === DETACHED ? root === newest.filing.worktree : out === branch;
  return { kind: "elsewhere", branch, worktree: listWorktrees(checkout.git).find(isIt)?.root };
}

function gatherMentions(
  gathered: Gathered,
  here: Here,
  lead: Thread | undefined,
  note: string,
  policy: Policy,
): Mentions {
  const others = openThreads(here, lead);
  const named = others.slice(0, MAX_OTHER_THREADS).map(({ newest }) => mentionOf(gathered, newest, policy));
  // One `done` may have ended several.
  const endedToo = here.ofBranch.filter(
    (each) => each !== lead && each.closing && each.closing === lead?.closing && !each.isEarlier,
  );
  return {
    endedToo: endedToo.slice(0, MAX_ENDED).map((each) => mentionOf(gathered, newestNote(each), policy)),
    otherThreads: named,
    replaced: lead && !lead.closing ? replacedObjectives(gathered, here.caller, lead, note, policy) : [],
    more: others.length - named.length,
    quiet: here.ofBranch.filter((thread) => thread !== lead && here.statusOf(thread) === "quiet").length,
    teammate: teammatesNewest(gathered, here.branch, policy),
    related: relatedNote(gathered, here, lead),
  };
}

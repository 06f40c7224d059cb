import { conversationKey, type Caller } from "../base/conversation";
import { errorMessage } from "../base/errors";
import type { Briefing } from "../base/results";
import { describeAge } from "../base/time";
import type { World } from "../base/world";
import { composeBriefing } from "../briefing/compose";
import { idOfName } from "../record/name";
import { markContinued } from "../store/continued";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { markTakenOver } from "../store/vault";
import { newestFirst, threadFor, threadsHere } from "../threads/choose";
import type { Thread } from "../threads/group";
import { checkedBudget, gatherMaterial, lookingOnce } from "./briefing";
import { identifyCaller } from "./caller";
import { findAnyThread, findThread, shortId } from "./threads/find";
import { gatherThreads, type Gathered } from "./threads/gather";
import { nameThread } from "./threads/objective";
import { situationOf, type Here } from "./threads/situation";
import { openWorkspace } from "./workspace";

export interface ContinueOptions {
  /** The ID of any record of the thread. With none, what a briefing would lead with. */
  thread?: string;
  budget?: number;
  caller?: Caller;
  /** Asks a person which of several it is to be. Returns its place among the lines. */
  pick?: (lines: string[]) => number;
}

/** A thread's briefing. It becomes the caller's own in this worktree. */
export async function continueThread(world: World, options: ContinueOptions): Promise<Briefing> {
  const budget = checkedBudget(options.budget);
  const workspace = lookingOnce(openWorkspace(world));
  const policy = await loadPolicyOrDefaults(workspace.store);
  const caller = identifyCaller(workspace, options.caller);
  const gathered = takingOver(gatherThreads(workspace), options.thread);
  const here = situationOf(gathered, caller, policy);

  const chosen = (): Thread | undefined => {
    const lead = threadFor(here);
    const others = threadsHere(here).filter((thread) => thread !== lead && !here.isMerged(thread));
    if (!lead || others.length === 0 || !options.pick || caller.host) return lead;
    const line = (thread: Thread): string =>
      `${shortId(thread)}  ${describeAge(thread.newest.createdAt, world.now())}  ${nameThread(gathered, thread, policy).objective}`;
    return [lead, ...others][options.pick([lead, ...others].map(line))];
  };
  const thread = options.thread === undefined ? chosen() : findThread(gathered, options.thread);
  if (thread && !thread.closing) makeOwn(gathered, here, thread);
  return composeBriefing(gatherMaterial(gathered, here, thread, policy), budget);
}

/** A teammate's records of the thread count as the user's own from now on. Their later ones do not. */
function takingOver(gathered: Gathered, reference: string | undefined): Gathered {
  const found = reference === undefined ? undefined : findAnyThread(gathered, reference);
  if (!found || found.among === gathered) return gathered;
  markTakenOver(
    gathered.store,
    found.thread.records.map(({ name }) => idOfName(name)),
  );
  return gatherThreads(gathered, "writer");
}

function makeOwn(
  { world, store, checkout, list }: Gathered,
  { caller, ofBranch, lastWritten }: Here,
  thread: Thread,
): void {
  const known = [thread.newest, ofBranch[0]?.newest, list.entries[lastWritten?.position ?? -1]];
  const [after = thread.newest] = known.filter((entry) => entry !== undefined).sort(newestFirst);
  const conversation = caller.conversation && conversationKey(caller.conversation);
  try {
    // It would pass for a person's.
    if (caller.isOneOfSeveral) throw new Error("this host does not say which conversation is calling");
    markContinued(store, checkout, {
      conversation,
      record: idOfName(thread.newest.name),
      after: idOfName(after.name),
      at: world.now(),
    });
  } catch (error) {
    world.warn(
      `cannot remember that this work is yours (${errorMessage(error)}); hand over with --thread ${shortId(thread)}`,
    );
  }
}

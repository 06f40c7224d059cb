import type { UnrecordedWork } from "../activity/work";
import { callerKey, isHost, type Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { Briefing } from "../base/results";
import { describeAge } from "../base/time";
import type { World } from "../base/world";
import { composeWithLead } from "../briefing/lead";
import { checkedBudget, gatherMaterial } from "../ops/briefing";
import { identifyCaller } from "../ops/caller";
import { atOwnThread } from "../ops/repositories";
import { findHostProgram, referenceOf, startHost } from "../ops/start-host";
import { findAnyThread, findThread, shortId } from "../ops/threads/find";
import { gatherThreads, type Gathered } from "../ops/threads/gather";
import { nameThread } from "../ops/threads/objective";
import { situationOf, type Here } from "../ops/threads/situation";
import { workInTranscript } from "../ops/transcript-work";
import { gatherLead, threadOfWork } from "../ops/unrecorded/lead";
import { notRemembered } from "../ops/unrecorded/not-remembered";
import { findWork, takeOver } from "../ops/unrecorded/take-over";
import { markContinued } from "../store/continued";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { idOfName } from "../store/record";
import { markTakenOver } from "../store/vault";
import { lookingOnce, openWorkspace } from "../store/workspace";
import { isTerminal, STDERR, STDIN } from "../system/process";
import { newestFirst, openThreads, threadFor } from "../threads/choose";
import type { Thread } from "../threads/group";
import type { Invocation, Outcome } from "./command";
import { pickOne } from "./input";

export interface ContinueOptions {
  /** The ID of any record of the thread, or of unrecorded work. With none, what a briefing would lead with. */
  thread?: string;
  /** In place of an ID: work that no hook need have seen. */
  work?: UnrecordedWork;
  budget?: number;
  caller?: Caller;
  /** Asks a person which of several it is to be. Returns its place among the lines. */
  pick?: (lines: string[]) => number;
}

/** A thread's briefing. It becomes the caller's own in this worktree. */
export async function continueThread(world: World, options: ContinueOptions): Promise<Briefing> {
  const budget = checkedBudget(options.budget);
  const workspace = lookingOnce(
    openWorkspace((options.thread ?? options.work) ? world : atOwnThread(world, options.caller)),
  );
  const policy = await loadPolicyOrDefaults(workspace.store);
  const caller = identifyCaller(workspace, options.caller);
  const own = gatherThreads(workspace);
  const named = options.work ?? findWork(own, options.thread);
  const gathered = named ? own : takingOver(own, options.thread);
  const here = situationOf(gathered, caller, policy);

  const chosen = (): Thread | undefined => {
    const lead = threadFor(here);
    const others = openThreads(here, lead);
    if (!lead || others.length === 0 || !options.pick || caller.host) return undefined;
    const line = (thread: Thread): string =>
      `${shortId(thread)}  ${describeAge(thread.newest.createdAt, world.now())}  ${nameThread(gathered, thread, policy).objective}`;
    return [lead, ...others][options.pick([lead, ...others].map(line))];
  };
  const asked = named ? undefined : options.thread === undefined ? chosen() : findThread(gathered, options.thread);
  const lead = gatherLead(gathered, here, policy, { thread: asked, taking: named, isWhole: true });
  const [work] = lead.works;
  // A note that merely stands behind unrecorded work may be about something else.
  const thread = asked ?? (work ? threadOfWork(gathered, here, work) : lead.thread);
  if (thread && !thread.closing) makeOwn(gathered, here, thread);
  takeOver(gathered, caller, lead.works);
  const briefing = composeWithLead(gatherMaterial(gathered, here, thread ?? lead.thread, policy), lead, budget);
  return work ? { ...briefing, unrecorded: work.id } : briefing;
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
  const conversation = callerKey(caller);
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
    const advice = `hand over with --thread ${shortId(thread)}`;
    world.warn(`${notRemembered(idOfName(thread.newest.name), error)}; ${advice}`);
  }
}

export async function run({ world, flags, operands: [thread], passedOn }: Invocation): Promise<Outcome> {
  const [host, from] = [flags.text("in"), flags.text("from")];
  const hint = "see `majordomus continue --help`";
  if (from && thread !== undefined) throw new Failure("usage", "an ID and --from do not go together", { hint });
  if (!host && passedOn.length > 0) throw new Failure("usage", "arguments after -- need --in", { hint });
  // Before the work is marked as taken.
  if (isHost(host)) findHostProgram(world, host);

  const read = isHost(from) ? await workInTranscript(world, from) : undefined;
  const pick = isTerminal(STDIN) && isTerminal(STDERR) ? pickOne : undefined;
  // With --in the work is not for the agent that may be running this command.
  const result = await continueThread(world, { thread, pick, work: read?.work, caller: host ? {} : undefined });
  if (!isHost(host)) return { json: result, text: result.briefing };

  const work = read?.isKept === false ? `--from ${from ?? ""}` : referenceOf(result);
  if (work === undefined) world.warn("there is no work here to continue");
  return { json: undefined, text: "", exitCode: await startHost(world, host, work, passedOn) };
}

import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { FinishedWork, NamedThread } from "../base/results";
import { safeLine } from "../base/text";
import { cleanTreeState, DETACHED, NO_COMMIT, type TreeState } from "../base/tree-state";
import type { World } from "../base/world";
import { branchTip } from "../git/branches";
import { decodeNote, hasTypedLineEnd, TYPED_LINE_END } from "../note/validate";
import { appendRecord, waitOutBranchStart } from "../ops/append-record";
import { identifyCaller } from "../ops/caller";
import { treeForRecord } from "../ops/record-tree";
import { atOwnThread } from "../ops/repositories";
import { warnOfSecrets } from "../ops/secret-warning";
import { findThread, shortId } from "../ops/threads/find";
import { gatherThreads, type Gathered } from "../ops/threads/gather";
import { nameThread } from "../ops/threads/objective";
import { situationOf, type Here } from "../ops/threads/situation";
import { findUnrecordedWork } from "../ops/unrecorded/find";
import { takeOver, workToEnd } from "../ops/unrecorded/take-over";
import type { Policy } from "../policy/policy";
import { loadPolicy } from "../store/policy-file";
import { COMPLETED, suffixOfId } from "../store/record";
import { readActiveTask, type Task } from "../store/task";
import { openWorkspace } from "../store/workspace";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import { syncInBackground } from "../sync/triggers";
import { namesOf } from "../threads/branch-life";
import { openThreads, threadsHere, threadToEnd } from "../threads/choose";
import type { Thread } from "../threads/group";
import type { Invocation, Outcome } from "./command";

export interface DoneOptions {
  message?: string;
  /** End all of this branch's threads. */
  branch?: string;
  /** End only the thread of this record. */
  thread?: string;
  /** By default, whoever the environment names. */
  caller?: Caller;
}

/** What a `done` would do. */
interface Ending {
  gathered: Gathered;
  /** Where the closing record goes. */
  here: Here;
  threads: Thread[];
  isWholeBranch: boolean;
  staying: Thread[];
  task: Task | undefined;
}

const MAX_NAMED = 20;

/** Ends work with one closing record. With nothing to end, writes nothing. */
export async function markDone(world: World, options: DoneOptions): Promise<FinishedWork> {
  if (options.branch !== undefined && options.thread !== undefined) {
    throw new Failure("usage", "`done` takes a branch or a thread, not both", { hint: "choose one of the two" });
  }
  const workspace = openWorkspace(options.branch === undefined ? atOwnThread(world, options.caller) : world);
  const text = options.message?.trim() ? decodeNote(options.message) : "";
  const policy = await loadPolicy(workspace.store);
  const caller = identifyCaller(workspace, options.caller);

  const seen = planEnding(gatherThreads(workspace), caller, policy, options);
  const works = workToEnd(seen.gathered, seen.here, seen.isWholeBranch);
  const hasWork = ({ threads, task }: Ending): boolean => threads.length > 0 || task !== undefined || works.length > 0;
  if (!hasWork(seen)) return report(seen, policy, undefined);
  if (!seen.isWholeBranch) takeOver(workspace, caller, works);
  await waitOutBranchStart(workspace, seen.here.branch);
  const tree = seen.here.isCheckedOut ? treeForRecord(workspace).tree : tipOf(seen);
  const { ending, written } = await writeToStore(workspace.store, () => {
    // Another writer may have finished it in the meantime.
    const ending = planEnding(gatherThreads(workspace, "writer"), caller, policy, options);
    const { gathered, here, threads, task, isWholeBranch } = ending;
    const facts = { ...tree, ends: isWholeBranch ? "branch" : undefined };
    const record = { note: text, thread: threads[0], facts, task, outcome: COMPLETED } as const;
    return { ending, written: hasWork(ending) ? appendRecord(gathered, here, record) : undefined };
  });
  tidyAfterWrite(workspace.store, ending.gathered.catalog);
  if (written) syncInBackground(workspace);
  for (const { id, status, ending } of seen.isWholeBranch
    ? []
    : findUnrecordedWork(gatherThreads(workspace), seen.here.branch)) {
    if (status === "open" && ending)
      world.warn(`unrecorded work stays open; if it is finished too: majordomus continue ${id} && majordomus done`);
  }
  if (written) warnOfSecrets(world, text, written.id);
  if (written && hasTypedLineEnd(text)) world.warn(`the message ${TYPED_LINE_END}`);
  return {
    ...report(ending, policy, written),
    ...(works.length > 0 && { ended_unrecorded: works.map(({ id }) => id) }),
  };
}

function planEnding(gathered: Gathered, caller: Caller, policy: Policy, options: DoneOptions): Ending {
  const named = options.thread === undefined ? undefined : findThread(gathered, options.thread);
  let here = situationOf(gathered, caller, policy, options.branch);
  if (named && named.branch !== here.branch && named.branch !== DETACHED && !threadsHere(here).includes(named)) {
    here = situationOf(gathered, caller, policy, named.branch);
  }
  const isWholeBranch = !named && (options.branch !== undefined || (!caller.conversation && !caller.isOneOfSeveral));
  if (!named && !isWholeBranch && caller.isOneOfSeveral) throw whichThread(gathered, here, policy);

  const chosen = isWholeBranch ? here.ofBranch : [named ?? threadToEnd(here) ?? []].flat();
  const unfinished = chosen.filter(({ closing }) => !closing);
  // One record can end the threads of only one jj change.
  const threads = unfinished.filter(({ newest }) => newest.filing.change === unfinished[0]?.newest.filing.change);
  const staying = openThreads(here, ...threads);

  // Tidying up another branch, or one thread of several, must not end the work in hand.
  const task = readActiveTask(gathered.store);
  const isOfThisWork =
    here.isCheckedOut ||
    namesOf(gathered.lives.of(here.branch)).includes(task?.branch ?? "") ||
    threads.some(({ newest }) => gathered.list.open(newest)?.header.task_id === task?.id);
  const endsTask = isOfThisWork && (isWholeBranch || (staying.length === 0 && (!named || threads.length > 0)));
  return { gathered, here, threads, isWholeBranch, staying, task: endsTask ? task : undefined };
}

function whichThread(gathered: Gathered, here: Here, policy: Policy): Failure {
  const line = (thread: Thread): string => `${shortId(thread)}  ${nameThread(gathered, thread, policy).objective}`;
  return new Failure("usage", "several conversations are at work here, and this host does not say which is calling", {
    causes: threadsHere(here).slice(0, MAX_NAMED).map(line),
    hint: "name the work that is finished: majordomus done --thread ID",
  });
}

/** A branch that is not out has no working tree. One that was deleted is last known at its note's commit. */
function tipOf({ gathered: { checkout, list }, here, threads: [newest] }: Ending): TreeState {
  return cleanTreeState(
    branchTip(checkout.git, here.branch) ?? (newest && list.open(newest.newest)?.header.head) ?? NO_COMMIT,
  );
}

function report(ending: Ending, policy: Policy, written: { id: string; path: string } | undefined): FinishedWork {
  const name = (threads: Thread[]): NamedThread[] =>
    threads.map((thread) => nameThread(ending.gathered, thread, policy));
  return {
    id: written?.id ?? null,
    path: written?.path ?? null,
    branch: ending.here.branch,
    task_id: ending.task?.id ?? null,
    ended: name(ending.threads),
    open: name(ending.staying),
  };
}

export function nothingToFinish({ branch, open }: FinishedWork): string {
  const why =
    open.length > 0 ? "what is open belongs to another branch or conversation" : "no active task and no open note";
  return `Nothing to finish on ${branch}: ${why}.`;
}

/** What ended and what stays open, a line each. */
export function doneLines({ ended, open, ended_unrecorded: works = [] }: FinishedWork): string[] {
  const lines = (lead: string, threads: NamedThread[]): string[] => [
    ...threads
      .slice(0, MAX_NAMED)
      .map(({ thread, objective }) => `${lead} ${JSON.stringify(objective)} (${suffixOfId(thread)})`),
    ...(threads.length > MAX_NAMED ? [`${lead} ${threads.length - MAX_NAMED} more`] : []),
  ];
  const next =
    ended.length + works.length === 0 && open.length > 0 ? ["to end one of these: majordomus done --thread ID"] : [];
  return [
    ...lines("ended", ended),
    ...works.map((id) => `ended unrecorded work (${id})`),
    ...lines("still open:", open),
    ...next,
  ];
}

export async function run({ world, flags, operands: [message] }: Invocation): Promise<Outcome> {
  const finished = await markDone(world, { message, branch: flags.text("branch"), thread: flags.text("thread") });
  const { path, task_id: task } = finished;
  if (path === null)
    return { json: finished, text: `${safeLine(nothingToFinish(finished))}\n`, remarks: doneLines(finished) };
  return {
    json: finished,
    text: `${path}\n`,
    remarks: [...(task === null ? [] : [`ended task ${task} as completed`]), ...doneLines(finished)],
    isCommitted: true,
  };
}

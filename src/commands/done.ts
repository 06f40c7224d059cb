import { basename } from "node:path";
import { callerKey, type Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { FinishedWork, NamedThread } from "../base/results";
import { firstLines, safeLine } from "../base/text";
import { cleanTreeState, DETACHED, NO_COMMIT, type TreeState } from "../base/tree-state";
import type { World } from "../base/world";
import { choiceLine } from "../briefing/facts";
import { capture } from "../code/capture";
import { branchTip } from "../git/branches";
import { decodeNote, hasTypedLineEnd, TYPED_LINE_END } from "../note/validate";
import type { Journal } from "../store/journal";
import { keepsOf, loadPolicy } from "../store/policy-file";
import { COMPLETED, idOfName, isRecordName, suffixOfId } from "../store/record";
import { readActiveTask, type Task } from "../store/task";
import { writeToStore } from "../store/writing";
import { storeAdopted } from "../work/adopt";
import { namesOf } from "../work/branches";
import { openWork } from "../work/caller";
import { isOnlyCallers, openThreads, threadsToEnd } from "../work/choose";
import { withTranscriptOf } from "../work/continue";
import { headerOf, nameOf } from "../work/notes";
import { findStep, readWorkAsStored, type Work } from "../work/read";
import { summarise } from "../work/summary";
import { hasChanged, isCutOff, shortId, type Thread } from "../work/thread";
import { takeSnapshot, snapshotUnendedTurns } from "../work/turn-changes";
import { journalKey, turnsOf } from "../work/turns";
import { readView, type View } from "../work/view";
import { appendRecord, takeOver, waitOutBranchStart } from "../work/write";
import type { Invocation, Outcome } from "./command";
import { finishWrite } from "./handover";

export interface DoneOptions {
  message?: string;
  /** End all of this branch's threads; `all` does so for the branch that is out. */
  branch?: string;
  all?: boolean;
  /** End only the thread of this step. */
  thread?: string;
  caller?: Caller;
}

/** What a `done` would do. */
interface Plan {
  view: View;
  threads: Thread[];
  task: Task | undefined;
  /** All but the closing record. */
  report: FinishedWork;
}

/** Ends work with one closing record. With nothing to end, writes nothing. */
export async function markDone(world: World, options: DoneOptions): Promise<FinishedWork> {
  const { thread: reference, message } = options;
  const isWholeBranch = options.all === true || options.branch !== undefined;
  if (isWholeBranch && reference !== undefined)
    throw new Failure("usage", "`done` takes a branch or a thread, not both", { hint: "choose one of the two" });
  const opened = await openWork(world, options.caller, options.branch === undefined);
  const { store, checkout, caller } = opened;
  const note = message?.trim() ? decodeNote(message) : "";
  // As for any write, a bad policy is refused.
  loadPolicy(store);
  const journals = withOwnTurnSeen(opened);
  const stored = journals ? readWorkAsStored(opened, { caller, journals }) : opened;
  const work = reference === undefined ? stored : withTranscriptOf(stored, reference);
  const now = capture(work);
  const planIn = (read: Work): Plan => plan(readView(read, { branch: options.branch, now }), reference, isWholeBranch);
  const seen = planIn(work);
  if (seen.threads.length === 0 && !seen.task) return seen.report;

  for (const thread of seen.threads) storeAdopted(work, thread);
  await waitOutBranchStart(work, seen.report.branch);
  const { view, report } = await writeToStore(store, () => {
    // Another writer may have finished it in the meantime.
    const reading = { role: "writer", caller, journals: reference === undefined ? journals : undefined } as const;
    const { view, threads, task, report } = planIn(readWorkAsStored(work, reading));
    if (threads.length === 0 && !task) return { view, report };
    // Ending a teammate's thread is the way to be rid of its row.
    for (const thread of threads) if (thread.teammate !== undefined) takeOver(view, thread);
    const { branch } = report;
    const thread = threads.find(({ notes }) => notes.length > 0) ?? threads[0];
    const tree = branch === checkout.branch ? now.tree() : tipOf(view, branch, thread);
    const facts = { ...tree, ends: isWholeBranch ? "branch" : undefined };
    const { id, path } = appendRecord(view, { note, thread, branch, facts, task, outcome: COMPLETED });
    return { view, report: { ...report, id, path } };
  });
  if (report.id === null) return report;
  await finishWrite(view, note, suffixOfId(report.id));
  if (hasTypedLineEnd(note)) world.warn(`the message ${TYPED_LINE_END}`);
  return report;
}

/**
 * Only a snapshot shows what the caller's running turn has changed through its shell, and so that it has work to end.
 */
function withOwnTurnSeen(work: Work): Journal[] | undefined {
  const { journals, caller } = work;
  const own = journals.find((journal) => caller.conversation && journalKey(journal) === callerKey(caller));
  if (!own || !keepsOf(work).hooks || !turnsOf(own).at(-1)?.isUnseen) return undefined;
  // This command is a tool's call, whose hook has yet to run.
  own.events.push({ kind: "tool", paths: [], at: work.world.now(), clock: Date.now() });
  snapshotUnendedTurns(work, takeSnapshot(work), journals);
  return journals;
}

function plan(view: View, reference: string | undefined, isWholeBranch: boolean): Plan {
  const { checkout, store, lives, ofBranch, here, caller } = view;
  // The caller's own running turn is a thread too, which there is no need to end or to name.
  const isWork = (thread: Thread): boolean => !isOnlyCallers(view, thread) || hasChanged(thread);
  const named = reference === undefined ? undefined : findStep(view, reference).thread;
  const ofAll = ofBranch.filter((each) => each.teammate === undefined && each.status !== "settled" && isWork(each));
  const unnamed = isWholeBranch ? ofAll : threadsToEnd(view);
  const chosen = (named ? [named] : unnamed).filter(({ closing }) => !closing);
  if (!isWholeBranch && !named && chosen.length > (caller.isOneOfSeveral ? 0 : 1)) throw severalOpen(view, chosen);
  // One record can end the threads of only one jj change.
  const [change] = chosen.flatMap(({ notes }) => notes.slice(-1)).map(({ entry }) => entry.header.change);
  const threads = chosen.filter(({ notes }) => notes.slice(-1).every(({ entry }) => entry.header.change === change));
  const branch = named && named.branch !== DETACHED && !here.includes(named) ? named.branch : view.branch;
  const staying = openThreads(view).filter((each) => branch === view.branch && !threads.includes(each) && isWork(each));

  // Tidying up another branch, or one thread of several, must not end the work in hand.
  const active = readActiveTask(store);
  const isOfThisWork =
    branch === checkout.branch ||
    namesOf(lives, branch).includes(active?.branch ?? "") ||
    threads.some(({ notes }) => notes.slice(-1).some((note) => headerOf(view, note).task_id === active?.id));
  const isAllEnded = isWholeBranch || (staying.length === 0 && (!named || threads.length > 0));
  const task = isOfThisWork && isAllEnded ? active : undefined;
  const [ended = [], open = []] = [threads, staying].map((list) => list.map((each) => describe(view, each)));
  return { view, threads, task, report: { id: null, path: null, branch, task_id: task?.id ?? null, ended, open } };
}

function severalOpen(view: View, threads: readonly Thread[]): Failure {
  const lines = threads.map((thread) => {
    const { id, objective } = describe(view, thread);
    return choiceLine({ ...summarise(view, thread, objective), id }, view.world.now());
  });
  const what =
    threads.length > 1
      ? `${threads.length} threads are open here`
      : "this host does not say which of its conversations is calling";
  return new Failure("several_open", `${what}, so none was ended`, {
    causes: firstLines(lines),
    hint: "name the one that is finished with `majordomus done ID`, or end them all with `majordomus done --all`",
  });
}

/** A branch that is not out has no working tree. One that was deleted is last known at its note's commit. */
function tipOf(view: View, branch: string, thread: Thread | undefined): TreeState {
  const note = thread?.notes.at(-1);
  return cleanTreeState(branchTip(view.checkout.git, branch) ?? (note && headerOf(view, note).head) ?? NO_COMMIT);
}

/** An agent is not given another conversation's prompt unasked, but for the name of one that was cut off. */
function describe(view: View, thread: Thread): NamedThread {
  const mayQuote = !view.caller.host || isCutOff(thread) || view.own.includes(thread);
  return { thread: thread.id, id: shortId(thread.newest), objective: nameOf(view, thread, mayQuote) };
}

export function nothingToFinish({ branch, open }: FinishedWork): string {
  return `Nothing to finish on ${branch}: ${open.length > 0 ? "what is open is another conversation's" : "no active task and no open thread"}.`;
}

/** What ended and what stays open, a line each. */
export function doneLines({ ended, open }: FinishedWork): string[] {
  const name = ({ id, objective }: NamedThread): string => (objective ? `${JSON.stringify(objective)} (${id})` : id);
  return [
    ...firstLines(ended.map((thread) => `ended ${name(thread)}`)),
    ...firstLines(open.map((thread) => `still open: ${name(thread)}`)),
    ...(ended.length === 0 && open.length > 0 ? ["to end one of these: majordomus done ID"] : []),
  ];
}

export async function run({ world, flags, operands }: Invocation): Promise<Outcome> {
  const [first = ""] = operands;
  const isId = /^[0-9a-f]{8,}$/i.test(first) || isRecordName(`${idOfName(basename(first))}.md`);
  const [message, extra] = operands.slice(isId ? 1 : 0);
  if (extra !== undefined || (isId && flags.has("thread"))) {
    throw new Failure("usage", "`done` takes one ID and one message", {
      hint: 'put the message in quotes: majordomus done ID "merged and released"',
    });
  }
  const thread = isId ? first.replace(/^[0-9a-f]+$/i, (id) => id.toLowerCase()) : flags.text("thread");
  const finished = await markDone(world, { message, thread, branch: flags.text("branch"), all: flags.has("all") });
  const { path, task_id: task } = finished;
  const remarks = [...(task ? [`ended task ${task} as completed`] : []), ...doneLines(finished)];
  const text = `${path ?? safeLine(nothingToFinish(finished))}\n`;
  return { json: finished, text, remarks, isCommitted: path !== null };
}

import { basename } from "node:path";
import { callerKey, type Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { FinishedWork, NamedThread } from "../base/results";
import { firstLines, safeLine } from "../base/text";
import { cleanTreeState, DETACHED, NO_COMMIT, type TreeState } from "../base/tree-state";
import type { World } from "../base/world";
import { workFacts } from "../briefing/facts";
import { capture } from "../code/capture";
import { branchTip } from "../git/branches";
import { decodeNote, hasTypedLineEnd, TYPED_LINE_END } from "../note/validate";
import { warnOfSecrets } from "../secrets/likely";
import type { Journal } from "../store/journal";
import { loadPolicy, readKeeps, type Keeps } from "../store/policy-file";
import { COMPLETED, idOfName, isRecordName, suffixOfId } from "../store/record";
import { readActiveTask, type Task } from "../store/task";
import { openWorkspace, type Workspace } from "../store/workspace";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import { syncInBackground } from "../sync/triggers";
import { storeAdopted } from "../work/adopt";
import { namesOf } from "../work/branches";
import { atOwnThread, identifyCaller } from "../work/caller";
import { isOnlyCallers, openThreads, threadsToEnd } from "../work/choose";
import { lookAtWorktree, seeUnendedTurns, sweepIfDue } from "../work/look";
import { headerOf, nameOf } from "../work/notes";
import { findStep, readWork, readWorkAsStored, type Work } from "../work/read";
import { workKnowing } from "../work/story";
import { summarise } from "../work/summary";
import { hasChanged, isCutOff, shortId, type Thread } from "../work/thread";
import { journalKey, turnsOf } from "../work/turns";
import { readView, type View } from "../work/view";
import { appendRecord, takeOver, waitOutBranchStart } from "../work/write";
import type { Invocation, Outcome } from "./command";

export interface DoneOptions {
  message?: string;
  /** End all of this branch's threads. */
  branch?: string;
  /** The same for the branch that is out. */
  all?: boolean;
  /** End only the thread of this step. */
  thread?: string;
  /** By default, whoever the environment names. */
  caller?: Caller;
}

/** What a `done` would do. */
interface Plan {
  view: View;
  /** Where the closing record goes. */
  branch: string;
  threads: Thread[];
  staying: Thread[];
  task: Task | undefined;
}

const MAX_NAMED = 20;

/** Ends work with one closing record. With nothing to end, writes nothing. */
export async function markDone(world: World, options: DoneOptions): Promise<FinishedWork> {
  const isWholeBranch = options.all === true || options.branch !== undefined;
  if (isWholeBranch && options.thread !== undefined) {
    throw new Failure("usage", "`done` takes a branch or a thread, not both", { hint: "choose one of the two" });
  }
  const workspace = openWorkspace(options.branch === undefined ? atOwnThread(world, options.caller) : world);
  const text = options.message?.trim() ? decodeNote(options.message) : "";
  const policy = await loadPolicy(workspace.store);
  const keeps = await readKeeps(workspace);
  const caller = identifyCaller(workspace, options.caller);
  const journals = await withOwnTurnSeen(workspace, keeps, caller);
  const stored = readWorkAsStored(workspace, { caller, journals });
  const work = options.thread === undefined ? stored : workKnowing(stored, options.thread, caller);
  const now = capture(workspace);
  const planIn = (read: Work): Plan =>
    plan(readView(read, caller, policy, { branch: options.branch, now }), keeps, options.thread, isWholeBranch);
  const hasWork = ({ threads, task }: Plan): boolean => threads.length > 0 || task !== undefined;
  const seen = planIn(work);
  if (!hasWork(seen)) return report(seen, keeps, undefined);

  for (const thread of seen.threads) storeAdopted(work, thread, keeps);
  await waitOutBranchStart(workspace, seen.branch);
  const { ending, written } = await writeToStore(workspace.store, () => {
    // Another writer may have finished it in the meantime.
    const ending = planIn(
      readWorkAsStored(workspace, {
        role: "writer",
        caller,
        journals: options.thread === undefined ? journals : undefined,
      }),
    );
    const { view, branch, threads, task } = ending;
    const facts = {
      ...(branch === workspace.checkout.branch ? now.tree() : tipOf(ending)),
      ends: isWholeBranch ? "branch" : undefined,
    };
    // Ending a teammate's thread is the way to be rid of its row.
    for (const thread of threads) if (thread.teammate !== undefined) takeOver(view, thread);
    const record = {
      note: text,
      thread: threads.find(({ notes }) => notes.length > 0) ?? threads[0],
      branch,
      facts,
      task,
      outcome: COMPLETED,
    } as const;
    return { ending, written: hasWork(ending) ? appendRecord(view, record) : undefined };
  });
  const finished = report(ending, keeps, written);
  tidyAfterWrite(workspace.store, ending.view.catalog);
  await sweepIfDue(workspace, keeps);
  if (!written) return finished;
  syncInBackground(workspace);
  warnOfSecrets(world, text, suffixOfId(written.id));
  if (hasTypedLineEnd(text)) world.warn(`the message ${TYPED_LINE_END}`);
  return finished;
}

/** Only a look shows what the caller's running turn has changed through its shell, and so that it has work to end. */
async function withOwnTurnSeen(workspace: Workspace, keeps: Keeps, caller: Caller): Promise<Journal[] | undefined> {
  const { journals } = await readWork(workspace, { caller });
  const own = journals.find((journal) => caller.conversation && journalKey(journal) === callerKey(caller));
  if (!own || !keeps.hooks || !turnsOf(own).at(-1)?.isUnseen) return undefined;
  // This command is a tool's call, whose hook has yet to run.
  own.events.push({ kind: "tool", paths: [], at: workspace.world.now(), clock: Date.now() });
  seeUnendedTurns(workspace, lookAtWorktree(workspace, keeps), keeps, journals);
  return journals;
}

function plan(view: View, keeps: Keeps, reference: string | undefined, isWholeBranch: boolean): Plan {
  const { checkout, store, lives, ofBranch, here } = view;
  const named = reference === undefined ? undefined : findStep(view, reference).thread;
  const ofAll = ofBranch.filter(
    (thread) => thread.teammate === undefined && thread.status !== "settled" && !isOnlyTalk(view, thread),
  );
  const chosen = (named ? [named] : isWholeBranch ? ofAll : threadsToEnd(view)).filter(({ closing }) => !closing);
  if (!isWholeBranch && (chosen.length > 1 || (!named && view.caller.isOneOfSeveral && chosen.length > 0)))
    throw severalOpen(view, chosen, keeps);
  // One record can end the threads of only one jj change.
  const changeOf = (thread: Thread | undefined): string | undefined => thread?.notes.at(-1)?.entry.header.change;
  const threads = chosen.filter(
    (thread) =>
      thread.notes.length === 0 || changeOf(thread) === changeOf(chosen.find(({ notes }) => notes.length > 0)),
  );
  const branch = named && named.branch !== DETACHED && !here.includes(named) ? named.branch : view.branch;
  const staying =
    branch === view.branch
      ? openThreads(view).filter((thread) => !threads.includes(thread) && !isOnlyTalk(view, thread))
      : [];

  // Tidying up another branch, or one thread of several, must not end the work in hand.
  const task = readActiveTask(store);
  const isOfThisWork =
    branch === checkout.branch ||
    namesOf(lives, branch).includes(task?.branch ?? "") ||
    threads.some(({ notes }) => notes.slice(-1).some((note) => headerOf(view, note).task_id === task?.id));
  const endsTask = isOfThisWork && (isWholeBranch || (staying.length === 0 && (!named || threads.length > 0)));
  return { view, branch, threads, staying, task: endsTask ? task : undefined };
}

/** The caller's own running turn is a thread too, which there is no need to end or to name. */
function isOnlyTalk(view: View, thread: Thread): boolean {
  return isOnlyCallers(view, thread) && !hasChanged(thread);
}

function severalOpen(view: View, threads: readonly Thread[], keeps: Keeps): Failure {
  const line = (thread: Thread): string => {
    const { id, objective } = named(view, thread, keeps);
    return `${id}  ${[objective, ...workFacts(summarise(view, thread, undefined, undefined), view.world.now())].filter(Boolean).join("; ")}`;
  };
  const what =
    threads.length > 1
      ? `${threads.length} threads are open here`
      : "this host does not say which of its conversations is calling";
  return new Failure("several_open", `${what}, so none was ended`, {
    causes: firstLines(threads.map(line), MAX_NAMED),
    hint: "name the one that is finished with `majordomus done ID`, or end them all with `majordomus done --all`",
  });
}

/** A branch that is not out has no working tree. One that was deleted is last known at its note's commit. */
function tipOf({ view, branch, threads: [first] }: Plan): TreeState {
  const note = first?.notes.at(-1);
  return cleanTreeState(branchTip(view.checkout.git, branch) ?? (note && headerOf(view, note).head) ?? NO_COMMIT);
}

/** An agent is not given another conversation's prompt unasked, but for the name of one that was cut off. */
function named(view: View, thread: Thread, keeps: Keeps): NamedThread {
  const mayQuote = keeps.prompts && (!view.caller.host || isCutOff(thread) || view.own.includes(thread));
  return { thread: thread.id, id: shortId(thread.newest), objective: nameOf(view, thread, view.policy, mayQuote) };
}

function report(
  { view, branch, threads, staying, task }: Plan,
  keeps: Keeps,
  written: { id: string; path: string } | undefined,
): FinishedWork {
  return {
    id: written?.id ?? null,
    path: written?.path ?? null,
    branch,
    task_id: task?.id ?? null,
    ended: threads.map((thread) => named(view, thread, keeps)),
    open: staying.map((thread) => named(view, thread, keeps)),
  };
}

export function nothingToFinish({ branch, open }: FinishedWork): string {
  return `Nothing to finish on ${branch}: ${open.length > 0 ? "what is open is another conversation's" : "no active task and no open thread"}.`;
}

/** What ended and what stays open, a line each. */
export function doneLines({ ended, open }: FinishedWork): string[] {
  const lines = (lead: string, threads: NamedThread[]): string[] =>
    firstLines(
      threads.map(({ id, objective }) => `${lead} ${objective === "" ? id : `${JSON.stringify(objective)} (${id})`}`),
      MAX_NAMED,
    );
  const next = ended.length === 0 && open.length > 0 ? ["to end one of these: majordomus done ID"] : [];
  return [...lines("ended", ended), ...lines("still open:", open), ...next];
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
  if (path === null)
    return { json: finished, text: `${safeLine(nothingToFinish(finished))}\n`, remarks: doneLines(finished) };
  return {
    json: finished,
    text: `${path}\n`,
    remarks: [...(task === null ? [] : [`ended task ${task} as completed`]), ...doneLines(finished)],
    isCommitted: true,
  };
}

import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { WrittenHandover } from "../base/results";
import { counted, firstNames, shorten } from "../base/text";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { fileList } from "../briefing/facts";
import type { Capture } from "../code/capture";
import { nameLeftOut } from "../code/snapshot";
import { isUpstreamGone } from "../git/branches";
import { branchBeingBisected } from "../git/checkout";
import { goesWithAWorktree } from "../git/worktrees";
import { carryOn } from "../note/lasting";
import { blankNote } from "../note/vocabulary";
import { maskLikelySecrets, warnOfSecretIn } from "../secrets/likely";
import { keepsOf, loadPolicy, policyOf } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { HANDED_OVER, readActiveTask } from "../store/task";
import { openWorkspace, type Workspace } from "../store/workspace";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import { syncInBackground } from "../sync/triggers";
import { withEditedNote } from "../system/desktop";
import { runVerification } from "../system/programs";
import { atOwnThread, identifyCaller, openWork } from "../work/caller";
import { threadsToCompare, threadToJoin, type ThreadChoice } from "../work/choose";
import { nameOf, noteOf, objectiveKey, objectiveOf, serve } from "../work/notes";
import { findOwnThread, findRecord, readWorkAsStored, upgradeIfDue } from "../work/read";
import { findParallel } from "../work/report";
import { filesOf, shortId, type RecordStep, type Thread } from "../work/thread";
import { sweepIfDue, takeSnapshot } from "../work/turn-changes";
import { readView, type View } from "../work/view";
import { appendRecord, waitOutBranchStart } from "../work/write";
import type { Invocation, Outcome } from "./command";
import { validNote, withNote } from "./note-input";

export interface WriteOptions {
  note: Uint8Array | string;
  /** The ID of any step of the thread to join. */
  thread?: string;
  newThread?: boolean;
  /** The note is that of this record, which is in the wrong thread and ceases to count there. */
  refile?: RecordStep;
  /** End the active task. */
  close?: boolean;
  noTask?: boolean;
  /** A shell command whose result goes in the header. */
  verify?: string;
  caller?: Caller;
}

/** Each costs the reading of a note. */
const MAX_COMPARED = 100;
const MAX_NAMED = 10;

export async function writeHandover(world: World, options: WriteOptions): Promise<WrittenHandover> {
  const { newThread, refile, close = false, noTask, verify } = options;
  if ((close && noTask) || (newThread && options.thread !== undefined)) {
    const both = close && noTask ? "close the task and leave it out" : "begin a thread and join one";
    throw new Failure("usage", `a note cannot both ${both}`, { hint: "choose one of the two" });
  }
  const before = openWorkspace(newThread ? world : atOwnThread(world, options.caller));
  const note = validNote(before, options.note);
  await upgradeIfDue(before);
  // Before a long check is run for nothing, and before a store is made.
  if (options.thread !== undefined) findOwnThread(readWorkAsStored(before), options.thread);
  const verification = verify === undefined ? undefined : runVerification(world, verify);
  // The command may have committed, or switched branch.
  const workspace = verification ? openWorkspace(before.world) : before;
  const caller = identifyCaller(workspace, options.caller);
  await waitOutBranchStart(workspace);
  const { now } = takeSnapshot(workspace);
  warnOfUncertainty(workspace, now);

  const { written, task, view, joined } = await writeToStore(workspace.store, () => {
    const task = noTask ? undefined : readActiveTask(workspace.store);
    const view = readView(readWorkAsStored(workspace, { role: "writer", caller }), { now });
    const joined = chooseThread(view, note, options);
    const { thread } = joined;
    const newest = thread?.notes.at(-1);
    const facts = {
      ...now.tree(),
      ...verification,
      joins: thread && newest && findParallel(view, thread, newest)?.id,
      upstream: isUpstreamGone(view.checkout) ? "gone" : undefined,
      // It takes along the turns that the record did, whoever files it again.
      ...(refile && { replaces: refile.id, conversation: refile.conversation, agent: refile.agent }),
    };
    const outcome = close ? HANDED_OVER : undefined;
    const written = appendRecord(view, { note, thread, branch: view.branch, facts, snapshot: now.id, task, outcome });
    return { written, task, view, joined };
  });

  const id = suffixOfId(written.id);
  await finishWrite(view, note, id);
  warnOfJoin(view, joined, id);
  warnOfDropped(view, joined.thread, note, id);
  if (close && !task) world.warn("there is no active task to close; the note is stored");
  warnOfSecretIn(world, "the --verify command", verify);
  if (goesWithAWorktree(workspace.store.commonDir)) {
    world.warn(
      "the note would not survive the removal of the worktree around this submodule; `majordomus export` keeps a copy",
    );
  }
  return { ...written, closed: close && task !== undefined, task_id: task?.id ?? null };
}

/** What follows the storing of any record, once the lock is free. */
export async function finishWrite(view: View, note: string, id: string): Promise<void> {
  tidyAfterWrite(view.store, view.catalog);
  await sweepIfDue(view);
  syncInBackground(view);
  warnOfSecretIn(view.world, "the note", note, `it is stored all the same, and \`majordomus forget ${id}\` removes it`);
}

/** What git cannot tell is a warning, and costs no note. */
function warnOfUncertainty(workspace: Workspace, { failure, snapshot, id }: Capture): void {
  const { warn } = workspace.world;
  if (failure) warn(`git could not tell which files are uncommitted, so none is listed or kept (${failure.message})`);
  const untold = fileList(snapshot.files.flatMap(({ path, isUntold }) => (isUntold ? path : [])));
  if (untold)
    warn(`without running a filter git could not tell whether these changed, so they count as uncommitted: ${untold}`);
  const leftOut = keepsOf(workspace).code && id !== undefined && nameLeftOut(snapshot);
  if (leftOut) warn(`the snapshot leaves out ${leftOut}`);
}

function chooseThread(view: View, note: string, options: WriteOptions): ThreadChoice {
  const { checkout, jj, ofBranch } = view;
  const policy = policyOf(view);
  if (options.newThread) return { thread: undefined };
  if (options.thread !== undefined) return { thread: findOwnThread(view, options.thread) };
  // As on a stacked branch, a note on a later jj change does not take an earlier change's thread by default.
  const distanceOf = (change: string | undefined): number => jj?.distanceOf(change ?? jj.current()) ?? 0;
  const noted = ofBranch.flatMap(({ notes }) => notes.slice(-1));
  const isStacked =
    noted.length > 0 && noted.every(({ entry }) => distanceOf(entry.header.change) > distanceOf(undefined));
  // A bisection ends on its branch again, which must still have its thread then.
  const isBisecting = view.branch === DETACHED && branchBeingBisected(checkout.gitDir) !== undefined;
  const narrowed = { ...view, here: isBisecting ? ofBranch : view.here, ofBranch: isStacked ? [] : ofBranch };
  const candidates = threadsToCompare(narrowed).slice(0, MAX_COMPARED);
  const key = candidates.length > 0 ? objectiveKey(note, policy) : "";
  const isAlike = ({ notes }: Thread): boolean =>
    notes.slice(-1).some((last) => objectiveKey(noteOf(view, last), policy) === key);
  return threadToJoin(narrowed, key === "" ? undefined : candidates.find(isAlike));
}

/** What the writer should know of a choice that it did not make, with the command that undoes it. */
function warnOfJoin(
  view: View,
  { thread, isReplacing, passedOver: [first, ...more] = [] }: ThreadChoice,
  id: string,
): void {
  const { world } = view;
  const named = (each: Thread): string => {
    const name = nameOf(view, each, false);
    return `${name ? JSON.stringify(name) : `the changes to ${fileList(filesOf(each.turns), 3)}`} (${shortId(each.newest)})`;
  };
  const refile = `run: majordomus handover --refile ${id}`;
  const last = thread?.notes.at(-1);
  if (thread?.closing) {
    world.warn(`${named(thread)} was finished; this note opens it again`);
  } else if (thread && last && isReplacing && objectiveOf(noteOf(view, last), policyOf(view))) {
    world.warn(
      `this note replaces the Objective ${named(thread)}; if that is other work and still open, ${refile} --new`,
    );
  } else if (first) {
    const others = firstNames([named(first)], 1, more.length + 1);
    world.warn(
      `this note begins a new thread beside ${others}; if it continues that one, ${refile} --thread ${shortId(first.newest)}`,
    );
  }
}

/** Names the unticked items of the note before that this one neither repeats nor retires. */
function warnOfDropped(view: View, thread: Thread | undefined, note: string, id: string): void {
  const last = thread?.notes.at(-1);
  const earlier = { id: "", note: last ? noteOf(view, last) : "" };
  const items = earlier.note.includes("[ ]") ? carryOn([earlier, { id, note }], policyOf(view), maskLikelySecrets) : [];
  const dropped = items.filter(({ unticked, inNewest }) => unticked && !inNewest);
  if (dropped.length === 0) return;
  const names = dropped.map(({ text }) => JSON.stringify(shorten(text.split("\n", 1)[0] ?? "", 120)));
  const more = dropped.length > MAX_NAMED ? `, which \`majordomus log --thread ${id}\` lists` : "";
  view.world.warn(
    `this note leaves out ${counted(dropped.length, "unticked item")}, carried on until a note ticks or strikes each: ${firstNames(names, MAX_NAMED)}${more}`,
  );
}

export async function run(invocation: Invocation): Promise<Outcome> {
  const { world, flags } = invocation;
  const options = {
    thread: flags.text("thread"),
    newThread: flags.has("new"),
    close: flags.has("close"),
    noTask: flags.has("no-task"),
    verify: flags.text("verify"),
  };
  const store = async (note: Buffer | string, refile?: RecordStep): Promise<Outcome> => {
    const written = await writeHandover(world, { ...options, note, refile });
    const remarks = written.closed ? [`ended task ${written.task_id ?? ""} as handed over`] : [];
    return { json: written, text: `${written.path}\n`, remarks, isCommitted: true };
  };
  if (flags.has("edit")) return withEditedNote(world, blankNote(loadPolicy(openWorkspace(world).store)), store);
  const reference = flags.text("refile");
  if (reference === undefined) return withNote(invocation, store);
  const work = await openWork(world, undefined, true);
  const record = findRecord(work, reference);
  if (record.kind === "note" && record.teammate === undefined) return store(serve(work, record).note, record);
  throw new Failure("usage", `${reference} is not a note of yours`, {
    hint: "`majordomus handover --list` lists them",
  });
}

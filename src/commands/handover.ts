import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { WrittenHandover } from "../base/results";
import type { World } from "../base/world";
import { goesWithAWorktree } from "../git/worktrees";
import { appendRecord, waitOutBranchStart } from "../ops/append-record";
import { identifyCaller } from "../ops/caller";
import { droppedWarnings } from "../ops/note-warnings";
import { treeForRecord } from "../ops/record-tree";
import { atOwnThread } from "../ops/repositories";
import { warnOfSecretIn, warnOfSecrets } from "../ops/secret-warning";
import { takeSnapshot } from "../ops/take-snapshot";
import { pruneSnapshots } from "../ops/thread-snapshots";
import { findThread } from "../ops/threads/find";
import { gatherThreads } from "../ops/threads/gather";
import { chooseJoined, joinWarnings, type JoinOptions } from "../ops/threads/join";
import { carryThrough } from "../ops/threads/lasting";
import { findParallel } from "../ops/threads/parallel";
import { situationOf } from "../ops/threads/situation";
import { idOfName } from "../store/record";
import { HANDED_OVER, readActiveTask } from "../store/task";
import { lookingOnce, openWorkspace } from "../store/workspace";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import { syncInBackground } from "../sync/triggers";
import { isTerminal, STDIN } from "../system/process";
import { runVerification } from "../system/programs";
import type { Invocation, Outcome } from "./command";
import { withEditedNote } from "./edit-handover";
import { validNote, withNote } from "./note-input";

export interface WriteOptions extends JoinOptions {
  note: Uint8Array | string;
  /** End the active task. */
  close?: boolean;
  /** Leave the active task out. */
  noTask?: boolean;
  /** A shell command whose result goes in the header. */
  verify?: string;
  /** By default, whoever the environment names. */
  caller?: Caller;
}

export async function writeHandover(world: World, options: WriteOptions): Promise<WrittenHandover> {
  if (options.close && options.noTask) {
    throw new Failure("usage", "a note cannot both close the task and leave it out", { hint: "choose one of the two" });
  }
  if (options.newThread && options.thread !== undefined) {
    throw new Failure("usage", "a note cannot both begin a thread and join one", { hint: "choose one of the two" });
  }
  const before = openWorkspace(options.newThread ? world : atOwnThread(world, options.caller));
  const { note, policy } = await validNote(before, options.note);
  // Before a long check is run for nothing, and before a store is made.
  if (options.thread !== undefined) findThread(gatherThreads(before), options.thread);
  const verification = options.verify === undefined ? undefined : runVerification(world, options.verify);
  // The command may have committed, or switched branch.
  const workspace = lookingOnce(verification ? openWorkspace(before.world) : before);
  const caller = identifyCaller(workspace, options.caller);
  await waitOutBranchStart(workspace);
  const { tree, dirty } = treeForRecord(workspace);

  const { written, task, gathered, joined, dropped } = await writeToStore(workspace.store, () => {
    const task = options.noTask ? undefined : readActiveTask(workspace.store);
    const gathered = gatherThreads(workspace, "writer");
    const here = situationOf(gathered, caller, policy);
    const joined = chooseJoined(gathered, here, note, policy, options);
    const { thread } = joined;
    const parallel = thread && findParallel(gathered, thread, thread.newest, policy);
    const facts = { ...tree, ...verification, joins: parallel && idOfName(parallel.name) };
    const outcome = options.close ? HANDED_OVER : undefined;
    const written = appendRecord(gathered, here, { note, thread, facts, task, outcome });
    return {
      written,
      task,
      gathered,
      joined,
      dropped: carryThrough(gathered, thread, { id: written.id, note }, policy),
    };
  });
  pruneSnapshots(gathered, joined.thread);
  takeSnapshot(workspace, policy, dirty, { record: written.id });
  tidyAfterWrite(workspace.store, gathered.catalog);
  syncInBackground(workspace);
  const warnings = [...joinWarnings(gathered, joined, written.id, policy), ...droppedWarnings(dropped, written.id)];
  for (const warning of warnings) world.warn(warning);
  if (options.close && !task) world.warn("there is no active task to close; the note is stored");
  warnOfSecrets(world, note, written.id);
  warnOfSecretIn(world, "the --verify command", options.verify);
  if (goesWithAWorktree(workspace.store.commonDir)) {
    world.warn(
      "the note would not survive the removal of the worktree around this submodule; `majordomus export` keeps a copy",
    );
  }
  return { ...written, closed: options.close === true && task !== undefined, task_id: task?.id ?? null };
}

export async function run(invocation: Invocation): Promise<Outcome> {
  const { world, flags } = invocation;
  const store = (note: Buffer | string): Promise<WrittenHandover> =>
    writeHandover(world, {
      note,
      thread: flags.text("thread"),
      newThread: flags.has("new"),
      close: flags.has("close"),
      noTask: flags.has("no-task"),
      verify: flags.text("verify"),
    });
  const written = await (flags.has("edit")
    ? withEditedNote(world, isTerminal(STDIN), store)
    : withNote(invocation, store));
  return {
    json: written,
    text: `${written.path}\n`,
    remarks: written.closed ? [`ended task ${written.task_id ?? ""} as handed over`] : [],
    isCommitted: true,
  };
}

import { Failure } from "../base/failure";
import { hostOfEnvironment } from "../base/hosts";
import type { WrittenHandover } from "../base/results";
import type { World } from "../base/world";
import { goesWithAWorktree } from "../git/git-link";
import { readTreeState } from "../git/tree-state";
import { runVerification } from "../system/verify";
import { readActiveTask } from "../store/task-file";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import { HANDED_OVER } from "../task/task";
import { appendRecord } from "./append-record";
import { viewBranch } from "./branch-view";
import { validNote } from "./check-note";
import { warnOfSecretIn, warnOfSecrets } from "./secret-warning";
import { openWorkspace } from "./workspace";

export interface WriteOptions {
  note: Uint8Array | string;
  /** End the active task. */
  close?: boolean;
  /** Leave the active task out. */
  noTask?: boolean;
  /** A shell command whose result goes in the header. */
  verify?: string;
  /** The host that writes it. By default, the one that the environment names. */
  agent?: string;
}

export async function writeHandover(world: World, options: WriteOptions): Promise<WrittenHandover> {
  if (options.close && options.noTask) {
    throw new Failure("usage", "a note cannot both close the task and leave it out", { hint: "choose one of the two" });
  }
  const before = openWorkspace(world);
  const note = await validNote(before, options.note);
  const verification = options.verify === undefined ? undefined : runVerification(world, options.verify);
  // The command may have committed, or switched branch.
  const workspace = verification ? openWorkspace(world) : before;
  const agent = options.agent ?? hostOfEnvironment(world.env);
  const facts = { ...readTreeState(workspace.checkout), agent, ...verification };

  const { written, task, view } = await writeToStore(workspace.store, () => {
    const task = options.noTask ? undefined : readActiveTask(workspace.store);
    const view = viewBranch(workspace);
    const outcome = options.close ? HANDED_OVER : undefined;
    return { written: appendRecord(workspace, view, { note, facts, task, outcome }), task, view };
  });
  tidyAfterWrite(workspace.store, view.catalog);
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

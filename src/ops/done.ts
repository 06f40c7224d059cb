import { hostOfEnvironment } from "../base/hosts";
import type { FinishedWork } from "../base/results";
import { cleanTreeState, NO_COMMIT, type TreeState } from "../base/tree-state";
import type { World } from "../base/world";
import { branchTip } from "../git/branches";
import { readTreeState } from "../git/tree-state";
import { decodeNote } from "../note/decode";
import { COMPLETED, isClosing, type StoredRecord } from "../record/stored";
import { loadPolicy } from "../store/policy-file";
import { readActiveTask } from "../store/task-file";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import type { Task } from "../task/task";
import { appendRecord } from "./append-record";
import { take, viewBranch, type BranchView } from "./branch-view";
import { warnOfSecrets } from "./secret-warning";
import { openWorkspace, type Workspace } from "./workspace";

export interface DoneOptions {
  message?: string;
  branch?: string;
  /** The host that writes it. By default, the one that the environment names. */
  agent?: string;
}

interface OpenWork {
  view: BranchView;
  note: StoredRecord | undefined;
  task: Task | undefined;
}

/** Ends the work on a branch with a closing record. With nothing open there, writes nothing. */
export async function markDone(world: World, { message = "", branch, agent }: DoneOptions): Promise<FinishedWork> {
  const workspace = openWorkspace(world);
  const text = message.trim() === "" ? "" : decodeNote(message);
  await loadPolicy(workspace.store);
  const seen = findOpenWork(workspace, branch);
  const nothing: FinishedWork = { id: null, path: null, branch: seen.view.branch, task_id: null };
  if (!seen.note && !seen.task) return nothing;
  const tree = seen.view.isCheckedOut ? readTreeState(workspace.checkout) : tipOf(workspace, seen);
  const facts = { ...tree, agent: agent ?? hostOfEnvironment(world.env) };

  const { view, written, task } = await writeToStore(workspace.store, () => {
    // Another writer may have finished it in the meantime.
    const { view, note, task } = findOpenWork(workspace, branch);
    const written = (note ?? task) && appendRecord(workspace, view, { note: text, facts, task, outcome: COMPLETED });
    return { view, written, task };
  });
  tidyAfterWrite(workspace.store, view.catalog);
  if (!written) return nothing;
  warnOfSecrets(world, text, written.id);
  return { ...written, branch: view.branch, task_id: task?.id ?? null };
}

function findOpenWork(workspace: Workspace, branch: string | undefined): OpenWork {
  const view = viewBranch(workspace, branch);
  const [newest] = take(view.eligible(), 1);
  const note = newest && !isClosing(newest) ? newest : undefined;
  const task = readActiveTask(workspace.store);
  // Tidying up another branch must not end the work in hand.
  const isOfThisWork =
    view.isCheckedOut || view.lineage.names.includes(task?.branch ?? "") || note?.header.task_id === task?.id;
  return { view, note, task: isOfThisWork ? task : undefined };
}

/** A branch that is not out has no working tree. One that was deleted is last known at its note's commit. */
function tipOf({ checkout }: Workspace, { view, note }: OpenWork): TreeState {
  return cleanTreeState(branchTip(checkout.git, view.branch) ?? note?.header.head ?? NO_COMMIT);
}

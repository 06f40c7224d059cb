import { relative, resolve } from "node:path";
import { Failure } from "../base/failure";
import type { StartedTask } from "../base/results";
import { safeJson, safeLine } from "../base/text";
import { isoSeconds } from "../base/time";
import { isInsidePath, UNKNOWN_TREE } from "../base/tree-state";
import type { World } from "../base/world";
import { readDirtyFiles } from "../git/status";
import { PROFILES_PATH } from "../policy/policy";
import { warnOfSecretIn } from "../secrets/likely";
import { formatEvent } from "../store/ledger";
import { listProfiles, loadPolicy } from "../store/policy-file";
import { ACTIVE, archiveTask, formatTask, isActive, readTaskFile, type Task } from "../store/task";
import { openWorkspace, shownPath, type Store, type Workspace } from "../store/workspace";
import { replaceFile } from "../store/write-files";
import { tidyAfterWrite, withPending, writeToStore } from "../store/writing";
import { withSlashes } from "../system/files";
import { sweepIfDue } from "../work/turn-changes";
import type { Invocation, Outcome } from "./command";

export interface StartOptions {
  task: string;
  scope?: readonly string[];
  profile?: string;
  owner?: string;
}

const MAX_TASK_LENGTH = 64 * 1024;

export async function startTask(world: World, options: StartOptions): Promise<StartedTask> {
  const workspace = openWorkspace(world);
  const { checkout, store } = workspace;
  const policy = loadPolicy(store);
  const profile = checkedProfile(workspace, options.profile ?? policy.defaultProfile);
  const now = isoSeconds(world.now());
  const dirty = readDirtyFiles(checkout.git);
  const task: Task = {
    id: `t-${now.replace(/\D/g, "")}-${world.randomHex(4)}`,
    task: options.task,
    profile,
    owner: options.owner ?? world.loginName(),
    scope: checkedScope(store, options.scope ?? []),
    started_at: now,
    checkpoint_at: now,
    outcome: ACTIVE,
    repository_id: store.commonDir,
    worktree: store.root,
    branch: checkout.branch,
    head: checkout.head,
    working_tree: dirty instanceof Failure ? UNKNOWN_TREE : dirty.size > 0 ? "dirty" : "clean",
  };
  if (task.task.trim() === "" || formatTask(task).length > MAX_TASK_LENGTH) {
    throw new Failure("usage", `the task's description is empty, or longer than ${MAX_TASK_LENGTH} characters`, {
      hint: 'say in a few words what the work is: majordomus start "fix the login"',
    });
  }
  await writeToStore(store, () => replaceTask(store, task));
  tidyAfterWrite(store);
  await sweepIfDue(workspace);
  warnOfSecretIn(world, "the task", task.task);
  return { id: task.id, task: task.task, profile, owner: task.owner, scope: task.scope };
}

function replaceTask(store: Store, task: Task): void {
  const old = readTaskFile(store);
  const isSound = old?.task !== undefined;
  if (isActive(store, old?.task)) {
    throw new Failure("task_active", `task ${old.task.id} is active`, {
      hint: "hand it over with `majordomus handover --close`, or end it with `majordomus done`",
    });
  }
  const kept = old && archiveTask(store, old);
  if (kept && !isSound) store.warn(`the task file has no id or no outcome; it is kept as ${shownPath(store, kept)}`);
  const ledgerLine = formatEvent(
    { ts: task.started_at, event: "task.started", head: task.head, branch: task.branch },
    { task_id: task.id, profile: task.profile, owner: task.owner, scope: task.scope.join(" ") },
  );
  withPending(store, { committed: { task: task.id }, ledgerLine }, () =>
    replaceFile(store, store.task, formatTask(task)),
  );
}

function checkedProfile(workspace: Workspace, profile: string): string {
  if (!/^[^\s/\\.][^\s/\\]*$/.test(profile)) {
    throw new Failure("usage", `${safeJson(profile)} is not a profile name`, { hint: "use one word, as in debugging" });
  }
  const known = listProfiles(workspace);
  if (known === undefined || known.includes(profile)) return profile;
  throw new Failure("not_found", `profile ${profile} has no file ${PROFILES_PATH}/${profile}.yaml`, {
    hint: known.length > 0 ? `choose one with --profile: ${known.join(", ")}` : "add that file",
  });
}

/** Each path once, from the worktree's root. */
function checkedScope(store: Store, paths: readonly string[]): string[] {
  const fromRoot = (given: string): string => {
    const path = withSlashes(relative(store.root, resolve(store.root, given))) || ".";
    if (isInsidePath(path)) return path;
    throw new Failure("usage", `scope ${given} is outside the worktree`, { hint: "give paths from its root" });
  };
  return [...new Set(paths.flatMap((path) => (path.trim() === "" ? [] : fromRoot(path.trim()))))];
}

export async function run({ world, flags, operands: [task = ""] }: Invocation): Promise<Outcome> {
  const scope = flags.list("scope").flatMap((paths) => paths.split(","));
  const started = await startTask(world, { task, scope, profile: flags.text("profile"), owner: flags.text("owner") });
  const line = `started ${started.id}  profile=${started.profile}  scope=${started.scope.join(",")}`;
  return { json: started, text: `${safeLine(line)}\n`, isCommitted: true };
}

import { isAbsolute, posix, relative, sep } from "node:path";
import { Failure } from "../base/failure";
import type { StartedTask } from "../base/results";
import { safeJson, safeLine } from "../base/text";
import { isoSeconds } from "../base/time";
import { isInsidePath, UNKNOWN_TREE } from "../base/tree-state";
import type { World } from "../base/world";
import { readDirtyFiles } from "../git/status";
import { warnOfSecretIn } from "../secrets/likely";
import { formatEvent } from "../store/ledger";
import { listProfiles, loadPolicy } from "../store/policy-file";
import { beginPending, finishPending } from "../store/publish";
import { ACTIVE, archiveTask, formatTask, readTask, writeTask, type Task } from "../store/task";
import { openWorkspace, shownPath, type Store } from "../store/workspace";
import { tidyAfterWrite, writeToStore } from "../store/writing";
import { discard } from "../system/files";
import { sweepIfDue } from "../work/look";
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
  const policy = await loadPolicy(store);
  const profile = checkedProfile(store, options.profile ?? policy.defaultProfile);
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
  await writeToStore(store, () => {
    makeWay(store);
    commitTask(store, task);
  });
  tidyAfterWrite(store);
  await sweepIfDue(workspace);
  warnOfSecretIn(world, "the task", task.task);
  return { id: task.id, task: task.task, profile, owner: task.owner, scope: task.scope };
}

function makeWay(store: Store): void {
  const reading = readTask(store);
  if (reading.kind === "absent") return;
  if (reading.kind === "own" && reading.task.outcome === ACTIVE) {
    throw new Failure("task_active", `task ${reading.task.id} is active`, {
      hint: "hand it over with `majordomus handover --close`, or end it with `majordomus done`",
    });
  }
  // It may well be active, and another writer's.
  if (reading.kind === "unreadable" && reading.isSystemFailure) {
    throw new Failure("system", `cannot read ${shownPath(store, store.task)}: ${reading.why}`, {
      hint: "make it readable, or move it away, then try again",
    });
  }
  const kept = shownPath(store, archiveTask(store, reading));
  if (reading.kind === "unreadable")
    store.warn(`the task file could not be read (${reading.why}); it is kept as ${kept}`);
}

function commitTask(store: Store, task: Task): void {
  const ledgerLine = formatEvent(
    { ts: task.started_at, event: "task.started", head: task.head, branch: task.branch },
    { task_id: task.id, profile: task.profile, owner: task.owner, scope: task.scope.join(" ") },
  );
  const pending = beginPending(store, { task: task.id }, { ledgerLine });
  try {
    writeTask(store, formatTask(task));
  } catch (error) {
    discard(pending.file);
    throw error;
  }
  finishPending(store, pending);
}

function checkedProfile(store: Store, profile: string): string {
  if (!/^[^\s/\\.][^\s/\\]*$/.test(profile)) {
    throw new Failure("usage", `${safeJson(profile)} is not a profile name`, {
      hint: "use one word, such as debugging",
    });
  }
  const known = listProfiles(store);
  if (known === undefined || known.includes(profile)) return profile;
  throw new Failure("not_found", `profile ${profile} has no file ${shownPath(store, store.profiles)}/${profile}.yaml`, {
    hint: known.length > 0 ? `choose one with --profile: ${known.join(", ")}` : "add that file",
  });
}

/** Each path once, from the worktree's root. */
function checkedScope(store: Store, paths: readonly string[]): string[] {
  const scope = paths
    .map((path) => path.trim())
    .filter((path) => path !== "")
    .map((given) => {
      const path = posix
        .normalize((isAbsolute(given) ? relative(store.root, given) : given).replaceAll(sep, "/"))
        .replace(/\/$/, "");
      if (isInsidePath(path)) return path;
      throw new Failure("usage", `scope ${given} is outside the worktree`, {
        hint: "give paths from the worktree's root",
      });
    });
  return [...new Set(scope)];
}

export async function run({ world, flags, operands: [task = ""] }: Invocation): Promise<Outcome> {
  const scope = flags.list("scope").flatMap((paths) => paths.split(","));
  const started = await startTask(world, { task, scope, profile: flags.text("profile"), owner: flags.text("owner") });
  const line = `started ${started.id}  profile=${started.profile}  scope=${started.scope.join(",")}`;
  return { json: started, text: `${safeLine(line)}\n`, isCommitted: true };
}

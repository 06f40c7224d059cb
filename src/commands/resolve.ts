import type { Caller } from "../base/conversation";
import type { RecordSummary, Resolution } from "../base/results";
import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { resolutionLines } from "../briefing/resolution-text";
import { measureDrift } from "../drift/drift";
import { freshnessOf, isInFuture } from "../drift/freshness";
import { gitStateOf } from "../drift/git-state";
import { identifyCaller } from "../ops/caller";
import { atOwnThread } from "../ops/repositories";
import { restorableId } from "../ops/thread-snapshots";
import { findThread, shortId } from "../ops/threads/find";
import { gatherThreads, recordOf, serve, type Gathered } from "../ops/threads/gather";
import { findParallel } from "../ops/threads/parallel";
import { situationOf, type Here } from "../ops/threads/situation";
import { DEFAULT_POLICY, type Policy } from "../policy/policy";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { idOfName } from "../store/record";
import type { RecordEntry } from "../store/record-list";
import { openWorkspace, type Workspace } from "../store/workspace";
import { asLines, noteForStdout, painter, STDERR, STDOUT, writeAll } from "../system/process";
import { threadsHere } from "../threads/choose";
import { recordToResolve, resolvedOf, type Resolved } from "../threads/resolve";
import type { Invocation, Outcome } from "./command";

export interface ResolveOptions {
  newest?: boolean;
  task?: string;
  branch?: string;
  /** The ID of any record of the thread. */
  thread?: string;
  caller?: Caller;
}

export const NO_RESOLUTION: Resolution = { handover: null, newer: null, parallel: null, drift: null };

export async function resolveHandover(
  world: World,
  options: ResolveOptions,
): Promise<{ resolution: Resolution; lines: string[] }> {
  const workspace = workspaceFor(world, options);
  const policy = await loadPolicyOrDefaults(workspace.store);
  const { gathered, here, resolved } = choose(workspace, policy, options);
  const resolution = resolved ? describeResolved(gathered, here, resolved, policy) : NO_RESOLUTION;
  const { handover } = resolution;
  return { resolution, lines: handover ? resolutionLines(resolution, handover, here.branch, world.now()) : [] };
}

/** Only the path, which needs no policy, git state or drift. */
export function resolvePath(world: World, options: ResolveOptions): string | undefined {
  const { gathered, resolved } = choose(workspaceFor(world, options), DEFAULT_POLICY, options);
  return resolved && serve(gathered, resolved.entry).summary.path;
}

function workspaceFor(world: World, { branch, task, caller }: ResolveOptions): Workspace {
  return openWorkspace((branch ?? task) ? world : atOwnThread(world, caller));
}

function choose(
  workspace: Workspace,
  policy: Policy,
  options: ResolveOptions,
): { gathered: Gathered; here: Here; resolved?: Resolved } {
  const gathered = gatherThreads(workspace);
  const named = options.thread === undefined ? undefined : findThread(gathered, options.thread);
  const here = situationOf(
    gathered,
    identifyCaller(workspace, options.caller),
    policy,
    named?.branch ?? options.branch,
  );
  if (named) return { gathered, here, resolved: resolvedOf(named) };

  const { task, newest } = options;
  const only =
    task === undefined
      ? undefined
      : (entry: RecordEntry): boolean => gathered.list.open(entry)?.header.task_id === task;
  const resolved = recordToResolve(here, gathered.threads, { newest, only });
  const [followed] = only || (resolved && !resolved.thread.isEarlier) ? [] : threadsHere(here);
  if (followed) {
    const command = `majordomus handover --resolve --thread ${shortId(followed)}`;
    workspace.world.warn(
      `the work of the note ${idOfName(followed.newest.name)} from ${followed.branch} is here; \`${command}\` prints it`,
    );
  }
  return { gathered, here, resolved };
}

/** A record, held against the checkout if its work should be there. */
export function describeResolved(
  gathered: Gathered,
  here: Here,
  { thread, entry, newer }: Resolved,
  policy: Policy,
): Resolution {
  const { world, checkout } = gathered;
  const record = recordOf(gathered, entry);
  const { summary, note } = serve(gathered, entry);
  const summarise = (other: RecordEntry | undefined): RecordSummary | null =>
    other ? serve(gathered, other).summary : null;
  const state = here.isCheckedOut ? gitStateOf(checkout, record.header.head) : undefined;
  const drift = state ? measureDrift(checkout, record.header, state, note) : null;
  const age = world.now() - record.createdAt;
  return {
    handover: {
      ...summary,
      match: record.writtenInThisWorktree ? "same_worktree_same_branch" : "same_branch",
      git_state: state?.kind ?? "different_context",
      freshness: freshnessOf(age, policy),
      in_future: isInFuture(age),
      earlier_branch: gathered.threads.homeOf(entry).isEarlier,
      merged: !entry.filing.ends && here.isMerged(thread),
      restorable: restorableId(gathered, record.id, drift),
      note,
    },
    newer: summarise(newer),
    parallel: summarise(findParallel(gathered, thread, entry, policy)),
    drift,
  };
}

const NOTHING_RESOLVED = "No relevant handover.\n";
const CAUTION = /^(?:Warning|Merged|Behind|Work: missing|Freshness: stale|Newer|Parallel)/;

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const options = {
    task: flags.text("task"),
    newest: flags.has("newest"),
    branch: flags.text("branch"),
    thread: flags.text("thread"),
  };
  if (flags.has("path") && !flags.has("json")) {
    const path = resolvePath(world, options);
    if (path === undefined) writeAll(STDERR, NOTHING_RESOLVED);
    return { json: null, text: path === undefined ? "" : `${safeLine(path)}\n` };
  }
  const { resolution, lines } = await resolveHandover(world, options);
  if (!resolution.handover) return { json: resolution, text: NOTHING_RESOLVED };
  const paint = painter(STDOUT, world.env);
  const painted = lines.map((line) =>
    CAUTION.test(line) ? paint("yellow", line) : line.replace(/^[^:]+:/, (name) => paint("bold", name)),
  );
  return { json: resolution, text: asLines([...painted, "---"]) + noteForStdout(resolution.handover.note) };
}

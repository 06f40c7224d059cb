import type { Caller } from "../base/conversation";
import type { Resolution } from "../base/results";
import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { resolutionLines } from "../briefing/facts";
import { knownCommits } from "../git/commits";
import { DEFAULT_POLICY, type Policy } from "../policy/policy";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { openWorkspace, type Workspace } from "../store/workspace";
import { asLines, noteForStdout, painter, STDERR, STDOUT, writeAll } from "../system/process";
import { atOwnThread, identifyCaller } from "../work/caller";
import { recordOfThread, recordToResolve, type Resolved } from "../work/choose";
import { headerOf, serve } from "../work/notes";
import { findOwnThread, findStep, readWork } from "../work/read";
import { reportOnRecord } from "../work/report";
import { judge } from "../work/status";
import { COMMITTED, shortId, type Thread } from "../work/thread";
import { followedThreads, readBranchView, type View } from "../work/view";
import type { Invocation, Outcome } from "./command";

export interface ResolveOptions {
  newest?: boolean;
  task?: string;
  branch?: string;
  /** The ID of any step of the thread. */
  thread?: string;
  caller?: Caller;
}

const NOTHING_RESOLVED = "No relevant handover.\n";
const CAUTION = /^(?:Warning|Merged|Behind|Work: missing|Freshness: stale|Newer|Parallel)/;

export async function resolveHandover(
  world: World,
  options: ResolveOptions,
): Promise<{ resolution: Resolution; lines: string[] }> {
  const workspace = workspaceFor(world, options);
  const { view, resolved } = await choose(workspace, await loadPolicyOrDefaults(workspace.store), options);
  if (!resolved) return { resolution: { handover: null, newer: null, parallel: null, drift: null }, lines: [] };
  const isHere = view.branch === view.checkout.branch;
  judge(view, [resolved.thread], new Set(isHere ? [resolved.thread] : []));
  const report = reportOnRecord(view, resolved, isHere);
  const { handover, newer, parallel, drift } = report;
  return { resolution: { handover, newer, parallel, drift }, lines: resolutionLines(report, view.branch, world.now()) };
}

function workspaceFor(world: World, { branch, task, caller }: ResolveOptions): Workspace {
  return openWorkspace((branch ?? task) ? world : atOwnThread(world, caller));
}

async function choose(
  workspace: Workspace,
  policy: Policy,
  options: ResolveOptions,
): Promise<{ view: View; resolved?: Resolved }> {
  const caller = identifyCaller(workspace, options.caller);
  const work = await readWork(workspace, { caller });
  if (options.thread !== undefined) {
    const { thread } = findStep(work, options.thread);
    const record = recordOfThread(thread.teammate === COMMITTED ? thread : findOwnThread(work, options.thread));
    return {
      view: readBranchView(work, caller, policy, { branch: (thread.notes.at(-1) ?? thread).branch }),
      resolved: record && { thread, record },
    };
  }
  const view = readBranchView(work, caller, policy, { branch: options.branch });
  const records = view.ofBranch.flatMap(({ steps }) => steps.filter((step) => step.kind !== "turn"));
  const only =
    options.task === undefined
      ? undefined
      : new Set(records.filter((record) => headerOf(view, record).task_id === options.task));
  // A file that was copied in from another repository counts once its commit is here.
  const isStranger = (thread: Thread): boolean =>
    thread.teammate === COMMITTED &&
    thread.notes.slice(-1).some((note) => knownCommits(view.checkout.git, [headerOf(view, note).head]).size === 0);
  const resolved = recordToResolve(
    { ...view, ofBranch: view.ofBranch.filter((thread) => !isStranger(thread)) },
    options.newest === true,
    only,
  );
  const isAskedHere = !only && view.branch === view.checkout.branch;
  const [followed] =
    isAskedHere && (!resolved || resolved.thread.isEarlier)
      ? followedThreads(view).flatMap(({ notes }) => notes.slice(-1))
      : [];
  if (followed) {
    workspace.world.warn(
      `the work of the note ${followed.id} from ${followed.branch} is here; \`majordomus handover --resolve --thread ${shortId(followed)}\` prints it`,
    );
  }
  return { view, resolved };
}

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const options = {
    task: flags.text("task"),
    newest: flags.has("newest"),
    branch: flags.text("branch"),
    thread: flags.text("thread"),
  };
  if (flags.has("path") && !flags.has("json")) {
    // The path alone needs no policy, git state or drift.
    const { view, resolved } = await choose(workspaceFor(world, options), DEFAULT_POLICY, options);
    const path = resolved && serve(view, resolved.record).summary.path;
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

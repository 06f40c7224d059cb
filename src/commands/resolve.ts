import type { Caller } from "../base/conversation";
import type { Resolution } from "../base/results";
import { safeLine } from "../base/text";
import type { World } from "../base/world";
import { resolutionLines } from "../briefing/facts";
import { knownCommits } from "../git/commits";
import { policyOf } from "../store/policy-file";
import { asLines, noteForStdout, painter, STDERR, STDOUT, writeAll } from "../system/process";
import { openWork } from "../work/caller";
import { recordOfThread, recordToResolve, type Resolved } from "../work/choose";
import { headerOf, serve } from "../work/notes";
import { findOwnThread, findStep } from "../work/read";
import { reportOnRecord } from "../work/report";
import { judge } from "../work/status";
import { COMMITTED, shortId, type RecordStep, type Step } from "../work/thread";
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
  const { view, resolved } = await choose(world, options);
  // A bad policy is worth its warning even when there is no note to read by it.
  policyOf(view);
  if (!resolved) return { resolution: { handover: null, newer: null, parallel: null, drift: null }, lines: [] };
  const isHere = view.branch === view.checkout.branch;
  judge(view, [resolved.thread], new Set(isHere ? [resolved.thread] : []));
  const report = reportOnRecord(view, resolved, isHere);
  const { handover, newer, parallel, drift } = report;
  return { resolution: { handover, newer, parallel, drift }, lines: resolutionLines(report, view.branch, world.now()) };
}

async function choose(world: World, options: ResolveOptions): Promise<{ view: View; resolved?: Resolved }> {
  const { branch, task, newest = false } = options;
  const work = await openWork(world, options.caller, !branch && !task);
  if (options.thread !== undefined) {
    const { thread } = findStep(work, options.thread);
    const record = recordOfThread(thread.teammate === COMMITTED ? thread : findOwnThread(work, options.thread));
    const view = readBranchView(work, { branch: (thread.notes.at(-1) ?? thread).branch });
    return { view, resolved: record && { thread, record } };
  }
  const view = readBranchView(work, { branch });
  const isOfTask = (step: Step): step is RecordStep => step.kind !== "turn" && headerOf(view, step).task_id === task;
  const only = task === undefined ? undefined : new Set(view.ofBranch.flatMap(({ steps }) => steps.filter(isOfTask)));
  // A file that was copied in from another repository counts once its commit is here.
  const ofBranch = view.ofBranch.filter(({ teammate, notes }) => {
    const note = teammate === COMMITTED && notes.at(-1);
    return !note || knownCommits(view.checkout.git, [headerOf(view, note).head]).size > 0;
  });
  const resolved = recordToResolve({ ...view, ofBranch }, newest, only);
  const mayFollow = !only && view.branch === view.checkout.branch && (!resolved || resolved.thread.isEarlier);
  const followed = mayFollow && followedThreads(view)[0]?.notes.at(-1);
  if (followed) {
    world.warn(
      `the work of the note ${followed.id} from ${followed.branch} is here; \`majordomus handover --resolve --thread ${shortId(followed)}\` prints it`,
    );
  }
  return { view, resolved };
}

/** A note for stdout, under lines of facts. */
export function underHeader(lines: readonly string[], note: string, { env }: World): string {
  const paint = painter(STDOUT, env);
  const painted = lines.map((line) =>
    CAUTION.test(line) ? paint("yellow", line) : line.replace(/^[^:]+:/, (name) => paint("bold", name)),
  );
  return asLines([...painted, "---"]) + noteForStdout(note);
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
    const { view, resolved } = await choose(world, options);
    const path = resolved && serve(view, resolved.record).summary.path;
    if (path === undefined) writeAll(STDERR, NOTHING_RESOLVED);
    return { json: null, text: path === undefined ? "" : `${safeLine(path)}\n` };
  }
  const { resolution, lines } = await resolveHandover(world, options);
  const { handover } = resolution;
  return { json: resolution, text: handover ? underHeader(lines, handover.note, world) : NOTHING_RESOLVED };
}

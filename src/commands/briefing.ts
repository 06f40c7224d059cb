import type { Caller } from "../base/conversation";
import type { Briefing } from "../base/results";
import { byteLength } from "../base/text";
import type { World } from "../base/world";
import { troubleFacts } from "../briefing/facts";
import { checkedBudget, DEFAULT_BUDGET, folderText, runnable, startText, within } from "../briefing/start";
import { commandName } from "../hosts/list";
import { untoldFailures } from "../store/hook-runs";
import { syncNotice } from "../sync/triggers";
import { atOwnThread, openWork, worktreesBelow } from "../work/caller";
import { threadToBrief } from "../work/choose";
import { findStep, type Work } from "../work/read";
import { openThreadsBelow, readStart } from "../work/start";
import { readView } from "../work/view";
import type { Invocation, Outcome } from "./command";

export interface BriefingOptions {
  /** In bytes of UTF-8. */
  budget?: number;
  branch?: string;
  /** The ID of any step of the thread. */
  thread?: string;
  caller?: Caller;
}

export async function getBriefing(world: World, options: BriefingOptions): Promise<Briefing> {
  const budget = checkedBudget(options.budget ?? DEFAULT_BUDGET);
  const there = options.branch === undefined ? atOwnThread(world, options.caller) : world;
  if (options.thread === undefined && options.branch === undefined && worktreesBelow(there).length > 0) {
    const threads = await openThreadsBelow(there);
    if (threads.length > 0) return folderText(threads, world.now(), budget);
  }
  const work = await openWork(there, options.caller);
  const named = options.thread === undefined ? undefined : findStep(work, options.thread).thread;
  const view = readView(work, { branch: options.branch, also: named && [named] });
  const start = readStart(view, named ?? threadToBrief(view));
  const notices = troubleFacts(untoldFailures(work.store), syncNotice(work), world.now());
  return forShell(work, budget, (bytes) => startText(start, notices, bytes));
}

/** An agent whose plugin has not put us on its PATH needs each command with its full path. */
export function forShell<Text extends Briefing>(
  { world, caller }: Work,
  budget: number,
  compose: (bytes: number) => Text,
): Text {
  const command = caller.host ? commandName(world.env) : "majordomus";
  const composed = (bytes: number): Text => {
    const text = compose(bytes);
    return { ...text, briefing: runnable(text.briefing, command) };
  };
  return within(budget, composed, ({ briefing }) => byteLength(briefing));
}

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const result = await getBriefing(world, {
    budget: flags.count("budget"),
    branch: flags.text("branch"),
    thread: flags.text("thread"),
  });
  return { json: result, text: result.briefing };
}

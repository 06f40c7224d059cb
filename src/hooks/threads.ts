// What the hooks of a turn do only now and then. It takes the reading of every thread, so they load it only then.
import { callerKey } from "../base/conversation";
import { threadText } from "../briefing/thread";
import { catchUpVault } from "../store/catalog";
import { markRecord, readRecordMarks } from "../store/objects";
import { startOfBranch } from "../work/branches";
import { readContinueFacts, takeUp, withTranscriptOf } from "../work/continue";
import { findStep, readWork } from "../work/read";
import { newsFor, type News } from "../work/summary";
import type { Thread } from "../work/thread";
import { positionIn, type TakenSnapshot } from "../work/turn-changes";
import { journalKey, lastEvent } from "../work/turns";
import { followedThreads, readBranchView, readView, type View } from "../work/view";
import { runHook, type HookAnswer, type HookCall, type RunningHook } from "./run";

async function viewOf({ workspace, caller }: RunningHook, taken?: TakenSnapshot): Promise<View> {
  return readBranchView(await readWork(workspace, { caller }), { now: taken?.now });
}

export async function isFollowedHere(hook: RunningHook, taken: TakenSnapshot): Promise<boolean> {
  const view = await viewOf(hook, taken);
  const own = view.own.at(-1);
  return own !== undefined && (view.ofBranch.includes(own) || followedThreads(view).includes(own));
}

/** `isAnyWanted`: also what it has been told already, since its last turn. */
export async function readNews(
  hook: RunningHook,
  taken: TakenSnapshot,
  isAnyWanted = false,
): Promise<News | undefined> {
  return newsFor(await viewOf(hook, taken), hook.journal, isAnyWanted);
}

/** For a note that a sandbox kept from the vault, as Codex's does: its copy there, and the code as it is now. */
export async function passNotesOn(hook: RunningHook, { order, now }: TakenSnapshot): Promise<void> {
  const { catalog, records, store, checkout } = await viewOf(hook);
  hook.attempt(() => {
    catchUpVault(catalog);
    const marks = readRecordMarks(store);
    const record = records.findLast(({ conversation }) => conversation === journalKey(hook.journal));
    const began = lastEvent(hook.journal, "prompt")?.at ?? 0;
    if (!record || marks.has(record.id) || record.branch !== checkout.branch || record.at < began - 1000) return;
    markRecord(store, { record: record.id, order, snapshot: record.kind === "note" ? now.id : undefined });
  });
}

/** Whether the conversation has changed files that no note of its thread covers, and that note is from before `notedBy`. */
export async function hasUncoveredChanges(hook: RunningHook, taken: TakenSnapshot, notedBy: number): Promise<boolean> {
  const thread = (await viewOf(hook, taken)).own.at(-1);
  const note = thread?.notes.at(-1);
  if (!thread || thread.closing || (note?.at ?? 0) > notedBy) return false;
  return thread.turns.some(
    ({ journal, files, order }) => journal.name === hook.journal.name && files.size > 0 && order > (note?.order ?? 0),
  );
}

/** For a conversation whose first hook here is a tool's: it has its journal from now on, if hooks are on. */
export function introduce(call: HookCall): Promise<HookAnswer> {
  return runHook(call, ({ workspace: { checkout }, append }) => {
    const position = { ...positionIn(checkout, checkout.branch), branchStart: startOfBranch(checkout) };
    append({ kind: "start", source: "tool", position });
    return {};
  });
}

/** Does what a `continue` in the agent's shell could not. */
export function takeUpAgain(call: HookCall, id: string): Promise<HookAnswer> {
  return runHook(call, async ({ workspace, caller }) => {
    const work = withTranscriptOf(await readWork(workspace, { caller }), id);
    const { thread } = findStep(work, id);
    takeUp(readView(work, { also: [thread] }), thread);
    return {};
  });
}

/** After a compaction: the conversation's own thread, as `continue` gives it. */
export function ownThreadText(view: View, thread: Thread): (budget: number, closing: string[]) => string {
  const continued = readContinueFacts(view, thread, true);
  const own = continued.words.turns.filter(({ conversation }) => conversation === callerKey(view.caller));
  const whose =
    own.length === continued.words.turns.length
      ? "your own work so far"
      : `the thread that you took up; ${own[0] ? `the turns before turn ${own[0].number}` : "its turns"} are another chat's`;
  const opening = `Majordomus: your context was compacted. This is ${whose}.`;
  return (budget, closing) => threadText(continued, budget, opening, closing).briefing;
}

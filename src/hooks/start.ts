// The briefing: when a conversation begins or goes on, or later if the host lost that one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { byteLength, safeLine } from "../base/text";
import { factBlock, type Fact } from "../briefing/facts";
import { newsText, resumeText, troubleFacts } from "../briefing/notices";
import { DEFAULT_BUDGET, folderText, runnable, startText, threadLines, within } from "../briefing/start";
import { changesOf, compare, readSnapshot } from "../code/snapshot";
import { commandName } from "../hosts/list";
import { catchUpVault } from "../store/catalog";
import { untoldFailures, writeHookRun } from "../store/hook-runs";
import { claim, readJournals, type Entry } from "../store/journal";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { receiveAtStart, syncNotice } from "../sync/triggers";
import { atOwnThread, worktreesBelow } from "../work/caller";
import { ownThread, threadToBrief } from "../work/choose";
import { lookAtWorktree, seeUnendedTurns, type Look } from "../work/look";
import { readWorkAsStored } from "../work/read";
import { newsFor, readStart } from "../work/summary";
import { isOpen, type Thread } from "../work/thread";
import { lastEvent, REPEAT_WINDOW, turnsOf } from "../work/turns";
import { readView, type View } from "../work/view";
import {
  conversationOf,
  DEADLINE_MS,
  isBriefingOwed,
  runHook,
  type HookAnswer,
  type HookCall,
  type RunningHook,
} from "./run";

/** A host may send a turn's prompt before the start of its conversation. */
const PROMPT_LEAD = 30_000;

/** Briefs a conversation where its own work is, or else on the repositories of the folder that it stands in. */
export async function brief(call: HookCall): Promise<HookAnswer> {
  const { host, event } = call;
  const timed = { ...call.world, deadline: call.world.startedAt + DEADLINE_MS };
  const world = atOwnThread(timed, {
    host,
    conversation: event.conversation === undefined ? undefined : conversationOf(call),
  });
  if (worktreesBelow(world).length > 0) {
    const threads = await (await import("../work/folder")).openThreadsBelow(world, "unasked");
    return threads.length === 0
      ? {}
      : { context: fitted(call, (budget) => folderText(threads, world.now(), budget / 2).briefing) };
  }
  const where = world === timed ? "" : `Your work is in the repository ${safeLine(world.cwd)}.\n`;
  return runHook({ ...call, world }, async (hook) => {
    const text = await briefHere(hook);
    return { context: text && fitted(call, (budget) => where + text(budget - byteLength(where))) };
  });
}

async function briefHere(hook: RunningHook): Promise<((budget: number) => string) | undefined> {
  const { workspace, world, event, journal, keeps, adapter, attempt } = hook;
  const { store } = workspace;
  const briefed = lastEvent(journal, "briefed");
  const isCompacted =
    journal.events.findLast(({ kind }) => kind === "compact" || kind === "briefed")?.kind === "compact";
  const source = event.kind === "start" ? event.source : isCompacted ? "compact" : "late";
  // Gemini is briefed only at the prompt that follows its start, and keeps that when it resumes.
  const begun = journal.events.findLast(({ kind }) => kind === "start" || kind === "briefed");
  const isPutOff = source === "late" && begun?.kind === "start" && begun.source === "resume";
  const before = isPutOff ? { ...journal, events: journal.events.slice(0, journal.events.indexOf(begun)) } : journal;
  const briefedOn = lastEvent(before, "start")?.order ?? briefed?.at ?? 0;
  const isResumed =
    (source === "resume" || isPutOff) && !adapter.losesBriefingOnResume && briefed && !isBriefingOwed(before);
  if (event.kind === "start" && source !== "compact") attempt(() => receiveAtStart(workspace));

  const look = lookAtWorktree(workspace, keeps);
  const journals = [...readJournals(store).filter(({ name }) => name !== journal.name), journal];
  const isInTurn =
    event.kind !== "start" ||
    source === "compact" ||
    Date.now() - (lastEvent(journal, "prompt")?.clock ?? 0) < PROMPT_LEAD;
  attempt(() => seeUnendedTurns(workspace, look, keeps, journals, isInTurn ? journal : undefined));
  if (event.kind === "start") {
    // Without an id, a fresh start is all that tells one conversation from the next.
    if (event.conversation === undefined && source !== "compact")
      attempt(() => hook.append({ kind: "joined", order: look.order }));
    const lost: Entry[] =
      source === "compact"
        ? [{ kind: "compact", isOwed: event.isUnheard }]
        : event.isUnheard
          ? [{ kind: "unheard", isOwed: true }]
          : [];
    attempt(() =>
      hook.append(
        { kind: "start", source, order: look.order, position: look.position, snapshot: look.now.id },
        ...lost,
      ),
    );
    if (event.isUnheard) return undefined;
  }
  // A start that follows a turn is a new one, however soon.
  const isRepeat =
    event.conversation !== undefined &&
    briefed?.about === source &&
    !journal.events.slice(journal.events.indexOf(briefed)).some(({ kind }) => kind === "stop") &&
    (adapter.mayRepeat ? Math.abs(world.now() - briefed.at) <= REPEAT_WINDOW : briefed.clock >= world.startedAt);
  if (isRepeat || attempt(() => claim(store, journal, world.now(), "briefed", source)) === false) return undefined;

  const work = readWorkAsStored(workspace, { journals });
  attempt(() => catchUpVault(work.catalog));
  const policy = await loadPolicyOrDefaults(store);
  const view = readView(work, hook.caller, policy, { now: look.now });
  const own = source === "compact" ? ownThread(view) : undefined;
  // After a compaction another's note would pass for the conversation's own job.
  const lead = source === "compact" && view.own.length > 0 ? undefined : threadToBrief(view);
  const start = await readStart(view, lead, own, keeps);
  start.notices = noticesOf(hook, view, look);
  const news = own ? undefined : attempt(() => newsFor(view, journal));
  if (news) attempt(() => claim(store, journal, world.now(), "told", String(look.order)));
  const first = news ? newsText(news) : "";
  if (own) {
    const text = (await import("./threads")).ownThreadText(view, own, keeps);
    return (budget) => text(budget, [...factBlock(start.notices, 1).lines, ...threadLines({ ...start, ended: [] })]);
  }
  const isNew = (thread: Thread): boolean =>
    isOpen(thread) && thread !== view.own.at(-1) && thread.newest.order > briefedOn;
  if (isResumed && !view.here.some(isNew)) {
    return () => first || resumeText(changedSinceLastTurn(hook, look), start.notices);
  }
  return (budget) => first + startText(start, budget - byteLength(first)).briefing;
}

function changedSinceLastTurn({ workspace: { checkout, store }, journal }: RunningHook, { now }: Look): string[] {
  const then = readSnapshot(store, turnsOf(journal).findLast(({ end }) => end)?.snapshot);
  return then
    ? changesOf(compare(checkout.git, then, now.snapshot))
        .map(({ path }) => path)
        .sort()
    : [];
}

function noticesOf({ workspace, attempt }: RunningHook, { jj, records }: View, { now }: Look): Fact[] {
  const { store, world, checkout } = workspace;
  const failed = attempt(() => untoldFailures(store)) ?? [];
  for (const run of failed) attempt(() => writeHookRun(store, { ...run, failure: { ...run.failure, is_told: true } }));
  const isJjMute = !jj && records.some(({ entry }) => entry.header.change) && existsSync(join(checkout.root, ".jj"));
  return [
    ...troubleFacts(failed, syncNotice(workspace), world.now()),
    ...(isJjMute
      ? [
          [
            "Warning",
            "jj could not be asked which change is out, so this may be a sibling change's work",
          ] satisfies Fact,
        ]
      : []),
    ...(now.failure?.code === "git_timeout"
      ? [["Left out", `${now.failure.message}; \`majordomus briefing\` waits for it`] satisfies Fact]
      : []),
  ];
}

/** Within the budget, also once the host has encoded it and the commands have their full path. */
function fitted({ adapter, world }: HookCall, compose: (budget: number) => string): string {
  const command = commandName(world.env);
  const encode = (text: string): { text: string; bytes: number } =>
    adapter.encode?.(text) ?? { text, bytes: byteLength(text) };
  return within(
    DEFAULT_BUDGET,
    (budget) => encode(runnable(compose(budget), command)),
    ({ bytes }) => bytes,
  ).text;
}

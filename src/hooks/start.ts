// The briefing: when a conversation begins or goes on, or later if the host lost that one.
import { byteLength, safeLine } from "../base/text";
import { factBlock, troubleFacts, type Fact } from "../briefing/facts";
import { newsText, resumeText } from "../briefing/notices";
import { DEFAULT_BUDGET, folderText, runnable, startText, threadLines, within } from "../briefing/start";
import { isSharedWithJj } from "../git/jj";
import type { HostEvent } from "../hosts/event";
import { commandName } from "../hosts/list";
import { catchUpVault } from "../store/catalog";
import { untoldFailures, writeHookRun } from "../store/hook-runs";
import { claim, readJournals, type Entry } from "../store/journal";
import { receiveAtStart, syncNotice } from "../sync/triggers";
import { atOwnThread, worktreesBelow } from "../work/caller";
import { ownThread, threadToBrief } from "../work/choose";
import { readWorkAsStored } from "../work/read";
import { openThreadsBelow, readStart } from "../work/start";
import { changedSinceLastTurn, newsFor } from "../work/summary";
import { isOpen, type Thread } from "../work/thread";
import { snapshotUnendedTurns, takeSnapshot, type TakenSnapshot } from "../work/turn-changes";
import { lastEvent, REPEAT_WINDOW } from "../work/turns";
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
  const timed = { ...call.world, deadline: call.world.startedAt + DEADLINE_MS };
  const conversation = call.event.conversation === undefined ? undefined : conversationOf(call);
  const world = atOwnThread(timed, { host: call.host, conversation });
  if (worktreesBelow(world).length > 0) {
    const threads = await openThreadsBelow(world, "unasked");
    const text = (budget: number): string => folderText(threads, world.now(), budget / 2).briefing;
    return threads.length === 0 ? {} : { context: fitted(call, text) };
  }
  const where = world === timed ? "" : `Your work is in the repository ${safeLine(world.cwd)}.\n`;
  return runHook({ ...call, world }, async (hook) => {
    const text = await briefHere(hook);
    return { context: text && fitted(call, (budget) => where + text(budget - byteLength(where))) };
  });
}

/** Returns what words the briefing within a budget, unless none is to be given now. */
async function briefHere(hook: RunningHook): Promise<((budget: number) => string) | undefined> {
  const { workspace, world, event, journal, attempt } = hook;
  const { store } = workspace;
  const isCompacted = lastEvent(journal, "compact", "briefed")?.kind === "compact";
  const source = event.kind === "start" ? event.source : isCompacted ? "compact" : "late";
  const briefedOn = orderOfKeptBriefing(hook, source);
  const isOpening = event.kind === "start" && source !== "compact";
  if (isOpening) attempt(() => receiveAtStart(workspace));

  const taken = takeSnapshot(workspace);
  const journals = [...readJournals(store).filter(({ name }) => name !== journal.name), journal];
  const isInTurn = !isOpening || Date.now() - (lastEvent(journal, "prompt")?.clock ?? 0) < PROMPT_LEAD;
  attempt(() => snapshotUnendedTurns(workspace, taken, journals, isInTurn ? journal : undefined));
  if (event.kind === "start") attempt(() => hook.append(...startEntries(event, taken)));
  if ((event.kind === "start" && event.isUnheard) || isBriefedAlready(hook, source)) return undefined;
  if (attempt(() => claim(store, journal, world.now(), "briefed", source)) === false) return undefined;

  const work = readWorkAsStored(workspace, { caller: hook.caller, journals });
  attempt(() => catchUpVault(work.catalog));
  const view = readView(work, { now: taken.now });
  const own = source === "compact" ? ownThread(view) : undefined;
  // After a compaction another's note would pass for the conversation's own job.
  const lead = source === "compact" && view.own.length > 0 ? undefined : threadToBrief(view);
  const start = readStart(view, lead, own);
  const notices = noticesOf(hook, view, taken);
  // A compaction may have taken what the chat was told, and another's later word must not be lost with it.
  const news = attempt(() => newsFor(view, journal, own !== undefined));
  if (news) attempt(() => claim(store, journal, world.now(), "told", String(taken.order)));
  const first = news ? newsText(news) : "";
  if (own) {
    const text = (await import("./threads")).ownThreadText(view, own);
    const closing = [...factBlock(notices, 1).lines, ...threadLines({ ...start, ended: [] })];
    return (budget) => first + text(budget - byteLength(first), closing);
  }
  const isNew = (thread: Thread): boolean =>
    isOpen(thread) && thread !== view.own.at(-1) && thread.newest.order > (briefedOn ?? 0);
  if (briefedOn === undefined || view.here.some(isNew))
    return (budget) => first + startText(start, notices, budget - byteLength(first)).briefing;
  return () => first || resumeText(changedSinceLastTurn(view, journal), notices);
}

/** For a conversation that is resumed and still has its briefing: the place of that among the steps. */
function orderOfKeptBriefing({ journal, adapter }: RunningHook, source: string): number | undefined {
  // Gemini is briefed only at the prompt that follows its start, and keeps that when it resumes.
  const begun = lastEvent(journal, "start", "briefed");
  const isPutOff = source === "late" && begun?.kind === "start" && begun.source === "resume";
  const before = isPutOff ? { ...journal, events: journal.events.slice(0, journal.events.indexOf(begun)) } : journal;
  const briefed = lastEvent(journal, "briefed");
  const isKept = (source === "resume" || isPutOff) && !adapter.losesBriefingOnResume && !isBriefingOwed(before);
  return isKept && briefed ? (lastEvent(before, "start")?.order ?? briefed.at) : undefined;
}

function startEntries(
  { source, conversation, isUnheard }: HostEvent & { kind: "start" },
  taken: TakenSnapshot,
): Entry[] {
  const start: Entry = { kind: "start", source, order: taken.order, position: taken.position, snapshot: taken.now.id };
  if (source === "compact") return [start, { kind: "compact", isOwed: isUnheard }];
  const entries: Entry[] = isUnheard ? [start, { kind: "unheard", isOwed: true }] : [start];
  // Without an id, a fresh start is all that tells one conversation from the next.
  return conversation === undefined ? [{ kind: "joined", order: taken.order }, ...entries] : entries;
}

/** A second of the host's hook files tells of the same start. A start that follows a turn is a new one, however soon. */
function isBriefedAlready({ journal, event, adapter, world }: RunningHook, source: string): boolean {
  const last = lastEvent(journal, "briefed", "stop");
  if (event.conversation === undefined || last?.kind !== "briefed" || last.about !== source) return false;
  return adapter.mayRepeat ? Math.abs(world.now() - last.at) <= REPEAT_WINDOW : last.clock >= world.startedAt;
}

function noticesOf(
  { workspace, attempt }: RunningHook,
  { jj, records }: View,
  { now: { failure } }: TakenSnapshot,
): Fact[] {
  const { store, world, checkout } = workspace;
  const failed = attempt(() => untoldFailures(store)) ?? [];
  for (const run of failed) attempt(() => writeHookRun(store, { ...run, failure: { ...run.failure, is_told: true } }));
  const facts = troubleFacts(failed, syncNotice(workspace), world.now());
  if (!jj && isSharedWithJj(checkout) && records.some(({ entry }) => entry.header.change))
    facts.push(["Warning", "jj could not be asked which change is out, so this may be a sibling change's work"]);
  if (failure?.code === "git_timeout")
    facts.push(["Left out", `${failure.message}; \`majordomus briefing\` waits for it`]);
  return facts;
}

/** Within the budget, also once the host has encoded it and the commands have their full path. */
function fitted({ adapter, world }: HookCall, compose: (budget: number) => string): string {
  const command = commandName(world.env);
  const encode = (text: string): { text: string; bytes: number } =>
    adapter.encode?.(text) ?? { text, bytes: byteLength(text) };
  const encoded = (budget: number): ReturnType<typeof encode> => encode(runnable(compose(budget), command));
  return within(DEFAULT_BUDGET, encoded, ({ bytes }) => bytes).text;
}

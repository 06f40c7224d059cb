// What the hooks know that belongs in a briefing. A fault here never keeps the note from its reader.
import type { Activity } from "../../activity/fold";
import { keepsOf } from "../../activity/trim";
import type { UnrecordedWork, Words } from "../../activity/work";
import { callerKey, HOST_TITLES } from "../../base/conversation";
import { errorMessage } from "../../base/errors";
import type { Fact } from "../../briefing/facts";
import type { Lead } from "../../briefing/lead";
import { failedHookNotice } from "../../briefing/notices";
import { ownRequestText, unrecordedFact, unrecordedText } from "../../briefing/unrecorded";
import { isJjCheckout } from "../../git/jj";
import { isGitTimeout } from "../../git/run";
import { switchedOff } from "../../git/settings";
import type { Policy } from "../../policy/policy";
import { ACTIVITY_LIFETIME } from "../../store/activity-files";
import { readHookRuns } from "../../store/hook-runs";
import { idOfName } from "../../store/record";
import { findSnapshot } from "../../store/snapshots";
import type { Workspace } from "../../store/workspace";
import { ownThreadHere, threadFor, threadsHere } from "../../threads/choose";
import type { Thread } from "../../threads/group";
import { thoseAtWork } from "../caller";
import { shortId } from "../threads/find";
import type { Gathered } from "../threads/gather";
import { lastThreadOf, type Here } from "../threads/situation";
import { findUnrecordedWork, ownWords, recentActivities } from "./find";

export interface Reader {
  /** The thread that it asked for. */
  thread?: Thread;
  /** Its context was compacted, so its own request comes first. */
  isCompacted?: boolean;
  /** Where a hook has read the journals, and asked git, already. */
  all?: readonly Activity[];
  keepsPrompts?: boolean;
  /** Leaves out the work that it knows of. */
  knows?: (work: UnrecordedWork) => boolean;
  /** The work that it asked for. */
  taking?: UnrecordedWork;
  /** It gets all that was kept of what leads, whatever the budget. */
  isWhole?: boolean;
}

export interface GatheredLead extends Lead {
  /** The thread whose note follows. */
  thread: Thread | undefined;
  /** The open work of other conversations, of which `text` tells. */
  works: UnrecordedWork[];
}

const MAX_NAMED = 3;

export function gatherLead(gathered: Gathered, here: Here, policy: Policy, reader: Reader): GatheredLead {
  const { world, store } = gathered;
  const now = world.now();
  const guarded = <T>(gather: () => T[]): T[] => {
    try {
      return gather();
    } catch (error) {
      if (isGitTimeout(error)) throw error;
      world.warn(`skipped what the hooks recorded: ${errorMessage(error)}`);
      return [];
    }
  };
  const key = callerKey(here.caller);
  const all = reader.all ?? guarded(() => recentActivities(gathered));
  const allowed = <Each extends Words>(works: Each[]): Each[] =>
    allowedWords(gathered, policy, works, reader.keepsPrompts);
  const found = guarded(() => allowed(findUnrecordedWork(gathered, here.branch, all)));
  const mine = found.find(({ conversations }) => conversations[0] === key);
  const news = found.filter((work) => work !== mine && work.id !== reader.taking?.id && !reader.knows?.(work));

  const self = reader.isCompacted ? all.find((each) => each.key === key) : undefined;
  const [words] = guarded(() => (self ? allowed([ownWords(gathered, self, all)]) : []));
  // One that has finished its own must not be led on to another's.
  const ended =
    self && !ownThreadHere(here)
      ? here.ofBranch.find((each) => each === here.lastWritten?.thread && each.closing)
      : undefined;
  const lead =
    reader.thread ?? (reader.taking && threadOfWork(gathered, here, reader.taking)) ?? ended ?? threadFor(here);
  const isOwn = lead !== undefined && key !== undefined && workersOn(gathered, here, lead).has(key);
  // A conversation with a job of its own must not take another's for it.
  const thread = words?.prompts.length && !isOwn ? undefined : lead;
  const isOfThread = ({ conversations }: UnrecordedWork): boolean =>
    lead !== undefined && conversations.some((each) => workersOn(gathered, here, lead).has(each));
  const hasJob = reader.thread !== undefined || (isOwn && !lead.closing) || mine !== undefined || self !== undefined;
  const open = news.filter((work) => work.status === "open" && (!hasJob || isOfThread(work)));
  // With nothing else to go on with, `continue` takes up a request that met a limit before any change.
  const isIdle = reader.isWhole && open.length === 0 && !hasJob && (!lead || lead.closing);
  const leading = isIdle ? news.filter(({ status }) => status === "unbegun") : self ? [] : open;
  const works = reader.taking ? allowed([reader.taking]) : leading.slice(0, reader.isWhole ? 1 : MAX_NAMED);
  const others = news
    .filter((work) => !works.includes(work))
    .toSorted((left, right) => Number(right.status === "open") - Number(left.status === "open"));

  const line = (work: UnrecordedWork): Fact => {
    const snapshot = work.status === "gone" ? findSnapshot(store, { conversation: work.conversation }) : undefined;
    const [label, fact] = unrecordedFact(work, now, snapshot?.id);
    return [label, work.status === "open" ? `${fact}; \`majordomus continue ${work.id}\` takes it up` : fact];
  };
  const foreign = lead && !isOwn && !lead.closing ? lead : undefined;
  const text = (budget: number): string =>
    words && self?.hasPrompted
      ? ownRequestText(words, mine?.files ?? [], foreign && shortId(foreign), budget)
      : unrecordedText(works, now, reader.isWhole ? Infinity : budget);
  const busy = thoseAtWork(all, now).filter((each) => each.key !== key);
  const notices = [...others.slice(0, MAX_NAMED).map(line), ...guarded(() => failureNotices(gathered))];
  if (thread?.newest.filing.change && isJjCheckout(gathered.checkout) && !gathered.jj())
    notices.unshift([
      "Warning",
      "jj could not be asked which change is out, so this may be the note of a sibling change",
    ]);
  const atWork = whoIsAtWork(gathered, busy);
  const rival = thread && !thread.closing && works.length === 0 && atWork.get(idOfName(thread.newest.name));
  if (rival) notices.unshift(["Another agent", rival]);
  return { thread, works, text, notices, atWork };
}

/** The open thread that this work goes on with. */
export function threadOfWork(gathered: Gathered, here: Here, { conversations }: UnrecordedWork): Thread | undefined {
  return threadsHere(here).find((thread) => conversations.some((key) => workersOn(gathered, here, thread).has(key)));
}

/** The conversations that wrote to the thread, or continued it in this worktree. */
function workersOn(gathered: Gathered, { continued }: Here, thread: Thread): Set<string | undefined> {
  const writers = gathered.threads.notesOf(thread).map(({ filing }) => filing);
  return new Set([...writers, ...continued.filter((each) => each.thread === thread)].map((each) => each.conversation));
}

/** By the id of each thread's newest record. A conversation is at work on the last thread that it turned to. */
function whoIsAtWork(gathered: Gathered, busy: readonly Activity[]): Map<string, string> {
  const atWork = new Map<string, string>();
  for (const activity of busy) {
    const thread = lastThreadOf(gathered, activity);
    if (thread) atWork.set(idOfName(thread.newest.name), `${HOST_TITLES[activity.journal.host]} is at work on it`);
  }
  return atWork;
}

/** An opt-out holds from the moment that it is made, before any hook has cleared what was kept. */
export function allowedWords<Each extends Words>(
  { checkout }: Workspace,
  policy: Policy,
  works: Each[],
  keepsPrompts?: boolean,
): Each[] {
  const hasWords = works.some((work) => work.prompts[0] ?? work.todos[0] ?? work.plan ?? work.summary);
  const off = (): string[] => (hasWords ? switchedOff(checkout.git, ["prompts"]) : []);
  if (keepsPrompts ?? keepsOf(policy, off()).keepsPrompts) return works;
  const none = { prompts: [], plan: undefined, todos: [], summary: undefined };
  return works.map((work) => ({ ...work, ...none, message: policy.keepLastMessage ? work.message : undefined }));
}

function failureNotices({ world, store }: Workspace): Fact[] {
  const now = world.now();
  const [newest, ...others] = readHookRuns(store)
    .flatMap(({ host, event, failure }) => (failure?.is_told === false ? [{ host, event, ...failure }] : []))
    .filter(({ at }) => now - at <= ACTIVITY_LIFETIME)
    .sort((left, right) => right.at - left.at);
  return newest ? [failedHookNotice(newest, others.length, now)] : [];
}

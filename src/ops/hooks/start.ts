// The briefing that a hook gives: when a conversation begins or goes on, or later if the host lost that one.
import type { Activity } from "../../activity/fold";
import { compareMoments } from "../../activity/journal";
import type { UnrecordedWork } from "../../activity/work";
import { byteLength } from "../../base/text";
import { DEFAULT_BUDGET, MIN_BUDGET } from "../../briefing/compose";
import { composeWithLead } from "../../briefing/lead";
import { resumeText } from "../../briefing/notices";
import { differencesBetween } from "../../drift/between";
import { isGitTimeout } from "../../git/run";
import { readDirtyFiles } from "../../git/status";
import { readTreeState } from "../../git/tree-state";
import { readCatalog, type Catalog } from "../../store/catalog";
import { catchUpVault } from "../../store/catch-up";
import { takeClaim, type Claim } from "../../store/claims";
import { hasHookRun, readHookRuns, writeHookRun } from "../../store/hook-runs";
import { journalKey } from "../../store/journals";
import { idOfName } from "../../store/record";
import { receiveAtStart } from "../../sync/triggers";
import { gatherMaterial } from "../briefing";
import { takeSnapshot } from "../take-snapshot";
import { findThread } from "../threads/find";
import { gatherThreads, type Gathered } from "../threads/gather";
import { situationOf } from "../threads/situation";
import { recentActivities } from "../unrecorded/find";
import { gatherLead, type Reader } from "../unrecorded/lead";
import { startingWork } from "../unrecorded/starting-work";
import { findWork } from "../unrecorded/take-over";
import { briefWithoutGit, type HookBriefing } from "./bare-briefing";
import type { HookAnswer, HookCall } from "./call";
import { eraseWhatIsDue } from "./erase";
import { lookAtCode } from "./look-at-code";
import { tellOfPrompts } from "./privacy";
import { withHookRun, type HookRun } from "./run";

/** Two runs this close are two hook files answering one event. */
const REPEAT_WINDOW = 5000;

export function briefAgent(call: HookCall): Promise<HookAnswer> {
  return withHookRun(call, (run) => {
    const { workspace, event, attempt } = run;
    const source = event.kind === "start" ? event.source : run.before.isCompacted ? "compact" : "late";
    if (event.kind === "start" && source !== "compact") attempt(() => receiveAtStart(workspace));
    const catalog = readCatalog(workspace.store);
    attempt(() => catchUpVault(catalog));
    const known = event.kind === "start" ? attempt(() => noteStart(run, source)) : undefined;
    const all = attempt(() => recentActivities(workspace, { known })) ?? [];
    if (event.kind !== "start") return { context: deliver(run, source, gather(run, source, catalog, all)) };
    attempt(() => eraseWhatIsDue(run, all));
    const forUser = attempt(() => tellOfPrompts(run));
    return { forUser, context: event.isUnheard ? undefined : deliver(run, source, gather(run, source, catalog, all)) };
  });
}

function noteStart(run: HookRun, source: string): Activity {
  const { workspace, host, event, before, attempt } = run;
  return run.record([
    ...(attempt(() => lookAtCode(run, source === "compact" && before.atWork === "yes")) ?? []),
    { kind: "start", source, isAtWork: !hasHookRun(workspace.store, { host, event: "prompt" }) },
    ...(event.isUnheard ? [{ kind: "owed" as const }] : []),
  ]);
}

/** Nothing when the conversation has just had the same. */
function deliver(run: HookRun, source: string, briefing: HookBriefing): string | undefined {
  const { workspace, adapter, before, moment, policy, attempt } = run;
  const { store, checkout } = workspace;
  const text = fitted(briefing, adapter);

  // A start that follows a turn is a new one, however soon.
  const stopped = before.journal.events.findLast(({ kind }) => kind === "stop")?.clock;
  const subject = [source, checkout.branch, briefing.about, stopped].join(" ");
  const claim = { at: moment.at, clock: Date.now(), about: subject };
  const isFree = ({ at, about, clock = 0 }: Claim): boolean =>
    about !== subject ||
    (adapter.mayRepeat ? Math.abs(moment.at - at) > REPEAT_WINDOW : !(clock >= run.world.startedAt));
  const key = `${journalKey(before.journal)}.briefing`;
  if (before.journal.id !== "" && attempt(() => takeClaim(store, key, claim, isFree)) === false) return undefined;

  attempt(() => {
    const works = briefing.works.flatMap(({ conversations }) => conversations);
    run.record([{ kind: "briefed", about: briefing.about, works }]);
    for (const { failure, ...logged } of readHookRuns(store)) {
      if (failure?.is_told === false) writeHookRun(store, { ...logged, failure: { ...failure, is_told: true } });
    }
    // The agent that begins may overwrite what the last one left.
    const conversation = briefing.works.find(({ root }) => root === checkout.root)?.conversation;
    if (conversation) takeSnapshot(workspace, policy, readDirtyFiles(checkout.git, "--no-renames"), { conversation });
  });
  return text;
}

function gather(run: HookRun, source: string, catalog: Catalog, all: readonly Activity[]): HookBriefing {
  const { workspace, policy, before, settings } = run;
  const isResumed =
    source === "resume" && !run.adapter.losesBriefingOnResume && before.briefings.length > 0 && !before.isBriefingOwed;
  try {
    const gathered = gatherThreads(workspace, "reader", catalog);
    // Without an id, a fresh start is all that tells one conversation from the next.
    const conversation = before.journal.id === "" && source !== "compact" ? undefined : before.journal;
    const here = situationOf(gathered, { host: run.host, conversation }, policy);
    const lead = gatherLead(gathered, here, policy, {
      ...(source === "startup" && run.attempt(() => askedFor(gathered))),
      all,
      isCompacted: source === "compact",
      keepsPrompts: settings.keepsPrompts,
      knows: isResumed ? (work) => knows(before, work) : undefined,
    });
    const entry = lead.thread && (lead.thread.closing ?? lead.thread.newest);
    const about = entry && idOfName(entry.name);
    const isKnown =
      about === undefined ||
      entry?.filing.conversation === before.key ||
      [...before.noted, ...before.briefings.map((briefing) => briefing.about)].includes(about);
    if (isResumed && isKnown) {
      const news = resumeText(changedSince(run), lead.notices, lead.works.length > 0);
      return { text: (budget) => lead.text(budget - byteLength(news)) + news, about, works: lead.works };
    }
    const material = gatherMaterial(gathered, here, lead.thread, policy);
    return { text: (budget) => composeWithLead(material, lead, budget).briefing, about, works: lead.works };
  } catch (error) {
    if (!isGitTimeout(error)) throw error;
    run.attempt(() => {
      throw error;
    });
    return briefWithoutGit(run, catalog, all, error);
  }
}

/** The work for which `continue --in` started the host. */
function askedFor(gathered: Gathered): Pick<Reader, "thread" | "taking"> {
  const reference = startingWork(gathered.world);
  const taking = findWork(gathered, reference);
  return taking || reference === undefined ? { taking } : { thread: findThread(gathered, reference) };
}

/** It has been briefed since that conversation was last seen. */
function knows({ briefings }: Activity, { seen }: UnrecordedWork): boolean {
  return briefings.some((briefing) => compareMoments(briefing, seen) > 0);
}

function changedSince({ workspace: { checkout }, before }: HookRun): string[] {
  const last = before.looks.at(-1);
  return last ? [...differencesBetween(checkout.git, last.tree, readTreeState(checkout)).keys()] : [];
}

function fitted({ text: textWithin }: HookBriefing, { encode }: HookRun["adapter"]): string {
  for (let budget = DEFAULT_BUDGET; ;) {
    const briefing = textWithin(budget);
    if (!encode) return briefing;
    const { text, bytes } = encode(briefing);
    if (bytes <= DEFAULT_BUDGET || budget === MIN_BUDGET) return text;
    budget = Math.max(MIN_BUDGET, Math.floor((byteLength(briefing) * DEFAULT_BUDGET) / bytes) - 100);
  }
}

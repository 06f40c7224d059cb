// `continue --from HOST`: makes, from a host's transcript, the journal that its hooks would have kept.
import { join, relative } from "node:path";
import { foldJournal } from "../activity/fold";
import type { Journal, JournalEvent, Moment } from "../activity/journal";
import { keepsOf, trimmed, withoutForbidden } from "../activity/trim";
import type { UnrecordedWork } from "../activity/work";
import { HOST_TITLES, type Host } from "../base/conversation";
import { Failure } from "../base/failure";
import { MINUTE } from "../base/time";
import { cleanTreeState } from "../base/tree-state";
import type { World } from "../base/world";
import { changesBetween } from "../drift/turn-changes";
import type { Checkout } from "../git/checkout";
import { headEvents } from "../git/reflog";
import { switchedOff } from "../git/settings";
import { findPlace } from "../git/worktrees";
import type { HostHappening } from "../hosts/event";
import { conversationOfEnvironment } from "../hosts/list";
import type { Policy } from "../policy/policy";
import { ACTIVITY_LIFETIME } from "../store/activity-files";
import { readJournal, rewriteJournal, worktreeKey } from "../store/journals";
import { realPath } from "../store/layout";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { lookingOnce, openWorkspace, type Workspace } from "../store/workspace";
import { modifiedAt } from "../system/files";
import { gatherThreads, type Gathered } from "./threads/gather";
import { findUnrecordedWork, ownWords, recentActivities, saidWork } from "./unrecorded/find";
import { boundedId, happeningsOf } from "./unrecorded/keep";
import { readCode } from "./unrecorded/look";

export interface TranscriptWork {
  work: UnrecordedWork;
  /** Its id finds it again. */
  isKept: boolean;
}

/** The work of the newest conversation in this worktree, other than the caller's own. */
export async function workInTranscript(world: World, host: Host): Promise<TranscriptWork> {
  const workspace = lookingOnce(openWorkspace(world));
  const history = await readHistory(workspace, host);
  return workOfHistory(gatherThreads(workspace), await loadPolicyOrDefaults(workspace.store), host, history);
}

interface History {
  id: string;
  cwd: string;
  events: { at: number; event: HostHappening }[];
}

async function readHistory({ world, checkout }: Workspace, host: Host): Promise<History> {
  const { findTranscripts, readTranscript } = await import("../hosts/transcripts");
  const own = conversationOfEnvironment(world.env)?.id;
  // A folder below the root may be another worktree's, or may be gone.
  const isHere = (cwd: string): boolean =>
    !/^\.\.|^\w:/.test(relative(checkout.root, cwd)) && (findPlace(cwd)?.root ?? checkout.root) === checkout.root;
  for (const file of findTranscripts(checkout.root, world.env, [host]).filter(({ id }) => id !== own)) {
    try {
      const { turns } = readTranscript(file, world.env);
      const cwd = turns.flatMap(({ folders }) => folders).findLast((folder) => isHere(realPath(folder) ?? folder));
      if (cwd === undefined) continue;
      const events = turns.flatMap(({ at, endedAt, prompts, edited, commands, reply, ending }): History["events"] => [
        ...prompts.map(({ text }) => ({ at, event: { kind: "prompt" as const, text } })),
        { at: endedAt, event: { kind: "tool", edited } },
        { at: endedAt, event: { kind: "tool", edited: [], isShell: commands.length > 0 } },
        { at: endedAt, event: ending ? { kind: "stop", why: ending, message: reply } : { kind: "none" } },
      ]);
      return { id: file.id, cwd, events };
    } catch (error) {
      world.warn(`${file.path} was passed over: ${String(error)}`);
    }
  }
  throw new Failure("not_found", `${HOST_TITLES[host]} has no transcript of this worktree`, {
    hint: "run this in the worktree where it worked; `majordomus continue` gives what notes and hooks have kept",
  });
}

function workOfHistory(gathered: Gathered, policy: Policy, host: Host, history: History): TranscriptWork {
  const { world, store, checkout } = gathered;
  const now = { at: world.now(), clock: Date.now() };
  const name = { host, id: boundedId(history.id), worktree: worktreeKey(checkout) };
  const hooked = foldJournal(readJournal(store, name), now);
  const isHooked = hooked.settings !== undefined;
  const journal: Journal = { ...name, root: checkout.root, events: eventsOf(checkout, history) };
  // The hooks saw more than a transcript tells, if they were there from its first words.
  const read = foldJournal(journal, now);
  const own = isHooked && hooked.prompts[0]?.text === read.prompts[0]?.text ? hooked : read;

  const off = switchedOff(checkout.git, ["hooks", "prompts"]);
  const keeps = keepsOf(policy, off);
  if (!keeps.keepsPrompts)
    world.warn("the user's words are left out, as the policy or `git config majordomus.prompts` asks");
  const events = trimmed(withoutForbidden(journal.events, keeps), now.at - ACTIVITY_LIFETIME);
  const isStored = !isHooked && !off.includes("hooks") && now.at - own.seen.at < ACTIVITY_LIFETIME;
  if (isStored) rewriteJournal(store, { ...journal, events });

  const others = recentActivities(gathered).filter(
    (each) => each.key !== own.key || each.journal.worktree !== name.worktree,
  );
  const all = [own, ...others];
  const found = findUnrecordedWork(gathered, checkout.branch, all).find(({ conversations }) =>
    conversations.includes(own.key),
  );
  return {
    // What was asked matters also when no file has changed yet, or a note covers all that did.
    work: found ?? saidWork(own, ownWords(gathered, own, all), checkout),
    isKept: found?.status === "open" && (isStored || own === hooked),
  };
}

function eventsOf(checkout: Checkout, { events: past, cwd }: History): JournalEvent[] {
  const momentOf = (at: number): Moment => ({ at, clock: at });
  const events = past.flatMap(({ at, event }) =>
    happeningsOf(event, checkout.root, cwd).map((happening) => ({ ...happening, ...momentOf(at) })),
  );
  const [began, ended] = [(events[0]?.at ?? 0) - 1, (events.at(-1)?.at ?? 0) + 1];
  const calls = events.filter((event) => event.kind === "tool");
  const named = new Set(calls.flatMap(({ paths }) => paths));
  // A shell command names no file, so the time of an uncommitted one is the only sign.
  const hasRunShell = calls.some(({ paths }) => paths.length === 0);
  const isOfItsTime = (path: string): boolean => {
    const time = modifiedAt(join(checkout.root, path)) ?? ended;
    return time >= began && time <= ended + MINUTE;
  };
  const code = readCode(checkout);
  const head = headEvents(checkout).findLast(({ time }) => time <= began)?.commit ?? checkout.head;
  const changes = changesBetween(checkout, { branch: code.branch, tree: cleanTreeState(head) }, code).filter(
    ({ path, isCommitted }) => named.has(path) || (hasRunShell && !isCommitted && isOfItsTime(path)),
  );
  return [
    ...events,
    { kind: "turn", since: momentOf(began), changes, isLoose: true, ...momentOf(ended) },
    { kind: "code", ...code, ...momentOf(ended) },
  ];
}

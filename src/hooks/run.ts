// What every hook does around its own work.
import type { Caller, Conversation, HookEvent, Host } from "../base/conversation";
import { asFailure, type Failure } from "../base/failure";
import { shorten } from "../base/text";
import type { World } from "../base/world";
import { findWorktree, worktreeKey } from "../git/worktrees";
import type { HostEvent } from "../hosts/event";
import type { HookAdapter } from "../hosts/hook-adapter";
import { maskLikelySecrets } from "../secrets/likely";
import { logHookRun, markPromptsTold, PROMPTS_ARE_KEPT } from "../store/hook-runs";
import { appendToJournal, readJournal, type Entry, type Journal } from "../store/journal";
import { keepsOf } from "../store/policy-file";
import { locateStore, openWorkspace, type Workspace } from "../store/workspace";
import { upgradeIfDue } from "../work/read";
import { sweepIfDue } from "../work/turn-changes";
import { lastEvent } from "../work/turns";

/** One call of a hook. */
export interface HookCall {
  /** Its `cwd` is the payload's. */
  world: World;
  verb: HookEvent;
  host: Host;
  adapter: HookAdapter;
  event: HostEvent;
  /** What has gone wrong with this call already. */
  fault: Failure | undefined;
  /** A script reads the answer. */
  isUnattended: () => boolean;
}

export interface HookAnswer {
  /** For the model, along with whatever it does next. */
  context?: string;
  /** For the model, which gets one more turn for it. */
  reminder?: string;
  forUser?: string;
  /** For the user: why the prompt is not to reach the model. */
  refusal?: string;
  /** The conversation lacks its briefing, and this hook can give it. */
  isBriefingOwed?: boolean;
}

export interface RunningHook extends HookCall {
  workspace: Workspace;
  caller: Caller;
  journal: Journal;
  append: (...entries: Entry[]) => void;
  /** Runs a step that the agent can do without. If it throws, the run is logged as failed, and goes on. */
  attempt: <T>(step: () => T) => T | undefined;
  /** The first is logged as the run's. */
  failures: Failure[];
}

/** Leaves time, within the 5 s that we promise, to word what there is. */
export const DEADLINE_MS = 4300;
const MAX_FAILURE_BYTES = 300;
export const MAX_PATH_LENGTH = 1024;

export function conversationOf({ host, event }: HookCall): Conversation {
  return { host, id: event.conversation ?? "" };
}

/** For a hook that runs git. Never throws, and does nothing outside a worktree or where hooks are off. */
export async function runHook(
  call: HookCall,
  work: (hook: RunningHook) => HookAnswer | Promise<HookAnswer>,
): Promise<HookAnswer> {
  const { world, event, host } = call;
  const worktree = findWorktree(world.cwd);
  if (!worktree) return {};
  const failures = call.fault ? [call.fault] : [];
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      failures.push(asFailure(error));
      return undefined;
    }
  };
  let isLogged = true;
  try {
    const workspace = openWorkspace({ ...world, deadline: world.startedAt + DEADLINE_MS });
    const { checkout, store } = workspace;
    const isOn = keepsOf(workspace).hooks;
    if (isOn) await upgradeIfDue(workspace);
    const journal = readJournal(store, conversationOf(call), worktreeKey(checkout));
    const append = (...entries: Entry[]): void => appendToJournal(store, journal, world.now(), entries);
    if (!(isLogged = isOn)) {
      // The tool hook runs no git, and learns it from this.
      if (journal.events.length > 0 && journal.events.at(-1)?.kind !== "off") attempt(() => append({ kind: "off" }));
      return {};
    }
    const known = lastEvent(journal, "conversation");
    const transcript = (event.transcript?.length ?? Infinity) <= MAX_PATH_LENGTH ? event.transcript : known?.transcript;
    if (!known?.isHooked || known.transcript !== transcript || journal.events.at(-1)?.kind === "off") {
      const isScripted = call.isUnattended() || undefined;
      attempt(() => append({ kind: "conversation", transcript, isHooked: true, isScripted }));
    }
    const caller = { host, conversation: journal.conversation };
    const answer = await work({ ...call, workspace, caller, journal, append, attempt, failures });
    await sweepIfDue(workspace);
    return answer;
  } catch (error) {
    failures.unshift(asFailure(error));
    isLogged = failures[0]?.code !== "not_a_worktree";
    return {};
  } finally {
    if (isLogged) logRun(call, failures[0], worktree);
  }
}

/** Leaves word for `doctor`, and of a failure for the next briefing. Never throws, and does nothing outside a repository. */
export function logRun(
  { world, host, verb }: { world: World; host: string; verb: string },
  failed: Failure | undefined,
  worktree = findWorktree(world.cwd),
): void {
  if (!worktree) return;
  const at = world.now();
  const failure = failed && {
    at,
    message: shorten(maskLikelySecrets(failed.message), MAX_FAILURE_BYTES),
    hint: failed.hint,
    is_told: false,
    is_latest: true,
  };
  try {
    // What failed may be the worktree's own store. One that is rooted in the git directory has the same vault.
    logHookRun(locateStore(worktree.commonDir, worktree.commonDir, world.warn), { host, event: verb, at, failure });
  } catch {
    // The git directory cannot be written, and the host must hear nothing.
  }
}

/** Only by a note or `continue` does a conversation come into a thread that is not just its own turns. */
export function mayShareThread(journal: Journal): boolean {
  return lastEvent(journal, "noted", "joined") !== undefined;
}

/** Whether the host has lost, or never heard, a briefing since the last one that it was given. */
export function isBriefingOwed({ events }: Journal): boolean {
  const last = events.findLast((event) => event.kind === "briefed" || ("isOwed" in event && event.isOwed));
  return last !== undefined && last.kind !== "briefed";
}

/** For a compaction that no hook announced, and which the conversation has not been briefed after. */
export function unannouncedCompaction({ compaction }: HostEvent, journal: Journal): Entry[] {
  const known = lastEvent(journal, "briefed", "compact") ?? journal.events[0];
  return compaction && known && compaction.clock > known.clock ? [{ kind: "compact", isOwed: true }] : [];
}

/** Once in a repository, unless `setup` has: at the first prompt that is kept. */
export function tellOfPrompts({ workspace, event, adapter, isUnattended }: RunningHook): string | undefined {
  if (!keepsOf(workspace).prompts || !adapter.tellUser || event.isUnheard || isUnattended()) return undefined;
  return markPromptsTold(workspace.store) ? `Majordomus: ${PROMPTS_ARE_KEPT}` : undefined;
}

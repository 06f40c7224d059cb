import type { Activity } from "../activity/fold";
import { callerKey, type Caller, type Host } from "../base/conversation";
import { MINUTE } from "../base/time";
import type { World } from "../base/world";
import { findPlace } from "../git/worktrees";
import { conversationOfEnvironment, hostOfEnvironment } from "../hosts/list";
import { keyPrefix, readActivities, worktreeKey } from "../store/journals";
import { locateStore, type Store } from "../store/layout";
import type { Workspace } from "../store/workspace";

/** A turn that was never seen to end is taken to be over after this much silence. */
const SILENCE = 30 * MINUTE;

/** `told` is what a hook's payload or an MCP request says, which outranks the environment. */
export function identifyCaller({ world, checkout, store }: Workspace, told?: Caller): Caller {
  const given = told ?? { host: hostOfEnvironment(world.env), conversation: conversationOfEnvironment(world.env) };
  const host = given.conversation?.host ?? given.host;
  if (!host) return given;
  const isHere = ({ journal }: Activity): boolean => journal.worktree === worktreeKey(checkout);
  const key = callerKey(given);
  const known = given.conversation
    ? activities(store, keyPrefix(given.conversation)).filter((each) => each.key === key)
    : [];
  // The shell of a Copilot sub-agent has an id that no hook is ever given.
  const isNamed = given.conversation && (known.length > 0 || host !== "copilot");
  const inTurn = isNamed
    ? []
    : activities(store, `${host}-`, world.now() - SILENCE).filter(
        (each) => isHere(each) && isAtWork(each, world.now()),
      );
  if (inTurn.length > 1) return { host, isOneOfSeveral: true };
  const own = [...known, ...inTurn];
  const id = inTurn[0]?.journal.id || given.conversation?.id;
  return {
    ...given,
    host,
    conversation: id ? { host, id } : undefined,
    beganAt: own.length > 0 ? Math.min(...own.map(({ began }) => began.at)) : undefined,
    briefedOn: own.find(isHere)?.briefings.at(-1)?.about,
  };
}

/** Of journals that come the last seen first. A conversation that moved to another worktree ends its turn only there. */
export function thoseAtWork(all: readonly Activity[], now: number): Activity[] {
  return all.filter(
    (each) =>
      isAtWork(each, now) && (each.ending ?? "done") === "done" && all.find(({ key }) => key === each.key) === each,
  );
}

function isAtWork({ atWork, seen }: Activity, now: number): boolean {
  return atWork !== "no" && now - seen.at <= SILENCE;
}

/** Whether the conversation of this key is in a turn that a hook has seen go on since the caller began. */
export function worksBeside(
  { world, store }: Workspace,
  { beganAt = Infinity }: Caller,
  key: string | undefined,
): boolean {
  const recent = key === undefined ? [] : activities(store, "", world.now() - SILENCE);
  return thoseAtWork(recent, world.now()).some((each) => each.key === key && each.seen.at > beganAt);
}

/** Whose hook was told of this MCP call, and the worktree that it is in, which the server need not be. */
export function findCall(world: World, host: Host, callId: string): { caller: Caller; cwd?: string } | undefined {
  const place = findPlace(world.cwd);
  const store = place && locateStore(place.commonDir, place.commonDir, world.warn);
  for (const { journal } of store ? activities(store, `${host}-`, world.now() - SILENCE) : []) {
    const call = journal.events.filter((event) => event.kind === "call").findLast(({ id }) => id === callId);
    if (call) return { caller: { host, conversation: { host, id: journal.id } }, cwd: call.cwd };
  }
  return undefined;
}

/** A note is never refused because the journals cannot be read. */
function activities(store: Store, prefix: string, since?: number): Activity[] {
  try {
    return readActivities(store, { prefix, since });
  } catch {
    return [];
  }
}

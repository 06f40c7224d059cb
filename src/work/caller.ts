// Who runs a command, and in which repository its work lies. Agents are also started in a folder that holds several
// repositories, and their shells wander into nested ones.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Caller, Conversation, Host } from "../base/conversation";
import { errorMessage } from "../base/failure";
import { HOUR } from "../base/time";
import type { World } from "../base/world";
import { findWorktree, worktreeKey } from "../git/worktrees";
import { conversationOfEnvironment, hostOfEnvironment } from "../hosts/list";
import { readJournal, readJournals } from "../store/journal";
import { locateStore, openWorkspace, type Workspace } from "../store/workspace";
import { listFolder } from "../system/files";
import { ownThread } from "./choose";
import { readWork, readWorkAsStored, type Work } from "./read";
import { hasNoteOrChange } from "./thread";
import { runningJournals } from "./turns";
import { readBranchView } from "./view";

/** `told` is what a hook's payload or an MCP request says, which outranks the environment. */
export function identifyCaller({ world, checkout, store }: Workspace, told?: Caller): Caller {
  const given = told ?? { host: hostOfEnvironment(world.env), conversation: conversationOfEnvironment(world.env) };
  const host = given.conversation?.host ?? given.host;
  if (!host) return given;
  // The shell of a Copilot sub-agent has an id that no hook is ever given.
  const isKnown = (conversation: Conversation): boolean =>
    host !== "copilot" || readJournal(store, conversation, "").events.length > 0;
  if (given.conversation && isKnown(given.conversation)) return { host, conversation: given.conversation };
  const inTurn = runningJournals(store, host, worktreeKey(checkout), world.now());
  return inTurn.length > 1
    ? { host, isOneOfSeveral: true }
    : { host, conversation: inTurn[0]?.conversation ?? given.conversation };
}

/** The threads as the caller finds them. With `mayMove`, in the repository where its own work is: see `atOwnThread`. */
export function openWork(world: World, told?: Caller, mayMove = false): Promise<Work> {
  const workspace = openWorkspace(mayMove ? atOwnThread(world, told) : world);
  return readWork(workspace, { caller: identifyCaller(workspace, told) });
}

/** The conversation that made an MCP call, and its folder, as its hook noted them. The server knows neither. */
export function findCall(world: World, host: Host, callId: string): { caller: Caller; cwd?: string } | undefined {
  const worktree = findWorktree(world.cwd);
  const store = worktree && locateStore(worktree.commonDir, worktree.commonDir, world.warn);
  for (const { events, conversation } of store
    ? readJournals(store, { prefix: `${host}-`, since: Date.now() - HOUR })
    : []) {
    const call = events.filter((event) => event.kind === "call").findLast(({ id }) => id === callId);
    if (call) return { caller: { host, conversation }, cwd: call.cwd };
  }
  return undefined;
}

/** For a folder in no repository: the worktrees one level down in which Majordomus has been used. */
export function worktreesBelow({ cwd }: World): { root: string; commonDir: string }[] {
  if (findWorktree(cwd)) return [];
  const folders = listFolder(cwd)
    .sort()
    .map((name) => join(cwd, name));
  return folders
    .flatMap((folder) => (existsSync(join(folder, ".git")) ? (findWorktree(folder) ?? []) : []))
    .filter(isUsed);
}

/** Moves to the repository around this one, or one level down, when the conversation's own thread is only there. */
export function atOwnThread(world: World, told?: Caller): World {
  if (world.isPlaceNamed || !(told ? told.conversation : conversationOfEnvironment(world.env))) return world;
  const inner = findWorktree(world.cwd);
  const outer = inner && findWorktree(dirname(inner.root));
  const others = inner
    ? [outer ?? []].flat().filter((each) => each.commonDir !== inner.commonDir && isUsed(each))
    : worktreesBelow(world);
  const hasOwnThread = (cwd: string): boolean => {
    try {
      const workspace = openWorkspace({ ...world, cwd, warn: () => undefined });
      const caller = identifyCaller(workspace, told);
      const own = caller.conversation && ownThread(readBranchView(readWorkAsStored(workspace, { caller })));
      return own !== undefined && hasNoteOrChange(own);
    } catch {
      // Another repository's faults are not this command's.
      return false;
    }
  };
  const [home, second] = others.filter(({ root }) => hasOwnThread(root));
  if (!home || second || (inner && hasOwnThread(world.cwd))) return world;
  world.warn(`going on with your own work, which is in ${home.root}; --repo names another repository`);
  return { ...world, cwd: home.root };
}

/** What `read` makes of each repository one level down. One that cannot be read is left out with a warning. */
export async function inEachBelow<T>(
  world: World,
  read: (there: World) => Promise<T>,
): Promise<{ root: string; result: T }[]> {
  const results = new Map<string, { root: string; result: T }>();
  for (const { root, commonDir } of worktreesBelow(world)) {
    try {
      if (!results.has(commonDir)) results.set(commonDir, { root, result: await read({ ...world, cwd: root }) });
    } catch (error) {
      world.warn(`skipped ${root}: ${errorMessage(error)}`);
    }
  }
  return [...results.values()];
}

function isUsed({ root, commonDir }: { root: string; commonDir: string }): boolean {
  return existsSync(join(commonDir, "majordomus")) || existsSync(join(root, ".ai/local/state"));
}

// Agents are also started in a folder that holds several repositories, and their shells wander into nested ones.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Caller } from "../base/conversation";
import { errorMessage } from "../base/errors";
import type { World } from "../base/world";
import { findPlace } from "../git/worktrees";
import { conversationOfEnvironment } from "../hosts/list";
import { DEFAULT_POLICY } from "../policy/policy";
import { openWorkspace } from "../store/workspace";
import { listFolder } from "../system/files";
import { ownThreadHere } from "../threads/choose";
import { identifyCaller } from "./caller";
import { gatherThreads } from "./threads/gather";
import { situationOf } from "./threads/situation";

/** For a folder in no repository: the worktrees one level down in which Majordomus has been used. */
export function worktreesBelow({ cwd }: World): { root: string; commonDir: string }[] {
  if (findPlace(cwd)) return [];
  const folders = listFolder(cwd)
    .sort()
    .map((name) => join(cwd, name));
  return folders
    .flatMap((folder) => (existsSync(join(folder, ".git")) ? (findPlace(folder) ?? []) : []))
    .filter(isUsed);
}

/** Moves to the repository around this one, or one level down, when the conversation's own thread is only there. */
export function atOwnThread(world: World, told?: Caller): World {
  if (world.isPlaceNamed || !(told ? told.conversation : conversationOfEnvironment(world.env))) return world;
  const place = findPlace(world.cwd);
  const outer = place && findPlace(dirname(place.root));
  const others = place
    ? [outer ?? []].flat().filter((each) => each.commonDir !== place.commonDir && isUsed(each))
    : worktreesBelow(world);
  const hasOwnThread = (cwd: string): boolean => {
    try {
      const workspace = openWorkspace({ ...world, cwd, warn: () => undefined });
      const caller = identifyCaller(workspace, told);
      return Boolean(
        caller.conversation && ownThreadHere(situationOf(gatherThreads(workspace), caller, DEFAULT_POLICY)),
      );
    } catch {
      // Another repository's faults are not this command's.
      return false;
    }
  };
  const [home, second] = others.filter(({ root }) => hasOwnThread(root));
  if (!home || second || (place && hasOwnThread(world.cwd))) return world;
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

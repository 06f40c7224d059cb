import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Failure } from "../base/failure";
import { firstLines } from "../base/text";
import type { World } from "../base/world";
import { readCheckout } from "../git/checkout";
import { readingGit } from "../git/run";
import { findWorktree, leadsTo, worktreeRoots, type Worktree } from "../git/worktrees";
import { openWorkspace, realPath, worktreeStores } from "../store/workspace";

const MAX_NAMED = 10;

/** The worktree that a long-lived server began in, if any. */
export type Start = Worktree | undefined;

export function startOf({ cwd }: World): Start {
  return findWorktree(cwd);
}

/**
 * The world of one call: in the `named` worktree, or else where the server began. Once that is removed, the others
 * can still be named. Only with `anyWillDo` does one stand in unasked, since it is on another branch.
 */
export function inWorktree(world: World, start: Start, named: string | undefined, anyWillDo = false): World {
  let { cwd } = world;
  if (start && !leadsTo(start.root, start.commonDir)) {
    const { root, commonDir } = start;
    const left = existsSync(commonDir)
      ? worktreeRoots(readingGit(commonDir, world.env)).filter((each) => leadsTo(each, commonDir))
      : [];
    if (left[0] === undefined || !(named ?? anyWillDo)) {
      throw new Failure("not_found", `the worktree that this server started in is gone: ${root}`, {
        causes: listed(left),
        hint: left.length > 0 ? "call again with `worktree` set to the one that you work in" : "start the server anew",
      });
    }
    cwd = left[0];
  } else if (start && !existsSync(cwd)) cwd = start.root;
  return { ...world, cwd: named ? ownWorktree({ ...world, cwd }, named) : cwd };
}

/** The root of the worktree that holds `path`, which must be a worktree of the repository that `world` is in. */
function ownWorktree(world: World, path: string): string {
  const workspace = openWorkspace(world);
  const roots = worktreeStores(workspace).map(({ root }) => root);
  const found = placeOf(resolve(world.cwd, path), world);
  // Both are needed: git lists a worktree whose folder is now another repository's, and not a copy of a worktree.
  if (found && roots.includes(found.root) && found.commonDir === realPath(workspace.store.commonDir)) return found.root;
  throw new Failure(found ? "other_repository" : "not_found", `${path} is not in a worktree of this repository`, {
    causes: listed(roots),
    hint: "give the path of one of these",
  });
}

function listed(roots: readonly string[]): string[] {
  return firstLines(
    roots.map((root) => `worktree ${root}`),
    MAX_NAMED,
  );
}

function placeOf(folder: string, { env }: World): { root: string; commonDir: string | undefined } | undefined {
  try {
    const { root, commonDir } = readCheckout(folder, env);
    return { root, commonDir: realPath(commonDir) };
  } catch (error) {
    if (error instanceof Failure && error.code === "not_a_worktree") return undefined;
    throw error;
  }
}

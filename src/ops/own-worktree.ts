import { resolve } from "node:path";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { readCheckout } from "../git/checkout";
import { realPath } from "../store/layout";
import { openWorkspace } from "./workspace";
import { worktreeStores } from "./worktree-stores";

const MAX_NAMED = 10;

/** The root of the worktree that holds `path`, which must be a worktree of the repository that `world` is in. */
export function ownWorktree(world: World, path: string): string {
  const workspace = openWorkspace(world);
  const roots = worktreeStores(workspace).map(({ root }) => root);
  const found = placeOf(resolve(world.cwd, path), world);
  // Both are needed: git lists a worktree whose folder is now another repository's, and not a copy of a worktree.
  if (found && roots.includes(found.root) && found.commonDir === realPath(workspace.store.commonDir)) return found.root;
  const more = roots.length > MAX_NAMED ? [`and ${roots.length - MAX_NAMED} more`] : [];
  throw new Failure(found ? "other_repository" : "not_found", `${path} is not in a worktree of this repository`, {
    causes: [...roots.slice(0, MAX_NAMED).map((root) => `worktree ${root}`), ...more],
    hint: "give the path of one of these",
  });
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

// The open work of each repository in a folder that holds several.
import { relative } from "node:path";
import type { World } from "../base/world";
import { loadPolicyOrDefaults, readKeeps } from "../store/policy-file";
import { openWorkspace } from "../store/workspace";
import { inEachBelow } from "./caller";
import { nameOf } from "./notes";
import { readWork } from "./read";
import { summarise, whereaboutsOf, type Summary } from "./summary";
import { isCutOff, isOpen } from "./thread";
import { readWholeView } from "./view";

/** Newest first, each with its worktree from where the reader stands. `unasked`: a hook reads, so hooks must be on. */
export async function openThreadsBelow(world: World, unasked?: "unasked"): Promise<(Summary & { folder: string })[]> {
  const found = await inEachBelow(world, async (there) => {
    const workspace = openWorkspace(there);
    const keeps = await readKeeps(workspace);
    if (unasked && !keeps.hooks) return [];
    const policy = await loadPolicyOrDefaults(workspace.store);
    const view = readWholeView(await readWork(workspace), policy);
    return view.threads
      .filter((thread) => isOpen(thread) && thread.teammate === undefined)
      .map((thread) => {
        const name = nameOf(view, thread, policy, keeps.prompts && isCutOff(thread));
        return {
          ...summarise(view, thread, name, undefined),
          folder: relative(world.cwd, whereaboutsOf(view, thread)?.worktree ?? there.cwd),
        };
      });
  });
  return found.flatMap(({ result }) => result).sort((left, right) => right.at - left.at);
}

import type { ListedHandover } from "../base/results";
import type { World } from "../base/world";
import { headline, objectiveName } from "../briefing/key-sections";
import { maskLikelySecrets } from "../secrets/likely";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { listIn, type ListOptions } from "./list";
import { openWorkspace } from "./workspace";

/** The list, with the first line of each note's objective, likely secrets masked: enough to choose a record by. */
export async function listObjectives(
  world: World,
  options: ListOptions,
): Promise<(ListedHandover & { objective: string })[]> {
  const workspace = openWorkspace(world);
  const policy = await loadPolicyOrDefaults(workspace.store);
  return listIn(workspace, options, (listed, note) => ({
    ...listed,
    objective: headline(maskLikelySecrets(note), objectiveName(policy), policy),
  }));
}

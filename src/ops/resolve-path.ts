import type { World } from "../base/world";
import type { Wishes } from "../drift/choose";
import { serveRecord } from "../store/record-file";
import { viewBranch } from "./branch-view";
import { openWorkspace } from "./workspace";

export interface ResolveOptions extends Wishes {
  branch?: string;
}

/** Only the path, which needs no policy, git state or drift. */
export function resolvePath(world: World, options: ResolveOptions): string | undefined {
  const workspace = openWorkspace(world);
  const choice = viewBranch(workspace, options.branch).choose(options);
  return choice && serveRecord(workspace.store, choice.record).summary.path;
}

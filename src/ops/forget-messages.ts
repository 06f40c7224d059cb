import type { Catalog } from "../store/catalog";
import { clearMessages } from "../store/sessions";
import { viewBranch } from "./branch-view";
import type { Workspace } from "./workspace";

/** What agents last said on the branches of forgotten records may repeat them. */
export function clearMessagesOf(workspace: Workspace, catalog: Catalog, branches: readonly (string | null)[]): void {
  const doomed = new Set(branches);
  // A record that could not be read may be of any branch, and a branch may have been renamed since its record.
  const isOfThem = (branch: string): boolean =>
    doomed.has(null) || viewBranch(workspace, branch, catalog).lineage.names.some((name) => doomed.has(name));
  clearMessages(workspace.store, ({ branch }) => isOfThem(branch));
}

import type { World } from "../../base/world";
import { loadPolicyOrDefaults } from "../../store/policy-file";
import { openWorkspace } from "../workspace";
import { describePieces } from "./rows";
import type { Board } from "./shapes";
import { surveyWork } from "./survey";

/** Where each piece of work stands, across all worktrees, and the root of the one that asks. */
export async function readBoard(world: World, { all }: { all: boolean }): Promise<{ board: Board; root: string }> {
  const workspace = openWorkspace(world);
  const policy = await loadPolicyOrDefaults(workspace.store);
  const { pieces, worktrees, defaultBranch } = surveyWork(workspace);
  const counts = { open: 0, finished: 0, merged: 0, deleted: 0 };
  for (const { status } of pieces) counts[status]++;
  const listed = pieces.filter(({ status }) => all || status === "open");
  const branches = describePieces(workspace, policy, listed, worktrees).map(([, row]) => row);
  return { board: { branches, counts, default_branch: defaultBranch ?? null }, root: workspace.checkout.root };
}

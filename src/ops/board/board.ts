import type { World } from "../../base/world";
import { loadPolicyOrDefaults } from "../../store/policy-file";
import { openWorkspace } from "../../store/workspace";
import { describeWork } from "./rows";
import type { Board, BoardRow } from "./shapes";
import { surveyWork, type Work } from "./survey";
import { describeUnrecorded } from "./unrecorded";

/** Where each piece of work stands, across all worktrees, and the root of the one that asks. */
export async function readBoard(world: World, { all }: { all: boolean }): Promise<{ board: Board; root: string }> {
  const workspace = openWorkspace(world);
  const policy = await loadPolicyOrDefaults(workspace.store);
  const survey = surveyWork(workspace, policy);
  const { threadWork, laneWork } = survey;
  const listed = [...new Set([...laneWork, ...threadWork])].filter(({ status }) => all || status === "open");
  const described = describeWork(survey, policy, listed);
  const lanes = new Set(laneWork);
  const count = (work: Work[], status: Work["status"]): number => work.filter((each) => each.status === status).length;
  const countsOf = (work: Work[]): Board["counts"] => ({
    ...{ open: count(work, "open"), finished: count(work, "finished") },
    ...{ merged: count(work, "merged"), deleted: count(work, "deleted") },
  });
  const rows = (isWanted: (work: Work) => boolean): BoardRow[] =>
    described.flatMap(([work, row]) => (isWanted(work) ? row : []));
  const board: Board = {
    branches: rows((work) => lanes.has(work)),
    counts: countsOf(laneWork),
    default_branch: survey.defaultBranch ?? null,
    threads: rows(({ thread }) => thread !== undefined),
    thread_counts: { ...countsOf(threadWork), quiet: count(threadWork, "quiet") },
    unrecorded: describeUnrecorded(survey, policy, all),
  };
  return { board, root: workspace.checkout.root };
}

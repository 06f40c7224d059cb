import { relative } from "node:path";
import type { Briefing } from "../base/results";
import type { World } from "../base/world";
import { composeFolderBriefing, type FolderThread } from "../briefing/folder";
import { loadPolicyOrDefaults } from "../store/policy-file";
import { openWorkspace, type Workspace } from "../store/workspace";
import { surveyWork } from "./board/survey";
import { describeUnrecorded } from "./board/unrecorded";
import { inEachBelow } from "./repositories";
import { shortId } from "./threads/find";
import { mentionOf } from "./threads/mentions";

/** For a folder that holds repositories: each one's open threads and unrecorded work. Undefined when there are none. */
export async function briefFolder(
  world: World,
  budget: number,
  counts: (workspace: Workspace) => boolean = () => true,
): Promise<Briefing | undefined> {
  const found = await inEachBelow(world, async (there): Promise<FolderThread[]> => {
    const workspace = openWorkspace(there);
    if (!counts(workspace)) return [];
    const policy = await loadPolicyOrDefaults(workspace.store);
    const survey = surveyWork(workspace, policy);
    const noted = survey.threadWork.flatMap(({ status, thread, branch, worktrees: [out] }) => {
      if (status !== "open" || !thread) return [];
      const folder = relative(world.cwd, out?.root ?? there.cwd);
      return { ...mentionOf(survey, thread.newest, policy), shortId: shortId(thread), branch, folder };
    });
    const unrecorded = describeUnrecorded(survey, policy, false).flatMap(
      ({ id, status, branch, worktree, objective, updated_at }) => {
        if (status === "gone") return [];
        const [folder, createdAt] = [relative(world.cwd, worktree || there.cwd), Date.parse(updated_at)];
        return { id, shortId: id, branch, folder, createdAt, objective: objective ?? "", isUnrecorded: true };
      },
    );
    return [...noted, ...unrecorded];
  });
  const threads = found.flatMap(({ result }) => result).sort((left, right) => right.createdAt - left.createdAt);
  return threads.length > 0 ? composeFolderBriefing(threads, world.now(), budget) : undefined;
}

import { errorMessage } from "../../base/errors";
import { compareText } from "../../base/text";
import type { Notice } from "../../briefing/compose";
import { failedHookNotice, unrecordedWorkNotice } from "../../briefing/notices";
import type { Policy } from "../../policy/policy";
import { ACTIVITY_LIFETIME } from "../../store/activity-files";
import { readHookRuns } from "../../store/hook-runs";
import type { BranchView } from "../branch-view";
import type { Workspace } from "../workspace";
import { findUnrecordedWork, type Reader } from "./unrecorded-work";

/** What the hooks know that belongs in a briefing. A fault here never keeps the note from its reader. */
export function gatherNotices(workspace: Workspace, view: BranchView, policy: Policy, reader: Reader): Notice[] {
  const kinds = [() => workNotices(workspace, view, policy, reader), () => failureNotices(workspace)];
  return kinds.flatMap((gather) => {
    try {
      return gather();
    } catch (error) {
      workspace.world.warn(`skipped what the hooks recorded: ${errorMessage(error)}`);
      return [];
    }
  });
}

function workNotices(workspace: Workspace, view: BranchView, policy: Policy, reader: Reader): Notice[] {
  const found = findUnrecordedWork(workspace, view, reader);
  return found.map((work) => {
    const changes = work.changes.toSorted((left, right) => compareText(left.path, right.path));
    const message = policy.keepLastMessage ? work.message : undefined;
    return unrecordedWorkNotice({ ...work, changes, message }, workspace.world.now(), found.length > 1);
  });
}

function failureNotices({ world, store }: Workspace): Notice[] {
  const now = world.now();
  const [newest, ...others] = readHookRuns(store)
    .flatMap(({ host, event, failure }) => (failure?.is_told === false ? [{ host, event, ...failure }] : []))
    .filter(({ at }) => now - at <= ACTIVITY_LIFETIME)
    .sort((left, right) => right.at - left.at);
  return newest ? [failedHookNotice(newest, others.length, now)] : [];
}

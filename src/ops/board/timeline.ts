import { basename, dirname } from "node:path";
import type { Policy } from "../../policy/policy";
import { openRecord, worktreeOf } from "../../store/catalog";
import { everyRecord } from "../list";
import { objectiveLine } from "../threads/objective";
import type { Workspace } from "../workspace";
import { describeWork } from "./rows";
import type { Timeline, TimelineLane, TimelineRecord } from "./shapes";
import { laneOf, surveyWork } from "./survey";

/** Every record, newest first, each in the lane of its branch. A lane with no row is added when its first record is read. */
export function readTimeline(workspace: Workspace, policy: Policy): Timeline {
  const survey = surveyWork(workspace, policy);
  const described = describeWork(survey, policy, survey.laneWork);
  const lanes = described.map(([{ branch }, row]): TimelineLane => ({ branch, row }));
  const positions = new Map(described.map(([{ lane }], position) => [lane, position]));

  function* records(): Generator<TimelineRecord, void> {
    for (const { among, entry } of everyRecord(survey, undefined)) {
      const opened = openRecord(survey.catalog, entry.name);
      if (!opened) continue;
      const { id, stamp, header, origin, teammate } = opened.record;
      const { branch, isEarlier } = among === survey ? survey.threads.homeOf(entry) : { ...header, isEarlier: false };
      const key = laneOf(branch, worktreeOf(survey.store, header.repository_id, header.worktree));
      const lane = positions.get(key) ?? lanes.push({ branch, row: null }) - 1;
      positions.set(key, lane);
      const note = opened.content.bytes.toString("utf8", opened.content.noteStart);
      // A copy, because a slice of the note would keep all of it in memory.
      const title = Buffer.from(objectiveLine(note, policy)).toString();
      const kind = entry.filing.ends ? "closing" : among !== survey ? "teammate" : isEarlier ? "earlier" : "note";
      const from = teammate === undefined ? origin : `${origin} ${teammate}`;
      yield {
        id,
        lane,
        stamp,
        kind,
        title,
        origin: from,
        header: { ...header, thread: among.threads.idOf(entry) },
        note,
      };
    }
  }

  return { project: projectName(workspace.store.commonDir), now: workspace.world.now(), lanes, records: records() };
}

function projectName(commonDir: string): string {
  const name = basename(commonDir);
  return name.startsWith(".") ? basename(dirname(commonDir)) : name.replace(/\.git$/, "");
}

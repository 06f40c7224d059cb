import { basename, dirname } from "node:path";
import { shorten } from "../../base/text";
import { headline, objectiveName } from "../../briefing/key-sections";
import type { Policy } from "../../policy/policy";
import { isClosing, type StoredRecord } from "../../record/stored";
import { allRecords } from "../../store/catalog";
import type { Workspace } from "../workspace";
import { describePieces } from "./rows";
import type { Timeline, TimelineLane, TimelineRecord } from "./shapes";
import { surveyWork } from "./survey";

const MAX_TITLE_BYTES = 200;

/** Every record, each in the lane of its branch. A lane with no row is added when its first record is read. */
export function readTimeline(workspace: Workspace, policy: Policy): Timeline {
  const survey = surveyWork(workspace);
  const described = describePieces(workspace, policy, survey.pieces, survey.worktrees);
  const lanes = described.map(([{ branch }, row]): TimelineLane => ({ branch, row }));
  const positions = new Map(described.map(([{ lane }], position) => [lane, position]));

  const kindOf = (record: StoredRecord, lane: string): TimelineRecord["kind"] => {
    if (isClosing(record)) return "closing";
    if (record.origin === "teammate") return "teammate";
    return survey.lineages.get(lane)?.kinship(record) === "earlier" ? "earlier" : "note";
  };
  function* records(): Generator<TimelineRecord, void> {
    for (const key of survey.lanes.keys) {
      for (const { record, content } of allRecords(survey.lanes.catalogOf([key]))) {
        const { id, stamp, header, origin, teammate } = record;
        const home = survey.renamedTo(record) ?? key;
        const lane = positions.get(home) ?? lanes.push({ branch: header.branch, row: null }) - 1;
        positions.set(home, lane);
        const note = content.bytes.toString("utf8", content.noteStart);
        // A copy, because a slice of the note would keep all of it in memory.
        const title = Buffer.from(shorten(headline(note, objectiveName(policy), policy), MAX_TITLE_BYTES)).toString();
        const from = teammate === undefined ? origin : `${origin} ${teammate}`;
        yield { id, lane, stamp, kind: kindOf(record, home), title, origin: from, header, note };
      }
    }
  }
  return { project: projectName(workspace.store.commonDir), now: workspace.world.now(), lanes, records: records() };
}

function projectName(commonDir: string): string {
  const name = basename(commonDir);
  return name.startsWith(".") ? basename(dirname(commonDir)) : name.replace(/\.git$/, "");
}

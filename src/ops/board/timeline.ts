import { basename, dirname } from "node:path";
import { everyRecord, type Listed } from "../../commands/list";
import type { Policy } from "../../policy/policy";
import { openRecord } from "../../store/catalog";
import { stampOf } from "../../store/record";
import type { Workspace } from "../../store/workspace";
import type { Thread } from "../../threads/group";
import { noteOf, type Gathered } from "../threads/gather";
import { lastingItemsOf } from "../threads/lasting";
import { nameThread, objectiveLine } from "../threads/objective";
import { describeWork } from "./rows";
import type { Timeline, TimelineLane, TimelineRecord } from "./shapes";
import { surveyWork } from "./survey";
import { describeUnrecorded } from "./unrecorded";

/** A lane for each thread. The newest note of each open one comes first, and then every other record, newest first. */
export function readTimeline(workspace: Workspace, policy: Policy): Timeline {
  const survey = surveyWork(workspace, policy);
  const works = new Map(survey.threadWork.map((work) => [work.thread, work]));
  const open = [...new Set([...survey.laneWork, ...survey.threadWork])].filter(({ status }) => status === "open");
  const rows = new Map(describeWork(survey, policy, open));
  const lanes = new Map<Thread, TimelineLane>();

  const laneOf = (among: Gathered, thread: Thread): TimelineLane => {
    const work = works.get(thread);
    const lane = lanes.get(thread) ?? {
      branch: work?.branch ?? thread.branch,
      status: work?.status ?? "not yours",
      objective: nameThread(among, thread, policy).objective,
      message: thread.closing ? objectiveLine(noteOf(among, thread.closing), policy) : "",
      row: work && rows.get(work),
      lasting: thread.closing
        ? []
        : lastingItemsOf(among, thread, policy).map(({ heading, text, note }) => ({ heading, text, id: note })),
    };
    lanes.set(thread, lane);
    return lane;
  };

  const leading = new Set(Array.from(rows.keys(), ({ entry }) => entry).filter((entry) => entry !== undefined));
  const listed: Listed[] = [
    ...Array.from(leading, (entry) => ({ among: survey, entry })),
    ...everyRecord(survey, undefined).filter(({ entry }) => !leading.has(entry)),
  ];
  function* records(): Generator<TimelineRecord, void> {
    for (const { among, entry } of listed) {
      const opened = openRecord(survey.catalog, entry.name);
      if (!opened) continue;
      const { id, header, origin, teammate } = opened.record;
      // Another repository's file that was put in the store is in no thread.
      const alone = {
        id,
        records: [entry],
        newest: entry,
        closing: undefined,
        branch: header.branch,
        isEarlier: false,
      };
      const note = opened.content.bytes.toString("utf8", opened.content.noteStart);
      const kindOfNote = among !== survey ? "teammate" : survey.threads.homeOf(entry).isEarlier ? "earlier" : "note";
      yield {
        id,
        order: Date.parse(stampOf(entry).replace(/^(.{4})(..)(..T..)(..)/, "$1-$2-$3:$4:")),
        note,
        lane: laneOf(among, among.threads.of(entry) ?? alone),
        kind: entry.filing.ends ? "closing" : kindOfNote,
        // A copy, because a slice of the note would keep all of it in memory.
        title: Buffer.from(objectiveLine(note, policy)).toString(),
        origin: teammate === undefined ? origin : `${origin} ${teammate}`,
        header: { ...header, thread: among.threads.idOf(entry) },
      };
    }
  }

  return {
    project: projectName(workspace.store.commonDir),
    root: workspace.checkout.root,
    now: workspace.world.now(),
    tasks: [...rows.values()].filter(({ thread }) => thread === null),
    unrecorded: describeUnrecorded(survey, policy, false),
    records: records(),
    total: listed.length,
  };
}

function projectName(commonDir: string): string {
  const name = basename(commonDir);
  return name.startsWith(".") ? basename(dirname(commonDir)) : name.replace(/\.git$/, "");
}

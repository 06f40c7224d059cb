import { basename, dirname } from "node:path";
import { openRecord } from "../store/catalog";
import type { Workspace } from "../store/workspace";
import { lastingItemsOf, nameOf, noteOf, objectiveLine } from "../work/notes";
import { everyRecord } from "../work/read";
import { isOpen, type Thread } from "../work/thread";
import { boardThreads, readSurvey, rowsOf, taskRows } from "./rows";
import type { Timeline, TimelineLane, TimelineRecord } from "./shapes";

/** A lane for each thread. The newest note of each open one comes first, and then every other record, newest first. */
export async function readTimeline(workspace: Workspace): Promise<Timeline> {
  const survey = await readSurvey(workspace);
  const { view } = survey;
  const { policy } = view;
  const rows = rowsOf(survey, boardThreads(survey).filter(isOpen));
  const lanes = new Map<Thread, TimelineLane>();
  const laneOf = (thread: Thread): TimelineLane => {
    const lane = lanes.get(thread) ?? {
      branch: thread.branch,
      status: thread.teammate === undefined ? (thread.status ?? "open") : "not yours",
      objective: nameOf(view, thread, policy, false),
      message: thread.closing ? objectiveLine(noteOf(view, thread.closing), policy) : "",
      row: rows.get(thread),
      lasting: lastingItemsOf(view, thread, policy).map(({ heading, text, note }) => ({ heading, text, id: note })),
    };
    lanes.set(thread, lane);
    return lane;
  };
  const threads = new Map(view.threads.map((thread) => [`${thread.id} ${thread.teammate ?? ""}`, thread]));
  const listed = [
    ...new Set([...[...rows.keys()].flatMap(({ notes }) => notes.slice(-1)), ...everyRecord(view, undefined)]),
  ];
  function* records(): Generator<TimelineRecord, void> {
    for (const step of listed) {
      const opened = openRecord(view.catalog, step.entry.name);
      const thread = threads.get(`${step.thread} ${step.teammate ?? ""}`);
      if (!opened || !thread) continue;
      const { id, header, origin, teammate } = opened.record;
      const note = opened.content.bytes.toString("utf8", opened.content.noteStart);
      yield {
        id,
        order: step.order,
        note,
        lane: laneOf(thread),
        kind:
          step.kind === "done"
            ? "closing"
            : step.teammate !== undefined
              ? "teammate"
              : step.isEarlier
                ? "earlier"
                : "note",
        // A copy, because a slice of the note would keep all of it in memory.
        title: Buffer.from(objectiveLine(note, policy)).toString(),
        origin: teammate === undefined ? origin : `${origin} ${teammate}`,
        header: { ...header, thread: step.thread },
      };
    }
  }

  return {
    project: projectName(workspace.store.commonDir),
    root: workspace.checkout.root,
    now: workspace.world.now(),
    unnoted: [...[...rows.values()].filter(({ handover }) => !handover), ...taskRows(survey)],
    records: records(),
    total: listed.length,
  };
}

function projectName(commonDir: string): string {
  const name = basename(commonDir);
  return name.startsWith(".") ? basename(dirname(commonDir)) : name.replace(/\.git$/, "");
}

// The lanes of the page in words, and the marks of those that have no record.
import { parseTime } from "../base/time";
import type { BoardRow, TimelineLane, UnrecordedRow } from "../ops/board/shapes";
import type { LaneData, MarkData, RecordData, Remark } from "./page-data";
import { continuing, remarksOf, remarksOfUnrecorded } from "./remarks";

/** A mark, with all that it brings to the page. */
export interface PageEntry extends Omit<MarkData, "lane" | "position"> {
  lane: LaneData;
  /** The time in a record's name, which keeps its order when a clock does not. */
  order: number;
  data: RecordData;
}

const STATE_WORDS = {
  exact: "the branch is still at this note's commit",
  advanced: "the branch has advanced since this note",
  diverged: "the branch has diverged from this note's commit",
  unknown: "git cannot tell how the branch relates to this note",
};
const STATUS_WORDS = {
  finished: "this work is finished",
  merged: "this work was merged",
  deleted: "its branch was deleted, or made anew",
  quiet: "it is stale, and its branch has newer work",
  "not yours": "this is not your own work",
};

export function laneOfThread(
  { branch, status, objective, message, row, lasting }: TimelineLane,
  root: string,
): LaneData {
  const lane = { branch, objective, lasting, isOpen: status === "open", leading: row?.handover?.id };
  if (row) return { ...lane, next: row.next_action ?? "", remarks: [...remarksOf(row, root), standing(row)] };
  return {
    ...lane,
    next: message,
    remarks: status === "open" ? [] : [{ tone: "quiet", badge: status, text: STATUS_WORDS[status] }],
  };
}

export function entryOfTask(row: BoardRow, root: string): PageEntry[] {
  const remarks: Remark[] = [...remarksOf(row, root), { ...standing(row), badge: "no note yet" }];
  const time = parseTime(row.updated_at ?? "") ?? 0;
  return row.tasks.slice(0, 1).map(({ id, task, scope, worktree }) => ({
    ...{ id, kind: "task", title: task, time, order: time },
    lane: { branch: row.branch, objective: task, next: "", isOpen: true, leading: id, remarks, lasting: [] },
    data: { header: { id, scope, worktree }, note: task },
  }));
}

export function entryOfUnrecorded(row: UnrecordedRow, root: string): PageEntry {
  const { id, branch, agent, worktree, files } = row;
  const time = parseTime(row.updated_at) ?? 0;
  const objective = row.objective ?? "Unrecorded work";
  const remarks = [...remarksOfUnrecorded(row, root), standing(row)];
  const parts = {
    "What was asked": row.request,
    "Next on its to-do list": row.next_action,
    "Its last message": row.last_message,
  };
  const note = Object.entries(parts).flatMap(([title, text]) => (text ? `# ${title}\n\n${text}\n` : []));
  return {
    ...{ id, kind: "unrecorded", title: objective, time, order: time },
    lane: {
      branch,
      objective,
      next: row.next_action ?? "",
      isOpen: row.status !== "gone",
      leading: id,
      remarks,
      lasting: [],
    },
    data: { header: { id, agent, branch, worktree, changed_files: files }, note: note.join("\n") },
  };
}

function standing(row: BoardRow | UnrecordedRow): Remark {
  const path = row.worktree;
  const place = {
    checked_out: `checked out in ${path}`,
    bisecting: `being bisected in ${path}`,
    rebasing: `being rebased in ${path}`,
    not_checked_out: "not checked out",
    gone: "its worktree is gone",
    elsewhere: "not checked out here",
  }[row.worktree_state];
  const state = "git_state" in row && row.git_state ? `${STATE_WORDS[row.git_state]}; ` : "";
  return { tone: "quiet", text: state + place, command: continuing(row) };
}

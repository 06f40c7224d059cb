// The lanes of the page in words, and the marks of those that have no record.
import { parseTime } from "../base/time";
import type { LaneData, MarkData, RecordData, Remark } from "./page-data";
import { continuing, remarksOf } from "./remarks";
import type { BoardRow, TimelineLane } from "./shapes";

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
  settled: "all that it changed is committed or discarded",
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

export function entryOfUnnoted(row: BoardRow, root: string): PageEntry {
  const {
    branch,
    agent,
    worktree,
    files,
    tasks: [task],
  } = row;
  const [id, title] = [row.id ?? task?.id ?? "", row.objective ?? task?.task ?? "No note"];
  const remarks: Remark[] = [...remarksOf(row, root), { ...standing(row), badge: "no note yet" }];
  const time = parseTime(row.updated_at ?? "") ?? 0;
  return {
    id,
    kind: row.id === null ? "task" : "unrecorded",
    title,
    time,
    order: time,
    lane: { branch, objective: title, next: "", isOpen: true, leading: id, remarks, lasting: [] },
    data: {
      header: { id, agent: agent ?? undefined, scope: task?.scope, worktree, changed_files: files },
      note: title,
    },
  };
}

function standing(row: BoardRow): Remark {
  const path = row.worktree;
  const place = {
    checked_out: `checked out in ${path}`,
    bisecting: `being bisected in ${path}`,
    rebasing: `being rebased in ${path}`,
    not_checked_out: "not checked out",
    gone: "its worktree is gone",
    elsewhere: "not checked out here",
  }[row.worktree_state];
  const state = row.git_state ? `${STATE_WORDS[row.git_state]}; ` : "";
  return { tone: "quiet", text: state + place, command: continuing(row) };
}

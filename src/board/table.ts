// The board in words, and as the plain table that a pipe gets.
import { safeLine, shorten } from "../base/text";
import { describeAge, parseTime } from "../base/time";
import type { Remark } from "./page-data";
import { continuing, remarksOf, shortPath } from "./remarks";
import type { Board, BoardRow } from "./shapes";

/** All of its text is safe to print. */
export interface TableRow {
  /** One for each of `HEADINGS` but the last. */
  cells: string[];
  next: string;
  isOpen: boolean;
  isStale: boolean;
  /** What else needs attention, in few words. */
  alerts: string[];
  /** What stands under the row: the Objective, and then all else that there is to say. */
  details: Remark[];
}

export const HEADINGS = ["BRANCH", "WORKTREE", "AGE", "GIT STATE", "AGENT", "NEXT ACTION"];
export const GAP = "  ";
const NONE = "-";
const MAX_PLAIN_PADDING = 48;
const MAX_TASK_BYTES = 500;

export function tableRows({ threads }: Board, root: string, now: number): TableRow[] {
  const isOpen = (row: BoardRow): boolean => row.status === "open";
  return threads.map((row) => {
    const time = parseTime(row.updated_at ?? "");
    const age = time === undefined ? NONE : describeAge(time, now).replace(/ ago|.* in the /, "");
    const remarks = remarksOf(row, root);
    const command = isOpen(row) || row.status === "quiet" ? continuing(row) : undefined;
    const objective: Remark[] =
      row.objective || command ? [{ tone: "quiet", text: row.objective || "to go on", command }] : [];
    const isAlert = ({ tone, badge }: Remark): boolean => tone === "alert" || (tone === "warning" && badge !== "stale");
    return {
      cells: [row.branch, worktreeCell(row, root), age, row.git_state ?? NONE, row.agent ?? NONE].map(safeLine),
      next: safeLine(nextCell(row)),
      isOpen: isOpen(row),
      isStale: row.attention.includes("stale"),
      alerts: remarks.filter(isAlert).map(({ badge = "", text }) => safeLine(badge === "overlap" ? text : badge)),
      details: [...objective, ...remarks].map((each) => ({
        ...each,
        text: safeLine(each.text),
        command: each.command && safeLine(each.command),
      })),
    };
  });
}

function worktreeCell({ worktree, worktree_state: state }: BoardRow, root: string): string {
  if (state === "checked_out") return shortPath(worktree, root);
  if (state === "rebasing" || state === "bisecting") return `${shortPath(worktree, root)} (${state})`;
  return { gone: "(gone)", elsewhere: "(elsewhere)", not_checked_out: "(none)" }[state];
}

function nextCell({ status, next_action: next, tasks: [task], handover, objective }: BoardRow): string {
  if (status !== "open") return `(${status}) ${next ?? ""}`.trimEnd();
  return (
    next ??
    (handover
      ? "(turns since its note)"
      : `(no note yet) ${shorten(task?.task ?? objective ?? "", MAX_TASK_BYTES)}`.trimEnd())
  );
}

/** What stands under the table: nothing, or that there is no open work, and what is not listed. */
export function summaryLine({ threads, thread_counts: counts }: Board, isAllListed: boolean): string[] {
  const closed = (["quiet", "settled", "finished", "merged", "deleted"] as const).filter(
    (status) => counts[status] > 0,
  );
  const unlisted = closed.map((status) => `${counts[status]} ${status}`).join(", ");
  return [
    ...(threads.some(({ status }) => status === "open") ? [] : ["No open work."]),
    ...(closed.length > 0 && !isAllListed ? [`Not listed: ${unlisted}. See them: majordomus board --all`] : []),
  ];
}

/** One whole line for each row. */
export function plainTable(rows: readonly TableRow[]): string[] {
  if (rows.length === 0) return [];
  const lines = rows.map(({ cells, next, isStale, alerts }) => {
    const attention = [...(isStale ? ["stale"] : []), ...alerts].join("; ");
    return attention === "" ? [" ", ...cells, next] : ["!", ...cells, `[${attention}] ${next}`];
  });
  const table = [[" ", ...HEADINGS], ...lines];
  const widths = HEADINGS.map((_, column) =>
    table.reduce((width, line) => Math.min(MAX_PLAIN_PADDING, Math.max(width, line[column + 1]?.length ?? 0)), 0),
  );
  return table.map(([mark = "", ...cells]) => {
    const padded = cells.map((cell, column) => (column < cells.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell));
    return `${mark} ${padded.join(GAP)}`;
  });
}

/** A script may read the table line by line, so in a pipe the rows' details follow it, after an empty line. */
export function plainDetails(rows: readonly TableRow[]): string[] {
  const lines = rows.flatMap(({ cells: [branch = ""], details }) =>
    details.map(
      ({ text, command }, at) => `${at === 0 ? `${branch}: ` : "    "}${text}${command ? ` -> ${command}` : ""}`,
    ),
  );
  return lines.length > 0 ? ["", ...lines] : [];
}

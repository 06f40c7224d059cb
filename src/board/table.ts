// The board in words, and as the plain table that a pipe gets.
import { compareText, safeLine, shorten } from "../base/text";
import { describeAge, parseTime } from "../base/time";
import type { Board, BoardRow, UnrecordedRow } from "../ops/board/shapes";
import type { Remark } from "./page-data";
import { continuing, remarksOf, remarksOfUnrecorded, shortPath } from "./remarks";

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

type Row = BoardRow | UnrecordedRow;

export const HEADINGS = ["BRANCH", "WORKTREE", "AGE", "GIT STATE", "AGENT", "NEXT ACTION"];
export const GAP = "  ";
const NONE = "-";
const MAX_PLAIN_PADDING = 48;
const MAX_TASK_BYTES = 500;

export function tableRows({ branches, threads, unrecorded }: Board, root: string, now: number): TableRow[] {
  const rows = [
    ...threads,
    ...branches.filter(({ thread }) => thread === null),
    ...unrecorded.filter(({ status }) => status !== "gone"),
  ];
  const isOpen = (row: Row): boolean => !("handover" in row) || row.status === "open";
  rows.sort(
    (left, right) =>
      Number(isOpen(right)) - Number(isOpen(left)) ||
      compareText(right.updated_at ?? "", left.updated_at ?? "") ||
      compareText(left.branch, right.branch),
  );
  return rows.map((row) => {
    const time = parseTime(row.updated_at ?? "");
    const age = time === undefined ? NONE : describeAge(time, now).replace(/ ago|.* in the /, "");
    const isNoted = "handover" in row;
    const remarks = isNoted ? remarksOf(row, root) : remarksOfUnrecorded(row, root);
    const command = isOpen(row) || row.status === "quiet" ? continuing(row) : undefined;
    const objective: Remark[] =
      row.objective || command ? [{ tone: "quiet", text: row.objective || "to go on", command }] : [];
    const isAlert = ({ tone, badge }: Remark): boolean => tone === "alert" || (tone === "warning" && badge !== "stale");
    return {
      cells: [
        row.branch,
        worktreeCell(row, root),
        age,
        (isNoted ? row.git_state : null) ?? NONE,
        row.agent ?? NONE,
      ].map(safeLine),
      next: safeLine(isNoted ? nextCell(row) : `(no note) ${row.next_action ?? row.objective ?? ""}`.trimEnd()),
      isOpen: isOpen(row),
      isStale: isNoted && row.attention.includes("stale"),
      alerts: remarks.filter(isAlert).map(({ badge = "", text }) => safeLine(badge === "overlap" ? text : badge)),
      details: [...objective, ...remarks].map((each) => ({
        ...each,
        text: safeLine(each.text),
        command: each.command && safeLine(each.command),
      })),
    };
  });
}

function worktreeCell({ worktree, worktree_state: state }: Row, root: string): string {
  if (state === "checked_out") return shortPath(worktree, root);
  if (state === "rebasing" || state === "bisecting") return `${shortPath(worktree, root)} (${state})`;
  return { gone: "(gone)", elsewhere: "(elsewhere)", not_checked_out: "(none)" }[state];
}

function nextCell({ status, next_action: next, tasks: [task], handover }: BoardRow): string {
  if (status !== "open") return `(${status}) ${next ?? ""}`.trimEnd();
  return handover || !task ? (next ?? NONE) : `(no note yet) ${shorten(task.task, MAX_TASK_BYTES)}`;
}

/** Unrecorded work whose changes went away has ended, and leaves one line. */
export function goneLines({ unrecorded }: Board, root: string): string[] {
  return unrecorded
    .filter(({ status }) => status === "gone")
    .flatMap((row) =>
      remarksOfUnrecorded(row, root).map(({ text, command }) =>
        safeLine(`On ${row.branch}, unrecorded ${text}${command ? ` -> ${command}` : ""}`),
      ),
    );
}

/** What stands under the table: nothing, or that there is no open work, and what is not listed. */
export function summaryLine(
  { counts: { open }, thread_counts: counts, unrecorded }: Board,
  isAllListed: boolean,
): string[] {
  const closed = (["quiet", "finished", "merged", "deleted"] as const).filter((status) => counts[status] > 0);
  const unlisted = closed.map((status) => `${counts[status]} ${status}`).join(", ");
  return [
    ...(open === 0 && unrecorded.every(({ status }) => status === "gone" || status === "committed")
      ? ["No open work."]
      : []),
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

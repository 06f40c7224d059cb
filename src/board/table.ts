// The board in words, and as the plain table that a pipe gets.
import { relative } from "node:path";
import { compareText, safeLine, shorten } from "../base/text";
import { describeAge, parseTime } from "../base/time";
import type { Board, BoardRow } from "../ops/board/shapes";

/** All of its text is safe to print. */
export interface TableRow {
  /** One for each of `HEADINGS` but the last. */
  cells: string[];
  next: string;
  isOpen: boolean;
  isStale: boolean;
  /** What else needs attention. */
  alerts: string[];
}

export const HEADINGS = ["BRANCH", "WORKTREE", "AGE", "GIT STATE", "AGENT", "NEXT ACTION"];
export const GAP = "  ";
const NONE = "-";
const MAX_PLAIN_PADDING = 48;
const MAX_NAMES = 3;
const MAX_TASK_BYTES = 500;

export function tableRows({ branches, threads }: Board, root: string, now: number): TableRow[] {
  const rows = [...threads, ...branches.filter(({ thread }) => thread === null)];
  const isOpen = ({ status }: BoardRow): number => Number(status === "open");
  rows.sort(
    (left, right) =>
      isOpen(right) - isOpen(left) ||
      compareText(right.updated_at ?? "", left.updated_at ?? "") ||
      compareText(left.branch, right.branch),
  );
  return rows.map((row) => {
    const time = parseTime(row.updated_at ?? "");
    const age =
      time === undefined
        ? NONE
        : describeAge(time, now)
            .replace(" ago", "")
            .replace(/.* in the /, "");
    return {
      cells: [row.branch, worktreeCell(row, root), age, row.git_state ?? NONE, row.agent ?? NONE].map(safeLine),
      next: safeLine(nextCell(row)),
      isOpen: row.status === "open",
      isStale: row.attention.includes("stale"),
      alerts: alertsOf(row, root).map(safeLine),
    };
  });
}

function worktreeCell({ worktree, worktree_state: state }: BoardRow, root: string): string {
  if (state === "checked_out") return shortPath(worktree, root);
  if (state === "rebasing" || state === "bisecting") return `${shortPath(worktree, root)} (${state})`;
  return { gone: "(gone)", elsewhere: "(elsewhere)", not_checked_out: "(none)" }[state];
}

function shortPath(path: string, root: string): string {
  const near = relative(root, path) || ".";
  return near.length <= path.length ? near : path;
}

function nextCell({ status, next_action: next, tasks: [task], handover }: BoardRow): string {
  if (status !== "open") return `(${status}) ${next ?? ""}`.trimEnd();
  return handover || !task ? (next ?? NONE) : `(no note yet) ${shorten(task.task, MAX_TASK_BYTES)}`;
}

function alertsOf({ attention, tasks }: BoardRow, root: string): string[] {
  const overlaps = tasks.flatMap((task) => task.overlaps);
  const others = overlaps.map(({ branch, worktree }) => (branch === "DETACHED" ? shortPath(worktree, root) : branch));
  const paths = [...new Set(overlaps.flatMap((overlap) => overlap.paths))];
  return [
    ...(attention.includes("work_missing") ? ["work missing"] : []),
    ...(overlaps.length > 0 ? [`scope overlaps ${firstFew(others)} in ${firstFew(paths)}`] : []),
  ];
}

function firstFew(names: readonly string[]): string {
  const more = names.length - MAX_NAMES;
  return names.slice(0, MAX_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** What stands under the table: nothing, or that there is no open work, and what is not listed. */
export function summaryLine({ counts: { open }, thread_counts: counts }: Board, isAllListed: boolean): string[] {
  const closed = (["quiet", "finished", "merged", "deleted"] as const).filter((status) => counts[status] > 0);
  const unlisted = closed.map((status) => `${counts[status]} ${status}`).join(", ");
  return [
    ...(open === 0 ? ["No open work."] : []),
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

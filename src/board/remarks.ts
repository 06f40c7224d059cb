// What there is to say about a piece of work. The table and the page say the same.
import type { BoardRow } from "../ops/board/shapes";

export interface Remark {
  tone: "alert" | "warning" | "active" | "quiet";
  text: string;
  /** A word or two that stand for it where room is short. */
  badge?: string;
  /** What deals with it. */
  command?: string;
}

export function remarksOf(row: BoardRow): Remark[] {
  if (row.status !== "open") return [{ tone: "quiet", badge: row.status, text: row.status }];
  const remarks: Remark[] = [];
  if (row.attention.includes("work_missing"))
    remarks.push({ tone: "alert", badge: "work missing", text: "work missing" });
  for (const { branch, paths } of row.tasks.flatMap(({ overlaps }) => overlaps))
    remarks.push({ tone: "alert", badge: "overlap", text: `scope overlaps ${branch} in ${paths.join(", ")}` });
  if (row.attention.includes("stale")) remarks.push({ tone: "warning", badge: "stale", text: "stale" });
  for (const { task } of row.tasks) remarks.push({ tone: "active", badge: "task", text: `task: ${task}` });
  return remarks;
}

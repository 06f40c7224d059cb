import type { BoardRow } from "../../ops/board/shapes";

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function moment(time: number): string {
  return MOMENT.format(time);
}

export function amount(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

export interface Badge {
  text: string;
  tone: "alert" | "warning" | "quiet";
}

export function badgesOf(row: BoardRow | null): Badge[] {
  if (!row) return [{ text: "not yours", tone: "quiet" }];
  if (row.status !== "open") return [{ text: row.status, tone: "quiet" }];
  const badges: Badge[] = [];
  if (row.attention.includes("work_missing")) badges.push({ text: "work missing", tone: "alert" });
  if (row.attention.includes("scope_overlap")) badges.push({ text: "overlap", tone: "alert" });
  if (row.attention.includes("stale")) badges.push({ text: "stale", tone: "warning" });
  return badges;
}

export function whereabouts({ worktree, worktree_state: state }: BoardRow): string {
  return {
    checked_out: `checked out in ${worktree}`,
    bisecting: `being bisected in ${worktree}`,
    rebasing: `being rebased in ${worktree}`,
    not_checked_out: "not checked out",
    gone: "its worktree is gone",
    elsewhere: "not checked out here",
  }[state];
}

export function nextStep(row: BoardRow | null): string {
  const [task] = row?.tasks ?? [];
  return task && !row?.handover ? `No note yet: ${task.task}` : (row?.next_action ?? "");
}

// What there is to say about open work, and the command that deals with it. The table and the page say the same.
import { relative } from "node:path";
import { HOST_TITLES } from "../base/conversation";
import { counted, firstNames, shellQuote, shorten } from "../base/text";
import { ENDING_WORDS } from "../briefing/facts";
import type { Remark } from "./page-data";
import type { BoardRow } from "./shapes";

const MAX_NAMES = 3;
const MAX_TASK_BYTES = 500;

/** `root` is the worktree that the commands are for. */
export function remarksOf(row: BoardRow, root: string): Remark[] {
  const { attention, tasks, handover } = row;
  const id = row.id ?? "";
  const remarks = atWork(row);
  if (attention.includes("work_missing")) {
    const text = `work missing: ${firstFew(row.missing_files, row.missing_files_total)}`;
    remarks.push({
      tone: "alert",
      badge: "work missing",
      text,
      ...(restoring(row, text, root) ?? { command: `majordomus show ${id}` }),
    });
  }
  if (attention.includes("cut_off"))
    remarks.push({ tone: "alert", badge: "cut off", text: `it ${ENDING_WORDS[row.ending ?? "unknown"]}` });
  if (attention.includes("verify_failed"))
    remarks.push({
      tone: "alert",
      badge: "verify failed",
      text: "its --verify failed",
      command: `majordomus show ${id}`,
    });
  for (const other of row.overlaps)
    remarks.push({
      tone: "alert",
      badge: "overlap",
      text: `overlap: ${firstFew(other.files)}`,
      command: `majordomus log ${other.id}`,
    });
  if (row.uncommitted_files_total > 0)
    remarks.push({
      tone: "quiet",
      text: `uncommitted: ${firstFew(row.uncommitted_files, row.uncommitted_files_total)}`,
    });
  if (row.behind > 0)
    remarks.push({
      tone: "warning",
      badge: "behind",
      text: `${row.branch} is ${counted(row.behind, "commit")} behind the note; pull it`,
    });
  const overlaps = tasks.flatMap((task) => task.overlaps);
  if (overlaps[0]) {
    const others = overlaps.map(({ branch, worktree }) => (branch === "DETACHED" ? shortPath(worktree, root) : branch));
    const text = `scope overlaps ${firstFew(others)} in ${firstFew([...new Set(overlaps.flatMap(({ paths }) => paths))])}`;
    remarks.push({ tone: "alert", badge: "overlap", text, command: commandIn(overlaps[0].worktree, root, "briefing") });
  }
  if (attention.includes("stale")) {
    const command = row.id ? `majordomus done ${id}` : commandIn(row.worktree, root, "done");
    remarks.push({ tone: "warning", badge: "stale", text: "stale; if it is over", command });
  }
  if (handover?.change && row.worktree_state !== "checked_out")
    remarks.push({ tone: "quiet", text: `in the jj change ${handover.change.slice(0, 12)}` });
  for (const { task } of handover ? tasks : [])
    remarks.push({ tone: "quiet", badge: "task", text: `task: ${shorten(task, MAX_TASK_BYTES)}` });
  return remarks;
}

/** How to take the work up; for a task, how to give it a note. */
export function continuing({ id }: BoardRow): string {
  return id === null ? "majordomus handover" : `majordomus continue ${id}`;
}

function atWork({ at_work: conversations }: BoardRow): Remark[] {
  const names = conversations.map(({ host }) => HOST_TITLES[host]);
  return names.length > 0 ? [{ tone: "active", badge: "at work", text: `at work on it: ${firstFew(names)}` }] : [];
}

/** Files come back into the worktree that the command runs in, so that must have their branch out. */
function restoring(row: BoardRow, text: string, root: string): Partial<Remark> | undefined {
  if (row.snapshot === null) return undefined;
  const words = `restore ${shellQuote(row.snapshot)}`;
  if (row.worktree_state === "checked_out") return { command: commandIn(row.worktree, root, words) };
  return { text: `${text}; with ${row.branch} checked out`, command: `majordomus ${words}` };
}

function commandIn(worktree: string, root: string, words: string): string {
  // Absolute, since --repo starts from wherever the user stands.
  return `majordomus ${words}${worktree === root ? "" : ` --repo ${shellQuote(worktree)}`}`;
}

export function shortPath(path: string, root: string): string {
  const near = relative(root, path) || ".";
  return near.length <= path.length ? near : path;
}

function firstFew(names: readonly string[], total = names.length): string {
  return firstNames(names, MAX_NAMES, total);
}

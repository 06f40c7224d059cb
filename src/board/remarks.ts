// What there is to say about open work, and the command that deals with it. The table and the page say the same.
import { relative } from "node:path";
import { ENDING_WORDS, HOST_TITLES } from "../base/conversation";
import { counted, firstNames, shellQuote, shorten } from "../base/text";
import type { BoardRow, UnrecordedRow } from "../ops/board/shapes";
import type { Remark } from "./page-data";

const MAX_NAMES = 3;
const MAX_TASK_BYTES = 500;

/** `root` is the worktree that the commands are for. */
export function remarksOf(row: BoardRow, root: string): Remark[] {
  const { attention, tasks, handover } = row;
  const id = shellQuote(handover?.id.slice(-16) ?? "");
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
    const command = handover ? `majordomus done --thread ${id}` : commandIn(row.worktree, root, "done");
    remarks.push({ tone: "warning", badge: "stale", text: "stale; if it is over", command });
  }
  if (handover?.change && row.worktree_state !== "checked_out")
    remarks.push({ tone: "quiet", text: `in the jj change ${handover.change.slice(0, 12)}` });
  for (const { task } of handover ? tasks : [])
    remarks.push({ tone: "quiet", badge: "task", text: `task: ${shorten(task, MAX_TASK_BYTES)}` });
  return remarks;
}

export function remarksOfUnrecorded(row: UnrecordedRow, root: string): Remark[] {
  const files = firstFew(row.files, row.files_total);
  if (row.status === "gone") {
    const text = `work missing: ${files}`;
    return [{ tone: "alert", badge: "work missing", text, ...restoring(row, text, root) }];
  }
  const changed =
    row.status === "unbegun" ? "no file changed" : `${row.status === "committed" ? "committed" : "changed"} ${files}`;
  const isOver = row.at_work.length === 0;
  const ending = isOver ? `; ${row.ending ? ENDING_WORDS[row.ending] : "it was cut off"}` : "";
  const tone = isOver && row.status !== "committed" ? "warning" : "quiet";
  return [...atWork(row), { tone, badge: "unrecorded", text: `no note: ${changed}${ending}` }];
}

/** How to take the work up. Undefined for a task, which is its worktree's anyway, and for changes that are gone. */
export function continuing(row: BoardRow | UnrecordedRow): string | undefined {
  const id = "handover" in row ? row.handover?.id.slice(-16) : row.id;
  return id === undefined || row.status === "gone" ? undefined : `majordomus continue ${shellQuote(id)}`;
}

function atWork({ at_work: conversations }: BoardRow | UnrecordedRow): Remark[] {
  const names = conversations.map(({ host }) => HOST_TITLES[host]);
  return names.length > 0 ? [{ tone: "active", badge: "at work", text: `at work on it: ${firstFew(names)}` }] : [];
}

/** Files come back into the worktree that the command runs in, so that must have their branch out. */
function restoring(row: BoardRow | UnrecordedRow, text: string, root: string): Partial<Remark> | undefined {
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

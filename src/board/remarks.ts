// A row in words: what it is, what to do next, and the commands for that. The table and the page say the same.
import { relative } from "node:path";
import { HOST_TITLES } from "../base/conversation";
import { counted, firstNames, shellQuote, shorten } from "../base/text";
import { DETACHED } from "../base/tree-state";
import { ENDING_WORDS } from "../briefing/facts";
import { maskLikelySecrets } from "../secrets/likely";
import { COMMITTED } from "../work/thread";
import type { Remark } from "./page-data";
import type { BoardRow } from "./shapes";

const MAX_NAMES = 3;
const MAX_RUNS = 5;
const MAX_TASK_BYTES = 500;

export function titleOf({ objective, id, tasks: [task], handover }: BoardRow): string {
  if (id === null) return `task: ${shorten(task?.task ?? "", MAX_TASK_BYTES)}`;
  return objective ?? (handover ? "(no note)" : "(its prompts are not kept)");
}

/** A note says it best. Where none has the last word, the state of the work has to. */
export function nextOf(row: BoardRow): string {
  const { id, status, next_action: next, teammate, attention, handover, at_work: atWork, taken_by: taker } = row;
  if (status !== "open") return `(${status}) ${next ?? ""}`.trimEnd();
  if (next !== null) return next;
  if (id === null) return "Write its first note.";
  if (teammate !== null) return "Leave it, or take it over.";
  if (atWork.length > 0) return "Wait for its turn to end.";
  if (attention.includes("cut_off")) return "Go on from where it was cut off.";
  if (taker) return `Go on in ${HOST_TITLES[taker]}.`;
  return handover ? "Read the turns after its note." : "Commit its changes, or go on.";
}

/** How to take the work up; for a task, how to give it a note. `root` is the worktree that the commands are for. */
export function commandOf({ id, status, worktree }: BoardRow, root: string): string {
  if (id === null) return commandIn(worktree, root, "handover");
  return `majordomus ${status === "open" || status === "quiet" ? "continue" : "log --thread"} ${id}`;
}

/** What needs attention comes first. */
export function remarksOf(row: BoardRow, root: string): Remark[] {
  const { attention, tasks, handover, teammate, overlaps } = row;
  const id = row.id ?? "";
  const remarks: Remark[] = [];
  const say = (tone: Remark["tone"], badge: string | undefined, text: string, command?: string): unknown =>
    remarks.push({ tone, badge, text, command });

  if (attention.includes("work_missing")) {
    // Files come back into the worktree that the command runs in, so that must have their branch out.
    const isOut = row.worktree_state === "checked_out";
    const command = row.snapshot ? commandIn(isOut ? row.worktree : root, root, `restore ${row.snapshot}`) : undefined;
    const but = !command ? "; no snapshot has it" : isOut ? "" : `; with ${row.branch} checked out`;
    say(
      "alert",
      "work missing",
      `work missing: ${firstFew(row.missing_files, row.missing_files_total)}${but}`,
      command,
    );
  }
  if (attention.includes("cut_off")) {
    const how = row.ending === "limit" || row.ending === "failed" ? ENDING_WORDS[row.ending] : "has no known end";
    say("alert", "cut off", `cut off: its last turn ${how}`);
  }
  if (handover?.verify_exit && row.status === "open" && teammate === null) {
    const text = `verify failed: ${shorten(maskLikelySecrets(handover.verify_command ?? ""), MAX_TASK_BYTES)}`;
    if (attention.includes("verify_failed")) say("alert", "verify failed", `${text} (exit ${handover.verify_exit})`);
    else say("quiet", undefined, `${text}; a turn has changed files since`);
  }
  if (attention.includes("overlap")) {
    const files = firstFew([...new Set(overlaps.flatMap((other) => other.files))]);
    const others = overlaps.map((other) => (other.branch === row.branch ? other.id : other.branch));
    say("alert", "overlap", `overlap: ${files} (with ${firstFew([...new Set(others)])})`);
  }
  const scopes = tasks.flatMap((task) => task.overlaps);
  if (scopes[0]) {
    const others = scopes.map(({ branch, worktree }) => (branch === DETACHED ? shortPath(worktree, root) : branch));
    const text = `scope overlaps ${firstFew(others)} in ${firstFew([...new Set(scopes.flatMap(({ paths }) => paths))])}`;
    say("alert", "overlap", text, commandIn(scopes[0].worktree, root, "briefing"));
  }
  if (row.behind > 0)
    say("warning", "behind", `${row.branch} is ${counted(row.behind, "commit")} behind the note; pull it`);
  const done = id ? `majordomus done ${id}` : commandIn(row.worktree, root, "done");
  if (attention.includes("stale")) say("warning", "stale", "stale; if it is over", done);

  if (teammate !== null) remarks.push(teammateRemark(teammate));
  const atWork = row.at_work.map(({ host }) => HOST_TITLES[host]);
  if (atWork.length > 0) say("active", "at work", `at work on it: ${firstFew(atWork)}`);
  else if (row.taken_by && row.status === "open") say("active", "taken up", `taken up in ${HOST_TITLES[row.taken_by]}`);
  if (row.steps.some(({ kind }) => kind === "turn")) say("quiet", undefined, `${stepWords(row)}; ${fileWords(row)}`);
  if (handover?.change && row.worktree_state !== "checked_out")
    say("quiet", undefined, `in the jj change ${handover.change.slice(0, 12)}`);
  for (const { task } of id ? tasks : []) say("quiet", "task", `task: ${shorten(task, MAX_TASK_BYTES)}`);
  return remarks;
}

export function teammateRemark(teammate: string): Remark {
  if (teammate === COMMITTED) return { tone: "quiet", badge: "committed", text: "a teammate's: it came with a commit" };
  return { tone: "quiet", badge: teammate, text: `a teammate's: ${teammate}` };
}

/** As in `2 turns, 1 note, 3 turns`. */
function stepWords({ steps, handover }: BoardRow): string {
  const runs = steps.slice(-MAX_RUNS).map(({ kind, count }) => (kind === "done" ? kind : counted(count, kind)));
  return [...(steps.length > MAX_RUNS ? ["…"] : []), ...runs, ...(handover ? [] : ["no note"])].join(", ");
}

function fileWords({ files, uncommitted_files: uncommitted }: BoardRow): string {
  if (uncommitted.length > 0) return `uncommitted: ${firstFew(uncommitted)}`;
  return files.length > 0 ? `changed ${firstFew(files)}` : "no turn changed a file";
}

function commandIn(worktree: string, root: string, words: string): string {
  // Absolute, since --repo starts from wherever the user stands.
  return `majordomus ${words}${worktree === root ? "" : ` --repo ${shellQuote(worktree)}`}`;
}

export function worktreeWords({ worktree, worktree_state: state }: BoardRow, root: string): string {
  if (state === "rebasing" || state === "bisecting") return `${shortPath(worktree, root)} (${state})`;
  return state === "checked_out" ? shortPath(worktree, root) : `(${state === "not_checked_out" ? "none" : state})`;
}

function shortPath(path: string, root: string): string {
  const near = relative(root, path) || ".";
  return near.length <= path.length ? near : path;
}

export function firstFew(names: readonly string[], total = names.length): string {
  return firstNames(names, MAX_NAMES, total);
}

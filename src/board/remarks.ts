// A row in words: what it is, what to do next, and the commands for that. The table and the page say the same.
import { relative } from "node:path";
import { HOST_TITLES, type Conversation, type Host } from "../base/conversation";
import type { RecordSummary } from "../base/results";
import { counted, firstNames, shellQuote, shorten } from "../base/text";
import { DETACHED } from "../base/tree-state";
import { ENDING_WORDS } from "../briefing/facts";
import { maskLikelySecrets } from "../secrets/likely";
import type { Task } from "../store/task";
import type { Summary } from "../work/summary";
import { COMMITTED, shortId, type Status, type Step, type Thread } from "../work/thread";
import type { Remark } from "./page-data";
import { isStale, overlapsOf, type ActiveWorktree, type BoardView } from "./view";

export interface Facts {
  /** Of its newest step. Null for a task with no note. */
  id: string | null;
  thread: string | null;
  branch: string;
  status: Status;
  teammate: string | null;
  objective: string | null;
  /** Where the branch is out, or else where its newest step was taken. */
  worktree: string;
  worktree_state: ActiveWorktree["state"] | "not_checked_out" | "gone" | "elsewhere";
  updated_at: string;
  git_state: string | null;
  /** How many of the note's commits `git pull` would bring, when the branch merely lacks those. */
  behind: number;
  agent: string | null;
  next_action: string | null;
  handover: RecordSummary | null;
  tasks: BoardTask[];
  /** The conversations whose own thread it is, and that are in a turn now. */
  at_work: Conversation[];
  /** What its turns changed. */
  files: string[];
  uncommitted_files: string[];
  missing_files: string[];
  missing_files_total: number;
  /** What `restore` takes to bring those back. */
  snapshot: string | null;
  /** Oldest first, with those of one kind in a row counted together. */
  steps?: { kind: Step["kind"]; count: number }[];
  ending?: Summary["ending"];
}

interface BoardTask extends Pick<Task, "id" | "task" | "scope"> {
  worktree: string;
  /** The other active tasks that claim some of the same paths. */
  overlaps: { task_id?: string; branch: string; worktree: string; paths: string[] }[];
}

export interface Wording {
  title: string;
  place: string;
  next: string;
  /** It takes the work up, or gives a task its note. */
  command: string;
  /** What needs attention comes first. */
  remarks: Remark[];
  attention: ("work_missing" | "cut_off" | "verify_failed" | "overlap" | "scope_overlap" | "stale")[];
}

export const MAX_LINE_BYTES = 500;
const MAX_RUNS = 5;

/** A task with no note has neither `thread` nor `summary`. */
export function wordingOf(view: BoardView, row: Facts, thread?: Thread, summary?: Summary): Wording {
  const { id, branch, status, teammate, handover, worktree, worktree_state: state } = row;
  const [task] = row.tasks;
  const { loss, takenBy, isCutOff } = summary ?? {};
  const remarks: Remark[] = [];
  const attention: Wording["attention"] = [];
  const say = (tone: Remark["tone"], text: string, badge?: string): unknown => remarks.push({ tone, text, badge });
  const alert = (need: Wording["attention"][number], text: string, command?: string): void => {
    if (status !== "open" || teammate) return;
    attention.push(need);
    const badge = need.replace("scope_", "").replace("_", " ");
    remarks.push({ tone: need === "stale" ? "warning" : "alert", text, command, badge });
  };
  // Absolute, since --repo starts from wherever the user stands.
  const commandIn = (root: string, words: string): string =>
    `majordomus ${words}${root === view.from ? "" : ` --repo ${shellQuote(root)}`}`;
  const shortPath = (path: string): string =>
    relative(view.from, path).length > path.length ? path : relative(view.from, path) || ".";

  if (loss?.committedOn) say("warning", `its files are committed on ${loss.committedOn}`);
  else if (loss) {
    // Files come back into the worktree that the command runs in, so that must have their branch out.
    const [root, but] = state === "checked_out" ? [worktree, ""] : [view.from, `; with ${branch} checked out`];
    const command = loss.restore && commandIn(root, `restore ${loss.restore}`);
    alert("work_missing", `work missing: ${firstFew(loss.files)}${command ? but : "; no snapshot has it"}`, command);
  }
  const atWork = row.at_work.map(({ host }) => HOST_TITLES[host]);
  if (isCutOff && atWork.length === 0 && !takenBy) {
    const how = row.ending === "limit" || row.ending === "failed" ? ENDING_WORDS[row.ending] : "has no known end";
    alert("cut_off", `cut off: its last turn ${how}`);
  }
  if (handover?.verify_exit && status === "open" && !teammate) {
    const text = `verify failed: ${shorten(maskLikelySecrets(handover.verify_command ?? ""), MAX_LINE_BYTES)}`;
    const since = thread?.notes.at(-1)?.order ?? 0;
    if (thread?.turns.some(({ files, order }) => files.size > 0 && order > since))
      say("quiet", `${text}; a turn has changed files since`);
    else alert("verify_failed", `${text} (exit ${handover.verify_exit})`);
  }
  const overlaps = thread ? overlapsOf(view, thread) : [];
  if (overlaps.length > 0) {
    const others = overlaps.map(({ other }) => (other.branch === branch ? shortId(other.newest) : other.branch));
    alert("overlap", `overlap: ${firstFew(overlaps.flatMap(({ paths }) => paths))} (with ${firstFew(others)})`);
  }
  if (task?.overlaps[0]) {
    const others = task.overlaps.map((other) => (other.branch === DETACHED ? shortPath(other.worktree) : other.branch));
    const text = `scope overlaps ${firstFew(others)} in ${firstFew(task.overlaps.flatMap(({ paths }) => paths))}`;
    alert("scope_overlap", text, commandIn(task.overlaps[0].worktree, "briefing"));
  }
  if (row.behind > 0)
    say("warning", `${branch} is ${counted(row.behind, "commit")} behind the note; pull it`, "behind");
  if (isStale(view, Date.parse(row.updated_at)))
    alert("stale", "stale; if it is over", id ? `majordomus done ${id}` : commandIn(worktree, "done"));

  if (teammate === COMMITTED) say("quiet", "a teammate's: it came with a commit", "committed");
  else if (teammate) say("quiet", `a teammate's: ${teammate}`, teammate);
  if (atWork.length > 0) say("active", `at work on it: ${firstFew(atWork)}`, "at work");
  else if (takenBy && status === "open") say("active", `taken up in ${HOST_TITLES[takenBy]}`, "taken up");
  if (row.steps?.some(({ kind }) => kind === "turn")) say("quiet", turnWords(row));
  if (handover?.change && state !== "checked_out") say("quiet", `in the jj change ${handover.change.slice(0, 12)}`);
  const taskWords = `task: ${shorten(task?.task ?? "", MAX_LINE_BYTES)}`;
  if (task && id) say("quiet", taskWords, "task");

  const isOut = state === "checked_out" || state === "rebasing" || state === "bisecting";
  const remark = state === "checked_out" ? "" : `(${state.replace("not_checked_out", "none")})`;
  const verb = status === "open" || status === "quiet" ? "continue" : "log --thread";
  return {
    title: id ? (row.objective ?? `(${handover ? "no note" : "its prompts are not kept"})`) : taskWords,
    place: `${isOut ? shortPath(worktree) : ""} ${remark}`.trim(),
    next: row.next_action ?? (status === "open" ? adviceOn(row, attention, takenBy) : ""),
    command: id ? `majordomus ${verb} ${id}` : commandIn(worktree, "handover"),
    remarks,
    attention,
  };
}

/** Where no note has the last word, the state of the work has to say what comes next. */
function adviceOn({ id, teammate, handover, at_work }: Facts, attention: string[], takenBy: Host | undefined): string {
  if (!id) return "Write its first note.";
  if (teammate) return "Leave it, or take it over.";
  if (at_work.length > 0) return "Wait for its turn to end.";
  if (attention.includes("cut_off")) return "Go on from where it was cut off.";
  if (takenBy) return `Go on in ${HOST_TITLES[takenBy]}.`;
  return handover ? "Read the turns after its note." : "Commit its changes, or go on.";
}

/** As in `2 turns, 1 note, 3 turns; uncommitted: a.ts`. */
function turnWords({ steps = [], handover, files, uncommitted_files: uncommitted }: Facts): string {
  const runs = steps.slice(-MAX_RUNS).map(({ kind, count }) => (kind === "done" ? kind : counted(count, kind)));
  const story = `${steps.length > MAX_RUNS ? "…, " : ""}${runs.join(", ")}${handover ? "" : ", no note"}`;
  if (uncommitted.length > 0) return `${story}; uncommitted: ${firstFew(uncommitted)}`;
  return `${story}; ${files.length > 0 ? `changed ${firstFew(files)}` : "no turn changed a file"}`;
}

export function firstFew(names: readonly string[]): string {
  return firstNames([...new Set(names)], 3);
}

// Where each piece of work stands, across all worktrees: a row for each thread, and for each task that has no note yet.
// `board --json` prints these shapes, so a key that the manual names is changed only with a line in CHANGELOG.md.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { compareText, shorten } from "../base/text";
import { DAY, isoSeconds, parseTime } from "../base/time";
import type { World } from "../base/world";
import { readDefaultBranch } from "../git/branches";
import { firstLine } from "../note/sections";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { policyOf } from "../store/policy-file";
import { sharedScope } from "../store/task";
import { openWorkspace } from "../store/workspace";
import { recordOfThread } from "../work/choose";
import { headerOf, nameOf, nextActionName, sectionText, serve } from "../work/notes";
import { lossHere } from "../work/report";
import { summarise } from "../work/summary";
import { hasChanged, isOpen, isRunning, turnsSinceNote, type Status, type Step, type Thread } from "../work/thread";
import { lastEvent, positionOf } from "../work/turns";
import { MAX_LINE_BYTES, wordingOf, type Facts, type Wording } from "./remarks";
import { isOutIn, readBoardView, worktreeWith, type ActiveWorktree, type BoardView } from "./view";

export interface Board {
  /** What `merged` is measured against. */
  default_branch: string | null;
  threads: Row[];
  /** Counts every thread, listed or not. */
  thread_counts: Record<Status, number>;
  /** What this worktree's last thread changed in the past day, if that was discarded and `restore` can bring it back. */
  discarded: { snapshot: string; files: string[] } | null;
}

export type Row = Facts & Wording;

export async function readBoard(world: World, all: boolean, from?: string): Promise<Board> {
  const view = await readBoardView(openWorkspace(world), all, from);
  const threads = view.threads.filter((thread) => thread.teammate === undefined || isOpen(thread));
  const counts = { open: 0, quiet: 0, settled: 0, finished: 0, merged: 0, deleted: 0 };
  for (const { status = "open" } of threads) counts[status]++;
  const rows = [...(all ? threads : threads.filter(isOpen)).map((each) => rowOf(view, each)), ...taskRows(view)];
  const rank = ({ status, teammate }: Row): number => (status === "open" ? Number(teammate !== null) : 2);
  // Discarding a thread's files settles it, and may have been an accident.
  const last = view.ofBranch.find((thread) => hasChanged(thread) && thread.newest.worktree === view.store.root);
  const loss = last?.status === "settled" && world.now() - last.newest.at < DAY ? lossHere(view, last) : undefined;
  return {
    default_branch: readDefaultBranch(view.checkout.git, view.tips).name ?? null,
    threads: rows.sort((left, right) => rank(left) - rank(right) || compareText(right.updated_at, left.updated_at)),
    thread_counts: counts,
    discarded: loss?.restore && !loss.committedOn ? { snapshot: loss.restore, files: loss.files } : null,
  };
}

export function rowOf(view: BoardView, thread: Thread): Row {
  const { world } = view;
  const { newest, notes, closing, teammate } = thread;
  const { state, behind = 0, loss } = view.standings.get(thread) ?? {};
  const summary = summarise(view, thread, undefined, loss);
  const record = recordOfThread(thread);
  const served = record && serve(view, record);
  const out = worktreeWith(view, thread);
  const atWork = thread.turns.filter(
    (turn) => isRunning(turn, world.now()) && lastEvent(turn.journal, "prompt")?.clock === turn.prompt.clock,
  );
  // A later turn may have overruled the note, and a teammate's is no instruction until it is taken over.
  const hasLastWord = served && !teammate && (closing || turnsSinceNote(thread).length === 0);
  const facts: Facts = {
    id: summary.id,
    thread: thread.id,
    branch: thread.branch,
    status: summary.status,
    teammate: teammate ?? null,
    objective: nameOf(view, thread, true) || null,
    ...(out ? { worktree: out.root, worktree_state: out.state } : lastWorktree(view, newest)),
    updated_at: isoSeconds(summary.at),
    git_state: state ?? (served && isOpen(thread) ? "unknown" : null),
    behind,
    agent: (closing ?? newest).agent ?? null,
    next_action: (hasLastWord && nextStep(served.note, policyOf(view))) || null,
    handover: served?.summary ?? null,
    tasks: isOpen(thread) && notes.length > 0 && !teammate && out?.branch === thread.branch ? tasksIn(view, out) : [],
    at_work: isOpen(thread) ? atWork.flatMap(({ journal }) => journal.conversation ?? []) : [],
    files: summary.files,
    uncommitted_files: thread.uncommitted,
    missing_files: loss?.files.slice(0, 20) ?? [],
    missing_files_total: loss?.files.length ?? 0,
    snapshot: loss?.restore ?? null,
    steps: runsOf(thread),
    ending: summary.ending,
  };
  return { ...facts, ...wordingOf(view, facts, thread, summary) };
}

/** The tasks whose worktree has no open note. */
export function taskRows(view: BoardView): Row[] {
  const noted = view.threads.filter((thread) => isOpen(thread) && !thread.teammate && thread.notes.length > 0);
  return view.worktrees.flatMap((worktree) => {
    const [{ task }, tasks] = [worktree, tasksIn(view, worktree)];
    if (!task || tasks.length === 0 || noted.some((thread) => isOutIn(thread, worktree))) return [];
    const facts: Facts = {
      id: null,
      thread: null,
      branch: worktree.branch,
      status: "open",
      teammate: null,
      objective: null,
      worktree: worktree.root,
      worktree_state: worktree.state,
      updated_at: isoSeconds(parseTime(task.checkpoint_at || task.started_at) ?? view.world.now()),
      git_state: null,
      behind: 0,
      agent: null,
      next_action: null,
      handover: null,
      tasks,
      at_work: [],
      files: [],
      uncommitted_files: [],
      missing_files: [],
      missing_files_total: 0,
      snapshot: null,
    };
    return { ...facts, ...wordingOf(view, facts) };
  });
}

/** Where a step was taken, for a thread that no worktree has out. */
function lastWorktree(view: BoardView, step: Step): Pick<Facts, "worktree" | "worktree_state"> {
  const recorded = step.kind === "turn" ? positionOf(step).root : headerOf(view, step).worktree;
  if (step.worktree === undefined) return { worktree: recorded, worktree_state: "elsewhere" };
  // A worktree that was moved has taken its copy of the record along.
  const hasCopy = ({ store }: ActiveWorktree): boolean => existsSync(join(store.handovers, `${step.id}.md`));
  const writer = view.worktrees.find((each) => each.root === step.worktree || hasCopy(each));
  return { worktree: writer?.root ?? recorded, worktree_state: writer ? "not_checked_out" : "gone" };
}

function runsOf({ steps }: Thread): Facts["steps"] {
  const starts = steps.flatMap(({ kind }, index) => (kind === steps[index - 1]?.kind ? [] : { kind, index }));
  return starts.map(({ kind, index }, run) => ({ kind, count: (starts[run + 1]?.index ?? steps.length) - index }));
}

/** The first line of Next Action. One such as "Run these:" says nothing without those that follow. */
function nextStep(note: string, policy: Policy): string {
  const text = maskLikelySecrets(sectionText(note, nextActionName(policy), policy) || note);
  const first = firstLine(text);
  const following = text.slice(text.indexOf(first) + first.length, 8 * MAX_LINE_BYTES).replace(/.*\n?/, "");
  const opensList = /^\s*(?:```|~~~|[-+*] |\d+[.)] )/;
  const pointsAtList = /\b(?:these|the following)\b/i.test(first) && !opensList.test(text) && opensList.test(following);
  const steps = (pointsAtList || /[:：][*_]*$/.test(first) ? following.split("\n") : [])
    .map((line) => line.trim().replace(/^(?:[-+*]|\d+[.)]) +(?:\[ \] +)?/, ""))
    .filter((step) => !/^(?:```|~~~|$)/.test(step));
  return shorten(`${first} ${steps.join("; ")}`.trim(), MAX_LINE_BYTES);
}

/** None, or one. A task that came with a clone is not the user's. */
function tasksIn({ catalog, worktrees }: BoardView, { task, root, store }: ActiveWorktree): Facts["tasks"] {
  if (!task || catalog.isCommitted(basename(store.task))) return [];
  const overlaps = worktrees.flatMap((other) => {
    const paths = other.task && other.root !== root ? sharedScope(task.scope, other.task.scope) : [];
    return paths.length > 0 ? { task_id: other.task?.id, branch: other.branch, worktree: other.root, paths } : [];
  });
  return [{ id: task.id, task: maskLikelySecrets(task.task), scope: task.scope, worktree: root, overlaps }];
}

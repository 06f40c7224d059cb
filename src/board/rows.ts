// Where each piece of work stands, across all worktrees: a row for each thread, and for each task that has no note yet.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { compareText, shorten } from "../base/text";
import { DAY, isoSeconds, MINUTE, parseTime } from "../base/time";
import type { World } from "../base/world";
import { readDefaultBranch } from "../git/branches";
import { firstLine } from "../note/sections";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { sharedScope } from "../store/task";
import { openWorkspace } from "../store/workspace";
import { recordOfThread } from "../work/choose";
import { nameOf, nextActionName, sectionText, serve } from "../work/notes";
import { lossHere } from "../work/report";
import { summarise } from "../work/summary";
import {
  COMMITTED,
  hasChanged,
  isOpen,
  isRunning,
  shortId,
  turnsSinceNote,
  type RecordStep,
  type Thread,
} from "../work/thread";
import { lastEvent } from "../work/turns";
import type { View } from "../work/view";
import type { Attention, Board, BoardRow, BoardTask } from "./shapes";
import {
  codeStandings,
  isOutIn,
  overlapsAmong,
  readSurvey,
  whereabouts,
  worktreeWith,
  type ActiveWorktree,
  type Survey,
} from "./survey";

const MAX_HEADLINE_BYTES = 500;
const MAX_LISTED = 20;

export async function readBoard(world: World, all: boolean): Promise<{ board: Board; root: string }> {
  const survey = await readSurvey(openWorkspace(world));
  const { view, tips } = survey;
  const threads = survey.threads.filter((thread) => thread.teammate === undefined || isOpen(thread));
  const counts = { open: 0, finished: 0, merged: 0, deleted: 0, settled: 0, quiet: 0 };
  for (const { status = "open" } of threads) counts[status]++;
  const rows = [...rowsOf(survey, all ? threads : threads.filter(isOpen)).values(), ...taskRows(survey)];
  const rank = ({ status, teammate }: BoardRow): number => (status !== "open" ? 2 : teammate === null ? 0 : 1);
  rows.sort((left, right) => rank(left) - rank(right) || compareText(right.updated_at ?? "", left.updated_at ?? ""));
  const base = readDefaultBranch(view.checkout.git, tips).name ?? null;
  const board = { default_branch: base, threads: rows, thread_counts: counts, discarded: lastDiscarded(view) };
  return { board, root: view.checkout.root };
}

/** Discarding a thread's files settles it, and may have been an accident. */
function lastDiscarded(view: View): Board["discarded"] {
  const last = view.ofBranch.find((thread) => hasChanged(thread) && thread.newest.worktree === view.store.root);
  const loss = last?.status === "settled" && view.world.now() - last.newest.at < DAY ? lossHere(view, last) : undefined;
  return loss?.restore === undefined ? null : { snapshot: loss.restore, files: loss.files };
}

export function rowsOf(survey: Survey, threads: readonly Thread[]): Map<Thread, BoardRow> {
  const { view, keeps } = survey;
  const { world, policy } = view;
  const standings = codeStandings(survey, threads);
  // A teammate's work that has gone stale was most likely finished without a word.
  const isLive = ({ teammate, newest }: Thread): boolean =>
    teammate === undefined || (teammate !== COMMITTED && !isStale(view, newest.at));
  const overlaps = overlapsAmong(survey, threads.filter(isOpen).filter(isLive));
  const rowOf = (thread: Thread): BoardRow => {
    const { newest, turns, notes, closing, teammate, uncommitted } = thread;
    const { state, behind = 0, loss } = standings.get(thread) ?? {};
    const { id, status, at, ending, takenBy, isCutOff, files } = summarise(view, thread, undefined, loss);
    const record = recordOfThread(thread);
    const served = record && serve(view, record);
    const out = worktreeWith(survey, thread);
    const tasks = notes.length > 0 && !teammate && out?.branch === thread.branch ? tasksIn(survey, out) : [];
    const atWork = (isOpen(thread) ? turns : []).filter(
      (turn) => isRunning(turn, world.now()) && lastEvent(turn.journal, "prompt")?.clock === turn.prompt.clock,
    );
    const hasChangedSince = turns.some((turn) => turn.files.size > 0 && turn.order > (record?.order ?? 0));
    // A later turn may have overruled the note, and a teammate's is no instruction until it is taken over.
    const hasLastWord = served && !teammate && (closing || turnsSinceNote(thread).length === 0);
    const others = [...(overlaps.get(thread) ?? [])].slice(0, MAX_LISTED);
    const attention = attentionOf({
      work_missing: loss !== undefined,
      verify_failed: Boolean(served?.summary.verify_exit) && !hasChangedSince,
      cut_off: isCutOff && atWork.length === 0 && !takenBy,
      overlap: others.length > 0,
      scope_overlap: tasks.some((task) => task.overlaps.length > 0),
      stale: isStale(view, newest.at),
    });
    return {
      id,
      thread: thread.id,
      branch: thread.branch,
      status,
      teammate: teammate ?? null,
      objective: nameOf(view, thread, policy, keeps.prompts) || null,
      ...whereabouts(survey, thread),
      updated_at: isoSeconds(at),
      git_state: state ?? (served && isOpen(thread) ? "unknown" : null),
      behind,
      agent: (closing ?? newest).agent ?? null,
      next_action: (hasLastWord && shorten(nextStep(served.note, policy), MAX_HEADLINE_BYTES)) || null,
      attention: isOpen(thread) && !teammate ? attention : [],
      handover: served ? { ...served.summary, path: fileIn(survey, record) ?? served.summary.path } : null,
      steps: runsOf(thread),
      ending: ending ?? null,
      taken_by: takenBy ?? null,
      files,
      uncommitted_files: uncommitted,
      overlaps: others.map(([other, paths]) => ({ id: shortId(other.newest), branch: other.branch, files: paths })),
      tasks,
      missing_files: loss?.files.slice(0, MAX_LISTED) ?? [],
      missing_files_total: loss?.files.length ?? 0,
      snapshot: loss?.restore ?? null,
      at_work: atWork.flatMap(({ journal }) => journal.conversation ?? []),
    };
  };
  return new Map(threads.map((thread) => [thread, rowOf(thread)]));
}

/** The tasks whose worktree has no open note. */
export function taskRows(survey: Survey): BoardRow[] {
  const { view, worktrees } = survey;
  const noted = view.threads.filter((thread) => isOpen(thread) && !thread.teammate && thread.notes.length > 0);
  return worktrees.flatMap((worktree): BoardRow | [] => {
    const [task] = tasksIn(survey, worktree);
    if (!task || !worktree.task || noted.some((thread) => isOutIn(thread, worktree))) return [];
    const at = parseTime(worktree.task.checkpoint_at || worktree.task.started_at);
    return {
      id: null,
      thread: null,
      branch: worktree.branch,
      status: "open",
      teammate: null,
      objective: null,
      worktree: worktree.root,
      worktree_state: worktree.state,
      updated_at: at === undefined ? null : isoSeconds(at),
      git_state: null,
      behind: 0,
      agent: null,
      next_action: null,
      attention: attentionOf({ scope_overlap: task.overlaps.length > 0, stale: isStale(view, at ?? Infinity) }),
      handover: null,
      steps: [],
      ending: null,
      taken_by: null,
      files: [],
      uncommitted_files: [],
      overlaps: [],
      tasks: [task],
      missing_files: [],
      missing_files_total: 0,
      snapshot: null,
      at_work: [],
    };
  });
}

function attentionOf(needs: Partial<Record<Attention, boolean>>): Attention[] {
  return (Object.keys(needs) as Attention[]).filter((name) => needs[name]);
}

function isStale({ world, policy }: View, at: number): boolean {
  return world.now() - at >= policy.staleMinutes * MINUTE;
}

/** The copy in another worktree that wrote it, which the board names rather than the vault's. */
function fileIn({ worktrees }: Survey, { id, worktree }: RecordStep): string | undefined {
  const { store } = worktrees.slice(1).find(({ root }) => root === worktree) ?? {};
  return store && [store.handovers, store.closings].map((folder) => join(folder, `${id}.md`)).find(existsSync);
}

function runsOf({ steps }: Thread): BoardRow["steps"] {
  const runs: BoardRow["steps"] = [];
  for (const { kind } of steps) {
    const last = runs.at(-1);
    if (last?.kind === kind) last.count++;
    else runs.push({ kind, count: 1 });
  }
  return runs;
}

/** A first line such as "Run these:" says nothing without those that follow. */
function nextStep(note: string, policy: Policy): string {
  const text = maskLikelySecrets(sectionText(note, nextActionName(policy), policy) || note);
  const first = firstLine(text);
  const hasColon = /[:：][*_]*$/.test(first);
  if (!hasColon && !/\b(?:these|the following)\b/i.test(first)) return first;
  const following = text
    .slice(text.indexOf(first) + first.length)
    .slice(0, 4 * MAX_HEADLINE_BYTES)
    .split("\n")
    .slice(1);
  const opensList = /^\s*(?:```|~~~|[-+*] |\d+[.)] )/;
  if (!hasColon && (opensList.test(text) || !opensList.test(following.join("\n")))) return first;
  const steps = following.map((line) => line.trim().replace(/^(?:[-+*]|\d+[.)]) +(?:\[ \] +)?/, ""));
  return `${first} ${steps.filter((step) => !/^(?:```|~~~|$)/.test(step)).join("; ")}`.trim();
}

/** None, or one. A task that came with a clone is not the user's. */
function tasksIn({ view, worktrees }: Survey, { task, root, store }: ActiveWorktree): BoardTask[] {
  if (!task || view.catalog.isCommitted(basename(store.task))) return [];
  const overlaps = worktrees.flatMap((other) => {
    if (!other.task || other.root === root) return [];
    const paths = sharedScope(task.scope, other.task.scope);
    return paths.length > 0 ? [{ task_id: other.task.id, branch: other.branch, worktree: other.root, paths }] : [];
  });
  return [{ id: task.id, task: maskLikelySecrets(task.task), scope: task.scope, worktree: root, overlaps }];
}

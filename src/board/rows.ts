// Where each piece of work stands, across all worktrees: a row for each thread, and for each task that has no note yet.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../base/failure";
import { compareText, shorten } from "../base/text";
import { isoSeconds, MINUTE, parseTime } from "../base/time";
import { DETACHED, NO_COMMIT } from "../base/tree-state";
import type { World } from "../base/world";
import { commitsBehind, gitStateOf, gitStatesOf, judgeAtTip, measureDrift, type GitState } from "../code/drift";
import type { Snapshot } from "../code/snapshot";
import { isPlainlyDefault, readBranchTips, readDefaultBranch, type BranchTips } from "../git/branches";
import { isBranchName } from "../git/checkout";
import { lookUpBlobs } from "../git/trees";
import { firstLine } from "../note/sections";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { loadPolicyOrDefaults, readKeeps, type Keeps } from "../store/policy-file";
import { sharedScope } from "../store/task";
import { openWorkspace, type Workspace } from "../store/workspace";
import { recordOfThread } from "../work/choose";
import { headerOf, lastCodeOf, nameOf, nextActionName, sectionText, serve } from "../work/notes";
import { readWork } from "../work/read";
import { captureIn } from "../work/status";
import { lossOf, summarise, type Loss } from "../work/summary";
import { filesOf, isOpen, isRunning, shortId, turnsSinceNote, type RecordStep, type Thread } from "../work/thread";
import { lastEvent, positionOf } from "../work/turns";
import { readWholeView, type View } from "../work/view";
import type { Attention, Board, BoardRow, BoardTask } from "./shapes";
import { readWorktrees, type ActiveWorktree } from "./worktrees";

const MAX_HEADLINE_BYTES = 500;
const MAX_FILES = 20;

/** A repository's judged threads, and its worktrees. */
export interface Survey {
  view: View;
  keeps: Keeps;
  worktrees: ActiveWorktree[];
  tips: BranchTips;
}

/** How a thread's newest snapshot stands against its branch. */
interface CodeStanding {
  state: GitState["kind"];
  behind: number;
  loss: Loss | undefined;
}

export async function readSurvey(workspace: Workspace): Promise<Survey> {
  const policy = await loadPolicyOrDefaults(workspace.store);
  const view = readWholeView(await readWork(workspace), policy);
  const [worktrees, tips] = [readWorktrees(workspace), readBranchTips(workspace.checkout.git)];
  // A branch has no ref before its first commit.
  for (const { branch, head } of worktrees) if (head === NO_COMMIT) tips.local.set(branch, head);
  return { view, keeps: await readKeeps(workspace), worktrees, tips };
}

export async function readBoard(world: World, { all }: { all: boolean }): Promise<{ board: Board; root: string }> {
  const survey = await readSurvey(openWorkspace(world));
  const { view, tips } = survey;
  const threads = boardThreads(survey);
  const counts = { open: 0, finished: 0, merged: 0, deleted: 0, settled: 0, quiet: 0 };
  for (const { status = "open" } of threads) counts[status]++;
  const rows = [...rowsOf(survey, all ? threads : threads.filter(isOpen)).values(), ...taskRows(survey)];
  const byRank = (left: BoardRow, right: BoardRow): number =>
    Number(right.status === "open") - Number(left.status === "open") ||
    compareText(right.updated_at ?? "", left.updated_at ?? "");
  const board = {
    default_branch: readDefaultBranch(view.checkout.git, tips).name ?? null,
    threads: rows.sort(byRank),
    thread_counts: counts,
  };
  return { board, root: view.checkout.root };
}

/** A teammate's thread is on the board only while it is open. */
export function boardThreads({ view }: Survey): Thread[] {
  return view.threads.filter(
    (thread) =>
      (thread.teammate === undefined || isOpen(thread)) && (thread.branch === DETACHED || isBranchName(thread.branch)),
  );
}

export function rowsOf(survey: Survey, threads: readonly Thread[]): Map<Thread, BoardRow> {
  const { view, keeps, worktrees } = survey;
  const { world, policy } = view;
  const standings = codeStandings(survey, threads);
  const overlaps = overlapsAmong(
    view,
    threads.filter((thread) => isOpen(thread) && thread.teammate === undefined),
  );
  const rowOf = (thread: Thread): BoardRow => {
    const { branch, newest, turns, notes } = thread;
    const { state, behind = 0, loss } = standings.get(thread) ?? {};
    const summary = summarise(view, thread, undefined, loss);
    const record = recordOfThread(thread);
    const served = record && serve(view, record);
    const note = notes.at(-1);
    const out = worktreeWith(survey, thread);
    const tasks = note && !thread.teammate && out ? (taskOf(out, worktrees) ?? []) : [];
    const atWork = isOpen(thread)
      ? turns.filter(
          (turn) => isRunning(turn, world.now()) && lastEvent(turn.journal, "prompt")?.clock === turn.prompt.clock,
        )
      : [];
    // A later turn may have overruled the note's Next Action.
    const isNoteLast = served !== undefined && (thread.closing !== undefined || turnsSinceNote(thread).length === 0);
    const attention = Object.entries({
      work_missing: Boolean(loss?.files.length),
      verify_failed: Boolean(served?.summary.verify_exit) && isNoteLast,
      cut_off: summary.isCutOff && atWork.length === 0 && !summary.takenBy,
      overlap: overlaps.has(thread),
      scope_overlap: [tasks].flat().some((task) => task.overlaps.length > 0),
      stale: world.now() - newest.at >= policy.staleMinutes * MINUTE,
    } satisfies Record<Attention, boolean>);
    return {
      id: summary.id,
      thread: thread.id,
      branch,
      status: summary.status,
      teammate: thread.teammate ?? null,
      objective: nameOf(view, thread, policy, keeps.prompts) || null,
      ...whereabouts(survey, thread, out),
      updated_at: isoSeconds(summary.at),
      git_state: state ?? (served && isOpen(thread) ? "unknown" : null),
      behind,
      agent: (thread.closing ?? newest).agent ?? null,
      next_action:
        (isNoteLast && shorten(nextStep(maskLikelySecrets(served.note), policy), MAX_HEADLINE_BYTES)) || null,
      attention:
        isOpen(thread) && !thread.teammate
          ? attention.flatMap(([name, isSo]) => (isSo ? (name as Attention) : []))
          : [],
      handover: served ? { ...served.summary, path: fileIn(worktrees.slice(1), record) ?? served.summary.path } : null,
      turns: turns.length,
      turns_since_note: turnsSinceNote(thread).length,
      ending: summary.ending ?? null,
      taken_by: summary.takenBy ?? null,
      files: summary.files.slice(0, MAX_FILES),
      files_total: summary.files.length,
      uncommitted_files: thread.uncommitted.slice(0, MAX_FILES),
      uncommitted_files_total: thread.uncommitted.length,
      overlaps: overlaps.get(thread) ?? [],
      tasks: [tasks].flat(),
      missing_files: loss?.files.slice(0, MAX_FILES) ?? [],
      missing_files_total: loss?.files.length ?? 0,
      snapshot: loss?.restore ?? null,
      at_work: atWork.flatMap(({ journal }) => journal.conversation ?? []),
    };
  };
  return new Map(threads.map((thread) => [thread, rowOf(thread)]));
}

/** A task whose worktree has no open note. */
export function taskRows({ view, worktrees }: Survey): BoardRow[] {
  return worktrees.flatMap((worktree): BoardRow | [] => {
    const { branch, root, state, task: active } = worktree;
    const task = taskOf(worktree, worktrees);
    const hasNote = view.threads.some(
      (thread) => isOpen(thread) && !thread.teammate && thread.notes.length > 0 && isOutIn(thread, worktree),
    );
    if (!task || !active || hasNote) return [];
    const updatedAt = parseTime(active.checkpoint_at || active.started_at);
    const isStale = view.world.now() - (updatedAt ?? Infinity) >= view.policy.staleMinutes * MINUTE;
    return {
      id: null,
      thread: null,
      branch,
      status: "open",
      teammate: null,
      objective: null,
      worktree: root,
      worktree_state: state,
      updated_at: updatedAt === undefined ? null : isoSeconds(updatedAt),
      git_state: null,
      behind: 0,
      agent: null,
      next_action: null,
      attention: [
        ...(task.overlaps.length > 0 ? ["scope_overlap" as const] : []),
        ...(isStale ? ["stale" as const] : []),
      ],
      handover: null,
      turns: 0,
      turns_since_note: 0,
      ending: null,
      taken_by: null,
      files: [],
      files_total: 0,
      uncommitted_files: [],
      uncommitted_files_total: 0,
      overlaps: [],
      tasks: [task],
      missing_files: [],
      missing_files_total: 0,
      snapshot: null,
      at_work: [],
    };
  });
}

function isOutIn({ branch, newest, isEarlier }: Thread, worktree: ActiveWorktree): boolean {
  return branch === DETACHED ? worktree.root === newest.worktree : worktree.branch === branch && !isEarlier;
}

/** The worktree that has its branch out; of several, its own. A thread with no note is where its files are. */
function worktreeWith({ worktrees }: Survey, thread: Thread): ActiveWorktree | undefined {
  const own = worktrees.find(({ root }) => root === thread.newest.worktree);
  if (thread.status === "deleted") return undefined;
  if (own && (isOutIn(thread, own) || (thread.notes.length === 0 && thread.uncommitted.length > 0))) return own;
  return worktrees.find((worktree) => isOutIn(thread, worktree));
}

/** Measuring drift takes several git calls a thread, so blob ids first rule out those whose work cannot be missing. */
function codeStandings(survey: Survey, threads: readonly Thread[]): Map<Thread, CodeStanding> {
  const { view, tips, worktrees } = survey;
  const { checkout, world, captures } = view;
  const placed = [
    ...lastCodeOf(
      view,
      threads.filter(({ status }) => status !== "deleted" && status !== "settled"),
    ),
  ].flatMap(([thread, code]) => {
    const out = worktreeWith(survey, thread);
    const tip = out?.head ?? tips.local.get(thread.branch) ?? tips.remote.get(thread.branch);
    return tip === undefined ? [] : { thread, code, out, tip };
  });
  const states = gitStatesOf(
    checkout,
    placed.map(({ code, tip }) => ({ from: code.snapshot.head, to: tip })),
  );
  // Halfway through a rebase or a bisection the files are neither as they were nor as they will be.
  const isJudged = ({ thread, out }: (typeof placed)[number]): boolean =>
    isOpen(thread) && !thread.teammate && (out?.state ?? "checked_out") === "checked_out";
  const blobOf = lookUpBlobs(
    checkout.git,
    placed.filter(isJudged).flatMap(({ code, tip }) => code.snapshot.files.map(({ path }) => ({ commit: tip, path }))),
  );

  const standingOf = (each: (typeof placed)[number], state: GitState["kind"]): CodeStanding => {
    const { thread, code, out, tip } = each;
    const { snapshot } = code;
    const writer = out ?? worktrees.find(({ root }) => root === code.step.worktree);
    // Its worktree may have switched to a new branch, and taken the files there.
    const now =
      writer && snapshot.files.length > 0 && isJudged(each) ? captureIn(view, captures, writer.root) : undefined;
    const own = new Set(thread.notes.length > 0 ? snapshot.files.map(({ path }) => path) : filesOf(thread.turns));
    const mayBeUndone = snapshot.files.some(
      ({ path, base }) => own.has(path) && !now?.versions.has(path) && blobOf(tip, path) === base,
    );
    if (!isJudged(each) || (!mayBeUndone && state !== "diverged")) return { state, behind: 0, loss: undefined };
    const there = {
      ...checkout,
      git: { ...checkout.git, cwd: writer?.root ?? checkout.root },
      branch: thread.branch,
      head: tip,
    };
    const behind = commitsBehind(there, snapshot.head, gitStateOf(there, snapshot.head));
    const here = out && captureIn(view, captures, out.root);
    const missing = here
      ? measureDrift(there, snapshot, here.snapshot).missing_files
      : judgeAtTip(checkout, snapshot, tip).missing;
    const hasGoneAlong = !out && writer !== undefined && missing.length > 0 && judgeIn(writer, snapshot).length === 0;
    const lost = missing.filter((path) => (thread.notes.length > 0 && behind === 0) || own.has(path));
    return { state, behind, loss: hasGoneAlong ? undefined : lossOf(code, lost, tip) };
  };
  const judgeIn = ({ root, head }: ActiveWorktree, snapshot: Snapshot): string[] => {
    const there = { ...checkout, git: { ...checkout.git, cwd: root }, head };
    return measureDrift(there, snapshot, captureIn(view, captures, root)?.snapshot ?? { head, files: [] })
      .missing_files;
  };
  return new Map(
    placed.map((each, index) => {
      const state = states[index] ?? "unknown";
      try {
        return [each.thread, standingOf(each, state)];
      } catch (error) {
        world.warn(`cannot tell whether the work on ${each.thread.branch} is there: ${errorMessage(error)}`);
        return [each.thread, { state, behind: 0, loss: undefined }];
      }
    }),
  );
}

/** A note lists all that was uncommitted in its worktree, whoever changed it. So its files count only against other worktrees. */
function overlapsAmong(view: View, open: readonly Thread[]): Map<Thread, BoardRow["overlaps"]> {
  const changers = new Map<string, { thread: Thread; isByTurn: boolean }[]>();
  for (const thread of open) {
    // What is committed to the default branch is everyone's already.
    const byTurn = new Set(isPlainlyDefault(view.checkout, thread.branch) ? thread.uncommitted : filesOf(thread.turns));
    const noted =
      thread.turns.length > 0 ? [] : thread.notes.slice(-1).flatMap((note) => headerOf(view, note).changed_files);
    for (const path of new Set([...byTurn, ...noted]))
      changers.set(path, [...(changers.get(path) ?? []), { thread, isByTurn: byTurn.has(path) }]);
  }
  const overlaps = new Map<Thread, BoardRow["overlaps"]>();
  for (const [path, all] of changers) {
    for (const one of all) {
      const other = all.find(
        ({ thread, isByTurn }) =>
          thread !== one.thread &&
          ((isByTurn && one.isByTurn) || thread.newest.worktree !== one.thread.newest.worktree),
      );
      if (!other) continue;
      const known = overlaps.get(one.thread) ?? [];
      const id = shortId(other.thread.newest);
      const entry = known.find((each) => each.id === id) ?? known[known.push({ id, files: [] }) - 1];
      if (entry && entry.files.length < MAX_FILES) entry.files.push(path);
      overlaps.set(one.thread, known);
    }
  }
  return overlaps;
}

/** A first line such as "Run these:" says nothing without those that follow. */
function nextStep(note: string, policy: Policy): string {
  const text = sectionText(note, nextActionName(policy), policy);
  const first = firstLine(text || note);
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

/** A record's own file, which the board names rather than the vault's copy. */
function fileIn(worktrees: readonly ActiveWorktree[], { id, worktree }: RecordStep): string | undefined {
  const { store } = worktrees.find(({ root }) => root === worktree) ?? {};
  return store && [store.handovers, store.closings].map((folder) => join(folder, `${id}.md`)).find(existsSync);
}

function whereabouts(
  { view, worktrees }: Survey,
  { newest }: Thread,
  out: ActiveWorktree | undefined,
): Pick<BoardRow, "worktree" | "worktree_state"> {
  if (out) return { worktree: out.root, worktree_state: out.state };
  const recorded = newest.kind === "turn" ? positionOf(newest).root : headerOf(view, newest).worktree;
  if (newest.worktree === undefined) return { worktree: recorded, worktree_state: "elsewhere" };
  // A worktree that was moved has taken its copy of the record along.
  const writer = worktrees.find(
    ({ root, store }) => root === newest.worktree || existsSync(join(store.handovers, `${newest.id}.md`)),
  );
  return { worktree: writer?.root ?? recorded, worktree_state: writer ? "not_checked_out" : "gone" };
}

function taskOf({ task, root }: ActiveWorktree, worktrees: readonly ActiveWorktree[]): BoardTask | undefined {
  if (!task) return undefined;
  const overlaps = worktrees.flatMap((other) => {
    if (!other.task || other.root === root) return [];
    const paths = sharedScope(task.scope, other.task.scope);
    return paths.length > 0 ? [{ task_id: other.task.id, branch: other.branch, worktree: other.root, paths }] : [];
  });
  return { id: task.id, task: maskLikelySecrets(task.task), scope: task.scope, worktree: root, overlaps };
}

// What git knows of each thread: the worktree that has it, whether its work is still there, and whose files it shares.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../base/failure";
import { DETACHED, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { commitsBehind, gitStateOf, gitStatesOf, judgeAtTip, measureDrift, type GitState } from "../code/drift";
import { readBranchTips, readDefaultBranch, type BranchTips } from "../git/branches";
import { branchBeingBisected, isBranchName, readCheckout, type Checkout } from "../git/checkout";
import { changesOutside } from "../git/commits";
import { lookUpBlobs } from "../git/trees";
import { leadsTo, listWorktrees } from "../git/worktrees";
import { loadPolicyOrDefaults, readKeeps, type Keeps } from "../store/policy-file";
import { readActiveTask, type Task } from "../store/task";
import { locateStore, realPath, type Store, type Workspace } from "../store/workspace";
import { headerOf, lastCodeOf } from "../work/notes";
import { readWork } from "../work/read";
import { lossOf, type Loss } from "../work/report";
import { captureIn } from "../work/status";
import { filesOf, hasChanged, isOpen, type Thread } from "../work/thread";
import { positionOf } from "../work/turns";
import { readWholeView, type View } from "../work/view";
import type { BoardRow } from "./shapes";

/** A worktree that exists, and what goes on in it. */
export interface ActiveWorktree {
  root: string;
  branch: string;
  head: string;
  state: "checked_out" | "rebasing" | "bisecting";
  store: Store;
  task: Task | undefined;
}

export interface Survey {
  view: View;
  threads: Thread[];
  keeps: Keeps;
  worktrees: ActiveWorktree[];
  tips: BranchTips;
}

/** How a thread's newest snapshot stands against its branch. */
interface CodeStanding {
  state: GitState["kind"];
  behind?: number;
  loss?: Loss;
}

type Facts = Pick<Checkout, "root" | "branch" | "head"> & { gitDir?: string };

export async function readSurvey(workspace: Workspace): Promise<Survey> {
  const policy = await loadPolicyOrDefaults(workspace.store);
  const view = readWholeView(await readWork(workspace), policy);
  const [worktrees, tips] = [readWorktrees(workspace), readBranchTips(workspace.checkout.git)];
  // A branch has no ref before its first commit.
  for (const { branch, head } of worktrees) if (head === NO_COMMIT) tips.local.set(branch, head);
  // A header that someone wrote by hand may name anything as its branch.
  const threads = view.threads.filter(({ branch }) => branch === DETACHED || isBranchName(branch));
  return { view, threads, keeps: await readKeeps(workspace), worktrees, tips };
}

/** This worktree first. One that cannot be read is left out with a warning. */
function readWorktrees({ world, checkout, store }: Workspace): ActiveWorktree[] {
  const listed = listWorktrees(checkout.git).map((entry) => ({ ...entry, root: realPath(entry.root) ?? entry.root }));
  const isDetached = (root: string): boolean => listed.some((entry) => entry.root === root && !entry.branch);
  const worktreeOf = ({ root, branch, head, gitDir }: Facts, itsStore: Store): ActiveWorktree => {
    const bisected = branch === DETACHED && gitDir !== undefined ? branchBeingBisected(gitDir) : undefined;
    const isRebasing = isDetached(root) && branch !== DETACHED;
    const state = bisected !== undefined ? "bisecting" : isRebasing ? "rebasing" : "checked_out";
    return { root, branch: bisected ?? branch, head, state, store: itsStore, task: readActiveTask(itsStore) };
  };

  const worktrees = [worktreeOf(checkout, store)];
  for (const { root, head, branch } of listed) {
    // For a submodule git lists the git directory in place of the main worktree.
    const isGitDirectory = root === checkout.commonDir;
    if (root === checkout.root || !(isGitDirectory || leadsTo(root, checkout.commonDir))) continue;
    try {
      const facts = branch === undefined || isGitDirectory ? readCheckout(root, world.env) : { root, head, branch };
      if (facts.root === checkout.root) continue;
      const warn = (message: string): void => world.warn(`in ${facts.root}: ${message}`);
      worktrees.push(worktreeOf(facts, locateStore(facts.root, checkout.commonDir, warn)));
    } catch (error) {
      if (!isGitDirectory) world.warn(`skipped the worktree ${root}: ${errorMessage(error)}`);
    }
  }
  return worktrees;
}

export function isOutIn({ branch, newest, isEarlier }: Thread, worktree: ActiveWorktree): boolean {
  return branch === DETACHED ? worktree.root === newest.worktree : worktree.branch === branch && !isEarlier;
}

/** The worktree that has its branch out; of several, its own. A thread with no note is where its files are. */
export function worktreeWith({ worktrees }: Survey, thread: Thread): ActiveWorktree | undefined {
  const own = worktrees.find(({ root }) => root === thread.newest.worktree);
  if (thread.status === "deleted") return undefined;
  if (own && (isOutIn(thread, own) || (thread.notes.length === 0 && thread.uncommitted.length > 0))) return own;
  return worktrees.find((worktree) => isOutIn(thread, worktree));
}

/** Measuring drift takes several git calls a thread, so blob ids first rule out those whose work cannot be missing. */
export function codeStandings(survey: Survey, threads: readonly Thread[]): Map<Thread, CodeStanding> {
  const { view, tips, worktrees } = survey;
  const { checkout, world } = view;
  const living = threads.filter(({ status }) => status !== "deleted" && status !== "settled");
  const placed = [...lastCodeOf(view, living)].flatMap(([thread, code]) => {
    const out = worktreeWith(survey, thread);
    const isAtTip = out?.state === "checked_out" || thread.branch === DETACHED;
    const tip = (isAtTip ? out?.head : undefined) ?? tips.local.get(thread.branch) ?? tips.remote.get(thread.branch);
    // Halfway through a rebase or a bisection the files are neither as they were nor as they will be.
    const isJudged = isOpen(thread) && !thread.teammate && (out?.state ?? "checked_out") === "checked_out";
    return tip === undefined ? [] : { thread, code, out, tip, isJudged };
  });
  const pairs = placed.map(({ code, tip }) => ({ from: code.snapshot.head, to: tip }));
  const states = gitStatesOf(checkout, pairs);
  const judged = placed.filter(({ isJudged }) => isJudged);
  const wanted = judged.flatMap(({ code, tip }) => code.snapshot.files.map(({ path }) => ({ commit: tip, path })));
  const blobOf = lookUpBlobs(checkout.git, wanted);

  const judge = ({ thread, code, out, tip }: (typeof placed)[number], state: GitState["kind"]): CodeStanding => {
    const { snapshot } = code;
    // Its worktree may have switched to a new branch, and taken the files there.
    const writer = out ?? worktrees.find(({ root }) => root === code.step.worktree);
    if (snapshot.files.length === 0 && state !== "diverged") return { state };
    const now = writer && captureIn(view, writer.root);
    const own = new Set(thread.notes.length > 0 ? snapshot.files.map(({ path }) => path) : filesOf(thread.turns));
    const mayBeUndone = snapshot.files.some(
      ({ path, base }) => own.has(path) && !now?.versions.has(path) && blobOf(tip, path) === base,
    );
    if (!mayBeUndone && state !== "diverged") return { state };
    const there = { ...checkout, git: { ...checkout.git, cwd: writer?.root ?? checkout.root }, branch: thread.branch };
    const behind = commitsBehind(there, snapshot.head, gitStateOf({ ...there, head: tip }, snapshot.head));
    const inWorktree = now && measureDrift({ ...there, head: now.snapshot.head }, snapshot, now.snapshot).missing_files;
    const missing =
      inWorktree && (out || inWorktree.length === 0) ? inWorktree : judgeAtTip(checkout, snapshot, tip).missing;
    const lost = missing.filter((path) => (thread.notes.length > 0 && behind === 0) || own.has(path));
    return { state, behind, loss: lossOf(view, code, lost, tip) };
  };
  return new Map(
    placed.map((each, index) => {
      const state = states[index] ?? "unknown";
      try {
        return [each.thread, each.isJudged ? judge(each, state) : { state }];
      } catch (error) {
        world.warn(`cannot tell whether the work on ${each.thread.branch} is there: ${errorMessage(error)}`);
        return [each.thread, { state }];
      }
    }),
  );
}

/** For each of these open threads: the others that have changed some of the same files, and which. */
export function overlapsAmong(survey: Survey, open: readonly Thread[]): Map<Thread, Map<Thread, string[]>> {
  const changers = new Map<string, { thread: Thread; changes: string[] }[]>();
  for (const [thread, files] of open.length > 1 ? changesOfThreads(survey, open) : [])
    for (const [path, changes] of files) changers.set(path, [...(changers.get(path) ?? []), { thread, changes }]);
  const overlaps = new Map(open.map((thread) => [thread, new Map<Thread, string[]>()]));
  // A thread that has all of another's changes to a file, as a stacked branch has, merely builds on it.
  const hasMore = (one: string[], other: string[]): boolean => one.some((change) => !other.includes(change));
  for (const [path, all] of changers) {
    for (const { thread, changes } of all) {
      const found = overlaps.get(thread);
      // A teammate's steps may continue a thread of the user's.
      for (const other of all.filter((each) => each.thread.id !== thread.id))
        if (hasMore(changes, other.changes) && hasMore(other.changes, changes))
          found?.set(other.thread, [...(found.get(other.thread) ?? []), path]);
    }
  }
  return overlaps;
}

/** The files that each thread changed, each with what holds a change to it: its turns, its worktree, or a commit. */
function changesOfThreads({ view, tips }: Survey, open: readonly Thread[]): Map<Thread, Map<string, string[]>> {
  const { name: base, tips: bases } = readDefaultBranch(view.checkout.git, tips);
  const tipOf = ({ branch }: Thread): string => tips.local.get(branch) ?? tips.remote.get(branch) ?? NO_COMMIT;
  const heads = bases.length > 0 ? open.map(tipOf).filter((tip) => tip !== NO_COMMIT && !bases.includes(tip)) : [];
  const commits = changesOutside(view.checkout.git, bases, heads);
  const changesOf = (thread: Thread): Map<string, string[]> => {
    const { branch, newest, notes, turns, uncommitted } = thread;
    const changes = new Map<string, string[]>();
    const add = (path: string, change: string): unknown => changes.set(path, [...(changes.get(path) ?? []), change]);
    // A note cannot tell who changed a file, so it speaks only for a thread whose turns do not.
    const note = hasChanged(thread) ? undefined : notes.at(-1);
    const noted = note ? headerOf(view, note).changed_files : [];
    // What is committed to the default branch is everyone's already.
    const now = branch === base && noted.length > 0 ? captureIn(view, newest.worktree ?? "") : undefined;
    // Two threads that left the same bytes, as when one only restored the other's file, do not get in each other's way.
    const left = new Map(turns.flatMap(({ files }) => [...files]).filter(([, version]) => version !== UNHASHED));
    for (const path of branch === base ? uncommitted : filesOf(turns)) add(path, left.get(path) || thread.id);
    for (const path of [...uncommitted, ...noted])
      if (now?.dirtySince.has(path) !== false) add(path, newest.worktree ?? thread.id);
    for (const [path, { after }] of commits.get(tipOf(thread)) ?? []) if (note || changes.has(path)) add(path, after);
    return changes;
  };
  return new Map(open.map((thread) => [thread, changesOf(thread)]));
}

export function whereabouts(survey: Survey, thread: Thread): Pick<BoardRow, "worktree" | "worktree_state"> {
  const [out, { newest }] = [worktreeWith(survey, thread), thread];
  if (out) return { worktree: out.root, worktree_state: out.state };
  const recorded = newest.kind === "turn" ? positionOf(newest).root : headerOf(survey.view, newest).worktree;
  if (newest.worktree === undefined) return { worktree: recorded, worktree_state: "elsewhere" };
  // A worktree that was moved has taken its copy of the record along.
  const hasCopy = ({ store }: ActiveWorktree): boolean => existsSync(join(store.handovers, `${newest.id}.md`));
  const writer = survey.worktrees.find((each) => each.root === newest.worktree || hasCopy(each));
  return { worktree: writer?.root ?? recorded, worktree_state: writer ? "not_checked_out" : "gone" };
}

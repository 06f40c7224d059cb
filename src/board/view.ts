// What git knows of the threads: the worktree that has each, whether its work is still there, and what it changed.
import { errorMessage } from "../base/failure";
import { MINUTE } from "../base/time";
import { DETACHED, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { commitsBehind, gitStateOf, gitStatesOf, judgeAtTip, measureDrift, type GitState } from "../code/drift";
import { readBranchTips, readDefaultBranch, type BranchTips } from "../git/branches";
import { branchBeingBisected, isBranchName, readCheckout, type Checkout } from "../git/checkout";
import { changesOutside } from "../git/commits";
import { mayBeFiltered } from "../git/status";
import { hashFiles, lookUpBlobs } from "../git/trees";
import { leadsTo, listWorktrees } from "../git/worktrees";
import { policyOf } from "../store/policy-file";
import { readActiveTask, type Task } from "../store/task";
import { locateStore, realPath, type Store, type Workspace } from "../store/workspace";
import { headerOf, lastCodeOf } from "../work/notes";
import { readWork } from "../work/read";
import { lossOf } from "../work/report";
import { captureIn } from "../work/status";
import type { MissingWork } from "../work/summary";
import { COMMITTED, filesOf, hasChanged, isOpen, type Thread } from "../work/thread";
import { readWholeView, type View } from "../work/view";

/** A worktree that exists, and what goes on in it. */
export interface ActiveWorktree {
  root: string;
  branch: string;
  head: string;
  state: "checked_out" | "rebasing" | "bisecting";
  store: Store;
  task: Task | undefined;
}

/** How a thread's newest snapshot stands against its branch. */
interface Standing {
  state: GitState["kind"];
  behind?: number;
  loss?: MissingWork;
}

/** The files that a thread changed, each with what holds a change to it: a version, a worktree or a commit. */
type Changes = Map<string, string[]>;

export interface BoardView extends View {
  /** The worktree, or the folder above several repositories, that commands and paths are worded for. */
  from: string;
  worktrees: ActiveWorktree[];
  tips: BranchTips;
  standings: Map<Thread, Standing>;
  changes: Map<Thread, Changes>;
}

/** Git is asked only about the open threads, unless `all` are wanted. */
export async function readBoardView(
  workspace: Workspace,
  all = false,
  from = workspace.checkout.root,
): Promise<BoardView> {
  const whole = readWholeView(await readWork(workspace));
  const view: BoardView = {
    ...whole,
    // A header that someone wrote by hand may name anything as its branch.
    threads: whole.threads.filter(({ branch }) => branch === DETACHED || isBranchName(branch)),
    from,
    worktrees: readWorktrees(workspace),
    tips: readBranchTips(workspace.checkout.git),
    standings: new Map(),
    changes: new Map(),
  };
  // A branch has no ref before its first commit.
  for (const { branch, head } of view.worktrees) if (head === NO_COMMIT) view.tips.local.set(branch, head);
  const open = view.threads.filter(isOpen);
  const isJudged = ({ status }: Thread): boolean => status !== "deleted" && status !== "settled";
  addStandings(view, all ? view.threads.filter(isJudged) : open);
  // A teammate's work that has gone stale was most likely finished without a word.
  const live = open.filter(({ teammate, newest }) => teammate !== COMMITTED && !(teammate && isStale(view, newest.at)));
  if (live.length > 1) addChanges(view, live);
  return view;
}

export function isStale(view: View, at: number): boolean {
  return view.world.now() - at >= policyOf(view).staleMinutes * MINUTE;
}

/** One that cannot be read is left out with a warning. */
function readWorktrees({ world, checkout }: Workspace): ActiveWorktree[] {
  const { commonDir } = checkout;
  const listed = new Map(listWorktrees(checkout.git).map((entry) => [realPath(entry.root) ?? entry.root, entry]));
  const worktrees = new Map<string, ActiveWorktree>();
  const add = ({ root, head, branch }: Pick<Checkout, "root" | "head" | "branch">, gitDir?: string): void => {
    const bisected = gitDir && branch === DETACHED ? branchBeingBisected(gitDir) : undefined;
    const isRebasing = listed.has(root) && !listed.get(root)?.branch && branch !== DETACHED;
    const state = (bisected && "bisecting") || (isRebasing ? "rebasing" : "checked_out");
    const store = locateStore(root, commonDir, (message) => world.warn(`in ${root}: ${message}`));
    worktrees.set(root, { root, branch: bisected ?? branch, head, state, store, task: readActiveTask(store) });
  };
  add(checkout, checkout.gitDir);
  for (const [root, { head, branch }] of listed) {
    // For a submodule git lists the git directory in place of the main worktree.
    if (root === checkout.root || !(root === commonDir || leadsTo(root, commonDir))) continue;
    try {
      const read = branch && root !== commonDir ? undefined : readCheckout(root, world.env);
      add(read ?? { root, head, branch: branch ?? DETACHED }, read?.gitDir);
    } catch (error) {
      if (root !== commonDir) world.warn(`skipped the worktree ${root}: ${errorMessage(error)}`);
    }
  }
  return [...worktrees.values()];
}

export function isOutIn({ branch, newest, isEarlier }: Thread, worktree: ActiveWorktree): boolean {
  return branch === DETACHED ? worktree.root === newest.worktree : worktree.branch === branch && !isEarlier;
}

/** The worktree that has its branch out; of several, its own. A thread with no note is where its files are. */
export function worktreeWith({ worktrees }: BoardView, thread: Thread): ActiveWorktree | undefined {
  // An agent that merely asks about the work from another worktree does not move it.
  const last = thread.steps.findLast((step) => step.kind !== "turn" || step.files.size > 0) ?? thread.newest;
  const own = worktrees.find(({ root }) => root === last.worktree);
  if (thread.status === "deleted") return undefined;
  if (own && (isOutIn(thread, own) || (thread.notes.length === 0 && thread.uncommitted.length > 0))) return own;
  return worktrees.find((worktree) => isOutIn(thread, worktree));
}

function tipOf({ tips }: BoardView, { branch }: Thread): string | undefined {
  return tips.local.get(branch) ?? tips.remote.get(branch);
}

function addStandings(view: BoardView, threads: readonly Thread[]): void {
  const { checkout, world, worktrees, standings } = view;
  const placed = [...lastCodeOf(view, threads)].flatMap(([thread, code]) => {
    const out = worktreeWith(view, thread);
    const isOut = out && isOutIn(thread, out) && (out.state === "checked_out" || thread.branch === DETACHED);
    const tip = isOut ? out.head : (tipOf(view, thread) ?? out?.head);
    const own = new Set(thread.notes.length > 0 ? code.snapshot.files.map(({ path }) => path) : filesOf(thread.turns));
    return tip === undefined ? [] : { thread, code, out, own, from: code.snapshot.head, to: tip };
  });
  const states = gitStatesOf(checkout, placed);
  const wanted = placed.flatMap(({ own, to }) => [...own].map((path) => ({ commit: to, path })));
  const blobOf = lookUpBlobs(checkout.git, wanted);

  for (const [index, { thread, code, out, own, from, to: tip }] of placed.entries()) {
    const state = states[index] ?? "unknown";
    standings.set(thread, { state });
    // Halfway through a rebase or a bisection the files are neither as they were nor as they will be.
    if (!isOpen(thread) || thread.teammate || (out && out.state !== "checked_out")) continue;
    // Its worktree may have switched to a new branch, and taken the files there.
    const writer = out ?? worktrees.find(({ root }) => root === code.step.worktree);
    const there = { ...checkout, git: { ...checkout.git, cwd: writer?.root ?? checkout.root }, branch: thread.branch };
    try {
      // Measuring drift takes several git calls, so the files that cannot be missing are ruled out first.
      const files = code.snapshot.files.filter(({ path, base }) => own.has(path) && blobOf(tip, path) === base);
      const onDisk = hashFiles(there.git, writer ? files.map(({ path }) => path) : []);
      const isAsBefore = files.some(({ path, base }) => [base, UNHASHED].includes(onDisk.get(path) ?? base));
      // The bytes of a file that has a filter are not those of its blob.
      const altered = files.flatMap(({ path, version }) => (onDisk.get(path) === version ? [] : path));
      if (state !== "diverged" && !isAsBefore && !mayBeFiltered(there.git, altered)) continue;

      const now = writer && captureIn(view, writer.root)?.snapshot;
      const behind = commitsBehind(there, from, gitStateOf({ ...there, head: tip }, from));
      const lacking = now && measureDrift({ ...there, head: now.head }, code.snapshot, now).missing_files;
      // A worktree that has another branch out may lack what the thread's own branch has.
      const atTip =
        now?.head === tip || lacking?.length === 0 ? lacking : judgeAtTip(checkout, code.snapshot, tip).missing;
      const missing = atTip?.filter((path) => lacking?.includes(path) ?? true) ?? [];
      const lost = missing.filter((path) => (thread.notes.length > 0 && behind === 0) || own.has(path));
      standings.set(thread, { state, behind, loss: lossOf(view, code, lost, tip) });
    } catch (error) {
      world.warn(`cannot tell whether the work on ${thread.branch} is there: ${errorMessage(error)}`);
    }
  }
}

function addChanges(view: BoardView, threads: readonly Thread[]): void {
  const { git } = view.checkout;
  const { name: base, tips: bases } = readDefaultBranch(git, view.tips);
  const tips = threads.map((thread) => tipOf(view, thread) ?? NO_COMMIT);
  const heads = tips.filter((tip) => bases.length > 0 && tip !== NO_COMMIT && !bases.includes(tip));
  const commits = changesOutside(git, bases, heads);
  for (const thread of threads) {
    const { branch, newest, notes, turns, uncommitted } = thread;
    const changes: Changes = new Map();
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
    for (const { path, after } of commits.get(tipOf(view, thread) ?? "") ?? [])
      if (note || changes.has(path)) add(path, after);
    view.changes.set(thread, changes);
  }
}

/** The other open threads that have changed some of the same files. */
export function overlapsOf({ changes }: BoardView, thread: Thread): { other: Thread; paths: string[] }[] {
  const own = [...(changes.get(thread) ?? [])];
  // A thread that has all of another's changes to a file, as a stacked branch has, merely builds on it.
  const differ = (one: string[], other: string[] = []): boolean =>
    other.some((change) => !one.includes(change)) && one.some((change) => !other.includes(change));
  return (own.length > 0 ? [...changes] : []).flatMap(([other, theirs]) => {
    const paths = own.filter(([path, mine]) => differ(mine, theirs.get(path))).map(([path]) => path);
    // A teammate's steps may continue a thread of the user's.
    return paths.length > 0 && other.id !== thread.id ? { other, paths } : [];
  });
}

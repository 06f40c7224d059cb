// The threads as one caller finds them in one worktree: all that `choose.ts` decides from.
import { relative } from "node:path";
import { DETACHED, isInsidePath, NO_COMMIT } from "../base/tree-state";
import type { Capture } from "../code/capture";
import { gitStatesOf, measureDrift } from "../code/drift";
import type { Snapshot } from "../code/snapshot";
import { readBranchTips, readDefaultBranch } from "../git/branches";
import { branchBeingBisected, checkedBranchName, readCheckout, type Checkout } from "../git/checkout";
import { commitsOutside, knownCommits, mergeBase } from "../git/commits";
import { isSharedWithJj, readJjChanges, type JjChanges } from "../git/jj";
import { diffCommits } from "../git/trees";
import { leadsTo, worktreeKey } from "../git/worktrees";
import { journalName } from "../store/journal";
import { realPath } from "../store/workspace";
import { withSlashes } from "../system/files";
import { madeFrom } from "./branches";
import { headerOf, lastCodeOf } from "./notes";
import type { Work } from "./read";
import { captureIn, judge, uncommittedOf, type JudgedWork } from "./status";
import { changeOf, hasNote, isUnfinished, isUsers, newestFirst, type RecordStep, type Thread } from "./thread";

export interface View extends JudgedWork {
  /** The branch that is out, unless another was asked for. */
  branch: string;
  /** Where the caller stands, from the worktree's root. */
  subfolder: string;
  /** The branch's threads, newest first, whatever their status. Teammates' too. */
  ofBranch: Thread[];
  /** Those, and the threads of other branches whose work has come here. */
  here: Thread[];
  /** The threads that the caller's conversation has been in, the present one last. For a person, those continued here. */
  own: Thread[];
}

export interface ViewOptions {
  branch?: string;
  /** Threads to judge besides those that are here. */
  also?: readonly Thread[];
  /** This worktree's, if it was taken already. */
  now?: Capture;
}

/** Asking whether a thread has followed to this branch costs several git calls. */
const MAX_FOLLOWED = 5;
/** Their ids go on a command line. */
const MAX_JJ_CHANGES = 200;

/** With the status of each thread that is here, or is the caller's own. */
export function readView(work: Work, options: ViewOptions = {}): View {
  const view = readBranchView(work, options);
  const { ofBranch, checkout, store } = view;
  const isOut = view.branch === checkout.branch;
  if (isOut) {
    const isOfBranch = new Set(ofBranch);
    // Uncommitted files go along when the worktree switches branch, and so does a thread that has nothing but them.
    const isCarried = (thread: Thread): boolean =>
      !isOfBranch.has(thread) &&
      thread.notes.length === 0 &&
      !thread.closing &&
      thread.turns.some(({ worktree, files }) => worktree === store.root && files.size > 0) &&
      uncommittedOf(view, thread).length > 0;
    view.here = [...ofBranch, ...followedThreads(view), ...work.threads.filter(isCarried)].sort(newestFirst);
  }
  const judged = new Set([...view.here, ...view.own.slice(-1), ...(options.also ?? [])]);
  judge(view, [...judged], new Set(isOut ? view.here : []));
  // A finished thread's status needs no word of its files, but a reader who names it does.
  for (const thread of options.also ?? []) if (thread.closing) thread.uncommitted = uncommittedOf(view, thread);
  return view;
}

/** Only the branch's own threads, and none judged. It mostly takes no git call. */
export function readBranchView(work: Work, options: ViewOptions = {}): View {
  const { world, checkout, store, caller, threads } = work;
  const branch = options.branch === undefined ? checkout.branch : checkedBranchName(options.branch);
  // A turn on another branch moves a thread there, but its note stays this branch's too.
  const named = threads.filter((thread) => thread.branch === branch || thread.notes.at(-1)?.branch === branch);
  const byGit = branch === DETACHED ? inHistory(work, named) : named;
  const jj = branch === checkout.branch ? askJj(work) : undefined;
  const ofBranch = jj ? threadsOfChange(work, byGit, jj) : byGit;
  const path =
    world.cwd === checkout.root ? "" : withSlashes(relative(checkout.root, realPath(world.cwd) ?? world.cwd));
  return {
    ...work,
    branch,
    subfolder: isInsidePath(path) ? path : "",
    ofBranch,
    here: ofBranch,
    own: caller.isOneOfSeveral ? [] : (work.visited.get(journalName(caller.conversation, worktreeKey(checkout))) ?? []),
    jj,
    captures: new Map(options.now ? [[store.root, options.now]] : []),
  };
}

/** This worktree's uncommitted files as they are now. */
export function captureHere(view: View): Capture {
  return captureIn(view, view.store.root) as Capture;
}

function askJj({ checkout, records, world }: Work): JjChanges | undefined {
  if (!isSharedWithJj(checkout)) return undefined;
  const changes = new Set(records.flatMap(({ entry }) => entry.header.change ?? []));
  return readJjChanges(checkout, [...changes].slice(-MAX_JJ_CHANGES), world.warn);
}

/** A detached HEAD has the threads of its own worktree whose commit it descends from. */
function inHistory(work: Work, threads: readonly Thread[]): Thread[] {
  const { checkout, store } = work;
  const own = threads.filter(({ newest }) => newest.worktree === store.root);
  const code = lastCodeOf(work, own);
  const pairs = own.map((thread) => ({ from: code.get(thread)?.snapshot.head ?? checkout.head, to: checkout.head }));
  const states = gitStatesOf(checkout, pairs);
  return own.filter((_, index) => states[index] === "exact" || states[index] === "advanced");
}

/** With jj a note belongs to its change and that change's descendants. The nearest change with a note wins. */
function threadsOfChange(work: Work, byGit: readonly Thread[], jj: JjChanges): Thread[] {
  const recordOf = ({ notes, closing }: Thread): RecordStep | undefined => notes.at(-1) ?? closing;
  const distanceOf = (thread: Thread): number => {
    const { change } = recordOf(thread)?.entry.header ?? {};
    return (change === undefined || thread.teammate !== undefined ? undefined : jj.distanceOf(change)) ?? Infinity;
  };
  const nearest = work.threads.reduce((least, thread) => Math.min(least, distanceOf(thread)), Infinity);
  // jj detaches HEAD to move it. So a branch that has moved was committed to with git, and the note stays that branch's.
  const goesByGit = (record: RecordStep | undefined): boolean => {
    if (!record?.entry.header.change) return true;
    if (record.branch === DETACHED) return false;
    return !jj.exists(record.entry.header.change) || headerOf(work, record).head !== work.checkout.head;
  };
  return work.threads.filter(
    (thread) =>
      (nearest < Infinity && distanceOf(thread) === nearest) || (byGit.includes(thread) && goesByGit(recordOf(thread))),
  );
}

/** For a branch with no note of its own: the unfinished threads of other branches whose note's work has come here. */
export function followedThreads(view: View): Thread[] {
  const { checkout, store, threads, jj } = view;
  const isNoted = (thread: Thread): boolean => hasNote(thread) && isUsers(thread);
  const canFollow = (thread: Thread): boolean => isNoted(thread) && isUnfinished(thread) && !(jj && changeOf(thread));
  if (view.ofBranch.some((thread) => isNoted(thread) && !thread.isEarlier) || !threads.some(canFollow)) return [];
  const on = (branch: string | undefined): Thread[] =>
    threads.filter(
      (thread) =>
        thread.branch === branch && canFollow(thread) && (branch !== DETACHED || thread.newest.worktree === store.root),
    );
  const cameAlong = (candidates: Thread[]): Thread[] =>
    [...lastCodeOf(view, candidates.slice(0, MAX_FOLLOWED))].flatMap(([thread, { snapshot }]) =>
      hasOwnWork(checkout, thread.branch, snapshot) && isWorkHere(view, snapshot) ? thread : [],
    );
  if (checkout.branch !== DETACHED) return cameAlong(on(madeFrom(checkout, view.lives)));

  const bisected = branchBeingBisected(checkout.gitDir);
  if (bisected !== undefined) return on(bisected);
  const rewritten = cameAlong(on(DETACHED));
  if (rewritten.length > 0) return rewritten;
  const { local, remote } = readBranchTips(checkout.git);
  return [...new Map([...remote, ...local])].flatMap(([branch, tip]) => (tip === checkout.head ? on(branch) : []));
}

/** Whether the snapshot has commits, or uncommitted files, that the default branch lacks. */
function hasOwnWork({ git, head: now }: Checkout, branch: string, { head, files }: Snapshot): boolean {
  const { name, tips } = readDefaultBranch(git);
  const known = name === branch || head === NO_COMMIT ? undefined : knownCommits(git, [head]).get(head);
  if (known !== undefined && tips.every((tip) => commitsOutside(git, tip, [known]).has(known))) return true;
  if (files.length === 0 || now === NO_COMMIT) return files.length > 0;
  return tips.every((tip) => {
    const fork = mergeBase(git, tip, now);
    const committed = fork === undefined ? undefined : diffCommits(git, head, fork);
    return files.some(({ path }) => !committed?.has(path));
  });
}

function isWorkHere(view: View, snapshot: Snapshot): boolean {
  const { work, state } = measureDrift(view.checkout, snapshot, captureHere(view).snapshot);
  return work === "present" || (work === "unknown" && (state === "exact" || state === "advanced"));
}

/** Judges every thread of the repository, in whichever worktree it lies. */
export function readWholeView(work: Work): View {
  const { world, store, threads } = work;
  const view = readView({ ...work, caller: {} });
  // Work on a detached HEAD lives on as long as its own worktree would be briefed on it.
  const detached = threads.filter((thread) => thread.branch === DETACHED && !thread.closing);
  const roots = new Set(detached.flatMap(({ newest: { worktree } }) => worktree ?? []));
  const living = [...roots].flatMap((root) => {
    if (root === store.root || !leadsTo(root, store.commonDir)) return [];
    const checkout = readCheckout(root, world.env, world.deadline);
    const there = readBranchView({ ...view, checkout, store: { ...store, root } });
    return [...there.ofBranch, ...followedThreads(there)];
  });
  const rest = threads.filter(({ status }) => status === undefined);
  judge(view, rest, new Set(), (thread) => !living.includes(thread));
  return view;
}

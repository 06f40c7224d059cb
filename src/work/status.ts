// Few run `done`, so work has to end by itself. `judge` asks git what it must, and `statusOf` decides.
import { MINUTE } from "../base/time";
import { DETACHED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { remembering } from "../base/world";
import { capture, type Capture } from "../code/capture";
import { undoneCommits } from "../code/drift";
import { cameAfterMerge, hasCommittedAll, hasOnlyFollowed, mergedWork, type MergeCandidate } from "../code/merged";
import { mayHide, readSnapshot, type Snapshot } from "../code/snapshot";
import {
  headEvents,
  isPlainlyDefault,
  readBranchTips,
  readDefaultBranch,
  type BranchTips,
  type ReflogEvent,
} from "../git/branches";
import { readCheckout } from "../git/checkout";
import { knownCommits } from "../git/commits";
import type { JjChanges } from "../git/jj";
import { lookUpBlobs } from "../git/trees";
import { findWorktree, leadsTo } from "../git/worktrees";
import { policyOf } from "../store/policy-file";
import { eventsOfLife } from "./branches";
import { headerOf, lastCodeOf, newestSnapshot } from "./notes";
import type { Work } from "./read";
import { changeOf, filesOf, hasChanged, hasNoteOrChange, isCutOff, type Status, type Thread } from "./thread";

/** What a thread's status rests on, beyond its own steps and uncommitted files. */
interface StatusFacts {
  isMerged: boolean;
  isBranchGone: boolean;
  /** It is stale, and a newer thread of its branch has a note or a change. */
  isLeftBehind: boolean;
}

function statusOf(thread: Thread, { isMerged, isBranchGone, isLeftBehind }: StatusFacts): Status {
  const { uncommitted } = thread;
  if (thread.closing) return "finished";
  if (isMerged) return "merged";
  // Uncommitted files go along to another branch, and outlive the one that they were changed on.
  if (isBranchGone && (thread.notes.length > 0 || uncommitted.length === 0)) return "deleted";
  if (thread.notes.length === 0 && !isCutOff(thread) && uncommitted.length === 0) return "settled";
  return isLeftBehind && !(isCutOff(thread) && uncommitted.length > 0) ? "quiet" : "open";
}

/** The threads, with what has been read so far of the worktrees. */
export interface JudgedWork extends Work {
  jj: JjChanges | undefined;
  /** Each worktree's uncommitted files as they are now, by its root. Undefined for a worktree that is gone. */
  captures: Map<string, Capture | undefined>;
}

export function captureIn({ world, checkout, store, captures }: JudgedWork, root: string): Capture | undefined {
  if (captures.has(root)) return captures.get(root);
  let found: Capture | undefined;
  if (root === store.root) found = capture({ world, checkout, store });
  else if (leadsTo(root, store.commonDir)) {
    const there = readCheckout(root, world.env, world.deadline);
    found = capture({ world, store, checkout: { ...there, git: { ...there.git, read: checkout.git.read } } });
  }
  return captures.set(root, found).get(root);
}

/**
 * Sets each thread's status. A thread that is `here` needs no branch of its own. `isLost` says whether the worktree of
 * a thread on a detached HEAD has left that commit.
 */
export function judge(
  work: JudgedWork,
  threads: readonly Thread[],
  here: ReadonlySet<Thread>,
  isLost: (thread: Thread) => boolean = () => false,
): void {
  const { checkout, world, jj } = work;
  const { staleMinutes } = policyOf(work);
  const unfinished = threads.filter(({ closing }) => !closing);
  for (const thread of unfinished) thread.uncommitted = uncommittedOf(work, thread);
  addUndone(work, unfinished);

  // Most threads are on the default branch, where none is merged or deleted. That spares a call of git.
  const branches = new Set(unfinished.map(({ branch }) => branch));
  const topics = new Set([...branches].filter((branch) => !isPlainlyDefault(checkout, branch)));
  const needsTips = (thread: Thread): boolean =>
    (topics.has(thread.branch) && (hasNoteOrChange(thread) || !here.has(thread))) || isOfAnotherMachine(thread);
  const tips = unfinished.some(needsTips) ? readBranchTips(checkout.git) : undefined;
  if (tips) addUnarrived(work, unfinished.filter(isOfAnotherMachine), tips);

  const jjChangeOf = (thread: Thread): string | undefined => {
    const change = changeOf(thread);
    return change && jj?.exists(change) ? change : undefined;
  };
  const mayBeMerged = (thread: Thread): boolean => {
    const last = thread.turns.at(-1);
    // A last prompt that met a limit before any edit is still to be done, though the branch be merged.
    const isUnmet = here.has(thread) && last?.ending === "limit" && last.files.size === 0 && isCutOff(thread);
    const isDirty = thread.uncommitted.length > 0 && thread.newest.worktree !== undefined;
    return topics.has(thread.branch) && hasNoteOrChange(thread) && !jjChangeOf(thread) && !isUnmet && !isDirty;
  };
  const merged = tips && mergedThreads(work, unfinished.filter(mayBeMerged), tips);
  const isBranchGone = (thread: Thread): boolean => {
    const { branch, isEarlier, newest, notes } = thread;
    if (isEarlier || here.has(thread) || jjChangeOf(thread)) return isEarlier;
    if (branch === DETACHED) return isLost(thread);
    if (newest.worktree === undefined || branch === checkout.branch || tips?.local.has(branch) !== false) return false;
    // Deleting the branch of an experiment does not end the work on the topic branch that has its note.
    const note = notes.at(-1);
    if (note && !note.isEarlier && tips.local.has(note.branch) && !isPlainlyDefault(checkout, note.branch))
      return false;
    // A branch has no ref before its first commit.
    return captureIn(work, newest.worktree)?.snapshot.head !== NO_COMMIT;
  };

  const lineOf = ({ branch, teammate }: Thread): string => `${branch} ${teammate ?? ""}`;
  const working = work.threads.filter((thread) => !thread.isEarlier && hasNoteOrChange(thread));
  const newestWork = new Map(working.toReversed().map((thread) => [lineOf(thread), thread.newest.order]));
  for (const thread of threads) {
    const { newest } = thread;
    const change = jjChangeOf(thread);
    const isStale = world.now() - newest.at >= staleMinutes * MINUTE;
    thread.status = statusOf(thread, {
      isMerged: (change ? jj?.isMerged(change) : merged?.has(thread)) === true,
      isBranchGone: isBranchGone(thread),
      isLeftBehind: isStale && (newestWork.get(lineOf(thread)) ?? 0) > newest.order,
    });
  }
}

function isOfAnotherMachine({ newest, turns }: Thread): boolean {
  return newest.worktree === undefined && turns.length > 0;
}

/** The thread's files that are still uncommitted. One that was clean in between is somebody else's change. */
export function uncommittedOf(work: JudgedWork, { turns }: Thread): string[] {
  const paths = new Set<string>();
  for (const { files, end, isUnseen, worktree = work.store.root } of turns) {
    for (const [path, version] of files) {
      const now = version === "" ? undefined : captureIn(work, worktree);
      if (!now) continue;
      const since = now.dirtySince.get(path);
      const isUnbroken = since !== undefined && (isUnseen || since <= (end?.asOf ?? end?.order ?? Infinity));
      const isAsLeft = since !== undefined && version !== UNHASHED && now.versions.get(path) === version;
      // Where git cannot tell, or the snapshot has no room for the file, the work stays open.
      const isUntold = since === undefined && mayHide(now.snapshot, path);
      if (isUnbroken || isAsLeft || isUntold) paths.add(path);
    }
  }
  return [...paths].sort();
}

/** After `git reset --soft`, what a turn had committed is uncommitted again. */
function addUndone(work: JudgedWork, threads: readonly Thread[]): void {
  const { checkout } = work;
  const undoneIn = remembering((cwd: string) => {
    const { gitDir } = (leadsTo(cwd, checkout.commonDir) && findWorktree(cwd)) || {};
    return gitDir === undefined ? undefined : undoneCommits({ ...checkout, gitDir, git: { ...checkout.git, cwd } });
  });
  for (const { turns, uncommitted } of threads) {
    for (const { files, worktree, snapshot } of turns) {
      const undone = worktree && files.size > 0 && undoneIn(worktree);
      if (!undone) continue;
      const paths = [...files.keys()].filter((path) => undone.changes?.has(path));
      if (!paths[0] || !undone.commits.includes(readSnapshot(work.store, snapshot)?.head ?? "")) continue;
      for (const path of paths) {
        const version = captureIn(work, worktree)?.versions.get(path);
        if (version && undone.changes?.get(path)?.after.startsWith(version) && !uncommitted.includes(path))
          uncommitted.push(path);
      }
    }
  }
}

/** What a turn on another machine left uncommitted stays so until this clone's branch has a change to that file. */
function addUnarrived(work: Work, threads: readonly Thread[], { local, remote }: BranchTips): void {
  const { git } = work.checkout;
  const away = threads.flatMap((thread) => {
    const snapshot = thread.newest.kind === "turn" && newestSnapshot(work, thread)?.snapshot;
    if (!snapshot) return [];
    const changed = new Set(filesOf(thread.turns));
    const commit = local.get(thread.branch) ?? remote.get(thread.branch) ?? NO_COMMIT;
    const files = snapshot.files.filter(({ path }) => changed.has(path));
    return files.map(({ path, base }) => ({ thread, head: snapshot.head, commit, path, base }));
  });
  const known = knownCommits(git, [...new Set(away.map(({ head }) => head))].filter(isObjectId));
  const blobOf = lookUpBlobs(git, away);
  for (const { thread, head, commit, path, base } of away) {
    const hasArrived = known.has(head) && commit !== NO_COMMIT && blobOf(commit, path) !== base;
    if (!hasArrived && !thread.uncommitted.includes(path)) thread.uncommitted.push(path);
  }
  for (const { uncommitted } of threads) uncommitted.sort();
}

/** The threads whose work is in the default branch, or whose branch the server has deleted. */
function mergedThreads(work: JudgedWork, threads: readonly Thread[], tips: BranchTips): Set<Thread> {
  const { checkout, lives } = work;
  const { name: base, tips: bases } = readDefaultBranch(checkout.git, tips);
  const offBase = threads.filter(({ branch }) => branch !== base);
  const code = lastCodeOf(work, offBase);
  const branches = [...new Set(offBase.map(({ branch }) => branch))];
  const reflogs = new Map(branches.map((branch) => [branch, eventsOfLife(checkout, lives, branch)]));
  let moves: ReflogEvent[] | undefined;
  const lastTipOf = (branch: string): string | undefined => {
    moves ??= headEvents(checkout);
    return moves[moves.findLastIndex((move) => move.kind === "switched" && move.from === branch) - 1]?.commit;
  };
  const pruned: (MergeCandidate & { thread: Thread })[] = [];

  const candidates = offBase.flatMap((thread) => {
    const { branch, isEarlier, notes, turns } = thread;
    const isGone = isEarlier || branch === DETACHED;
    const tip = isGone ? undefined : (tips.local.get(branch) ?? tips.remote.get(branch));
    const snapshot = code.get(thread)?.snapshot ?? (tip === undefined ? undefined : { head: tip, files: [] });
    if (!snapshot) return [];
    const events = isGone ? [] : (reflogs.get(branch) ?? []);
    const began = (notes.at(-1)?.entry.header.branchStart ?? turns[0]?.prompt.position.branchStart)?.split(" ")[1];
    const firstHead = began ?? (notes[0] ? headerOf(work, notes[0]).head : snapshot.head);
    const whole = { thread, branch, snapshot, tip, hasMoved: !snapshot.head.startsWith(firstHead), events };

    const isPruned = !isGone && tips.pruned.has(branch) && (hasChanged(thread) || !hasOnlyFollowed(whole));
    if (isPruned && wasAllPushed(work, thread, snapshot)) pruned.push(whole);
    // A deleted branch may have had more commits than its thread saw, which a squash took in too.
    const last = tip === undefined && !isGone ? lastTipOf(branch) : undefined;
    if (last && last !== snapshot.head && hasCommittedAll(checkout.git, snapshot, last))
      return [whole, { ...whole, snapshot: { head: last, files: [] } }];
    // Commits that later work has added to the branch do not open this work again.
    const until = events.slice(0, events.findIndex(({ commit }) => commit === snapshot.head) + 1);
    if (tip === snapshot.head || until.length <= 1) return whole;
    const latest = work.threads.find((other) => other.branch === branch && hasNoteOrChange(other));
    return latest === thread ? whole : [whole, { ...whole, tip: undefined, events: until }];
  });
  const merged = new Set(mergedWork(checkout, bases, candidates).map(({ thread }) => thread));
  for (const each of pruned)
    if (!merged.has(each.thread) && !cameAfterMerge(checkout.git, bases.at(-1), each)) merged.add(each.thread);
  return merged;
}

/**
 * A squash with a reviewer's commit matches nothing here, so a branch that the server has deleted counts as merged.
 * That does not hold for work that came after the deletion, or is uncommitted.
 */
function wasAllPushed(work: JudgedWork, { notes, turns, newest }: Thread, { files }: Pick<Snapshot, "files">): boolean {
  const note = notes.at(-1);
  if ((note && headerOf(work, note).upstream === "gone") || turns.some(({ end }) => end?.isUpstreamGone)) return false;
  return !files.some(({ path }) => newest.worktree && captureIn(work, newest.worktree)?.dirtySince.has(path));
}

// Nobody runs `done`, so work has to end by itself. `judge` asks git what it must, and `statusOf` decides.
import { MINUTE } from "../base/time";
import { DETACHED, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { capture, type Capture } from "../code/capture";
import { hasOnlyFollowed, mergedWork } from "../code/merged";
import {
  headEvents,
  isPlainlyDefault,
  readBranchTips,
  readDefaultBranch,
  type BranchTips,
  type ReflogEvent,
} from "../git/branches";
import { readCheckout } from "../git/checkout";
import { knownCommits, provenDescents } from "../git/commits";
import type { JjChanges } from "../git/jj";
import { lookUpBlobs } from "../git/trees";
import { leadsTo } from "../git/worktrees";
import type { Workspace } from "../store/workspace";
import { eventsOfLife } from "./branches";
import { headerOf, lastCodeOf, newestSnapshot } from "./notes";
import type { Work } from "./read";
import { filesOf, hasChanged, hasNoteOrChange, isCutOff, type Status, type Thread } from "./thread";

/** What git says of a thread. */
export interface GitFacts {
  isMerged: boolean;
  isBranchGone: boolean;
  uncommitted: readonly string[];
}

/** The first that applies. `isLeftBehind`: it is stale, and a newer thread of its branch has a note or a change. */
export function statusOf(
  thread: Thread,
  { isMerged, isBranchGone, uncommitted }: GitFacts,
  isLeftBehind: boolean,
): Status {
  if (thread.closing) return "finished";
  if (isMerged) return "merged";
  // Uncommitted files go along to another branch, and outlive the one that they were changed on.
  if (isBranchGone && (thread.notes.length > 0 || uncommitted.length === 0)) return "deleted";
  if (thread.notes.length === 0 && !isCutOff(thread) && uncommitted.length === 0) return "settled";
  return isLeftBehind && !(isCutOff(thread) && uncommitted.length > 0) ? "quiet" : "open";
}

/** A worktree's uncommitted files as they are now, by its root. Each is looked at once, and undefined when it is gone. */
export type Captures = Map<string, Capture | undefined>;

export function captureIn(
  { world, checkout, store }: Workspace,
  captures: Captures,
  root: string,
): Capture | undefined {
  if (captures.has(root)) return captures.get(root);
  let found: Capture | undefined;
  if (root === store.root) found = capture({ world, checkout, store });
  else if (leadsTo(root, store.commonDir)) {
    const there = readCheckout(root, world.env, world.deadline);
    found = capture({ world, store, checkout: { ...there, git: { ...there.git, read: checkout.git.read } } });
  }
  return captures.set(root, found).get(root);
}

export interface Judging {
  staleMinutes: number;
  captures: Captures;
  /** The threads that are here, whose branch therefore is. */
  here: readonly Thread[];
  jj: JjChanges | undefined;
  /** For a thread on a detached HEAD: whether its own worktree still has its work. */
  livingDetached?: ReadonlySet<Thread>;
}

/** Sets the status of each of these threads. */
export function judge(
  work: Work,
  threads: readonly Thread[],
  { staleMinutes, captures, here, jj, livingDetached }: Judging,
): void {
  const { checkout, world } = work;
  const unfinished = threads.filter(({ closing }) => !closing);
  for (const thread of unfinished) thread.uncommitted = uncommittedOf(work, thread, captures);
  const isHere = new Set(here);
  const offDefault = new Map(unfinished.map(({ branch }) => [branch, true]));
  for (const branch of offDefault.keys()) offDefault.set(branch, !isPlainlyDefault(checkout, branch));
  const needsTips = (thread: Thread): boolean =>
    (offDefault.get(thread.branch) === true && (hasNoteOrChange(thread) || !isHere.has(thread))) ||
    (thread.newest.worktree === undefined && thread.turns.length > 0);
  const tips = unfinished.some(needsTips) ? readBranchTips(checkout.git) : undefined;
  if (tips) addUnarrived(work, unfinished, tips);
  const changeOf = ({ notes }: Thread): string => notes.at(-1)?.entry.header.change ?? "";
  const byJj = new Set(unfinished.filter((thread) => changeOf(thread) !== "" && jj?.exists(changeOf(thread))));
  // A request that was cut off before it changed anything is in no commit.
  const hasUnmetRequest = (thread: Thread): boolean =>
    isHere.has(thread) &&
    thread.turns.at(-1)?.ending === "limit" &&
    thread.turns.at(-1)?.files.size === 0 &&
    isCutOff(thread);
  const candidates = unfinished
    .filter((thread) => !byJj.has(thread) && offDefault.get(thread.branch) && hasNoteOrChange(thread))
    .filter((thread) => !hasUncommittedHere(thread) && !hasUnmetRequest(thread));
  const merged = tips ? mergedThreads(work, candidates, tips, captures) : new Set<Thread>();

  const newestWork = new Map<string, number>();
  const laneOf = ({ branch, teammate }: Thread): string => `${branch} ${teammate ?? ""}`;
  for (const thread of work.threads.toReversed())
    if (!thread.isEarlier && hasNoteOrChange(thread)) newestWork.set(laneOf(thread), thread.newest.order);
  const staleBefore = world.now() - staleMinutes * MINUTE;
  for (const thread of threads) {
    const { branch, newest, uncommitted } = thread;
    const isLocal =
      newest.worktree !== undefined && !isHere.has(thread) && !byJj.has(thread) && branch !== checkout.branch;
    // A branch has no ref before its first commit.
    const isUnborn = (): boolean => captureIn(work, captures, newest.worktree ?? "")?.snapshot.head === NO_COMMIT;
    const isBranchGone =
      thread.isEarlier ||
      (branch === DETACHED
        ? !isHere.has(thread) && !byJj.has(thread) && livingDetached?.has(thread) === false
        : isLocal && tips?.local.has(branch) === false && !isUnborn());
    const isMerged = byJj.has(thread) ? jj?.isMerged(changeOf(thread)) === true : merged.has(thread);
    const isLeftBehind = newest.at <= staleBefore && (newestWork.get(laneOf(thread)) ?? 0) > newest.order;
    thread.status = statusOf(thread, { isMerged, isBranchGone, uncommitted }, isLeftBehind);
  }
}

function hasUncommittedHere({ uncommitted, newest }: Thread): boolean {
  return uncommitted.length > 0 && newest.worktree !== undefined;
}

/** A file that was committed or discarded, and has been changed again since, is somebody else's change. */
export function uncommittedOf(work: Work, { turns }: Thread, captures: Captures): string[] {
  const paths = new Set<string>();
  for (const { files, end, isUnseen, worktree = work.store.root } of turns) {
    for (const [path, version] of files) {
      const now = version === "" ? undefined : captureIn(work, captures, worktree);
      const since = now?.dirtySince.get(path);
      // Where git cannot tell, or the snapshot has no room for the file, the work stays open.
      if (now && since === undefined && now.snapshot.unlisted?.under.some((start) => path.startsWith(start)))
        paths.add(path);
      if (!now || since === undefined) continue;
      const isUnbroken = isUnseen || since <= (end?.asOf ?? end?.order ?? Infinity);
      if (isUnbroken || (version !== UNHASHED && now.versions.get(path) === version)) paths.add(path);
    }
  }
  return [...paths].sort();
}

/** What a turn on another machine left uncommitted stays so until this clone's branch has a change to that file. */
function addUnarrived(work: Work, threads: readonly Thread[], { local, remote }: BranchTips): void {
  const away = threads.flatMap((thread) => {
    const snapshot =
      thread.newest.kind === "turn" && thread.newest.worktree === undefined
        ? newestSnapshot(work, thread)?.snapshot
        : undefined;
    const changed = new Set(filesOf(thread.turns));
    const tip = local.get(thread.branch) ?? remote.get(thread.branch) ?? NO_COMMIT;
    return snapshot
      ? [{ thread, tip, files: snapshot.files.filter(({ path }) => changed.has(path)), head: snapshot.head }]
      : [];
  });
  const { git } = work.checkout;
  const known = knownCommits(
    git,
    away.flatMap(({ head }) => (head === NO_COMMIT ? [] : head)),
  );
  const blobOf = lookUpBlobs(
    git,
    away.flatMap(({ tip, files }) => files.map(({ path }) => ({ commit: tip, path }))),
  );
  for (const { thread, tip, files, head } of away) {
    const unarrived = files.filter(
      ({ path, base }) => !known.has(head) || tip === NO_COMMIT || blobOf(tip, path) === base,
    );
    thread.uncommitted = [...new Set([...thread.uncommitted, ...unarrived.map(({ path }) => path)])].sort();
  }
}

/** Those of these threads whose work is all in the default branch. */
function mergedThreads(work: Work, threads: readonly Thread[], tips: BranchTips, captures: Captures): Set<Thread> {
  const { checkout, lives } = work;
  const { name: base, tips: bases } = readDefaultBranch(checkout.git, tips);
  const offBase = threads.filter(({ branch }) => branch !== base);
  const code = lastCodeOf(work, offBase);
  const reflogs = new Map(
    Array.from(new Set(offBase.map(({ branch }) => branch)), (branch) => [
      branch,
      eventsOfLife(checkout, lives, branch),
    ]),
  );
  let moves: ReflogEvent[] | undefined;
  const lastTipOf = (branch: string): string | undefined =>
    (moves ??= headEvents(checkout))[
      moves.findLastIndex((move) => move.kind === "switched" && move.from === branch) - 1
    ]?.commit;
  const pruned: Thread[] = [];

  const candidates = offBase.flatMap((thread) => {
    const { branch, isEarlier, notes, newest } = thread;
    const isGone = isEarlier || branch === DETACHED;
    const tip = isGone ? undefined : (tips.local.get(branch) ?? tips.remote.get(branch));
    const snapshot = code.get(thread)?.snapshot ?? (tip === undefined ? undefined : { head: tip, files: [] });
    if (!snapshot) return [];
    const events = isGone ? [] : (reflogs.get(branch) ?? []);
    const note = notes.at(-1);
    const began = (note?.entry.header.branchStart ?? thread.turns[0]?.prompt.position.branchStart)?.split(" ")[1];
    const hasMoved =
      began === undefined
        ? notes.slice(0, 1).some((first) => headerOf(work, first).head !== snapshot.head)
        : !snapshot.head.startsWith(began);
    const whole = { thread, branch, snapshot, tip, hasMoved, events };

    // A squash with one more commit from the review matches nothing here. That the server deleted the branch has to do.
    if (
      !isGone &&
      tips.pruned.has(branch) &&
      (hasChanged(thread) || !hasOnlyFollowed(whole)) &&
      !(note && headerOf(work, note).upstream === "gone") &&
      !thread.turns.some(({ end }) => end?.isUpstreamGone)
    ) {
      const now =
        snapshot.files.length > 0 && newest.worktree !== undefined
          ? captureIn(work, captures, newest.worktree)
          : undefined;
      if (!snapshot.files.some(({ path }) => now?.dirtySince.has(path))) {
        pruned.push(thread);
        return [];
      }
    }
    // A deleted branch may have had more commits than its thread saw, which a squash took in too.
    const last = tip === undefined && !isGone && snapshot.files.length === 0 ? lastTipOf(branch) : undefined;
    if (last && last !== snapshot.head && provenDescents(checkout.git, [{ from: snapshot.head, to: last }]).size > 0) {
      return [whole, { ...whole, snapshot: { head: last, files: [] } }];
    }
    // Commits that later work has added to the branch do not open this work again.
    const until = events.slice(0, events.findIndex(({ commit }) => commit === snapshot.head) + 1);
    const hasLaterWork = (): boolean =>
      work.threads.find((other) => other.branch === branch && hasNoteOrChange(other)) !== thread;
    return tip !== snapshot.head && until.length > 1 && hasLaterWork()
      ? [whole, { ...whole, tip: undefined, events: until }]
      : whole;
  });
  return new Set([...pruned, ...mergedWork(checkout, bases, candidates).map(({ thread }) => thread)]);
}

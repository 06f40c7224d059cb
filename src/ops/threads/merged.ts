import { remembering } from "../../base/remembering";
import { cleanTreeState, DETACHED } from "../../base/tree-state";
import { mergedWork } from "../../drift/merged";
import { isPlainlyDefault, readBranchTips, type BranchTips } from "../../git/branches";
import { provenDescents } from "../../git/commits";
import { headEvents, type ReflogEvent } from "../../git/reflog";
import type { Thread } from "../../threads/group";
import type { Gathered } from "./gather";

/** Those of these unfinished threads whose work is all in the default branch. */
export function mergedThreads(gathered: Gathered, threads: readonly Thread[], known?: BranchTips): Set<Thread> {
  const jj = gathered.jj();
  const ofChanges = threads.filter(({ newest: { filing } }) => filing.change && jj?.exists(filing.change));
  const byGit = mergedByGit(
    gathered,
    threads.filter((thread) => !ofChanges.includes(thread)),
    known,
  );
  return new Set([...byGit, ...ofChanges.filter(({ newest }) => jj?.isMerged(newest.filing.change ?? ""))]);
}

function mergedByGit(
  { checkout, list, lives, world, threads: all }: Gathered,
  threads: readonly Thread[],
  known?: BranchTips,
): Thread[] {
  const offDefault = threads.filter(({ branch }) => known ?? !isPlainlyDefault(checkout, branch));
  if (offDefault.length === 0) return [];
  const tips = known ?? readBranchTips(checkout.git);
  const newestOn = remembering((branch: string) => all.onBranch(branch)[0]);
  let moves: ReflogEvent[] | undefined;
  const lastTipOf = (branch: string): string | undefined =>
    (moves ??= headEvents(checkout))[
      moves.findLastIndex((move) => move.kind === "switched" && move.from === branch) - 1
    ]?.commit;
  const candidates = offDefault.flatMap((thread) => {
    const { branch, isEarlier, newest, records } = thread;
    const tree = list.open(newest)?.header;
    if (!tree) return [];
    const isGone = isEarlier || branch === DETACHED;
    const began = tree.branch_start?.split(" ")[1];
    const hasMoved = (): boolean =>
      began === undefined
        ? records.some((entry) => list.open(entry)?.header.head !== tree.head)
        : !tree.head.startsWith(began);
    const tip = isGone ? undefined : (tips.local.get(branch) ?? tips.remote.get(branch));
    const events = isGone ? [] : lives.of(branch).events;
    const whole = { thread, branch, tree, tip, hasMoved, events };
    // A deleted branch may have had more commits than its note saw, which a squash took in too.
    const last = tip === undefined && !isGone && tree.changed_files.length === 0 ? lastTipOf(branch) : undefined;
    if (last && last !== tree.head && provenDescents(checkout.git, [{ from: tree.head, to: last }]).size > 0)
      return [whole, { ...whole, tree: cleanTreeState(last) }];
    // Commits that later work has added to the branch do not open this work again.
    const untilNote = events.slice(0, events.findIndex(({ commit }) => commit === tree.head) + 1);
    const isOvertaken = tip !== tree.head && untilNote.length > 1 && newestOn(branch) !== thread;
    return isOvertaken ? [whole, { ...whole, tip: undefined, events: untilNote }] : whole;
  });
  return mergedWork(checkout, tips, candidates, world.warn).map(({ thread }) => thread);
}

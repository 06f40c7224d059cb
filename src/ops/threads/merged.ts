import { DETACHED } from "../../base/tree-state";
import { mergedWork } from "../../drift/merged";
import { isPlainlyDefault, readBranchTips, type BranchTips } from "../../git/branches";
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
  { checkout, list, lives, world }: Gathered,
  threads: readonly Thread[],
  known?: BranchTips,
): Thread[] {
  const offDefault = threads.filter(({ branch }) => known ?? !isPlainlyDefault(checkout, branch));
  if (offDefault.length === 0) return [];
  const tips = known ?? readBranchTips(checkout.git);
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
    return { thread, branch, tree, tip, hasMoved, events: isGone ? [] : lives.of(branch).events };
  });
  return mergedWork(checkout, tips, candidates, world.warn).map(({ thread }) => thread);
}

// A branch whose tip is in the default branch may still have lost the work that its note describes. There can be
// hundreds of such branches, so a fixed number of git calls clears the ordinary ones, and only the rest are judged.
import { NO_COMMIT, type TreeState } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import { knownCommits } from "../git/commits";
import { changesOutside, versionsSince, type PathChange } from "../git/history";
import type { ReflogEvent } from "../git/reflog";
import { lookUpBlobs } from "../git/trees";
import { isUndoneAtTip, judgeAtTip, type BlobOf } from "./missing-work";
import { uncommittedFiles } from "./versions";

export interface MergedNote {
  /** The branch's reflog. */
  events: readonly ReflogEvent[];
  tree: TreeState;
  /** Undefined when the branch is known here only by its notes. */
  tip: string | undefined;
}

/** A test for whether the work of one of these notes was left out of the default branch, whose tips are `bases`. */
export function leftOutTest(
  checkout: Checkout,
  bases: readonly string[],
  notes: readonly MergedNote[],
): (note: MergedNote) => boolean {
  const { git } = checkout;
  const known = knownCommits(git, [...new Set(notes.map(({ tree }) => tree.head))]);
  const outside = changesOutside(git, bases, [...known.values()]);
  const unmergedOf = ({ head }: TreeState): PathChange[] | undefined => outside.get(known.get(head) ?? "");
  const tipsOf = ({ tip }: MergedNote): readonly string[] => (tip === undefined ? bases : [tip]);
  const blobOf = lookUpBlobs(
    git,
    notes.flatMap((note) =>
      [...uncommittedFiles(note.tree), ...(unmergedOf(note.tree) ?? [])].flatMap(([path]) =>
        [note.tree.head, ...tipsOf(note)].map((commit) => ({ commit, path })),
      ),
    ),
  );

  return (note) => {
    const { events, tree } = note;
    const isLost = tree.head !== NO_COMMIT && !known.has(tree.head);
    const unmerged = unmergedOf(tree);
    // A reset brings a branch into the default one without merging anything, so there the work has to be proved.
    const needsProof = (isLost || unmerged !== undefined) && endsInReset(events);
    if (isLost) return needsProof;
    const isInDoubt = (tip: string): boolean => needsProof || mayLack({ tree, tip }, unmerged ?? [], blobOf);
    if (!tipsOf(note).every(isInDoubt)) return false;
    return tipsOf(note).every((tip) => {
      const { work, missing } = judgeAtTip(checkout, { tree, tip }, blobOf);
      return work === "missing"
        ? !wentAnotherWay(checkout, bases, tree, missing, blobOf)
        : needsProof && work !== "present";
    });
  };
}

/** Whether some file of the work is, at the tip, as it was before the work. */
function mayLack(work: { tree: TreeState; tip: string }, unmerged: readonly PathChange[], blobOf: BlobOf): boolean {
  const { tree, tip } = work;
  return (
    uncommittedFiles(tree).some((file) => isUndoneAtTip(work, file, blobOf)) ||
    unmerged.some(([path, { before }]) => blobOf(tip, path) === before && blobOf(tree.head, path) !== before)
  );
}

/** Whether the default branch has had these files as the note left them, though the branch has not. */
function wentAnotherWay(
  { git }: Checkout,
  bases: readonly string[],
  tree: TreeState,
  paths: readonly string[],
  blobOf: BlobOf,
): boolean {
  const uncommitted = new Map(uncommittedFiles(tree));
  return bases.some((base) => {
    const versions = versionsSince(git, tree.head, base, paths);
    return paths.every((path) => versions.get(path)?.includes(uncommitted.get(path) ?? blobOf(tree.head, path)));
  });
}

function endsInReset(events: readonly ReflogEvent[]): boolean {
  const last = events.findLast(
    (event) =>
      event.kind === "rewound" || event.kind === "reset" || (event.kind === "committed" && event.how !== "rebased"),
  );
  return last !== undefined && last.kind !== "committed";
}

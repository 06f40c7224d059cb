// Whether work is in the default branch, by merge, squash or rebase. There can be hundreds of branches to ask about,
// so a fixed number of git calls settles the ordinary ones, and only the rest are judged one by one.
import { NO_COMMIT } from "../base/tree-state";
import type { ReflogEvent } from "../git/branches";
import type { Checkout } from "../git/checkout";
import {
  changesOutside,
  firstParentLines,
  knownCommits,
  mergeBase,
  provenDescents,
  versionsSince,
} from "../git/commits";
import type { Git } from "../git/run";
import { committedSinceTime } from "../git/snapshot-commits";
import { byPath, diffCommits, inEach, lookUpBlobs, type TreeChange } from "../git/trees";
import { judgeAtTip } from "./drift";
import { filesByPath, pathOf, type Snapshot } from "./snapshot";

export interface MergeCandidate {
  branch: string;
  snapshot: Snapshot;
  /** Undefined when the branch is known here only by its steps. */
  tip: string | undefined;
  events: readonly ReflogEvent[];
  /** Its steps show that it has stood at another commit. */
  hasMoved: boolean;
}

/** `bases` are the tips of the default branch, here and on the remote. */
export function mergedWork<C extends MergeCandidate>(checkout: Checkout, bases: string[], candidates: C[]): C[] {
  const { git } = checkout;
  // Git also calls a branch merged that never had a commit of its own, but the work on such a branch has only begun.
  const begun = candidates.filter((each) => (each.tip ?? each.snapshot.head) !== NO_COMMIT && !hasOnlyFollowed(each));
  if (bases.length === 0 || begun.length === 0) return [];
  const known = knownCommits(git, [...new Set(begun.map(({ snapshot }) => snapshot.head))]);
  const commitOf = ({ tip, snapshot }: C): string => tip ?? known.get(snapshot.head) ?? "";
  const asked = new Set(begun.map(commitOf).filter(Boolean));
  const outside = changesOutside(git, bases, [...asked, ...known.values()]);
  const apart = [...outside].filter(([commit]) => asked.has(commit));
  const rewritten = rewrittenIn(checkout, bases, apart);
  let baseLines: Set<string> | undefined;
  const landed = begun.filter((each) => {
    const commit = commitOf(each);
    if (commit === "" || outside.has(commit)) return rewritten.has(commit);
    return each.events.length > 0 || each.hasMoved || !(baseLines ??= firstParentLines(git, bases)).has(commit);
  });

  // A branch whose tip is in the default branch may still have lost the work on its way there.
  const unmergedOf = ({ snapshot }: C): TreeChange[] | undefined => outside.get(known.get(snapshot.head) ?? "");
  const tipsOf = ({ tip }: C): string[] => (tip === undefined ? bases : [tip]);
  const changedBy = (each: C): TreeChange[] => [
    ...netOf(each.snapshot.files.map(({ path, base, version }) => ({ path, before: base, after: version }))),
    ...netOf(unmergedOf(each) ?? []),
  ];
  const files = landed.flatMap((each) => inEach([each.snapshot.head, ...tipsOf(each)], changedBy(each).map(pathOf)));
  const blobOf = lookUpBlobs(git, files);
  return landed.filter((each) => {
    const { snapshot, events } = each;
    const isLost = snapshot.head !== NO_COMMIT && !known.has(snapshot.head);
    // A reset brings a branch into the default one without merging anything, so there the work has to be proved.
    const last = events.findLast(({ kind }) => ["rewound", "reset", "committed", "merged", "picked"].includes(kind));
    const needsProof =
      (isLost || unmergedOf(each) !== undefined) && (last?.kind === "rewound" || last?.kind === "reset");
    if (isLost) return !needsProof;
    return tipsOf(each).some((tip) => {
      if (!needsProof && changedBy(each).every(({ path, before }) => blobOf(tip, path) !== before)) return true;
      const { work, missing } = judgeAtTip(checkout, snapshot, tip);
      if (work !== "missing") return !needsProof || work === "present";
      // The default branch may have got these files by another way than through the branch.
      const uncommitted = filesByPath(snapshot);
      const versionOf = (path: string): string => uncommitted.get(path)?.version ?? blobOf(snapshot.head, path);
      const histories = bases.map((base) => versionsSince(git, snapshot.head, base, missing));
      return histories.some((versions) => missing.every((path) => versions.get(path)?.includes(versionOf(path))));
    });
  });
}

/** Whether the reflog shows the branch's whole life, and no commit made on it. */
export function hasOnlyFollowed({ branch, events: [first, ...later] }: MergeCandidate): boolean {
  // One that was made from its own remote has the commits that were made there.
  if ((first?.kind !== "created" && first?.kind !== "reset") || first.from.endsWith(`/${branch}`)) return false;
  return !later.some(({ kind }) => ["committed", "merged", "picked", "other"].includes(kind));
}

/** Whether the work was committed after `base` last changed any of the branch's files, and so missed the merge. */
export function cameAfterMerge(git: Git, base: string | undefined, { snapshot, events }: MergeCandidate): boolean {
  const { head, files } = snapshot;
  const [first] = events;
  // What was uncommitted then went into the branch's next commit.
  const made = events[events.findIndex(({ commit }) => commit === head) + Math.min(files.length, 1)];
  if (base === undefined || !first || !made) return false;
  const changedAt = committedSinceTime(git, 0, [base, `^${first.commit}`]);
  const times = [...(diffCommits(git, first.commit, made.commit)?.keys() ?? [])].flatMap(
    (path) => changedAt.get(path) ?? [],
  );
  return times.length > 0 && times.every((time) => time < made.time);
}

/** Whether the commit descends from the snapshot's, and changes each file that was uncommitted then. */
export function hasCommittedAll(git: Git, { head, files }: Snapshot, commit: string): boolean {
  if (provenDescents(git, [{ from: head, to: commit }]).size === 0) return false;
  const changes = files.length > 0 ? diffCommits(git, head, commit) : undefined;
  return files.every(({ path }) => changes?.has(path));
}

/** Of these commits, each with its changes outside the bases, those whose changes the bases have all the same. */
function rewrittenIn(checkout: Checkout, bases: string[], apart: [string, TreeChange[]][]): Set<string> {
  const { git } = checkout;
  const all = apart.map(([head, steps]) => ({ head, steps, net: netOf(steps) }));
  const files = all.flatMap(({ net }) => inEach(bases, net.map(pathOf)));
  const blobOf = lookUpBlobs(git, files);
  // One file that is still as it was before the work rules it out.
  const mayHave = (tip: string, net: TreeChange[]): boolean =>
    net.every(({ path, before }) => blobOf(tip, path) !== before);
  const likely = all.filter(({ net }) => net[0] && bases.some((tip) => mayHave(tip, net)));
  const fork = likely[0] && mergeBase(git, ...bases, ...likely.map(({ head }) => head));
  const keyOf = ({ path, before, after }: TreeChange): string => `${before} ${after} ${path}`;
  const made = new Set(fork ? [...changesOutside(git, [fork], bases).values()].flat().map(keyOf) : []);
  const rewritten = likely.filter(
    ({ head, steps, net }) =>
      [net, steps].some((changes) => changes.every((change) => made.has(keyOf(change)))) ||
      bases.some((tip) => judgeAtTip(checkout, { head, files: [] }, tip).work === "present"),
  );
  return new Set(rewritten.map(({ head }) => head));
}

/** What these changes, newest first, come to. */
function netOf(steps: readonly TreeChange[]): TreeChange[] {
  const newest = byPath(steps.toReversed());
  const net = [...byPath(steps).values()].map((oldest) => ({ ...oldest, after: newest.get(oldest.path)?.after ?? "" }));
  return net.filter(({ before, after }) => before !== after);
}

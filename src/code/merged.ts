// Whether work is in the default branch, by merge, squash or rebase. There can be hundreds of branches to ask about,
// so a fixed number of git calls settles the ordinary ones, and only the rest are judged one by one.
import { NO_COMMIT } from "../base/tree-state";
import type { ReflogEvent } from "../git/branches";
import type { Checkout } from "../git/checkout";
import {
  changesOutside,
  commonAncestor,
  firstParentLines,
  knownCommits,
  versionsSince,
  type PathChange,
} from "../git/commits";
import { lookUpBlobs, type TreeChange } from "../git/trees";
import { judgeAtTip } from "./drift";
import { filesByPath, type Snapshot } from "./snapshot";

export interface MergeCandidate {
  branch: string;
  snapshot: Snapshot;
  /** Undefined when the branch is known here only by its steps. */
  tip: string | undefined;
  /** The branch's reflog. */
  events: readonly ReflogEvent[];
  /** Its steps show that it has stood at another commit. */
  hasMoved: boolean;
}

/** `bases` are the tips of the default branch, here and on the remote. */
export function mergedWork<Candidate extends MergeCandidate>(
  checkout: Checkout,
  bases: readonly string[],
  candidates: readonly Candidate[],
): Candidate[] {
  const { git } = checkout;
  // Git also calls a branch merged that never had a commit of its own, but the work on such a branch has only begun.
  const begun = candidates.filter((each) => (each.tip ?? each.snapshot.head) !== NO_COMMIT && !hasOnlyFollowed(each));
  if (bases.length === 0 || begun.length === 0) return [];
  const known = knownCommits(git, [...new Set(begun.map(({ snapshot }) => snapshot.head))]);
  const commitOf = ({ tip, snapshot }: Candidate): string => tip ?? known.get(snapshot.head) ?? "";
  const commits = [...new Set([...begun.map(commitOf), ...known.values()])].filter(Boolean);
  const outside = changesOutside(git, bases, commits);
  const rewritten = rewrittenIn(checkout, bases, outside, new Set(begun.map(commitOf)));
  let baseLines: Set<string> | undefined;
  const landed = begun.filter((each) => {
    const commit = commitOf(each);
    if (commit === "" || outside.has(commit)) return rewritten.has(commit);
    return each.events.length > 0 || each.hasMoved || !(baseLines ??= firstParentLines(git, bases)).has(commit);
  });

  // A branch whose tip is in the default branch may still have lost the work on its way there.
  const unmergedOf = ({ snapshot }: Candidate): PathChange[] | undefined => outside.get(known.get(snapshot.head) ?? "");
  const tipsOf = ({ tip }: Candidate): readonly string[] => (tip === undefined ? bases : [tip]);
  const undoneBy = (each: Candidate): { path: string; base: string }[] => [
    ...each.snapshot.files.filter(({ base, version }) => base !== version),
    ...netOf(unmergedOf(each) ?? []).map(([path, { before }]) => ({ path, base: before })),
  ];
  const asked = landed.flatMap((each) =>
    undoneBy(each).flatMap(({ path }) => [each.snapshot.head, ...tipsOf(each)].map((commit) => ({ commit, path }))),
  );
  const blobOf = lookUpBlobs(git, asked);
  return landed.filter((each) => {
    const { snapshot, events } = each;
    const isLost = snapshot.head !== NO_COMMIT && !known.has(snapshot.head);
    // A reset brings a branch into the default one without merging anything, so there the work has to be proved.
    const needsProof = (isLost || unmergedOf(each) !== undefined) && endsInReset(events);
    if (isLost) return !needsProof;
    return tipsOf(each).some((tip) => {
      if (!needsProof && undoneBy(each).every(({ path, base }) => blobOf(tip, path) !== base)) return true;
      const { work, missing } = judgeAtTip(checkout, snapshot, tip);
      if (work !== "missing") return !needsProof || work === "present";
      // The default branch may have got these files by another way than through the branch.
      const uncommitted = filesByPath(snapshot);
      const versionOf = (path: string): string => uncommitted.get(path)?.version ?? blobOf(snapshot.head, path);
      return bases.some((base) => {
        const versions = versionsSince(git, snapshot.head, base, missing);
        return missing.every((path) => versions.get(path)?.includes(versionOf(path)));
      });
    });
  });
}

/** Whether the reflog shows the branch's whole life, and no commit made on it. */
export function hasOnlyFollowed({ branch, events }: Pick<MergeCandidate, "branch" | "events">): boolean {
  const [first, ...later] = events;
  // One that was made from its own remote has the commits that were made there.
  if ((first?.kind !== "created" && first?.kind !== "reset") || first.source.endsWith(`/${branch}`)) return false;
  return later.every((event) => (event.kind === "committed" ? event.how === "rebased" : event.kind !== "other"));
}

function endsInReset(events: readonly ReflogEvent[]): boolean {
  const moves = events.filter((event) => event.kind !== "committed" || event.how !== "rebased").map(({ kind }) => kind);
  return Math.max(moves.lastIndexOf("rewound"), moves.lastIndexOf("reset")) > moves.lastIndexOf("committed");
}

/** Of the `asked` commits that are outside the bases, those whose changes the bases have all the same. */
function rewrittenIn(
  checkout: Checkout,
  bases: readonly string[],
  outside: Map<string, PathChange[]>,
  asked: Set<string>,
): Set<string> {
  const { git } = checkout;
  const changes = [...outside].flatMap(([commit, steps]) =>
    asked.has(commit) ? { commit, steps, net: netOf(steps) } : [],
  );
  const files = changes.flatMap(({ net }) => net.flatMap(([path]) => bases.map((commit) => ({ commit, path }))));
  const blobOf = lookUpBlobs(git, files);
  // One file that is still as it was before the work rules it out.
  const likely = changes.filter(
    ({ net }) =>
      net.length > 0 && bases.some((base) => net.every(([path, { before }]) => blobOf(base, path) !== before)),
  );
  const fork = likely.length > 0 ? commonAncestor(git, [...bases, ...likely.map(({ commit }) => commit)]) : undefined;
  const keyOf = ([path, { before, after }]: PathChange): string => `${before} ${after} ${path}`;
  const made = new Set(
    fork === undefined ? [] : [...changesOutside(git, [fork], [...bases]).values()].flat().map(keyOf),
  );
  const isIn = ({ commit, steps, net }: (typeof changes)[number]): boolean =>
    [net, steps].some((some) => some.every((change) => made.has(keyOf(change)))) ||
    bases.some((tip) => judgeAtTip(checkout, { head: commit, files: [] }, tip).work === "present");
  return new Set(likely.filter(isIn).map(({ commit }) => commit));
}

/** `steps` come newest first. */
function netOf(steps: readonly PathChange[]): PathChange[] {
  const net = new Map<string, TreeChange>();
  for (const [path, { before, after }] of steps) net.set(path, { before, after: net.get(path)?.after ?? after });
  return [...net].filter(([, { before, after }]) => before !== after);
}

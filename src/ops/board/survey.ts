// Which pieces of work a repository has, and which of them are still open.
import { errorMessage } from "../../base/errors";
import { DETACHED, NO_COMMIT } from "../../base/tree-state";
import { defaultBranch, isBranchName, readBranchTips, type BranchTips } from "../../git/branches";
import { isClosing, type StoredRecord } from "../../record/stored";
import { lineageOf } from "../../drift/branch-lineage";
import { leftOutTest } from "../../drift/left-out";
import type { Lineage } from "../../drift/lineage";
import { mergedBranches } from "../../drift/merged";
import { recordsOfBranches } from "../../store/catalog";
import { detachedLane, readLanes, rootOfLane, type Lanes } from "../../store/lanes";
import { ledgerMentions } from "../../store/ledger";
import { take, viewBranch } from "../branch-view";
import type { Workspace } from "../workspace";
import type { WorkStatus } from "./shapes";
import { readWorktrees, type Worktree } from "./worktrees";

/** The work on one branch, or on one worktree's detached HEAD. */
export interface Piece {
  lane: string;
  branch: string;
  status: WorkStatus;
  /** The record that speaks for it. Undefined when only a task does. */
  record: StoredRecord | undefined;
  tip: string | undefined;
  /** The worktrees that have it out. */
  worktrees: Worktree[];
}

export interface Survey {
  pieces: Piece[];
  worktrees: Worktree[];
  lanes: Lanes;
  defaultBranch: string | undefined;
  /** Of each local branch. */
  lineages: Map<string, Lineage>;
  /** The branch that a record went along to when its own was renamed, unless a branch of the old name still owns it. */
  renamedTo: (record: StoredRecord) => string | undefined;
}

type Context = Pick<Survey, "lanes" | "lineages" | "renamedTo"> & { workspace: Workspace; tips: BranchTips };

export function surveyWork(workspace: Workspace): Survey {
  const { checkout, store } = workspace;
  const worktrees = readWorktrees(workspace);
  const otherStores = worktrees.slice(1).map((site) => site.store);
  const lanes = readLanes(store, otherStores);
  const tips = readBranchTips(checkout.git);
  // A branch has no ref before its first commit.
  for (const { branch, head } of worktrees) if (head === NO_COMMIT) tips.local.set(branch, head);
  const lineages = new Map(Array.from(tips.local.keys(), (branch) => [branch, lineageOf(checkout, branch)]));
  const renamed = [...lineages].filter(([, { names }]) => names.length > 1);
  const renamedTo = (record: StoredRecord): string | undefined =>
    record.origin === "teammate" || lineages.get(record.header.branch)?.kinship(record) === "own"
      ? undefined
      : renamed.find(([branch, { kinship }]) => branch !== record.header.branch && kinship(record) === "own")?.[0];

  const context: Context = { workspace, tips, lanes, lineages, renamedTo };
  const standings = worktrees.flatMap((site) => (site.state === "bisecting" ? [site, asDetached(site)] : [site]));
  const keys = new Set([...lanes.keys, ...renamed.map(([branch]) => branch), ...worktrees.map(laneOfSite)]);
  const pieces = [...keys].flatMap((lane) => {
    const itsSites = standings.filter((site) => laneOfSite(site) === lane);
    if (rootOfLane(lane) !== undefined) return detachedPiece(context, lane, itsSites) ?? [];
    return (isBranchName(lane) ? branchPiece(context, lane, itsSites) : undefined) ?? [];
  });
  const base = defaultBranch(checkout.git, tips);
  if (base !== undefined) markMerged(context, base, pieces);
  return { pieces, worktrees, lanes, defaultBranch: base, lineages, renamedTo };
}

function laneOfSite({ branch, root }: Worktree): string {
  return branch === DETACHED ? detachedLane(root) : branch;
}

/** A bisecting worktree's task is its branch's, but a note written there is of its detached HEAD. */
function asDetached(site: Worktree): Worktree {
  return { ...site, branch: DETACHED, state: "checked_out", task: undefined };
}

function branchPiece(context: Context, branch: string, worktrees: Worktree[]): Piece | undefined {
  const { current, earlier } = newestRecords(context, branch);
  const isLocal = context.tips.local.has(branch);
  const tip = context.tips.local.get(branch) ?? context.tips.remote.get(branch);
  // A note that came from elsewhere is of a branch that need never have been here.
  const isDeleted = !isLocal && current?.origin === "written";
  const place = { lane: branch, branch, tip, worktrees };
  return isDeleted ? settle(place, undefined, current) : settle(place, current, earlier);
}

/** The branch's newest record, and the newest of an earlier branch of the same name if that is newer. */
function newestRecords(
  { workspace, lanes, lineages, renamedTo }: Context,
  branch: string,
): { current?: StoredRecord; earlier?: StoredRecord } {
  const view = viewBranch(workspace, branch, lanes.catalogOf(lineages.get(branch)?.names ?? [branch]));
  let earlier: StoredRecord | undefined;
  for (const record of view.eligible()) {
    if ((renamedTo(record) ?? branch) !== branch) continue;
    if (view.lineage.kinship(record) === "earlier") earlier ??= record;
    else if (!earlier || record.header.branch !== branch) return { current: record, earlier };
    if (view.lineage.names.length === 1) break;
  }
  return { earlier };
}

function detachedPiece({ workspace, lanes }: Context, lane: string, worktrees: Worktree[]): Piece | undefined {
  const [site] = worktrees;
  const catalog = lanes.catalogOf([lane]);
  const place = { lane, branch: DETACHED, tip: site?.head, worktrees };
  if (site) {
    const { store, head } = site;
    const there = { ...workspace, store, checkout: { ...workspace.checkout, head, branch: DETACHED } };
    const view = viewBranch(there, DETACHED, { ...catalog, store, ledgerMentions: ledgerMentions(store) });
    const [current] = take(view.eligible(), 1);
    if (current) return settle(place, current, undefined);
  }
  for (const record of recordsOfBranches(catalog, [DETACHED])) {
    if (record.origin === "written") return settle(place, undefined, record);
  }
  return settle(place, undefined, undefined);
}

/** `orphan` is a record whose branch, or detached HEAD, is no more. */
function settle(
  place: Omit<Piece, "status" | "record">,
  current: StoredRecord | undefined,
  orphan: StoredRecord | undefined,
): Piece | undefined {
  if (current && !isClosing(current)) return { ...place, status: "open", record: current };
  if (place.worktrees.some(({ task }) => task)) return { ...place, status: "open", record: undefined };
  if (current) return { ...place, status: "finished", record: current };
  return (
    orphan && {
      ...place,
      status: isClosing(orphan) ? "finished" : "deleted",
      record: orphan,
      tip: undefined,
      worktrees: [],
    }
  );
}

function markMerged({ workspace, tips, lanes }: Context, base: string, pieces: Piece[]): void {
  const candidates = pieces.flatMap(({ branch, status, record, tip, worktrees }) => {
    if (status !== "open" || worktrees.length > 0 || !record) return [];
    const commit = tip ?? record.header.head;
    const hasMoved = (): boolean => {
      for (const { header, origin } of recordsOfBranches(lanes.catalogOf([branch]), [branch])) {
        if (origin !== "teammate" && header.head !== commit) return true;
      }
      return false;
    };
    return commit === NO_COMMIT ? [] : [{ branch, commit, hasMoved }];
  });
  const merged = mergedBranches(workspace.checkout, tips, base, candidates);
  const notes = pieces.flatMap((piece) => {
    const { branch, record, tip } = piece;
    return record && merged.has(branch) ? [{ piece, branch, tree: record.header, tip }] : [];
  });
  const bases = [...new Set([tips.local.get(base), tips.remote.get(base)])].filter((tip) => tip !== undefined);
  const isLeftOut = leftOutTest(workspace.checkout, bases, notes);
  for (const note of notes) {
    try {
      if (!isLeftOut(note)) note.piece.status = "merged";
    } catch (error) {
      workspace.world.warn(`cannot tell whether the work on ${note.branch} was merged: ${errorMessage(error)}`);
    }
  }
}

// Puts a snapshot back in the worktree: all of it, or if that would lose anything, none.
import { Failure } from "../../base/failure";
import { compareText, counted, firstNames, shellQuote } from "../../base/text";
import { DETACHED } from "../../base/tree-state";
import { branchTip } from "../../git/branches";
import { isBranchName } from "../../git/checkout";
import { scratchGit } from "../../git/scratch";
import { fastForward, hasCommit, unpackObjects } from "../../git/snapshot-commits";
import { vaultDrafts } from "../../store/vault";
import type { Workspace } from "../../store/workspace";
import { ensureFolder } from "../../store/write-files";
import { prepareStore } from "../../store/writing";
import { discard, newDraftPath, sweepDrafts } from "../../system/files";
import { parcelOf } from "../parcel";
import { leftOutOf, nameLeftOut, type LeftOut, type Snapshot, type SnapshotFile } from "../snapshot";
import { damagedFiles } from "../stored";
import { applySteps } from "./apply";
import { planRestore, type Plan, type PlanOptions } from "./plan";

export interface RestoreRequest extends PlanOptions {
  /** What names it in a command. */
  id: string;
  snapshot: Snapshot;
  /** Under its present name. */
  branch: string;
  dryRun: boolean;
}

export interface RestoredFiles {
  fast_forward: { from: string; to: string; commits: number } | null;
  written: string[];
  deleted: string[];
  left_out: LeftOut[];
}

export function restoreSnapshot(workspace: Workspace, request: RestoreRequest): RestoredFiles {
  const { store, checkout } = workspace;
  const { id, branch, paths, dryRun } = request;
  const isAsked = ({ path }: SnapshotFile): boolean =>
    paths.some((asked) => asked === "" || `${path}/`.startsWith(`${asked}/`));
  const snapshot =
    paths.length > 0
      ? { ...request.snapshot, files: request.snapshot.files.filter(isAsked), unlisted: undefined }
      : request.snapshot;
  const parcel = parcelOf(store, snapshot, branch);
  if (!parcel) {
    throw new Failure("bad_snapshot", `snapshot ${id} is damaged; nothing was changed`, {
      causes: damagedFiles(store, snapshot),
      hint: "`majordomus doctor --fix` drops what is damaged, so that the rest can be restored",
    });
  }
  parcel.manifest.received = snapshot.isReceived;
  // New files are renamed into place, so they must begin on the worktree's file system.
  const drafts = dryRun ? vaultDrafts(store) : store.state;
  if (!dryRun) prepareStore(store);
  sweepDrafts(drafts);
  const folder = newDraftPath(drafts);
  try {
    ensureFolder(store, folder);
    const mayMove = request.mayMove && paths.length === 0;
    const plan = planRestore(workspace, scratchGit(checkout, folder), parcel, { ...request, mayMove });
    const moves = plan.commits.kind === "ahead" && mayMove ? plan.commits.count : 0;
    // Commits that cannot be fast-forwarded are taken even so, since the advice names them.
    const needsCommits = plan.commits.kind === "elsewhere" || plan.conflicts.length === 0;
    if (!dryRun && parcel.pack && needsCommits && !hasCommit(checkout.git, snapshot.head))
      unpackObjects(checkout.git, parcel.pack);
    if (paths.length === 0 && moves === 0) warnOfCommits(workspace, request, plan);
    refuseConflicts(request, plan);
    warnOfLeftOut(workspace, request, snapshot, plan);
    if (!dryRun) applySteps(store, plan.steps, workspace.world.cwd);
    if (!dryRun && moves > 0) fastForward(checkout, snapshot.head, plan.outsideCone.committed);
    const changed = (isWritten: boolean): string[] =>
      plan.steps.flatMap(({ path, staged }) => ((staged !== undefined) === isWritten ? path : [])).sort(compareText);
    return {
      fast_forward: moves > 0 ? { from: checkout.head, to: snapshot.head, commits: moves } : null,
      written: changed(true),
      deleted: changed(false),
      left_out: leftOutOf(snapshot),
    };
  } finally {
    discard(folder);
  }
}

function warnOfCommits(
  { world, checkout }: Workspace,
  { id, snapshot, branch, dryRun }: RestoreRequest,
  { commits, conflicts, steps }: Plan,
): void {
  const head = snapshot.head.slice(0, 12);
  if (commits.kind === "gone")
    world.warn(`git no longer has the snapshot's commit ${head}, so no commit can be restored`);
  if (commits.kind === "ahead") {
    world.warn(
      `${branch} has dropped ${counted(commits.count, "commit")} of the snapshot; \`majordomus restore ${id}\` moves it back there`,
    );
  }
  if (commits.kind !== "elsewhere") return;
  const isOther = branch !== checkout.branch && branch !== DETACHED && isBranchName(branch);
  const goThere =
    isOther && branchTip(checkout.git, branch) !== undefined ? shellQuote(branch) : `-c ${shellQuote(branch)} ${head}`;
  // Git may refuse either while the files that are about to be restored are uncommitted.
  const first = !dryRun && conflicts.length === 0 && steps.length > 0 ? "`git stash -u`, then " : "";
  const way = `\`git ${isOther ? `switch ${goThere}` : `merge ${head}`}\` and restore again`;
  world.warn(`this checkout lacks ${counted(commits.count, "commit")} of the snapshot: run ${first}${way}`);
}

function refuseConflicts({ id, snapshot }: RestoreRequest, { conflicts }: Plan): void {
  if (conflicts.length === 0) return;
  throw new Failure("restore_conflict", `${counted(conflicts.length, "file")} in the way; nothing was changed`, {
    causes: conflicts.map(({ path, why }) => `${path}: ${why}`),
    hint: `set local changes aside (\`git stash -u\`) and restore again, or run \`majordomus restore ${id}\` in a new worktree at ${snapshot.head.slice(0, 12)}`,
  });
}

function warnOfLeftOut(
  { world }: Workspace,
  { id }: RestoreRequest,
  snapshot: Snapshot,
  { outsideCone: { own } }: Plan,
): void {
  const leftOut = nameLeftOut(snapshot);
  if (leftOut !== undefined) world.warn(`the snapshot left out ${leftOut}`);
  if (own.length === 0) return;
  world.warn(
    `the sparse checkout leaves out ${firstNames(own, 5)}; widen it and restore again, or name them: \`majordomus restore ${id} PATH...\``,
  );
}

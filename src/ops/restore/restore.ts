import { Failure } from "../../base/failure";
import { compareText, counted, shellQuote } from "../../base/text";
import { isoSeconds } from "../../base/time";
import { DETACHED } from "../../base/tree-state";
import type { World } from "../../base/world";
import { readBranchTips } from "../../git/branches";
import { isBranchName } from "../../git/checkout";
import { scratchGit } from "../../git/scratch";
import { fastForward, hasCommit, unpackObjects } from "../../git/snapshot-commits";
import type { LeftOut } from "../../store/snapshot-format";
import { readWholeSnapshot, type Snapshot, type WholeSnapshot } from "../../store/snapshots";
import { vaultDrafts } from "../../store/vault";
import { openWorkspace, type Workspace } from "../../store/workspace";
import { ensureFolder } from "../../store/write-files";
import { prepareStore } from "../../store/writing";
import { discard, newDraftPath, sweepDrafts } from "../../system/files";
import { namesOf } from "../../threads/branch-life";
import { nameLeftOut } from "../take-snapshot";
import { gatherThreads } from "../threads/gather";
import { applySteps } from "./apply";
import { branchSnapshots, namedSnapshot, threadSnapshot } from "./choose";
import { planRestore, type Plan } from "./plan";

export interface RestoreOptions {
  id?: string;
  thread?: string;
  dryRun?: boolean;
}

export interface Restored {
  snapshot: string;
  record: string | null;
  branch: string;
  taken_at: string;
  dry_run: boolean;
  fast_forward: { from: string; to: string; commits: number } | null;
  written: string[];
  deleted: string[];
  left_out: LeftOut[];
}

export function restoreSnapshot(world: World, { id, thread, dryRun = false }: RestoreOptions): Restored {
  const workspace = gatherThreads(openWorkspace(world));
  const { store, checkout } = workspace;
  if (id !== undefined && thread !== undefined) {
    throw new Failure("usage", "restore takes an ID or --thread, not both", { hint: "choose one of the two" });
  }
  let named = id === undefined ? undefined : namedSnapshot(workspace, id);
  if (thread !== undefined) named = threadSnapshot(workspace, thread);
  const candidates = named ? [named] : branchSnapshots(workspace);
  // New files are renamed into place, so they must begin on the worktree's file system.
  const drafts = dryRun ? vaultDrafts(store) : store.state;
  if (!dryRun) prepareStore(store);
  sweepDrafts(drafts);
  let present: Restored | undefined;
  let isLatestWork = true;
  for (const snapshot of candidates) {
    const whole = readSound(snapshot);
    // The branch may have been renamed since.
    if (namesOf(workspace.lives.of(checkout.branch)).includes(whole.manifest.branch))
      whole.manifest.branch = checkout.branch;
    const folder = newDraftPath(drafts);
    try {
      ensureFolder(store, folder);
      const plan = planRestore(workspace, scratchGit(checkout, folder), whole, named !== undefined);
      const restored = describe(workspace, snapshot, whole, plan, dryRun);
      const isMissing = plan.steps.length > 0 || plan.commits.kind === "ahead";
      // Older work of which nothing is simply absent has been changed on purpose.
      const isInDoubt = isLatestWork && (plan.conflicts.length > 0 || plan.commits.kind !== "here");
      if (isMissing || isInDoubt || named) {
        carryOut(workspace, snapshot, whole, plan, dryRun);
        return restored;
      }
      present ??= restored;
      isLatestWork &&= whole.manifest.files.length === 0;
    } finally {
      discard(folder);
    }
  }
  return present as Restored;
}

function readSound(snapshot: Snapshot): WholeSnapshot {
  const whole = readWholeSnapshot(snapshot);
  if (whole?.damaged.length === 0) return whole;
  throw new Failure("bad_snapshot", `snapshot ${snapshot.id} is damaged, or of a later release; nothing was changed`, {
    causes: whole?.damaged,
    hint: "`majordomus doctor --fix` drops what is damaged, so that the rest can be restored",
  });
}

function carryOut(workspace: Workspace, { id }: Snapshot, whole: WholeSnapshot, plan: Plan, dryRun: boolean): void {
  const { world, checkout, store } = workspace;
  const { manifest, pack } = whole;
  const { commits, conflicts } = plan;
  // Commits that cannot be fast-forwarded are taken even so, since the advice below names them.
  const needsCommits = commits.kind === "elsewhere" || conflicts.length === 0;
  if (!dryRun && pack && needsCommits && !hasCommit(checkout.git, manifest.head)) unpackObjects(checkout.git, pack);
  const head = manifest.head.slice(0, 12);
  if (commits.kind === "gone")
    world.warn(`git no longer has the snapshot's commit ${head}, so no commit can be restored`);
  if (commits.kind === "elsewhere") {
    const branch = shellQuote(manifest.branch);
    const isOther =
      manifest.branch !== checkout.branch && manifest.branch !== DETACHED && isBranchName(manifest.branch);
    const goThere = readBranchTips(checkout.git).local.has(manifest.branch) ? branch : `-c ${branch} ${head}`;
    const way = `\`git ${isOther ? `switch ${goThere}` : `merge ${head}`}\` and restore again`;
    // Git may refuse either while the files that are restored below are uncommitted.
    const first = !dryRun && conflicts.length === 0 && plan.steps.length > 0 ? "`git stash -u`, then " : "";
    world.warn(`this checkout lacks ${counted(commits.count, "commit")} of the snapshot: run ${first}${way}`);
  }
  if (conflicts.length > 0) {
    throw new Failure("restore_conflict", `${counted(conflicts.length, "file")} in the way; nothing was changed`, {
      causes: conflicts.map(({ path, why }) => `${path}: ${why}`),
      hint: `set local changes aside (\`git stash -u\`) and restore again, or run \`majordomus restore ${id}\` in a new worktree at ${head}`,
    });
  }
  if (manifest.left_out_total > 0) world.warn(`the snapshot left out ${nameLeftOut(manifest)}`);
  if (dryRun) return;
  applySteps(store, plan.steps, world.cwd);
  if (commits.kind === "ahead") fastForward(checkout, manifest.head);
}

function describe(
  { checkout }: Workspace,
  { id, record, takenAt }: Snapshot,
  { manifest }: WholeSnapshot,
  { commits, steps }: Plan,
  dryRun: boolean,
): Restored {
  const paths = (isWritten: boolean): string[] =>
    steps.flatMap(({ path, staged }) => ((staged !== undefined) === isWritten ? path : [])).sort(compareText);
  return {
    snapshot: id,
    record: record ?? null,
    branch: manifest.branch,
    taken_at: isoSeconds(takenAt),
    dry_run: dryRun,
    fast_forward: commits.kind === "ahead" ? { from: checkout.head, to: manifest.head, commits: commits.count } : null,
    written: paths(true),
    deleted: paths(false),
    left_out: manifest.left_out,
  };
}

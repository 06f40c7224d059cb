// Puts a snapshot back in the worktree: all of it, or if that would lose anything, none.
import { lstatSync, mkdirSync, readdirSync, rmdirSync, unlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../base/failure";
import { compareText, counted, firstNames, shellQuote } from "../../base/text";
import { DETACHED, parentsOf } from "../../base/tree-state";
import { branchTip } from "../../git/branches";
import { isBranchName } from "../../git/checkout";
import { fetchingGit } from "../../git/run";
import { scratchGit, type Scratch } from "../../git/scratch";
import { fastForward, hasCommit, locateCommits, unpackObjects, type Commits } from "../../git/snapshot-commits";
import { readObject } from "../../store/objects";
import { vaultDrafts } from "../../store/vault";
import { realPath, type Workspace } from "../../store/workspace";
import { ensureFolder, giveToOwner } from "../../store/write-files";
import { prepareStore } from "../../store/writing";
import { discard, flushToDisk, moveFile, newDraftPath, sweepDrafts } from "../../system/files";
import { damagedFiles, isKept, leftOutOf, nameLeftOut, type LeftOut } from "../snapshot";
import { lookAt, whyUnsafe } from "./paths";
import { planRestore, refuseUnsafe, type FileStep, type PlanOptions } from "./plan";

export interface RestoreRequest extends PlanOptions {
  /** What names it in a command. */
  id: string;
  /** Under its present name. */
  branch: string;
  /** Whether the branch may be moved onto the snapshot's commits. */
  mayMove: boolean;
  dryRun: boolean;
}

export interface RestoredFiles {
  fast_forward: { from: string; to: string; commits: number } | null;
  written: string[];
  deleted: string[];
  left_out: LeftOut[];
}

export function restoreSnapshot(workspace: Workspace, request: RestoreRequest): RestoredFiles {
  const { store, checkout, world } = workspace;
  const { id, snapshot, paths, dryRun } = request;
  const damaged = damagedFiles(store, snapshot);
  if (damaged.length > 0) {
    throw new Failure("bad_snapshot", `snapshot ${id} is damaged; nothing was changed`, {
      causes: damaged,
      hint: "`majordomus doctor --fix` drops what is damaged, so that the rest can be restored",
    });
  }
  const kept = snapshot.files.filter(isKept).map(({ path }) => path);
  refuseUnsafe(kept, (path) => whyUnsafe(path, checkout, store.local));
  // New files are renamed into place, so they must begin on the worktree's file system.
  const drafts = dryRun ? vaultDrafts(store) : store.state;
  if (!dryRun) prepareStore(store);
  sweepDrafts(drafts);
  const folder = newDraftPath(drafts);
  try {
    ensureFolder(store, folder);
    const scratch = scratchGit(checkout, folder);
    const pack = snapshot.commits === undefined ? undefined : readObject(store, snapshot.commits);
    const commits = findCommits(workspace, scratch, request, pack);
    const moves = commits.kind === "ahead" && request.mayMove && paths.length === 0 ? commits.count : 0;
    const commit = moves > 0 ? snapshot.head : checkout.head;
    const { steps, conflicts, outsideCone, unmerged } = planRestore(workspace, scratch, commit, request);
    // Commits that cannot be fast-forwarded are taken even so, since the advice names them.
    const needsCommits = pack && !dryRun && (commits.kind === "elsewhere" || conflicts.length === 0);
    if (needsCommits && !hasCommit(checkout.git, snapshot.head)) unpackObjects(checkout.git, pack);
    const isWriting = !dryRun && conflicts.length === 0 && steps.length > 0;
    if (paths.length === 0 && moves === 0 && commits.kind !== "here")
      world.warn(adviceOnCommits(workspace, request, commits, isWriting));
    if (conflicts.length > 0) {
      const byName = `\`majordomus restore ${id} PATH\` gives one file as it lay, whatever was committed since`;
      throw new Failure("restore_conflict", `${counted(conflicts.length, "file")} in the way; nothing was changed`, {
        causes: conflicts,
        hint: `set local changes aside (\`git stash -u\`) and restore again; ${byName}`,
      });
    }
    const [leftOut, outside] = [nameLeftOut(snapshot), firstNames(outsideCone.own, 5)];
    if (leftOut) world.warn(`the snapshot left out ${leftOut}`);
    if (outside) world.warn(`the sparse checkout leaves out ${outside}; widen it and restore again, or name the files`);
    for (const path of unmerged) world.warn(`${path} comes back as it lay, without what was committed since`);
    if (isWriting) applySteps(workspace, steps);
    // What a partial clone fetched for the plan went to the scratch folder, and its index needs that too.
    const fetching = { ...checkout, git: fetchingGit(checkout.git, world.env) };
    if (!dryRun && moves > 0) fastForward(fetching, commit, outsideCone.committed);
    const changed = (isWritten: boolean): string[] =>
      steps.flatMap(({ path, staged }) => ((staged !== undefined) === isWritten ? path : [])).sort(compareText);
    return {
      fast_forward: moves > 0 ? { from: checkout.head, to: commit, commits: moves } : null,
      written: changed(true),
      deleted: changed(false),
      left_out: leftOutOf(snapshot),
    };
  } finally {
    discard(folder);
  }
}

function findCommits({ checkout }: Workspace, scratch: Scratch, request: RestoreRequest, pack?: Buffer): Commits {
  const { head, isReceived } = request.snapshot;
  const causes: string[] = [];
  try {
    if (pack && !hasCommit(scratch, head)) unpackObjects(scratch, pack);
  } catch (error) {
    const isRefused =
      error instanceof Failure && /did not receive expected|fsck error/.test(error.message + error.causes.join());
    if (!isRefused) throw error;
    causes.push(error.message);
  }
  const commits = locateCommits(scratch, checkout, { head, branch: request.branch });
  if (commits.kind !== "gone" || !isReceived) return commits;
  throw new Failure("not_found", "the snapshot rests on commits that this clone lacks; nothing was changed", {
    causes,
    hint: "run `git fetch`, then restore again",
  });
}

function adviceOnCommits(
  { checkout }: Workspace,
  request: RestoreRequest,
  commits: Commits,
  isWriting: boolean,
): string {
  const { id, snapshot, branch } = request;
  const head = snapshot.head.slice(0, 12);
  if (!("count" in commits)) return `git no longer has the snapshot's commit ${head}, so no commit can be restored`;
  const lacking = `${counted(commits.count, "commit")} of the snapshot`;
  if (commits.kind === "ahead")
    return `${branch} has dropped ${lacking}; \`majordomus restore ${id}\` moves it back there`;
  const isOther = branch !== checkout.branch && branch !== DETACHED && isBranchName(branch);
  const there = isOther && branchTip(checkout.git, branch) ? shellQuote(branch) : `-c ${shellQuote(branch)} ${head}`;
  // Git may refuse either while the files that are about to be restored are uncommitted.
  const way = `${isWriting ? "`git stash -u`, then " : ""}\`git ${isOther ? `switch ${there}` : `merge ${head}`}\``;
  return `this checkout lacks ${lacking}: run ${way} and restore again`;
}

/** Each file goes from what git has to what is wanted in one step, so a second run finds it in one of the two states. */
function applySteps({ store, world }: Workspace, steps: readonly FileStep[]): void {
  const { root } = store;
  for (const staged of steps.flatMap((step) => step.staged ?? [])) {
    if (lstatSync(staged).isFile()) flushToDisk(staged);
    giveToOwner(store, staged);
  }
  // Deletions come first: a file may stand where a folder is wanted.
  for (const step of steps.filter(({ staged }) => staged === undefined)) {
    lookAgain(root, step);
    unlinkSync(join(root, step.path));
    // A folder that this empties goes too, unless the user's shell stands in it.
    for (const parent of parentsOf(step.path).reverse()) {
      const folder = join(root, parent);
      if (folder !== realPath(world.cwd) && readdirSync(folder).length === 0) rmdirSync(folder);
    }
  }
  for (const step of steps) {
    if (step.staged === undefined) continue;
    if (lookAgain(root, step)?.isDirectory()) removeEmptyFolders(join(root, step.path));
    for (const parent of parentsOf(step.path)) {
      if (mkdirSync(join(root, parent), { recursive: true }) !== undefined) giveToOwner(store, join(root, parent));
    }
    moveFile(step.staged, join(root, step.path));
  }
}

/** An editor may have saved since the plan, and an earlier step may have put a link under another spelling. */
function lookAgain(root: string, { path, seen }: FileStep): Stats | undefined {
  const { stats, obstacle } = lookAt(root, path);
  const stamp = (of?: Stats): string => (!of || of.isDirectory() ? "" : `${of.ino} ${of.size} ${of.mtimeMs}`);
  if (obstacle === undefined && stamp(stats) === stamp(seen)) return stats;
  throw new Failure("restore_conflict", `${path} changed while it was being restored, and is left as it is`, {
    hint: "run `majordomus restore` again for the rest",
  });
}

function removeEmptyFolders(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) removeEmptyFolders(join(folder, entry.name));
  }
  rmdirSync(folder);
}

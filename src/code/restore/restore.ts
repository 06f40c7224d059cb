// Puts a snapshot back in the worktree: all of it, or if that would lose anything, none.
import { lstatSync, mkdirSync, readdirSync, rmdirSync, unlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { asFailure, Failure } from "../../base/failure";
import { counted, firstNames, shellQuote } from "../../base/text";
import { DETACHED, parentsOf } from "../../base/tree-state";
import { branchEvents, branchTip } from "../../git/branches";
import { isBranchName } from "../../git/checkout";
import { fetchingGit } from "../../git/run";
import { scratchGit, type Scratch } from "../../git/scratch";
import { fastForward, hasCommit, locateCommits, unpackObjects, type Commits } from "../../git/snapshot-commits";
import { readObject } from "../../store/objects";
import { vaultDrafts } from "../../store/vault";
import { realPath } from "../../store/workspace";
import { ensureFolder, giveToOwner } from "../../store/write-files";
import { prepareStore } from "../../store/writing";
import { discard, flushToDisk, moveFile, newDraftPath, sweepDrafts } from "../../system/files";
import { leftOutOf, nameLeftOut, pathOf, type LeftOut } from "../snapshot";
import { lookAt } from "./paths";
import { planRestore, type FileStep, type RestoreRequest } from "./plan";

export interface RestoredFiles {
  fast_forward: { from: string; to: string; commits: number } | null;
  written: string[];
  deleted: string[];
  left_out: LeftOut[];
}

export function restoreSnapshot(request: RestoreRequest): RestoredFiles {
  const { store, checkout, dryRun } = request;
  // New files are renamed into place, so they must begin on the worktree's file system.
  const drafts = dryRun ? vaultDrafts(store) : store.state;
  if (!dryRun) prepareStore(store);
  sweepDrafts(drafts);
  const folder = newDraftPath(drafts);
  try {
    ensureFolder(store, folder);
    return restoreThrough(scratchGit(checkout, folder), request);
  } finally {
    discard(folder);
  }
}

function restoreThrough(scratch: Scratch, request: RestoreRequest): RestoredFiles {
  const { store, checkout, world, id, snapshot, branch, paths, dryRun, isNamed } = request;
  const { head, isReceived } = snapshot;
  const pack = snapshot.commits && !hasCommit(checkout.git, head) ? readObject(store, snapshot.commits) : undefined;
  const refusal = pack ? tryToUnpack(scratch, pack) : [];
  const commits = locateCommits(scratch, checkout, { head, branch });
  if (commits.kind === "gone" && isReceived) {
    const message = "the snapshot rests on commits that this clone lacks; nothing was changed";
    throw new Failure("not_found", message, { causes: refusal, hint: "run `git fetch`, then restore again" });
  }
  // Commits that this branch has had and lost were dropped on purpose.
  const isNew = isReceived && !branchEvents(checkout, checkout.branch).some(({ commit }) => commit === head);
  const moves = commits.kind === "ahead" && (isNamed || isNew) && paths.length === 0 ? commits.count : 0;
  const { steps, outsideCone } = planRestore(request, scratch, moves > 0 ? head : checkout.head);
  const causes = steps.flatMap(({ path, conflict }) => (conflict ? `${path}: ${conflict}` : []));
  // Commits that cannot be fast-forwarded are taken even so, since the advice names them.
  if (pack && !dryRun && (commits.kind === "elsewhere" || causes.length === 0)) unpackObjects(checkout.git, pack);
  const isWriting = !dryRun && causes.length === 0 && steps.length > 0;
  if (paths.length === 0 && moves === 0 && commits.kind !== "here") world.warn(advice(request, commits, isWriting));
  if (causes.length > 0) {
    const byName = `\`majordomus restore ${id} PATH\` gives one file as it lay, whatever was committed since`;
    throw new Failure("restore_conflict", `${counted(causes.length, "file")} in the way; nothing was changed`, {
      causes,
      hint: `set local changes aside (\`git stash -u\`) and restore again; ${byName}`,
    });
  }

  const [leftOut, outside] = [nameLeftOut(snapshot), firstNames(outsideCone.filter(({ file }) => file).map(pathOf), 5)];
  if (leftOut) world.warn(`the snapshot left out ${leftOut}`);
  if (outside) world.warn(`the sparse checkout leaves out ${outside}; widen it and restore again, or name the files`);
  for (const { warning } of steps) if (warning) world.warn(warning);
  const [written, deleted] = [steps.filter(({ staged }) => staged), steps.filter(({ staged }) => !staged)];
  if (isWriting) applySteps(request, written, deleted);
  // What a partial clone fetched for the plan went to the scratch folder, and its index needs that too.
  const fetching = { ...checkout, git: fetchingGit(checkout.git, world.env) };
  if (!dryRun && moves > 0) fastForward(fetching, head, outsideCone.filter(({ entry }) => entry).map(pathOf));
  return {
    fast_forward: moves > 0 ? { from: checkout.head, to: head, commits: moves } : null,
    written: written.map(pathOf).sort(),
    deleted: deleted.map(pathOf).sort(),
    left_out: leftOutOf(snapshot),
  };
}

/** Returns git's reason, if it refuses the pack as malformed or resting on what is not here. */
function tryToUnpack(scratch: Scratch, pack: Buffer): string[] {
  try {
    unpackObjects(scratch, pack);
    return [];
  } catch (error) {
    const { message, causes } = asFailure(error);
    if (/did not receive expected|fsck error/.test(message + causes.join())) return [message];
    throw error;
  }
}

/** How to get the snapshot's commits, when the branch is not moved onto them. */
function advice({ checkout, id, snapshot, branch }: RestoreRequest, commits: Commits, isWriting: boolean): string {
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
function applySteps({ store, world }: RestoreRequest, written: FileStep[], deleted: FileStep[]): void {
  const foldersOf = (path: string): string[] => parentsOf(path).map((parent) => join(store.root, parent));
  for (const { staged = "" } of written) {
    if (lstatSync(staged).isFile()) flushToDisk(staged);
    giveToOwner(store, staged);
  }
  // Deletions come first: a file may stand where a folder is wanted.
  for (const { path, seen } of deleted) {
    lookAgain(store.root, path, seen);
    unlinkSync(join(store.root, path));
    // A folder that this empties goes too, unless the user's shell stands in it.
    for (const folder of foldersOf(path).reverse())
      if (folder !== realPath(world.cwd) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
  for (const { path, seen, staged = "" } of written) {
    if (lookAgain(store.root, path, seen)?.isDirectory()) removeEmptyFolders(join(store.root, path));
    for (const folder of foldersOf(path)) if (mkdirSync(folder, { recursive: true })) giveToOwner(store, folder);
    moveFile(staged, join(store.root, path));
  }
}

/** An editor may have saved since the plan, and an earlier step may have put a link under another spelling. */
function lookAgain(root: string, path: string, seen: Stats | undefined): Stats | undefined {
  const { stats, obstacle } = lookAt(root, path);
  const stamp = (of?: Stats): string => (!of || of.isDirectory() ? "" : `${of.ino} ${of.size} ${of.mtimeMs}`);
  if (obstacle === undefined && stamp(stats) === stamp(seen)) return stats;
  const hint = "run `majordomus restore` again for the rest";
  throw new Failure("restore_conflict", `${path} changed while it was being restored, and is left as it is`, { hint });
}

function removeEmptyFolders(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyFolders(join(folder, entry.name));
  rmdirSync(folder);
}

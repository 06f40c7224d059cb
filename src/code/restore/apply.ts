// Each file goes from what git has to what is wanted in one step, so a second run finds it in one of the two states.
import { lstatSync, mkdirSync, readdirSync, rmdirSync, unlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../base/failure";
import { parentsOf } from "../../base/tree-state";
import { realPath, type Store } from "../../store/layout";
import { giveToOwner } from "../../store/write-files";
import { flushToDisk, moveFile } from "../../system/files";
import { lookAt } from "./paths";
import type { FileStep } from "./plan";

/** A folder that a deletion empties goes too, unless the user's shell stands in it. */
export function applySteps(store: Store, steps: readonly FileStep[], cwd: string): void {
  const { root } = store;
  for (const { staged } of steps) {
    if (staged === undefined) continue;
    if (lstatSync(staged).isFile()) flushToDisk(staged);
    giveToOwner(store, staged);
  }
  // Deletions come first: a file may stand where a folder is wanted.
  for (const step of steps.filter(({ staged }) => staged === undefined)) {
    lookAgain(root, step);
    unlinkSync(join(root, step.path));
    for (const parent of parentsOf(step.path).reverse()) {
      const folder = join(root, parent);
      if (folder !== realPath(cwd) && readdirSync(folder).length === 0) rmdirSync(folder);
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

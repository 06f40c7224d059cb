import { Failure } from "../base/failure";
import { firstNames } from "../base/text";
import { cleanTreeState, UNKNOWN_TREE, type TreeState } from "../base/tree-state";
import { tryDirtyFiles, type DirtyFile } from "../git/status";
import { readTreeState } from "../git/tree-state";
import { withHashCache, type Workspace } from "../store/workspace";

const MAX_NAMED = 5;

/** The working tree, for a record that is about to be written. What git cannot tell is a warning, and costs no note. */
export function treeForRecord(workspace: Workspace): { tree: TreeState; dirty: Map<string, DirtyFile> } {
  const { world, checkout } = withHashCache(workspace, "update");
  const dirty = tryDirtyFiles(checkout.git, "--no-renames");
  if (dirty instanceof Failure) {
    world.warn(`git could not tell which files are uncommitted, so none is listed or kept (${dirty.message})`);
    return { tree: { ...cleanTreeState(checkout.head), working_tree: UNKNOWN_TREE }, dirty: new Map() };
  }
  const untold = [...dirty].filter(([, file]) => file.isUntold).map(([path]) => path);
  if (untold.length > 0) {
    const names = firstNames(untold, MAX_NAMED);
    world.warn(
      `without running a filter git could not tell whether these changed, so they count as uncommitted: ${names}`,
    );
  }
  return { tree: readTreeState(checkout, dirty), dirty };
}

import type { TreeState } from "../base/tree-state";
import type { Checkout } from "../git/checkout";
import type { TreeChange } from "../git/trees";
import type { FileChange } from "./changes";
import type { GitState } from "./git-state";
import type { FileVersions } from "./versions";

/** A tree held against a checkout. */
export interface Comparison {
  checkout: Checkout;
  /** Without a `worktree` it was taken in this one. */
  tree: TreeState & { worktree?: string };
  state: GitState;
  /** From the tree's commit to HEAD. */
  committed: Map<string, TreeChange> | undefined;
  versions: Map<string, FileVersions>;
  changes: FileChange[];
}

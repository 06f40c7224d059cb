import type { Snapshot } from "../base/snapshot";
import type { Checkout } from "../git/checkout";
import type { TreeChange } from "../git/trees";
import type { FileChange } from "./changes";
import type { GitState } from "./git-state";
import type { FileVersions } from "./versions";

/** A snapshot held against a checkout. */
export interface Comparison {
  checkout: Checkout;
  /** Without a `worktree` it was taken in this one. */
  snapshot: Snapshot & { worktree?: string };
  state: GitState;
  /** From the snapshot's commit to HEAD. */
  committed: Map<string, TreeChange> | undefined;
  versions: Map<string, FileVersions>;
  changes: FileChange[];
}

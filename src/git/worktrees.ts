import { join, normalize } from "node:path";
import { NO_COMMIT } from "../base/tree-state";
import { modifiedAt } from "../system/files";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, runGit, type Git } from "./run";

export interface ListedWorktree {
  root: string;
  head: string;
  /** Undefined while HEAD is detached, as it is during a rebase. */
  branch: string | undefined;
}

/** Every worktree that git knows of, the main one first, whether or not its folder still exists. */
export function listWorktrees(git: Git): ListedWorktree[] {
  const list = ["worktree", "list", "--porcelain"];
  // Git before 2.36 has no -z here.
  const output = askGit(git, [...list, "-z"]) ?? runGit(git, list).replaceAll("\n", "\0");
  return output.split("\0\0").flatMap((entry) => {
    const lines = entry.split("\0");
    const after = (lead: string): string | undefined => lines.find((line) => line.startsWith(lead))?.slice(lead.length);
    const [root, head = "0"] = [after("worktree "), after("HEAD ")];
    if (root === undefined || lines.includes("bare")) return [];
    return {
      root: normalize(root),
      head: /^0+$/.test(head) ? NO_COMMIT : head,
      branch: after(`branch ${BRANCH_PREFIX}`),
    };
  });
}

export function worktreeRoots(git: Git): string[] {
  return listWorktrees(git).map(({ root }) => root);
}

/** Undefined for the main worktree. Git writes this file once, when it adds the worktree. */
export function worktreeMadeAt({ gitDir }: Checkout): number | undefined {
  return modifiedAt(join(gitDir, "commondir"));
}

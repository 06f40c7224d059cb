import { isObjectId } from "../base/tree-state";
import { askGit, type Git } from "./run";

/** Without the branches of `sync --as-branch`, which are no part of the project's history. */
export const REMOTE_BRANCHES = ["--exclude=*/majordomus/handovers/*", "--exclude=*/majordomus/code/*", "--remotes"];

/** How many commits lead up to these that neither a remote-tracking branch nor a `sent` commit has. Commits that are not here are passed over. */
export function countUnpushed(git: Git, heads: Iterable<string>, sent: readonly string[] = []): number {
  const ids = [...new Set(heads)].filter(isObjectId);
  if (ids.length === 0) return 0;
  const args = ["rev-list", "--count", "--ignore-missing", "--stdin", "--not", ...REMOTE_BRANCHES];
  return Number(askGit(git, args, `${[...ids, ...sent.filter(isObjectId).map((id) => `^${id}`)].join("\n")}\n`) ?? 0);
}

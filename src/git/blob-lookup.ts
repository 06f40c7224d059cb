// Blob ids for many worktrees and commits at once, where a git call for each would be too slow.
import { DELETED, isObjectId } from "../base/tree-state";
import { askGit, type Git } from "./run";
import { blobsInCommit } from "./trees";

export interface FileInCommit {
  commit: string;
  path: string;
}

/** Reads these files' blob ids in one git call. The answer is `deleted` where a commit has no such file. */
export function lookUpBlobs(git: Git, files: readonly FileInCommit[]): (commit: string, path: string) => string {
  // A line of the batch cannot hold a line end, and a partial clone refuses the batch. Those are asked one by one.
  const names = files
    .filter(({ commit, path }) => isObjectId(commit) && !/[\r\n]/.test(path))
    .map(({ commit, path }) => `${commit}:${path}`);
  const input = names.map((name) => `${name}\n`).join("");
  const answers =
    input === "" ? undefined : askGit(git, ["cat-file", "--batch-check=%(objectname)"], input)?.split("\n");
  const blobs = new Map(answers && names.map((name, index) => [name, answers[index] ?? ""]));
  return (commit, path) => {
    const blob = blobs.get(`${commit}:${path}`) ?? blobsInCommit(git, commit, [path]).get(path) ?? "";
    return isObjectId(blob) ? blob : DELETED;
  };
}

import { Failure } from "../base/failure";
import { BRANCH_PREFIX } from "./checkout";
import { askGit, type Git } from "./run";

// The rules of `git check-ref-format`, without a process.
const NOT_A_BRANCH_NAME = /^$|^[-/]|[/.]$|(?:^|\/)\.|\.lock(?:\/|$)|\.\.|\/\/|@\{|[\x00-\x20\x7f~^:?*[\\]/;

export function isBranchName(name: string): boolean {
  return !NOT_A_BRANCH_NAME.test(name);
}

/** A branch name that the user gave, fit for git and for paths. The branch need not exist. */
export function checkedBranchName(name: string): string {
  if (isBranchName(name)) return name;
  throw new Failure("usage", `"${name}" is not a branch name`, { hint: "`git branch` lists the branches" });
}

export function branchTip(git: Git, branch: string): string | undefined {
  return askGit(git, ["show-ref", "--verify", "--hash", BRANCH_PREFIX + branch])?.trim();
}

import { Failure } from "../base/failure";
import { BRANCH_PREFIX } from "./checkout";
import { askGit, runGit, splitLines, type Git } from "./run";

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

export interface BranchTips {
  local: Map<string, string>;
  /** By the name without its remote. Where several remotes have a name, `origin` speaks for it. */
  remote: Map<string, string>;
  /** The branch that a remote's HEAD names. */
  remoteDefault: string | undefined;
}

export function readBranchTips(git: Git): BranchTips {
  const tips: BranchTips = { local: new Map(), remote: new Map(), remoteDefault: undefined };
  const format = "--format=%(objectname) %(refname) %(symref)";
  for (const line of splitLines(runGit(git, ["for-each-ref", format, "refs/heads", "refs/remotes"]))) {
    const [commit = "", ref = "", target = ""] = line.split(" ");
    const [whole, remote] = /^refs\/remotes\/([^/]+)\//.exec(ref) ?? [];
    if (ref.startsWith(BRANCH_PREFIX)) tips.local.set(ref.slice(BRANCH_PREFIX.length), commit);
    if (whole === undefined) continue;
    const name = ref.slice(whole.length);
    if (name !== "HEAD") {
      if (remote === "origin" || !tips.remote.has(name)) tips.remote.set(name, commit);
    } else if (target.startsWith(whole) && (remote === "origin" || tips.remoteDefault === undefined)) {
      tips.remoteDefault = target.slice(whole.length);
    }
  }
  return tips;
}

/** The branch that work is merged into, if anything says which that is. */
export function defaultBranch(git: Git, { local, remote, remoteDefault }: BranchTips): string | undefined {
  if (remoteDefault !== undefined) return remoteDefault;
  const configured = askGit(git, ["config", "init.defaultBranch"])?.trim() ?? "";
  return [configured, "main", "master", "trunk"].find((name) => local.has(name) || remote.has(name));
}

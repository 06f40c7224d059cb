import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../base/failure";
import { readPlainFile } from "../system/files";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, runGit, splitLines, type Git } from "./run";


const USUAL_DEFAULTS = ["main", "master", "trunk"];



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

/** The branch that work is merged into, if anything says which that is, and its tips here and on the remote. */
export function readDefaultBranch(git: Git, known = readBranchTips(git)): { name: string | undefined; tips: string[] } {
  const { local, remote, remoteDefault } = known;
  const exists = (name: string): boolean => local.has(name) || remote.has(name);
  // The setting is what `git init` would call a new one, so it speaks last.
  const name =
    remoteDefault ??
    USUAL_DEFAULTS.find(exists) ??
    [askGit(git, ["config", "init.defaultBranch"])?.trim() ?? ""].find(exists);
  const tips = name === undefined ? [] : [local.get(name), remote.get(name)].filter((tip) => tip !== undefined);
  return { name, tips: [...new Set(tips)] };
}

/** Most work is done on the default branch, and there this spares every command a git call. False proves nothing. */
export function isPlainlyDefault({ commonDir }: Checkout, branch: string): boolean {
  const remoteHead = readPlainFile(join(commonDir, "refs/remotes/origin/HEAD"), 4096);
  if (remoteHead.kind === "read") return remoteHead.bytes.toString().trim() === `ref: refs/remotes/origin/${branch}`;
  const hasMain = (): boolean => existsSync(join(commonDir, "refs/heads/main"));
  return !existsSync(join(commonDir, "reftable")) && (branch === "main" || (branch === "master" && !hasMain()));
}

/** Whether `git pull` on this branch would bring the commit. */
export function isUpstream(git: Git, branch: string, commit: string): boolean {
  if (askGit(git, ["merge-base", "--is-ancestor", commit, `${branch}@{upstream}`]) !== undefined) return true;
  return Boolean(askGit(git, ["for-each-ref", "--count=1", `--contains=${commit}`, `refs/remotes/*/${branch}`]));
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readPlainFile } from "../system/files";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, runGit, splitLines, type Git } from "./run";
import { settingsOf, valueOf } from "./settings";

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
  /** The local branches that were pushed, and that the remote has since deleted. */
  pruned: Set<string>;
}

export function readBranchTips(git: Git): BranchTips {
  const tips: BranchTips = { local: new Map(), remote: new Map(), remoteDefault: undefined, pruned: new Set() };
  const format = "--format=%(objectname) %(refname) %(symref) %(upstream)";
  const output = runGit(git, ["for-each-ref", format, "refs/heads", "refs/remotes"]);
  const rows = splitLines(output).map((line) => line.split(" "));
  const refs = new Set(rows.map(([, ref]) => ref));
  for (const [commit = "", ref = "", target = "", upstream = ""] of rows) {
    if (upstream.startsWith("refs/remotes/") && !refs.has(upstream)) tips.pruned.add(ref.slice(BRANCH_PREFIX.length));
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
    remoteDefault ?? USUAL_DEFAULTS.find(exists) ?? [valueOf(settingsOf(git), "init.defaultbranch") ?? ""].find(exists);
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

/** Each ref that the default branch may have, for a caller that has no time to ask which it is. */
export function possibleDefaultRefs(git: Git): string[] {
  const names = new Set([...USUAL_DEFAULTS, valueOf(settingsOf(git), "init.defaultbranch") ?? "main"]);
  const remote = settingsOf(git).flatMap(({ key }) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const prefix = `refs/remotes/${remote.includes("origin") ? "origin" : (remote[0] ?? "origin")}/`;
  return [`${prefix}HEAD`, ...[...names].flatMap((name) => [BRANCH_PREFIX + name, prefix + name])];
}

/** Whether `git pull` on this branch would bring the commit. */
export function isUpstream(git: Git, branch: string, commit: string): boolean {
  if (askGit(git, ["merge-base", "--is-ancestor", commit, `${branch}@{upstream}`]) !== undefined) return true;
  return Boolean(askGit(git, ["for-each-ref", "--count=1", `--contains=${commit}`, `refs/remotes/*/${branch}`]));
}

/** Whether the branch that is out was pushed, and the remote has since deleted it. */
export function isUpstreamGone(checkout: Checkout): boolean {
  const { git, branch } = checkout;
  const mayBe = valueOf(settingsOf(git), `branch.${branch}.merge`) !== undefined && !isPlainlyDefault(checkout, branch);
  return mayBe && askGit(git, ["rev-parse", "--quiet", "--verify", "@{upstream}"]) === undefined;
}

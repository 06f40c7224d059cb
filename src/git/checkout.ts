import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { Failure } from "../base/failure";
import { DETACHED, isObjectId, NO_COMMIT, parentsOf } from "../base/tree-state";
import type { Environment } from "../base/world";
import { listFolder, readBytes } from "../system/files";
import { askGit, askLines, gitFailure, readingGit, runGit, splitLines, tryGit, type Git, type GitResult } from "./run";
import { flagOf, settingsOf } from "./settings";

/** A worktree, and where its HEAD stands. */
export interface Checkout {
  git: Git;
  root: string;
  commonDir: string;
  gitDir: string;
  shallow: boolean;
  head: string;
  branch: string;
}

export const BRANCH_PREFIX = "refs/heads/";
/** Only a checkout that is or once was sparse has this file. */
const PATTERNS = "info/sparse-checkout";
const REV_PARSE = ["rev-parse", "--path-format=absolute"];
const PLACES = ["--show-toplevel", "--git-common-dir", "--git-dir"];
const TRAITS = ["--is-shallow-repository", "--show-object-format"];
// The full ref, because a tag named like the branch would change the short one.
const FACTS = [...TRAITS, "HEAD", "--symbolic-full-name", "HEAD", "--"];

/** One git call, in all but odd repositories. */
export function readCheckout(cwd: string, env: Environment, deadline?: number): Checkout {
  if (!existsSync(cwd) || !statSync(cwd).isDirectory()) {
    throw new Failure("not_a_worktree", `${cwd} is not a folder`, { hint: "give --repo a folder in a git worktree" });
  }
  const git = readingGit(cwd, env, deadline);
  const result = tryGit(git, [...REV_PARSE, ...PLACES, ...FACTS]);
  // An older git echoes an option that it does not know.
  if (result.stdout.toString().startsWith("--path-format")) {
    throw new Failure("git_failed", `git 2.31 or later is needed, and this is ${runGit(git, ["version"]).trim()}`, {
      hint: "install a newer git, and put it first on PATH",
    });
  }
  const lines = result.stdout.toString().split("\n").slice(0, -2);
  const facts = result.status === 0 && lines.length === 7 ? lines : askOneByOne(git, result);
  const [root = "", commonDir = "", gitDir = "", shallow, format, head = "", ref = ""] = facts;
  refuseJjWorkspace(cwd, normalize(root));
  const rebased = (): string =>
    gitFileLine(gitDir, "rebase-merge/head-name") || gitFileLine(gitDir, "rebase-apply/head-name");
  const [, branch] = /^refs\/heads\/(.+)/s.exec(ref === "HEAD" ? rebased() : ref) ?? [];
  return {
    git: { ...git, cwd: root, commonDir, objectFormat: format === "sha256" ? format : "sha1" },
    root: normalize(root),
    commonDir: normalize(commonDir),
    gitDir: normalize(gitDir),
    shallow: shallow === "true",
    head,
    branch: branch === undefined ? DETACHED : trueSpelling(commonDir, branch),
  };
}

/** For a repository with no commit yet, or with a line break in its path. */
function askOneByOne(git: Git, first: GitResult): string[] {
  if (/not a git repository|must be run in a work tree/.test(first.stderr)) {
    refuseJjWorkspace(git.cwd, undefined);
    const below = listFolder(git.cwd).filter((name) => existsSync(join(git.cwd, name, ".git")));
    const hint = below[0]
      ? `name one of the repositories in this folder with --repo: ${below.sort().slice(0, 10).join(", ")}`
      : "run it inside one, name one with --repo PATH, or make one with `git init`";
    throw new Failure("not_a_worktree", `not in a git worktree: ${git.cwd}`, { hint });
  }
  if (first.stdout.length === 0) throw gitFailure(REV_PARSE, first);
  return [
    ...[...PLACES, ...TRAITS].map((option) => runGit(git, [...REV_PARSE, option]).slice(0, -1)),
    askLines(git, ["rev-parse", "--quiet", "--verify", "HEAD"])[0] ?? NO_COMMIT,
    askLines(git, ["symbolic-ref", "--quiet", "HEAD"])[0] ?? "HEAD",
  ];
}

/** Git does not see a jj workspace that has no checkout of its own, and would answer for one around it. */
function refuseJjWorkspace(cwd: string, root: string | undefined): void {
  if (cwd === root) return;
  for (let folder = realpathSync.native(cwd); folder !== root && folder !== dirname(folder); folder = dirname(folder)) {
    if (!existsSync(join(folder, ".jj"))) continue;
    throw new Failure("not_a_worktree", `${folder} is a jj workspace with no git checkout, which notes need`, {
      hint: "work in the workspace that is colocated with git; `jj git colocation enable` makes the main one so",
    });
  }
}

/** Where the file system ignores case, `git checkout FEAT/X` finds the file of `feat/x`, and HEAD keeps what was typed. */
function trueSpelling(commonDir: string, branch: string): string {
  if (!existsSync(join(commonDir, "head"))) return branch;
  const found: string[] = [];
  for (const part of branch.split("/")) {
    const names = listFolder(join(commonDir, BRANCH_PREFIX, ...found)).map((name) => name.normalize());
    const isAlike = (each: string): boolean => each.toLowerCase() === part.normalize().toLowerCase();
    const name = names.includes(part.normalize()) ? part : names.find(isAlike);
    if (name === undefined) return branch;
    found.push(name);
  }
  if (found.join("/") === branch) return branch;
  // A packed `feat/x` keeps its name when a folder `Feat` has since been made for another branch.
  const packed = join(commonDir, "packed-refs");
  return existsSync(packed) && readFileSync(packed).includes(` ${BRANCH_PREFIX}${branch}\n`) ? branch : found.join("/");
}

/** Empty when git has no such file. */
export function gitFileLine(gitDir: string, name: string): string {
  return readBytes(join(gitDir, name), 4096)?.toString().trimEnd() ?? "";
}

/** The branch that `git bisect reset` would return to. */
export function branchBeingBisected(gitDir: string): string | undefined {
  const start = gitFileLine(gitDir, "BISECT_START");
  return isBranchName(start) && !isObjectId(start) ? start : undefined;
}

/** The tracked files at or under a path that a sparse checkout leaves off the disk. */
export function filesLeftOut({ git, gitDir }: Checkout, path: string): string[] {
  const entries = existsSync(join(gitDir, PATTERNS)) ? askGit(git, ["ls-files", "-z", "-t", "--", path]) : undefined;
  return entries?.split("\0").flatMap((entry) => (entry.startsWith("S ") ? entry.slice(2) : [])) ?? [];
}

/** A test for the paths that a sparse checkout keeps off the disk. Without a cone, only tracked ones can be known. */
export function outsideConeTest(checkout: Checkout): (path: string) => boolean {
  const settings = existsSync(join(checkout.gitDir, PATTERNS)) ? settingsOf(checkout.git) : [];
  if (!flagOf(settings, "core.sparsecheckout")) return () => false;
  if (!flagOf(settings, "core.sparsecheckoutcone")) {
    const skipped = new Set(filesLeftOut(checkout, "."));
    return (path) => skipped.has(path);
  }
  const folders = splitLines(runGit(checkout.git, ["-c", "core.quotePath=false", "sparse-checkout", "list"]));
  // A cone has all that is under its folders, and the files that lie directly in those above them.
  const above = new Set(["", ...folders.flatMap(parentsOf)]);
  return (path) => !above.has(parentsOf(path).at(-1) ?? "") && !folders.some((folder) => path.startsWith(`${folder}/`));
}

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

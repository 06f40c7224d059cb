// A repository's worktrees. Most of this reads git's own files, because every command asks and a process costs more.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, normalize, relative, resolve } from "node:path";
import { orElse } from "../base/failure";
import { NO_COMMIT } from "../base/tree-state";
import { listFolder, modifiedAt } from "../system/files";
import type { Checkout } from "./checkout";
import { askGit, runGit, type Git } from "./run";

export interface Worktree {
  root: string;
  gitDir: string;
  commonDir: string;
}

/** Whether the folder is a worktree of this repository. Git goes on listing one whose place another has taken. */
export function leadsTo(root: string, commonDir: string): boolean {
  return orElse(false, () => worktreeAt(root)?.commonDir === realpathSync.native(commonDir));
}

export function findWorktree(folder: string): Worktree | undefined {
  const around = (root: string): Worktree | undefined =>
    worktreeAt(root) ?? (root === dirname(root) ? undefined : around(dirname(root)));
  return orElse(undefined, () => around(realpathSync.native(folder)));
}

function worktreeAt(root: string): Worktree | undefined {
  const link = join(root, ".git");
  const stats = statSync(link, { throwIfNoEntry: false });
  const gitDir = stats && realpathSync.native(stats.isDirectory() ? link : resolve(root, pathIn(link)));
  // Git passes over an empty `.git` too, such as a sandbox leaves.
  if (!gitDir || !existsSync(join(gitDir, "HEAD"))) return undefined;
  const pointer = join(gitDir, "commondir");
  const commonDir = existsSync(pointer) ? realpathSync.native(resolve(gitDir, pathIn(pointer))) : gitDir;
  return { root, gitDir, commonDir };
}

function pathIn(pointer: string): string {
  return readFileSync(pointer, "utf8").replace(/^gitdir: |\r?\n$/g, "");
}

/** A submodule of a linked worktree has its git directory inside that worktree's, and goes when that is removed. */
export function goesWithAWorktree(commonDir: string): boolean {
  const [, outer] = /^(.*[\\/]worktrees[\\/][^\\/]+)[\\/]modules[\\/]/.exec(commonDir) ?? [];
  return outer !== undefined && existsSync(join(outer, "commondir"));
}

/** Undefined for the main worktree. Git writes this file once, when it adds the worktree. */
export function worktreeMadeAt({ gitDir }: Checkout): number | undefined {
  return modifiedAt(join(gitDir, "commondir"));
}

/** Names a worktree by its git directory, which is the same after a move and in a container. */
export function worktreeKey({ commonDir, gitDir }: Omit<Worktree, "root">): string {
  return relative(commonDir, gitDir).replaceAll("\\", "/");
}

export function worktreeKeys(commonDir: string): string[] {
  return ["", ...listFolder(join(commonDir, "worktrees")).map((name) => `worktrees/${name}`)];
}

/** Where the worktree of this key lies now, if git still knows it. */
export function rootOfWorktree(commonDir: string, key: string): string | undefined {
  if (key === "") return basename(commonDir) === ".git" ? dirname(commonDir) : undefined;
  return orElse(undefined, () => dirname(resolve(commonDir, key, pathIn(join(commonDir, key, "gitdir")))));
}

/** Where the worktrees were last known to be. Whether each is still in its place is for `leadsTo` to say. */
export function worktreeRootsOf(commonDir: string): string[] {
  return worktreeKeys(commonDir).flatMap((key) => rootOfWorktree(commonDir, key) ?? []);
}

/** One whose HEAD is detached, as in a rebase, has no `branch`. */
export type ListedWorktree = { root: string; head: string; branch: string | undefined };

/** Every worktree that git knows of, the main one first. */
export function listWorktrees(git: Git): ListedWorktree[] {
  const list = ["worktree", "list", "--porcelain"];
  // Git before 2.36 has no -z here.
  const output = askGit(git, [...list, "-z"]) ?? runGit(git, list).replaceAll("\n", "\0");
  const entries = output.matchAll(/worktree ([^\0]+)\0HEAD (\w+)\0(?:branch refs\/heads\/([^\0]+))?/g);
  return Array.from(entries, ([, root = "", head = "", branch]) => ({
    root: normalize(root),
    head: /^0+$/.test(head) ? NO_COMMIT : head,
    branch,
  }));
}

import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, normalize, relative, resolve } from "node:path";
import { NO_COMMIT } from "../base/tree-state";
import { listFolder, modifiedAt } from "../system/files";
import { BRANCH_PREFIX, type Checkout } from "./checkout";
import { askGit, runGit, type Git } from "./run";

export interface Worktree {
  root: string;
  gitDir: string;
  commonDir: string;
}

/** Whether the folder is a worktree of this repository. Git goes on listing one whose place another has taken. */
export function leadsTo(root: string, commonDir: string): boolean {
  try {
    return worktreeAt(root)?.commonDir === realpathSync.native(commonDir);
  } catch {
    return false;
  }
}

/** The worktree around a folder, for a caller that has no time to start git. */
export function findWorktree(folder: string): Worktree | undefined {
  try {
    for (let root = realpathSync.native(folder); ; root = dirname(root)) {
      const worktree = worktreeAt(root);
      if (worktree ?? root === dirname(root)) return worktree;
    }
  } catch {
    return undefined;
  }
}

function worktreeAt(root: string): Worktree | undefined {
  const link = join(root, ".git");
  const stats = statSync(link, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const named = stats.isDirectory() ? link : resolve(root, firstLine(link).replace(/^gitdir: /, ""));
  const gitDir = realpathSync.native(named);
  // Git passes over an empty `.git` too, such as a sandbox leaves.
  if (!statSync(join(gitDir, "HEAD"), { throwIfNoEntry: false })) return undefined;
  const pointer = join(gitDir, "commondir");
  const isLinked = statSync(pointer, { throwIfNoEntry: false }) !== undefined;
  return { root, gitDir, commonDir: isLinked ? realpathSync.native(resolve(gitDir, firstLine(pointer))) : gitDir };
}

/** A submodule of a linked worktree has its git directory inside that worktree's, and goes when that is removed. */
export function goesWithAWorktree(commonDir: string): boolean {
  const [, outer] = /^(.*[\\/]worktrees[\\/][^\\/]+)[\\/]modules[\\/]/.exec(commonDir) ?? [];
  return outer !== undefined && statSync(join(outer, "commondir"), { throwIfNoEntry: false }) !== undefined;
}

function firstLine(file: string): string {
  return readFileSync(file, "utf8").replace(/\r?\n$/, "");
}

/**
 * Where the repository's worktrees were last known to be. It reads git's own files, because every command asks and a
 * process costs more. Whether each is still in its place is for `leadsTo` to say.
 */
export function worktreeRootsOf(commonDir: string): string[] {
  const keys = ["", ...listFolder(join(commonDir, "worktrees")).map((name) => `worktrees/${name}`)];
  return keys.flatMap((key) => rootOfWorktree(commonDir, key) ?? []);
}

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
    const branch = after(`branch ${BRANCH_PREFIX}`);
    return { root: normalize(root), head: /^0+$/.test(head) ? NO_COMMIT : head, branch };
  });
}

export function worktreeRoots(git: Git): string[] {
  return listWorktrees(git).map(({ root }) => root);
}

/** Undefined for the main worktree. Git writes this file once, when it adds the worktree. */
export function worktreeMadeAt({ gitDir }: Checkout): number | undefined {
  return modifiedAt(join(gitDir, "commondir"));
}

/** Names a worktree by its git directory, which is the same after a move and in a container. */
export function worktreeKey({ commonDir, gitDir }: Omit<Worktree, "root">): string {
  return relative(commonDir, gitDir).replaceAll("\\", "/");
}

/** Where the worktree of this key lies now, if git still knows it. */
export function rootOfWorktree(commonDir: string, key: string): string | undefined {
  if (key === "") return basename(commonDir) === ".git" ? dirname(commonDir) : undefined;
  try {
    return dirname(resolve(commonDir, key, firstLine(join(commonDir, key, "gitdir"))));
  } catch {
    // Git is adding or pruning it.
    return undefined;
  }
}

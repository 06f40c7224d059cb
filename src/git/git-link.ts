import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export interface Place {
  root: string;
  gitDir: string;
  commonDir: string;
}

/** Whether the folder is a worktree of this repository. Git goes on listing one whose place another has taken. */
export function leadsTo(root: string, commonDir: string): boolean {
  try {
    return placeAt(root)?.commonDir === realpathSync.native(commonDir);
  } catch {
    return false;
  }
}

/** The worktree around a folder, for a caller that has no time to start git. */
export function findPlace(folder: string): Place | undefined {
  try {
    for (let root = realpathSync.native(folder); ; root = dirname(root)) {
      const place = placeAt(root);
      if (place ?? root === dirname(root)) return place;
    }
  } catch {
    return undefined;
  }
}

function placeAt(root: string): Place | undefined {
  const link = join(root, ".git");
  const stats = statSync(link, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const gitDir = realpathSync.native(
    stats.isDirectory() ? link : resolve(root, firstLine(link).replace(/^gitdir: /, "")),
  );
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

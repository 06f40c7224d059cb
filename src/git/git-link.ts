import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

/** Whether the folder is a worktree of this repository. Git goes on listing one whose place another has taken. */
export function leadsTo(root: string, commonDir: string): boolean {
  try {
    const link = join(root, ".git");
    const gitDir = statSync(link).isDirectory() ? link : resolve(root, firstLine(link).replace(/^gitdir: /, ""));
    const pointer = join(gitDir, "commondir");
    const common = statSync(pointer, { throwIfNoEntry: false }) ? resolve(gitDir, firstLine(pointer)) : gitDir;
    return realpathSync.native(common) === realpathSync.native(commonDir);
  } catch {
    return false;
  }
}

/** A submodule of a linked worktree has its git directory inside that worktree's, and goes when that is removed. */
export function goesWithAWorktree(commonDir: string): boolean {
  const [, outer] = /^(.*[\\/]worktrees[\\/][^\\/]+)[\\/]modules[\\/]/.exec(commonDir) ?? [];
  return outer !== undefined && statSync(join(outer, "commondir"), { throwIfNoEntry: false }) !== undefined;
}

function firstLine(file: string): string {
  return readFileSync(file, "utf8").replace(/\r?\n$/, "");
}

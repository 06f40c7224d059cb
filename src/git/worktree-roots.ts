import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { listFolder } from "../system/files";

/**
 * Where the repository's worktrees were last known to be. It reads git's own files, because every command asks and a
 * process costs more. Whether each is still in its place is for `leadsTo` to say.
 */
export function worktreeRootsOf(commonDir: string): string[] {
  const linked = listFolder(join(commonDir, "worktrees")).flatMap((name) => {
    const gitDir = join(commonDir, "worktrees", name);
    try {
      return dirname(resolve(gitDir, readFileSync(join(gitDir, "gitdir"), "utf8").replace(/\r?\n$/, "")));
    } catch {
      // Git is adding or pruning it.
      return [];
    }
  });
  return basename(commonDir) === ".git" ? [dirname(commonDir), ...linked] : linked;
}

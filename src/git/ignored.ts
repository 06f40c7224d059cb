import { tryGit, type Git } from "./run";

/** Whether the ignore rules cover this path, be it tracked or not. */
export function isIgnored(git: Git, path: string): boolean {
  return tryGit(git, ["check-ignore", "--quiet", "--no-index", "--", path]).status === 0;
}

export function isTracked(git: Git, path: string): boolean {
  return tryGit(git, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", path]).status === 0;
}

/** The tracked files at or under these paths. */
export function trackedUnder(git: Git, paths: readonly string[]): string[] {
  return tryGit(git, ["ls-files", "-z", "--", ...paths])
    .stdout.toString()
    .split("\0");
}

/** Those of the paths that are ignored, and not tracked. */
export function ignoredAmong(git: Git, paths: readonly string[]): string[] {
  const { stdout } = tryGit(git, ["check-ignore", "-z", "--stdin"], paths.map((path) => `${path}\0`).join(""));
  return stdout.toString().split("\0").slice(0, -1);
}

import { normalize } from "node:path";
import { askGit, runGit, type Git } from "./run";

/** The root of every worktree that git knows of, whether or not its folder still exists. */
export function worktreeRoots(git: Git): string[] {
  const list = ["worktree", "list", "--porcelain"];
  // Git before 2.36 has no -z here.
  const output = askGit(git, [...list, "-z"]) ?? runGit(git, list).replaceAll("\n", "\0");
  return output
    .split("\0\0")
    .map((entry) => entry.split("\0"))
    .filter((lines) => lines[0]?.startsWith("worktree ") && !lines.includes("bare"))
    .map(([first = ""]) => normalize(first.slice("worktree ".length)));
}

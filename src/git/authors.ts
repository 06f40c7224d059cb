import { askGit, splitLines, type Git } from "./run";

const MAX_COMMITS = 50_000;

/** The addresses in the newest commits of all branches, as written and as the mailmap gives them. */
export function authorAddresses(git: Git): string[] {
  const args = ["log", "--all", `--max-count=${MAX_COMMITS}`, "--no-show-signature", "--format=%ae%n%aE%n%ce", "--"];
  return [...new Set(splitLines(askGit(git, args) ?? ""))];
}

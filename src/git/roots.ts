import type { Checkout } from "./checkout";
import { askGit, splitLines } from "./run";
import { REMOTE_BRANCHES } from "./unpushed";

/** The commits without a parent, newest first. None when that is not known, as in a shallow clone. Walks all history. */
export function rootCommits({ git, shallow }: Checkout): string[] {
  const args = ["rev-list", "--max-parents=0", "--ignore-missing", "--branches", ...REMOTE_BRANCHES, "HEAD", "--"];
  return shallow ? [] : splitLines(askGit(git, ["--no-replace-objects", ...args]) ?? "");
}

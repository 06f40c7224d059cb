import { counted } from "../base/text";
import { readDirtyFiles } from "../git/status";
import { countUnpushed } from "../git/unpushed";
import type { Workspace } from "./workspace";

export interface LeftBehind {
  uncommitted_files: number;
  unpushed_commits: number;
}

/** A record carries no code. `heads` are the commits that the leaving records were written at. */
export function warnOfLeftBehind({ world, checkout }: Workspace, heads: Iterable<string>): LeftBehind {
  const files = readDirtyFiles(checkout.git, "--no-renames").size;
  const commits = countUnpushed(checkout.git, [checkout.head, ...heads]);
  if (files > 0) {
    world.warn(`uncommitted changes in ${counted(files, "file")} stay behind; commit and push them to take them along`);
  }
  if (commits > 0) {
    world.warn(`${counted(commits, "unpushed commit")} ${commits === 1 ? "stays" : "stay"} behind; use \`git push\``);
  }
  return { uncommitted_files: files, unpushed_commits: commits };
}

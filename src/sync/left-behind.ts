import { lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../base/errors";
import { counted } from "../base/text";
import { countUnpushed } from "../git/all-history";
import { readDirtyFiles } from "../git/status";
import { listWorktrees } from "../git/worktrees";
import type { Store } from "../store/layout";
import { checksum, MAX_FILE_BYTES, type Manifest, type SnapshotFile } from "../store/snapshot-format";
import type { Workspace } from "../store/workspace";
import { readPlainFile } from "../system/files";

export interface LeftBehind {
  /** In all the worktrees that were looked at. */
  uncommitted_files: number;
  unpushed_commits: number;
}

/** `heads` are the commits that the leaving records were written at; `carried` went by `--code`. */
export function warnOfLeftBehind(
  { world, checkout, store }: Workspace,
  heads: Iterable<string>,
  otherWorktrees: readonly Store[] = [],
  carried: readonly Pick<Manifest, "head" | "files">[] = [],
): LeftBehind {
  const sent = new Set(carried.flatMap(({ files }) => files.map(fileKey)));
  let files = 0;
  for (const { root } of [store, ...otherWorktrees]) {
    try {
      const dirty = [...readDirtyFiles({ ...checkout.git, cwd: root, memory: undefined }, "--no-renames").keys()];
      const count = dirty.filter((path) => sent.size === 0 || !sent.has(keyOnDisk(root, path))).length;
      const changes = `uncommitted changes in ${counted(count, "file")}${root === store.root ? "" : ` of ${root}`}`;
      if (count > 0)
        world.warn(
          `${changes} stay behind; commit and push them to take them along, or write a note and \`sync --code\``,
        );
      files += count;
    } catch (error) {
      // The records have left by now, so this must not become a failure.
      world.warn(`cannot tell whether ${root} has uncommitted changes: ${errorMessage(error)}`);
    }
  }
  const otherHeads = otherWorktrees.length === 0 ? [] : listWorktrees(checkout.git).map(({ head }) => head);
  const commits = countUnpushed(
    checkout.git,
    [checkout.head, ...otherHeads, ...heads],
    carried.map(({ head }) => head),
  );
  if (commits > 0) {
    world.warn(`${counted(commits, "unpushed commit")} ${commits === 1 ? "stays" : "stay"} behind; use \`git push\``);
  }
  return { uncommitted_files: files, unpushed_commits: commits };
}

function fileKey({ path, kind, checksum }: SnapshotFile): string {
  return `${kind === "deleted" ? "absent" : checksum} ${path}`;
}

function keyOnDisk(root: string, path: string): string {
  const reading = readPlainFile(join(root, path), MAX_FILE_BYTES);
  if (reading.kind === "read") return `${checksum(reading.bytes)} ${path}`;
  const isLink = reading.kind === "unreadable" && lstatSync(join(root, path)).isSymbolicLink();
  return `${isLink ? checksum(readlinkSync(join(root, path), "buffer")) : reading.kind} ${path}`;
}

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../base/failure";
import { DELETED, parentsOf } from "../base/tree-state";
import { readPlainFile } from "../system/files";
import { homeOf } from "../system/process";
import { askGit, gitFailure, runGit, tryGit, type Git, type GitResult } from "./run";
import { filterNames, inertGit, settingsOf, valueOf } from "./settings";

/** A file that differs from HEAD in the index or the working tree. */
export interface DirtyFile {
  tracked: boolean;
  /** Its blob in HEAD, or `deleted`. */
  committed: string;
  /** Git takes it for deleted. One that is gone from the index may still be on disk, ignored. */
  goneFrom?: "worktree" | "index";
  /** It was touched, and only its filter could tell whether it changed. */
  isUntold?: boolean;
}

// Until the store's own .gitignore is whole, git reports our files as untracked.
export const STORE_PREFIX = ".ai/local/";
// Claude Code makes its worktrees inside the project, and git lists each as one untracked folder.
const AGENT_WORKTREE = /^\? (?:.*\/)?\.claude\/worktrees\/.+\/$/;
const SPARE_MS = 1000;
const MAX_ATTRIBUTES_BYTES = 1024 * 1024;
/** By the kind of line: how many fields stand before the path, and which of them is the blob in HEAD. */
const LAYOUTS: Record<string, [number, number]> = { "1": [8, 6], u: [10, 8] };

/** The entry of a file that is as in HEAD but for its content on disk. */
const EDITED = /(?<=^|\0)1 \.M N\S+ (\d+) \1 \1 \w+ \w+ ([^\0]+)/g;

export function blobOrDeleted(id: string | undefined): string {
  return id === undefined || /^0+$/.test(id) ? DELETED : id;
}

/** Runs no filter. Git's failure, as over a damaged index, is an answer. */
export function readDirtyFiles(git: Git): Map<string, DirtyFile> | Failure {
  // The user's settings may hide untracked files, or fold them into their folder.
  const args = ["status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames"];
  let result: GitResult;
  try {
    // A hook can do without the status, if it has some time left for the rest.
    result = tryGit({ ...inertGit(git), deadline: git.deadline && git.deadline - SPARE_MS }, args);
  } catch (error) {
    if (error instanceof Failure && error.code === "git_timeout") return error;
    throw error;
  }
  if (result.status !== 0) return gitFailure(args, result);
  const status = result.stdout.toString();
  const files = parseStatus(status);
  const edited = new Set(Array.from(status.matchAll(EDITED), ([, , path = ""]) => path));
  for (const [path, verdict] of judgeFiltered(git, edited)) {
    if (verdict === "unchanged") files.delete(path);
    else files.set(path, { ...(files.get(path) as DirtyFile), isUntold: true });
  }
  return files;
}

function parseStatus(status: string): Map<string, DirtyFile> {
  const files = new Map<string, DirtyFile>();
  for (const entry of status.split("\0")) {
    const layout = LAYOUTS[entry.charAt(0)];
    if (layout) {
      const fields = entry.split(" ");
      // The letters of an unmerged file tell of the two sides, not of the worktree.
      const letters = entry.startsWith("u") ? "" : (fields[1] ?? "");
      const goneFrom = letters.endsWith("D") ? "worktree" : letters.startsWith("D") ? "index" : undefined;
      const committed = blobOrDeleted(fields[layout[1]]);
      files.set(fields.slice(layout[0]).join(" "), { tracked: true, committed, goneFrom });
    } else if (entry.startsWith("?")) {
      // A nested repository is listed as a folder.
      const path = entry.slice(2).replace(/\/$/, "");
      const known = files.get(path);
      if (known) delete known.goneFrom;
      else if (!path.startsWith(STORE_PREFIX) && !AGENT_WORKTREE.test(entry))
        files.set(path, { tracked: false, committed: DELETED });
    }
  }
  return files;
}

/** Most who have LFS installed have no file under it, and this spares them a git call. */
function mayHaveFilter(git: Git, paths: Iterable<string>): boolean {
  const { cwd, commonDir = join(cwd, ".git"), env } = git;
  if (filterNames(git).length === 0) return false;
  const folders = ["", ...new Set([...paths].flatMap(parentsOf))];
  const personal = `${env.XDG_CONFIG_HOME ?? `${homeOf(env)}/.config`}/git/attributes`;
  const files = [
    join(commonDir, "info/attributes"),
    personal,
    ...folders.map((each) => `${cwd}/${each}/.gitattributes`),
  ];
  const namesOne = (path: string): boolean => {
    const file = readPlainFile(path, MAX_ATTRIBUTES_BYTES, "follow");
    return file.kind === "read" && file.bytes.includes("filter=");
  };
  return valueOf(settingsOf(git), "core.attributesfile") !== undefined || files.some(namesOne);
}

/**
 * With its filter off, git reports as modified any file that it had to read. For each of these paths that has such a
 * filter, this gives what the index says: `unchanged` by size and time, or `untold` when only the time differs.
 */
function judgeFiltered(git: Git, paths: ReadonlySet<string>): Map<string, "unchanged" | "untold"> {
  const verdicts = new Map<string, "unchanged" | "untold">();
  if (paths.size === 0 || !mayHaveFilter(git, paths)) return verdicts;
  const pathspecs = filterNames(git)
    .filter((name) => /^[\w.-]+$/.test(name))
    .map((name) => `:(attr:filter=${name.replaceAll(".", "\\.")})`);
  if (pathspecs.length === 0) return verdicts;
  const listing = runGit(git, ["ls-files", "-z", "--debug", "--", ...pathspecs]);
  const entries = listing.matchAll(/([^\0]+)\0.*\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+).*\n/gy);
  for (const [, path = "", seconds = "", nanoseconds = "", size = ""] of entries) {
    const stats = paths.has(path) ? lstatSync(join(git.cwd, path), { bigint: true, throwIfNoEntry: false }) : undefined;
    // The index holds 32 bits of a size, and 0 where it has none.
    if (!stats || (size !== "0" && BigInt.asUintN(32, stats.size) !== BigInt(size))) continue;
    const isSameTime = stats.mtimeNs === BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds);
    verdicts.set(path, isSameTime && size !== "0" ? "unchanged" : "untold");
  }
  return verdicts;
}

/** Whether the ignore rules cover this path, be it tracked or not. */
export function isIgnored(git: Git, path: string): boolean {
  return tryGit(git, ["check-ignore", "--quiet", "--no-index", "--", path]).status === 0;
}

export function isTracked(git: Git, path: string): boolean {
  return tryGit(git, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", path]).status === 0;
}

/** The tracked files at or under these paths. */
export function trackedUnder(git: Git, paths: readonly string[]): string[] {
  return askGit(git, ["ls-files", "-z", "--", ...paths])?.split("\0") ?? [];
}

/** Those of the paths that are ignored, and not tracked. */
export function ignoredAmong(git: Git, paths: readonly string[]): string[] {
  const { stdout } = tryGit(git, ["check-ignore", "-z", "--stdin"], paths.map((path) => `${path}\0`).join(""));
  return stdout.toString().split("\0").slice(0, -1);
}

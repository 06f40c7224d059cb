// Which files differ from HEAD, which are tracked and which ignored. No filter of the user's is run for that.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { asFailure, type Failure } from "../base/failure";
import { parentsOf } from "../base/tree-state";
import { readPlainFile } from "../system/files";
import { homeOf } from "../system/process";
import { askGit, runGit, tryGit, zeroEnded, type Git } from "./run";
import { filterNames, inertGit, settingsOf, valueOf } from "./settings";
import { blobOrDeleted } from "./trees";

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
const AGENT_WORKTREE = /(?:^|\/)\.claude\/worktrees\/.+\/$/;
// The user's settings may hide untracked files, or fold them into their folder.
const STATUS = ["status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames"];
/** A changed, an unmerged or an untracked file: the first's letters, the blob in HEAD, and the path. */
const ENTRY = /(?:1 (..) (?:\S+ ){4}(\w+) \w+|u (?:\S+ ){7}(\w+) \w+|\?) ([^\0]+)/g;
/** The entry of a file that is as in HEAD but for its content on disk. */
const EDITED = /^1 \.M N\S+ (\d+) \1 \1 /;
const SPARE_MS = 1000;
const MAX_ATTRIBUTES_BYTES = 1024 * 1024;

/** Git's failure, as over a damaged index, is an answer. */
export function readDirtyFiles(git: Git): Map<string, DirtyFile> | Failure {
  let status: string;
  try {
    // A hook can do without the status, if it has some time left for the rest.
    status = runGit({ ...inertGit(git), deadline: git.deadline && git.deadline - SPARE_MS }, STATUS);
  } catch (error) {
    return asFailure(error);
  }
  const files = new Map<string, DirtyFile>();
  const edited = new Map<string, DirtyFile>();
  for (const [entry, letters = "", inHead, ours, name = ""] of status.matchAll(ENTRY)) {
    // A nested repository is listed as a folder.
    const path = name.replace(/\/$/, "");
    // One that was taken from the index, and is still on disk, is listed again as untracked.
    const { tracked = entry[0] !== "?", committed = blobOrDeleted(inHead ?? ours) } = files.get(path) ?? {};
    const file: DirtyFile = { tracked, committed };
    if (letters.includes("D")) file.goneFrom = letters.endsWith("D") ? "worktree" : "index";
    if (tracked || !(path.startsWith(STORE_PREFIX) || AGENT_WORKTREE.test(name))) files.set(path, file);
    if (EDITED.test(entry)) edited.set(path, file);
  }
  // With its filter off, git reports as modified any file that it had to read. Its size and time in the index tell more.
  for (const [, path = "", seconds = "", nanoseconds = "", size = ""] of filteredEntries(git, [...edited.keys()])) {
    const file = edited.get(path);
    const stats = file && lstatSync(join(git.cwd, path), { bigint: true, throwIfNoEntry: false });
    // The index holds 32 bits of a size, and 0 where it has none.
    if (!stats || (size !== "0" && BigInt.asUintN(32, stats.size) !== BigInt(size))) continue;
    if (size !== "0" && stats.mtimeNs === BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds)) files.delete(path);
    else file.isUntold = true;
  }
  return files;
}

/** Most who have LFS installed have no file under it, and a look at the attributes spares them a git call. */
export function mayBeFiltered(git: Git, paths: readonly string[]): boolean {
  const { cwd, commonDir = join(cwd, ".git"), env } = git;
  if (paths.length === 0 || filterNames(git).length === 0) return false;
  const attributes = [
    `${commonDir}/info/attributes`,
    `${env.XDG_CONFIG_HOME ?? `${homeOf(env)}/.config`}/git/attributes`,
    ...["", ...new Set(paths.flatMap(parentsOf))].map((folder) => `${cwd}/${folder}/.gitattributes`),
  ];
  const namesFilter = (path: string): boolean => {
    const file = readPlainFile(path, MAX_ATTRIBUTES_BYTES, "follow");
    return file.kind === "read" && file.bytes.includes("filter=");
  };
  return valueOf(settingsOf(git), "core.attributesfile") !== undefined || attributes.some(namesFilter);
}

/** The path, time and size of each file in the index that has a filter, if any of these paths may have one. */
function filteredEntries(git: Git, paths: readonly string[]): Iterable<string[]> {
  const names = filterNames(git).filter((name) => /^[\w.-]+$/.test(name));
  if (names.length === 0 || !mayBeFiltered(git, paths)) return [];
  const pathspecs = names.map((name) => `:(attr:filter=${name.replaceAll(".", "\\.")})`);
  const listing = runGit(git, ["ls-files", "-z", "--debug", "--", ...pathspecs]);
  return listing.matchAll(/([^\0]+)\0.*\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+).*\n/gy);
}

/** Whether the ignore rules cover this path, be it tracked or not. */
export function isIgnored(git: Git, path: string): boolean {
  return tryGit(git, ["check-ignore", "--quiet", "--no-index", "--", path]).status === 0;
}

export function isTracked(git: Git, path: string): boolean {
  return tryGit(git, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", path]).status === 0;
}

export function trackedUnder(git: Git, paths: readonly string[]): string[] {
  return askGit(git, ["ls-files", "-z", "--", ...paths])?.split("\0") ?? [];
}

/** Those of the paths that are ignored, and not tracked. */
export function ignoredAmong(git: Git, paths: readonly string[]): string[] {
  return tryGit(git, ["check-ignore", "-z", "--stdin"], zeroEnded(paths)).stdout.toString().split("\0").slice(0, -1);
}

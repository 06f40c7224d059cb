import { lstatSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../base/failure";
import { DELETED, parentsOf } from "../base/tree-state";
import { askGit, gitFailure, runGit, tryGit, type Git, type GitResult } from "./run";
import { personalFile, textOfFiles, usualConfigFiles } from "./settings";

/** A file that differs from HEAD in the index or the working tree. */
export interface DirtyFile {
  tracked: boolean;
  /** Its blob in HEAD, or `deleted`. */
  committed: string;
  renamedTo?: string;
  /** Its mode differs from HEAD's, so its content need not. */
  hasNewMode?: boolean;
  /** Git takes it for deleted. One that is gone from the index may still be on disk, ignored. */
  goneFrom?: "worktree" | "index";
  /** It was touched, and only its filter could tell whether it changed. */
  isUntold?: boolean;
}

// Until the store's own .gitignore is whole, git reports our files as untracked.
export const STORE_PREFIX = ".ai/local/";
// Claude Code makes its worktrees inside the project, and git lists each as one untracked folder.
const AGENT_WORKTREE = /^\? (?:.*\/)?\.claude\/worktrees\/.+\/$/;
/** By the kind of line: how many fields stand before the path, and which of them is the blob in HEAD. */
const LAYOUTS: Record<string, [number, number]> = { "1": [8, 6], "2": [9, 6], u: [10, 8] };

/** The entry of a file that is as in HEAD but for its content on disk. */
const EDITED = /(?<=^|\0)1 \.M N\S+ (\d+) \1 \1 \w+ \w+ ([^\0]+)/g;

export function blobOrDeleted(id: string | undefined): string {
  return id === undefined || /^0+$/.test(id) ? DELETED : id;
}

export function readDirtyFiles(git: Git, renames: "--renames" | "--no-renames"): Map<string, DirtyFile> {
  // With renames it lists the same paths, so that answer serves both kinds of caller.
  return parseStatus(git.memory ? (git.memory.status ??= readStatus(git, "--renames")) : readStatus(git, renames));
}

/** For those who can do without: git's failure, as over a damaged index, is an answer. Being out of time is not. */
export function tryDirtyFiles(git: Git, renames: "--renames" | "--no-renames"): Map<string, DirtyFile> | Failure {
  try {
    return readDirtyFiles(git, renames);
  } catch (error) {
    if (error instanceof Failure && error.code === "git_failed") return error;
    throw error;
  }
}

/** Git's status without filters. The entry of a file that only its filter could judge has `?` for its second letter. */
function readStatus(git: Git, renames: string): string {
  // The user's settings may hide untracked files, or fold them into their folder.
  const args = ["status", "--porcelain=v2", "-z", "--untracked-files=all", renames];
  const ask = (filters: string[]): GitResult => tryGit(git, [...withoutFilters(filters), ...args]);
  let filters = usualFilters(git);
  let result = ask(filters);
  if (result.status !== 0 && result.stderr.includes("filter")) result = ask((filters = configuredFilters(git)));
  if (result.status !== 0) throw gitFailure(args, result);
  const status = result.stdout.toString();
  if (filters.length === 0) return status;
  const verdicts = judgeFiltered(git, filters, new Set([...status.matchAll(EDITED)].map(([, , path = ""]) => path)));
  return status.replace(EDITED, (entry, _mode, path: string) => {
    const verdict = verdicts.get(path);
    return verdict === "unchanged" ? "" : verdict === "untold" ? entry.replace("M", "?") : entry;
  });
}

function parseStatus(status: string): Map<string, DirtyFile> {
  const entries = status.split("\0");
  const files = new Map<string, DirtyFile>();
  for (let index = 0; index < entries.length; index++) {
    const entry = entries[index] ?? "";
    const layout = LAYOUTS[entry.charAt(0)];
    if (layout) {
      const fields = entry.split(" ");
      const path = fields.slice(layout[0]).join(" ");
      const committed = blobOrDeleted(fields[layout[1]]);
      const source = entry.startsWith("2") ? entries[++index] : undefined;
      if (source !== undefined) files.set(source, { tracked: true, committed, renamedTo: path, goneFrom: "index" });
      const hasNewMode = fields[3] !== fields[5];
      // The letters of an unmerged file tell of the two sides, not of the worktree.
      const letters = entry.startsWith("u") ? "" : (fields[1] ?? "");
      const goneFrom = letters.endsWith("D") ? "worktree" : letters.startsWith("D") ? "index" : undefined;
      if (!files.has(path))
        files.set(path, {
          tracked: true,
          committed: source === undefined ? committed : DELETED,
          hasNewMode,
          goneFrom,
          isUntold: letters === ".?",
        });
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

// We run no clean filter: one can be slow or absent, and the likes of LFS store every version that they are shown.

/** Found without a git call, so not those that only an included file defines and only a subfolder's attributes name. */
export function usualFilters(git: Git): string[] {
  const files = [...usualConfigFiles(git), "/etc/gitconfig", ...attributesFiles(git, [])];
  return [...new Set(textOfFiles(files).match(/(?<=[ \t]filter=|\[filter ")[\w.-]+/g))];
}

/** Most who have LFS installed have no file under it, and this spares them a git call. */
export function mayHaveFilter(git: Git, paths: Iterable<string>): boolean {
  return /[ \t]filter=|attributesfile/i.test(textOfFiles([...attributesFiles(git, paths), ...usualConfigFiles(git)]));
}

function attributesFiles({ cwd, commonDir = join(cwd, ".git"), env }: Git, paths: Iterable<string>): string[] {
  const folders = new Set(["", ...[...paths].flatMap(parentsOf)]);
  const shared = [join(commonDir, "info/attributes"), personalFile(env, "attributes")];
  return [...shared, ...Array.from(folders, (folder) => `${cwd}/${folder}/.gitattributes`)];
}

export function configuredFilters(git: Git): string[] {
  const keys = askGit(git, ["config", "--name-only", "--get-regexp", "^filter\\."]) ?? "";
  return [...new Set(keys.match(/(?<=^filter\.)[\w.-]+(?=\.\w+$)/gm))];
}

/** The options that turn these filters off for one call. */
export function withoutFilters(names: readonly string[]): string[] {
  return names.flatMap((name) =>
    ["clean=", "process=", "required=false"].flatMap((key) => ["-c", `filter.${name}.${key}`]),
  );
}

/**
 * With its filter off, git reports as modified any file that it had to read. For each of these paths that has such a
 * filter, this gives what the index says: `unchanged` by size and time, or `untold` when only the time differs.
 */
export function judgeFiltered(
  git: Git,
  names: readonly string[],
  paths: ReadonlySet<string>,
): Map<string, "unchanged" | "untold"> {
  const verdicts = new Map<string, "unchanged" | "untold">();
  if (paths.size === 0 || !mayHaveFilter(git, paths)) return verdicts;
  const pathspecs = names.map((name) => `:(attr:filter=${name.replaceAll(".", "\\.")})`);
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
  return tryGit(git, ["ls-files", "-z", "--", ...paths])
    .stdout.toString()
    .split("\0");
}

/** Those of the paths that are ignored, and not tracked. */
export function ignoredAmong(git: Git, paths: readonly string[]): string[] {
  const { stdout } = tryGit(git, ["check-ignore", "-z", "--stdin"], paths.map((path) => `${path}\0`).join(""));
  return stdout.toString().split("\0").slice(0, -1);
}

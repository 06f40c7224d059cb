import { Failure } from "../base/failure";
import { DELETED } from "../base/tree-state";
import { configuredFilters, judgeFiltered, usualFilters, withoutFilters } from "./filters";
import { gitFailure, tryGit, type Git, type GitResult } from "./run";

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

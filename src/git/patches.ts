import { NO_COMMIT } from "../base/tree-state";
import { askGit, splitLines, tryGit, type Git } from "./run";
import { treeish, versionsInRaw } from "./trees";

// One line of context is all that a rebase without conflicts keeps, and tells the same edit in two places apart.
const PATCH = ["-p", "-U1", "--full-index", "--no-renames"];
/** A line of a hunk, without its first column. */
const CONTENT_LINE = /(?<=\n(?!--- |\+\+\+ )[-+ ])[^\n]+/g;
/** Beyond these, following files through history would take longer than the answer is worth. */
const MAX_PATHS = 1000;
const MAX_COMMITS = 1000;

/** The commits that `tip` has beyond `base` and that touch these paths, oldest first. No merges; none past the limits. */
export function commitsTouching(git: Git, base: string, tip: string, paths: readonly string[]): string[] {
  if (paths.length > MAX_PATHS) return [];
  const range = base === NO_COMMIT ? tip : `${base}..${tip}`;
  const args = ["rev-list", "--reverse", "--no-merges", "--full-history", range, "--", ...paths];
  const commits = splitLines(askGit(git, ["--literal-pathspecs", ...args]) ?? "");
  return commits.length > MAX_COMMITS ? [] : commits;
}

function showCommits(
  git: Git,
  commits: readonly string[],
  form: string[],
  paths: readonly string[],
): Buffer | undefined {
  if (commits.length === 0) return undefined;
  const args = ["--literal-pathspecs", "diff-tree", "--stdin", "--root", "-r", ...form, "--", ...paths];
  const result = tryGit(git, args, commits.map((commit) => `${commit}\n`).join(""));
  return result.status === 0 ? result.stdout : undefined;
}

const spellOut = (character: string): string => `%${character.charCodeAt(0)};`;

function patchIds(git: Git, patches: Buffer | undefined): string[] {
  // White space can be the whole change, and git before 2.39 cannot be told to keep it. So it is spelt out.
  const spelt = patches?.toString("latin1").replace(CONTENT_LINE, (line) => line.replace(/[%\s]/g, spellOut));
  const output = spelt && askGit(git, ["patch-id", "--stable"], Buffer.from(spelt, "latin1"));
  return splitLines(output ?? "").map((line) => line.slice(0, line.indexOf(" ")));
}

/** An id for what each commit does to these paths. */
export function commitPatchIds(git: Git, commits: readonly string[], paths: readonly string[]): string[] {
  return patchIds(git, showCommits(git, commits, PATCH, paths));
}

/** An id for all that happens to these paths between two commits. */
export function rangePatchId(git: Git, base: string, tip: string, paths: readonly string[]): string | undefined {
  const result = tryGit(git, [
    "--literal-pathspecs",
    "diff-tree",
    "-r",
    ...PATCH,
    treeish(git, base),
    tip,
    "--",
    ...paths,
  ]);
  return patchIds(git, result.status === 0 ? result.stdout : undefined)[0];
}

/** Every version that the commits beyond `base` give each of these paths. */
export function versionsSince(git: Git, base: string, tip: string, paths: readonly string[]): Map<string, string[]> {
  const commits = commitsTouching(git, base, tip, paths);
  const output = showCommits(git, commits, ["-z", "--raw", "--no-abbrev", "--no-commit-id"], paths);
  return versionsInRaw(output?.toString() ?? "");
}

import { NO_COMMIT } from "../base/tree-state";
import { knownCommits, parentsIn, reachedFrom } from "./commits";
import { askGit, runGit, splitLines, tryGit, type Git } from "./run";
import { parseRawChanges, treeish, versionsInRaw, type TreeChange } from "./trees";

export type PathChange = [path: string, change: TreeChange];

/**
 * For each of these known commits that none of `bases` descends from: what it, and those of its ancestors that they
 * lack too, did to files. Two git calls, however many there are.
 */
export function changesOutside(
  git: Git,
  bases: readonly string[],
  heads: readonly string[],
): Map<string, PathChange[]> {
  if (heads.length === 0) return new Map();
  const walk = [...bases.map((base) => `^${base}`), ...heads, ""].join("\n");
  const parents = parentsIn(runGit(git, ["rev-list", "--parents", "--stdin"], walk));
  const changes = changesOfCommits(git, [...parents.keys()]);
  const changesUpTo = (head: string): PathChange[] =>
    [...reachedFrom(head, parents)].flatMap((commit) => changes.get(commit) ?? []);
  return new Map(heads.filter((head) => parents.has(head)).map((head) => [head, changesUpTo(head)]));
}

function changesOfCommits(git: Git, commits: readonly string[]): Map<string, PathChange[]> {
  const changes = new Map<string, PathChange[]>();
  if (commits.length === 0) return changes;
  const args = ["diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--no-abbrev", "--no-renames"];
  // A partial clone may lack the trees.
  const fields = askGit(git, args, commits.map((commit) => `${commit}\n`).join(""))?.split("\0") ?? [];
  let ofCommit: PathChange[] = [];
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index] ?? "";
    if (field.startsWith(":")) ofCommit.push(...parseRawChanges(`${field}\0${fields[++index] ?? ""}`));
    else changes.set(field, (ofCommit = []));
  }
  return changes;
}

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

export interface Span {
  from: string;
  to: string;
}

/** The spans between whose two commits a file or folder differs. One with a commit that is not here tells nothing. */
export function spansChanging<S extends Span>(git: Git, spans: readonly S[], path: string): S[] {
  const known = knownCommits(git, [...new Set(spans.flatMap(({ from, to }) => [from, to]))]);
  const asked = spans.filter(({ from, to }) => known.has(from) && known.has(to) && known.get(from) !== known.get(to));
  if (asked.length === 0) return [];
  const input = asked.map(({ from, to }) => `${known.get(to) ?? ""} ${known.get(from) ?? ""}\n`).join("");
  // With --always each span gets its line, and its changes follow in lines that start with a colon.
  const args = [
    "--literal-pathspecs",
    "diff-tree",
    "--stdin",
    "--always",
    "-r",
    "--raw",
    "--no-renames",
    "--",
    path || ".",
  ];
  const answers = askGit(git, args, input)?.split(/\n(?!:)/) ?? [];
  return asked.filter((_, index) => answers[index]?.includes("\n:"));
}

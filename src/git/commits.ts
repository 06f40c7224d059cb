import { NO_COMMIT } from "../base/tree-state";
import { askGit, runGit, splitLines, tryGit, type Git } from "./run";
import { parseRawChanges, treeish, versionsInRaw, type TreeChange } from "./trees";

export interface CommitPair {
  from: string;
  to: string;
}

/** How many commits only `from` has, and those that only `to` has, newest first, as `ID SUBJECT`. Undefined when one is not here. */
export function compareCommits(git: Git, { from, to }: CommitPair): { dropped: number; added: string[] } | undefined {
  const range = from === NO_COMMIT ? to : `${from}...${to}`;
  const output = askGit(git, ["rev-list", "--left-right", "--encoding=UTF-8", "--format=%m%h %s", range, "--"]);
  const onSide = (mark: string): string[] =>
    splitLines(output ?? "").flatMap((line) => (line[0] === mark ? line.slice(1) : []));
  return output === undefined ? undefined : { dropped: onSide("<").length, added: onSide(">") };
}

/** The full id of each of these commits that is here. */
export function knownCommits(git: Git, ids: readonly string[]): Map<string, string> {
  if (ids.length === 0) return new Map();
  const answers = askGit(git, ["cat-file", "--batch-check"], ids.map((id) => `${id}\n`).join(""));
  if (answers === undefined) {
    // In a partial clone, git ends the whole batch at an object that it may not fetch.
    if (ids.length === 1) return new Map();
    const half = ids.length >> 1;
    return new Map([...knownCommits(git, ids.slice(0, half)), ...knownCommits(git, ids.slice(half))]);
  }
  const rows = splitLines(answers).map((line) => line.split(" "));
  return new Map(rows.flatMap(([full = "", type], index) => (type === "commit" ? [[ids[index] ?? "", full]] : [])));
}

/** Holds each of these known commits that `tip` does not descend from. */
export function commitsOutside(git: Git, tip: string, ids: readonly string[]): Set<string> {
  if (ids.length === 0) return new Set();
  return new Set(splitLines(runGit(git, ["rev-list", "--stdin"], [`^${tip}`, ...ids, ""].join("\n"))));
}

/** Those of these commits that git still has, though neither HEAD nor any branch leads to them. */
export function droppedCommits(git: Git, ids: readonly string[]): string[] {
  const args = ["rev-list", "--ignore-missing", "--stdin", "--not", "--branches", "HEAD"];
  const known = [...knownCommits(git, ids).values()];
  const outside = new Set(splitLines((known[0] && askGit(git, args, `${known.join("\n")}\n`)) ?? ""));
  return known.filter((id) => outside.has(id));
}

export function mergeBase(git: Git, left: string, right: string): string | undefined {
  return askGit(git, ["merge-base", left, right])?.trim();
}

export function commonAncestor(git: Git, commits: readonly string[]): string | undefined {
  return askGit(git, ["merge-base", "--octopus", ...commits])?.trim();
}

export function parentOf(git: Git, commit: string): string | undefined {
  return askGit(git, ["rev-parse", "--quiet", "--verify", `${commit}^`])?.trim();
}

const MAX_FIRST_PARENTS = 50_000;

/**
 * Of these pairs of known commits, some whose `to` descends from `from`, in one git call. Every `from` ends the
 * walk, so one pair can hide another's path: a pair that is left out is not disproved.
 */
export function provenDescents<Pair extends CommitPair>(git: Git, pairs: readonly Pair[]): Set<Pair> {
  if (pairs.length === 0) return new Set();
  const input = pairs.map(({ from, to }) => `${to}\n^${from}\n`).join("");
  const parents = parentsIn(askGit(git, ["rev-list", "--parents", "--stdin"], input) ?? "");
  return new Set(pairs.filter(({ from, to }) => reachedFrom(to, parents).has(from)));
}

/** Reads the output of `rev-list --parents`. */
export function parentsIn(output: string): Map<string, string[]> {
  const rows = splitLines(output).map((line) => line.split(" "));
  return new Map(rows.map(([commit = "", ...parents]) => [commit, parents]));
}

/** A commit, and its ancestors as far as `parents` knows them. */
export function reachedFrom(tip: string, parents: ReadonlyMap<string, string[]>): Set<string> {
  const reached = new Set([tip]);
  for (const commit of reached) for (const parent of parents.get(commit) ?? []) reached.add(parent);
  return reached;
}

/** The commits that these branches have stood at themselves, as against those that were merged into them. */
export function firstParentLines(git: Git, tips: readonly string[]): Set<string> {
  const args = ["rev-list", "--first-parent", `--max-count=${MAX_FIRST_PARENTS}`, ...tips, "--"];
  return new Set(splitLines(askGit(git, args) ?? ""));
}

export type PathChange = [path: string, change: TreeChange];

/**
 * For each of these known commits that none of `bases` descends from: what it, and those of its ancestors that they
 * lack too, did to files. Two git calls, however many there are.
 */
export function changesOutside(git: Git, bases: readonly string[], heads: string[]): Map<string, PathChange[]> {
  if (heads.length === 0) return new Map();
  const walk = [...bases.map((base) => `^${base}`), ...heads, ""].join("\n");
  const parents = parentsIn(runGit(git, ["rev-list", "--parents", "--stdin"], walk));
  const changes = new Map<string, PathChange[]>();
  const input = [...parents.keys(), ""].join("\n");
  // A partial clone may lack the trees.
  const fields =
    (input &&
      diffTree(git, ["--stdin", "--root", ...RAW], [], input)
        ?.toString()
        .split("\0")) ||
    [];
  for (let index = 0, ofCommit: PathChange[] = []; index < fields.length; index++) {
    const field = fields[index] ?? "";
    if (field.startsWith(":")) ofCommit.push(...parseRawChanges(`${field}\0${fields[++index] ?? ""}`));
    else changes.set(field, (ofCommit = []));
  }
  const changesUpTo = (head: string): PathChange[] =>
    [...reachedFrom(head, parents)].flatMap((id) => changes.get(id) ?? []);
  return new Map(heads.filter((head) => parents.has(head)).map((head) => [head, changesUpTo(head)]));
}

function diffTree(git: Git, args: readonly string[], paths: readonly string[], input?: string): Buffer | undefined {
  const result = tryGit(
    git,
    ["--literal-pathspecs", "diff-tree", "-r", "--no-renames", ...args, "--", ...paths],
    input,
  );
  return result.status === 0 ? result.stdout : undefined;
}

const RAW = ["-z", "--raw", "--no-abbrev"];
// One line of context is all that a rebase without conflicts keeps, and tells the same edit in two places apart.
const PATCH = ["-p", "-U1", "--full-index"];
/** A line of a hunk, without its first column. */
const CONTENT_LINE = /(?<=\n(?!--- |\+\+\+ )[-+ ])[^\n]+/g;
/** Beyond these, following files through history would take longer than the answer is worth. */
const MAX_PATHS = 1000;
const MAX_COMMITS = 1000;

/** What the commits of the span do to these paths. No merges; nothing past the limits. */
function showCommits(git: Git, { from, to }: CommitPair, form: string[], paths: readonly string[]): Buffer | undefined {
  const args = ["rev-list", "--no-merges", "--full-history", from === NO_COMMIT ? to : `${from}..${to}`, "--"];
  const commits = paths.length > MAX_PATHS ? undefined : askGit(git, ["--literal-pathspecs", ...args, ...paths]);
  if (!commits || splitLines(commits).length > MAX_COMMITS) return undefined;
  return diffTree(git, ["--stdin", "--root", ...form], paths, commits);
}

const spellOut = (character: string): string => `%${character.charCodeAt(0)};`;

function patchIds(git: Git, patches: Buffer | undefined): string[] {
  // White space can be the whole change, and git before 2.39 cannot be told to keep it. So it is spelt out.
  const spelt = patches?.toString("latin1").replace(CONTENT_LINE, (line) => line.replace(/[%\s]/g, spellOut));
  const output = spelt && askGit(git, ["patch-id", "--stable"], Buffer.from(spelt, "latin1"));
  return splitLines(output ?? "").map((line) => line.slice(0, line.indexOf(" ")));
}

/** An id for what each commit does to these paths. */
export function commitPatchIds(git: Git, span: CommitPair, paths: readonly string[]): string[] {
  return patchIds(git, showCommits(git, span, PATCH, paths));
}

/** An id for all that happens to these paths between two commits. */
export function rangePatchId(git: Git, { from, to }: CommitPair, paths: readonly string[]): string | undefined {
  return patchIds(git, diffTree(git, [...PATCH, treeish(git, from), to], paths))[0];
}

/** Every version that the commits beyond `from` give each of these paths. */
export function versionsSince(git: Git, from: string, to: string, paths: readonly string[]): Map<string, string[]> {
  return versionsInRaw(showCommits(git, { from, to }, [...RAW, "--no-commit-id"], paths)?.toString() ?? "");
}

/** The spans between whose two commits a file or folder differs. One with a commit that is not here tells nothing. */
export function spansChanging<S extends CommitPair>(git: Git, spans: readonly S[], path: string): S[] {
  const known = knownCommits(git, [...new Set(spans.flatMap(({ from, to }) => [from, to]))]);
  const asked = spans.filter(({ from, to }) => known.has(from) && known.has(to) && known.get(from) !== known.get(to));
  if (asked.length === 0) return [];
  const input = asked.map(({ from, to }) => `${known.get(to) ?? ""} ${known.get(from) ?? ""}\n`).join("");
  // With --always each span gets its line, and its changes follow in lines that start with a colon.
  const output = diffTree(git, ["--stdin", "--always", "--raw"], [path || "."], input);
  const answers = output?.toString().split(/\n(?!:)/) ?? [];
  return asked.filter((_, index) => answers[index]?.includes("\n:"));
}

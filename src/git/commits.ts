// Questions about history. A commit that is not here is passed over: it may have been pruned, or never fetched.
import { isObjectId, NO_COMMIT } from "../base/tree-state";
import { askGit, askLines, runGit, splitLines, tryGit, type Git } from "./run";
import { parseRawChanges, type TreeChange } from "./trees";

export interface CommitPair {
  from: string;
  to: string;
}

// Without the second flag a partial clone would try to fetch such a commit, and fail.
const WALK = ["rev-list", "--parents", "--ignore-missing", "--missing=allow-any", "--stdin"];
const DIFF_EACH = ["--literal-pathspecs", "diff-tree", "-r", "--no-renames", "--stdin", "--root"];
/** Beyond these, following files through history would take longer than the answer is worth. */
const MAX_PATHS = 1000;
const MAX_COMMITS = 1000;
const MAX_FIRST_PARENTS = 50_000;

/** The commits that these revisions select, newest first, each with its parents. */
function walk(git: Git, revisions: string[], ...options: string[]): Map<string, string[]> {
  const rows = revisions.length === 0 ? [] : splitLines(runGit(git, [...WALK, ...options, "--"], revisions));
  return new Map(rows.map((row) => row.split(" ")).map(([commit = "", ...parents]) => [commit, parents]));
}

/** A commit, and its ancestors as far as `parents` knows them. */
function reachedFrom(tip: string, parents: ReadonlyMap<string, string[]>): Set<string> {
  const reached = new Set([tip]);
  for (const commit of reached) for (const parent of parents.get(commit) ?? []) reached.add(parent);
  return reached;
}

/** The full id of each of these commits that is here. */
export function knownCommits(git: Git, ids: readonly string[]): Map<string, string> {
  const found = walk(git, ids.filter(isObjectId), "--no-walk");
  // A header that someone wrote by hand may hold a short id.
  const fitting = (id: string): string[] =>
    id.length < 40 ? [...found.keys()].filter((full) => full.startsWith(id)) : [];
  return new Map(ids.flatMap((id) => (found.has(id) ? [id] : fitting(id)).map((full) => [id, full])));
}

/** These commits and their ancestors, less those that `tip` descends from. */
export function commitsOutside(git: Git, tip: string, ids: readonly string[]): Set<string> {
  return new Set(walk(git, [`^${tip}`, ...ids]).keys());
}

/** Those of these commits that git still has, though neither HEAD nor any branch leads to them. */
export function droppedCommits(git: Git, ids: string[]): string[] {
  const outside = walk(git, ids, "--not", "--branches", "HEAD");
  return ids.filter((id) => outside.has(id));
}

/** The commits that these branches have stood at themselves, as against those that were merged into them. */
export function firstParentLines(git: Git, tips: string[]): Set<string> {
  return new Set(walk(git, tips, "--first-parent", `--max-count=${MAX_FIRST_PARENTS}`).keys());
}

/**
 * Of these pairs of known commits, some whose `to` descends from `from`, in one git call. Every `from` ends the
 * walk, so one pair can hide another's path: a pair that is left out is not disproved.
 */
export function provenDescents<Pair extends CommitPair>(git: Git, pairs: readonly Pair[]): Set<Pair> {
  const revisions = pairs.flatMap(({ from, to }) => [to, `^${from}`]);
  const parents = walk(git, revisions);
  return new Set(pairs.filter(({ from, to }) => reachedFrom(to, parents).has(from)));
}

/** How many commits only `from` has, and those that only `to` has, newest first, as `ID SUBJECT`. */
export function compareCommits(git: Git, { from, to }: CommitPair): { lacks: number; since: string[] } | undefined {
  const range = from === NO_COMMIT ? to : `${from}...${to}`;
  const output = askGit(git, ["rev-list", "--left-right", "--encoding=UTF-8", "--format=%m%h %s", range, "--"]);
  const onSide = (mark: string): string[] =>
    splitLines(output ?? "").flatMap((line) => (line[0] === mark ? line.slice(1) : []));
  return output === undefined ? undefined : { lacks: onSide("<").length, since: onSide(">") };
}

/** The newest commit that all of these descend from. */
export function mergeBase(git: Git, ...commits: string[]): string | undefined {
  return askLines(git, ["merge-base", "--octopus", ...commits])[0];
}

/** What each commit did to files. A second commit on its line stands in for its parent. */
export function changesOfCommits(git: Git, lines: string[]): TreeChange[] {
  return lines.length === 0 ? [] : [...parseRawChanges(askGit(git, [...DIFF_EACH, "-z"], lines))];
}

/** For each of these commits that none of `bases` descends from: what the commits up to it that they lack did to files. */
export function changesOutside(git: Git, bases: readonly string[], heads: string[]): Map<string, TreeChange[]> {
  const parents = walk(git, heads.length === 0 ? [] : [...bases.map((base) => `^${base}`), ...heads]);
  const changes = new Map(Array.from(parents.keys(), (commit) => [commit, [] as TreeChange[]]));
  for (const change of changesOfCommits(git, [...changes.keys()])) changes.get(change.commit ?? "")?.push(change);
  const upTo = (head: string): TreeChange[] => [...reachedFrom(head, parents)].flatMap((id) => changes.get(id) ?? []);
  return new Map(heads.filter((head) => parents.has(head)).map((head) => [head, upTo(head)]));
}

/** The arguments that select the newest commits of a span, other than merges, that change these paths or any. */
function selecting({ from, to }: CommitPair, paths: readonly string[]): string[] {
  const limits = ["--no-merges", "--full-history", `--max-count=${MAX_COMMITS}`];
  return [...limits, from === NO_COMMIT ? to : `${from}..${to}`, "--", ...(paths.length > MAX_PATHS ? [] : paths)];
}

/** Every version that the commits beyond `from` give each of these paths, or each path. */
export function versionsSince(git: Git, from: string, to: string, paths: string[] = []): Map<string, string[]> {
  const log = ["log", "--format=", "--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--no-show-signature"];
  const output = from === to ? "" : askGit(git, ["--literal-pathspecs", ...log, ...selecting({ from, to }, paths)]);
  const versions = new Map<string, string[]>();
  for (const { path, after } of parseRawChanges(output)) versions.set(path, [...(versions.get(path) ?? []), after]);
  return versions;
}

/** Whether the commits from `base` to `tip` change these paths as those up to `work` did: one by one, or squashed. */
export function hasSamePatches(git: Git, base: string, work: string, tip: string, paths: string[]): boolean {
  const commitsTo = (to: string): string[] =>
    askLines(git, ["--literal-pathspecs", "rev-list", ...selecting({ from: base, to }, paths)]);
  const patchesOf = (commits: string[]): string[] => {
    // One line of context is all that a rebase without conflicts keeps, and tells the same edit in two places apart.
    const { status, stdout } = tryGit(git, [...DIFF_EACH, "-p", "-U1", "--full-index", "--", ...paths], commits);
    // Git stops at a blob that it lacks, and the patches up to there prove nothing.
    if (status !== 0) return [];
    // A rebase changes a text's blob ids and line numbers. `git patch-id` would pass over white space too.
    const bare = stdout.toString("latin1").replace(/\nindex .*(?=\n--- )|\n@@ .*/g, "");
    return bare.split(/(?<=^|\n)[0-9a-f]{40,64}\n/).slice(1);
  };
  const made = new Set(paths.length > MAX_PATHS ? [] : patchesOf(commitsTo(tip)));
  const areMade = (patches: string[]): boolean => patches.length > 0 && patches.every((patch) => made.has(patch));
  const isSquashed = (): boolean => base !== NO_COMMIT && areMade(patchesOf([`${work} ${base}`]));
  return made.size > 0 && (isSquashed() || areMade(patchesOf(commitsTo(work))));
}

/** The spans between whose two commits a file or folder differs. */
export function spansChanging<S extends CommitPair>(git: Git, spans: readonly S[], path: string): S[] {
  const known = knownCommits(git, [...new Set(spans.flatMap(({ from, to }) => [from, to]))]);
  const asked = spans.filter(({ from, to }) => from !== to && known.has(from) && known.has(to));
  if (asked.length === 0) return [];
  const lines = asked.map(({ from, to }) => [known.get(to), known.get(from)].join(" "));
  // With --always each span gets its line, and its changes follow in lines that start with a colon.
  const answers = askGit(git, [...DIFF_EACH, "--always", "--", path || "."], lines)?.split(/\n(?!:)/);
  return asked.filter((_, index) => answers?.[index]?.includes("\n:"));
}

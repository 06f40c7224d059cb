import { NO_COMMIT } from "../base/tree-state";
import { knownCommits, parentsIn, reachedFrom, type CommitPair } from "./commits";
import { askGit, runGit, splitLines, tryGit, type Git } from "./run";
import { parseRawChanges, treeish, versionsInRaw, type TreeChange } from "./trees";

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

import { parentsIn, reachedFrom } from "./ancestry";
import { askGit, runGit, type Git } from "./run";
import { parseRawChanges, type TreeChange } from "./trees";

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

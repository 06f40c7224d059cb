import { DELETED, isObjectId, NO_COMMIT } from "../base/tree-state";
import { askGit, runGit, type Git } from "./run";
import { blobOrDeleted } from "./status";

/** One path in two commits: each side a blob id, or `deleted`. */
export interface TreeChange {
  before: string;
  after: string;
  renamedTo?: string;
}

/** What git takes for a commit, or for the empty tree before the first one. */
export function treeish(git: Git, commit: string): string {
  return commit === NO_COMMIT ? runGit(git, ["hash-object", "-t", "tree", "--stdin"], "").trim() : commit;
}

/** The paths that differ between two commits; undefined when git lacks the objects to tell. */
export function diffCommits(git: Git, from: string, to: string): Map<string, TreeChange> | undefined {
  if (from === to) return new Map();
  const args = ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", treeish(git, from), treeish(git, to)];
  // Finding renames reads blobs, which a partial clone may not have.
  const output = askGit(git, [...args, "--find-renames", "-l400", "--"]) ?? askGit(git, [...args, "--"]);
  return output === undefined ? undefined : new Map(parseRawChanges(output));
}

/** Reads the output of `--raw -z`. */
export function* parseRawChanges(output: string): Generator<[string, TreeChange]> {
  const fields = output.split("\0");
  for (let index = 0; index < fields.length; index++) {
    const [mode, , oldId, newId, status] = (fields[index] ?? "").trimStart().split(" ");
    if (!mode?.startsWith(":")) continue;
    const [path, before, after] = [fields[++index] ?? "", blobOrDeleted(oldId), blobOrDeleted(newId)];
    if (status?.startsWith("R")) {
      const renamedTo = fields[++index] ?? "";
      yield [path, { before, after: DELETED, renamedTo }];
      yield [renamedTo, { before: DELETED, after }];
    } else {
      yield [path, { before, after }];
    }
  }
}

/** The blob of each of these paths that the commit has. */
export function blobsInCommit(git: Git, commit: string, paths: readonly string[]): Map<string, string> {
  if (commit === NO_COMMIT || paths.length === 0) return new Map();
  const output = runGit(git, ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", ...paths]);
  return new Map(parseEntries(output).map(({ path, id }) => [path, id]));
}

export interface TreeEntry {
  path: string;
  mode: string;
  id: string;
}

/** Reads the output of `ls-tree -z`. In that of `ls-files --stage -z` the id is the second field. */
export function parseEntries(output: string, idField = 2): TreeEntry[] {
  return Array.from(output.matchAll(/([^\t]*)\t([^\0]*)\0/g), ([, lead = "", path = ""]) => {
    const fields = lead.split(" ");
    return { path, mode: fields[0] ?? "", id: fields[idField] ?? "" };
  });
}

/** Every version that the output of `--raw -z` gives each path. */
export function versionsInRaw(output: string): Map<string, string[]> {
  const versions = new Map<string, string[]>();
  for (const [path, { after }] of parseRawChanges(output)) versions.set(path, [...(versions.get(path) ?? []), after]);
  return versions;
}

export interface FileInCommit {
  commit: string;
  path: string;
}

/** Reads these files' blob ids in one git call. The answer is `deleted` where a commit has no such file. */
export function lookUpBlobs(git: Git, files: readonly FileInCommit[]): (commit: string, path: string) => string {
  // A line of the batch cannot hold a line end, and a partial clone refuses the batch. Those are asked one by one.
  const names = files.flatMap(({ commit, path }) =>
    isObjectId(commit) && !/[\r\n]/.test(path) ? `${commit}:${path}` : [],
  );
  const input = names.map((name) => `${name}\n`).join("");
  const answers = input ? askGit(git, ["cat-file", "--batch-check=%(objectname)"], input)?.split("\n") : undefined;
  const blobs = new Map(answers && names.map((name, index) => [name, answers[index] ?? ""]));
  return (commit, path) => {
    const blob = blobs.get(`${commit}:${path}`) ?? blobsInCommit(git, commit, [path]).get(path) ?? "";
    return isObjectId(blob) ? blob : DELETED;
  };
}

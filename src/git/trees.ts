// Trees and blobs: what a commit holds, how two commits differ, and which blob a file would be.
import { createHash } from "node:crypto";
import { DELETED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { readPlainFile } from "../system/files";
import { askGit, askLines, runGit, spawnGit, splitLines, tryGit, type Git } from "./run";
import { inertGit } from "./settings";

export interface TreeEntry {
  path: string;
  mode: string;
  id: string;
}

/** One path in two commits: each side a blob id, or `deleted`. */
export interface TreeChange {
  path: string;
  before: string;
  after: string;
  renamedTo?: string;
  commit?: string;
}

type FileInCommit = { commit: string; path: string };

export const MAX_HASHED_BYTES: number = 8 * 1024 * 1024;
/** In the output of `--raw -z`: a change, with two paths if it is a rename, or the commit whose changes follow. */
const RAW_FIELD = /:\d+ \d+ (\w+) (\w+) (?:R\d+\0([^\0]+)|\w+)\0([^\0]+)\0|(\w+)\0/g;

export function byPath<File extends { path: string }>(files: Iterable<File>): Map<string, File> {
  return new Map(Array.from(files, (file) => [file.path, file]));
}

/** What git takes for a commit, or for the empty tree before the first one. */
export function treeish(git: Git, commit: string): string {
  return commit === NO_COMMIT ? runGit(git, ["hash-object", "-t", "tree", "--stdin"], "").trim() : commit;
}

export function blobOrDeleted(id = "0"): string {
  return /^0+$/.test(id) ? DELETED : id;
}

export function* parseRawChanges(output = ""): Generator<TreeChange> {
  let commit: string | undefined;
  for (const [, oldId, newId, renamedFrom, path, next] of output.matchAll(RAW_FIELD)) {
    const [before, after] = [blobOrDeleted(oldId), blobOrDeleted(newId)];
    commit = next ?? commit;
    if (renamedFrom) yield { path: renamedFrom, before, after: DELETED, renamedTo: path };
    if (path) yield { path, before: renamedFrom ? DELETED : before, after, commit };
  }
}

/** The paths that differ between two commits; undefined when git lacks the objects to tell. */
export function diffCommits(git: Git, from: string, to: string): Map<string, TreeChange> | undefined {
  if (from === to) return new Map();
  const args = ["diff-tree", "-r", "-z", treeish(git, from), treeish(git, to)];
  // Finding renames reads blobs, which a partial clone may not have.
  const output = askGit(git, [...args, "--find-renames", "-l400", "--"]) ?? askGit(git, [...args, "--"]);
  return output === undefined ? undefined : byPath(parseRawChanges(output));
}

/** A commit's files, or those at these paths; with no commit named, the index's. */
export function readEntries(git: Git, commit?: string, ...paths: string[]): Map<string, TreeEntry> {
  const list = commit === undefined ? ["ls-files", "--stage"] : ["ls-tree", "-r", commit];
  const output = commit === NO_COMMIT ? "" : runGit(git, ["--literal-pathspecs", ...list, "-z", "--", ...paths]);
  return byPath(parseEntries(output));
}

/** Reads the output of `ls-tree -z`, or of `ls-files --stage -z`. */
export function parseEntries(output: string): TreeEntry[] {
  const entries = output.matchAll(/(\d+) (?:blob |tree |commit )?(\w+)[^\t]*\t([^\0]*)\0/g);
  return Array.from(entries, ([, mode = "", id = "", path = ""]) => ({ path, mode, id }));
}

export function inEach(commits: readonly string[], paths: readonly string[]): FileInCommit[] {
  return commits.flatMap((commit) => paths.map((path) => ({ commit, path })));
}

/** Reads these files' blob ids in one git call. The answer is `deleted` where a commit has no such file. */
export function lookUpBlobs(git: Git, files: readonly FileInCommit[]): (commit: string, path: string) => string {
  // A line of the batch cannot hold a line end, and a partial clone refuses the batch. Those are asked one by one.
  const fitting = files.filter(({ commit, path }) => isObjectId(commit) && !/[\r\n]/.test(path));
  const names = fitting.map(({ commit, path }) => `${commit}:${path}`);
  const answers = names.length > 0 ? askLines(git, ["cat-file", "--batch-check=%(objectname)"], names) : [];
  const blobs = new Map(answers.map((answer, index) => [names[index], answer]));
  return (commit, path) => {
    const blob = blobs.get(`${commit}:${path}`) ?? readEntries(git, commit, path).get(path)?.id ?? "";
    return isObjectId(blob) ? blob : DELETED;
  };
}

/**
 * The objects that git has, by their ids or by names such as `HEAD:a.txt`. `isWhole` is false when git gave up, as a
 * partial clone does at an object that it has not fetched, or they came to more than `maxBuffer`.
 */
export function readObjects(
  git: Git,
  names: readonly string[],
  maxBuffer = Infinity,
): Map<string, Buffer> & { isWhole: boolean } {
  const objects = new Map<string, Buffer>();
  if (names.length === 0) return Object.assign(objects, { isWhole: true });
  const { status, stdout } = spawnGit(git, ["cat-file", "--batch"], { input: `${names.join("\n")}\n`, maxBuffer });
  let start = 0;
  for (const name of names) {
    const end = stdout.indexOf("\n", start);
    const size = Number(/^\w+ \w+ (\d+)$/.exec(stdout.toString("latin1", start, end))?.[1] ?? -1);
    if (end < 0 || end + size >= stdout.length) break;
    if (size >= 0) objects.set(name, stdout.subarray(end + 1, end + 1 + size));
    start = end + size + 2;
  }
  return Object.assign(objects, { isWhole: status === 0 });
}

export function blobId(bytes: Buffer, format: Git["objectFormat"] = "sha1"): string {
  return createHash(format).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

export function isBlob(bytes: Buffer, id: string): boolean {
  return blobId(bytes, id.length === 64 ? "sha256" : "sha1") === id;
}

/** For each path the blob id that git would give the file now if it had no filter, `deleted` or `unhashed`. */
export function hashFiles(git: Git, paths: readonly string[]): Map<string, string> {
  const blobs = new Map<string, string>();
  const convertible: string[] = [];
  for (const path of paths) {
    const file = readPlainFile(`${git.cwd}/${path}`, MAX_HASHED_BYTES);
    if (file.kind !== "read") blobs.set(path, file.kind === "absent" ? DELETED : UNHASHED);
    else if (mayBeConverted(file.bytes)) convertible.push(path);
    else blobs.set(path, blobId(file.bytes, git.objectFormat));
  }
  return new Map([...blobs, ...hashByGit(git, convertible)]);
}

/** Only git knows whether it would change this text's line ends, or empty its `$Id: … $`. */
export function mayBeConverted(bytes: Buffer): boolean {
  return !bytes.includes(0) && (bytes.includes("\r\n") || bytes.includes("$Id:"));
}

/** Git stops at a file that it cannot read, and those from there on are `unhashed`. */
export function hashByGit(git: Git, paths: readonly string[]): Map<string, string> {
  if (paths.length === 0) return new Map();
  const { stdout } = tryGit(inertGit(git), ["hash-object", "--stdin-paths"], paths.map(quotedForGit));
  const ids = splitLines(stdout.toString());
  return new Map(paths.map((path, index) => [path, ids[index] ?? UNHASHED]));
}

/** --stdin-paths has no -z, but it reads C-style quoting. */
export function quotedForGit(path: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${path.replace(/["\\\x00-\x1f]/g, octal)}"`;
}

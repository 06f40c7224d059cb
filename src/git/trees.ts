import { DELETED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { loadCrypto } from "../base/world";
import { readPlainFile } from "../system/files";
import { askGit, runGit, spawnGit, splitLines, tryGit, type Git } from "./run";
import { inertGit } from "./settings";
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

export const MAX_HASHED_BYTES: number = 8 * 1024 * 1024;

export function blobId(bytes: Buffer, format: Git["objectFormat"]): string {
  const hash = loadCrypto().createHash(format ?? "sha1");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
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

/** Writes no object. Git stops at a file that it cannot read, and those from there on are `unhashed`. */
export function hashByGit(git: Git, paths: readonly string[]): Map<string, string> {
  if (paths.length === 0) return new Map();
  const { stdout } = tryGit(inertGit(git), ["hash-object", "--stdin-paths"], paths.map(pathLine).join(""));
  const ids = splitLines(stdout.toString());
  return new Map(paths.map((path, index) => [path, ids[index] ?? UNHASHED]));
}

/** --stdin-paths has no -z, but it reads C-style quoting. */
export function pathLine(path: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${path.replace(/["\\\x00-\x1f]/g, octal)}"\n`;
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
  const objects = Object.assign(new Map<string, Buffer>(), { isWhole: true });
  if (names.length === 0) return objects;
  const { status, stdout } = spawnGit(git, ["cat-file", "--batch"], { input: `${names.join("\n")}\n`, maxBuffer });
  let start = 0;
  for (const name of names) {
    const end = stdout.indexOf("\n", start);
    const size = Number(/^\w+ \w+ (\d+)$/.exec(stdout.toString("latin1", start, end))?.[1]);
    if (end < 0 || end + size >= stdout.length) break;
    start = end + 1;
    if (Number.isNaN(size)) continue;
    objects.set(name, stdout.subarray(start, start + size));
    start += size + 1;
  }
  objects.isWhole = status === 0;
  return objects;
}

import { DELETED, UNHASHED } from "../base/tree-state";
import { loadCrypto } from "../base/world";
import { readPlainFile } from "../system/files";
import { spawnGit, splitLines, tryGit, type Git } from "./run";
import { inertGit } from "./settings";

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

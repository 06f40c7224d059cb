import { existsSync, lstatSync, type Stats } from "node:fs";
import { DELETED, UNHASHED } from "../base/tree-state";
import { loadCrypto } from "../base/world";
import { isAbsence, readPlainFile } from "../system/files";
import { splitLines, tryGit, type Git } from "./run";
import { configuredFilters, withoutFilters } from "./status";

const MAX_HASHED_BYTES = 8 * 1024 * 1024;

interface FileToHash {
  path: string;
  stats: Stats;
}

export interface HashOptions {
  /** Leave line ends as they are. */
  isRaw?: boolean;
  /** Read no more than this. */
  maxBytes?: number;
}

/**
 * For each path the blob id that git would give the file now if it had no filter, `deleted` or `unhashed`. Writes no
 * object. The smallest come first, and those are left out that `maxBytes`, or half the time to the deadline, does not reach.
 */
export function hashFiles(
  git: Git,
  paths: readonly string[],
  { isRaw, maxBytes = Infinity }: HashOptions = {},
): Map<string, string> {
  const blobs = new Map<string, string>();
  const [memory, cache] = isRaw ? [] : [git.memory?.blobs, git.hashCache];
  const waiting: FileToHash[] = [];
  for (const path of paths) {
    const stats = memory?.get(path) ?? statOrMarker(`${git.cwd}/${path}`);
    const known = typeof stats === "string" ? stats : cache?.get(path, stats);
    if (known !== undefined) blobs.set(path, known);
    else waiting.push({ path, stats: stats as Stats });
  }

  const startedAt = Date.now();
  const stopAt = (startedAt + (git.deadline ?? Infinity)) / 2;
  const convertible: string[] = [];
  let bytesRead = 0;
  for (const { path, stats } of waiting.sort((left, right) => left.stats.size - right.stats.size)) {
    if (bytesRead + stats.size > maxBytes || Date.now() > stopAt) break;
    bytesRead += stats.size;
    const file = readPlainFile(`${git.cwd}/${path}`, MAX_HASHED_BYTES);
    if (file.kind !== "read") blobs.set(path, file.kind === "absent" ? DELETED : UNHASHED);
    else if (!isRaw && mayBeConverted(file.bytes)) convertible.push(path);
    else blobs.set(path, blobId(file.bytes, git.objectFormat));
  }
  for (const [path, blob] of hashByGit(git, convertible)) blobs.set(path, blob);

  // Small files too: the next command then need not load the hash library.
  const hashed = waiting.map((file) => ({ ...file, blob: blobs.get(file.path) ?? UNHASHED }));
  cache?.remember?.(
    hashed.filter(({ blob }) => blob !== UNHASHED && blob !== DELETED),
    startedAt,
  );
  for (const [path, blob] of blobs) memory?.set(path, blob);
  return blobs;
}

export function blobId(bytes: Buffer, format: Git["objectFormat"]): string {
  return loadCrypto()
    .createHash(format ?? "sha1")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest("hex");
}

/** Only git knows whether it would change this text's line ends, or empty its `$Id: … $`. */
function mayBeConverted(bytes: Buffer): boolean {
  return !bytes.includes(0) && (bytes.includes("\r\n") || bytes.includes("$Id:"));
}

function hashByGit(git: Git, paths: readonly string[]): Map<string, string> {
  const blobs = new Map<string, string>();
  if (paths.length === 0) return blobs;
  const args = [...withoutFilters(configuredFilters(git)), "hash-object", "--stdin-paths"];
  for (let waiting = paths; waiting.length > 0;) {
    const ids = splitLines(tryGit(git, args, waiting.map(pathLine).join("")).stdout.toString());
    // Git stops at a file that it cannot read; the files after it get another call.
    waiting.slice(0, ids.length + 1).forEach((path, index) => blobs.set(path, ids[index] ?? UNHASHED));
    waiting = waiting.slice(ids.length + 1);
  }
  return blobs;
}

/** The stats of a file that can be hashed, or else what stands in place of its blob id. */
function statOrMarker(file: string): Stats | string {
  try {
    const stats = lstatSync(file);
    if (stats.isDirectory()) return existsSync(`${file}/.git`) ? UNHASHED : DELETED;
    return stats.isFile() && stats.size <= MAX_HASHED_BYTES ? stats : UNHASHED;
  } catch (error) {
    // A name that is not UTF-8 has lost bytes on its way here, so the file may well exist.
    return isAbsence(error) && !file.includes("\ufffd") ? DELETED : UNHASHED;
  }
}

/** --stdin-paths has no -z, but it reads C-style quoting. */
export function pathLine(path: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${path.replace(/["\\\x00-\x1f]/g, octal)}"\n`;
}

import { existsSync, lstatSync } from "node:fs";
import { errorCode } from "../base/errors";
import { DELETED, UNHASHED } from "../base/tree-state";
import { splitLines, tryGit, type Git } from "./run";

const MAX_HASHED_BYTES = 8 * 1024 * 1024;

/** For each path the blob id that git would give the file now, `deleted` or `unhashed`. Writes no object. */
export function hashFiles(git: Git, paths: readonly string[], ...flags: "--no-filters"[]): Map<string, string> {
  const blobs = new Map<string, string>();
  const known = flags.length === 0 ? git.memory?.blobs : undefined;
  let waiting: string[] = [];
  for (const path of paths) {
    const marker = known?.get(path) ?? markerOf(`${git.cwd}/${path}`);
    if (marker === undefined) waiting.push(path);
    else blobs.set(path, marker);
  }
  while (waiting.length > 0) {
    const ids = splitLines(
      tryGit(git, ["hash-object", "--stdin-paths", ...flags], waiting.map(pathLine).join("")).stdout.toString(),
    );
    // Git stops at a file that it cannot read; the files after it get another call.
    waiting.slice(0, ids.length + 1).forEach((path, index) => blobs.set(path, ids[index] ?? UNHASHED));
    waiting = waiting.slice(ids.length + 1);
  }
  for (const [path, blob] of blobs) known?.set(path, blob);
  return blobs;
}

/** What stands in place of a blob id, or undefined for a file that git can hash. */
function markerOf(file: string): string | undefined {
  try {
    const stats = lstatSync(file);
    if (stats.isDirectory()) return existsSync(`${file}/.git`) ? UNHASHED : DELETED;
    return stats.isFile() && stats.size <= MAX_HASHED_BYTES ? undefined : UNHASHED;
  } catch (error) {
    const isAbsent = errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
    // A name that is not UTF-8 has lost bytes on its way here, so the file may well exist.
    return isAbsent && !file.includes("\ufffd") ? DELETED : UNHASHED;
  }
}

/** --stdin-paths has no -z, but it reads C-style quoting. */
function pathLine(path: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${path.replace(/["\\\x00-\x1f]/g, octal)}"\n`;
}

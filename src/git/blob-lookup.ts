// Blob ids for many worktrees and commits at once, where a git call for each would be too slow.
import { lstatSync, readFileSync } from "node:fs";
import { loadCrypto } from "../base/builtins";
import { errorCode } from "../base/errors";
import { DELETED, isObjectId, UNHASHED } from "../base/tree-state";
import { askGit, type Git } from "./run";
import { blobsInCommit } from "./trees";

const MAX_HASHED_BYTES = 8 * 1024 * 1024;
const SHA1_DIGITS = 40;

export interface FileInCommit {
  commit: string;
  path: string;
}

/** Reads these files' blob ids in one git call. The answer is `deleted` where a commit has no such file. */
export function lookUpBlobs(git: Git, files: readonly FileInCommit[]): (commit: string, path: string) => string {
  // A line of the batch cannot hold a line end, and a partial clone refuses the batch. Those are asked one by one.
  const names = files
    .filter(({ commit, path }) => isObjectId(commit) && !/[\r\n]/.test(path))
    .map(({ commit, path }) => `${commit}:${path}`);
  const input = names.map((name) => `${name}\n`).join("");
  const answers =
    input === "" ? undefined : askGit(git, ["cat-file", "--batch-check=%(objectname)"], input)?.split("\n");
  const blobs = new Map(answers && names.map((name, index) => [name, answers[index] ?? ""]));
  return (commit, path) => {
    const blob = blobs.get(`${commit}:${path}`) ?? blobsInCommit(git, commit, [path]).get(path) ?? "";
    return isObjectId(blob) ? blob : DELETED;
  };
}

/** The blob id of a file's bytes, with no filter applied, by the hash function that made `sampleId`. */
export function unfilteredBlob(file: string, sampleId: string): string {
  try {
    const stats = lstatSync(file);
    if (!stats.isFile() || stats.size > MAX_HASHED_BYTES) return UNHASHED;
    const bytes = readFileSync(file);
    const hash = loadCrypto().createHash(sampleId.length > SHA1_DIGITS ? "sha256" : "sha1");
    return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  } catch (error) {
    return errorCode(error) === "ENOENT" ? DELETED : UNHASHED;
  }
}

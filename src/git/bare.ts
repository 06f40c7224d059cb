// Reads and writes the objects of a bare repository, any number of them in one process.
import { errorCode, Failure } from "../base/failure";
import type { Environment } from "../base/world";
import {
  cannotRunGit,
  gitFailure,
  runGit,
  spawnGit,
  splitLines,
  withoutRepositoryVariables,
  type Git,
  type Setting,
} from "./run";
import { withSettings } from "./settings";
import { parseEntries, type TreeEntry } from "./trees";

export type ObjectFormat = "sha1" | "sha256";

// A few small trees that name each other can stand for billions of paths.
const MAX_LISTING_BYTES = 64 * 1024 * 1024;
const LISTING_TIMEOUT_MS = 60_000;

/** These outrank the user's own. */
const OWN_SETTINGS: Setting[] = Object.entries({
  "core.hooksPath": "/dev/null",
  "core.logAllRefUpdates": "false",
  // Nothing may go on working in the repository after we have moved or removed it.
  "gc.auto": "0",
  "maintenance.auto": "false",
  "fetch.writeCommitGraph": "false",
  // Always one pack, never a file for each object.
  "fetch.unpackLimit": "1",
  "fastimport.unpackLimit": "1",
  // Each entry is checked later, so that one bad name does not stop the rest.
  "fetch.fsckObjects": "false",
  "push.negotiate": "false",
  "push.pushOption": "",
}).map(([key, value]) => ({ key, value }));

/** The files that, with the folders `objects` and `refs`, make a bare repository. `git init` would add templates. */
export function bareRepositoryFiles(format: ObjectFormat): Record<string, string> {
  const extension = format === "sha1" ? "" : `[extensions]\n\tobjectformat = ${format}\n`;
  return {
    HEAD: "ref: refs/heads/none\n",
    config: `[core]\n\trepositoryformatversion = ${extension ? 1 : 0}\n\tbare = true\n${extension}`,
  };
}

/** Runs in the project's root, so that a relative path in a URL or a setting means what it means there. */
export function bareGit(gitDir: string, root: string, env: Environment, settings: readonly Setting[]): Git {
  const git = { cwd: root, env: { ...withoutRepositoryVariables(env), GIT_DIR: gitDir, LC_ALL: "C" } };
  return withSettings(git, [...settings, ...OWN_SETTINGS]);
}

export function formatOfId(id: string): ObjectFormat {
  return id.length === 64 ? "sha256" : "sha1";
}

export function listTree(git: Git, commit: string): TreeEntry[] {
  const limits = { maxBuffer: MAX_LISTING_BYTES, timeout: LISTING_TIMEOUT_MS };
  return parseEntries(runWith(git, ["ls-tree", "-r", "-z", "--full-tree", commit], limits));
}

export function changedPaths(git: Git, from: string, to: string): Set<string> {
  return new Set(runGit(git, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]).split("\0"));
}

/** Undefined for an object that is not a blob. */
export function blobSizes(git: Git, ids: readonly string[]): (number | undefined)[] {
  const answers = runGit(git, ["cat-file", "--buffer", "--batch-check=%(objecttype) %(objectsize)"], asInput(ids));
  return splitLines(answers).map((line) => (line.startsWith("blob ") ? Number(line.slice(5)) : undefined));
}

/** Writes the blobs to an open file, each between two line ends. A file, so that memory does not grow with them. */
export function dumpBlobs(git: Git, ids: readonly string[], descriptor: number): void {
  runWith(git, ["cat-file", "--buffer", "--batch="], { input: asInput(ids), stdio: ["pipe", descriptor, "pipe"] });
}

/** Runs the `git fast-import` stream in an open file, and returns what it asks to have printed. */
export function importStream(git: Git, descriptor: number): string {
  // The local ref may still stand at a commit whose push lost a race.
  return runWith(git, ["fast-import", "--quiet", "--done", "--force"], { stdio: [descriptor, "pipe", "pipe"] }).trim();
}

function asInput(ids: readonly string[]): string {
  return `${ids.join("\n")}\n`;
}

function runWith(git: Git, args: readonly string[], options: Parameters<typeof spawnGit>[2]): string {
  const { error, ...result } = spawnGit(git, args, options);
  if (errorCode(error) === "ENOBUFS" || errorCode(error) === "ETIMEDOUT") {
    throw new Failure("bad_export", "the remote's ref holds too many files; nothing was taken from it", {
      hint: "have its owner delete the ref and sync again",
    });
  }
  if (error) throw cannotRunGit(error);
  if (result.status !== 0) throw gitFailure(args, result);
  return result.stdout.toString();
}

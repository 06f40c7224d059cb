// Reads and writes the objects of a bare repository, any number of them in one process.
import { Failure } from "../base/failure";
import type { Environment } from "../base/world";
import { gitFailure, runGit, spawnGit, splitLines, withoutRepositoryVariables, type Git, type Setting } from "./run";
import { withSettings } from "./settings";
import { parseEntries, type TreeEntry } from "./trees";

export type ObjectFormat = "sha1" | "sha256";

export interface Commit {
  id: string;
  tree: string;
  hasParent: boolean;
  message: string;
}

/** A file's new bytes. With none, the file or folder goes. */
export type TreeEdit = [path: string, bytes: Buffer | undefined];

/** Where the repository keeps the commit that it last fetched or made. */
export const LOCAL_TIP = "refs/tip";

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
  const args = ["ls-tree", "-r", "-z", "--full-tree", commit];
  const result = spawnGit(git, args, limits);
  if (result.error) throw refTooLarge();
  if (result.status !== 0) throw gitFailure(args, result);
  return parseEntries(result.stdout.toString());
}

export function changedPaths(git: Git, from: string, to: string): Set<string> {
  return new Set(runGit(git, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]).split("\0"));
}

export function blobSizes(git: Git, ids: string[]): number[] {
  const args = ["cat-file", "--buffer", "--batch-check=%(objectsize)"];
  return ids.length === 0 ? [] : splitLines(runGit(git, args, ids)).map(Number);
}

export function refTooLarge(): Failure {
  return new Failure("bad_export", "the remote's ref holds too much, or is damaged; nothing was taken from it", {
    hint: "have its owner delete the ref and sync again, or carry what you need with `majordomus export`",
  });
}

/** A commit's own text names its parent, also where a shallow fetch has left that out. */
export function readLocalTip(git: Git): Commit {
  const text = runGit(git, ["cat-file", "--batch=%(objectname)"], `${LOCAL_TIP}^{commit}\n`);
  const [, id = "", tree, parent, message = ""] = /^(\w+)\ntree (\w+)\n(parent )?.*?\n\n(.*)\n$/s.exec(text) ?? [];
  if (tree !== undefined) return { id, tree, hasParent: parent !== undefined, message };
  throw new Failure("git_failed", "the remote's ref leads to no commit", { hint: "delete it there, and sync again" });
}

/** Commits these changes to `tree`, and returns the commit's id. No path may hold a backslash or a line end. */
export function writeCommit(
  git: Git,
  tree: string | undefined,
  changes: TreeEdit[],
  { parent, message, by }: { parent: string | undefined; message: string; by: string },
): string {
  const stream = [
    `commit ${LOCAL_TIP}\nmark :1\ncommitter ${by}\ndata ${message.length}\n${message}`,
    parent ? `from ${parent}\n` : "",
    tree ? `M 040000 ${tree} ""\n` : "",
    ...changes.flatMap(([path, bytes]) => {
      const quoted = `"${path.replaceAll('"', '\\"')}"`;
      return bytes ? [`M 100644 inline ${quoted}\ndata ${bytes.length}\n`, bytes] : `D ${quoted}\n`;
    }),
    "\nget-mark :1\ndone\n",
  ];
  const input = Buffer.concat(stream.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
  // The local ref may still stand at a commit whose push lost a race.
  return runGit(git, ["fast-import", "--quiet", "--done", "--force"], input).trim();
}

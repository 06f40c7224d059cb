// Git work on a project whose new objects and index go to a folder of ours, so that the project gets neither.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadCrypto } from "../base/builtins";
import { NO_COMMIT } from "../base/tree-state";
import { formatOfId, type TreeEntry } from "./bare";
import type { Checkout } from "./checkout";
import { gitFailure, runGit, splitLines, tryGit, type Git } from "./run";
import { readSettings, withSettings } from "./settings";

export interface Scratch extends Git {
  readonly folder: string;
}

export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";
export const EXECUTABLE_MODE = "100755";
/** Few enough paths for the command line of any system. */
const PATHS_PER_CALL = 50;
/** Each of these would write beside the project's own index, or tell a program of ours. */
const SETTINGS = Object.entries({
  "core.splitIndex": "false",
  "core.sparseCheckout": "false",
  "core.fsmonitor": "",
  "core.hooksPath": "/dev/null",
  "core.safecrlf": "false",
}).map(([key, value]) => ({ key, value }));

export function scratchGit({ git, commonDir }: Checkout, folder: string): Scratch {
  mkdirSync(join(folder, "objects/info"), { recursive: true });
  writeFileSync(join(folder, "objects/info/alternates"), `${join(commonDir, "objects")}\n`);
  const env = { ...git.env, GIT_OBJECT_DIRECTORY: join(folder, "objects"), GIT_INDEX_FILE: join(folder, "index") };
  const given = readSettings(git).filter(({ isFromCommand }) => isFromCommand);
  return { ...withSettings({ ...git, env }, [...given, ...SETTINGS]), folder };
}

export function gitBytes(git: Git, args: readonly string[], input?: string | Uint8Array): Buffer {
  const result = tryGit(git, args, input);
  if (result.status !== 0) throw gitFailure(args, result);
  return result.stdout;
}

/** A commit's files; or with no commit named, the index's. */
export function readEntries(git: Git, commit?: string): Map<string, TreeEntry> {
  if (commit === NO_COMMIT) return new Map();
  const lines = runGit(git, commit ? ["ls-tree", "-r", "-z", commit] : ["ls-files", "--stage", "-z"]).split("\0");
  return new Map(
    lines.slice(0, -1).map((line) => {
      const tab = line.indexOf("\t");
      const [path, fields] = [line.slice(tab + 1), line.slice(0, tab).split(" ")];
      return [path, { path, mode: fields[0] ?? "", id: fields[commit ? 2 : 1] ?? "" }];
    }),
  );
}

/** Those of the objects that git has. */
export function readObjects(git: Git, ids: readonly string[]): Map<string, Buffer> {
  const objects = new Map<string, Buffer>();
  if (ids.length === 0) return objects;
  const output = gitBytes(git, ["cat-file", "--batch"], `${ids.join("\n")}\n`);
  for (let start = 0; start < output.length;) {
    const end = output.indexOf("\n", start);
    const [id = "", , size] = output.toString("latin1", start, end).split(" ");
    start = end + 1;
    if (size === undefined) continue;
    objects.set(id, output.subarray(start, start + Number(size)));
    start += Number(size) + 1;
  }
  return objects;
}

/** Whether these bytes, as they are, make this blob. */
export function isBlob(bytes: Buffer, id: string | undefined): boolean {
  const hash = loadCrypto().createHash(formatOfId(id ?? ""));
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
}

/** The blob id of each file, whatever its size. */
export function hashObjects(git: Git, files: readonly string[], ...flags: string[]): string[] {
  const ids: string[] = [];
  for (let start = 0; start < files.length; start += PATHS_PER_CALL) {
    ids.push(
      ...splitLines(runGit(git, ["hash-object", ...flags, "--", ...files.slice(start, start + PATHS_PER_CALL)])),
    );
  }
  return ids;
}

/** Makes the scratch index a commit's files with these on top, whose attributes then hold. */
export function fillIndex(scratch: Scratch, commit: string, entries: readonly TreeEntry[]): void {
  runGit(scratch, ["read-tree", commit === NO_COMMIT ? "--empty" : commit]);
  const lines = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`);
  if (lines.length > 0) runGit(scratch, ["update-index", "-z", "--index-info"], lines.join(""));
}

/** Writes these files of the scratch index under `folder`, converted as a checkout would. */
export function checkOutTo(scratch: Scratch, folder: string, paths: readonly string[]): void {
  runGit(scratch, ["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], `${paths.join("\0")}\0`);
}

/** The paths that have one of these attributes: by the worktree's files, or with `--cached` by the index's. */
export function pathsWith(git: Git, names: string[], paths: readonly string[], ...flags: "--cached"[]): Set<string> {
  if (paths.length === 0) return new Set();
  const fields = runGit(git, ["check-attr", ...flags, "-z", "--stdin", ...names], `${paths.join("\0")}\0`).split("\0");
  return new Set(fields.filter((_, at) => at % 3 === 0 && !/^(?:unspecified|unset|)$/.test(fields[at + 2] ?? "")));
}

// Git work on a project whose new objects and index go to a folder of ours, so that the project gets neither.
import { mkdirSync, writeFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { NO_COMMIT } from "../base/tree-state";
import type { Checkout } from "./checkout";
import { askGit, askLines, runGit, splitLines, tryGit, zeroEnded, type Git } from "./run";
import { inertGit, withFurtherSettings, withoutHooks } from "./settings";
import { isBlob, mayBeConverted, quotedForGit, readEntries, type TreeEntry } from "./trees";

export interface Scratch extends Git {
  readonly folder: string;
}

export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";
export const EXECUTABLE_MODE = "100755";
/** Each of these would write beside the project's own index, or stop ours. */
const OFF = ["core.splitIndex", "core.sparseCheckout", "core.safecrlf"].map((key) => ({ key, value: "false" }));

export function scratchGit({ git, commonDir }: Checkout, folder: string): Scratch {
  mkdirSync(join(folder, "objects/info"), { recursive: true });
  writeFileSync(join(folder, "objects/info/alternates"), `${join(commonDir, "objects")}\n`);
  const env = { ...git.env, GIT_OBJECT_DIRECTORY: join(folder, "objects"), GIT_INDEX_FILE: join(folder, "index") };
  return { ...withFurtherSettings({ ...git, env }, [...OFF, ...withoutHooks(git)]), folder };
}

/**
 * Whether the worktree's file has nothing that a checkout of this blob would not give back. Git's own test will not
 * do: it cleans the file first, and a filter may drop bytes, such as a notebook's outputs. A file that is too large
 * to give its `bytes` is read only if it has the blob's size.
 */
export function isCheckedOut(git: Git, { path, id }: TreeEntry, stats: Stats, bytes: Buffer | undefined): boolean {
  const hashesToIt = (by: Git, ...flags: string[]): boolean =>
    askLines(by, ["hash-object", ...flags, "--", path])[0] === id;
  if (!bytes) return Number(askGit(git, ["cat-file", "-s", id])) === stats.size && hashesToIt(git, "--no-filters");
  if (isBlob(bytes, id) || !stats.isFile()) return isBlob(bytes, id);
  if (mayBeConverted(bytes) && hashesToIt(inertGit(git))) return true;
  const { status, stdout } = tryGit(git, ["cat-file", "--filters", `--path=${path}`, id]);
  return status === 0 && stdout.equals(bytes);
}

export function readTree(git: Git, commit: string): void {
  runGit(git, ["read-tree", commit === NO_COMMIT ? "--empty" : commit]);
}

/**
 * Writes the entries under `folder`, converted as a checkout would if they were added to `commit`. Those that have no
 * blob yet are `drafts`, whose `id` names a file with their bytes.
 */
export function checkOutTo(
  git: Scratch,
  folder: string,
  commit: string,
  entries: TreeEntry[],
  drafts: TreeEntry[],
): void {
  const files = drafts.map(({ id }) => quotedForGit(id));
  const ids = files[0] ? splitLines(runGit(git, ["hash-object", "-w", "--no-filters", "--stdin-paths"], files)) : [];
  const all = [...drafts, ...entries];
  readTree(git, commit);
  const lines = all.map(({ mode, id, path }, index) => `${mode} ${ids[index] ?? id}\t${path}`);
  runGit(git, ["update-index", "-z", "--index-info"], zeroEnded(lines));
  runGit(git, ["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], zeroEnded(all.map(({ path }) => path)));
}

/** Adds the files to the scratch index, converted as by `git add`, and gives all its entries. */
export function addFiles(git: Git, paths: readonly string[]): Map<string, TreeEntry> {
  runGit(git, ["update-index", "--add", "--replace", "-z", "--stdin"], zeroEnded(paths));
  return readEntries(git);
}

/** The paths that have a filter, by the worktree's attributes files, or the index's where that has none. */
export function withFilter(git: Git, paths: readonly string[]): string[] {
  const fields = runGit(git, ["check-attr", "-z", "--stdin", "filter"], zeroEnded(paths)).split("\0");
  return fields.filter((_, at) => at % 3 === 0 && !/^(?:unspecified|unset|)$/.test(fields[at + 2] ?? ""));
}

/** Both sides' changes to `base`; undefined when they conflict, or a side is not text. */
export function mergeText(scratch: Scratch, base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  const sides = { ours, base, theirs };
  for (const [side, bytes] of Object.entries(sides))
    writeFileSync(join(scratch.folder, side), withPlainLineEnds(bytes));
  const files = Object.keys(sides).map((side) => join(scratch.folder, side));
  const { status, stdout } = tryGit(scratch, ["merge-file", "--stdout", ...files]);
  if (status !== 0) return undefined;
  const wantsCrlf = isCrlf(theirs) === isCrlf(base) ? isCrlf(ours) : isCrlf(theirs);
  return wantsCrlf ? Buffer.from(stdout.toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1") : stdout;
}

/** A worktree's file may have CRLF where its blob has LF, which would make each line a change. */
export function withPlainLineEnds(bytes: Buffer): Buffer {
  return isCrlf(bytes) ? Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1") : bytes;
}

function isCrlf(bytes: Buffer): boolean {
  return bytes.includes("\r\n") && !bytes.includes(0) && !/(?<!\r)\n/.test(bytes.toString("latin1"));
}

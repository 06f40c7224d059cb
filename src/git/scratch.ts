// Git work on a project whose new objects and index go to a folder of ours, so that the project gets neither.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NO_COMMIT } from "../base/tree-state";
import { formatOfId } from "./bare";
import type { Checkout } from "./checkout";
import { askGit, runGit, splitLines, tryGit, type Git } from "./run";
import { withFurtherSettings, withoutHooks } from "./settings";
import { blobId, parseEntries, pathLine, type TreeEntry } from "./trees";

export interface Scratch extends Git {
  readonly folder: string;
}

export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";
export const EXECUTABLE_MODE = "100755";
/** Each of these would write beside the project's own index, or tell a program of ours. */
const SETTINGS = Object.entries({
  "core.splitIndex": "false",
  "core.sparseCheckout": "false",
  "core.safecrlf": "false",
}).map(([key, value]) => ({ key, value }));

export function scratchGit({ git, commonDir }: Checkout, folder: string): Scratch {
  mkdirSync(join(folder, "objects/info"), { recursive: true });
  writeFileSync(join(folder, "objects/info/alternates"), `${join(commonDir, "objects")}\n`);
  const env = { ...git.env, GIT_OBJECT_DIRECTORY: join(folder, "objects"), GIT_INDEX_FILE: join(folder, "index") };
  return { ...withFurtherSettings({ ...git, env }, [...SETTINGS, ...withoutHooks(git)]), folder };
}

/** A commit's files; or with no commit named, the index's. */
export function readEntries(git: Git, commit?: string): Map<string, TreeEntry> {
  if (commit === NO_COMMIT) return new Map();
  const output = runGit(git, commit ? ["ls-tree", "-r", "-z", commit] : ["ls-files", "--stage", "-z"]);
  return new Map(parseEntries(output, commit ? 2 : 1).map((entry) => [entry.path, entry]));
}

/** Whether these bytes, as they are, make this blob. */
export function isBlob(bytes: Buffer, id: string): boolean {
  return blobId(bytes, formatOfId(id)) === id;
}

/** Whether a checkout of this blob, through its filter, gives these bytes. */
export function isCheckedOut(git: Git, bytes: Buffer, { path, id }: TreeEntry): boolean {
  const { status, stdout } = tryGit(git, ["cat-file", "--filters", `--path=${path}`, id]);
  return status === 0 && stdout.equals(bytes);
}

/** Whether the worktree's file of this size is this blob. One of another size is not read. */
export function isLargeBlob(git: Git, { path, id }: TreeEntry, size: number | undefined): boolean {
  const hash = ["hash-object", "--no-filters", "--", path];
  return Number(askGit(git, ["cat-file", "-s", id])) === size && askGit(git, hash)?.trim() === id;
}

/** Each entry's `id` names a file. That is stored as it is, and the entry gets its blob's id. */
export function writeBlobs(scratch: Scratch, entries: readonly TreeEntry[]): TreeEntry[] {
  const lines = entries.map(({ id }) => pathLine(id)).join("");
  const ids = lines ? splitLines(runGit(scratch, ["hash-object", "-w", "--no-filters", "--stdin-paths"], lines)) : [];
  return entries.map((entry, at) => ({ ...entry, id: ids[at] ?? "" }));
}

/** Makes the scratch index a commit's files. */
export function readTree(git: Git, commit: string): void {
  runGit(git, ["read-tree", commit === NO_COMMIT ? "--empty" : commit]);
}

/** Writes the entries under `folder`, converted as a checkout would if they were added to `commit`. */
export function checkOutTo(scratch: Scratch, folder: string, commit: string, entries: readonly TreeEntry[]): void {
  readTree(scratch, commit);
  const lines = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
  runGit(scratch, ["update-index", "-z", "--index-info"], zeroEnded(lines));
  const paths = zeroEnded(entries.map(({ path }) => path));
  runGit(scratch, ["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], paths);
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

function zeroEnded(lines: readonly string[]): string {
  return lines.map((line) => `${line}\0`).join("");
}

/** Both sides' changes to `base`; undefined when they conflict, or a side is not text. */
export function mergeText(scratch: Scratch, base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  const files = Object.entries({ ours, base, theirs }).map(([side, bytes]) => {
    writeFileSync(join(scratch.folder, side), withPlainLineEnds(bytes));
    return join(scratch.folder, side);
  });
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

// Works out a restore, and writes each new file in a scratch folder. The worktree is only read.
import * as fs from "node:fs";
import * as objects from "../../git/scratch";
import { join } from "node:path";
import { Failure } from "../../base/failure";
import { counted } from "../../base/text";
import type {} from "../../git/bare";
import { hashFiles } from "../../git/blobs";
import type { Scratch } from "../../git/scratch";
import { hasCommit, locateCommits, unpackObjects, type Commits } from "../../git/snapshot-commits";
import type { TreeEntry } from "../../git/trees";
import type { WholeSnapshot } from "../../store/snapshots";
import type { Workspace } from "../../store/workspace";
import { HAS_FILE_MODES } from "../../system/process";
import { clashing, folded, ignoresCase, lookAt, whyUnsafe } from "./paths";
import { fastForwardChanges, snapshotChanges, type Trees, type Wanted } from "./wanted";

export interface Step {
  path: string;
  /** The new file; none for a deletion. */
  staged?: string;
  /** What was at the path when it was judged. */
  seen?: fs.Stats;
}

export interface Plan {
  commits: Commits;
  steps: Step[];
  conflicts: { path: string; why: string }[];
}

export function planRestore(workspace: Workspace, scratch: Scratch, whole: WholeSnapshot, isNamed: boolean): Plan {
  const { checkout, store } = workspace;
  const { manifest } = whole;
  const paths = manifest.files.map(({ path }) => path);
  refuseUnsafe(paths, (path) => whyUnsafe(path, checkout, store.local));
  const commits = findCommits(workspace, scratch, whole);
  const head = objects.readEntries(scratch, checkout.head);
  const trees: Trees =
    commits.kind === "ahead"
      ? { head, commit: manifest.head, target: objects.readEntries(scratch, manifest.head) }
      : { head, commit: checkout.head, target: head };
  const moved = fastForwardChanges(trees);
  const changes = snapshotChanges(scratch, whole, trees, isNamed);
  const wanted = new Map([...moved, ...changes]);
  refuseUnsafe([...wanted.keys()], (path) => whyUnsafe(path, checkout));

  const spell = ignoresCase(checkout.root) ? folded : (path: string): string => path;
  const written = [...wanted].flatMap(([path, { kind }]) => (kind === "deleted" ? [] : path));
  // Two files may have been renamed to one.
  const twice = changes.flatMap(([path, want]) => (wanted.get(path) === want ? [] : path));
  refuseUnsafe([...clashing(written, spell), ...twice], () => "it clashes with another path of the snapshot");
  // Where case is ignored, deleting the old spelling would delete the new file.
  const spellings = new Set(written.map(spell));
  for (const [path, { kind }] of wanted) if (kind === "deleted" && spellings.has(spell(path))) wanted.delete(path);

  const staged = stage(scratch, wanted, trees, manifest.received === true);
  const index = objects.readEntries(checkout.git);
  const plan: Plan = { commits, steps: [], conflicts: [] };
  for (const [path, want] of wanted) {
    const isStaged = ![head, trees.target].some((tree) => tree.get(path)?.id === index.get(path)?.id);
    const verdict = judge(workspace, path, wanted, staged.get(path), trees);
    // A fast-forward rewrites the index's entry, and `git rm` is a change that leaves no file to show it.
    const losesStaged = isStaged && (moved.has(path) || (verdict && want.kind !== "deleted" && !index.has(path)));
    if (typeof verdict === "string") plan.conflicts.push({ path, why: verdict });
    else if (losesStaged) plan.conflicts.push({ path, why: "it has a staged change" });
    else if (verdict) plan.steps.push(verdict);
  }
  return plan;
}

function refuseUnsafe(paths: readonly string[], why: (path: string) => string | undefined): void {
  const causes = paths.filter(why).map((path) => `${path}: ${why(path)}`);
  if (causes.length === 0) return;
  throw new Failure("unsafe_path", `the snapshot has ${counted(causes.length, "unsafe path")}; nothing was changed`, {
    causes,
    hint: "ask whoever sent it for the work by another way",
  });
}

function findCommits({ checkout }: Workspace, scratch: Scratch, { manifest, pack }: WholeSnapshot): Commits {
  const causes: string[] = [];
  try {
    if (pack && !hasCommit(scratch, manifest.head)) unpackObjects(scratch, pack);
  } catch (error) {
    if (!(error instanceof Failure) || !/did not receive expected|fsck error/.test(error.message + error.causes.join()))
      throw error;
    causes.push(error.message);
  }
  const commits = locateCommits(scratch, checkout, manifest);
  if (commits.kind !== "gone" || !manifest.received) return commits;
  throw new Failure("not_found", "the snapshot rests on commits that this clone lacks; nothing was changed", {
    causes,
    hint: "run `git fetch`, then restore again",
  });
}

/** What comes from a commit or another machine is converted as by a checkout. This machine's bytes stay as they were. */
function stage(scratch: Scratch, wanted: Map<string, Wanted>, trees: Trees, isReceived: boolean): Map<string, string> {
  const staged = new Map<string, string>();
  const entries: TreeEntry[] = [];
  const received: TreeEntry[] = [];
  for (const [path, want] of wanted) {
    if (want.kind === "committed") entries.push(want.entry);
    if (want.kind !== "kept") continue;
    const { file, bytes } = want;
    const draft = join(scratch.folder, String(staged.size));
    staged.set(path, draft);
    if (file.kind === "link" && !isReceived) fs.symlinkSync(bytes, draft);
    else fs.writeFileSync(draft, bytes, { flag: "wx" });
    if (isReceived) received.push({ path, id: draft, mode: file.kind === "link" ? objects.LINK_MODE : "100644" });
    else if (file.kind === "file") fs.chmodSync(draft, file.mode);
  }
  const ids = objects.writeBlobs(
    scratch,
    received.map(({ id }) => id),
  );
  entries.push(...received.map((entry, at) => ({ ...entry, id: ids[at] ?? "" })));
  if (entries.length > 0) objects.checkOutTo(scratch, join(scratch.folder, "files"), trees.commit, entries);
  for (const { path } of entries) staged.set(path, join(scratch.folder, "files", path));
  return staged;
}

/** The step that makes a path as wanted; nothing when it already is; or why that would lose something. */
function judge(
  { checkout: { git, root } }: Workspace,
  path: string,
  wanted: Map<string, Wanted>,
  staged: string | undefined,
  { head, target }: Trees,
): Step | string | undefined {
  const want = wanted.get(path);
  if (want?.kind === "conflict") return want.why;
  const isDeleted = (other: string): boolean => wanted.get(other)?.kind === "deleted";
  const { stats, obstacle } = lookAt(root, path);
  const seen = stats?.isDirectory() ? undefined : stats;
  if (staged === undefined && !seen) return undefined;
  if (obstacle !== undefined && !isDeleted(obstacle)) return `${obstacle} is a link, a file or another repository`;
  if (stats?.isDirectory() && !filesUnder(root, path).every(isDeleted)) return "a folder with other files is there";
  if (seen && !seen.isFile() && !seen.isSymbolicLink()) return "it is not a plain file";

  const bytes = seen && contentOf(join(root, path), seen);
  if (staged !== undefined && want && want.kind !== "deleted") {
    const fresh = fs.lstatSync(staged);
    const was = seen?.isFile() ? (seen.mode & 0o100) !== 0 : undefined;
    const executable = want.executable ?? was ?? target.get(path)?.mode === objects.EXECUTABLE_MODE;
    if (fresh.isFile()) fs.chmodSync(staged, withExecutable(fresh.mode, executable));
    const hasMode = !fresh.isFile() || !HAS_FILE_MODES || executable === was;
    if (seen?.isFile() === fresh.isFile() && bytes?.equals(contentOf(staged, fresh))) {
      return hasMode ? undefined : { path, staged, seen };
    }
  }
  if (!bytes) return { path, staged };
  const known = [head, target].flatMap((tree) => tree.get(path) ?? []);
  // Not git's own test, which cleans the file first: a filter may drop bytes, such as a notebook's outputs.
  const isConverted = (entry: TreeEntry): boolean =>
    hashFiles(git, [path]).get(path) === entry.id || objects.isCheckedOut(git, bytes, entry);
  const isCommitted = known.some(({ id }) => objects.isBlob(bytes, id)) || (seen.isFile() && known.some(isConverted));
  return isCommitted ? { path, staged, seen } : "it has a local change that the snapshot lacks";
}

function contentOf(file: string, stats: fs.Stats): Buffer {
  return stats.isSymbolicLink() ? fs.readlinkSync(file, "buffer") : fs.readFileSync(file);
}

function withExecutable(mode: number, executable: boolean): number {
  if (executable === ((mode & 0o100) !== 0)) return mode & 0o777;
  return executable ? (mode & 0o777) | ((mode & 0o444) >> 2) : mode & 0o666;
}

function filesUnder(root: string, folder: string): string[] {
  return fs
    .readdirSync(join(root, folder), { withFileTypes: true })
    .flatMap((entry) =>
      entry.isDirectory() ? filesUnder(root, `${folder}/${entry.name}`) : `${folder}/${entry.name}`,
    );
}

// Works out a restore, and writes each new file in a scratch folder. The worktree is only read.
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
  type Stats,
} from "node:fs";
import { join } from "node:path";
import { Failure } from "../../base/failure";
import { counted } from "../../base/text";
import { blobId, hashFiles } from "../../git/blobs";
import { outsideConeTest } from "../../git/checkout";
import { fetchingGit } from "../../git/run";
import {
  checkOutTo,
  EXECUTABLE_MODE,
  isBlob,
  isCheckedOut,
  LINK_MODE,
  readEntries,
  writeBlobs,
  type Scratch,
} from "../../git/scratch";
import { hasCommit, locateCommits, unpackObjects, type Commits } from "../../git/snapshot-commits";
import type { TreeEntry } from "../../git/trees";
import type { Workspace } from "../../store/workspace";
import { HAS_FILE_MODES } from "../../system/process";
import type { Parcel } from "../parcel";
import { MAX_TOTAL_BYTES } from "../snapshot";
import { clashing, folded, ignoresCase, lookAt, whyUnsafe } from "./paths";
import { fastForwardChanges, snapshotChanges, type Trees, type Wanted } from "./wanted";

export interface FileStep {
  path: string;
  /** The new file; none for a deletion. */
  staged?: string;
  /** What was at the path when it was judged. */
  seen?: Stats;
}

export interface Plan {
  commits: Commits;
  steps: FileStep[];
  conflicts: { path: string; why: string }[];
  /** What a sparse checkout keeps off the disk: of the snapshot's own files, and of those that its commits bring. */
  outsideCone: { own: string[]; committed: string[] };
}

export interface PlanOptions {
  /** The user named the snapshot. */
  isNamed: boolean;
  /** Only these files or folders, and no commit. */
  paths: readonly string[];
  /** Whether the branch may be moved onto the snapshot's commits. */
  mayMove: boolean;
  /** By path, the objects of the thread's other snapshots. A local change that is one of them is no loss. */
  held: ReadonlyMap<string, ReadonlySet<string>>;
  /** Local changes that the thread has since taken back elsewhere. They go back to what is committed. */
  superseded: readonly string[];
}

/** A larger local file is neither read nor replaced. */
const MAX_READ_BYTES = MAX_TOTAL_BYTES;

export function planRestore(workspace: Workspace, scratch: Scratch, whole: Parcel, options: PlanOptions): Plan {
  const { checkout, store, world } = workspace;
  const { manifest } = whole;
  const paths = manifest.files.map(({ path }) => path);
  refuseUnsafe(paths, (path) => whyUnsafe(path, checkout, store.local));
  const commits = findCommits(workspace, scratch, whole);
  const head = readEntries(scratch, checkout.head);
  const trees: Trees =
    commits.kind === "ahead" && options.mayMove
      ? { head, commit: manifest.head, target: readEntries(scratch, manifest.head) }
      : { head, commit: checkout.head, target: head };
  const moved = fastForwardChanges(trees);
  const isOutside = options.paths.length > 0 ? (): boolean => false : outsideConeTest(checkout);
  const all = snapshotChanges(workspace, scratch, whole, trees, options.isNamed);
  const changes = all.filter(([path]) => !isOutside(path));
  const outsideCone = {
    own: all.flatMap(([path]) => (isOutside(path) ? path : [])),
    committed: [...moved].flatMap(([path, { kind }]) => (isOutside(path) && kind !== "deleted" ? path : [])),
  };
  const reverted = options.superseded.map((path): [string, Wanted] => {
    const entry = trees.target.get(path);
    return [path, entry ? { kind: "committed", entry } : { kind: "deleted" }];
  });
  const wanted = new Map([...[...reverted, ...moved].filter(([path]) => !isOutside(path)), ...changes]);
  refuseUnsafe([...wanted.keys()], (path) => whyUnsafe(path, checkout));

  const spell = ignoresCase(checkout.root) ? folded : (path: string): string => path;
  const written = [...wanted].flatMap(([path, { kind }]) => (kind === "deleted" ? [] : path));
  // Two files may have been renamed to one.
  const twice = changes.flatMap(([path, want]) => (wanted.get(path) === want ? [] : path));
  refuseUnsafe([...clashing(written, spell), ...twice], () => "it clashes with another path of the snapshot");
  // Where case is ignored, deleting the old spelling would delete the new file.
  const spellings = new Set(written.map(spell));
  for (const [path, { kind }] of wanted) if (kind === "deleted" && spellings.has(spell(path))) wanted.delete(path);

  const staged = stage(fetchingGit(scratch, world.env), wanted, trees, manifest.received === true);
  const index = readEntries(checkout.git);
  const plan: Plan = { commits, steps: [], conflicts: [], outsideCone };
  for (const [path, want] of wanted) {
    const held = options.held.get(path) ?? new Set();
    const inIndex = index.get(path)?.id;
    const isStaged = ![head, trees.target].some((tree) => tree.get(path)?.id === inIndex) && !held.has(inIndex ?? "");
    const verdict = judgeFile(workspace, path, wanted, staged.get(path), trees, held);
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

function findCommits({ checkout }: Workspace, scratch: Scratch, { manifest, pack }: Parcel): Commits {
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
    if (file.kind === "link" && !isReceived) symlinkSync(bytes, draft);
    else writeFileSync(draft, bytes, { flag: "wx" });
    if (isReceived) received.push({ path, id: draft, mode: file.kind === "link" ? LINK_MODE : "100644" });
    else if (file.kind === "file") chmodSync(draft, file.mode);
  }
  const ids = writeBlobs(
    scratch,
    received.map(({ id }) => id),
  );
  entries.push(...received.map((entry, at) => ({ ...entry, id: ids[at] ?? "" })));
  if (entries.length > 0) checkOutTo(scratch, join(scratch.folder, "files"), trees.commit, entries);
  for (const { path } of entries) staged.set(path, join(scratch.folder, "files", path));
  return staged;
}

/** The step that makes a path as wanted; nothing when it already is; or why that would lose something. */
function judgeFile(
  { checkout: { git, root } }: Workspace,
  path: string,
  wanted: Map<string, Wanted>,
  staged: string | undefined,
  { head, target }: Trees,
  held: ReadonlySet<string>,
): FileStep | string | undefined {
  const want = wanted.get(path);
  if (want?.kind === "conflict") return want.why;
  const isDeleted = (other: string): boolean => wanted.get(other)?.kind === "deleted";
  const { stats, obstacle } = lookAt(root, path);
  const seen = stats?.isDirectory() ? undefined : stats;
  if (staged === undefined && !seen) return undefined;
  if (obstacle !== undefined && !isDeleted(obstacle)) return `${obstacle} is a link, a file or another repository`;
  if (stats?.isDirectory() && !filesUnder(root, path).every(isDeleted)) return "a folder with other files is there";
  if (seen && !seen.isFile() && !seen.isSymbolicLink()) return "it is not a plain file";

  if (seen && seen.size > MAX_READ_BYTES) return "the file that is there is too large to be checked for a local change";
  const bytes = seen && contentOf(join(root, path), seen);
  if (staged !== undefined && want && want.kind !== "deleted") {
    const fresh = lstatSync(staged);
    const was = seen?.isFile() ? (seen.mode & 0o100) !== 0 : undefined;
    const executable = want.executable ?? was ?? target.get(path)?.mode === EXECUTABLE_MODE;
    if (fresh.isFile()) chmodSync(staged, withExecutable(fresh.mode, executable));
    const hasMode = !fresh.isFile() || !HAS_FILE_MODES || executable === was;
    if (seen?.isFile() === fresh.isFile() && bytes?.equals(contentOf(staged, fresh))) {
      return hasMode ? undefined : { path, staged, seen };
    }
  }
  if (!bytes) return { path, staged };
  if (held.has(blobId(bytes, git.objectFormat))) return { path, staged, seen };
  const known = [head, target].flatMap((tree) => tree.get(path) ?? []);
  // Not git's own test, which cleans the file first: a filter may drop bytes, such as a notebook's outputs.
  const isConverted = (entry: TreeEntry): boolean =>
    hashFiles(git, [path]).get(path) === entry.id || isCheckedOut(git, bytes, entry);
  const isCommitted = known.some(({ id }) => isBlob(bytes, id)) || (seen.isFile() && known.some(isConverted));
  return isCommitted ? { path, staged, seen } : "it has a local change that the snapshot lacks";
}

function contentOf(file: string, stats: Stats): Buffer {
  return stats.isSymbolicLink() ? readlinkSync(file, "buffer") : readFileSync(file);
}

function withExecutable(mode: number, executable: boolean): number {
  if (executable === ((mode & 0o100) !== 0)) return mode & 0o777;
  return executable ? (mode & 0o777) | ((mode & 0o444) >> 2) : mode & 0o666;
}

function filesUnder(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(root, `${folder}/${entry.name}`) : `${folder}/${entry.name}`,
  );
}

// Works out a restore, and writes each new file in a scratch folder. The worktree is only read.
import * as fs from "node:fs";
import * as git from "../../git/scratch";
import { join } from "node:path";
import { Failure } from "../../base/failure";
import { counted } from "../../base/text";
import { DELETED } from "../../base/tree-state";
import { outsideConeTest } from "../../git/checkout";
import { fetchingGit } from "../../git/run";
import { committedSince, hasCommit } from "../../git/snapshot-commits";
import { blobId, diffCommits, hashFiles, readObjects, type TreeEntry } from "../../git/trees";
import { readObject } from "../../store/objects";
import type { Store, Workspace } from "../../store/workspace";
import { HAS_FILE_MODES } from "../../system/process";
import { isKept, MAX_TOTAL_BYTES, type Snapshot, type SnapshotFile } from "../snapshot";
import { clashing, folded, ignoresCase, lookAt, whyUnsafe } from "./paths";

export interface PlanOptions {
  snapshot: Snapshot;
  /** The user named the snapshot. */
  isNamed: boolean;
  /** The files or folders that the user named, if any. The snapshot has been cut down to them. */
  paths: readonly string[];
  /** Each `OBJECT PATH` of the thread's snapshots. A local change that is one of them is no loss. */
  held: ReadonlySet<string>;
  /** Local changes that the thread has since taken back elsewhere. They go back to what is committed. */
  superseded: readonly string[];
}

export interface FileStep {
  path: string;
  /** The new file; none for a deletion. */
  staged?: string;
  /** What was at the path when it was judged. */
  seen?: fs.Stats;
}

export interface Plan {
  steps: FileStep[];
  /** Each as `PATH: WHY`. */
  conflicts: string[];
  /** What a sparse checkout keeps off the disk: of the snapshot's own files, and of those that its commits bring. */
  outsideCone: { own: string[]; committed: string[] };
  /** Named files that come back as they lay, without what was committed to them since. */
  unmerged: string[];
}

/** `executable` is given only where the change sets or clears that. */
type Wanted =
  | { kind: "deleted" }
  | { kind: "conflict"; why: string }
  | { kind: "committed"; entry: TreeEntry; executable?: boolean }
  | { kind: "kept"; file: SnapshotFile; bytes: Buffer; executable?: boolean; isUnmerged?: boolean };

type Change = [path: string, Wanted];

/** HEAD's files, and those of the commit that the branch will stand at. */
interface Trees {
  head: Map<string, TreeEntry>;
  commit: string;
  target: Map<string, TreeEntry>;
}

/** `commit` is the one that the branch will stand at. */
export function planRestore(workspace: Workspace, scratch: git.Scratch, commit: string, options: PlanOptions): Plan {
  const { checkout, world } = workspace;
  const { snapshot, paths, held } = options;
  const head = git.readEntries(scratch, checkout.head);
  const trees = { head, commit, target: commit === checkout.head ? head : git.readEntries(scratch, commit) };
  const moved = fastForwardChanges(trees);
  const isOutside = paths.length > 0 ? (): boolean => false : outsideConeTest(checkout);
  const all = snapshotChanges(workspace, scratch, trees, options);
  const changes = all.filter(([path]) => !isOutside(path));
  const reverted = options.superseded.map((path): Change => {
    const entry = trees.target.get(path);
    return [path, entry ? { kind: "committed", entry } : { kind: "deleted" }];
  });
  const wanted = new Map([...[...reverted, ...moved].filter(([path]) => !isOutside(path)), ...changes]);
  refuseUnsafe([...wanted.keys()], (path) => whyUnsafe(path, checkout));

  const spell = ignoresCase(checkout.root) ? folded : String;
  const written = [...wanted].flatMap(([path, { kind }]) => (kind === "deleted" ? [] : path));
  // Two files may have been renamed to one.
  const twice = changes.flatMap(([path, want]) => (wanted.get(path) === want ? [] : path));
  refuseUnsafe([...clashing(written, spell), ...twice], () => "it clashes with another path of the snapshot");
  // Where case is ignored, deleting the old spelling would delete the new file.
  const spellings = new Set(written.map(spell));
  for (const [path, { kind }] of wanted) if (kind === "deleted" && spellings.has(spell(path))) wanted.delete(path);

  const staged = stage(fetchingGit(scratch, world.env), wanted, commit, snapshot.isReceived === true);
  const index = git.readEntries(checkout.git);
  const plan: Plan = {
    steps: [],
    conflicts: [],
    outsideCone: {
      own: all.flatMap(([path]) => (isOutside(path) ? path : [])),
      committed: [...moved].flatMap(([path, { kind }]) => (isOutside(path) && kind !== "deleted" ? path : [])),
    },
    unmerged: [],
  };
  for (const [path, want] of wanted) {
    const isHeld = (id = ""): boolean => held.has(`${id} ${path}`) && readObject(workspace.store, id) !== undefined;
    const inIndex = index.get(path)?.id;
    const isStaged = ![head, trees.target].some((tree) => tree.get(path)?.id === inIndex) && !isHeld(inIndex);
    const verdict = judgeFile(workspace, path, wanted, staged.get(path), trees, isHeld);
    // A fast-forward rewrites the index's entry, and `git rm` is a change that leaves no file to show it.
    const losesStaged = isStaged && (moved.has(path) || (verdict && want.kind !== "deleted" && !index.has(path)));
    if (typeof verdict === "string") plan.conflicts.push(`${path}: ${verdict}`);
    else if (losesStaged) plan.conflicts.push(`${path}: it has a staged change`);
    else if (verdict) plan.steps.push(verdict);
    if (verdict && want.kind === "kept" && want.isUnmerged) plan.unmerged.push(path);
  }
  return plan;
}

export function refuseUnsafe(paths: readonly string[], why: (path: string) => string | undefined): void {
  const causes = paths.filter(why).map((path) => `${path}: ${why(path)}`);
  if (causes.length === 0) return;
  throw new Failure("unsafe_path", `the snapshot has ${counted(causes.length, "unsafe path")}; nothing was changed`, {
    causes,
    hint: "ask whoever sent it for the work by another way",
  });
}

function fastForwardChanges({ head, target }: Trees): Map<string, Wanted> {
  const wanted = new Map<string, Wanted>();
  for (const { path, mode } of head.values()) {
    if (!target.has(path) && mode !== git.SUBMODULE_MODE) wanted.set(path, { kind: "deleted" });
  }
  for (const entry of target.values()) {
    const before = head.get(entry.path);
    if (entry.mode === git.SUBMODULE_MODE || (before?.id === entry.id && before.mode === entry.mode)) continue;
    const executable = before?.mode === entry.mode ? undefined : entry.mode === git.EXECUTABLE_MODE;
    wanted.set(entry.path, { kind: "committed", entry, executable });
  }
  return wanted;
}

/** The snapshot's changes, on the commit that the branch will stand at. */
function snapshotChanges(
  { store, world }: Workspace,
  scratch: git.Scratch,
  trees: Trees,
  options: PlanOptions,
): Change[] {
  const { snapshot, isNamed, paths } = options;
  const { head, commit, target } = trees;
  const hasMoved = snapshot.head !== commit && hasCommit(scratch, snapshot.head);
  const moves = hasMoved ? diffCommits(scratch, snapshot.head, commit) : undefined;
  const committed = committedSince(scratch, snapshot.head, commit);
  const then = hasMoved ? git.readEntries(scratch, snapshot.head) : head;
  // A named file that had no uncommitted change lay as the snapshot's commit has it.
  const unchanged = paths.filter((path) => !snapshot.files.some((file) => file.path === path));
  const asCommitted = unchanged.flatMap((path): Change[] => {
    const entry = then.get(path);
    return entry && entry.mode !== git.SUBMODULE_MODE ? [[path, { kind: "committed", entry }]] : [];
  });

  const changes = snapshot.files.filter(isKept).flatMap((file): Change[] => {
    const { object, base, mode = 0 } = file;
    const path = (object !== undefined && moves?.get(file.path)?.renamedTo) || file.path;
    const [bytes, ours] = [object === undefined ? undefined : readObject(store, object), target.get(path)];
    if (object !== undefined && !bytes) return [[path, { kind: "conflict", why: "its snapshot has just expired" }]];
    const isOnBase = (ours?.id ?? DELETED) === base;
    const isThis = (id: string): boolean =>
      bytes ? git.isBlob(bytes, id) || git.isBlob(git.withPlainLineEnds(bytes), id) : id === DELETED;
    const isCommitted = [...(isOnBase ? [] : [ours?.id ?? DELETED]), ...(committed.get(file.path) ?? [])].some(isThis);
    // A change that was committed, and then undone or taken further, is not missing. It comes back only by name.
    const isAsked = paths.includes(file.path);
    if (isCommitted && !isAsked && !(isOnBase && isNamed)) return [];
    const result = isOnBase || isCommitted ? bytes : merged(store, fetchingGit(scratch, world.env), file, bytes, ours);
    if (typeof result === "string" && !isAsked) return [[path, { kind: "conflict", why: result }]];
    if (!bytes) return [[path, { kind: "deleted" }]];

    const [isExecutable, before] = [(mode & 0o100) !== 0, then.get(file.path)];
    const executable =
      ours && before && isExecutable === (before.mode === git.EXECUTABLE_MODE) ? undefined : isExecutable;
    const isUnmerged = typeof result === "string";
    return [[path, { kind: "kept", file, bytes: isUnmerged ? bytes : (result ?? bytes), executable, isUnmerged }]];
  });
  return [...asCommitted, ...changes];
}

/** The merged bytes, or why there are none. */
function merged(
  store: Store,
  scratch: git.Scratch,
  file: SnapshotFile,
  bytes?: Buffer,
  ours?: TreeEntry,
): Buffer | string {
  if (!ours) return "the commit that is checked out does not have it";
  const conflict = "it conflicts with what was committed since";
  if (!bytes || bytes.includes(0) || file.isLink || file.base === DELETED || !ours.mode.startsWith("100"))
    return conflict;
  const [base, current] = [file.base, ours.id].map((id) => readObject(store, id) ?? readObjects(scratch, [id]).get(id));
  if (!base || !current) return "git no longer has the version that it was changed from, so it cannot be merged";
  return git.mergeText(scratch, base, current, bytes) ?? conflict;
}

/** What comes from a commit or another machine is converted as by a checkout. This machine's bytes stay as they were. */
function stage(
  scratch: git.Scratch,
  wanted: Map<string, Wanted>,
  commit: string,
  isReceived: boolean,
): Map<string, string> {
  const staged = new Map<string, string>();
  const entries: TreeEntry[] = [];
  const received: TreeEntry[] = [];
  for (const [path, want] of wanted) {
    if (want.kind === "committed") entries.push(want.entry);
    if (want.kind !== "kept") continue;
    const { file, bytes } = want;
    const draft = join(scratch.folder, String(staged.size));
    staged.set(path, draft);
    if (file.isLink && !isReceived) fs.symlinkSync(bytes, draft);
    else fs.writeFileSync(draft, bytes, { flag: "wx" });
    if (isReceived) received.push({ path, id: draft, mode: file.isLink ? git.LINK_MODE : "100644" });
    else if (!file.isLink) fs.chmodSync(draft, (file.mode ?? 0o644) & 0o777);
  }
  entries.push(...git.writeBlobs(scratch, received));
  if (entries.length > 0) git.checkOutTo(scratch, join(scratch.folder, "files"), commit, entries);
  for (const { path } of entries) staged.set(path, join(scratch.folder, "files", path));
  return staged;
}

/** The step that makes a path as wanted; nothing when it already is; or why that would lose something. */
function judgeFile(
  { checkout }: Workspace,
  path: string,
  wanted: Map<string, Wanted>,
  staged: string | undefined,
  { head, target }: Trees,
  isHeld: (object: string) => boolean,
): FileStep | string | undefined {
  const { root, git: project } = checkout;
  const want = wanted.get(path);
  if (want?.kind === "conflict") return want.why;
  const isDeleted = (other: string): boolean => wanted.get(other)?.kind === "deleted";
  const { stats, obstacle } = lookAt(root, path);
  const seen = stats?.isDirectory() ? undefined : stats;
  if (staged === undefined && !seen) return undefined;
  if (obstacle !== undefined && !isDeleted(obstacle)) return `${obstacle} is a link, a file or another repository`;
  if (stats?.isDirectory() && !filesUnder(root, path).every(isDeleted)) return "a folder with other files is there";
  if (seen && !seen.isFile() && !seen.isSymbolicLink()) return "it is not a plain file";

  const bytes = seen && seen.size <= MAX_TOTAL_BYTES ? contentOf(join(root, path), seen) : undefined;
  if (staged !== undefined && want && want.kind !== "deleted") {
    const fresh = fs.lstatSync(staged);
    const was = seen?.isFile() ? (seen.mode & 0o100) !== 0 : undefined;
    const committedMode = (want.kind === "committed" ? want.entry : target.get(path))?.mode;
    const executable = want.executable ?? was ?? committedMode === git.EXECUTABLE_MODE;
    if (fresh.isFile()) fs.chmodSync(staged, withExecutable(fresh.mode, executable));
    const isSame =
      seen?.isFile() === fresh.isFile() && seen.size === fresh.size && bytes?.equals(contentOf(staged, fresh));
    if (isSame) return !fresh.isFile() || !HAS_FILE_MODES || executable === was ? undefined : { path, staged, seen };
  }
  // Not git's own test, which cleans the file first: a filter may drop bytes, such as a notebook's outputs.
  const isAsCommitted = (entry: TreeEntry): boolean => {
    if (!bytes) return git.isLargeBlob(project, entry, seen?.size);
    if (git.isBlob(bytes, entry.id) || !seen?.isFile()) return git.isBlob(bytes, entry.id);
    return hashFiles(project, [path]).get(path) === entry.id || git.isCheckedOut(project, bytes, entry);
  };
  const known = [...new Set([head, target])].flatMap((tree) => tree.get(path) ?? []);
  const isSafe = !seen || (bytes && isHeld(blobId(bytes, project.objectFormat))) || known.some(isAsCommitted);
  return isSafe ? { path, staged, seen } : "it has a local change that the snapshot lacks";
}

function contentOf(file: string, stats: fs.Stats): Buffer {
  return stats.isSymbolicLink() ? fs.readlinkSync(file, "buffer") : fs.readFileSync(file);
}

function withExecutable(mode: number, executable: boolean): number {
  if (executable === ((mode & 0o100) !== 0)) return mode & 0o777;
  return executable ? (mode & 0o777) | ((mode & 0o444) >> 2) : mode & 0o666;
}

function filesUnder(root: string, folder: string): string[] {
  const entries = fs.readdirSync(join(root, folder), { withFileTypes: true });
  return entries.flatMap((each) =>
    each.isDirectory() ? filesUnder(root, `${folder}/${each.name}`) : `${folder}/${each.name}`,
  );
}

// Works out a restore, and writes each new file in a scratch folder. The worktree is only read.
import * as fs from "node:fs";
import { join } from "node:path";
import { Failure } from "../../base/failure";
import { counted } from "../../base/text";
import { DELETED } from "../../base/tree-state";
import { outsideConeTest } from "../../git/checkout";
import { versionsSince } from "../../git/commits";
import { fetchingGit } from "../../git/run";
import {
  checkOutTo,
  EXECUTABLE_MODE,
  isCheckedOut,
  LINK_MODE,
  mergeText,
  SUBMODULE_MODE,
  withPlainLineEnds,
  type Scratch,
} from "../../git/scratch";
import { hasCommit } from "../../git/snapshot-commits";
import { blobId, diffCommits, isBlob, readEntries, readObjects, type TreeEntry } from "../../git/trees";
import { readObject } from "../../store/objects";
import type { Workspace } from "../../store/workspace";
import { HAS_FILE_MODES } from "../../system/process";
import { isKept, MAX_TOTAL_BYTES, pathOf, type Snapshot, type SnapshotFile } from "../snapshot";
import { clashing, folded, lookAt, whyUnsafe } from "./paths";

export interface RestoreRequest extends Workspace {
  id: string;
  snapshot: Snapshot;
  /** The snapshot's, under its present name. */
  branch: string;
  isNamed: boolean;
  /** The files or folders that the user named, if any. The snapshot has been cut down to them. */
  paths: readonly string[];
  /** Each `OBJECT PATH` of the thread's snapshots. A local change that is one of them is no loss. */
  held: ReadonlySet<string>;
  /** Local changes that the thread has since taken back elsewhere. They go back to what is committed. */
  superseded: readonly string[];
  dryRun: boolean;
}

/** What a path is to hold: a commit's `entry`, or `bytes` for a snapshot's `file`. With neither it is to be deleted. */
export interface FileStep {
  path: string;
  entry?: TreeEntry;
  file?: SnapshotFile;
  bytes?: Buffer;
  /** Given only where the change sets or clears the executable bit. */
  executable?: boolean;
  conflict?: string;
  warning?: string;
  /** The new file, in the scratch folder. */
  staged?: string;
  /** What was at the path when it was judged. */
  seen?: fs.Stats;
}

interface Planning extends RestoreRequest {
  scratch: Scratch;
  /** Where the branch will stand. */
  commit: string;
  /** The files of HEAD, and those of `commit`. */
  head: Map<string, TreeEntry>;
  target: Map<string, TreeEntry>;
}

/** The steps that change something, and those that a sparse checkout keeps off the disk. */
export function planRestore(
  request: RestoreRequest,
  scratch: Scratch,
  commit: string,
): Record<"steps" | "outsideCone", FileStep[]> {
  const { checkout, store } = request;
  const head = readEntries(scratch, checkout.head);
  const target = commit === checkout.head ? head : readEntries(scratch, commit);
  const planning = { ...request, scratch, commit, head, target };
  const reverted = request.superseded.map((path) => ({ path, entry: target.get(path) }));
  const [moved, own] = [fastForwardSteps(planning), snapshotSteps(planning)];
  const isOutside = request.paths.length > 0 ? undefined : outsideConeTest(checkout);
  const all: FileStep[] = [...reverted, ...moved.values(), ...own];
  const wanted = new Map(all.filter(({ path }) => !isOutside?.(path)).map((step) => [step.path, step]));

  const spell = fs.existsSync(join(checkout.root, ".GIT")) ? folded : String;
  const written = [...wanted.values()].filter((step) => !isDeletion(step)).map(pathOf);
  // Two files may have been renamed to one.
  const twice = own.filter((step) => (wanted.get(step.path) ?? step) !== step).map(pathOf);
  const clashes = new Set([...clashing(written, spell), ...twice]);
  const causes = all.flatMap(({ path, file }) => {
    const why = clashes.has(path) ? "it clashes with another path" : whyUnsafe(path, checkout, file && store.local);
    return why === undefined ? [] : `${path}: ${why}`;
  });
  if (causes.length > 0) {
    const message = `the snapshot has ${counted(causes.length, "unsafe path")}; nothing was changed`;
    throw new Failure("unsafe_path", message, { causes, hint: "ask whoever sent it for the work by another way" });
  }
  // Where case is ignored, deleting the old spelling would delete the new file.
  const spellings = new Set(written.map(spell));
  for (const [path, step] of wanted) if (isDeletion(step) && spellings.has(spell(path))) wanted.delete(path);

  stage(planning, [...wanted.values()]);
  const index = readEntries(checkout.git);
  const steps = [...wanted.values()].flatMap((step) => {
    const { path, staged } = step;
    const judged = step.conflict ? step : judge(planning, step, (other) => isDeletion(wanted.get(other)));
    const inIndex = index.get(path)?.id;
    const isStaged = ![head, target].some((tree) => tree.get(path)?.id === inIndex) && !isHeld(planning, path, inIndex);
    // A fast-forward rewrites the index's entry, and `git rm` is a change that leaves no file to show it.
    const losesStaged = isStaged && (moved.has(path) || (judged && staged && !inIndex));
    return losesStaged ? { path, conflict: judged?.conflict ?? "it has a staged change" } : (judged ?? []);
  });
  return { steps, outsideCone: all.filter(({ path }) => isOutside?.(path)) };
}

function isDeletion(step: FileStep | undefined): boolean {
  return step !== undefined && !(step.entry ?? step.bytes ?? step.conflict);
}

function isHeld({ held, store }: Planning, path: string, object = ""): boolean {
  return held.has(`${object} ${path}`) && readObject(store, object) !== undefined;
}

function fastForwardSteps({ head, target }: Planning): Map<string, FileStep> {
  const steps = new Map<string, FileStep>();
  for (const [path, { mode }] of head === target ? [] : new Map([...head, ...target])) {
    const [before, entry] = [head.get(path), target.get(path)];
    const executable = before?.mode === entry?.mode ? undefined : mode === EXECUTABLE_MODE;
    const isChanged = before?.id !== entry?.id || executable !== undefined;
    if (isChanged && mode !== SUBMODULE_MODE) steps.set(path, { path, entry, executable });
  }
  return steps;
}

/** The snapshot's changes, on the commit that the branch will stand at. */
function snapshotSteps(planning: Planning): FileStep[] {
  const { store, scratch, snapshot, isNamed, paths, head, commit, target } = planning;
  const hasMoved = snapshot.head !== commit && hasCommit(scratch, snapshot.head);
  const moves = hasMoved ? diffCommits(scratch, snapshot.head, commit) : undefined;
  const committed = versionsSince(scratch, snapshot.head, commit);
  const then = hasMoved ? readEntries(scratch, snapshot.head) : head;
  // A named file that had no uncommitted change lay as the snapshot's commit has it.
  const unchanged = paths.flatMap((path) =>
    snapshot.files.some((file) => file.path === path) ? [] : (then.get(path) ?? []),
  );
  const asCommitted = unchanged
    .filter(({ mode }) => mode !== SUBMODULE_MODE)
    .map((entry) => ({ path: entry.path, entry }));

  const changes = snapshot.files.filter(isKept).flatMap((file): FileStep | [] => {
    const { object, base, mode = 0 } = file;
    const path = (object && moves?.get(file.path)?.renamedTo) ?? file.path;
    const [bytes, ours] = [object ? readObject(store, object) : undefined, target.get(path)];
    if (object && !bytes) throw damagedSnapshot(planning.id, file.path);
    const isOnBase = (ours?.id ?? DELETED) === base;
    const isThis = (id: string): boolean =>
      bytes ? isBlob(bytes, id) || isBlob(withPlainLineEnds(bytes), id) : id === DELETED;
    const isCommitted = (!isOnBase && isThis(ours?.id ?? DELETED)) || committed.get(file.path)?.some(isThis);
    // A change that was committed, and then undone or taken further, is not missing. It comes back only by name.
    const isAsked = paths.includes(file.path);
    if (isCommitted && !isAsked && !(isOnBase && isNamed)) return [];
    const [isExecutable, before] = [(mode & 0o100) !== 0, then.get(file.path)];
    const hasSameMode = ours && before && isExecutable === (before.mode === EXECUTABLE_MODE);
    const step = { path, file, bytes, executable: hasSameMode ? undefined : isExecutable };
    if (isOnBase || isCommitted) return step;
    const merged = ours ? merge(planning, file, bytes, ours) : "the commit that is checked out does not have it";
    if (typeof merged !== "string") return { ...step, bytes: merged };
    if (!isAsked) return { path, file, conflict: merged };
    return { ...step, warning: `${path} comes back as it lay, without what was committed since` };
  });
  return [...asCommitted, ...changes];
}

export function damagedSnapshot(id: string, ...causes: string[]): Failure {
  const hint = "`majordomus doctor --fix` drops what is damaged, so that the rest can be restored";
  return new Failure("bad_snapshot", `snapshot ${id} is damaged, or of a later release; nothing was changed`, {
    causes,
    hint,
  });
}

/** The merged bytes, or why there are none. */
function merge(
  { store, scratch, world }: Planning,
  file: SnapshotFile,
  bytes: Buffer | undefined,
  ours: TreeEntry,
): Buffer | string {
  const conflict = "it conflicts with what was committed since";
  if (!bytes || bytes.includes(0) || file.isLink || file.base === DELETED || !ours.mode.startsWith("100"))
    return conflict;
  const fetching = fetchingGit(scratch, world.env);
  const [base, current] = [file.base, ours.id].map(
    (id) => readObject(store, id) ?? readObjects(fetching, [id]).get(id),
  );
  if (!base || !current) return "git no longer has the version that it was changed from, so it cannot be merged";
  return mergeText(scratch, base, current, bytes) ?? conflict;
}

/** What comes from a commit or another machine is converted as by a checkout. This machine's bytes stay as they were. */
function stage({ scratch, world, commit, snapshot: { isReceived } }: Planning, steps: readonly FileStep[]): void {
  const folder = join(scratch.folder, "files");
  const received: TreeEntry[] = [];
  for (const [index, step] of steps.entries()) {
    const { path, entry, bytes, file: { isLink, mode = 0o644 } = {} } = step;
    const draft = join(scratch.folder, String(index));
    if (entry ?? bytes) step.staged = entry || isReceived ? join(folder, path) : draft;
    if (!bytes) continue;
    if (isLink && !isReceived) fs.symlinkSync(bytes, draft);
    else fs.writeFileSync(draft, bytes, { flag: "wx" });
    if (isReceived) received.push({ path, id: draft, mode: isLink ? LINK_MODE : "100644" });
    else if (!isLink) fs.chmodSync(draft, mode & 0o777);
  }
  const entries = steps.flatMap(({ entry }) => entry ?? []);
  if (entries[0] ?? received[0]) checkOutTo(fetchingGit(scratch, world.env), folder, commit, entries, received);
}

/** Holds a step against the worktree: undefined when the path is as wanted already, and a conflict if it would lose something. */
function judge(planning: Planning, step: FileStep, isDeleted: (path: string) => boolean): FileStep | undefined {
  const { checkout, head, target } = planning;
  const { root, git } = checkout;
  const { path, staged, entry = target.get(path) } = step;
  const { stats, obstacle } = lookAt(root, path);
  const seen = stats?.isDirectory() ? undefined : stats;
  if (staged === undefined && !seen) return undefined;
  if (obstacle && !isDeleted(obstacle))
    return { path, conflict: `${obstacle} is a link, a file or another repository` };
  if (stats?.isDirectory() && !filesUnder(root, path).every(isDeleted))
    return { path, conflict: "a folder with other files is there" };
  if (seen && !seen.isFile() && !seen.isSymbolicLink()) return { path, conflict: "it is not a plain file" };

  const bytes = seen && seen.size <= MAX_TOTAL_BYTES ? contentOf(join(root, path), seen) : undefined;
  if (staged !== undefined) {
    const fresh = fs.lstatSync(staged);
    const was = seen?.isFile() ? (seen.mode & 0o100) !== 0 : undefined;
    const executable = step.executable ?? was ?? entry?.mode === EXECUTABLE_MODE;
    if (fresh.isFile() && executable !== ((fresh.mode & 0o100) !== 0))
      fs.chmodSync(staged, executable ? fresh.mode | ((fresh.mode & 0o444) >> 2) : fresh.mode & 0o666);
    const isSame =
      seen?.isFile() === fresh.isFile() && seen.size === fresh.size && bytes?.equals(contentOf(staged, fresh));
    if (isSame) return !fresh.isFile() || !HAS_FILE_MODES || executable === was ? undefined : { ...step, seen };
  }
  const committed = [...new Set([head, target])].flatMap((tree) => tree.get(path) ?? []);
  const isSafe =
    !seen ||
    (bytes && isHeld(planning, path, blobId(bytes, git.objectFormat))) ||
    committed.some((each) => isCheckedOut(git, each, seen, bytes));
  return isSafe ? { ...step, seen } : { path, conflict: "it has a local change that the snapshot lacks" };
}

function contentOf(file: string, stats: fs.Stats): Buffer {
  return stats.isSymbolicLink() ? fs.readlinkSync(file, "buffer") : fs.readFileSync(file);
}

function filesUnder(root: string, folder: string): string[] {
  return fs
    .readdirSync(join(root, folder), { withFileTypes: true })
    .flatMap((each) => (each.isDirectory() ? filesUnder(root, `${folder}/${each.name}`) : `${folder}/${each.name}`));
}

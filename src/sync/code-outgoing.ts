// A snapshot as it may leave the machine: without what must stay, in git's form, and with its unpushed commits.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../base/failure";
import { checksum } from "../base/text";
import { DELETED } from "../base/tree-state";
import type { Manifest, Parcel, ParcelFile } from "../code/parcel";
import {
  CREDENTIAL,
  isKept,
  leftOutOf,
  MAX_TOTAL_BYTES,
  pathOf,
  type LeftOut,
  type SnapshotFile,
} from "../code/snapshot";
import { readBranchTips } from "../git/branches";
import { BRANCH_PREFIX } from "../git/checkout";
import { askGit, askLines, type Git } from "../git/run";
import { addFiles, EXECUTABLE_MODE, readTree, scratchGit, withFilter } from "../git/scratch";
import { countUnpushed, hasCommit, isDropped, packObjects, unpushedObjects } from "../git/snapshot-commits";
import { ignoredAmong, readDirtyFiles } from "../git/status";
import { inEach, lookUpBlobs, readObjects } from "../git/trees";
import { leadsTo } from "../git/worktrees";
import { isCredentialName } from "../secrets/credential-names";
import { readObject } from "../store/objects";
import { vaultDrafts } from "../store/vault";
import { ensureFolder } from "../store/write-files";
import { discard, newDraftPath } from "../system/files";
import type { StepSnapshot } from "../work/notes";
import type { Work } from "../work/read";
import { replacedVersions, type HadFile } from "./versions";

interface OutgoingCode {
  /** The files that stay here. */
  withheld: LeftOut[];
  /** The rest is absent when the remote has just this code already. */
  parcel?: Parcel;
  commits?: number;
  /** All that the parcel holds, for the check for secrets, each with the name that a hit gives it. */
  texts?: [string, Buffer | string][];
}

/** A deleted file has no bytes. */
type OutgoingFile = SnapshotFile & { bytes?: Buffer };

/** How the board's page, an export and the output of our readers begin. Each repeats notes or conversations. */
const OUR_OUTPUT = [
  /^<!doctype html>\s*<!-- majordomus board -->/i,
  /^\{\s*"format":\s*"majordomus-export"/,
  /^(?:\{\s*"briefing":\s*")?(?:Thread \w+ is now yours\.|Majordomus(?: handover)?: )/,
  /^\{\s*(?:"default_branch":[^,]*,\s*"threads"|"thread":[^,]*,\s*"objective"|"hits":\s*\[\s*\{\s*"id")/,
  /^ {2}BRANCH +WORKTREE /,
  /^(?:Name|Objective): .*\n\n(?:turn \d|[0-9a-f]{16}) /,
];

function isOurOutput(bytes: Buffer): boolean {
  const start = new TextDecoder().decode(bytes.subarray(0, 400));
  return OUR_OUTPUT.some((form) => form.test(start));
}

/** Or why none of it may leave. `there` is what the remote has under the same step. */
export function prepareCode(work: Work, code: StepSnapshot, there?: Manifest): OutgoingCode | string {
  const { store, checkout } = work;
  const { step, snapshot } = code;
  const { head } = snapshot;
  // A commit may have been amended or reset just to take something out of it.
  if (!hasCommit(checkout.git, head) || isDropped(checkout.git, head))
    return "it rests on a commit that no branch has any more; write a new note";
  const bytesOf = ({ object }: SnapshotFile): Buffer | undefined => (object ? readObject(store, object) : undefined);
  const all = snapshot.files.filter(isKept).map((file) => ({ ...file, bytes: bytesOf(file) }));
  if (all.some(({ object, bytes }) => object && !bytes)) return "its snapshot is damaged; see `majordomus doctor`";

  const root = step.worktree !== undefined && leadsTo(step.worktree, store.commonDir) ? step.worktree : store.root;
  const inWorktree = { ...checkout.git, cwd: root };
  const ignored = new Set(ignoredAmong(inWorktree, all.filter(({ base }) => base === DELETED).map(pathOf)));
  const discarded = discardedSince(inWorktree, code);
  const whyWithheld = ({ path, base, bytes }: OutgoingFile): string | undefined => {
    if (base === DELETED && isCredentialName(path)) return CREDENTIAL;
    if (bytes && isOurOutput(bytes)) return "Majordomus wrote it";
    if (ignored.has(path)) return "git ignores it";
    if (!discarded.has(path)) return undefined;
    return existsSync(join(root, path)) ? "its change has been undone since" : "it has been deleted since";
  };
  const withheld = leftOutOf({ head, files: all.map((file) => ({ ...file, leftOut: whyWithheld(file) })) });
  const source = checksum(JSON.stringify([step.snapshot, withheld]));
  if (there?.source === source) return { withheld };

  const unpushed = unpushedObjects(checkout.git, head);
  const objects = readObjects(checkout.git, [...unpushed.keys()], MAX_TOTAL_BYTES);
  const pack = unpushed.size > 0 && objects.isWhole ? packObjects(checkout.git, unpushed.keys()) : undefined;
  if (!objects.isWhole || (pack?.length ?? 0) > MAX_TOTAL_BYTES)
    return "its unpushed commits are larger than 64 MiB; `git push` them first";
  const committed = Array.from(objects, ([id, bytes]): [string, Buffer] => {
    return [unpushed.get(id) ? `${unpushed.get(id)} in an unpushed commit` : `unpushed ${id.slice(0, 12)}`, bytes];
  });
  const ours = committed.find(([, bytes]) => isOurOutput(bytes));
  if (ours) return `Majordomus wrote ${ours[0]}; take it out of the commits, or \`git push\` them`;

  const allowed = all.filter((file) => whyWithheld(file) === undefined);
  const { files, filtered } = inGitsForm(work, head, allowed);
  // What was thrown away, or never was part of the work, is not missing at the other end.
  const leftOut = [...filtered, ...withheld.filter(({ why }) => why === CREDENTIAL), ...leftOutOf(snapshot)];
  const manifest: Manifest = {
    version: 1,
    head,
    branch: step.branch,
    files: files.map(parcelFileOf),
    left_out: leftOut,
    left_out_total: leftOut.length + (snapshot.unlisted?.count ?? 0),
    source,
    taken_at: Math.floor(step.order),
    replaces: replacedVersions(store, code, files, (earlier) => setAside(inWorktree, head, earlier)),
  };
  return {
    withheld: [...withheld, ...filtered],
    parcel: { manifest, contents: files.map(({ bytes }) => bytes), pack },
    commits: countUnpushed(checkout.git, [head]),
    texts: [
      ["its list of files", [step.branch, ...[...files, ...leftOut].map(pathOf)].join("\n")],
      ...files.map(({ path, bytes = "" }): [string, Buffer | string] => [path, bytes]),
      ...committed,
    ],
  };
}

function parcelFileOf({ path, base, mode = 0, isLink, bytes }: OutgoingFile): ParcelFile {
  if (!bytes) return { path, kind: "deleted", base, mode, size: 0, checksum: checksum("") };
  return { path, kind: isLink ? "link" : "file", base, mode, size: bytes.length, checksum: checksum(bytes) };
}

/** The paths whose changes the user has thrown away since. One that was stashed or committed is not thrown away. */
function discardedSince(git: Git, { step, snapshot }: StepSnapshot): Set<string> {
  const dirty = readDirtyFiles(git);
  if (dirty instanceof Failure) throw dirty;
  const gone = snapshot.files.filter(
    ({ path, object }) => object !== undefined && (!dirty.has(path) || dirty.get(path)?.goneFrom !== undefined),
  );
  if (gone.length === 0) return new Set();

  const tips = readBranchTips(git).local;
  const head = askGit(git, ["rev-parse", "--verify", "--quiet", "HEAD"])?.trim() ?? "";
  // Of the commits, only the tip of the work's own branch counts as made since the snapshot.
  const commits = [head, ...tips.values()].map((id): Dated => [id, id === tips.get(step.branch) ? Infinity : 0]);
  const had = gone.map((file) => ({ ...file, since: step.at - 1000 }));
  const kept = new Set(keptInGit(git, commits, had));
  return new Set(had.filter((file) => !kept.has(file)).map(pathOf));
}

/** The earlier versions that the work on `head` lacks only because they were stashed, left on a branch, or are ignored. */
function setAside(git: Git, head: string, files: readonly HadFile[]): HadFile[] {
  if (files.length === 0) return [];
  const tips = askLines(git, ["for-each-ref", "--format=%(objectname)", `--no-merged=${head}`, BRANCH_PREFIX]);
  const commits = tips.map((id): Dated => [id, 0]);
  const ignored = new Set(ignoredAmong(git, files.map(pathOf)));
  return [...keptInGit(git, commits, files), ...files.filter(({ path }) => ignored.has(path))];
}

/** A commit, and when it was made. */
type Dated = [id: string, at: number];

/** The versions that one of these commits, or a stash, holds. */
function keptInGit(git: Git, commits: readonly Dated[], files: readonly HadFile[]): HadFile[] {
  const stashes = askLines(git, ["log", "--walk-reflogs", "--format=%ct %H %P", "refs/stash", "--"]).flatMap((line) => {
    // A stash has its untracked files in a third parent.
    const [seconds, tracked = "", , , untracked = ""] = line.split(" ");
    return [tracked, untracked].map((id): Dated => [id, Number(seconds) * 1000]);
  });
  const holders = new Map([...commits, ...stashes]);
  holders.delete("");
  const blobOf = lookUpBlobs(git, inEach([...holders.keys()], files.map(pathOf)));
  return files.filter(({ path, base, version, since }) =>
    [...holders].some(([commit, at]) => {
      const blob = blobOf(commit, path);
      // It may have been edited further before it was committed or stashed.
      return blob === version || (at >= since && blob !== base && blob !== DELETED);
    }),
  );
}

/** The files as `git add` would store them, in a worktree of their own. Those with a filter are left out. */
function inGitsForm(
  { checkout, store }: Work,
  head: string,
  all: readonly OutgoingFile[],
): { files: OutgoingFile[]; filtered: LeftOut[] } {
  const folder = newDraftPath(vaultDrafts(store));
  const root = join(folder, "files");
  try {
    ensureFolder(store, root);
    const scratch = scratchGit(checkout, folder);
    const git = { ...scratch, cwd: root, env: { ...scratch.env, GIT_DIR: checkout.gitDir, GIT_WORK_TREE: root } };
    readTree(git, head);
    // Any of three may name the filter: this worktree, the snapshot's commit, and the snapshot's own files.
    const present = all.filter(({ bytes }) => bytes).map(pathOf);
    const named = [...withFilter(checkout.git, present), ...withFilter(git, present)];
    const plain = all.filter(({ bytes, isLink }) => bytes && !isLink);
    for (const { path, mode = 0, bytes = "" } of plain) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), bytes, { mode: mode | 0o600 });
    }
    const filtered = new Set([...named, ...withFilter(git, present)]);
    const paths = plain.map(pathOf).filter((path) => !filtered.has(path));
    const added = addFiles(git, paths);
    const ids = paths.flatMap((path) => added.get(path)?.id ?? []);
    const blobs = readObjects(git, ids);
    const converted = (file: OutgoingFile): OutgoingFile => {
      const { id = "", mode } = (plain.includes(file) && added.get(file.path)) || {};
      return { ...file, bytes: blobs.get(id) ?? file.bytes, mode: mode === EXECUTABLE_MODE ? 0o755 : 0o644 };
    };
    return {
      files: all.filter(({ path }) => !filtered.has(path)).map(converted),
      filtered: Array.from(filtered, (path) => ({ path, why: "it has a filter, which may be what encrypts it" })),
    };
  } finally {
    discard(folder);
  }
}

// A snapshot as it may leave the machine: without what must stay, in git's form, and with its unpushed commits.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../base/failure";
import { checksum } from "../base/text";
import { DELETED } from "../base/tree-state";
import { parcelOf, withoutFiles, type Parcel, type ParcelFile } from "../code/parcel";
import { CREDENTIAL, MAX_TOTAL_BYTES, type LeftOut, type SnapshotFile } from "../code/snapshot";
import { readBranchTips } from "../git/branches";
import { askGit, splitLines, type Git } from "../git/run";
import { addFiles, EXECUTABLE_MODE, readTree, scratchGit, withFilter } from "../git/scratch";
import { countUnpushed, hasCommit, isDropped, packObjects, unpushedObjects } from "../git/snapshot-commits";
import { ignoredAmong, readDirtyFiles } from "../git/status";
import { lookUpBlobs, readObjects } from "../git/trees";
import { leadsTo } from "../git/worktrees";
import { isCredentialName } from "../secrets/credential-names";
import { vaultDrafts } from "../store/vault";
import type { Workspace } from "../store/workspace";
import { ensureFolder } from "../store/write-files";
import { discard, newDraftPath } from "../system/files";
import type { StepSnapshot } from "../work/notes";

export interface OutgoingCode {
  parcel: Parcel;
  /** The files that stay here. */
  withheld: LeftOut[];
  commits: number;
  /** All that it holds, for the check for secrets, each with the name that a hit gives it. */
  texts: [string, Buffer][];
}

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

/** The parcel without the files that must stay here, or why none of it may leave. This is cheap beside `prepareCode`. */
export function selectFiles(
  workspace: Workspace,
  code: StepSnapshot,
): Pick<OutgoingCode, "parcel" | "withheld"> | string {
  const { store, checkout } = workspace;
  const { step, snapshot } = code;
  const whole = parcelOf(store, snapshot, step.branch);
  if (!whole) return "its snapshot is damaged; see `majordomus doctor`";
  const { head } = snapshot;
  if (!hasCommit(checkout.git, head)) return "git no longer has the commit that it rests on";
  // A commit may have been amended or reset just to take something out of it.
  if (isDropped(checkout.git, head)) return "it rests on a commit that no branch has any more; write a new note";

  const root = step.worktree !== undefined && leadsTo(step.worktree, store.commonDir) ? step.worktree : store.root;
  const there = { ...checkout.git, cwd: root };
  const untracked = whole.manifest.files.flatMap(({ path, base }) => (base === DELETED ? path : []));
  const ignored = new Set(ignoredAmong(there, untracked));
  const discarded = discardedSince(there, code);
  const withheld = whole.manifest.files.flatMap(({ path, base }, index): LeftOut | [] => {
    if (base === DELETED && isCredentialName(path)) return { path, why: CREDENTIAL };
    if (isOurOutput(whole.contents[index] ?? Buffer.alloc(0))) return { path, why: "Majordomus wrote it" };
    if (ignored.has(path)) return { path, why: "git ignores it" };
    const why = discarded.get(path);
    return why === undefined ? [] : { path, why };
  });
  const parcel = withoutFiles(whole, withheld);
  // What was thrown away, or never was part of the work, is not missing at the other end.
  const unnamed = withheld.filter(({ why }) => why !== CREDENTIAL);
  parcel.manifest.left_out = parcel.manifest.left_out.filter((file) => !unnamed.includes(file));
  parcel.manifest.left_out_total -= unnamed.length;
  return { parcel, withheld };
}

/** The changes that the user has thrown away since, each with how. One that was stashed or committed is not thrown away. */
function discardedSince(git: Git, { step, snapshot }: StepSnapshot): Map<string, string> {
  const dirty = readDirtyFiles(git);
  if (dirty instanceof Failure) throw dirty;
  const isGone = ({ path, object }: SnapshotFile): boolean =>
    object !== undefined && (!dirty.has(path) || dirty.get(path)?.goneFrom !== undefined);
  const gone = snapshot.files.filter(isGone);
  if (gone.length === 0) return new Map();

  const tips = readBranchTips(git).local;
  // A stash has its untracked files in a third parent.
  const stashes = splitLines(askGit(git, ["log", "--walk-reflogs", "--format=%ct %H %P", "refs/stash", "--"]) ?? "")
    .map((line) => line.split(" "))
    .flatMap(([time, tracked, , , untracked]) =>
      [tracked, untracked].map((commit) => ({ commit, time: Number(time) })),
    );
  const head = askGit(git, ["rev-parse", "--verify", "--quiet", "HEAD"])?.trim();
  const later = [
    tips.get(step.branch),
    ...stashes.flatMap(({ commit, time }) => (time * 1000 >= step.at - 1000 ? commit : [])),
  ];
  const commits = [...new Set([head, ...tips.values(), ...stashes.map(({ commit }) => commit)])].flatMap(
    (commit) => commit ?? [],
  );
  const blobOf = lookUpBlobs(
    git,
    commits.flatMap((commit) => gone.map(({ path }) => ({ commit, path }))),
  );
  const isKeptInGit = ({ path, base, version }: SnapshotFile): boolean =>
    commits.some((commit) => {
      const blob = blobOf(commit, path);
      // It may have been edited further before it was committed or stashed.
      return blob === version || (later.includes(commit) && blob !== base && blob !== DELETED);
    });
  const howGone = (path: string): string =>
    existsSync(join(git.cwd, path)) ? "its change has been undone since" : "it has been deleted since";
  return new Map(gone.flatMap((file) => (isKeptInGit(file) ? [] : [[file.path, howGone(file.path)]])));
}

/** Or why it cannot be sent. The bytes in `texts` are the bytes that are sent. */
export function prepareCode(
  workspace: Workspace,
  selected: Pick<OutgoingCode, "parcel" | "withheld">,
): OutgoingCode | string {
  const { store, checkout } = workspace;
  const { head, branch, left_out: leftOut } = selected.parcel.manifest;
  const unpushed = unpushedObjects(checkout.git, head);
  const ids = [...unpushed.keys()];
  const objects = readObjects(checkout.git, ids, MAX_TOTAL_BYTES);
  const pack = ids.length > 0 && objects.isWhole ? packObjects(checkout.git, ids) : undefined;
  if (!objects.isWhole || (pack?.length ?? 0) > MAX_TOTAL_BYTES)
    return "its unpushed commits are larger than 64 MiB; `git push` them first";
  const committed = Array.from(objects, ([id, bytes]): [string, Buffer] => {
    return [unpushed.get(id) ? `${unpushed.get(id)} in an unpushed commit` : `unpushed ${id.slice(0, 12)}`, bytes];
  });
  const ours = committed.find(([, bytes]) => isOurOutput(bytes));
  if (ours) return `Majordomus wrote ${ours[0]}; take it out of the commits, or \`git push\` them`;

  const folder = newDraftPath(vaultDrafts(store));
  try {
    ensureFolder(store, folder);
    const parcel = inGitsForm(workspace, folder, { ...selected.parcel, pack });
    const { files, left_out: allLeftOut } = parcel.manifest;
    const names = [branch, ...[...files, ...allLeftOut].map(({ path }) => path)];
    return {
      parcel,
      withheld: [...selected.withheld, ...allLeftOut.filter((file) => !leftOut.includes(file))],
      commits: countUnpushed(checkout.git, [head]),
      texts: [
        ["its list of files", Buffer.from(names.join("\n"))],
        ...parcel.contents.map((bytes, index): [string, Buffer] => [files[index]?.path ?? "", bytes]),
        ...committed,
      ],
    };
  } finally {
    discard(folder);
  }
}

/** The files as `git add` would store them, in a worktree of their own. Those with a filter are left out. */
function inGitsForm({ checkout }: Workspace, folder: string, whole: Parcel): Parcel {
  const [scratch, root] = [scratchGit(checkout, folder), join(folder, "files")];
  const git = { ...scratch, cwd: root, env: { ...scratch.env, GIT_DIR: checkout.gitDir, GIT_WORK_TREE: root } };
  mkdirSync(root);
  readTree(git, whole.manifest.head);
  // Any of three may name the filter: this worktree, the snapshot's commit, and the snapshot's own files.
  const present = whole.manifest.files.flatMap(({ path, kind }) => (kind === "deleted" ? [] : path));
  const named = [...withFilter(checkout.git, present), ...withFilter(git, present)];
  for (const [index, { path, kind, mode }] of whole.manifest.files.entries()) {
    if (kind !== "file") continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), whole.contents[index] ?? "", { mode: mode | 0o600 });
  }
  const filtered = new Set([...named, ...withFilter(git, present)]);
  const whyFiltered = Array.from(filtered, (path) => ({ path, why: "it has a filter, which may be what encrypts it" }));
  const { manifest, contents, pack } = withoutFiles(whole, whyFiltered);
  const plain = manifest.files.flatMap(({ path, kind }) => (kind === "file" ? path : []));
  const added = addFiles(git, plain);
  const blobs = readObjects(
    git,
    plain.flatMap((path) => added.get(path)?.id ?? []),
  );
  const files = manifest.files.map(({ path, kind, base }, index): ParcelFile => {
    const entry = kind === "file" ? added.get(path) : undefined;
    const bytes = (contents[index] = blobs.get(entry?.id ?? "") ?? contents[index] ?? Buffer.alloc(0));
    const mode = entry?.mode === EXECUTABLE_MODE ? 0o755 : 0o644;
    return { path, kind, base, mode, size: bytes.length, checksum: checksum(bytes) };
  });
  return { manifest: { ...manifest, files }, contents, pack };
}

// A snapshot as it may leave the machine: in git's form, with its unpushed commits, and checked for secrets.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { checksum } from "../base/text";
import { DELETED } from "../base/tree-state";
import { parcelOf, withoutFiles, type Parcel, type ParcelFile } from "../code/parcel";
import { MAX_TOTAL_BYTES } from "../code/snapshot";
import { blobSizes } from "../git/bare";
import { readObjects } from "../git/blobs";
import { addFiles, EXECUTABLE_MODE, readTree, scratchGit, withFilter } from "../git/scratch";
import { hasCommit, packObjects, unpushedObjects } from "../git/snapshot-commits";
import { ignoredAmong } from "../git/status";
import { vaultDrafts } from "../store/vault";
import { ensureFolder } from "../store/write-files";
import { discard, newDraftPath } from "../system/files";
import type { StepSnapshot } from "../work/notes";
import { checkForSecrets, type HeldBack } from "./item";
import type { OpenRemote } from "./open-remote";

export type OutgoingCode = { content: Parcel } | { heldBack: HeldBack[] } | { why: string };

/** The bytes that were checked are the bytes that are sent. */
export async function prepareCode(
  open: OpenRemote,
  record: string,
  { step, snapshot }: StepSnapshot,
  allowSecrets: boolean,
): Promise<OutgoingCode> {
  const { store, checkout } = open;
  const whole = parcelOf(store, snapshot, step.branch);
  if (!whole) return { why: "its snapshot is damaged; see `majordomus doctor`" };
  if (!hasCommit(checkout.git, whole.manifest.head)) return { why: "git no longer has the commit that it rests on" };
  const unpushed = unpushedObjects(checkout.git, whole.manifest.head);
  const ids = [...unpushed.keys()];
  const size = ids.length === 0 ? 0 : blobSizes(checkout.git, ids).reduce<number>((sum, one) => sum + (one ?? 0), 0);
  const pack = ids.length === 0 || size > MAX_TOTAL_BYTES ? undefined : packObjects(checkout.git, ids);
  if (ids.length > 0 && (pack?.length ?? Infinity) > MAX_TOTAL_BYTES) {
    return { why: "its unpushed commits are larger than 64 MiB; `git push` them first" };
  }

  const folder = newDraftPath(vaultDrafts(store));
  let content: Parcel;
  try {
    ensureFolder(store, folder);
    // The user may have come to ignore a file since the snapshot, just so that it stays here.
    const added = whole.manifest.files.flatMap(({ path, base }) => (base === DELETED ? path : []));
    const ignored = new Set(ignoredAmong(checkout.git, added));
    content = inGitsForm(open, folder, withoutFiles({ ...whole, pack }, ignored, "git ignores it"));
  } finally {
    discard(folder);
  }
  const { manifest, contents } = content;
  manifest.taken_at = Math.floor(step.order);
  if (allowSecrets) return { content };

  const texts: [string, Buffer][] = [
    [
      "its list of files",
      Buffer.from([manifest.branch, ...[...manifest.files, ...manifest.left_out].map(({ path }) => path)].join("\n")),
    ],
    ...contents.map((bytes, index): [string, Buffer] => [manifest.files[index]?.path ?? "", bytes]),
    ...Array.from(readObjects(checkout.git, ids), ([id, bytes]): [string, Buffer] => {
      return [unpushed.get(id) ? `${unpushed.get(id)} in an unpushed commit` : `unpushed ${id.slice(0, 12)}`, bytes];
    }),
  ];
  const heldBack: HeldBack[] = [];
  for (const [path, bytes] of texts) {
    // Without its zero bytes, UTF-16 reads as text.
    const text = bytes.includes(0) ? Buffer.from(bytes.toString("latin1").replaceAll("\0", ""), "latin1") : bytes;
    const found = await checkForSecrets({ name: record, bytes: text }, path);
    if (found) heldBack.push(found);
  }
  return heldBack.length > 0 ? { heldBack } : { content };
}

/** The files as `git add` would store them, in a worktree of their own. Those with a filter are left out. */
function inGitsForm({ checkout, store }: OpenRemote, folder: string, whole: Parcel): Parcel {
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
  for (const path of filtered) store.warn(`${path} is not sent: it has a filter, which may be what encrypts it`);

  const { manifest, contents, pack } = withoutFiles(whole, filtered, "it has a filter attribute");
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

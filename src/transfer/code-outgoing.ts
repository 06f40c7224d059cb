// A snapshot as it may leave the machine: in git's form, with its unpushed commits, and checked for secrets.
import { DELETED } from "../base/tree-state";
import { blobSizes } from "../git/bare";
import * as objects from "../git/scratch";
import type { Scratch } from "../git/scratch";
import { runGit } from "../git/run";
import { flagOf } from "../git/settings";
import { hasCommit, packObjects, unpushedObjects } from "../git/snapshot-commits";
import { checksum, MAX_TOTAL_BYTES, type SnapshotFile } from "../store/snapshot-format";
import { readWholeSnapshot, withoutFiles, type Snapshot, type SnapshotContent } from "../store/snapshots";
import { vaultDrafts } from "../store/vault";
import { discard, ensureFolder, newDraftPath } from "../store/write-files";
import type { OpenRemote } from "./open-remote";
import { checkForSecrets, type HeldBack } from "./secret-check";

export type OutgoingCode = { content: SnapshotContent } | { heldBack: HeldBack[] } | { why: string };

/** The bytes that were checked are the bytes that are sent. */
export async function prepareCode(
  open: OpenRemote,
  record: string,
  snapshot: Snapshot,
  allowSecrets: boolean,
): Promise<OutgoingCode> {
  const { store, checkout } = open;
  const whole = readWholeSnapshot(snapshot);
  if (whole?.damaged.length !== 0) return { why: "its snapshot is damaged; see `majordomus doctor`" };
  if (!hasCommit(checkout.git, whole.manifest.head)) return { why: "git no longer has the commit that it rests on" };
  const unpushed = unpushedObjects(checkout.git, whole.manifest.head);
  const ids = [...unpushed.keys()];
  const size = ids.length === 0 ? 0 : blobSizes(checkout.git, ids).reduce<number>((sum, one) => sum + (one ?? 0), 0);
  const pack = ids.length === 0 || size > MAX_TOTAL_BYTES ? undefined : packObjects(checkout.git, ids);
  if (ids.length > 0 && (pack?.length ?? Infinity) > MAX_TOTAL_BYTES) {
    return { why: "its unpushed commits are larger than 64 MiB; `git push` them first" };
  }

  const folder = newDraftPath(vaultDrafts(store));
  let content: SnapshotContent;
  try {
    ensureFolder(store, folder);
    const scratch = objects.scratchGit(checkout, folder);
    const filtered = filteredPaths(scratch, whole);
    for (const path of filtered) store.warn(`${path} is not sent: it has a filter, which may be what encrypts it`);
    content = inGitsForm(open, scratch, withoutFiles({ ...whole, pack }, filtered, "it has a filter attribute"));
  } finally {
    discard(folder);
  }
  const { manifest, contents } = content;
  manifest.taken_at = snapshot.takenAt;
  if (allowSecrets) return { content };

  const texts: [string, Buffer][] = [
    [
      "its list of files",
      Buffer.from([manifest.branch, ...[...manifest.files, ...manifest.left_out].map(({ path }) => path)].join("\n")),
    ],
    ...contents.map((bytes, index): [string, Buffer] => [manifest.files[index]?.path ?? "", bytes]),
    ...Array.from(objects.readObjects(checkout.git, ids), ([id, bytes]): [string, Buffer] => {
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

/** By this worktree's attributes, and by the snapshot's own: it may be of another branch. */
function filteredPaths(scratch: Scratch, { manifest, contents }: SnapshotContent): Set<string> {
  const present = manifest.files.flatMap(({ path, kind }) => (kind === "deleted" ? [] : path));
  const ownRules = manifest.files.flatMap(({ path, kind }, index) => {
    if (kind !== "file" || !/(?:^|\/)\.gitattributes$/.test(path)) return [];
    return { path, mode: "100644", id: runGit(scratch, ["hash-object", "-w", "--stdin"], contents[index]).trim() };
  });
  objects.fillIndex(scratch, manifest.head, ownRules);
  return new Set([
    ...objects.pathsWith(scratch, ["filter"], present),
    ...objects.pathsWith(scratch, ["filter"], present, "--cached"),
  ]);
}

/** Line ends and modes as `git add` would store them. The scratch index must hold the snapshot's commit. */
function inGitsForm(
  { settings }: OpenRemote,
  scratch: Scratch,
  { manifest, contents, pack }: SnapshotContent,
): SnapshotContent {
  const encoded = objects.pathsWith(
    scratch,
    ["working-tree-encoding", "ident"],
    manifest.files.map(({ path }) => path),
  );
  const committed = objects.readEntries(scratch);
  const converted = manifest.files.map(({ path, kind, base }, index) => {
    const bytes = contents[index] ?? Buffer.alloc(0);
    if (kind !== "file" || !(bytes.includes("\r\n") || encoded.has(path))) return bytes;
    // Git leaves CRLF alone in a file that was committed with it.
    if (base !== DELETED && objects.readObjects(scratch, [base]).get(base)?.includes("\r\n")) return bytes;
    const id = runGit(scratch, ["hash-object", "-w", "--stdin", `--path=${path}`], bytes).trim();
    return objects.readObjects(scratch, [id]).get(id) ?? bytes;
  });
  const hasModes = flagOf(settings, "core.filemode") ?? true;
  const files = manifest.files.map(({ path, kind, base, mode }, index): SnapshotFile => {
    const bytes = converted[index] ?? Buffer.alloc(0);
    const isExecutable = hasModes ? (mode & 0o100) !== 0 : committed.get(path)?.mode === objects.EXECUTABLE_MODE;
    return { path, kind, base, mode: isExecutable ? 0o755 : 0o644, size: bytes.length, checksum: checksum(bytes) };
  });
  return { manifest: { ...manifest, files }, contents: converted, pack };
}

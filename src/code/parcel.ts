// A snapshot as it travels: `manifest.json`, and the bytes of the manifest's n-th file under the name `n`.
import * as v from "valibot";
import { checksum, parseJsonObject } from "../base/text";
import { DELETED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { askGit, type Git } from "../git/run";
import { inertGit } from "../git/settings";
import { lookUpBlobs, MAX_HASHED_BYTES, mayBeConverted } from "../git/trees";
import { putObject } from "../store/objects";
import type { Store } from "../store/workspace";
import { MAX_FILES, MAX_TOTAL_BYTES, type Snapshot, type SnapshotFile } from "./snapshot";

export const MANIFEST = "manifest.json";
/** The commits that no remote had. */
const COMMITS = "commits.pack";
const MAX_MANIFEST_BYTES = 16 * 1024 * 1024;

const Count = v.pipe(v.number(), v.integer(), v.minValue(0));
const ObjectId = v.pipe(v.string(), v.check(isObjectId));

const ParcelFile = v.object({
  path: v.string(),
  /** A link's bytes are its target. */
  kind: v.picklist(["file", "link", "deleted"]),
  /** Its blob in `head`. */
  base: v.union([ObjectId, v.literal(DELETED)]),
  mode: v.pipe(Count, v.maxValue(0o777)),
  size: v.pipe(Count, v.maxValue(MAX_HASHED_BYTES)),
  checksum: v.string(),
});
const Manifest = v.object({
  version: v.literal(1),
  head: v.union([ObjectId, v.literal(NO_COMMIT)]),
  branch: v.string(),
  files: v.pipe(v.array(ParcelFile), v.maxLength(MAX_FILES)),
  /** The first few. */
  left_out: v.array(v.object({ path: v.string(), why: v.string() })),
  left_out_total: Count,
  /** It came by `sync`: its files are as git would commit them, not as they lay in a worktree. */
  received: v.optional(v.boolean()),
  /** When it was taken, by the sender's clock. */
  taken_at: v.fallback(v.pipe(Count, v.maxValue(1e14)), 0),
  /** A hash of what it was made from, by which its sender knows that it is there. */
  source: v.optional(v.string()),
  /** See `Snapshot`. */
  replaces: v.optional(v.array(v.pipe(v.string(), v.regex(/^[0-9a-f]{16}-[0-9a-f]{16}$/)))),
});

export type ParcelFile = v.InferOutput<typeof ParcelFile>;
export type Manifest = v.InferOutput<typeof Manifest>;

export interface Parcel {
  manifest: Manifest;
  /** The bytes of each of its files; none for one that is deleted or damaged. */
  contents: (Buffer | undefined)[];
  pack: Buffer | undefined;
}

/** Undefined for one that is damaged, over the limits, or of a later release. Its paths are not judged here. */
export function parseManifest(bytes: Buffer): Manifest | undefined {
  const json = bytes.length <= MAX_MANIFEST_BYTES && parseJsonObject(bytes.toString());
  const { success, output } = v.safeParse(Manifest, json, { abortEarly: true });
  return success && output.files.reduce((total, { size }) => total + size, 0) <= MAX_TOTAL_BYTES ? output : undefined;
}

/** A parcel from its parts, by their names. */
export function assemble(manifest: Manifest, read: (name: string) => Buffer | undefined): Parcel {
  const contents = manifest.files.map((file, index) => {
    const bytes = file.kind === "deleted" ? undefined : read(String(index));
    return bytes && checksum(bytes) === file.checksum ? bytes : undefined;
  });
  return { manifest, contents, pack: read(COMMITS) };
}

export function isWhole({ manifest, contents }: Parcel): boolean {
  return manifest.files.every(({ kind }, index) => kind === "deleted" || contents[index]);
}

export function partsOf({ manifest, contents, pack }: Parcel): [string, Buffer][] {
  const parts = { [MANIFEST]: Buffer.from(JSON.stringify(manifest)), [COMMITS]: pack };
  return [...Object.entries(parts), ...contents.entries()].flatMap(([name, bytes]) =>
    bytes ? [[`${name}`, bytes]] : [],
  );
}

/** Puts its files in the vault. */
export function storeParcel(store: Store, git: Git, { manifest, contents, pack }: Parcel): Snapshot {
  const { head, received, replaces } = manifest;
  const files = manifest.files.map(({ path, kind, base, mode }, index): SnapshotFile => {
    const bytes = contents[index];
    if (kind === "deleted") return { path, base, version: DELETED };
    if (!bytes) return { path, base, version: UNHASHED, leftOut: "damaged in the vault" };
    const object = putObject(store, bytes);
    const isRaw = !received && kind === "file" && mayBeConverted(bytes);
    const version = isRaw ? askGit(inertGit(git), ["hash-object", "--stdin", `--path=${path}`], bytes) : undefined;
    return { path, base, version: version?.trim() ?? object, object, mode, isLink: kind === "link" || undefined };
  });
  const leftOut = manifest.left_out.map((file) => ({ ...file, commit: head }));
  const blobOf = lookUpBlobs(git, leftOut);
  for (const { path, why } of leftOut) files.push({ path, base: blobOf(head, path), version: UNHASHED, leftOut: why });
  const count = manifest.left_out_total - leftOut.length;
  const unlisted = count > 0 ? { under: [""], count } : undefined;
  return { head, files, unlisted, isReceived: received, commits: pack && putObject(store, pack), replaces };
}

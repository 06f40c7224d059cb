// A snapshot as it travels: `manifest.json`, and the bytes of the manifest's n-th file under the name `n`.
import { checksum, isJsonObject, parseJsonObject } from "../base/text";
import { DELETED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { askGit, type Git } from "../git/run";
import { inertGit } from "../git/settings";
import { lookUpBlobs, MAX_HASHED_BYTES, mayBeConverted } from "../git/trees";
import { putObject, readObject } from "../store/objects";
import type { Store } from "../store/workspace";
import {
  isKept,
  leftOutOf,
  MAX_FILES,
  MAX_TOTAL_BYTES,
  type LeftOut,
  type Snapshot,
  type SnapshotFile,
} from "./snapshot";

const PARCEL_VERSION = 1;
export const MANIFEST = "manifest.json";
/** The commits that no remote had. */
const COMMITS = "commits.pack";
export const MAX_MANIFEST_BYTES: number = 16 * 1024 * 1024;

export interface ParcelFile {
  path: string;
  /** A link's bytes are its target. */
  kind: "file" | "link" | "deleted";
  /** Its blob in `head`, or `deleted`. */
  base: string;
  /** Permission bits. */
  mode: number;
  size: number;
  checksum: string;
}

export interface Manifest {
  version: number;
  head: string;
  branch: string;
  files: ParcelFile[];
  /** The first few. */
  left_out: LeftOut[];
  left_out_total: number;
  /** It came by `sync`: its files are as git would commit them, not as they lay in a worktree. */
  received?: boolean;
  /** In one that travels: when it was taken, by the sender's clock. */
  taken_at?: number;
  /** In one that travels: a hash of what it was made from, by which its sender knows that it is there. */
  source?: string;
}

/** Undefined for one that is damaged, over the limits, or of a later release. Its paths are not judged here. */
export function parseManifest(bytes: Buffer): Manifest | undefined {
  const manifest = parseJsonObject(bytes.toString());
  if (manifest?.version !== PARCEL_VERSION) return undefined;
  const { head, branch, files, left_out: leftOut } = manifest;
  const isSound =
    isIdOr(NO_COMMIT, head) &&
    typeof branch === "string" &&
    Array.isArray(files) &&
    files.length <= MAX_FILES &&
    files.every(isParcelFile) &&
    files.reduce((total, { size }) => total + size, 0) <= MAX_TOTAL_BYTES &&
    Array.isArray(leftOut) &&
    leftOut.every((entry) => isJsonObject(entry) && typeof entry.path === "string" && typeof entry.why === "string") &&
    isUpTo(Infinity, manifest.left_out_total);
  return isSound ? (manifest as unknown as Manifest) : undefined;
}

function isParcelFile(file: unknown): file is ParcelFile {
  return (
    isJsonObject(file) &&
    typeof file.path === "string" &&
    (file.kind === "file" || file.kind === "link" || file.kind === "deleted") &&
    isIdOr(DELETED, file.base) &&
    isUpTo(0o777, file.mode) &&
    isUpTo(MAX_HASHED_BYTES, file.size) &&
    typeof file.checksum === "string"
  );
}

function isIdOr(marker: string, value: unknown): boolean {
  return value === marker || (typeof value === "string" && isObjectId(value));
}

function isUpTo(limit: number, value: unknown): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= limit;
}

export interface Parcel {
  manifest: Manifest;
  /** The bytes of each of its files. */
  contents: Buffer[];
  pack: Buffer | undefined;
}

/** A parcel from its parts, by their names. `damaged` are the paths whose bytes are. */
export function assemble(
  manifest: Manifest,
  read: (name: string) => Buffer | undefined,
): Parcel & { damaged: string[] } {
  const damaged: string[] = [];
  const contents = manifest.files.map((file, index) => {
    const bytes = file.kind === "deleted" ? Buffer.alloc(0) : read(String(index));
    if (file.kind !== "deleted" && (!bytes || checksum(bytes) !== file.checksum)) damaged.push(file.path);
    return bytes ?? Buffer.alloc(0);
  });
  return { manifest, contents, pack: read(COMMITS), damaged };
}

/** Its parts by their names, without the manifest. */
export function partsOf({ manifest, contents, pack }: Parcel): [string, Buffer][] {
  const parts = contents.map((bytes, index): [string, Buffer] => [String(index), bytes]);
  const files = parts.filter((_, index) => manifest.files[index]?.kind !== "deleted");
  return pack ? [...files, [COMMITS, pack]] : files;
}

export function withoutFiles({ manifest, contents, pack }: Parcel, leftOut: readonly LeftOut[]): Parcel {
  const paths = new Set(leftOut.map(({ path }) => path));
  const stays = (_: unknown, index: number): boolean => !paths.has(manifest.files[index]?.path ?? "");
  return {
    manifest: {
      ...manifest,
      files: manifest.files.filter(stays),
      left_out: [...leftOut, ...manifest.left_out],
      left_out_total: manifest.left_out_total + paths.size,
    },
    contents: contents.filter(stays),
    pack,
  };
}

/** Undefined when the vault's copy of a file is damaged. */
export function parcelOf(store: Store, snapshot: Snapshot, branch: string): Parcel | undefined {
  const kept = snapshot.files.filter(isKept);
  const contents = kept.flatMap(({ object }) =>
    object === undefined ? Buffer.alloc(0) : (readObject(store, object) ?? []),
  );
  if (contents.length < kept.length) return undefined;
  const files = kept.map(({ path, base, object, mode = 0, isLink }, index): ParcelFile => {
    const bytes = contents[index] ?? Buffer.alloc(0);
    return {
      path,
      kind: object === undefined ? "deleted" : isLink ? "link" : "file",
      base,
      mode,
      size: bytes.length,
      checksum: checksum(bytes),
    };
  });
  const leftOut = leftOutOf(snapshot);
  const total = leftOut.length + (snapshot.unlisted?.count ?? 0);
  const manifest = {
    version: PARCEL_VERSION,
    head: snapshot.head,
    branch,
    files,
    left_out: leftOut,
    left_out_total: total,
  };
  return { manifest, contents, pack: snapshot.commits === undefined ? undefined : readObject(store, snapshot.commits) };
}

/** Puts its files in the vault. */
export function storeParcel(
  store: Store,
  git: Git,
  { manifest, contents, pack, damaged = [] }: Parcel & { damaged?: string[] },
): Snapshot {
  const files = manifest.files.map(({ path, kind, base, mode }, index): SnapshotFile => {
    if (kind === "deleted") return { path, base, version: DELETED };
    if (damaged.includes(path)) return { path, base, version: UNHASHED, leftOut: "damaged in the vault" };
    const bytes = contents[index] ?? Buffer.alloc(0);
    const object = putObject(store, bytes);
    const isRaw = !manifest.received && kind === "file" && mayBeConverted(bytes);
    const version = isRaw
      ? askGit(inertGit(git), ["hash-object", "--stdin", `--path=${path}`], bytes)?.trim()
      : undefined;
    return { path, base, version: version ?? object, object, mode, isLink: kind === "link" || undefined };
  });
  const blobOf = lookUpBlobs(
    git,
    manifest.left_out.map(({ path }) => ({ commit: manifest.head, path })),
  );
  const leftOut = manifest.left_out.map(({ path, why }) => ({
    path,
    base: blobOf(manifest.head, path),
    version: UNHASHED,
    leftOut: why,
  }));
  const count = manifest.left_out_total - leftOut.length;
  return {
    head: manifest.head,
    files: [...files, ...leftOut],
    unlisted: count > 0 ? { under: [""], count } : undefined,
    isReceived: manifest.received,
    commits: pack && putObject(store, pack),
  };
}

// The vault's snapshots. A folder's name says whose it is, so most questions cost one listing and no reading.
import { existsSync, rmdirSync } from "node:fs";
import { join, sep } from "node:path";
import { conversationKey, type Conversation } from "../base/conversation";
import { Failure } from "../base/failure";
import { isAbsence, listFolder, moveFile, readPlainFile } from "../system/files";
import type { Store } from "./layout";
import { suffixOfId } from "./record";
import { listVaultFolder } from "./record-folders";
import {
  checksum,
  COMMITS,
  MANIFEST,
  MAX_MANIFEST_BYTES,
  MAX_TOTAL_BYTES,
  parseManifest,
  type Manifest,
  type SnapshotFile,
} from "./snapshot-format";
import { forgottenAt, vaultDrafts } from "./vault";
import { createFile, discard, ensureFolder, newDraftPath, removeFile } from "./write-files";

/** A note's snapshot is its record's; that of a turn is its conversation's. */
export type SnapshotOwner = { record: string } | { conversation: Conversation };

export interface Snapshot {
  /** What `restore` takes. */
  id: string;
  folder: string;
  takenAt: number;
  /** A key for the worktree that it was taken in, or `received`. */
  source: string;
  record: string | undefined;
  /** A key for its owner. */
  owner: string;
}

type SnapshotName = Pick<Snapshot, "takenAt" | "source" | "owner">;

export interface SnapshotContent {
  manifest: Manifest;
  /** The bytes of each of its files. */
  contents: Buffer[];
  pack: Buffer | undefined;
}

export interface WholeSnapshot extends SnapshotContent {
  damaged: string[];
}

export const RECEIVED = "received";
const NAME = /^(\d+)\.(\w+)\.(note\.([\w.-]+)|turn\.\w+)$/;

function snapshotsFolder(store: Store): string {
  return join(store.vault, "snapshots");
}

export function sourceOf(store: Store): string {
  return checksum(store.root);
}

export function ownerKey(owner: SnapshotOwner): string {
  return "record" in owner ? `note.${owner.record}` : turnKey(conversationKey(owner.conversation));
}

export function turnKey(conversation: string): string {
  return `turn.${checksum(conversation)}`;
}

/** Newest first, of all worktrees. */
export function listSnapshots(store: Store): Snapshot[] {
  const folder = snapshotsFolder(store);
  const snapshots = listVaultFolder(store, folder).flatMap((name): Snapshot[] => {
    const [, time, source = "", owner, record] = NAME.exec(name) ?? [];
    if (owner === undefined) return [];
    const id = record === undefined ? checksum(name) : suffixOfId(record);
    return [{ id, folder: folder + sep + name, takenAt: Number(time), source, record, owner }];
  });
  return snapshots.sort((left, right) => right.takenAt - left.takenAt);
}

/** A record's snapshot, or a conversation's newest. */
export function findSnapshot(store: Store, owner: SnapshotOwner): Snapshot | undefined {
  const key = ownerKey(owner);
  return listSnapshots(store).find((snapshot) => snapshot.owner === key);
}

/** Undefined when it is damaged. */
export function readManifest({ folder }: Snapshot): Manifest | undefined {
  const bytes = readStored(join(folder, MANIFEST), MAX_MANIFEST_BYTES);
  return bytes && parseManifest(bytes);
}

/** Undefined when its manifest is damaged. `damaged` are the paths whose bytes are. */
export function readWholeSnapshot(snapshot: Snapshot): WholeSnapshot | undefined {
  const manifest = readManifest(snapshot);
  const read = (name: string): Buffer | undefined => readStored(join(snapshot.folder, name), MAX_TOTAL_BYTES);
  return manifest && assemble(manifest, read);
}

/** A snapshot from its parts, by their names in its folder. */
export function assemble(manifest: Manifest, read: (name: string) => Buffer | undefined): WholeSnapshot {
  const damaged: string[] = [];
  const contents = manifest.files.map((file, index) => {
    const bytes = file.kind === "deleted" ? Buffer.alloc(0) : read(String(index));
    if (file.kind !== "deleted" && (!bytes || checksum(bytes) !== file.checksum)) damaged.push(file.path);
    return bytes ?? Buffer.alloc(0);
  });
  return { manifest, contents, pack: read(COMMITS), damaged };
}

/** The parts of a snapshot, by their names in its folder, without the manifest. */
export function partsOf({ manifest, contents, pack }: SnapshotContent): [string, Buffer][] {
  const parts = contents.map((bytes, index): [string, Buffer] => [String(index), bytes]);
  const files = parts.filter((_, index) => manifest.files[index]?.kind !== "deleted");
  return pack ? [...files, [COMMITS, pack]] : files;
}

export function withoutFiles(content: SnapshotContent, paths: ReadonlySet<string>, why: string): SnapshotContent {
  const { files, left_out: leftOut, left_out_total: total } = content.manifest;
  const stays = (_: unknown, index: number): boolean => !paths.has(files[index]?.path ?? "");
  const named = {
    left_out: [...Array.from(paths, (path) => ({ path, why })), ...leftOut],
    left_out_total: total + paths.size,
  };
  const manifest = { ...content.manifest, files: files.filter(stays), ...named };
  return { manifest, contents: content.contents.filter(stays), pack: content.pack };
}

export function storeWholeSnapshot(store: Store, name: SnapshotName, content: SnapshotContent): void {
  publishSnapshot(store, name, (draft) => {
    for (const [part, bytes] of partsOf(content)) createFile(store, join(draft, part), bytes);
    return content.manifest;
  });
}

/** A failing disk or a wrong owner is no damage: `doctor --fix` would remove a sound snapshot. */
export function readStored(path: string, maxBytes: number): Buffer | undefined {
  const reading = readPlainFile(path, maxBytes);
  if (reading.kind === "unreadable" && reading.isSystemFailure) {
    throw new Failure("system", `cannot read ${path}: ${reading.why}`, { hint: "run `majordomus doctor`" });
  }
  return reading.kind === "read" ? reading.bytes : undefined;
}

/** `fill` puts the files in a draft, which then appears whole. Nothing is flushed: checksums show what a power cut tore. */
export function publishSnapshot(
  store: Store,
  { takenAt, source, owner }: SnapshotName,
  fill: (draft: string) => Manifest,
): Manifest {
  const draft = newDraftPath(vaultDrafts(store));
  const folder = join(snapshotsFolder(store), `${takenAt}.${source}.${owner}`);
  try {
    ensureFolder(store, draft);
    const manifest = fill(draft);
    createFile(store, join(draft, MANIFEST), JSON.stringify(manifest));
    ensureFolder(store, snapshotsFolder(store));
    try {
      moveFile(draft, folder);
    } catch (error) {
      // Two syncs at once receive the same one.
      if (!existsSync(folder)) throw error;
    }
    // After the rename: `forget` may have marked the record, and looked for its snapshot, in between.
    if (owner.startsWith("note.") && forgottenAt(store, owner.slice(5)) !== undefined) removeSnapshot({ folder });
    return manifest;
  } finally {
    if (existsSync(draft)) discard(draft);
  }
}

/** The manifest goes last, so that an interrupted `forget` still finds what shares its files. */
export function removeSnapshot({ folder }: Pick<Snapshot, "folder">): void {
  try {
    for (const name of listFolder(folder)) if (name !== MANIFEST) removeFile(join(folder, name));
    removeFile(join(folder, MANIFEST));
    rmdirSync(folder);
  } catch (error) {
    if (!isAbsence(error)) throw error;
  }
}

/** Removes these records' snapshots, and those of turns that hold one of their files, as it was then or before. */
export function removeRecordSnapshots(store: Store, ids: ReadonlySet<string>): void {
  const all = listSnapshots(store);
  const filesOf = (snapshot: Snapshot): SnapshotFile[] =>
    readManifest(snapshot)?.files.filter(({ size }) => size > 0) ?? [];
  for (const note of all.filter(({ record }) => record !== undefined && ids.has(record))) {
    const forgotten = new Map(filesOf(note).map((file) => [file.path, file.checksum]));
    for (const turn of all.filter(({ record }) => record === undefined)) {
      const ledToIt = turn.source === note.source && turn.takenAt < note.takenAt;
      const isCopy = (file: SnapshotFile): boolean =>
        ledToIt ? forgotten.has(file.path) : forgotten.get(file.path) === file.checksum;
      if (filesOf(turn).some(isCopy)) removeSnapshot(turn);
    }
    removeSnapshot(note);
  }
}

/** Removes the snapshots that have no record. Returns how many. */
export function removeTurnSnapshots(store: Store): number {
  const doomed = listSnapshots(store).filter(({ record }) => record === undefined);
  doomed.forEach(removeSnapshot);
  return doomed.length;
}

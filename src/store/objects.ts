// The vault's git objects: files' bytes and snapshots' lists, each stored once under the hash of its content. They are
// loose blobs, as git writes them, so `GIT_OBJECT_DIRECTORY=.git/majordomus/objects git cat-file` reads them. We write
// them ourselves to give them the vault's modes and owner, and to spare each turn a process. None is flushed: the
// hash shows what a power cut tore.
import { lstatSync, utimesSync, type Stats } from "node:fs";
import { join, sep } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { orElse } from "../base/failure";
import { isObjectId } from "../base/tree-state";
import { blobId, isBlob } from "../git/trees";
import { listFolder, readIfFit, removeFile } from "../system/files";
import { forgottenAt, listVaultFolder, replaceInGitDirectory } from "./vault";
import { readOrFail, type Store } from "./workspace";
import { createMarker } from "./write-files";

/** The largest is a pack of 64 MiB. */
const MAX_OBJECT_BYTES = 65 * 1024 * 1024;
/** Large files are mostly packed already, and deflating 8 MiB takes a fifth of a second. */
const MAX_DEFLATED_BYTES = 256 * 1024;
const NOTE_SNAPSHOT = /^(\d+)\.(\w*)\.(.+)$/;

/** That a record was written or received here, when, and with which snapshot. It is an empty file whose name says so. */
export interface RecordMark {
  record: string;
  order: number;
  snapshot: string | undefined;
}

export function objectPath(store: Store, id: string): string {
  return `${store.vault}${sep}objects${sep}${id.slice(0, 2)}${sep}${id.slice(2)}`;
}

/** An empty file is what a power cut leaves. */
export function hasObject(store: Store, id: string): boolean {
  return Boolean(lstatSync(objectPath(store, id), { throwIfNoEntry: false })?.size);
}

export function putObject(store: Store, bytes: Buffer, id = blobId(bytes, store.checkout?.git.objectFormat)): string {
  // A sweep that is under way spares what is newer than its own start.
  if (hasObject(store, id)) utimesSync(objectPath(store, id), new Date(), new Date());
  else {
    const whole = Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]);
    const level = bytes.length > MAX_DEFLATED_BYTES ? 0 : 1;
    replaceInGitDirectory(store, objectPath(store, id), deflateSync(whole, { level }));
  }
  return id;
}

/** Undefined when it is absent or damaged. `isTrusted` spares a reader the hash library: zlib has its own checksum. */
export function readObject(store: Store, id: string, isTrusted = false): Buffer | undefined {
  const path = objectPath(store, id);
  // A failing disk or a wrong owner is no damage: `doctor --fix` would remove a sound object.
  const packed = isObjectId(id) ? readOrFail(store, path, () => readIfFit(path, MAX_OBJECT_BYTES)) : undefined;
  const whole = packed && orElse(undefined, () => inflateSync(packed, { maxOutputLength: MAX_OBJECT_BYTES }));
  const bytes = whole?.subarray(whole.indexOf(0) + 1);
  return bytes && (isTrusted || isBlob(bytes, id)) ? bytes : undefined;
}

export function listObjects(store: Store): Map<string, Stats> {
  const folder = join(store.vault, "objects");
  const ids = listFolder(folder).flatMap((start) => listFolder(join(folder, start)).map((rest) => start + rest));
  const found = ids.filter(isObjectId).map((id) => [id, lstatSync(objectPath(store, id), { throwIfNoEntry: false })]);
  return new Map(found.filter((pair): pair is [string, Stats] => pair[1] !== undefined));
}

export function readRecordMarks(store: Store): Map<string, RecordMark> {
  const marks = new Map<string, RecordMark>();
  for (const name of listVaultFolder(store, join(store.vault, "steps")).sort()) {
    const [, order, snapshot, record] = NOTE_SNAPSHOT.exec(name) ?? [];
    if (record !== undefined) marks.set(record, { record, order: Number(order), snapshot: snapshot || undefined });
  }
  return marks;
}

export function markRecord(store: Store, mark: RecordMark): void {
  createMarker(store, markPath(store, mark));
  // After the mark: `forget` may have marked the record, and looked for its snapshot, in between.
  if (forgottenAt(store, mark.record) !== undefined) unmarkRecord(store, mark);
}

export function unmarkRecord(store: Store, mark: RecordMark): void {
  removeFile(markPath(store, mark));
}

function markPath(store: Store, { order, snapshot = "", record }: RecordMark): string {
  return join(store.vault, "steps", `${order}.${snapshot}.${record}`);
}

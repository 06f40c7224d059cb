// The markers that travel. One is the key of a forgotten id, then that of the id which the record gets when it loses
// its name. Keys are hashes, because an id names its branch, and its record may never have left.
import { join } from "node:path";
import { sha256 } from "../base/world";
import type { Store } from "../store/layout";
import { isRecordName, nextStamp, recordId, stampOfName, type ParsedRecord } from "../store/record";
import { writeMarkers } from "../store/vault";
import { listFolder } from "../system/files";

export function isMarker(name: string): boolean {
  return /^[0-9a-f]{16}(?:-[0-9a-f]{16})?$/.test(name);
}

export function markerOf(...ids: string[]): string {
  return [...new Set(ids)].map((id) => sha256(id).slice(0, 16)).join("-");
}

/** A test for whether one of these markers stands for an id. */
export function markedBy(markers: Iterable<string>): (id: string) => boolean {
  const keys = new Set([...markers].flatMap((marker) => marker.split("-")));
  return (id) => keys.size > 0 && keys.has(markerOf(id));
}

function folderOf(store: Store): string {
  return join(store.vault, "sync", "forgotten");
}

export function readMarkers(store: Store): Set<string> {
  return new Set(listFolder(folderOf(store)).filter(isMarker));
}

export function keepMarkers(store: Store, markers: readonly string[]): void {
  writeMarkers(store, folderOf(store), markers);
}

/** The id of a record that has lost its name: the same each time, and on each machine. */
export function derivedId({ header, createdAt }: ParsedRecord, bytes: Buffer): string {
  const { branch, head, previous = "" } = header;
  const stamp = nextStamp(createdAt, isRecordName(`${previous}.md`) ? stampOfName(previous) : undefined);
  return recordId(stamp, branch, head, derivedSuffix(bytes));
}

export function derivedSuffix(bytes: Buffer): string {
  return sha256(bytes).slice(0, 16);
}

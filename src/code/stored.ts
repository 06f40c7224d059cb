// Snapshots in the vault. Each is one object, its list of files, so an equal snapshot costs nothing more.
import { isJsonObject, parseJsonObject } from "../base/text";
import { HOUR } from "../base/time";
import { DELETED, isObjectId, NO_COMMIT, UNHASHED } from "../base/tree-state";
import { listObjects, objectPath, putObject, readObject } from "../store/objects";
import type { Store } from "../store/workspace";
import { removeFile } from "../system/files";
import type { Snapshot } from "./snapshot";

const VERSION = 2;

/** Its files' objects must be in the vault already. Returns its id. */
export function putSnapshot(store: Store, snapshot: Snapshot): string {
  return putObject(store, Buffer.from(JSON.stringify({ version: VERSION, ...snapshot })));
}

/** Undefined when it has expired, is damaged, or is of a later release. Its paths are not judged here. */
export function readSnapshot(store: Store, id: string | undefined): Snapshot | undefined {
  const { version, ...snapshot } = (id && parseJsonObject(readObject(store, id, true)?.toString() ?? "")) || {};
  const isVersion = (value: unknown): boolean =>
    value === DELETED || value === UNHASHED || (typeof value === "string" && isObjectId(value));
  const isFile = (file: unknown): boolean =>
    isJsonObject(file) && typeof file.path === "string" && isVersion(file.base) && isVersion(file.version);
  const { head, files } = snapshot;
  const isSound = (head === NO_COMMIT || isObjectId(String(head))) && Array.isArray(files) && files.every(isFile);
  return version === VERSION && isSound ? (snapshot as unknown as Snapshot) : undefined;
}

/** The snapshot's own object, and those that it needs. */
export function objectsOfSnapshot(store: Store, id: string): string[] {
  const { files = [], commits } = readSnapshot(store, id) ?? {};
  return [id, commits ?? [], ...files.map(({ object, base }) => (object ? [object, base] : []))].flat();
}

/**
 * Removes the objects that none of the `kept` snapshots needs. Another process may have written one and not yet the
 * step that names it, so a young one stays unless a `dropped` snapshot held it.
 */
export function collectObjects(store: Store, kept: Set<string>, dropped: Set<string>, startedAt: number): void {
  const needed = new Set([...kept].flatMap((id) => objectsOfSnapshot(store, id)));
  const doomed = new Set([...dropped].flatMap((id) => objectsOfSnapshot(store, id)));
  // The lists go last, so that an interrupted `forget` still finds what they held.
  const objects = [...listObjects(store)].sort(([left], [right]) => +dropped.has(left) - +dropped.has(right));
  for (const [id, { mtimeMs }] of objects) {
    if (!needed.has(id) && mtimeMs < startedAt - (doomed.has(id) ? -1 : HOUR)) removeFile(objectPath(store, id));
  }
}

/** The files whose object is absent, or no longer has its hash. */
export function damagedFiles(store: Store, { files }: Snapshot): string[] {
  return files.flatMap(({ path, object }) => (object !== undefined && !readObject(store, object) ? path : []));
}

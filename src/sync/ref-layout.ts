// The tree of a synced ref: `version`, `records/<fan>/<name>`, and the empty `forgotten/<marker>` and `roots/<commit>`.
import { Failure } from "../base/failure";
import { isObjectId } from "../base/tree-state";
import { isBlob } from "../git/scratch";
import type { TreeEntry } from "../git/trees";
import { idOfName, isRecordName } from "../store/record";
import { isSafeName, skipped, UNSAFE_NAME_FLAW, type Skipped } from "./item";
import { isMarker } from "./markers";

export const VERSION_PATH = "version";
export const VERSION_TEXT = "majordomus-sync 1\n";
export const PLAIN_FILE = "100644";
const USUAL_PATH = /^records\/(..)\/.*\1.{17}$/;

export interface RefContents {
  /** By file name. */
  records: Map<string, TreeEntry>;
  markers: Set<string>;
  /** Root commits of the project whose records these are. */
  roots: string[];
  /** Entries that are none of these. They stay in the tree. */
  skipped: Skipped[];
}

/** Fanned out by the random suffix, so that a new record rewrites one small tree. */
export function recordPath(name: string): string {
  return `records/${isRecordName(name) ? name.slice(-19, -17) : "other"}/${name}`;
}

export function markerPath(marker: string): string {
  return `forgotten/${marker}`;
}

export function rootPath(commit: string): string {
  return `roots/${commit}`;
}

export function emptyContents(): RefContents {
  return { records: new Map(), markers: new Set(), roots: [], skipped: [] };
}

export function readLayout(ref: string, entries: readonly TreeEntry[]): RefContents {
  checkVersion(ref, entries);
  const contents = emptyContents();
  for (const entry of entries) {
    const { path, mode } = entry;
    if (path === VERSION_PATH) continue;
    const usual = mode === PLAIN_FILE ? usualName(path) : undefined;
    const name = usual ?? path.slice(path.lastIndexOf("/") + 1);
    if (usual !== undefined) contents.records.set(name, entry);
    else if (mode !== PLAIN_FILE) contents.skipped.push(skipped(path, "not a plain file"));
    else if (!isSafeName(name)) contents.skipped.push(skipped(path, UNSAFE_NAME_FLAW));
    else if (path === recordPath(name)) contents.records.set(name, entry);
    else if (path === markerPath(name) && isMarker(name)) contents.markers.add(name);
    else if (path === rootPath(name) && isObjectId(name)) contents.roots.push(name);
    else contents.skipped.push(skipped(path, "not where a record belongs"));
  }
  return contents;
}

/** Nearly every entry passes this one test, which costs far less than the general ones. */
function usualName(path: string): string | undefined {
  const name = path.slice("records/xx/".length);
  return name.length < 128 && USUAL_PATH.test(path) && isRecordName(name) ? name : undefined;
}

/** The names of the ref's records that have one of these ids. */
export function namesWithIds({ records }: RefContents, ids: ReadonlySet<string>): string[] {
  return [...ids].flatMap((id) => [id, `${id}.md`].filter((name) => records.has(name) && idOfName(name) === id));
}

/** Compares ids, which saves reading the file. */
function checkVersion(ref: string, entries: readonly TreeEntry[]): void {
  const id = entries.findLast(({ path }) => path === VERSION_PATH)?.id;
  if (id === undefined) {
    throw new Failure("bad_export", `${ref} on the remote was not written by Majordomus; it is left as it is`, {
      hint: `look at it, and if it is of no use delete it: git push REMOTE --delete ${ref}`,
    });
  }
  if (isBlob(Buffer.from(VERSION_TEXT), id)) return;
  throw new Failure("bad_export", `${ref} on the remote needs a newer Majordomus; it is left as it is`, {
    hint: "upgrade Majordomus on this machine",
  });
}

// What a snapshot from another machine was built on. Each clone notes the versions of files that it has sent, or restored
// from elsewhere, and a snapshot that leaves names those which it has gone on from. So the receiver can tell a file that
// the other machine changed or deleted from one that it never saw.
import { join } from "node:path";
import { checksum } from "../base/text";
import { isKept, MAX_FILES, MAX_TOTAL_BYTES, type Snapshot, type SnapshotFile } from "../code/snapshot";
import { replaceInGitDirectory } from "../store/vault";
import type { Store } from "../store/workspace";
import { readJsonFile } from "../system/files";
import type { Step, Thread } from "../work/thread";

/** For each thread, the order since which this clone has had each version. */
type Versions = Record<string, Record<string, number>>;

const MAX_VERSIONS = 2 * MAX_FILES;

/** A hash, since it travels, and outlives `forget`. */
function versionMark({ path, version }: SnapshotFile): string {
  return `${checksum(path)}-${version.slice(0, 12)}`;
}

function readVersions(store: Store): Versions {
  return (readJsonFile(join(store.vault, "sync", "versions.json"), MAX_TOTAL_BYTES) ?? {}) as Versions;
}

export function rememberVersions(
  store: Store,
  thread: Thread,
  { files, replaces = [] }: Pick<Snapshot, "files" | "replaces">,
  order: number,
): void {
  const versions = readVersions(store);
  const fresh = Object.fromEntries(
    [...files.filter(isKept).map(versionMark), ...replaces].map((mark) => [mark, order]),
  );
  const newest = Object.entries({ ...fresh, ...versions[thread.id] }).sort(([, left], [, right]) => right - left);
  versions[thread.id] = Object.fromEntries(newest.slice(0, MAX_VERSIONS));
  replaceInGitDirectory(store, join(store.vault, "sync", "versions.json"), JSON.stringify(versions));
}

export function orderOfSnapshot(step: Step): number {
  return (step.kind === "turn" ? step.end?.order : undefined) ?? step.order;
}

/** The versions that this clone had before a snapshot, and that the snapshot has changed or dropped. */
export function replacedVersions(store: Store, { id }: Thread, step: Step, { files, unlisted }: Snapshot): string[] {
  const listed = new Map(files.map((file) => [checksum(file.path), file]));
  return Object.entries(readVersions(store)).flatMap(([thread, versions]) =>
    Object.keys(versions).filter((mark) => {
      const file = listed.get(mark.split("-")[0] ?? "");
      // That another thread's file is absent says nothing: its work may be stashed, or on another branch.
      const isReplaced = file ? isKept(file) && versionMark(file) !== mark : thread === id && !unlisted;
      return isReplaced && (versions[mark] ?? Infinity) <= orderOfSnapshot(step);
    }),
  );
}

/** The local changes that a received snapshot's sender had, and went on from. */
export function replacedBy({ replaces = [] }: Snapshot, local: readonly SnapshotFile[]): SnapshotFile[] {
  const marks = new Set(replaces);
  return local.filter((file) => marks.has(versionMark(file)));
}

/** A test for whether this clone has sent a version of a file, or restored it from elsewhere. */
export function versionsHad(store: Store): (file: SnapshotFile) => boolean {
  const marks = new Set(Object.values(readVersions(store)).flatMap(Object.keys));
  return (file) => marks.has(versionMark(file));
}

// What a snapshot from another machine was built on. Each clone notes the versions of files that it has sent, or restored
// from elsewhere, and a snapshot that leaves names those which it has gone on from. So the receiver can tell a file that
// the other machine changed or deleted from one that it never saw.
import { join } from "node:path";
import { checksum } from "../base/text";
import { filesByPath, MAX_TOTAL_BYTES, readSnapshot, type Snapshot, type SnapshotFile } from "../code/snapshot";
import { byPath } from "../git/trees";
import { hasObject } from "../store/objects";
import { replaceInGitDirectory } from "../store/vault";
import type { Store } from "../store/workspace";
import { readJsonFile } from "../system/files";
import type { StepSnapshot } from "../work/notes";
import type { Step } from "../work/thread";

/** Files of one snapshot that a worktree has sent or restored. It counts until that snapshot expires or is forgotten. */
export interface Travelled {
  snapshot: string | undefined;
  thread: string;
  worktree: string | undefined;
  /** Since when the worktree has had them. */
  order: number;
  /** See `versionMark`. */
  marks: string[];
}

/** A version of a file, and since when the worktree has had it. */
export type HadFile = SnapshotFile & { since: number };

const MAX_TRAVELLED = 200;

/** Two hashes. The blob's id would let a reader ask the server for a version that no ref has any more. */
export function versionMark({ path, version }: SnapshotFile): string {
  return `${checksum(path)}-${checksum(version)}`;
}

function readTravelled(store: Store): Travelled[] {
  const { travelled } = readJsonFile(join(store.vault, "sync", "versions.json"), MAX_TOTAL_BYTES) ?? {};
  return Array.isArray(travelled) ? (travelled as Travelled[]) : [];
}

export function rememberTravelled(store: Store, more: readonly Travelled[]): void {
  const earlier = readTravelled(store).filter(({ snapshot = "" }) => hasObject(store, snapshot));
  const travelled = [...earlier, ...more].slice(-MAX_TRAVELLED);
  replaceInGitDirectory(store, join(store.vault, "sync", "versions.json"), JSON.stringify({ travelled }));
}

export function orderOfSnapshot(step: Step): number {
  return (step.kind === "turn" ? step.end?.order : undefined) ?? step.order;
}

/**
 * The marks of the versions that a snapshot's worktree had before it, and that it has changed or dropped. Of its files
 * only `leaving` travel. `setAside` gives those of the earlier versions that were only put away.
 */
export function replacedVersions(
  store: Store,
  { step, snapshot }: StepSnapshot,
  leaving: readonly SnapshotFile[],
  setAside: (files: HadFile[]) => HadFile[],
): string[] {
  const [listed, sent] = [filesByPath(snapshot), byPath(leaving)];
  const replaced = new Map<string, HadFile & { replaces: string[] }>();
  for (const { snapshot: id, thread, worktree, order, marks } of readTravelled(store)) {
    const earlier = worktree === step.worktree && order <= orderOfSnapshot(step) && readSnapshot(store, id);
    if (!earlier) continue;
    const { files, replaces = [] } = earlier;
    const had = new Set(marks);
    // That another thread's file is absent says nothing: its work may be on another branch.
    const isReplaced = ({ path, version }: SnapshotFile): boolean =>
      listed.has(path)
        ? (sent.get(path)?.version ?? version) !== version
        : thread === step.thread && !snapshot.unlisted;
    for (const file of files.filter((each) => isReplaced(each) && had.has(versionMark(each))))
      replaced.set(versionMark(file), { ...file, since: order, replaces });
  }
  const aside = new Set(setAside([...replaced.values()]));
  const marks = [...replaced].flatMap(([mark, file]) => {
    // A third machine may still have a version that this one was made from.
    const start = `${checksum(file.path)}-`;
    return aside.has(file) ? [] : [mark, ...file.replaces.filter((older) => older.startsWith(start))];
  });
  return [...new Set(marks)];
}

/** The local changes that a received snapshot's sender had, and went on from. One that never travelled is none of them. */
export function replacedBy(store: Store, { replaces }: Snapshot, local: readonly SnapshotFile[]): SnapshotFile[] {
  const marks = new Set(replaces);
  return local.filter(versionsHad(store)).filter((file) => marks.has(versionMark(file)));
}

/** A test for whether this clone has sent a version of a file, or restored it from elsewhere. */
export function versionsHad(store: Store): (file: SnapshotFile) => boolean {
  const marks = new Set(readTravelled(store).flatMap((each) => each.marks));
  return (file) => marks.has(versionMark(file));
}

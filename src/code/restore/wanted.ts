// What each file should become: the snapshot's change, on the commit that the branch will stand at.
import { DELETED } from "../../base/tree-state";
import { readObjects } from "../../git/blobs";
import { fetchingGit } from "../../git/run";
import {
  EXECUTABLE_MODE,
  isBlob,
  LINK_MODE,
  mergeText,
  readEntries,
  SUBMODULE_MODE,
  withPlainLineEnds,
  type Scratch,
} from "../../git/scratch";
import { committedSince, hasCommit } from "../../git/snapshot-commits";
import { diffCommits, type TreeEntry } from "../../git/trees";
import type { Store } from "../../store/layout";
import { readObject } from "../../store/objects";
import type { Workspace } from "../../store/workspace";
import type { Parcel, ParcelFile } from "../parcel";

export type Wanted =
  | { kind: "deleted" }
  | { kind: "conflict"; why: string }
  /** `executable` only where the change sets or clears that. */
  | { kind: "committed"; entry: TreeEntry; executable?: boolean }
  | { kind: "kept"; file: ParcelFile; bytes: Buffer; executable?: boolean };

export interface Trees {
  head: Map<string, TreeEntry>;
  /** The commit that the branch will stand at, and its files. */
  commit: string;
  target: Map<string, TreeEntry>;
}

export function fastForwardChanges({ head, target }: Trees): Map<string, Wanted> {
  const wanted = new Map<string, Wanted>();
  for (const { path, mode } of head.values()) {
    if (!target.has(path) && mode !== SUBMODULE_MODE) wanted.set(path, { kind: "deleted" });
  }
  for (const entry of target.values()) {
    const before = head.get(entry.path);
    if (entry.mode === SUBMODULE_MODE || (before?.id === entry.id && before.mode === entry.mode)) continue;
    const executable = before?.mode === entry.mode ? undefined : entry.mode === EXECUTABLE_MODE;
    wanted.set(entry.path, { kind: "committed", entry, executable });
  }
  return wanted;
}

/** Unless the snapshot was `named`, a change that was committed and then undone is not missing. */
export function snapshotChanges(
  { store, world }: Workspace,
  scratch: Scratch,
  { manifest, contents }: Parcel,
  { head, commit, target }: Trees,
  isNamed: boolean,
): [string, Wanted][] {
  const hasMoved = manifest.head !== commit && hasCommit(scratch, manifest.head);
  const moves = hasMoved ? diffCommits(scratch, manifest.head, commit) : undefined;
  const committed = committedSince(scratch, manifest.head, commit);
  const modesBefore = hasMoved ? readEntries(scratch, manifest.head) : head;

  return manifest.files.flatMap((file, index): [string, Wanted][] => {
    const path = (file.kind !== "deleted" && moves?.get(file.path)?.renamedTo) || file.path;
    const [bytes = Buffer.alloc(0), ours] = [contents[index], target.get(path)];
    const isOnBase = (ours?.id ?? DELETED) === file.base;
    const isThis = (id: string): boolean =>
      file.kind === "deleted" ? id === DELETED : isBlob(bytes, id) || isBlob(withPlainLineEnds(bytes), id);
    const isCommitted = [...(isOnBase ? [] : [ours?.id ?? DELETED]), ...(committed.get(file.path) ?? [])].some(isThis);
    if (isCommitted && !(isOnBase && isNamed)) return [];

    const isExecutable = (file.mode & 0o100) !== 0;
    const before = modesBefore.get(file.path);
    const executable = before && isExecutable === (before.mode === EXECUTABLE_MODE) ? undefined : isExecutable;
    const result = isOnBase ? bytes : merged(store, fetchingGit(scratch, world.env), file, bytes, ours);
    if (typeof result === "string") return [[path, { kind: "conflict", why: result }]];
    return [[path, file.kind === "deleted" ? { kind: "deleted" } : { kind: "kept", file, bytes: result, executable }]];
  });
}

/** The merged bytes, or why there are none. */
function merged(
  store: Store,
  scratch: Scratch,
  file: ParcelFile,
  bytes: Buffer,
  ours: TreeEntry | undefined,
): Buffer | string {
  if (!ours) return "the commit that is checked out does not have it";
  const conflict = "it conflicts with what was committed since";
  if (file.kind !== "file" || file.base === DELETED || [LINK_MODE, SUBMODULE_MODE].includes(ours.mode)) return conflict;
  const [base, current] = [file.base, ours.id].map((id) => readObject(store, id) ?? readObjects(scratch, [id]).get(id));
  if (!base || !current) return "git no longer has the version that it was changed from, so it cannot be merged";
  return mergeText(scratch, base, current, bytes) ?? conflict;
}

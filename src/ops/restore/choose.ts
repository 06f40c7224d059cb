import { Failure } from "../../base/failure";
import { idOfName } from "../../record/name";
import { openRecord, readCatalog } from "../../store/catalog";
import { findRecordName } from "../../store/find";
import type { Manifest } from "../../store/snapshot-format";
import { listSnapshots, readManifest, RECEIVED, type Snapshot } from "../../store/snapshots";
import type { Workspace } from "../workspace";

/** The snapshot of a turn or a record. */
export function namedSnapshot({ store }: Workspace, reference: string): Snapshot {
  const all = listSnapshots(store);
  const turns = all.filter(({ id, record }) => !record && reference.length >= 7 && id.startsWith(reference));
  if (turns.length === 1 && turns[0]) return turns[0];
  const id = idOfName(findRecordName(readCatalog(store), reference));
  const snapshot = all.find(({ record }) => record === id);
  if (snapshot) return snapshot;
  throw new Failure("not_found", `record ${reference} has no snapshot here`, {
    hint: "a thread keeps only its newest five; for a note from another machine, run `majordomus sync --code` there",
  });
}

/** This branch's snapshots, newest first, less those whose files a newer one carries on. */
export function branchSnapshots(workspace: Workspace): Snapshot[] {
  const { store, checkout } = workspace;
  const catalog = readCatalog(store);
  const all = listSnapshots(store).flatMap((snapshot) => {
    const manifest = readManifest(snapshot);
    return manifest && !catalog.forgotten.has(snapshot.record ?? "") ? { snapshot, manifest } : [];
  });
  const isHere = ({ snapshot, manifest }: { snapshot: Snapshot; manifest: Manifest }): boolean =>
    manifest.branch === checkout.branch &&
    (snapshot.source !== RECEIVED || openRecord(catalog, `${snapshot.record}.md`)?.record.origin !== "teammate");
  const here = all.filter(isHere);
  if (here.length === 0) {
    const others = new Map(all.reverse().map(({ snapshot, manifest }) => [manifest.branch, snapshot.id]));
    throw new Failure("not_found", `there is no snapshot of your work on ${checkout.branch}`, {
      causes: Array.from(others, ([branch, id]) => `${id} is the newest of ${branch}`).slice(-10),
      hint: others.size > 0 ? "name one: `majordomus restore ID`" : "one is taken with each note and each agent's turn",
    });
  }
  const carriedOn = new Set<string>();
  return here.flatMap(({ snapshot, manifest: { files } }) => {
    const isSuperseded = files.some(({ path }) => carriedOn.has(path));
    for (const { path } of files) carriedOn.add(path);
    return isSuperseded ? [] : snapshot;
  });
}

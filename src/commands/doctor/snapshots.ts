import { orElse } from "../../base/failure";
import { remembering } from "../../base/world";
import { pathOf, putSnapshot, readSnapshot } from "../../code/snapshot";
import { readJournals, replaceJournal, type JournalEvent } from "../../store/journal";
import { listObjects, markRecord, objectPath, readObject, readRecordMarks, unmarkRecord } from "../../store/objects";
import { copiesOf } from "../../store/remove";
import { forgottenIds } from "../../store/vault";
import type { Store, Workspace } from "../../store/workspace";
import { removeFile } from "../../system/files";
import { forgetSteps, snapshotsIn } from "../../work/expire";
import { readWorkAsStored, upgradeIfDue } from "../../work/read";
import { mendableFault, remark, type Finding } from "./finding";

export type SnapshotsSize = { count: number; bytes: number };

/** Nothing for a vault that cannot be read, which `checkSnapshots` then names. */
export function measureSnapshots(store: Store): SnapshotsSize {
  return orElse({ count: 0, bytes: 0 }, () => ({
    count: storedSnapshots(store).size,
    bytes: [...listObjects(store).values()].reduce((sum, { size }) => sum + size, 0),
  }));
}

function storedSnapshots(store: Store): Set<string> {
  return snapshotsIn([...readRecordMarks(store).values(), ...readJournals(store).flatMap(({ events }) => events)]);
}

export async function checkSnapshots(workspace: Workspace): Promise<Finding[]> {
  const { store } = workspace;
  await upgradeIfDue(workspace);
  const forgotten = forgottenIds(store);
  // A copy of the record that is left has its own finding, and goes last.
  const left = [...readRecordMarks(store).keys()].filter(
    (id) => forgotten.has(id) && copiesOf(store, [store], new Set([id])).length === 0,
  );
  const remove = (): void => forgetSteps(readWorkAsStored(workspace), [], forgotten);
  const findings = left.map((id) =>
    mendableFault("forgotten_snapshot", `record ${id} was forgotten, but its snapshot is left`, "removes it", remove),
  );

  const isSound = remembering((object: string) => readObject(store, object) !== undefined);
  for (const id of storedSnapshots(store)) {
    const [snapshot, name] = [readSnapshot(store, id), `snapshot ${id.slice(0, 12)}`];
    const damaged = snapshot?.files.filter(({ object }) => object !== undefined && !isSound(object)) ?? [];
    const mend = (): void => {
      // The next snapshot of a file that is still in the worktree then stores it anew.
      for (const { object = id } of snapshot ? damaged : [{ object: id }]) removeFile(objectPath(store, object));
      for (const file of damaged) Object.assign(file, { object: undefined, leftOut: "damaged in the vault" });
      replaceSnapshot(store, id, snapshot && putSnapshot(store, snapshot));
    };
    const what = `${name} has ${snapshot ? `a damaged copy of ${damaged.map(pathOf).join(", ")}` : "lost its list of files"}`;
    if (!snapshot && isSound(id))
      findings.push(remark("newer_snapshot", `${name} was taken by a later release`, "upgrade to restore it"));
    else if (!snapshot || damaged[0])
      findings.push(mendableFault("damaged_snapshot", what, "drops what is damaged", mend));
  }
  return findings;
}

function replaceSnapshot(store: Store, id: string, snapshot: string | undefined): void {
  for (const mark of readRecordMarks(store).values()) {
    if (mark.snapshot !== id) continue;
    markRecord(store, { ...mark, snapshot });
    unmarkRecord(store, mark);
  }
  const hasIt = (event: JournalEvent): boolean => "snapshot" in event && event.snapshot === id;
  for (const journal of readJournals(store).filter(({ events }) => events.some(hasIt))) {
    const events = journal.events.map((event) => (hasIt(event) ? { ...event, snapshot } : event));
    replaceJournal(store, { ...journal, events });
  }
}

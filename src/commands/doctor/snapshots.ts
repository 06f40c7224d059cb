import { parseJsonObject } from "../../base/text";
import type { SnapshotFile } from "../../code/snapshot";
import { putSnapshot, readSnapshot } from "../../code/stored";
import { readJournals, replaceJournal, type JournalEvent } from "../../store/journal";
import { listObjects, markRecord, objectPath, readObject, readRecordMarks, unmarkRecord } from "../../store/objects";
import { copiesOf } from "../../store/remove";
import { forgottenIds } from "../../store/vault";
import type { Store, Workspace } from "../../store/workspace";
import { removeFile } from "../../system/files";
import { forgetSteps } from "../../work/expire";
import { readWorkAsStored, upgradeIfDue } from "../../work/read";
import { mendableFault, remark, type Finding } from "./finding";

export interface SnapshotsSize {
  count: number;
  bytes: number;
}

export function measureSnapshots(store: Store): SnapshotsSize {
  try {
    return {
      count: storedSnapshots(store).size,
      bytes: [...listObjects(store).values()].reduce((sum, { size }) => sum + size, 0),
    };
  } catch {
    // The check below names what cannot be read.
    return { count: 0, bytes: 0 };
  }
}

function storedSnapshots(store: Store): Set<string> {
  const steps = [...readRecordMarks(store).values(), ...readJournals(store).flatMap(({ events }) => events)];
  return new Set(steps.flatMap((step) => ("snapshot" in step && step.snapshot) || []));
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

  const isSound = new Map<string, boolean>();
  const isDamaged = ({ object }: SnapshotFile): boolean =>
    object !== undefined &&
    !(isSound.get(object) ?? isSound.set(object, readObject(store, object) !== undefined).get(object));
  for (const id of storedSnapshots(store)) {
    const snapshot = readSnapshot(store, id);
    const damaged = snapshot?.files.filter(isDamaged) ?? [];
    if (snapshot && damaged.length === 0) continue;
    if (!snapshot && typeof parseJsonObject(readObject(store, id)?.toString() ?? "")?.version === "number") {
      findings.push(
        remark("newer_snapshot", `snapshot ${id.slice(0, 12)} was taken by a later release`, "upgrade to restore it"),
      );
      continue;
    }
    const what = snapshot
      ? `has a damaged copy of ${damaged.map(({ path }) => path).join(", ")}`
      : "has lost its list of files";
    const mend = (): void => {
      // The next snapshot of a file that is still in the worktree then stores it anew.
      for (const object of snapshot ? damaged.flatMap((file) => file.object ?? []) : [id])
        removeFile(objectPath(store, object));
      const files = snapshot?.files.map((file) =>
        damaged.includes(file) ? { ...file, object: undefined, leftOut: "damaged in the vault" } : file,
      );
      replaceSnapshot(store, id, snapshot && files && putSnapshot(store, { ...snapshot, files }));
    };
    findings.push(
      mendableFault(
        "damaged_snapshot",
        `snapshot ${id.slice(0, 12)} ${what}`,
        snapshot ? "keeps the rest" : "removes it",
        mend,
      ),
    );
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
    replaceJournal(store, {
      ...journal,
      events: journal.events.map((event) => (hasIt(event) ? { ...event, snapshot } : event)),
    });
  }
}

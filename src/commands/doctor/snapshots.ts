import * as snapshots from "../../store/snapshots";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { parseJsonObject } from "../../base/json";
import type { Store } from "../../store/layout";
import { copiesOf } from "../../store/remove";
import { MANIFEST, MAX_MANIFEST_BYTES, SNAPSHOT_VERSION } from "../../store/snapshot-format";
import type { Snapshot, WholeSnapshot } from "../../store/snapshots";
import { forgottenIds } from "../../store/vault";
import type { Workspace } from "../../store/workspace";
import { listFolder } from "../../system/files";
import { mendableFault, remark, type Finding } from "./finding";

export interface SnapshotsSize {
  count: number;
  bytes: number;
}

export function measureSnapshots(store: Store): SnapshotsSize {
  const all = snapshots.listSnapshots(store);
  // A file that snapshots share takes its room once.
  const sizes = new Map<bigint, bigint>();
  try {
    for (const path of all.flatMap(({ folder }) => listFolder(folder).map((name) => join(folder, name)))) {
      const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
      if (stats) sizes.set(stats.ino, stats.size);
    }
  } catch {
    // The check below names what cannot be read.
  }
  return { count: all.length, bytes: [...sizes.values()].reduce((total, size) => total + Number(size), 0) };
}

export function checkSnapshots({ store }: Workspace): Finding[] {
  const forgotten = forgottenIds(store);
  return snapshots.listSnapshots(store).flatMap((snapshot) => {
    const { id, record, folder } = snapshot;
    if (record !== undefined && forgotten.has(record)) {
      // A copy that is left has its own finding, and goes last.
      if (copiesOf(store, [store], new Set([record])).length > 0) return [];
      const remove = (): void => snapshots.removeRecordSnapshots(store, new Set([record]));
      return mendableFault(
        "forgotten_snapshot",
        `record ${id} was forgotten, but its snapshot is left`,
        "removes it",
        remove,
      );
    }
    const whole = snapshots.readWholeSnapshot(snapshot);
    if (whole) {
      const message = `snapshot ${id} has a damaged copy of ${whole.damaged.join(", ")}`;
      const mend = (): void => dropDamaged(store, snapshot, whole);
      return whole.damaged.length === 0 ? [] : mendableFault("damaged_snapshot", message, "keeps the rest", mend);
    }
    const text = snapshots.readStored(join(folder, MANIFEST), MAX_MANIFEST_BYTES)?.toString();
    if (Number(parseJsonObject(text ?? "")?.version) > SNAPSHOT_VERSION) {
      return remark("newer_snapshot", `snapshot ${id} was taken by a later release`, "upgrade to restore it");
    }
    const remove = (): void => snapshots.removeSnapshot(snapshot);
    return mendableFault("damaged_snapshot", `snapshot ${id} has lost its list of files`, "removes it", remove);
  });
}

function dropDamaged(store: Store, snapshot: Snapshot, { manifest, contents, pack, damaged }: WholeSnapshot): void {
  const sound = snapshots.withoutFiles({ manifest, contents, pack }, new Set(damaged), "damaged in the vault");
  snapshots.storeWholeSnapshot(store, { ...snapshot, takenAt: snapshot.takenAt + 1 }, sound);
  snapshots.removeSnapshot(snapshot);
}

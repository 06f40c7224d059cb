import { errorMessage } from "../base/errors";
import { counted, firstNames } from "../base/text";
import type { DirtyFile } from "../git/status";
import type { Policy } from "../policy/policy";
import type { Manifest } from "../store/snapshot-format";
import { storeSnapshot } from "../store/snapshot-take";
import type { SnapshotOwner } from "../store/snapshots";
import type { Workspace } from "../store/workspace";

const MAX_NAMED = 5;

/** Keeps the files of a status that was just read. Never throws: the note or the turn matters more. */
export function takeSnapshot(
  { world, store, checkout }: Workspace,
  { keepCode }: Pick<Policy, "keepCode">,
  dirty: ReadonlyMap<string, DirtyFile>,
  owner: SnapshotOwner,
): void {
  if (!keepCode) return;
  try {
    const manifest = storeSnapshot(store, checkout, dirty, owner, world.now());
    if (manifest?.left_out_total && "record" in owner) world.warn(`the snapshot leaves out ${nameLeftOut(manifest)}`);
  } catch (error) {
    world.warn(`could not take a snapshot of the uncommitted files: ${errorMessage(error)}`);
  }
}

export function nameLeftOut({ left_out: leftOut, left_out_total: total }: Manifest): string {
  const named = leftOut.map(({ path, why }) => `${path} (${why})`);
  return `${counted(total, "file")}: ${firstNames(named, MAX_NAMED, total)}`;
}

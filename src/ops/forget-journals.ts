import { join } from "node:path";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { activityPath } from "../store/activity-files";
import type { Catalog } from "../store/catalog";
import { readContinued } from "../store/continued";
import { readActivities, rewriteJournal } from "../store/journals";
import { idOfName } from "../store/record";
import { removeTurnSnapshots } from "../store/snapshots";
import { openWorkspace, type Workspace } from "../store/workspace";
import { listFolder, removeFile } from "../system/files";
import { namesOf } from "../threads/branch-life";
import { gatherThreads } from "./threads/gather";

/** The journals of a record's thread may repeat it. To be called while the records are still there. */
export function forgetJournalsOf(workspace: Workspace, catalog: Catalog, names: readonly string[]): void {
  const { store, checkout } = workspace;
  const all = readActivities(store);
  if (all.length === 0) return;
  const { list, threads, lives } = gatherThreads(workspace, "reader", catalog);
  const entries = names
    .flatMap((name) => list.named(name) ?? [])
    .flatMap((entry) => threads.of(entry)?.records ?? entry);
  const ids = new Set([...names, ...entries.map(({ name }) => name)].map(idOfName));
  const writers = new Set(entries.map(({ filing }) => filing.conversation));
  for (const { record, conversation } of readContinued(store, checkout)) if (ids.has(record)) writers.add(conversation);
  const branches = entries
    .filter(({ filing }) => !filing.conversation)
    .flatMap((entry) => namesOf(lives.of(threads.homeOf(entry).branch)));

  for (const { journal, key, noted, briefings, looks } of all) {
    const hasThread = noted.length > 0 || list.entries.some(({ filing }) => filing.conversation === key);
    const given = briefings.flatMap(({ about }) => about ?? []);
    // One with no thread of its own is of the one that it was given. A record that names no writer may be its own.
    const mayBeOfIt = given.some((id) => ids.has(id)) || looks.some(({ branch }) => branches.includes(branch));
    if (writers.has(key) || noted.some((id) => ids.has(id)) || (!hasThread && mayBeOfIt))
      rewriteJournal(store, { ...journal, events: [] });
  }
}

/** Removes every journal, and the snapshots that have no record. */
export function forgetUnrecorded(world: World, confirm: () => boolean): { journals: number; snapshots: number } {
  const { store } = openWorkspace(world);
  if (!confirm()) throw notForgotten();
  const journals = readActivities(store).length;
  // By name, so that damaged files and drafts go too.
  for (const kind of ["journals", "sessions"] as const) {
    const folder = activityPath(store, kind);
    for (const name of listFolder(folder)) removeFile(join(folder, name));
  }
  return { journals, snapshots: removeTurnSnapshots(store) };
}

export function notForgotten(): Failure {
  return new Failure("not_confirmed", "nothing was forgotten: it was not confirmed", { hint: "add --yes to go ahead" });
}

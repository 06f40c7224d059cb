// What threads mean for snapshots: which are kept, and which has work that is missing.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Drift } from "../base/results";
import { DAY } from "../base/time";
import { fileNames } from "../store/catalog";
import { attempt } from "../store/pending";
import { COMMITS } from "../store/snapshot-format";
import { KEPT_SNAPSHOTS, THREADLESS_LIFE } from "../store/snapshot-take";
import { findSnapshot, listSnapshots, readManifest, removeSnapshot, type Snapshot } from "../store/snapshots";
import type { Thread } from "../threads/group";
import type { Gathered } from "./threads/gather";
import { mergedThreads } from "./threads/merged";

const LIFE_AFTER_END = 30 * DAY;

/** The snapshots of a thread's notes, the newest note's first. */
export function snapshotsOf({ records }: Thread, all: readonly Snapshot[]): Snapshot[] {
  const byName = new Map(all.map((snapshot) => [`${snapshot.record}.md`, snapshot]));
  return records.flatMap(({ name }) => byName.get(name) ?? []).reverse();
}

/** Makes room for the snapshot of a new note in `joined`. Never throws. */
export function pruneSnapshots(gathered: Gathered, joined: Thread | undefined): void {
  const { store, world } = gathered;
  attempt(store, "remove old snapshots", () => {
    const all = listSnapshots(store);
    if (joined)
      snapshotsOf(joined, all)
        .slice(KEPT_SNAPSHOTS - 1)
        .forEach(removeSnapshot);
    // Telling which threads have ended may ask git, so only a day's first note does it.
    const dayOf = (time: number): number => Math.floor(time / DAY);
    if (dayOf(all.find(({ record }) => record)?.takenAt ?? 0) !== dayOf(world.now()))
      expired(gathered, all, joined).forEach(removeSnapshot);
  });
}

function expired(gathered: Gathered, all: readonly Snapshot[], joined: Thread | undefined): Snapshot[] {
  const { world, list, threads, catalog } = gathered;
  const isOlder = (time: number, life: number): boolean => world.now() - time > life;
  const owners = new Set<Thread>();
  const strays = all.filter(({ record, takenAt }) => {
    const entry = list.named(`${record}.md`);
    const thread = entry && threads.of(entry);
    if (thread && thread !== joined) owners.add(thread);
    if (thread || !isOlder(takenAt, THREADLESS_LIFE)) return false;
    // A record that is held, but in none of the user's threads, is a teammate's.
    return isOlder(takenAt, LIFE_AFTER_END) || !fileNames(catalog).includes(`${record}.md`);
  });
  const idle = [...owners].filter(({ closing, newest }) => isOlder((closing ?? newest).createdAt, LIFE_AFTER_END));
  const merged = mergedThreads(
    gathered,
    idle.filter(({ closing }) => !closing),
  );
  const isOver = (thread: Thread): boolean =>
    idle.includes(thread) && (thread.closing !== undefined || merged.has(thread));
  return [
    ...strays,
    ...[...owners].flatMap((thread) => snapshotsOf(thread, all).slice(isOver(thread) ? 0 : KEPT_SNAPSHOTS)),
  ];
}

/** The id of the record's snapshot, if that has work which the checkout lacks. With no drift, its branch is not out. */
export function restorableId({ store, checkout }: Gathered, record: string, drift: Drift | null): string | undefined {
  const snapshot = drift?.work === "present" ? undefined : findSnapshot(store, { record });
  let id: string | undefined;
  attempt(store, "read the note's snapshot", () => {
    const manifest = snapshot && readManifest(snapshot);
    if (!snapshot || !manifest) return;
    const { head, files, received } = manifest;
    const hasWork =
      drift?.work === "missing"
        ? head !== checkout.head || files.some(({ path }) => drift.missing_files.includes(path))
        : (!drift || drift.behind > 0 || received) && (files.length > 0 || existsSync(join(snapshot.folder, COMMITS)));
    if (hasWork) id = snapshot.id;
  });
  return id;
}

// The snapshot that stands for a thread: the one that `sync --code` sends and `restore --thread` takes.
import { idOfName } from "../store/record";
import { listSnapshots, readManifest, turnKey, type Snapshot } from "../store/snapshots";
import type { ThreadCode } from "../sync/code";
import type { Thread } from "../threads/group";
import { snapshotsOf } from "./thread-snapshots";
import type { Gathered } from "./threads/gather";
import { mergedThreads } from "./threads/merged";
import { lastThreadOf } from "./threads/situation";
import { recentActivities } from "./unrecorded/find";

/** Its newest note's, or that of a later turn there by a conversation that wrote to it or continued it. */
export function newestSnapshot(
  gathered: Gathered,
  thread: Thread,
  all: readonly Snapshot[] = listSnapshots(gathered.store),
  activities = recentActivities(gathered),
): ThreadCode["newest"] {
  const [noted] = snapshotsOf(thread, all);
  if (noted?.record === undefined) return undefined;
  const owners = activities.flatMap((each) => (lastThreadOf(gathered, each) === thread ? turnKey(each.key) : []));
  const turn = all.find((snapshot) => {
    if (!owners.includes(snapshot.owner) || snapshot.source !== noted.source) return false;
    const [before, after] = [readManifest(noted), readManifest(snapshot)];
    // A turn that threw the work away must not hide the snapshot that has it.
    return after && after.branch === before?.branch && (after.files.length > 0 || after.head !== before.head);
  });
  return { record: noted.record, snapshot: turn && turn.takenAt > noted.takenAt ? turn : noted };
}

/** Each thread's code. The records that are `heldBack` send none. */
export function threadCodes(gathered: Gathered, heldBack: readonly string[]): ThreadCode[] {
  const [all, activities, threads] = [
    listSnapshots(gathered.store),
    recentActivities(gathered),
    gathered.threads.all(),
  ];
  const unfinished = threads.filter((each) => !each.closing && !each.isEarlier && snapshotsOf(each, all).length > 0);
  const merged = mergedThreads(gathered, unfinished);
  return threads.map((thread) => {
    const isOpen = unfinished.includes(thread) && !merged.has(thread);
    const newest = isOpen ? newestSnapshot(gathered, thread, all, activities) : undefined;
    return {
      records: thread.records.map(({ name }) => idOfName(name)).reverse(),
      hasEnded: thread.closing !== undefined || merged.has(thread),
      newest: newest && !heldBack.includes(newest.record) ? newest : undefined,
    };
  });
}

import type { Policy } from "../../policy/policy";
import type { RecordEntry } from "../../store/record-list";
import { newestFirst } from "../../threads/choose";
import type { Thread } from "../../threads/group";
import { noteOf, type Gathered } from "./gather";
import { newestNote, sameObjectiveTest } from "./objective";

const MAX_EXAMINED = 20;

/**
 * The latest note of another line of the same work: two machines both continued one note, or both began with one
 * Objective. It stops being news once a record names it under `joins`.
 */
export function findParallel(
  gathered: Gathered,
  thread: Thread,
  entry: RecordEntry,
  policy: Policy,
): RecordEntry | undefined {
  const { catalog, list, threads } = gathered;
  if (!catalog.folders.some(({ origin, names }) => (origin === "synced" || origin === "imported") && names.length > 0))
    return undefined;
  const isLocal = (each: RecordEntry): boolean => list.open(each)?.origin === "written";
  let isSame: ((note: string) => boolean) | undefined;
  const isSameWork = (tip: RecordEntry): boolean => {
    const other = threads.of(tip);
    if (other === thread) return true;
    if (other?.branch !== thread.branch || other.closing || tip.filing.repository === entry.filing.repository)
      return false;
    // The first release knew one piece of work for each branch.
    if (tip.filing.isThreadless || entry.filing.isThreadless) return true;
    return (isSame ??= sameObjectiveTest(noteOf(gathered, newestNote(thread)), policy))(noteOf(gathered, tip));
  };
  const isNear = (tip: RecordEntry): boolean =>
    threads.idOf(tip) === thread.id || tip.filing.branch === entry.filing.branch;
  const isEntryContinued = !list.tips.includes(entry);
  return list.tips
    .filter(
      (tip) => tip !== entry && !tip.filing.ends && isNear(tip) && !(isEntryContinued && tip.position > entry.position),
    )
    .sort(newestFirst)
    .slice(0, MAX_EXAMINED)
    .find((tip) => isSameWork(tip) && !(isLocal(tip) && isLocal(entry)));
}

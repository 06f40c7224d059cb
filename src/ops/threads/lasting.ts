import { VERSION } from "../../base/world";
import { carryOn, droppedItems, type LastingItem } from "../../note/lasting";
import type { Policy } from "../../policy/policy";
import { maskLikelySecrets } from "../../secrets/likely";
import { readLastingIndex, writeLastingIndex, type Coverage } from "../../store/lasting-index";
import { idOfName } from "../../store/record";
import type { RecordEntry } from "../../store/record-list";
import type { Thread } from "../../threads/group";
import { noteOf, type Gathered } from "./gather";

/** Fewer notes are read as quickly as an index. */
const MIN_INDEXED = 4;

/** The lasting items of a thread's notes since it was last opened, oldest first, with likely secrets masked. */
export function lastingItemsOf(gathered: Gathered, thread: Thread, policy: Policy): LastingItem[] {
  return itemsOf(gathered, gathered.threads.notesOf(thread), policy).items;
}

/** For the writer of a note that joined `thread`, under the lock. Returns the unticked items that the note dropped. */
export function carryThrough(
  gathered: Gathered,
  thread: Thread | undefined,
  { id, note }: { id: string; note: string },
  policy: Policy,
): LastingItem[] {
  if (!thread || thread.closing) return [];
  const earlier = gathered.threads.notesOf(thread);
  const { items, folded } = itemsOf(gathered, earlier, policy);
  if (earlier.length >= MIN_INDEXED && folded > 0) writeLastingIndex(gathered.store, coverage(earlier, policy), items);
  return droppedItems(items, carryOn(items, [{ id, note }], policy, maskLikelySecrets));
}

/** `folded` counts the notes that the index did not cover. */
function itemsOf(
  gathered: Gathered,
  entries: readonly RecordEntry[],
  policy: Policy,
): { items: LastingItem[]; folded: number } {
  const indexed =
    entries.length >= MIN_INDEXED ? readLastingIndex(gathered.store, coverage(entries, policy)) : undefined;
  const rest = entries.slice(indexed?.count ?? 0);
  function* notes(): Generator<{ id: string; note: string }> {
    for (const entry of rest) yield { id: idOfName(entry.name), note: noteOf(gathered, entry) };
  }
  return { items: carryOn(indexed?.items ?? [], notes(), policy, maskLikelySecrets), folded: rest.length };
}

function coverage(notes: readonly RecordEntry[], { requiredSections, aliases, lastingSections }: Policy): Coverage {
  return { notes, rules: JSON.stringify([VERSION, requiredSections, aliases, lastingSections]) };
}

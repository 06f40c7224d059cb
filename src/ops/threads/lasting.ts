import { VERSION } from "../../base/version";
import { carryOn, droppedItems, type LastingItem } from "../../note/lasting";
import type { Policy } from "../../policy/policy";
import type { RecordEntry } from "../../record/entry";
import { idOfName } from "../../record/name";
import { maskLikelySecrets } from "../../secrets/likely";
import { readLastingIndex, writeLastingIndex, type Coverage } from "../../store/lasting-index";
import type { Thread } from "../../threads/group";
import { noteOf, type Gathered } from "./gather";

/** Fewer notes are read as quickly as an index. */
const MIN_INDEXED = 4;

/** The lasting items of a thread's notes since it was last opened, oldest first, with likely secrets masked. */
export function lastingItemsOf(gathered: Gathered, thread: Thread, policy: Policy): LastingItem[] {
  return itemsOf(gathered, gathered.threads.notesOf(thread), policy);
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
  const before = itemsOf(gathered, earlier, policy);
  const after = carryOn(before, [{ id, note }], policy, maskLikelySecrets);
  const names = [...earlier.map(({ name }) => name), `${id}.md`];
  if (names.length >= MIN_INDEXED) writeLastingIndex(gathered.store, coverage(names, policy), after);
  return droppedItems(before, after);
}

function itemsOf(gathered: Gathered, entries: readonly RecordEntry[], policy: Policy): LastingItem[] {
  function* notes(): Generator<{ id: string; note: string }> {
    for (const entry of entries) yield { id: idOfName(entry.name), note: noteOf(gathered, entry) };
  }
  const names = entries.map(({ name }) => name);
  const indexed = names.length >= MIN_INDEXED ? readLastingIndex(gathered.store, coverage(names, policy)) : undefined;
  return indexed ?? carryOn([], notes(), policy, maskLikelySecrets);
}

function coverage(notes: string[], { requiredSections, aliases, lastingSections }: Policy): Coverage {
  return { notes, rules: JSON.stringify([VERSION, requiredSections, aliases, lastingSections]) };
}

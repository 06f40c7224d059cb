// The lasting items of a long thread, so that a briefing need not open all of its notes. It is worked out from the
// notes, is used only while those that it covers are still the thread's first, and is safe to delete.
import { join } from "node:path";
import type { LastingItem } from "../note/lasting";
import { readJsonFile } from "../system/files";
import type { Store } from "./layout";
import type { RecordEntry } from "./record-list";
import { indexFolder } from "./vault";
import { ensureFolder, replaceFile } from "./write-files";

const SCHEMA_VERSION = 1;
const MAX_BYTES = 64 * 1024 * 1024;

/** What the items were worked out from. */
export interface Coverage {
  /** Oldest first. */
  notes: readonly RecordEntry[];
  /** Changes whenever the same notes might give other items. */
  rules: string;
}

/** The items of the first `count` notes. */
export function readLastingIndex(
  store: Store,
  { notes, rules }: Coverage,
): { count: number; items: LastingItem[] } | undefined {
  const { schema_version: version, count, last, items, ...index } = readJsonFile(pathOf(store, notes), MAX_BYTES) ?? {};
  // An older note that arrives, or one that goes, puts another in the last one's place.
  if (
    version !== SCHEMA_VERSION ||
    index.rules !== rules ||
    typeof count !== "number" ||
    notes[count - 1]?.name !== last
  )
    return undefined;
  return Array.isArray(items) && items.every(isItem) ? { count, items } : undefined;
}

/** Under the lock, so that it cannot bring back words that `forget` has removed. */
export function writeLastingIndex(store: Store, { notes, rules }: Coverage, items: readonly LastingItem[]): void {
  const index = { schema_version: SCHEMA_VERSION, rules, count: notes.length, last: notes.at(-1)?.name, items };
  try {
    ensureFolder(store, indexFolder(store));
    replaceFile(store, pathOf(store, notes), JSON.stringify(index), { flush: false });
  } catch {
    // Readers open the notes instead.
  }
}

function pathOf(store: Store, [first]: readonly RecordEntry[]): string {
  return join(indexFolder(store), `lasting-${first?.name.slice(-100) ?? ""}.json`);
}

function isItem(value: unknown): value is LastingItem {
  const { note, heading, text, key } = (value ?? {}) as Record<string, unknown>;
  return typeof note === "string" && typeof heading === "string" && typeof text === "string" && typeof key === "string";
}

// The lasting items of a long thread, so that a briefing need not open all of its notes. It is worked out from the
// notes, is used only while it covers exactly those, and is safe to delete.
import { join } from "node:path";
import { parseJsonObject } from "../base/json";
import type { LastingItem } from "../note/lasting";
import { readPlainFile } from "../system/read-files";
import type { Store } from "./layout";
import { indexFolder } from "./vault";
import { ensureFolder, replaceFile } from "./write-files";

const SCHEMA_VERSION = 1;
const MAX_BYTES = 64 * 1024 * 1024;

/** What the items were worked out from. */
export interface Coverage {
  /** The file names of the notes, oldest first. */
  notes: readonly string[];
  /** Changes whenever the same notes might give other items. */
  rules: string;
}

export function readLastingIndex(store: Store, { notes, rules }: Coverage): LastingItem[] | undefined {
  const file = readPlainFile(pathOf(store, notes), MAX_BYTES);
  const index = file.kind === "read" ? parseJsonObject(file.bytes.toString()) : undefined;
  if (index?.schema_version !== SCHEMA_VERSION || index.rules !== rules || index.notes !== notes.join("/"))
    return undefined;
  return Array.isArray(index.items) && index.items.every(isItem) ? index.items : undefined;
}

/** Under the lock, so that it cannot bring back words that `forget` has removed. */
export function writeLastingIndex(store: Store, { notes, rules }: Coverage, items: readonly LastingItem[]): void {
  const index = { schema_version: SCHEMA_VERSION, rules, notes: notes.join("/"), items };
  try {
    ensureFolder(store, indexFolder(store));
    replaceFile(store, pathOf(store, notes), JSON.stringify(index), { flush: false });
  } catch {
    // Readers open the notes instead.
  }
}

function pathOf(store: Store, [first = ""]: readonly string[]): string {
  return join(indexFolder(store), `lasting-${first.slice(-100)}.json`);
}

function isItem(value: unknown): value is LastingItem {
  const { note, heading, text, key } = (value ?? {}) as Record<string, unknown>;
  return typeof note === "string" && typeof heading === "string" && typeof text === "string" && typeof key === "string";
}

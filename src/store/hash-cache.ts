// The blob ids of a worktree's uncommitted files, so that a turn reads only those that changed. It can be lost at no cost.
import { join } from "node:path";
import { isJsonObject } from "../base/json";
import { isObjectId } from "../base/tree-state";
import type { HashCache } from "../git/run";
import { readJsonFile, stampOfFile } from "../system/files";
import type { Store } from "./layout";
import { replaceInGitDirectory } from "./vault";

const SCHEMA_VERSION = 1;
const MAX_ENTRIES = 2000;
const MAX_BYTES = 4 * 1024 * 1024;

/** `folder` is the worktree's own. With `update`, what is hashed is written down at once. */
export function openHashCache(store: Store, folder: string, access: "read" | "update"): HashCache {
  const path = join(folder, "hashes.json");
  let loaded: Map<string, unknown> | undefined;
  const entries = (): Map<string, unknown> => (loaded ??= readEntries(path));
  const get: HashCache["get"] = (file, stats) => {
    const blob = entries().get(`${stampOfFile(stats, Infinity)} ${file}`);
    return typeof blob === "string" && isObjectId(blob) ? blob : undefined;
  };
  const remember: HashCache["remember"] = (files, readAt) => {
    const settled = files.filter(({ stats }) => stampOfFile(stats, readAt));
    if (settled.length === 0) return;
    const paths = new Set(settled.map((file) => file.path));
    const others = [...entries()].filter(([key]) => !paths.has(key.slice(key.indexOf(" ") + 1)));
    const fresh = settled.map((file): [string, unknown] => [
      `${stampOfFile(file.stats, readAt)} ${file.path}`,
      file.blob,
    ]);
    loaded = new Map([...others, ...fresh].slice(-MAX_ENTRIES));
    try {
      const text = JSON.stringify({ schema_version: SCHEMA_VERSION, blobs: Object.fromEntries(loaded) });
      replaceInGitDirectory(store, path, text);
    } catch {
      // The next command hashes them again.
    }
  };
  return access === "update" ? { get, remember } : { get };
}

function readEntries(path: string): Map<string, unknown> {
  const content = readJsonFile(path, MAX_BYTES);
  return new Map(
    content?.schema_version === SCHEMA_VERSION && isJsonObject(content.blobs) ? Object.entries(content.blobs) : [],
  );
}

// What `sync --auto` keeps in the vault. Every note and start looks here, so with it off that is one missing file.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../base/errors";
import type { JsonObject } from "../base/json";
import { listFolder, readJsonFile } from "../system/files";
import { isAbandoned, isProcessTag, newProcessTag } from "../system/process";
import type { Store } from "./layout";
import { createFile, discard, ensureFolder, removeFile, replaceFile } from "./write-files";

export interface AutoSync {
  /** As `sync` takes it. */
  remote: string;
  /** Where that led when the user agreed. */
  url: string;
}

export interface LastSync {
  /** By the machine's own clock, to be compared with file times. */
  startedAt: number;
  endedAt: number;
  failure: string | undefined;
}

const VERSION = 1;
const MAX_BYTES = 64 * 1024;

function pathOf(store: Store, name = ""): string {
  return join(store.vault, "sync", "auto", name);
}

function read(store: Store, name: string): JsonObject {
  const fields = readJsonFile(pathOf(store, name), MAX_BYTES);
  return fields?.version === VERSION ? fields : {};
}

function write(store: Store, name: string, fields: object, flush = false): void {
  ensureFolder(store, pathOf(store));
  replaceFile(store, pathOf(store, name), `${JSON.stringify({ version: VERSION, ...fields })}\n`, { flush });
}

/** Undefined when it is off. */
export function readAutoSync(store: Store): AutoSync | undefined {
  const { remote, url } = read(store, "remote.json");
  return typeof remote === "string" && typeof url === "string" ? { remote, url } : undefined;
}

export function setAutoSync(store: Store, auto: AutoSync | undefined): void {
  if (auto) write(store, "remote.json", auto, true);
  else removeFile(pathOf(store, "remote.json"));
  removeFile(pathOf(store, "last.json"));
}

export function readLastSync(store: Store): LastSync | undefined {
  const { started_at: startedAt, ended_at: endedAt, failure } = read(store, "last.json");
  if (typeof startedAt !== "number" || typeof endedAt !== "number") return undefined;
  return { startedAt, endedAt, failure: typeof failure === "string" ? failure : undefined };
}

export function keepLastSync(store: Store, startedAt: number, endedAt: number, error: unknown): void {
  const failure = error === undefined ? undefined : errorMessage(error).slice(0, 300);
  try {
    write(store, "last.json", { started_at: startedAt, ended_at: endedAt, failure });
  } catch (reason) {
    store.warn(`cannot note how the sync ended: ${errorMessage(reason)}`);
  }
}

/** Asks for one more sync. True when one is running, which will see to it. */
export function requestSync(store: Store): boolean {
  write(store, "requested.json", {});
  return isSyncRunning(store);
}

/** Runs `sync` for as long as one is requested. Two at once do no harm, so this only keeps them from piling up. */
export async function serveRequests(store: Store, sync: () => Promise<void>): Promise<void> {
  const request = pathOf(store, "requested.json");
  while (existsSync(request) && !isSyncRunning(store)) {
    const running = pathOf(store, newProcessTag());
    createFile(store, running, "");
    try {
      if (removeFile(request)) await sync();
    } finally {
      discard(running);
    }
  }
}

/** A process that we cannot see counts as gone: a sandbox ends its own without a trace. */
function isSyncRunning(store: Store): boolean {
  const syncs = listFolder(pathOf(store)).filter(isProcessTag);
  const gone = syncs.map((tag) => pathOf(store, tag)).filter((path) => isAbandoned(path, 0));
  gone.forEach(discard);
  return gone.length < syncs.length;
}

// Where the rest of the program meets `sync --auto`. The sync itself is another process, so nothing here loads it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../base/failure";
import type { JsonObject } from "../base/text";
import { DAY, describeAge, sleepSync } from "../base/time";
import type { Store, Workspace } from "../store/workspace";
import { createFile, ensureFolder, replaceFile } from "../store/write-files";
import { discard, listFolder, modifiedAt, readJsonFile, removeFile } from "../system/files";
import { isAbandoned, isProcessTag, newProcessTag } from "../system/process";
import { startProgram } from "../system/programs";

type Clone = Pick<Workspace, "world" | "store">;

/** Leaves room under the promised 2 s for one more look. */
const MAX_WAIT_MS = 1900;
const POLL_MS = 20;

/** Does not wait, and never fails: the record is stored by now. Returns whether a sync is on its way. */
export function syncInBackground({ world, store }: Clone): boolean {
  if (!readAutoSync(store)) return false;
  try {
    write(store, "requested.json", {});
    // A sync that is running sees to the request.
    if (isSyncRunning(store)) return true;
    const options = { env: world.env, cwd: store.commonDir, detached: true, stdio: "ignore" } as const;
    const child = startProgram(process.execPath, [join(__dirname, "background-sync.js"), store.root], options);
    child.on("error", () => undefined).unref();
    return true;
  } catch (error) {
    world.warn(`the automatic sync did not start (${errorMessage(error)}); run \`majordomus sync\``);
    return false;
  }
}

/** For the end of a turn: an agent's sandbox may have kept the sync after its note from the network. */
export function syncIfBehind(clone: Clone): void {
  const { store } = clone;
  if (!readAutoSync(store)) return;
  const last = readLastSync(store);
  const writtenAt = modifiedAt(store.ledger) ?? 0;
  if (!last || last.failure !== undefined || writtenAt > last.started_at) syncInBackground(clone);
}

/** A sync that takes longer goes on, so that the next briefing has what it brings. */
export function receiveAtStart(clone: Clone): void {
  const { world, store } = clone;
  const askedAt = Date.now();
  if (!syncInBackground(clone)) return;
  while ((readLastSync(store)?.started_at ?? 0) < askedAt) {
    if (Date.now() - askedAt > MAX_WAIT_MS) {
      keepLastSync(store, 0, world.now(), "no answer within 2 s");
      return;
    }
    sleepSync(POLL_MS);
  }
}

/** The briefing's line when the last sync failed or is old. */
export function syncNotice({ world, store }: Clone): string | undefined {
  const auto = readAutoSync(store);
  const last = auto && readLastSync(store);
  if (!last || (last.failure === undefined && world.now() - last.ended_at < DAY)) return undefined;
  const age = describeAge(last.ended_at, world.now());
  const outcome = last.failure === undefined ? `was ${age}` : `failed ${age} (${last.failure})`;
  const advice = "a newer note may be missing: run `majordomus sync`, then `majordomus briefing`";
  return `the last sync with ${auto.remote} ${outcome}, so ${advice}`;
}

// What `sync --auto` keeps in the vault. Every note and start looks here, so with it off that is one missing file.

export interface AutoSync {
  /** As `sync` takes it. */
  remote: string;
  /** Where that led when the user agreed. */
  url: string;
}

interface LastSync {
  /** By the machine's own clock, to be compared with file times. */
  started_at: number;
  ended_at: number;
  failure?: string;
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

function readLastSync(store: Store): LastSync | undefined {
  const last = read(store, "last.json");
  return typeof last.ended_at === "number" ? (last as unknown as LastSync) : undefined;
}

export function keepLastSync(store: Store, startedAt: number, endedAt: number, error: unknown): void {
  const failure = error === undefined ? undefined : errorMessage(error).slice(0, 300);
  try {
    write(store, "last.json", { started_at: startedAt, ended_at: endedAt, failure });
  } catch (reason) {
    store.warn(`cannot note how the sync ended: ${errorMessage(reason)}`);
  }
}

/** Runs `sync` for as long as one is requested. Two at once do no harm, so this only keeps them from piling up. */
export async function serveRequests(store: Store, sync: (auto: AutoSync) => Promise<void>): Promise<void> {
  const request = pathOf(store, "requested.json");
  while (existsSync(request) && !isSyncRunning(store)) {
    const running = pathOf(store, newProcessTag());
    createFile(store, running, "");
    try {
      const auto = removeFile(request) && readAutoSync(store);
      if (auto) await sync(auto);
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

// What the hooks remember lies beside the vault, where every worktree finds it. None of it is a record: it is never
// synced or exported, a damaged file counts as absent, and it is not flushed, because a hook runs on every turn.
import { existsSync, utimesSync } from "node:fs";
import { join, sep } from "node:path";
import type { JsonObject } from "../base/json";
import { DAY, MINUTE } from "../base/time";
import { listFolder, modifiedAt, moveFile, readJsonFile } from "../system/files";
import type { Store } from "./layout";
import { createFile, createMarker, discard, ensureFolder, linkOnce } from "./write-files";

export const ACTIVITY_LIFETIME = 14 * DAY;
const SCHEMA_VERSION = 1;
const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_FILES_KEPT = 200;

const FOLDERS = ["journals", "sessions", "claims", "runs", "running"] as const;
export type ActivityFolder = (typeof FOLDERS)[number];

/** A start names hundreds of these files, and `join` would take as long as reading them. */
export function activityPath(store: Store, kind: ActivityFolder, ...name: string[]): string {
  return [store.vault, "agents", kind, ...name].join(sep);
}

export function listActivity(store: Store, kind: ActivityFolder): string[] {
  return listFolder(activityPath(store, kind)).filter((name) => !name.startsWith("."));
}

export function readActivity(store: Store, kind: ActivityFolder, name: string): JsonObject | undefined {
  const content = readJsonFile(activityPath(store, kind, name), MAX_FILE_BYTES);
  return content?.schema_version === SCHEMA_VERSION ? content : undefined;
}

/** Its age counts from `at`. With `once`, false when the name is taken. */
export function writeActivity(
  store: Store,
  kind: ActivityFolder,
  name: string,
  { content, at }: { content: object; at: number },
  once?: "once",
): boolean {
  const folder = activityPath(store, kind);
  ensureFolder(store, folder);
  // The sweep removes one that is left behind, so it needs no process tag, which takes three reads of /proc.
  const draft = join(folder, `.draft-${process.pid}-${Math.random().toString(36).slice(2)}`);
  createFile(store, draft, `${JSON.stringify({ schema_version: SCHEMA_VERSION, ...content })}\n`);
  try {
    // The sweep opens no file, so the file's own time must tell its age.
    if (Math.abs(at - Date.now()) > MINUTE) utimesSync(draft, new Date(at), new Date(at));
    if (once) return linkOnce(draft, join(folder, name));
    moveFile(draft, join(folder, name));
    return true;
  } finally {
    if (existsSync(draft)) discard(draft);
  }
}

/** Notes that the user is told that prompts are kept. False when they have been already. */
export function markPromptsTold(store: Store): boolean {
  return createMarker(store, join(store.vault, "agents", "told-of-prompts"));
}

export function removeActivity(store: Store, kind: ActivityFolder, name: string): void {
  discard(activityPath(store, kind, name));
}

/** Removes what is old, and the oldest of too many. */
export function sweepActivity(store: Store, now: number): void {
  for (const kind of FOLDERS) {
    listFolder(activityPath(store, kind))
      .map((name) => ({ name, time: modifiedAt(activityPath(store, kind, name)) ?? 0 }))
      .sort((left, right) => right.time - left.time)
      // A draft that another hook is writing still has the machine's time.
      .filter(
        ({ name, time }, rank) =>
          rank >= MAX_FILES_KEPT || (name.startsWith(".") ? Date.now() : now) - time > ACTIVITY_LIFETIME,
      )
      .forEach(({ name }) => removeActivity(store, kind, name));
  }
}

// A journal is a file of JSON lines: one that names it, then its events. Hooks may append to it at the same time.
import { closeSync, constants, utimesSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { foldJournal, type Activity } from "../activity/fold";
import { compareMoments, isJournalEvent, type Journal, type JournalEvent, type JournalName } from "../activity/journal";
import { trimmed } from "../activity/trim";
import { isHost } from "../base/conversation";
import { parseJsonObject } from "../base/json";
import { MINUTE } from "../base/time";
import { modifiedAt, openPlainFile, readPlainFile } from "../system/files";
import { ACTIVITY_LIFETIME, activityPath, listActivity, removeActivity, type ActivityFolder } from "./activity-files";
import type { Store } from "./layout";
import { readSession } from "./sessions";
import { ensureFolder, FILE_MODE, makePrivate, replaceFile } from "./write-files";

const SCHEMA_VERSION = 1;
/** A journal that has grown beyond this is trimmed. */
const FULL_BYTES = 1024 * 1024;
const MAX_BYTES = 8 * FULL_BYTES;
const APPEND = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW;

export function worktreeKey({ commonDir, gitDir }: { commonDir: string; gitDir: string }): string {
  return relative(commonDir, gitDir).replaceAll("\\", "/");
}

/** Short, and good enough to tell 200 journals apart. Loading node:crypto would slow every turn. */
export function journalId({ id, worktree }: JournalName): string {
  const text = `${id}\0${worktree}`;
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16);
}

/** The name of its file, without the ending. */
export function journalKey(name: JournalName): string {
  return `${keyPrefix(name)}${journalId(name)}`;
}

/** What the keys of one conversation's journals begin with. */
export function keyPrefix({ host, id }: Pick<JournalName, "host" | "id">): string {
  return `${host}-${id.replace(/[^\w-]/g, "_").slice(0, 64)}-`;
}

export function hasJournalWithId(store: Store, id: string): boolean {
  return [...listActivity(store, "journals"), ...listActivity(store, "sessions")].some((name) =>
    name.includes(`-${id}.json`),
  );
}

/** Has no events when no hook has seen the conversation here. */
export function readJournal(store: Store, name: JournalName): Journal {
  return { root: store.root, events: [], ...readKeyed(store, journalKey(name)), ...name };
}

export interface Selection {
  /** What their keys begin with. */
  prefix?: string;
  /** Only those that were written to since. */
  since?: number;
  /** One that the caller has read already. */
  known?: Activity;
}

/** Those of every worktree, the last seen first. */
export function readActivities(store: Store, { prefix = "", since = 0, known }: Selection = {}): Activity[] {
  const knownKey = known && journalKey(known.journal);
  const keysIn = (kind: ActivityFolder): string[] =>
    listActivity(store, kind)
      .filter(
        (name) =>
          name.startsWith(prefix) && (since === 0 || (modifiedAt(activityPath(store, kind, name)) ?? 0) >= since),
      )
      .map((name) => name.replace(/\.jsonl?$/, ""));
  const sessions = keysIn("sessions");
  return [...new Set([...keysIn("journals"), ...sessions])]
    .flatMap((key) => {
      if (known && key === knownKey) return known;
      const journal = readKeyed(store, key, since > 0 || sessions.includes(key));
      return journal ? foldJournal(journal) : [];
    })
    .sort((left, right) => compareMoments(right.seen, left.seen));
}

/** Adds the events to the file, and to `journal`. */
export function appendEvents(store: Store, journal: Journal, events: readonly JournalEvent[]): void {
  const at = events.at(-1)?.at;
  if (at === undefined) return;
  journal.events.push(...events);
  ensureFolder(store, activityPath(store, "journals"));
  const { descriptor, stats } = openPlainFile(pathOf(store, journalKey(journal)), APPEND, FILE_MODE);
  try {
    if (stats.size === 0) makePrivate(store, descriptor);
    // One write, so that two hooks' lines never mix. It begins a line, in case the one before was cut short.
    writeFileSync(descriptor, stats.size === 0 ? lines([headerOf(journal), ...events]) : `\n${lines(events)}`);
  } finally {
    closeSync(descriptor);
  }
  if (stats.size > FULL_BYTES || hasExpiredEvent(journal, at)) trimJournal(store, journal, at);
  else setTime(store, journal, at);
}

/** The last look at the code outlasts its time, since the next turn is counted from it. */
export function hasExpiredEvent({ events }: Journal, now: number): boolean {
  return events.some(({ kind, at }) => kind !== "code" && now - at > ACTIVITY_LIFETIME);
}

export function trimJournal(store: Store, journal: Journal, now: number): void {
  journal.events = trimmed(journal.events, now - ACTIVITY_LIFETIME);
  rewriteJournal(store, journal);
}

/** Only to take something out. A journal that is left with no event is removed. */
export function rewriteJournal(store: Store, journal: Journal): void {
  const key = journalKey(journal);
  const at = journal.events.at(-1)?.at;
  if (at === undefined) removeActivity(store, "journals", `${key}.jsonl`);
  else {
    ensureFolder(store, activityPath(store, "journals"));
    replaceFile(store, pathOf(store, key), lines([headerOf(journal), ...journal.events]));
    setTime(store, journal, at);
  }
  removeActivity(store, "sessions", `${key}.json`);
}

function readKeyed(store: Store, key: string, mayHaveSession = true): Journal | undefined {
  const earlier = mayHaveSession ? readSession(store, `${key}.json`) : undefined;
  const file = readPlainFile(pathOf(store, key), MAX_BYTES);
  const rows =
    file.kind === "read"
      ? file.bytes
          .toString()
          .split(/\n+/)
          .map((row) => row && parseJsonObject(row))
      : [];
  const { schema_version: version, host, id, worktree, root } = rows[0] || {};
  if (version !== SCHEMA_VERSION || !isHost(host) || typeof id !== "string" || typeof worktree !== "string")
    return earlier;
  const events = (earlier?.events ?? []).concat((rows as unknown[]).filter(isJournalEvent));
  return { host, id, worktree, root: typeof root === "string" ? root : undefined, events };
}

const pathOf = (store: Store, key: string): string => activityPath(store, "journals", `${key}.jsonl`);
const lines = (rows: readonly object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

function headerOf({ host, id, worktree, root }: Journal): object {
  return { schema_version: SCHEMA_VERSION, host, id, worktree, root };
}

/** The sweep opens no file, so the file's own time must tell its age. */
function setTime(store: Store, journal: Journal, at: number): void {
  if (Math.abs(at - Date.now()) > MINUTE) utimesSync(pathOf(store, journalKey(journal)), new Date(at), new Date(at));
}

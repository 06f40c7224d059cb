// A session is one conversation of one host in one worktree.
import { relative } from "node:path";
import { isHost, type Host } from "../base/hosts";
import { isJsonObject } from "../base/json";
import { isObjectId, NO_COMMIT, type Snapshot } from "../base/snapshot";
import { listActivity, readActivity, writeActivity } from "./activity-files";
import type { Store } from "./layout";

export interface Moment {
  /** Milliseconds since the epoch. */
  at: number;
  /** The id of the branch's newest record then. Records count whole seconds, so the time alone cannot order them. */
  record: string | null;
}

export interface Sighting extends Moment {
  snapshot: Snapshot;
}

/** A session's work on one branch. */
export interface Stint {
  branch: string;
  start: Sighting;
  /** Its latest hook. */
  seen: Moment;
  /** The end of its latest finished turn. */
  stop?: Sighting;
  /** What it said then: masked, and cut. */
  message?: string;
}

export interface SessionIdentity {
  host: Host;
  id: string;
  /** The worktree's git directory, from the common one: the same after a move, and in a container. */
  worktree: string;
}

export interface Session extends SessionIdentity {
  started_at: number;
  /** A turn began and has not been seen to end. */
  in_turn: boolean;
  /** When it was reminded, until its next turn ends. */
  unanswered_reminder?: number;
  /** The host dropped the briefing, so the next prompt carries it. */
  briefing_owed?: boolean;
  /** The current one is last. */
  stints: Stint[];
}

export interface StoredSession {
  session: Session;
  /** By the machine's clock, which git's reflog shares. */
  modifiedAt: number;
}

export function worktreeKey({ commonDir, gitDir }: { commonDir: string; gitDir: string }): string {
  return relative(commonDir, gitDir).replaceAll("\\", "/");
}

/** A file name. Loading node:crypto for it would slow every turn. */
export function sessionKey({ host, id, worktree }: SessionIdentity): string {
  const text = `${id}\0${worktree}`;
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `${host}-${id.replace(/[^\w-]/g, "_").slice(0, 64)}-${(hash >>> 0).toString(16)}`;
}

export function readSession(store: Store, identity: SessionIdentity): Session | undefined {
  return readSessionFile(store, `${sessionKey(identity)}.json`)?.session;
}

export function readSessions(store: Store): StoredSession[] {
  return listActivity(store, "sessions").flatMap((name) => readSessionFile(store, name) ?? []);
}

export function writeSession(store: Store, session: Session): void {
  writeActivity(store, "sessions", `${sessionKey(session)}.json`, session);
}

export function clearMessages(store: Store, isDoomed: (stint: Stint, session: Session) => boolean): void {
  for (const { session } of readSessions(store)) {
    const doomed = session.stints.filter((stint) => stint.message !== undefined && isDoomed(stint, session));
    for (const stint of doomed) delete stint.message;
    if (doomed.length > 0) writeSession(store, session);
  }
}

function readSessionFile(store: Store, name: string): StoredSession | undefined {
  const file = readActivity(store, "sessions", name);
  return file && isSession(file.content) ? { session: file.content, modifiedAt: file.modifiedAt } : undefined;
}

function isSession(value: unknown): value is Session {
  if (!isJsonObject(value)) return false;
  const { host, id, worktree, started_at: started, stints } = value;
  const isIdentified = isHost(host) && typeof id === "string" && typeof worktree === "string";
  return isIdentified && typeof started === "number" && Array.isArray(stints) && stints.every(isStint);
}

function isStint(value: unknown): boolean {
  if (!isJsonObject(value)) return false;
  const { branch, start, seen, stop = start, message = "" } = value;
  const hasTexts = typeof branch === "string" && typeof message === "string";
  return hasTexts && isJsonObject(seen) && typeof seen.at === "number" && isSighting(start) && isSighting(stop);
}

function isSighting(value: unknown): boolean {
  if (!isJsonObject(value) || typeof value.at !== "number" || !isJsonObject(value.snapshot)) return false;
  const { head, changed_files: paths, changed_blobs: blobs = [] } = value.snapshot;
  const isTextList = (list: unknown): boolean => Array.isArray(list) && list.every((item) => typeof item === "string");
  return typeof head === "string" && (head === NO_COMMIT || isObjectId(head)) && [paths, blobs].every(isTextList);
}

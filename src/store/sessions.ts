// A session is one conversation of one host in one worktree.
import { relative } from "node:path";
import { isHost, type Host } from "../base/hosts";
import { isJsonObject, type JsonObject } from "../base/json";
import { isObjectId, NO_COMMIT, type TreeState } from "../base/tree-state";
import { listActivity, readActivity, writeActivity } from "./activity-files";
import type { Store } from "./layout";

export interface Moment {
  /** Milliseconds since the epoch. */
  at: number;
  /** The same by the machine's clock, which git's reflog shares and MAJORDOMUS_NOW does not move. */
  clock: number;
  /** The id of the branch's newest record then. Records count whole seconds, so the time alone cannot order them. */
  record: string | null;
  /** The size of the reflog of HEAD then. */
  head_log?: number;
}

export interface Sighting extends Moment {
  snapshot: TreeState;
  /** No hook saw this: it is pieced together after a switch of branch, and its dirty files may not have come along. */
  is_inferred?: boolean;
}

/** Turns in a row, between which the code was not seen to change. */
export interface Spell {
  from: Sighting;
  /** The end of its latest finished turn. */
  stop?: Sighting;
  /** Since when a turn may be running that has not been seen to end. */
  open?: Moment;
}

/** A session's work on one branch. */
export interface Stint {
  branch: string;
  start: Sighting;
  /** Its latest hook. */
  seen: Moment;
  /** The current one is last. */
  spells: Spell[];
  /** The last thing that it said at the end of a turn: masked, and cut. */
  message?: Moment & { text: string };
}

export interface SessionIdentity {
  host: Host;
  id: string;
  /** The worktree's git directory, from the common one: the same after a move, and in a container. */
  worktree: string;
}

export interface Session extends SessionIdentity {
  started_at: number;
  /** It has sent `prompt`, so no turn of it begins unseen. */
  has_prompted?: boolean;
  /** When it was last reminded, and how many turns in a row, until a turn ends without a reminder. */
  reminded?: { at: number; times: number };
  /** When a turn last answered a reminder. */
  answered_at?: number;
  /** The host dropped the briefing, so the next prompt carries it. */
  briefing_owed?: boolean;
  /** The current one is last. */
  stints: Stint[];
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
  return readSessionFile(store, `${sessionKey(identity)}.json`);
}

export function readSessions(store: Store): Session[] {
  return listActivity(store, "sessions").flatMap((name) => readSessionFile(store, name) ?? []);
}

export function writeSession(store: Store, session: Session): void {
  const at = session.stints.at(-1)?.seen.at ?? session.started_at;
  writeActivity(store, "sessions", `${sessionKey(session)}.json`, { content: session, at });
}

export function clearMessages(store: Store, isDoomed: (stint: Stint, session: Session) => boolean): void {
  for (const session of readSessions(store)) {
    // A turn that was on several branches leaves its message on each.
    const texts = session.stints.flatMap((stint) =>
      stint.message && isDoomed(stint, session) ? stint.message.text : [],
    );
    const doomed = session.stints.filter(({ message }) => message && texts.includes(message.text));
    for (const stint of doomed) delete stint.message;
    if (doomed.length > 0) writeSession(store, session);
  }
}

function readSessionFile(store: Store, name: string): Session | undefined {
  const content = readActivity(store, "sessions", name);
  return isSession(content) ? content : undefined;
}

function isSession(value: unknown): value is Session {
  if (!isJsonObject(value)) return false;
  const { host, id, worktree, started_at: started, stints } = value;
  const isIdentified = isHost(host) && typeof id === "string" && typeof worktree === "string";
  return isIdentified && typeof started === "number" && Array.isArray(stints) && stints.every(isStint);
}

function isStint(value: unknown): boolean {
  if (!isJsonObject(value)) return false;
  const { branch, start, seen, spells, message } = value;
  const hasSpells = Array.isArray(spells) && spells.every(isSpell);
  const isSound = message === undefined || (isMoment(message) && typeof message.text === "string");
  return typeof branch === "string" && isMoment(seen) && isSighting(start) && hasSpells && isSound;
}

function isSpell(value: unknown): boolean {
  if (!isJsonObject(value)) return false;
  const { from, stop, open } = value;
  return isSighting(from) && (stop === undefined || isSighting(stop)) && (open === undefined || isMoment(open));
}

function isMoment(value: unknown): value is JsonObject {
  return isJsonObject(value) && typeof value.at === "number" && typeof value.clock === "number";
}

function isSighting(value: unknown): boolean {
  if (!isMoment(value) || !isJsonObject(value.snapshot)) return false;
  const { head, changed_files: paths, changed_blobs: blobs = [] } = value.snapshot;
  const isTextList = (list: unknown): boolean => Array.isArray(list) && list.every((item) => typeof item === "string");
  return typeof head === "string" && (head === NO_COMMIT || isObjectId(head)) && [paths, blobs].every(isTextList);
}

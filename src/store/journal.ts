// What is known of one conversation, in two files of JSON lines. `NAME.turns` has its events and none of its words, so
// that every reader can afford all of them. `NAME.words` is read on demand. Hooks may append to either at the same
// time. Neither is a record: a damaged line counts as absent, and nothing is flushed, since a hook runs on every turn.
import { constants, writeFileSync } from "node:fs";
import { sep } from "node:path";
import {
  isHost,
  type Caller,
  type Conversation,
  type Host,
  type Todo,
  type Transcript,
  type TurnEnding,
  type TurnWords,
} from "../base/conversation";
import { checksum, isJsonObject, objectAt, parseJsonObject, type JsonObject } from "../base/text";
import { DAY } from "../base/time";
import { worktreeKey } from "../git/worktrees";
import { modifiedAt, readJsonFile, readText, removeFile, withPlainFile } from "../system/files";
import { jotDown, listVaultFolder, replaceInGitDirectory } from "./vault";
import type { Store, Workspace } from "./workspace";
import { ensureFolder, makePrivate, replaceFile } from "./write-files";

export const TURN_LIFETIME: number = 14 * DAY;
const VERSION = 2;
const MAX_BYTES = 256 * 1024 * 1024;
const MAX_ID_LENGTH = 128;
const APPEND = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW;

/** Where a conversation stood. */
export interface Position {
  /** See `worktreeKey`. Undefined on another machine. */
  worktree: string | undefined;
  root: string;
  branch: string;
  /** As a record's `branch_start`. */
  branchStart?: string;
  /** The size of HEAD's reflog, which marks a place in it. */
  reflogSize?: number;
  /** The conversation's own thread has followed it to this branch. */
  isFollowed?: boolean;
}

export type Entry =
  /** The newest holds. `teammate` is set for turns that came by `sync --team`. */
  | { kind: "conversation"; transcript?: string; isScripted?: boolean; isHooked?: boolean; teammate?: string }
  | { kind: "start"; source: string; order?: number; position: Position; snapshot?: string }
  /** A turn begins. `hash` is that of its prompt, and absent when no prompt hook began it. `thread` is set only where the events before it no longer tell. */
  | { kind: "prompt"; id: string; order: number; position: Position; snapshot?: string; hash?: string; thread?: string }
  /** `isBackground`: a sub-agent works on after the turn has ended. */
  | { kind: "tool"; paths: string[]; isBackground?: boolean }
  /** `seen`: another's hook or command looked at a turn that had no end. */
  | {
      kind: "stop" | "seen";
      turn: string;
      order: number;
      position: Position;
      snapshot?: string;
      ending?: TurnEnding;
      /** See `changesOfTurn`. */
      files: [path: string, version: string][];
      /** When the files were looked at, if that was not at `order`. */
      asOf?: number;
      /** The files are its own only if a tool ran, of which a hook may tell after the stop. */
      needsTool?: boolean;
      /** It changed files on a branch that the server had deleted already, so that is no sign of their merge. */
      isUpstreamGone?: boolean;
    }
  /** `continue`. With no `thread`, what follows is new work. `host` is the one that a person had started on it. `branch` is set when the thread was here. */
  | { kind: "joined"; order: number; thread?: string; host?: Host; branch?: string }
  /** It stored this record. */
  | { kind: "noted"; id: string }
  /** One of our MCP tools is about to be called. */
  | { kind: "call"; id: string; cwd: string }
  /** `isOwed`: the host has lost the briefing, and the next hook that can must give it again. */
  | { kind: "compact" | "unheard"; isOwed?: boolean }
  /** We spoke to it. Of two hooks that race to do so, the first to append a `token` for that `number` wins. */
  | { kind: "briefed" | "reminded" | "asked" | "told"; number: number; token: string; about?: string }
  /** The usage that it was asked about has fallen again. */
  | { kind: "relieved"; about: string }
  /** Hooks were turned off. */
  | { kind: "off" };

export type JournalEvent = Entry & {
  at: number;
  /** The same by the machine's clock, which files share and MAJORDOMUS_NOW does not move. */
  clock: number;
};

export interface Journal {
  /** Of its files, without the ending. */
  name: string;
  /** Undefined for the one in which a worktree's people have their `continue`. */
  conversation: Conversation | undefined;
  events: JournalEvent[];
  /** Set, and never stored, when the events were just made from it. */
  transcript?: Transcript;
}

/** What was said in a turn, masked. A journal's own hooks keep only `prompts` and `reply`. */
export interface KeptWords extends Partial<Pick<TurnWords, "prompts" | "reply" | "results" | "plan" | "commands">> {
  turn: string;
  todos?: Todo[];
  summary?: string;
}

export function agentsPath(store: Store, ...names: string[]): string {
  // A start names hundreds of these files, and `join` would take as long as reading them.
  return [store.vault, "agents", ...names].join(sep);
}

/** `worktree` tells apart people, and the conversations of a host that gives no id. */
export function journalName(conversation: Conversation | undefined, worktree: string): string {
  const id = conversation?.id.slice(0, MAX_ID_LENGTH) ?? "";
  const isPlain = /^[a-z\d_-]{1,64}$/.test(id);
  return `${conversation?.host ?? "person"}-${isPlain ? id : checksum(id || worktree)}`;
}

/** It has no events when nothing is known of the conversation. */
export function readJournal(store: Store, conversation: Conversation | undefined, worktree: string): Journal {
  const name = journalName(conversation, worktree);
  const bounded = conversation && { host: conversation.host, id: conversation.id.slice(0, MAX_ID_LENGTH) };
  return { name, conversation: bounded, events: readNamed(store, name)?.events ?? [] };
}

export function journalOf({ store, checkout }: Omit<Workspace, "world">, { conversation }: Caller): Journal {
  return readJournal(store, conversation, worktreeKey(checkout));
}

/** Those whose names begin with `prefix`, and that were written to `since`, by the machine's clock. */
export function readJournals(store: Store, { prefix = "", since = 0 } = {}): Journal[] {
  return listVaultFolder(store, agentsPath(store, "journals")).flatMap((file) => {
    if (!file.endsWith(".turns") || !file.startsWith(prefix)) return [];
    // A file's time may lag behind the clock.
    if (since > 0 && (modifiedAt(agentsPath(store, "journals", file)) ?? 0) < since - 2000) return [];
    return readNamed(store, file.slice(0, -".turns".length)) ?? [];
  });
}

function readNamed(store: Store, name: string): Journal | undefined {
  const [header, ...rows] = readLines(agentsPath(store, "journals", `${name}.turns`));
  if (header?.schema_version !== VERSION) return undefined;
  const { host, id } = header;
  const conversation = isHost(host) && typeof id === "string" ? { host, id } : undefined;
  return { name, conversation, events: (rows as unknown[]).filter(isEvent) };
}

function readLines(path: string): JsonObject[] {
  const rows = readText(path).split("\n");
  return rows.map((line) => (line ? parseJsonObject(line) : undefined)).filter((row) => row !== undefined);
}

/** Looks only at what a reader would trip over. */
function isEvent(value: unknown): value is JournalEvent {
  const { kind, at, order, id, position, paths, files } = value as JsonObject;
  const isPlaced = isJsonObject(position) && typeof position.branch === "string" && typeof position.root === "string";
  if (typeof at !== "number") return false;
  if (kind === "tool") return Array.isArray(paths) && paths.every((path) => typeof path === "string");
  if (kind === "prompt") return isPlaced && typeof order === "number" && typeof id === "string";
  if (kind === "stop" || kind === "seen")
    return isPlaced && typeof order === "number" && Array.isArray(files) && files.every(Array.isArray);
  return kind === "start" ? isPlaced : kind !== "joined" || typeof order === "number";
}

/** Adds the entries to the file, and to `journal`. */
export function appendToJournal(store: Store, journal: Journal, at: number, entries: readonly Entry[]): void {
  const events = entries.map((entry) => ({ ...entry, at, clock: Date.now() }));
  journal.events.push(...events);
  appendLines(store, `${journal.name}.turns`, events, [{ schema_version: VERSION, ...journal.conversation }]);
}

/** Whether this process is the one to say something, when a host may run two of our hooks at once. */
export function claim(
  store: Store,
  journal: Journal,
  at: number,
  kind: "briefed" | "reminded" | "asked" | "told",
  about?: string,
): boolean {
  const ofKind = (events: readonly JournalEvent[]): Extract<JournalEvent, { token: string }>[] =>
    events.filter((event) => "token" in event).filter((event) => event.kind === kind);
  const [number, token] = [(ofKind(journal.events).at(-1)?.number ?? 0) + 1, newStepId()];
  appendToJournal(store, journal, at, [{ kind, number, token, about }]);
  return ofKind(readNamed(store, journal.name)?.events ?? []).find((event) => event.number === number)?.token === token;
}

export function appendWords(store: Store, { name }: Journal, words: KeptWords): void {
  appendLines(store, `${name}.words`, [words], []);
}

/** By turn. */
export function readWords(store: Store, { name }: Journal): Map<string, KeptWords> {
  const words = new Map<string, KeptWords>();
  for (const row of readLines(agentsPath(store, "journals", `${name}.words`)) as unknown as KeptWords[]) {
    const prompts: unknown = row.prompts ?? [];
    const isSound = Array.isArray(prompts) && prompts.every((prompt) => typeof objectAt(prompt).text === "string");
    if (isSound && typeof (row.reply ?? "") === "string") words.set(row.turn, { ...words.get(row.turn), ...row });
  }
  return words;
}

function appendLines(store: Store, file: string, rows: readonly object[], header: readonly object[]): void {
  if (rows.length === 0) return;
  ensureFolder(store, agentsPath(store, "journals"));
  withPlainFile(agentsPath(store, "journals", file), APPEND, (descriptor, size) => {
    if (size === 0) makePrivate(store, descriptor);
    // One write, so that two hooks' lines never mix. It begins a line, in case the one before was cut short.
    writeFileSync(descriptor, asText(size === 0 ? [...header, ...rows] : rows));
  });
}

const asText = (rows: readonly object[]): string => rows.map((row) => `\n${JSON.stringify(row)}`).join("");

/** A journal with no event is removed. */
export function replaceJournal(store: Store, { name, conversation, events }: Journal): void {
  const rows = events.length > 0 ? [{ schema_version: VERSION, ...conversation }, ...events] : [];
  replaceLines(store, `${name}.turns`, rows);
}

export function replaceWords(store: Store, { name }: Journal, words: readonly KeptWords[]): void {
  replaceLines(store, `${name}.words`, words);
}

function replaceLines(store: Store, file: string, rows: readonly object[]): void {
  if (rows.length === 0) removeFile(agentsPath(store, "journals", file));
  else replaceInGitDirectory(store, agentsPath(store, "journals", file), asText(rows));
}

/** Loading node:crypto would slow every turn, and an ID is no secret. */
export function newStepId(): string {
  return Array.from({ length: 16 }, () => Math.floor(Math.random() * 16).toString(16)).join("");
}

/**
 * A number that is greater than that of every step written here, and than `after`. It is the time in milliseconds while
 * the clock goes forward, so that steps from other machines can be placed among these.
 */
export function nextOrder(store: Store, now: number, after = 0): number {
  const order = Math.floor(Math.max(now - 1, after, Number(readText(agentsPath(store, "order"))) || 0)) + 1;
  jotDown(store, agentsPath(store, "order"), String(order));
  return order;
}

/** When what has expired was last erased, and when the next thing expires. */
export interface Sweep {
  at: number;
  due: number;
  /** The opt-outs that it carried out. */
  optOuts: string;
  /** By thread: when it was first seen not to be open. Only for those whose notes still have snapshots. */
  ended: Record<string, number>;
}

export function readSweep(store: Store): Partial<Sweep> {
  return readJsonFile(agentsPath(store, "sweep.json"), MAX_BYTES) ?? {};
}

export function writeSweep(store: Store, sweep: Sweep): void {
  replaceInGitDirectory(store, agentsPath(store, "sweep.json"), JSON.stringify(sweep));
}

export function callForSweep(store: Store): void {
  writeSweep(store, { at: 0, optOuts: "", ended: {}, ...readSweep(store), due: 0 });
}

/** A transcript outlives `forget`. So for each conversation, or `*` for all, this has the time up to which it is withheld. */
export function readWithheld(store: Store): Map<string, number> {
  const entries = Object.entries(readJsonFile(agentsPath(store, "withheld.json"), MAX_BYTES) ?? {});
  return new Map(entries.map(([key, until]) => [key, Number(until)]));
}

export function withhold(store: Store, keys: readonly string[], until: number): void {
  if (keys.length === 0) return;
  const withheld = new Map([...readWithheld(store), ...keys.map((key) => [key, until] as const)]);
  ensureFolder(store, agentsPath(store));
  replaceFile(store, agentsPath(store, "withheld.json"), JSON.stringify(Object.fromEntries(withheld)));
}

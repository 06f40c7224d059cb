import { Buffer } from "node:buffer";
import type { RecordHeader } from "../base/results";
import { isoSeconds, parseTime } from "../base/time";
import { isObjectId, NO_COMMIT } from "../base/tree-state";
import type { Unreadable } from "../system/files";
import { formatFields, parseFields } from "./fields";

const LAST_STAMP_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);
const RECORD_NAME =
  /^\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3])[0-5]\d[0-5]\dZ--[\w.-]+$(?<=.--(?:[0-9a-f]{7}|NONE)--[0-9a-f]{16}\.md)/;

export function branchKey(branch: string): string {
  return branch.replace(/[^\w.-]/gu, "-").slice(0, 64);
}

export function recordId(stamp: string, branch: string, head: string, suffix: string): string {
  return [stamp, branchKey(branch), head.slice(0, 7), suffix].join("--");
}

/** A file name of the form that we and the shell tool write. */
export function isRecordName(name: string): boolean {
  return RECORD_NAME.test(name);
}

export function idOfName(name: string): string {
  return name.endsWith(".md") ? name.slice(0, -3) : name;
}

/** The random part of an id, which is enough to name a record in a command. */
export function suffixOfId(id: string): string {
  return isRecordName(`${id}.md`) ? id.slice(-16) : id;
}

export function stampOfName(name: string): string {
  return name.slice(0, "20260903T201455Z".length);
}

export function stampOfTime(time: number): string {
  return isoSeconds(Math.min(time, LAST_STAMP_TIME)).replace(/[-:]/g, "");
}

/** A record's place in its branch's order. */
export function stampOf({ name, createdAt }: { name: string; createdAt: number }): string {
  return isRecordName(name) ? stampOfName(name) : stampOfTime(createdAt);
}

/** The clock, or one second after the branch's newest: order must hold within a second, and when a clock steps back. */
export function nextStamp(now: number, newest: string | undefined): string {
  if (newest === undefined) return stampOfTime(now);
  const part = (start: number, length = 2): number => Number(newest.slice(start, start + length));
  return stampOfTime(Math.max(now, Date.UTC(part(0, 4), part(4) - 1, part(6), part(9), part(11), part(13) + 1)));
}

/** The `outcome` of a closing record, and of a task that `done` ended. */
export const COMPLETED = "completed";

export function isClosing(record: { header: RecordHeader }): boolean {
  return record.header.outcome === COMPLETED;
}

export const SCHEMA_VERSION = 1;
/** Room for the largest note and the largest header, several times over. */
export const MAX_RECORD_BYTES = 8 * 1024 * 1024;
/** `task_id` and `profile` of a record that has no task. */
export const NO_TASK = "none";

/** These keys always stand. */
const FIXED_FORM = {
  schema_version: "number",
  created_at: "time",
  task_id: "text",
  profile: "text",
  owner: "prose",
  repository_id: "text",
  worktree: "text",
  branch: "text",
  head: "word",
  working_tree: "text",
  changed_files: "list",
} as const;

const HEADER_FORM = {
  ...FIXED_FORM,
  changed_blobs: "list",
  changed_files_total: "number",
  previous: "text",
  agent: "text",
  outcome: "text",
  verify_command: "text",
  verify_exit: "number",
  verify_seconds: "number",
  thread: "text",
  joins: "text",
  replaces: "text",
  upstream: "text",
  ends: "text",
  branch_start: "text",
  conversation: "text",
  subfolder: "text",
  change: "text",
} as const;

export interface ParsedRecord {
  kind: "record";
  header: RecordHeader;
  /** `created_at` in milliseconds. */
  createdAt: number;
  /** The offset of the note's first byte. */
  noteStart: number;
}

/** Reads the header, and leaves the note undecoded. */
export function parseRecord(bytes: Buffer): ParsedRecord | Unreadable {
  const refuse = (why: string): Unreadable => ({ kind: "unreadable", why: `not a record: ${why}` });
  const noteStart = findNoteStart(bytes);
  if (noteStart === undefined) return refuse("it has no whole header");
  const fields = parseFields(HEADER_FORM, bytes.toString("utf8", 0, noteStart));
  const { schema_version: version = 0, head } = fields;
  const createdAt = parseTime(fields.created_at);
  if (version > SCHEMA_VERSION)
    return { kind: "unreadable", why: `schema_version ${version} needs a newer Majordomus` };
  if (version < 1) return refuse("it has no schema_version");
  if (createdAt === undefined) return refuse("created_at is not a time");
  if (fields.branch === "") return refuse("it has no branch");
  if (head !== NO_COMMIT && !isObjectId(head)) return refuse("head is not a commit id");
  fields.task_id ||= NO_TASK;
  fields.profile ||= NO_TASK;
  return { kind: "record", header: withoutEmptyKeys(fields) as RecordHeader, createdAt, noteStart };
}

/** The text of a record: its header, a blank line, and the note. */
export function formatRecord(header: RecordHeader, note: string): string {
  return `---\n${formatFields(HEADER_FORM, withoutEmptyKeys(header))}---\n\n${note}`;
}

function withoutEmptyKeys(header: Partial<RecordHeader>): Partial<RecordHeader> {
  const hasValue = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : (value ?? "") !== "");
  return Object.fromEntries(Object.entries(header).filter(([key, value]) => key in FIXED_FORM || hasValue(value)));
}

/** Git may have given a committed record CRLF line ends, and an editor a BOM. This fits UTF-8 and Latin-1 alike. */
const HEADER = /^(?:\ufeff|\xef\xbb\xbf)?---\r?(?=\n)[^]*?\n---(?:\r?\n(?:\r?\n)?|$)/;

/** Where the note of a record begins. Undefined when it has no whole header. */
export function findNoteStart(record: Buffer | string): number | undefined {
  return HEADER.exec(typeof record === "string" ? record : record.toString("latin1"))?.[0].length;
}

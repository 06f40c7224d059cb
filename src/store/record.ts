import { Buffer } from "node:buffer";
import type { Origin, RecordHeader } from "../base/results";
import { safeJson } from "../base/text";
import { isoSeconds, parseTime } from "../base/time";
import { isObjectId, NO_COMMIT } from "../base/tree-state";

const KEY_LENGTH = 64;
const STAMP_LENGTH = "20260903T201455Z".length;
const LAST_STAMP_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);
const RECORD_NAME =
  /^\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3])[0-5]\d[0-5]\dZ--[\w.-]+$(?<=.--(?:[0-9a-f]{7}|NONE)--[0-9a-f]{16}\.md)/;

export function branchKey(branch: string): string {
  return branch.replace(/[^\w.-]/gu, "-").slice(0, KEY_LENGTH);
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

/** The id in a name such as `<id>.md~` or `.<id>.md.swp`. */
export function idInside(name: string): string | undefined {
  return /\d{8}T\d{6}Z--[\w.-]+--[0-9a-f]{16}/.exec(name)?.[0];
}

/** The random part of an id, which is enough to name a record in a command. */
export function suffixOfId(id: string): string {
  return isRecordName(`${id}.md`) ? id.slice(-16) : id;
}

export function stampOfName(name: string): string {
  return name.slice(0, STAMP_LENGTH);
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

/** A record that this repository holds, with what only the store knows about it. */
export interface StoredRecord {
  id: string;
  header: RecordHeader;
  /** `created_at` in milliseconds. */
  createdAt: number;
  origin: Origin;
  teammate: string | undefined;
  /** The copy that was read: the vault's, if it has a readable one. */
  file: string;
  /** The copy in this worktree's store. */
  worktreeFile: string | undefined;
}

export function isClosing(record: { header: RecordHeader }): boolean {
  return record.header.outcome === COMPLETED;
}

export const SCHEMA_VERSION = 1;
/** Room for the largest note and the largest header, several times over. */
export const MAX_RECORD_BYTES = 8 * 1024 * 1024;
/** `task_id` and `profile` of a record that has no task. */
export const NO_TASK = "none";

/** In the order in which they are written. */
const OPTIONAL_SCALARS = [
  "changed_files_total",
  "previous",
  "agent",
  "outcome",
  "verify_command",
  "verify_exit",
  "verify_seconds",
  "thread",
  "joins",
  "replaces",
  "upstream",
  "ends",
  "branch_start",
  "conversation",
  "subfolder",
  "change",
] as const;

const NUMBERS: readonly string[] = ["changed_files_total", "verify_exit", "verify_seconds"];

export interface ParsedRecord {
  kind: "record";
  header: RecordHeader;
  /** `created_at` in milliseconds. */
  createdAt: number;
  /** The offset of the note's first byte. */
  noteStart: number;
}

export type RecordReading = ParsedRecord | { kind: "unreadable"; why: string };

/** Reads the header, and leaves the note undecoded. */
export function parseRecord(bytes: Buffer): RecordReading {
  const bounds = findHeader(bytes);
  if (typeof bounds === "string") return unreadable(`not a record: ${bounds}`);
  return readHeader(readFields(bytes.toString("utf8", bounds.start, bounds.end)), bounds.noteStart);
}

/** The note of a record whose header is known already. */
export function noteOfRecord(bytes: Buffer): Buffer | undefined {
  const bounds = findHeader(bytes);
  return typeof bounds === "string" ? undefined : bytes.subarray(bounds.noteStart);
}

function findHeader(bytes: Buffer): { start: number; end: number; noteStart: number } | string {
  // Git may have given a committed record CRLF line ends, and an editor a BOM.
  const start = /^(?:\xef\xbb\xbf)?---\r?\n/.exec(bytes.toString("latin1", 0, 8))?.[0].length;
  if (start === undefined) return "it has no header";
  for (let end = bytes.indexOf("\n---", start - 1); end !== -1; end = bytes.indexOf("\n---", end + 1)) {
    const closing = /^\n---(?:\r?\n(?:\r?\n)?|$)/.exec(bytes.toString("latin1", end, end + 8));
    if (closing) return { start, end, noteStart: end + closing[0].length };
  }
  return "its header never ends";
}

function unreadable(why: string): RecordReading {
  return { kind: "unreadable", why };
}

function readHeader(fields: Fields, noteStart: number): RecordReading {
  const { text, word, list } = fields;
  const version = wholeNumber(fields, "schema_version") ?? 0;
  if (version > SCHEMA_VERSION) return unreadable(`schema_version ${version} needs a newer Majordomus`);
  if (version < 1) return unreadable("not a record: it has no schema_version");
  const createdAt = parseTime(word("created_at"));
  if (createdAt === undefined) return unreadable("not a record: created_at is not a time");
  if (text("branch") === "") return unreadable("not a record: it has no branch");
  const head = word("head");
  if (head !== NO_COMMIT && !isObjectId(head)) return unreadable("not a record: head is not a commit id");

  const header: RecordHeader = {
    schema_version: version,
    created_at: word("created_at"),
    task_id: text("task_id") || NO_TASK,
    profile: text("profile") || NO_TASK,
    owner: text("owner"),
    repository_id: text("repository_id"),
    worktree: text("worktree"),
    branch: text("branch"),
    head,
    working_tree: text("working_tree"),
    changed_files: list("changed_files") ?? [],
  };
  const blobs = list("changed_blobs");
  if (blobs) header.changed_blobs = blobs;
  for (const key of OPTIONAL_SCALARS) {
    const value = NUMBERS.includes(key) ? wholeNumber(fields, key) : text(key) || undefined;
    if (value !== undefined) Object.assign(header, { [key]: value });
  }
  return { kind: "record", header, createdAt, noteStart };
}

function wholeNumber(fields: Fields, key: string): number | undefined {
  return /^\d{1,15}$/.test(fields.text(key)) ? Number(fields.text(key)) : undefined;
}

/** The text of a record: its header, a blank line, and the note. */
export function formatRecord(header: RecordHeader, note: string): string {
  const line = (key: string, value: string | number): string =>
    `${key}: ${typeof value === "number" ? value : scalar(value)}`;
  const lines = [
    line("schema_version", header.schema_version),
    `created_at: ${header.created_at}`,
    line("task_id", header.task_id),
    line("profile", header.profile),
    `owner: ${safeJson(header.owner)}`,
    line("repository_id", header.repository_id),
    line("worktree", header.worktree),
    line("branch", header.branch),
    line("head", header.head),
    line("working_tree", header.working_tree),
    ...listLines("changed_files", header.changed_files),
    ...(header.changed_blobs?.length ? listLines("changed_blobs", header.changed_blobs) : []),
    ...OPTIONAL_SCALARS.flatMap((key) => {
      const value = header[key];
      return value === undefined ? [] : [line(key, value)];
    }),
  ];
  return `---\n${lines.join("\n")}\n---\n\n${note}`;
}

// The flat YAML of record headers and tasks: `key: value` lines and lists of plain items. A YAML parser cannot read
// it, because the shell tool leaves values such as `@types/x.d.ts` and `1.10` unquoted and means them as text.

export interface Fields {
  /** Empty when there is no such field. */
  text: (key: string) => string;
  /** Times and ids hold no white space or quotes, but another YAML writer may put some around them. */
  word: (key: string) => string;
  list: (key: string) => string[] | undefined;
}

const STARTS_AS_SYNTAX = /^(?:[\s,[\]{}#&*!|>'"%@`]|[-?:](?:\s|$))/;
const HOLDS_SYNTAX = /:(?:\s|$)|\s#|\s$|[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]/;
// What YAML 1.1 or 1.2 reads as null, a boolean, a number or a date.
const WORD_OF_ANOTHER_TYPE = /^(?:|~|null|true|false|yes|no|on|off|y|n|=|<<|[-+]?\.(?:inf|nan))$/i;
const NUMBER = /^[-+]?(?:0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_:]*(?:\.[\d_]*)?|\.[\d_]*)?(?:e[-+]?\d+)?)$/i;
const DATE = /^\d{4}-\d\d?-\d\d?(?:$|[Tt\s])/;
const NEEDS_QUOTES = [STARTS_AS_SYNTAX, HOLDS_SYNTAX, WORD_OF_ANOTHER_TYPE, NUMBER, DATE];

/** The text bare where YAML reads it back unchanged, else quoted. */
export function scalar(text: string): string {
  return NEEDS_QUOTES.some((pattern) => pattern.test(text)) ? safeJson(text) : text;
}

export function listLines(key: string, items: readonly string[]): string[] {
  return [`${key}:`, ...items.map((item) => `  - ${scalar(item)}`)];
}

/** The top-level fields. The first of a repeated key wins, and lines of any other form are passed over. */
export function readFields(source: string): Fields {
  const fields = new Map<string, string | string[]>();
  let list: string[] | undefined;
  for (const line of source.split(/\r?\n|\r$/)) {
    const item = /^ *- /.exec(line);
    if (item) list?.push(unquoted(line.slice(item[0].length)));
    const [start, key] = /^(\w+):(?:[ \t]+|$)/.exec(line) ?? [];
    if (start === undefined || key === undefined) continue;
    const value = line.slice(start.length);
    list = value === "" ? [] : undefined;
    if (!fields.has(key)) fields.set(key, list ?? unquoted(value));
  }
  const text = (key: string): string => {
    const value = fields.get(key);
    return typeof value === "string" ? value : "";
  };
  return {
    text,
    word: (key) =>
      text(key)
        .trim()
        .replace(/^'(.*)'$/, "$1"),
    list: (key) => [fields.get(key)].find((value) => Array.isArray(value)),
  };
}

function unquoted(value: string): string {
  if (value.length < 2 || !value.startsWith('"') || !value.endsWith('"')) return value;
  try {
    return JSON.parse(value) as string;
  } catch {
    // The shell tool escapes nothing itself, but passes on git's octal escapes in file names.
    return value.slice(1, -1).replace(/(?:\\[0-3][0-7]{2})+/g, (run) => {
      const octals = run.split("\\").slice(1);
      return Buffer.from(octals.map((octal) => parseInt(octal, 8))).toString();
    });
  }
}

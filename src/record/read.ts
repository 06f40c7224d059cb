import { listField, readFields, textField, type Fields } from "../base/fields";
import type { RecordHeader } from "../base/results";
import { parseTime } from "../base/time";
import { isObjectId, NO_COMMIT } from "../base/tree-state";

export const SCHEMA_VERSION = 1;
/** Room for the largest note and the largest header, several times over. */
export const MAX_RECORD_BYTES = 8 * 1024 * 1024;
/** `task_id` and `profile` of a record that has no task. */
export const NO_TASK = "none";

const OPTIONAL_TEXTS = [
  ...(["previous", "agent", "outcome", "verify_command"] as const),
  ...(["thread", "joins", "ends", "branch_start", "conversation", "subfolder", "change"] as const),
];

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
  const text = (key: string, otherwise = ""): string => textField(fields, key) ?? otherwise;
  // Times and commit ids hold no white space or quotes, but another YAML writer may put some around them.
  const word = (key: string): string =>
    text(key)
      .trim()
      .replace(/^'(.+)'$/, "$1");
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
    task_id: text("task_id", NO_TASK),
    profile: text("profile", NO_TASK),
    owner: text("owner"),
    repository_id: text("repository_id"),
    worktree: text("worktree"),
    branch: text("branch"),
    head,
    working_tree: text("working_tree"),
    changed_files: listField(fields, "changed_files") ?? [],
  };
  const blobs = listField(fields, "changed_blobs");
  if (blobs) header.changed_blobs = blobs;
  for (const key of OPTIONAL_TEXTS) {
    if (text(key) !== "") header[key] = text(key);
  }
  for (const key of ["changed_files_total", "verify_exit", "verify_seconds"] as const) {
    const value = wholeNumber(fields, key);
    if (value !== undefined) header[key] = value;
  }
  return { kind: "record", header, createdAt, noteStart };
}

function wholeNumber(fields: Fields, key: string): number | undefined {
  const text = textField(fields, key);
  return text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

import { Failure } from "../base/failure";
import type { RecordSummary } from "../base/results";
import { MAX_RECORD_BYTES, parseRecord, type ParsedRecord } from "../record/read";
import type { StoredRecord } from "../record/stored";
import { readPlainFile } from "../system/files";
import { shownPath, type Store } from "./layout";

export type RecordFile = ParsedRecord & { bytes: Buffer };

export function readRecordFile(path: string): RecordFile | { kind: "absent" } | { kind: "unreadable"; why: string } {
  const file = readPlainFile(path, MAX_RECORD_BYTES);
  if (file.kind !== "read") return file;
  const parsed = parseRecord(file.bytes);
  return parsed.kind === "record" ? { ...parsed, bytes: file.bytes } : parsed;
}

export interface ServedRecord {
  summary: Omit<RecordSummary, "thread">;
  bytes: Buffer;
  note: string;
}

/** The whole record and the path to print for it. Where two copies differ, the vault's is served. */
export function serveRecord(store: Store, record: StoredRecord): ServedRecord {
  const { id, file, worktreeFile, origin, teammate } = record;
  const read = readRecordFile(file);
  if (read.kind !== "record") {
    throw new Failure("system", `${shownPath(store, file)} was removed or damaged while it was being read`, {
      hint: "try again",
    });
  }
  const path = worktreeFile !== undefined && isSameCopy(store, record, worktreeFile, read.bytes) ? worktreeFile : file;
  return {
    summary: {
      id,
      path: shownPath(store, path),
      origin,
      ...(teammate !== undefined && { teammate }),
      ...record.header,
    },
    bytes: read.bytes,
    note: read.bytes.toString("utf8", read.noteStart),
  };
}

function isSameCopy(store: Store, record: StoredRecord, worktreeFile: string, served: Buffer): boolean {
  if (worktreeFile === record.file) return true;
  const copy = readPlainFile(worktreeFile, MAX_RECORD_BYTES);
  if (copy.kind === "read" && copy.bytes.equals(served)) return true;
  if (copy.kind !== "absent") {
    const path = shownPath(store, worktreeFile);
    store.warn(`${path} differs from the vault's copy, which is served; \`majordomus doctor\` says more`);
  }
  return false;
}

import { constants, statSync, writeFileSync } from "node:fs";
import { errorMessage, Failure } from "../base/failure";
import { parseJsonObject, safeJson } from "../base/text";
import { VERSION } from "../base/world";
import { isAbsence, listFolder, readRange, withPlainFile } from "../system/files";
import { shownPath, type Store } from "./workspace";
import { makePrivate } from "./write-files";

export type LedgerEvent = { ts: string; event: string } & Record<string, unknown>;

interface EventLead {
  ts: string;
  event: "task.started" | "task.handed_over" | "task.finished";
  head: string;
  branch: string;
}

const NEWLINE = 0x0a;
const CHUNK_BYTES = 64 * 1024;
const MAX_LINE_BYTES = 1024 * 1024;

export function formatEvent({ ts, event, head, branch }: EventLead, fields: object): string {
  return safeJson({ ts, event, head, branch, by: `majordomus/${VERSION}`, ...fields });
}

/** Undefined for a torn line. */
export function parseEvent(line: string): LedgerEvent | undefined {
  const value = parseJsonObject(line);
  return typeof value?.ts === "string" && typeof value.event === "string" ? (value as LedgerEvent) : undefined;
}

export function ledgerSize(store: Store): number {
  return statSync(store.ledger, { throwIfNoEntry: false })?.size ?? 0;
}

/** Appends the line, unless an earlier attempt, made when the ledger had `sizeBefore` bytes, got it in. */
export function appendOnce(store: Store, line: string, sizeBefore: number): void {
  const flags = constants.O_RDWR | constants.O_APPEND | constants.O_CREAT;
  withPlainFile(store.ledger, flags, (descriptor, size) => {
    if (size === 0) makePrivate(store, descriptor);
    const isIn = holdsLine(descriptor, line, sizeBefore, size);
    // A full disk tears a line, and the torn part must not swallow this one.
    const isTorn = size > 0 && readRange(descriptor, size - 1, 1)[0] !== NEWLINE;
    const text = (isTorn ? "\n" : "") + (isIn ? "" : `${line}\n`);
    if (text !== "") writeFileSync(descriptor, text);
  });
}

function holdsLine(descriptor: number, line: string, start: number, end: number): boolean {
  const overlap = Buffer.byteLength(line);
  for (let at = start; at < end; at += CHUNK_BYTES) {
    if (readRange(descriptor, at, CHUNK_BYTES + overlap).includes(line)) return true;
  }
  return false;
}

/** The ledger's lines from the last to the first, read only as far as they are asked for. */
export function* linesFromEnd(store: Store): Generator<string, void> {
  let carried: Buffer = Buffer.alloc(0);
  // A FIFO has no size, and must not pass for an empty ledger.
  for (let end = Math.max(1, ledgerSize(store)); end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const chunk = Buffer.concat([readChunk(store, start, end - start), carried]);
    const whole = start === 0 ? 0 : chunk.indexOf(NEWLINE) + 1 || chunk.length;
    carried = chunk.subarray(0, whole > MAX_LINE_BYTES ? 0 : whole);
    yield* chunk.toString("utf8", whole).split("\n").filter(Boolean).reverse();
  }
}

// Opened for each chunk, so that a reader who stops early leaves nothing open.
function readChunk(store: Store, start: number, length: number): Buffer {
  try {
    return withPlainFile(store.ledger, constants.O_RDONLY, (descriptor) => readRange(descriptor, start, length));
  } catch (error) {
    if (isAbsence(error)) return Buffer.alloc(0);
    throw new Failure("system", `cannot read ${shownPath(store, store.ledger)}: ${errorMessage(error)}`, {
      hint: "make it a readable file, or move it away",
    });
  }
}

/** The file name of the record that a ledger line is about. */
export function recordNamedIn(line: string): string | undefined {
  return /"handover_path": ?"[^"]*\/([^"/]+)"/.exec(line)?.[1];
}

/** A test for whether the ledger names a file of this worktree's store. It does so only where the record was written. */
export function ledgerMentions(store: Store): (name: string) => boolean {
  // Keyed by the store's names, since keeping each name that the ledger has would keep all of its text.
  let isMentioned: Map<string, boolean> | undefined;
  const lines = linesFromEnd(store);
  return (name) => {
    try {
      isMentioned ??= new Map([store.handovers, store.closings].flatMap(listFolder).map((held) => [held, false]));
      while (isMentioned.get(name) === false) {
        const line = lines.next();
        if (line.done) return false;
        const named = recordNamedIn(line.value);
        if (named !== undefined && isMentioned.has(named)) isMentioned.set(named, true);
      }
      return isMentioned.has(name);
    } catch {
      // An unreadable ledger must not keep records from being read.
      return false;
    }
  };
}

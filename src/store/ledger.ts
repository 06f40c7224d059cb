import { constants, statSync, writeFileSync } from "node:fs";
import { orElse, tolerating } from "../base/failure";
import { parseJsonObject, safeJson } from "../base/text";
import { VERSION } from "../base/world";
import { ABSENT, listFolder, readRange, withPlainFile } from "../system/files";
import { readOrFail, type Store } from "./workspace";
import { makePrivate } from "./write-files";

export type LedgerEvent = { ts: string; event: string } & Record<string, unknown>;

const NEWLINE = 0x0a;
const CHUNK_BYTES = 64 * 1024;
const MAX_LINE_BYTES = 1024 * 1024;

export function formatEvent(lead: Record<"ts" | "event" | "head" | "branch", string>, fields: object): string {
  return safeJson({ ...lead, by: `majordomus/${VERSION}`, ...fields });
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
  withPlainFile(store.ledger, constants.O_RDWR | constants.O_APPEND | constants.O_CREAT, (descriptor, size) => {
    if (size === 0) makePrivate(store, descriptor);
    const start = Math.max(0, Math.min(sizeBefore, size) - 1);
    const tail = readRange(descriptor, start, size - start);
    // A full disk tears a line, and the torn part must not swallow this one.
    const isTorn = size > 0 && tail.at(-1) !== NEWLINE;
    writeFileSync(descriptor, (isTorn ? "\n" : "") + (tail.includes(line) ? "" : `${line}\n`));
  });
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
    yield* chunk.toString("utf8", whole).split("\n").reverse();
  }
}

// Opened for each chunk, so that a reader who stops early leaves nothing open.
function readChunk(store: Store, start: number, length: number): Buffer {
  const read = (): Buffer => withPlainFile(store.ledger, constants.O_RDONLY, (file) => readRange(file, start, length));
  return readOrFail(store, store.ledger, () => tolerating(ABSENT, read)) ?? Buffer.alloc(0);
}

/** The file name of the record that a ledger line is about. */
export function recordNamedIn(line: string): string | undefined {
  return /"handover_path": ?"[^"]*\/([^"/]+)"/.exec(line)?.[1];
}

/** The files of this worktree's store that its ledger names. It does so only where the record was written. */
export function namedInLedger(store: Store): Set<string> {
  // An unreadable ledger must not keep records from being read.
  return orElse(new Set<string>(), () => {
    const held = [store.handovers, store.closings].flatMap(listFolder);
    // Names are struck off, not gathered: a name that is cut from the ledger keeps all of that text in memory.
    const unnamed = new Set(held);
    for (const line of linesFromEnd(store)) unnamed.delete(recordNamedIn(line) ?? "");
    return new Set(held.filter((name) => !unnamed.has(name)));
  });
}

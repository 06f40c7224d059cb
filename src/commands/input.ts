import { closeSync, openSync, readSync } from "node:fs";
import { resolve, sep } from "node:path";
import { errorCode, Failure } from "../base/failure";
import { safeLine } from "../base/text";
import { sleepSync } from "../base/time";
import { parsePayload } from "../hosts/payload";
import { asLines, isTerminal, STDERR, STDIN, writeAll } from "../system/process";

const CHUNK_BYTES = 64 * 1024;

/** A file, or stdin for `-`. Stops one byte past `limit`, so that endless input ends. */
export function readInput(cwd: string, file: string, limit: number): Buffer {
  let descriptor = STDIN;
  try {
    if (file !== "-") descriptor = openSync(resolve(cwd, file), "r");
    return readUpTo(descriptor, limit + 1);
  } catch (error) {
    const hint = "check the path";
    if (errorCode(error) === "ENOENT") throw new Failure("not_found", `there is no file ${file}`, { hint });
    if (errorCode(error) === "EISDIR") throw new Failure("usage", `${file} is a folder, not a file`, { hint });
    throw error;
  } finally {
    if (descriptor !== STDIN) closeSync(descriptor);
  }
}

/** Asks on a terminal; anywhere else the answer is no. */
export function confirm(lines: readonly string[], question: string): boolean {
  if (!isTerminal(STDIN)) return false;
  writeAll(STDERR, `${asLines(lines)}${question} [y/N] `);
  // A terminal hands over one line a read.
  return /^y(es)?$/i.test(readChunk(STDIN).toString().trim());
}

/** Has a person at a terminal choose. Returns the place of the chosen line. */
export function pickOne(lines: readonly string[]): number {
  writeAll(STDERR, `${asLines(lines.map((line, at) => `${at + 1}. ${safeLine(line)}`))}Which one? [1] `);
  const answer = readChunk(STDIN).toString().trim() || "1";
  if (lines[Number(answer) - 1] !== undefined) return Number(answer) - 1;
  throw new Failure("usage", `"${answer}" is none of these`, {
    hint: `answer with a number from 1 to ${lines.length}`,
  });
}

function readUpTo(descriptor: number, most: number): Buffer {
  const chunks: Buffer[] = [];
  for (let total = 0; total < most;) {
    const chunk = readChunk(descriptor);
    if (chunk.length === 0) break;
    chunks.push(chunk);
    total += chunk.length;
  }
  return Buffer.concat(chunks).subarray(0, most);
}

const scratch = Buffer.allocUnsafe(CHUNK_BYTES);

function readChunk(descriptor: number): Buffer {
  for (;;) {
    try {
      // Copied, so that input which comes a byte at a time does not cost a whole chunk each.
      return Buffer.from(scratch.subarray(0, readSync(descriptor, scratch)));
    } catch (error) {
      if (errorCode(error) === "EOF") return Buffer.alloc(0);
      if (errorCode(error) !== "EAGAIN") throw error;
      sleepSync(2);
    }
  }
}

/** The absolute path of a file to write. Resolving alone would turn `new/` into a file named `new`. */
export function outputPath(cwd: string, given: string): string {
  if (!/\/\.{0,2}$/.test(given.replaceAll(sep, "/"))) return resolve(cwd, given);
  throw new Failure("usage", `${given} names a folder`, { hint: "add the name of the file to write" });
}

const TIMEOUT_MS = 2000;
const MAX_BYTES = 32 * 1024 * 1024;

/** A hook's stdin. A host may leave it open, so it ends as soon as it is one JSON object, or after a short wait. */
export function readPayload(): string {
  if (isTerminal(STDIN)) return "";
  // Opening the stream makes a read of an empty pipe fail at once, instead of waiting.
  process.stdin.pause();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const chunks: Buffer[] = [];
  const text = (): string => Buffer.concat(chunks).toString();
  const deadline = Date.now() + TIMEOUT_MS;
  for (let total = 0; total < MAX_BYTES;) {
    try {
      const count = readSync(STDIN, buffer);
      if (count === 0) break;
      chunks.push(Buffer.from(buffer.subarray(0, count)));
      total += count;
      if (/\}\s*$/.test(buffer.toString("latin1", Math.max(0, count - 8), count)) && parsePayload(text())) break;
    } catch (error) {
      // Only while there is nothing to read: on a crowded machine the time may pass with the payload waiting.
      if (errorCode(error) !== "EAGAIN" || Date.now() >= deadline) break;
      sleepSync(1);
    }
  }
  return text();
}

import { closeSync, openSync, readSync } from "node:fs";
import { resolve, sep } from "node:path";
import { errorCode, Failure } from "../base/failure";
import { safeLine } from "../base/text";
import { sleepSync } from "../base/time";
import { asLines, isTerminal, STDERR, STDIN, writeAll } from "../system/process";

/** A file, or stdin for `-`. Stops one byte past `limit`, so that endless input ends. */
export function readInput(cwd: string, file: string, limit: number): Buffer {
  let descriptor = STDIN;
  try {
    if (file !== "-") descriptor = openSync(resolve(cwd, file), "r");
    const chunks: Buffer[] = [];
    for (let total = 0; total <= limit;) {
      const chunk = readChunk(descriptor);
      if (chunk.length === 0) break;
      chunks.push(chunk);
      total += chunk.length;
    }
    return Buffer.concat(chunks).subarray(0, limit + 1);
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

const scratch = Buffer.allocUnsafe(64 * 1024);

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

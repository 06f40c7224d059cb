import { closeSync, openSync, readSync } from "node:fs";
import { resolve } from "node:path";
import { errorCode, Failure } from "../base/failure";
import { safeLine } from "../base/text";
import { sleepSync } from "../base/time";
import { withSlashes } from "../system/files";
import { asLines, isTerminal, STDERR, STDIN, writeAll } from "../system/process";

/** A file, or stdin for `-`. Stops one byte past `limit`, so that endless input ends. */
export function readInput(cwd: string, file: string, limit: number): Buffer {
  let descriptor = STDIN;
  try {
    if (file !== "-") descriptor = openSync(resolve(cwd, file), "r");
    // Memory that is never written to costs nothing.
    const bytes = Buffer.allocUnsafeSlow(limit + 1);
    let length = 0;
    for (let count = 1; count > 0 && length <= limit; length += count)
      count = readInto(descriptor, bytes.subarray(length));
    return bytes.subarray(0, length);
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
  return /^y(es)?$/i.test(ask(lines, `${question} [y/N]`));
}

/** Has a person at a terminal choose. Returns the place of the chosen line. */
export function pickOne(lines: readonly string[]): number {
  const numbered = lines.map((line, at) => `${at + 1}. ${safeLine(line)}`);
  const answer = ask(numbered, "Which one? [1]") || "1";
  if (lines[Number(answer) - 1] !== undefined) return Number(answer) - 1;
  throw new Failure("usage", `"${answer}" is none of these`, {
    hint: `answer with a number from 1 to ${lines.length}`,
  });
}

function ask(lines: readonly string[], question: string): string {
  writeAll(STDERR, `${asLines(lines)}${question} `);
  // A terminal hands over one line a read.
  const answer = Buffer.alloc(4096);
  return answer.toString("utf8", 0, readInto(STDIN, answer)).trim();
}

function readInto(descriptor: number, bytes: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, bytes);
    } catch (error) {
      if (errorCode(error) === "EOF") return 0;
      if (errorCode(error) !== "EAGAIN") throw error;
      sleepSync(2);
    }
  }
}

/** The absolute path of a file to write. Resolving alone would turn `new/` into a file named `new`. */
export function outputPath(cwd: string, given: string): string {
  if (!/\/\.{0,2}$/.test(withSlashes(given))) return resolve(cwd, given);
  throw new Failure("usage", `${given} names a folder`, { hint: "add the name of the file to write" });
}

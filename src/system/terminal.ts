// Plain descriptors: touching process.stdout costs start-up time, and process.stdin makes later reads fail.
import { fstatSync, writeSync } from "node:fs";
import { errorCode } from "../base/errors";
import { safeLine, safeText } from "../base/text";
import { sleepSync } from "../base/time";
import { loadTty, type Environment } from "../base/world";

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;
const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Paint = (style: keyof typeof STYLES, text: string) => string;

export function isTerminal(descriptor: number): boolean {
  try {
    return fstatSync(descriptor).isCharacterDevice() && loadTty().isatty(descriptor);
  } catch {
    return false;
  }
}

export function painter(descriptor: number, env: Environment): Paint {
  const hasColour = !env.NO_COLOR && env.TERM !== "dumb" && isTerminal(descriptor);
  return (style, text) => (hasColour ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
}

/** A note goes whole to a pipe or a file, and with its control characters spelt out to a terminal. */
export function noteForStdout(note: string): string {
  return isTerminal(STDOUT) ? safeText(note) : note;
}

export function asLines(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

/** Writes all of it. A reader that has gone away is no fault. */
export function writeAll(descriptor: number, content: string | Uint8Array): void {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if (errorCode(error) === "EPIPE") return;
      if (errorCode(error) !== "EAGAIN") throw error;
      sleepSync(1);
    }
  }
}

/** One line on stderr, which nothing in `text` can break or extend. */
export function remark(text: string, label = ""): void {
  try {
    writeAll(STDERR, `majordomus: ${label}${safeLine(text)}\n`);
  } catch {
    // There is nowhere left to say so.
  }
}

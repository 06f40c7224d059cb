// This process: the system that it runs on, its standard streams, and the tag by which other processes know it.
import { fstatSync, lstatSync, readFileSync, readlinkSync, writeSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { isatty } from "node:tty";
import { orElse, succeeds, tolerating } from "../base/failure";
import { safeLine, safeText } from "../base/text";
import { sleepSync } from "../base/time";
import type { Environment } from "../base/world";

export const IS_WINDOWS = process.platform === "win32";
export const IS_LINUX = process.platform === "linux";
/** Windows has access lists instead, which a new file takes from its folder. */
export const HAS_FILE_MODES = !IS_WINDOWS;

/** Hosts on Windows go by the profile, even where Git Bash has set HOME. */
export function homeOf(env: Environment): string {
  return (IS_WINDOWS ? env.USERPROFILE : env.HOME) || homedir();
}

// Plain descriptors: touching process.stdout costs start-up time, and process.stdin makes later reads fail.
export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;
const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Paint = (style: keyof typeof STYLES, text: string) => string;

export function isTerminal(descriptor: number): boolean {
  return orElse(false, () => fstatSync(descriptor).isCharacterDevice() && isatty(descriptor));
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
  tolerating(["EPIPE"], () => {
    for (let written = 0; written < bytes.length;)
      if (!succeeds(["EAGAIN"], () => (written += writeSync(descriptor, bytes, written)))) sleepSync(1);
  });
}

/** One line on stderr, which nothing in `text` can break or extend. */
export function remark(text: string, label = ""): void {
  orElse(undefined, () => writeAll(STDERR, `majordomus: ${label}${safeLine(text)}\n`));
}

// Locks and drafts carry their process's tag in their name, so that others can tell when they were left behind.

const TAG = /(\d+)\.(\d+)\.([0-9a-z]+)\.[0-9a-z]+$/;
const UNKNOWN_START = "0";
let ownIdentity: { started: string; space: string } | undefined;

/** `<pid>.<start time>.<where that pid has meaning>.<unique>` */
export function newProcessTag(): string {
  return `${process.pid}.${identity().started}.${identity().space}.${uniqueWord()}`;
}

export function isProcessTag(text: string): boolean {
  return TAG.exec(text)?.index === 0;
}

/** Whether the process that a path's tag names is gone. One that we cannot see counts as gone after `timeoutMs`. */
export function isAbandoned(path: string, timeoutMs: number): boolean {
  const [, pid = "", started, space] = TAG.exec(path) ?? [];
  if (space === identity().space) {
    const isRunning = orElse(false, () => tolerating(["EPERM"], () => process.kill(Number(pid), 0)) ?? true);
    if (!isRunning) return true;
    // The signal also reaches a killed process that nobody has reaped, and a new one with the same pid.
    const status = identity().started === UNKNOWN_START ? undefined : statusOf(pid);
    if (started !== UNKNOWN_START) return status !== undefined && (status.state === "Z" || status.started !== started);
  }
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > timeoutMs;
}

function identity(): { started: string; space: string } {
  if (ownIdentity) return ownIdentity;
  const own = statusOf("self");
  // A /proc that was mounted in another namespace numbers processes otherwise.
  const started = (own?.pid === process.pid && own.started) || UNKNOWN_START;
  return (ownIdentity = {
    started,
    space: pidSpace()
      .replace(/[^0-9a-z]/g, "")
      .slice(0, 41),
  });
}

/** A pid means something only on one boot of one machine, in one PID namespace. */
function pidSpace(): string {
  if (!IS_LINUX) return `h${hostname().toLowerCase()}`;
  // Without /proc the namespace is unknown, so no other process may judge our pid.
  return orElse(`u${uniqueWord()}`, () => {
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 13);
    return `${boot}n${readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")}`;
  });
}

function statusOf(pid: string): { pid: number; state?: string; started?: string } | undefined {
  const stat = orElse("", () => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return stat === "" ? undefined : { pid: parseInt(stat), state: fields[0], started: fields[19] };
}

function uniqueWord(): string {
  return Math.floor(Math.random() * 2 ** 48).toString(36);
}

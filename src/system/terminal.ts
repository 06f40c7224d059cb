// Ending a program that has the terminal, and putting the terminal right afterwards.
import type { ChildProcess } from "node:child_process";
import { fstatSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { orElse } from "../base/failure";
import type { Environment } from "../base/world";
import { IS_WINDOWS, isTerminal, STDIN, STDOUT, writeAll } from "./process";
import { runProgram } from "./programs";

const GRACE_MS = 5000;
/** Linux notes a terminal's last input only every eight seconds, and a host takes a moment to write it down. */
const JUST_TYPED_MS = 15_000;
const PLAIN_KEYS = "\x1b[<99u";
const PLAIN_MODES = [
  // Each screen has its own stack of keyboard modes. Leaving the second moves the cursor to where it was last saved.
  `${PLAIN_KEYS}\x1b7\x1b[?1049l${PLAIN_KEYS}\x1b[>4;0m`,
  // The mouse, focus, pasting, held output, and reports of the colour scheme.
  ...[1000, 1002, 1003, 1006, 1004, 2004, 2026, 2031].map((mode) => `\x1b[?${mode}l`),
  // The scrolling region, the colours and the cursor.
  "\x1b7\x1b[r\x1b8\x1b[0m\x1b[?25h\r\n",
].join("");

/** Returns the function that puts the terminal back. Codex, when it is ended, leaves it raw and on the second screen. */
export function saveTerminal(env: Environment): () => void {
  const stty = (argument: string): string =>
    runProgram("stty", [argument], { env, stdio: ["inherit", "pipe", "ignore"] }).stdout.toString();
  const saved = isTerminal(STDIN) && !IS_WINDOWS ? stty("-g").trim() : "";
  return () => {
    if (saved) stty(saved);
    if (isTerminal(STDOUT)) writeAll(STDOUT, PLAIN_MODES);
  };
}

/** Whether something has just been typed at this terminal, after `since`. Windows does not tell. */
export function wasTypedIn(since: number): boolean {
  return IS_WINDOWS || (isTerminal(STDIN) && fstatSync(STDIN).atimeMs > Math.max(since, Date.now() - JUST_TYPED_MS));
}

/** Asks first, and then insists. Many hosts are a launcher whose child has the terminal, so that is ended too. */
export async function endInTerminal({ pid = NaN }: ChildProcess, env: Environment): Promise<void> {
  if (IS_WINDOWS) return void runProgram("taskkill", ["/pid", String(pid), "/t", "/f"], { env });
  const family = new Set([pid]);
  const running = listProcesses(env);
  // A daemon that it started, which others may be using, is in a process group of its own.
  const group = running.find((each) => each.pid === pid)?.group;
  for (const parent of family)
    for (const each of running) if (each.parent === parent && each.group === group) family.add(each.pid);
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const deadline = Date.now() + GRACE_MS;
    for (const each of family) send(each, signal);
    while (family.size > 0 && Date.now() < deadline) {
      await sleep(100);
      const ended = new Set(listProcesses(env).flatMap((each) => (each.hasEnded ? each.pid : [])));
      for (const each of family) if (ended.has(each) || !send(each, 0)) family.delete(each);
    }
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  return orElse(false, () => process.kill(pid, signal));
}

/** Empty where there is no `ps`. */
function listProcesses(env: Environment): { pid: number; parent: number; group: number; hasEnded: boolean }[] {
  const { stdout } = runProgram("ps", ["-A", "-o", "pid=,ppid=,pgid=,stat="], { env });
  return Array.from(stdout.toString().matchAll(/(\d+) +(\d+) +(\d+) +(\S)/g), ([, pid, parent, group, state]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    hasEnded: state === "Z",
  }));
}

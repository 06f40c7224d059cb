// Finds the system calls with which a command changes state by tracing it, and makes any one of them fail.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { preloading } from "../store/conditions";
import type { Ran, Repo } from "../support/sandbox";

export type Fault = "KILL" | "ENOSPC" | "EIO";

export interface Command {
  args: string[];
  input?: string;
}

export interface Point {
  syscall: string;
  /** Its place among all of the process's calls of that name, from 1. */
  ordinal: number;
  /** The call and its paths, without what differs from run to run, and its place among its like. */
  label: string;
}

/** A call that is not listed counts as a change, so a new kind of call is covered unasked. */
const READS = /^(?:\w*stat\w*|f?access\w*|readlink\w*|p?read\w*|getdents\w*|getcwd|lseek|fcntl|ioctl|execve)$/;

/**
 * strace picks a call by its number, and Node's own wake-up writes vary in number from run to run. This precedes each
 * write to a file with idle ones, so that its number is always the same multiple of 64, plus one.
 */
const ALIGN_WRITES = `
  const { writeSync } = fs;
  const sink = fs.openSync("/dev/null", "w");
  const made = () => Number(/syscw: (\\d+)/.exec(fs.readFileSync("/proc/thread-self/io", "latin1"))[1]);
  for (const name of ["writeSync", "writeFileSync"]) {
    const real = fs[name];
    fs[name] = (...args) => {
      for (let count = made(); count % 64 !== 0; count++) writeSync(sink, " ");
      return real(...args);
    };
  }`;

function traced(repo: Repo, { args, input }: Command, ...options: string[]) {
  const log = join(repo.sandbox.dir, "trace.log");
  // Without -f: git only reads, and the product's own calls are all on its main thread.
  const under = ["strace", "-y", "-s", "0", "-o", log, ...options];
  const ran = repo.run(...args, { input, under, ...preloading(repo, ALIGN_WRITES) });
  const seen = new Map<string, number>();
  const count = (key: string) => seen.set(key, (seen.get(key) ?? 0) + 1).get(key)!;
  const calls = readFileSync(log, "utf8")
    .split("\n")
    .filter((line) => /^\w+\(/.test(line))
    .map((line) => {
      const syscall = line.slice(0, line.indexOf("("));
      const given = line.slice(0, line.lastIndexOf(" = ")).replace(/AT_FDCWD<.*?>/g, "");
      const paths = [...given.matchAll(/["<](\/[^">]*)/g)]
        .map(([, path]) => path)
        .filter((path) => path.startsWith(repo.sandbox.dir))
        .map((path) => path.slice(repo.sandbox.dir.length + 1));
      if (line.startsWith("write(1<")) paths.push("stdout");
      const like = [syscall, ...paths.map((path) => path.replace(/\d[^/]*/g, "*"))].join(" ");
      return { line, paths, syscall, ordinal: count(`all ${syscall}`), label: `${like} #${count(like)}` };
    });
  return { ran, calls };
}

export function discoverPoints(repo: Repo, command: Command): Point[] {
  const { ran, calls } = traced(repo, command, "-e", "trace=%file,%desc");
  if (ran.status !== 0) throw new Error(`the traced command ended with ${ran.status}: ${ran.stderr}`);
  const openForWriting = new Set<string>();
  return calls.filter(({ line, paths, syscall }) => {
    if (paths.length === 0 || READS.test(syscall)) return false;
    // A network file system reports a failed write only now.
    if (syscall === "close") return openForWriting.delete(paths[0]);
    if (!syscall.startsWith("open")) return true;
    return /O_WRONLY|O_RDWR|O_CREAT/.test(line) && openForWriting.add(paths[0]);
  });
}

/** Runs the command from the state that `reset` makes, with the fault at exactly this point. */
export function runWithFault(repo: Repo, command: Command, point: Point, fault: Fault, reset: () => void): Ran {
  const action = fault === "KILL" ? "signal=KILL" : `error=${fault}`;
  const only = ["-e", `trace=${point.syscall}`];
  for (let tries = 0, { ordinal } = point; tries < 10; tries++) {
    reset();
    const { ran, calls } = traced(repo, command, ...only, "-e", `inject=${point.syscall}:${action}:when=${ordinal}`);
    const hit = calls.find(({ line }) => line.endsWith(fault === "KILL" ? "= ?" : "(INJECTED)"));
    if (hit?.label === point.label) return ran;
    // Now and then one of Node's own calls slips in before it, in this run or in the one that counted. So count again.
    reset();
    ordinal = traced(repo, command, ...only).calls.find(({ label }) => label === point.label)?.ordinal ?? ordinal;
  }
  throw new Error(`could not hit ${point.label}`);
}

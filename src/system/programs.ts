// Every program is started here, by its full path. Left to itself Windows looks in the current folder first, and so
// does any system whose PATH has an empty or relative entry: a project that was just cloned could supply our `git`.
import { spawn, spawnSync, type ChildProcess, type SpawnSyncOptions, type SpawnSyncReturns } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { basename, delimiter, isAbsolute, normalize, sep } from "node:path";
import { sync as which } from "which";
import { errorCode, orElse } from "../base/failure";
import type { RecordHeader } from "../base/results";
import type { Environment, World } from "../base/world";
import { IS_LINUX, IS_WINDOWS } from "./process";

export interface RunOptions extends SpawnSyncOptions {
  env: Environment;
  /** Also puts it out of reach of the terminal and its Ctrl-C. `endGroup` then ends all that it started. */
  ownGroup?: boolean;
  detached?: boolean;
}

type RunResult = Pick<SpawnSyncReturns<Buffer>, "status" | "signal" | "error" | "stdout" | "stderr">;

type Launcher = { spawn: typeof spawn; sync: typeof spawnSync };

const NO_OUTPUT = Buffer.alloc(0);

/** Node refuses to start a `.cmd` file, which the library can. Neither is loaded for a hook that starts nothing. */
function launcher(): Launcher {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return IS_WINDOWS ? (require("cross-spawn") as Launcher) : { spawn, sync: spawnSync };
}

/** The full path of a program on PATH, or of one that is given by its full path. */
export function findProgram(name: string, env: Environment): string | undefined {
  // A copy of the environment keeps Windows' own spelling, `Path`.
  const path = env.PATH ?? (IS_WINDOWS ? Object.entries(env).find(([key]) => /^path$/i.test(key))?.[1] : undefined);
  const folders = (path ?? "/usr/bin:/bin").split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, "$1"));
  const candidates = name === basename(name) ? folders.map((folder) => folder && folder + sep + name) : [name];
  // One at a time, since the library's own search looks in the current folder too.
  for (const candidate of candidates.filter((each) => isAbsolute(each))) {
    // It learns of each miss by an exception, which is slow.
    if (!IS_WINDOWS && !existsSync(candidate)) continue;
    const found = which(normalize(candidate), { nothrow: true, pathExt: ".exe;.com;.cmd;.bat" });
    if (found !== null) return found;
  }
  return undefined;
}

/**
 * Runs a program to its end. `error.code` is ENOENT when there is none, and ETIMEDOUT when `timeout` ended it along
 * with all that it had started. On Windows it may be a `.cmd` file, as npm installs them.
 */
export function runProgram(name: string, args: readonly string[], options: RunOptions): RunResult {
  const { env, input, timeout, ownGroup = timeout !== undefined } = options;
  const program = findProgram(name, env);
  if (!program) return { status: null, signal: null, stdout: NO_OUTPUT, stderr: NO_OUTPUT, error: notFound(name) };
  const settings = launchSettings({ maxBuffer: Infinity, killSignal: "SIGKILL", ...options, ownGroup });
  // Codex's Linux sandbox denies the call by which Node ends a child's input, so the child would wait for ever. There
  // `head` passes the input on, and ends it.
  const head = input !== undefined && IS_LINUX && env.CODEX_SANDBOX_NETWORK_DISABLED && findProgram("head", env);
  const relay = head && ["-c", 'n=$1; shift; "$0" -c "$n" | "$@"', head, String(Buffer.byteLength(input)), program];
  const result = launcher().sync(relay ? "/bin/sh" : program, [...(relay || []), ...args], settings);
  // EPIPE only means that it ended before it read all of its input. With the relay, the denied call is reported too.
  const isHarmless = errorCode(result.error) === "EPIPE" || (Boolean(relay) && result.status !== null);
  const error = isHarmless ? undefined : (result.error ?? undefined);
  if (ownGroup && error && !IS_WINDOWS) endGroup(result.pid, "SIGKILL");
  const [, stdout, stderr] = (result.output as (Buffer | null)[] | null) ?? [];
  return { ...result, stdout: stdout ?? NO_OUTPUT, stderr: stderr ?? NO_OUTPUT, error };
}

/** Starts a program without waiting for it. Throws ENOENT when there is none. */
export function startProgram(name: string, args: readonly string[], options: RunOptions): ChildProcess {
  const program = findProgram(name, options.env);
  if (program === undefined) throw notFound(name);
  return launcher().spawn(program, args, launchSettings(options));
}

/** Ends a program that was started with `ownGroup`. Windows has no groups, so there its children stay. */
export function endGroup(pid: number | undefined, signal: "SIGTERM" | "SIGKILL"): void {
  if (pid) orElse(false, () => process.kill(IS_WINDOWS ? pid : -pid, signal));
}

/** Runs a command line of the user's in their shell, where it means what it would mean if they typed it. */
export function runInShell(command: string, options: RunOptions): number {
  const shell = IS_WINDOWS ? (options.env.ComSpec ?? findProgram("cmd", options.env)) : "/bin/sh";
  if (shell === undefined) throw notFound("cmd");
  return exitStatus(launcher().sync(command, [], { ...options, shell }));
}

/** As a shell would report it. Throws if the program did not start. */
export function exitStatus({ status, signal, error }: Pick<RunResult, "status" | "signal" | "error">): number {
  if (error) throw error;
  return status ?? 128 + (signal ? constants.signals[signal] : 0);
}

function launchSettings(options: RunOptions): RunOptions {
  // npm's `.cmd` files call `node` by its bare name.
  const env = IS_WINDOWS ? { ...options.env, NoDefaultCurrentDirectoryInExePath: "1" } : options.env;
  return { detached: options.ownGroup === true && !IS_WINDOWS, windowsHide: true, ...options, env };
}

function notFound(name: string): Error {
  return Object.assign(new Error(`${name} is not on PATH`), { code: "ENOENT" });
}

export function runVerification(world: World, command: string): Partial<RecordHeader> {
  const started = process.hrtime.bigint();
  // Our stdout carries only the record's path.
  const status = runInShell(command, { cwd: world.cwd, env: world.env, stdio: ["ignore", 2, 2] });
  const seconds = Math.round(Number(process.hrtime.bigint() - started) / 1e9);
  return { verify_command: command, verify_exit: status, verify_seconds: seconds };
}

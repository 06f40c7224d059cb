// Times whole processes. Runs are interleaved with an empty script's, so that a busy machine slows both alike.
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, env, scratch } from "./repository.mjs";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 31);
const WARM_UP_ROUNDS = 2;
const GNU_TIME = "/usr/bin/time";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

let scripts = 0;
function script(text) {
  const file = join(scratch, `script-${scripts++}.js`);
  writeFileSync(file, text);
  return file;
}

function run([program, ...args], { cwd, input = "", env: more }) {
  const started = performance.now();
  const result = spawnSync(program, args, { cwd, input, env: { ...env, ...more }, maxBuffer: Infinity });
  const milliseconds = performance.now() - started;
  if (result.status !== 0) throw new Error(`${args.join(" ")} ended with ${result.status}: ${result.stderr}`);
  return { milliseconds, stdout: result.stdout.toString(), stderr: result.stderr.toString() };
}

export const timeOf = (command, options) => run(command, options).milliseconds;

/** Peak resident memory in MB of the largest process; undefined without GNU time. */
export function peakMemory(command, options) {
  if (!existsSync(GNU_TIME)) return undefined;
  return (
    Number(
      run([GNU_TIME, "-f", "%M", ...command], options)
        .stderr.trim()
        .split("\n")
        .at(-1),
    ) / 1024
  );
}

/** The git calls that a command makes, each with its input. */
export function gitCallsOf(args, options) {
  const spy = script(`
    const processes = require("node:child_process");
    const calls = [];
    const { spawnSync } = processes;
    processes.spawnSync = (program, args, options) => {
      if (program.endsWith("/git")) calls.push({ args, cwd: options.cwd, input: options.input?.toString() });
      return spawnSync(program, args, options);
    };
    process.on("exit", () => require("node:fs").writeSync(2, "\\n" + JSON.stringify(calls)));`);
  return JSON.parse(
    run([process.execPath, "--require", spy, BIN, ...args], options)
      .stderr.split("\n")
      .at(-1),
  );
}

/**
 * Times `majordomus ...args` against an empty script and against the floor: a script that makes the command's git
 * calls and nothing else. `expect` must match the output, so that a fast failure is never counted. `reset` runs,
 * untimed, after each run of the command.
 */
export function measure({ args, expect, reset = () => {}, rounds = ROUNDS, ...options }) {
  const calls = gitCallsOf(args, options);
  reset();
  const floor = script(`
    for (const { args, cwd, input } of ${JSON.stringify(calls)}) {
      const env = { ...process.env, GIT_OPTIONAL_LOCKS: "0" };
      const stdio = [input === undefined ? "ignore" : "pipe", "pipe", "pipe"];
      require("node:child_process").spawnSync("git", args, { cwd, input, env, stdio, maxBuffer: Infinity });
    }`);
  const commands = {
    empty: [process.execPath, script("")],
    floor: [process.execPath, floor],
    command: [process.execPath, BIN, ...args],
  };
  const times = { empty: [], floor: [], command: [] };
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const [name, command] of Object.entries(commands)) {
      const { milliseconds, stdout } = run(command, options);
      if (round >= 0) times[name].push(milliseconds);
      if (name === "command" && !expect.test(stdout))
        throw new Error(`${args.join(" ")} printed: ${stdout.slice(0, 500)}`);
    }
    reset();
  }
  const [megabytes, emptyMegabytes] = [peakMemory(commands.command, options), peakMemory(commands.empty, options)];
  reset();
  const empty = median(times.empty);
  // Round by round, since a shared machine changes its speed from one second to the next.
  const ratioOf = (own) => median(own.map((time, round) => time / times.empty[round]));
  return {
    milliseconds: median(times.command),
    empty,
    ratio: ratioOf(times.command),
    floor: ratioOf(times.floor),
    gitCalls: calls.length,
    megabytes,
    memoryRatio: megabytes && megabytes / emptyMegabytes,
  };
}

// The command line: it runs one command, and prints the outcome or the failure.
import { resolve } from "node:path";
import { asFailure, errorMessage, Failure, failureDocument } from "../base/failure";
import { safeJson } from "../base/text";
import { createWorld, VERSION } from "../base/world";
import type { Outcome } from "../commands/command";
import { isTerminal, painter, remark, STDERR, STDIN, STDOUT, writeAll } from "../system/process";
import { checkLine, findCommand, splitLine } from "./arguments";
import { COMMANDS, VERSION_FLAG } from "./specs";

const argv = process.argv.slice(2);
const line = splitLine(argv);
const [name = "help"] = line.operands;
const wantsJson = line.flags.some(({ typed }) => typed === "--json");

/** A line for stderr. An agent whose plugin has not put us on its PATH needs the commands in it spelt in full. */
function say(text: string, label?: string): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- few lines name a command, and a warning cannot wait
  const hosts = text.includes("majordomus ") ? (require("../hosts/list") as typeof import("../hosts/list")) : undefined;
  remark(hosts?.runnableRemark(text, process.env) ?? text, label);
}

function warn(message: string): void {
  say(message, painter(STDERR, process.env)("yellow", "warning: "));
}

async function help(topic: string | undefined): Promise<Outcome> {
  const { commandHelp, overviewHelp } = await import("./help");
  const text = topic === undefined ? overviewHelp() : commandHelp(topic, findCommand(topic));
  return { json: { help: text }, text };
}

async function execute(): Promise<Outcome | undefined> {
  if (name === "help") {
    const { flags, operands } = checkLine(line, {
      flags: VERSION_FLAG,
      operands: { name: "COMMAND", least: 0, most: 1 },
    });
    return flags.has("version") ? { json: { version: VERSION }, text: `majordomus ${VERSION}\n` } : help(operands[0]);
  }
  const spec = findCommand(name);
  const given = checkLine(line, spec);
  if (given.flags.has("help")) return help(name);
  const [, load = spec.load] = Object.entries(spec.modes ?? {}).find(([mode]) => given.flags.has(mode)) ?? [];
  const [cwd, repo] = [workingFolder(), given.flags.text("repo")];
  const world = { ...createWorld(resolve(cwd, repo ?? ""), process.env, warn), isPlaceNamed: repo !== undefined };
  const command = await (load?.() ?? (name === "complete" ? import("./complete") : import("./completion")));
  return command.run({ world, cwd, ...given });
}

function workingFolder(): string {
  try {
    return process.cwd();
  } catch {
    // A hook's place is in its payload.
    if (name === "hook") return "/";
    throw new Failure("not_a_worktree", "the current folder no longer exists", { hint: "change to one that does" });
  }
}

function print(outcome: Outcome): void {
  const output = wantsJson ? `${safeJson(outcome.json)}\n` : outcome.text;
  for (const each of outcome.remarks ?? []) say(each);
  try {
    writeAll(STDOUT, output);
  } catch (error) {
    if (!outcome.isCommitted) throw error;
    warn(`it is stored, but stdout cannot be written (${errorMessage(error)}): ${output.toString().trim()}`);
  }
}

async function report(failure: Failure): Promise<void> {
  // A host hears nothing of a hook that fails. A person who tries one out does.
  if (name === "hook" && !isTerminal(STDIN)) {
    (await import("../commands/hook")).logFailure(failure, argv, workingFolder(), process.env);
    return;
  }
  say(failure.message, Object.hasOwn(COMMANDS, name) ? painter(STDERR, process.env)("red", `${name}: `) : "");
  for (const cause of failure.causes) say(cause, "  ");
  // That refusal is one exact line, unless it has causes to name.
  if (failure.code !== "missing_sections") say(failure.hint, "hint: ");
  if (wantsJson) writeAll(STDOUT, `${safeJson(failureDocument(failure))}\n`);
}

async function main(): Promise<number> {
  try {
    const outcome = await execute();
    if (outcome) print(outcome);
    return outcome?.exitCode ?? 0;
  } catch (error) {
    const failure = asFailure(error);
    // If the report fails too, only the exit status is left to say so.
    await report(failure).catch(() => undefined);
    return name === "hook" ? 0 : failure.exitCode;
  }
}

void main().then((exitCode) => (process.exitCode = exitCode));

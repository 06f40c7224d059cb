import { resolve } from "node:path";
import { asFailure, errorMessage, Failure, failureDocument } from "../base/failure";
import { safeJson } from "../base/text";
import { createWorld, VERSION } from "../base/world";
import type { CommandSpec, Outcome } from "../commands/command";
import { isTerminal, painter, remark, STDERR, STDIN, STDOUT, writeAll } from "../system/process";
import { findCommand, helpTopic, loadCommand, parseArguments, splitCommand } from "./arguments";
import { COMMANDS, hook } from "./specs";

const argv = process.argv.slice(2);
const wantsJson = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");

function warn(message: string): void {
  remark(message, painter(STDERR, process.env)("yellow", "warning: "));
}

async function help(spec?: CommandSpec): Promise<Outcome> {
  const { commandHelp, overviewHelp } = await import("./help");
  const text = spec ? commandHelp(spec) : overviewHelp(COMMANDS);
  return { json: { help: text }, text };
}

function withoutCommand(args: string[]): Outcome | Promise<Outcome> {
  const { flags } = parseArguments({ name: "", flags: [{ name: "version", short: "V", about: "" }] }, args);
  if (flags.has("version")) return { json: { version: VERSION }, text: `majordomus ${VERSION}\n` };
  return help();
}

async function execute(spec: CommandSpec, args: string[]): Promise<Outcome | undefined> {
  const parsed = parseArguments(spec, args);
  if (parsed.flags.has("help")) return help(spec);
  const command = await loadCommand(spec, parsed);
  const cwd = workingFolder(spec);
  const world = createWorld(resolve(cwd, parsed.flags.text("repo") ?? ""), process.env, warn);
  return command.run({
    world: { ...world, isPlaceNamed: parsed.flags.has("repo") },
    cwd,
    commands: COMMANDS,
    ...parsed,
  });
}

function workingFolder(spec: CommandSpec): string {
  try {
    return process.cwd();
  } catch {
    // A hook's place is in its payload.
    if (spec === hook) return "/";
    throw new Failure("not_a_worktree", "the current folder no longer exists", { hint: "change to one that does" });
  }
}

/** A host hears nothing of a hook that fails. A person who tries one out does. */
async function failQuietly(failure: Failure, args: string[]): Promise<number> {
  try {
    if (isTerminal(STDIN)) report(failure, hook.name);
    else (await import("../commands/hook")).logFailure(failure, args, workingFolder(hook), process.env);
  } catch {
    // There is nowhere left to say so.
  }
  return 0;
}

function print(outcome: Outcome): void {
  const output = wantsJson ? `${safeJson(outcome.json)}\n` : outcome.text;
  for (const line of outcome.remarks ?? []) remark(line);
  try {
    writeAll(STDOUT, output);
  } catch (error) {
    if (!outcome.isCommitted) throw error;
    warn(`it is stored, but stdout cannot be written (${errorMessage(error)}): ${output.toString().trim()}`);
  }
}

function report(failure: Failure, command: string | undefined): void {
  remark(failure.message, command === undefined ? "" : painter(STDERR, process.env)("red", `${command}: `));
  for (const cause of failure.causes) remark(cause, "  ");
  // That refusal is one exact line, unless it has causes to name.
  if (failure.code !== "missing_sections") remark(failure.hint, "hint: ");
  try {
    if (wantsJson) writeAll(STDOUT, `${safeJson(failureDocument(failure))}\n`);
  } catch {
    // Stderr and the exit status have said it.
  }
}

async function main(): Promise<number> {
  const { name, rest } = splitCommand(argv);
  let spec: CommandSpec | undefined;
  try {
    let outcome: Outcome | undefined;
    if (name === undefined) outcome = await withoutCommand(rest);
    else if (name === "help") outcome = await help(helpTopic(rest));
    else outcome = await execute((spec = findCommand(name)), rest);
    if (outcome) print(outcome);
    return outcome?.exitCode ?? 0;
  } catch (error) {
    const failure = asFailure(error);
    if (spec === hook) return failQuietly(failure, rest);
    report(failure, spec?.name);
    return failure.exitCode;
  }
}

void main().then((exitCode) => (process.exitCode = exitCode));

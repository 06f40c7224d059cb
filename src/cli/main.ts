// The command line: it parses the arguments, runs one command, and prints the outcome or the failure.
import { resolve } from "node:path";
import { asFailure, errorMessage, Failure, failureDocument } from "../base/failure";
import { nearest } from "../base/nearest";
import { safeJson } from "../base/text";
import { createWorld, VERSION } from "../base/world";
import {
  COMMON_FLAGS,
  type Command,
  type CommandSpec,
  type Flags,
  type FlagSpec,
  type Invocation,
  type Outcome,
} from "../commands/command";
import { isTerminal, painter, remark, STDERR, STDIN, STDOUT, writeAll } from "../system/process";
import { COMMANDS, hook } from "./specs";

const argv = process.argv.slice(2);
const wantsJson = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");

/** A line for stderr. An agent whose plugin has not put us on its PATH needs the commands in it spelt in full. */
function say(line: string, label?: string): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- few lines name a command, and a warning cannot wait
  const hosts = line.includes("majordomus ") ? (require("../hosts/list") as typeof import("../hosts/list")) : undefined;
  remark(hosts?.runnableRemark(line, process.env) ?? line, label);
}

function warn(message: string): void {
  say(message, painter(STDERR, process.env)("yellow", "warning: "));
}

async function help(spec?: CommandSpec): Promise<Outcome> {
  const { commandHelp, overviewHelp } = await import("./help");
  const text = spec ? commandHelp(spec) : overviewHelp(COMMANDS);
  return { json: { help: text }, text };
}

/** `majordomus` with no command, or `majordomus help [COMMAND]`. */
function withoutCommand(args: string[]): Outcome | Promise<Outcome> {
  const spec = { name: "", flags: [{ name: "version", short: "V", about: "" }] };
  const { flags, operands } = parseArguments(spec, args);
  const [topic, stray] = operands;
  if (stray !== undefined) throw usage(spec, `unexpected argument "${stray}"`);
  if (flags.has("version")) return { json: { version: VERSION }, text: `majordomus ${VERSION}\n` };
  return help(topic === undefined ? undefined : findCommand(topic));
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
  for (const line of outcome.remarks ?? []) say(line);
  try {
    writeAll(STDOUT, output);
  } catch (error) {
    if (!outcome.isCommitted) throw error;
    warn(`it is stored, but stdout cannot be written (${errorMessage(error)}): ${output.toString().trim()}`);
  }
}

function report(failure: Failure, command: string | undefined): void {
  say(failure.message, command === undefined ? "" : painter(STDERR, process.env)("red", `${command}: `));
  for (const cause of failure.causes) say(cause, "  ");
  // That refusal is one exact line, unless it has causes to name.
  if (failure.code !== "missing_sections") say(failure.hint, "hint: ");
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
    if (name !== undefined && name !== "help") spec = findCommand(name);
    const outcome = await (spec ? execute(spec, rest) : withoutCommand(rest));
    if (outcome) print(outcome);
    return outcome?.exitCode ?? 0;
  } catch (error) {
    const failure = asFailure(error);
    if (spec === hook) return failQuietly(failure, rest);
    report(failure, spec?.name);
    return failure.exitCode;
  }
}

type Arguments = Pick<Invocation, "flags" | "operands" | "passedOn">;
type Named = Pick<CommandSpec, "name">;

/** The command's name, which flags may stand before, and the other arguments. */
function splitCommand(argv: readonly string[]): { name: string | undefined; rest: string[] } {
  const at = argv.findIndex((word, index) => !word.startsWith("-") && (index === 0 || !takesValue(argv[index - 1])));
  return { name: argv[at], rest: argv.filter((_, index) => index !== at) };
}

function takesValue(word: string | undefined): boolean {
  const flags = [...COMMON_FLAGS, ...COMMANDS.flatMap((command) => command.flags)];
  return flags.some(({ name, value }) => value !== undefined && word === `--${name}`);
}

function findCommand(name: string): CommandSpec {
  const spec = COMMANDS.find((command) => command.name === name);
  if (spec) return spec;
  const modes = COMMANDS.flatMap(
    (command) => command.modes?.map(({ flag }) => [flag, `${command.name} --${flag}`] as const) ?? [],
  );
  const known = new Map([...COMMANDS.map((command) => [command.name, command.name] as const), ...modes]);
  const guess = didYouMean(name, [...known.keys()], (word) => `"${known.get(word) ?? word}"`);
  throw new Failure("usage", `unknown command "${name}"${guess}`, { hint: "`majordomus --help` lists the commands" });
}

function parseArguments(spec: Pick<CommandSpec, "name" | "flags" | "passesOn">, args: string[]): Arguments {
  const known = [...spec.flags, ...COMMON_FLAGS];
  const values = new Map<string, string[]>();
  const operands: string[] = [];
  const end = spec.passesOn && args.includes("--") ? args.indexOf("--") : args.length;
  // Node's own parser takes a millisecond to load, and would leave every message to us all the same.
  for (let at = 0; at < end; at++) {
    const word = args[at] ?? "";
    if (word === "--") {
      operands.push(...args.slice(at + 1));
      break;
    }
    if (word === "-" || !word.startsWith("-")) {
      operands.push(word);
      continue;
    }
    const [typed = "", ...inline] = word.split("=");
    const flag = known.find(({ name, short }) => typed === `--${name}` || (short && typed === `-${short}`));
    if (!flag) {
      const names = known.map(({ name }) => name);
      throw usage(spec, `unknown flag ${typed}${didYouMean(typed.replace(/^-+/, ""), names, (name) => `--${name}`)}`);
    }
    const isNext = flag.value && inline.length === 0 && !args[at + 1]?.startsWith("--");
    const value = checkedValue(spec, flag, isNext ? args[++at] : inline.length > 0 ? inline.join("=") : undefined);
    const earlier = values.get(flag.name);
    if (earlier !== undefined && flag.value && !flag.repeatable) throw usage(spec, `--${flag.name} is given twice`);
    values.set(flag.name, [...(earlier ?? []), value]);
  }
  const count = (name: string): number | undefined => {
    const text = values.get(name)?.[0];
    if (text === undefined) return undefined;
    if (/^\d{1,15}$/.test(text) && Number(text) > 0) return Number(text);
    throw usage(spec, `--${name} needs a whole number above zero, not "${text}"`);
  };
  const flags: Flags = {
    has: (name) => values.has(name),
    text: (name) => values.get(name)?.[0],
    list: (name) => values.get(name) ?? [],
    count,
  };
  return { flags, operands, passedOn: args.slice(end + 1) };
}

/** Refuses flags and operands that do not go together, and loads what runs the rest. */
function loadCommand(spec: CommandSpec, { flags, operands }: Arguments): Promise<Command> {
  const modes = spec.modes ?? [];
  for (const group of [modes.map(({ flag }) => flag), ...(spec.exclusive ?? [])]) {
    const [first, second] = group.filter(flags.has);
    if (first && second) throw usage(spec, `--${first} and --${second} do not go together`);
  }
  const mode = modes.find(({ flag }) => flags.has(flag));
  const taken = mode ? [mode.flag, ...mode.takes] : spec.takes;
  const stray = taken && spec.flags.find(({ name }) => flags.has(name) && !taken.includes(name))?.name;
  if (stray && mode) throw usage(spec, `--${mode.flag} and --${stray} do not go together`);
  if (stray) {
    const needed = modes.filter(({ takes }) => takes.includes(stray)).map(({ flag }) => `--${flag}`);
    throw usage(spec, `--${stray} needs ${needed.join(" or ")}`);
  }
  checkOperands(spec, operands);
  return mode ? mode.load() : spec.load(operands);
}

function checkOperands(spec: CommandSpec, operands: readonly string[]): void {
  const { name = "", least = 0, most = 0, choices } = spec.operands ?? {};
  if (operands.length < least) throw usage(spec, `${name} is missing`);
  const advice = most === 1 ? `; put quotes around a ${name} of several words` : "";
  if (operands.length > most) throw usage(spec, `unexpected argument "${operands[most] ?? ""}"${advice}`);
  for (const operand of operands) checkChoice(spec, name, operand, choices);
}

function checkedValue(spec: Named, flag: FlagSpec, value: string | undefined): string {
  if (!flag.value) {
    if (value === undefined) return "";
    throw usage(spec, `--${flag.name} takes no value`);
  }
  if (!value) throw usage(spec, `--${flag.name} needs a value: --${flag.name} ${flag.value}`);
  for (const each of flag.isList ? value.split(",") : [value]) checkChoice(spec, flag.value, each, flag.choices);
  return value;
}

function checkChoice(spec: Named, name: string, value: string, choices?: readonly string[]): void {
  if (!choices || choices.includes(value)) return;
  const guess = didYouMean(value, choices, (word) => `"${word}"`);
  throw usage(spec, `${name} is one of ${choices.join(", ")}, not "${value}"${guess}`);
}

function didYouMean(typed: string, known: readonly string[], spell: (word: string) => string): string {
  const word = typed.toLowerCase();
  const guess = nearest(word, known) ?? (word.length > 1 ? known.find((name) => name.startsWith(word)) : undefined);
  return guess === undefined ? "" : `; did you mean ${spell(guess)}?`;
}

function usage({ name }: Named, message: string): Failure {
  return new Failure("usage", message, { hint: `see \`${["majordomus", name, "--help"].filter(Boolean).join(" ")}\`` });
}

void main().then((exitCode) => (process.exitCode = exitCode));

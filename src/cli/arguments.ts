import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { COMMON_FLAGS, type Command, type CommandSpec, type Flags, type FlagSpec } from "../commands/command";
import { COMMANDS } from "./specs";

export interface Arguments {
  flags: Flags;
  operands: string[];
  passedOn: string[];
}

/** The command's name, which flags may stand before, and the other arguments. */
export function splitCommand(argv: readonly string[]): { name: string | undefined; rest: string[] } {
  const at = argv.findIndex((word, index) => !word.startsWith("-") && (index === 0 || !takesValue(argv[index - 1])));
  return { name: argv[at], rest: argv.filter((_, index) => index !== at) };
}

function takesValue(word: string | undefined): boolean {
  const flags = [...COMMON_FLAGS, ...COMMANDS.flatMap((command) => command.flags)];
  return flags.some(({ name, value }) => value !== undefined && word === `--${name}`);
}

/** The command that `help` is asked about, if any. */
export function helpTopic(args: string[]): CommandSpec | undefined {
  const [name, stray] = parseArguments({ name: "", flags: [] }, args).operands;
  if (stray !== undefined) throw usage({ name: "" }, `unexpected argument "${stray}"`);
  return name === undefined ? undefined : findCommand(name);
}

export function findCommand(name: string): CommandSpec {
  const spec = COMMANDS.find((command) => command.name === name);
  if (spec) return spec;
  const modes = COMMANDS.flatMap(
    (command) => command.modes?.map(({ flag }) => [flag, `${command.name} --${flag}`] as const) ?? [],
  );
  const known = new Map([...COMMANDS.map((command) => [command.name, command.name] as const), ...modes]);
  throw new Failure(
    "usage",
    `unknown command "${name}"${didYouMean(name, [...known.keys()], (word) => `"${known.get(word) ?? word}"`)}`,
    {
      hint: "`majordomus --help` lists the commands",
    },
  );
}

export function parseArguments(spec: Pick<CommandSpec, "name" | "flags" | "passesOn">, args: string[]): Arguments {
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
export function loadCommand(spec: CommandSpec, { flags, operands }: Arguments): Promise<Command> {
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
  if (operands.length > most) {
    throw usage(
      spec,
      `unexpected argument "${operands[most] ?? ""}"${most === 1 ? `; put quotes around a ${name} of several words` : ""}`,
    );
  }
  for (const operand of operands) checkChoice(spec, name, operand, choices);
}

function checkedValue(spec: Pick<CommandSpec, "name">, flag: FlagSpec, value: string | undefined): string {
  if (!flag.value) {
    if (value === undefined) return "";
    throw usage(spec, `--${flag.name} takes no value`);
  }
  if (!value) throw usage(spec, `--${flag.name} needs a value: --${flag.name} ${flag.value}`);
  for (const each of flag.isList ? value.split(",") : [value]) checkChoice(spec, flag.value, each, flag.choices);
  return value;
}

function checkChoice(
  spec: Pick<CommandSpec, "name">,
  name: string,
  value: string,
  choices: readonly string[] | undefined,
): void {
  if (!choices || choices.includes(value)) return;
  throw usage(
    spec,
    `${name} is one of ${choices.join(", ")}, not "${value}"${didYouMean(value, choices, (word) => `"${word}"`)}`,
  );
}

function didYouMean(typed: string, known: readonly string[], spell: (word: string) => string): string {
  const word = typed.toLowerCase();
  const guess = nearest(word, known) ?? (word.length > 1 ? known.find((name) => name.startsWith(word)) : undefined);
  return guess === undefined ? "" : `; did you mean ${spell(guess)}?`;
}

function usage({ name }: Pick<CommandSpec, "name">, message: string): Failure {
  return new Failure("usage", message, { hint: `see \`${["majordomus", name, "--help"].filter(Boolean).join(" ")}\`` });
}

// A command line, split into words and held against its command's description.
import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import type { Invocation } from "../commands/command";
import { CHOICES, COMMANDS, COMMON_FLAGS, type CommandSpec } from "./specs";

export interface Line {
  /** The command's name is the first. */
  operands: string[];
  flags: { typed: string; value: string | undefined }[];
  /** What follows `--`, if that is given. */
  rest?: string[];
}

const SHORT_FLAGS: Partial<Record<string, string>> = { "-h": "--help", "-V": "--version" };

/** Node's own parser takes a millisecond to load, and would leave every message to us. */
export function splitLine(words: readonly string[]): Line {
  const line: Line = { operands: [], flags: [] };
  // A flag may stand before its command, so whether it takes a value must not depend on that.
  const known = Object.values(COMMANDS).flatMap(({ flags = {} }) => Object.keys(flags));
  const takesValue = (typed: string): boolean => typed === "--repo" || valueName(known, typed) !== undefined;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? "";
    if (word === "--") return { ...line, rest: words.slice(at + 1) };
    const [, typed, inline] = /^(-[^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (typed === undefined) line.operands.push(word);
    else if (inline === undefined && takesValue(typed) && !words[at + 1]?.startsWith("--"))
      line.flags.push({ typed, value: words[++at] });
    else line.flags.push({ typed: SHORT_FLAGS[typed] ?? typed, value: inline });
  }
  return line;
}

/** `N` for `--limit`, if `--limit N` is among these. */
export function valueName(flags: readonly string[], typed: string): string | undefined {
  return flags.find((flag) => flag.startsWith(`${typed} `))?.slice(typed.length + 1);
}

export function findCommand(name: string): CommandSpec {
  if (Object.hasOwn(COMMANDS, name)) return COMMANDS[name] as CommandSpec;
  const known = new Map(Object.keys(COMMANDS).map((each) => [each, each]));
  for (const [command, { modes = {} }] of Object.entries(COMMANDS))
    for (const mode of Object.keys(modes)) known.set(mode, `${command} --${mode}`);
  const guess = didYouMean(name, [...known.keys()], (word) => `"${known.get(word) ?? word}"`);
  throw new Failure("usage", `unknown command "${name}"${guess}`, { hint: "`majordomus --help` lists the commands" });
}

/** Refuses what the command does not take. With --help only a flag that is wrong in itself is refused. */
export function checkLine(line: Line, spec: Partial<CommandSpec>): Omit<Invocation, "world" | "cwd"> {
  const [command = "help", ...operands] = line.operands;
  const refuse = (message: string): never => {
    throw new Failure("usage", message, { hint: `see \`majordomus ${command} --help\`` });
  };
  const forms = spec.usage?.join("\n") ?? "";
  const known = Object.keys({ ...spec.flags, ...COMMON_FLAGS });
  const names = known.map((flag) => flag.slice(2).replace(/ .*/, ""));
  const list = (name: string): string[] =>
    line.flags.flatMap(({ typed, value = "" }) => (typed === `--${name}` ? value : []));
  const checkChoice = (name: string, value: string): void => {
    const choices = CHOICES[name];
    if (!choices || choices.includes(value)) return;
    const guess = didYouMean(value, choices, (word) => `"${word}"`);
    refuse(`${name} is one of ${choices.join(", ")}, not "${value}"${guess}`);
  };

  for (const { typed, value } of line.flags) {
    if (!names.some((name) => typed === `--${name}`))
      refuse(`unknown flag ${typed}${didYouMean(typed.replace(/^-+/, ""), names, (name) => `--${name}`)}`);
    const name = valueName(known, typed);
    if (name === undefined && value !== undefined) refuse(`${typed} takes no value`);
    if (name === undefined) continue;
    if (!value) return refuse(`${typed} needs a value: ${typed} ${name}`);
    if (list(typed.slice(2)).length > 1 && !forms.includes(`${typed} ${name}]...`)) refuse(`${typed} is given twice`);
    for (const each of forms.includes(`${typed} ${name}[,`) ? value.split(",") : [value]) checkChoice(name, each);
  }
  const passedOn = forms.includes("-- ") ? line.rest : undefined;
  if (!passedOn) operands.push(...(line.rest ?? []));
  const has = (name: string): boolean => list(name).length > 0;
  if (!has("help")) {
    const { name = "", least = 0, most = 0 } = spec.operands ?? {};
    const advice = most === 1 ? `; put quotes around a ${name} of several words` : "";
    const misfit = misfitOf(spec.usage ?? [], line);
    if (misfit) refuse(misfit);
    if (operands.length < least) refuse(`${name} is missing`);
    if (operands.length > most) refuse(`unexpected argument "${operands[most] ?? ""}"${advice}`);
    for (const operand of operands) checkChoice(name, operand);
  }
  const text = (name: string): string | undefined => list(name)[0];
  const count = (name: string, given = text(name)): number | undefined => {
    if (given === undefined) return undefined;
    if (/^\d{1,15}$/.test(given) && Number(given) > 0) return Number(given);
    return refuse(`--${name} needs a whole number above zero, not "${given}"`);
  };
  return { flags: { names: names.filter(has), has, text, list, count }, operands, passedOn: passedOn ?? [] };
}

/** Why no form of the usage has the line's flags together. One that no form names goes with all. */
function misfitOf(usage: readonly string[], line: Line): string | undefined {
  const flagsIn = (form: string): string[] => form.match(/--[\w-]+/g) ?? [];
  const given = [...new Set(flagsIn(usage.join(" ")))].filter((flag) => line.flags.some(({ typed }) => typed === flag));
  if (given.length === 0) return undefined;
  const forms = usage.flatMap(alternativesOf);
  const formsWith = (...flags: string[]): string[] =>
    forms.filter((form) => flags.every((flag) => flagsIn(form).includes(flag)));
  const requiredIn = (form: string): string[] => flagsIn(form.replace(/\[(?:[^[\]]|\[[^[\]]*\])*\]/g, ""));
  const lacking = formsWith(...given).map((form) => requiredIn(form).find((flag) => !given.includes(flag)));
  if (lacking.includes(undefined)) return undefined;
  if (lacking.length > 0) return `${given.join(" ")} needs ${[...new Set(lacking)].join(" or ")}`;
  const pairs = given.flatMap((first) => given.map((second) => [first, second]));
  return `${(pairs.find((pair) => formsWith(...pair).length === 0) ?? given).join(" and ")} do not go together`;
}

/** `[--a | --b] --c` stands for `[--a] --c` and `[--b] --c`. */
function alternativesOf(form: string): string[] {
  const [, before = "", choice, after = ""] = /^(.*[[(])((?:[^[\]()|]|\[[^[\]]*\])* \| [^\])]*)(.*)/.exec(form) ?? [];
  return choice?.split(" | ").flatMap((each) => alternativesOf(before + each + after)) ?? [form];
}

function didYouMean(typed: string, known: readonly string[], spell: (word: string) => string): string {
  const word = typed.toLowerCase();
  const guess = nearest(word, known) ?? (word.length > 1 ? known.find((name) => name.startsWith(word)) : undefined);
  return guess === undefined ? "" : `; did you mean ${spell(guess)}?`;
}

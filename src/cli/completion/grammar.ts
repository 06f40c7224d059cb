// What can be typed where, as the three shells need to know it.
import { COMMON_FLAGS, type CommandSpec, type FlagSpec } from "../../commands/command";

export type Values = readonly string[] | "files" | "folders" | "text" | keyof typeof LISTINGS;

export interface Flag {
  name: string;
  short: string | undefined;
  about: string;
  /** Undefined for a switch. */
  values: Values | undefined;
}

export interface Place {
  /** Empty before any command is named. */
  command: string;
  summary: string;
  flags: Flag[];
  operands: Values;
  /** How many operands it takes at most. */
  most: number;
}

/** A spec says what kind of thing a value is by the name that the help gives it. */
const KINDS: Record<string, Values> = {
  FILE: "files",
  PATH: "folders",
  BRANCH: "branches",
  REMOTE: "remotes",
};
const KINDS_OF_ID: Record<string, Values> = { task: "text", thread: "threads", continue: "threads" };
/** More operands than anyone types, for a shell that has no infinity. */
const MANY = 999;

export interface Grammar {
  /** Where the command's name is typed. */
  top: Place;
  commands: Place[];
}

export function grammarOf(specs: readonly CommandSpec[]): Grammar {
  const names = specs.map(({ name }) => name);
  const help: Place = { command: "help", summary: "show a command's help", flags: [], operands: names, most: 1 };
  const commands = specs.map(({ name, summary, flags, operands }) => ({
    command: name,
    summary,
    flags: [...flags, ...COMMON_FLAGS].map(flagOf),
    operands: operands ? valuesOf(name, operands.name, operands.choices) : "text",
    most: Math.min(operands?.most ?? 0, MANY),
  }));
  const flags = [...COMMON_FLAGS, { name: "version", short: "V", about: "print the version" }].map(flagOf);
  return {
    top: { command: "", summary: "", flags, operands: [...names, help.command], most: 1 },
    commands: [...commands, help],
  };
}

function flagOf({ name, short, about, value, choices }: FlagSpec): Flag {
  const values = value === undefined ? undefined : valuesOf(name, value, choices);
  return { name, short, about, values };
}

/** `owner` is the flag or the command that takes the value. */
function valuesOf(owner: string, name: string, choices: readonly string[] | undefined): Values {
  return choices ?? (name === "ID" ? (KINDS_OF_ID[owner] ?? "ids") : KINDS[name]) ?? "text";
}

/**
 * Commands that print the words, one a line, with a tab and a description where there is one. `$repo` is what the line
 * gives as --repo, or ".". No shell may read the words as code: `$(…)` is a valid branch name.
 */
export const LISTINGS = {
  ids: 'command majordomus completion ids --repo "$repo" 2>/dev/null',
  threads: 'command majordomus completion threads --repo "$repo" 2>/dev/null',
  branches: 'command majordomus completion branches --repo "$repo" 2>/dev/null',
  remotes: 'git -C "$repo" remote 2>/dev/null',
};

/** One word for bash and zsh. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

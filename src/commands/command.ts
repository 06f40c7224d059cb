// A command is described once. Parsing, help and the reference page are all made from that description.
import { failureDocument, type Failure } from "../base/failure";
import type { World } from "../base/world";

export interface FlagSpec {
  name: string;
  /** What to call its value in help. A flag without one is a switch. */
  value?: string;
  about: string;
  short?: string;
  /** It may be given several times, and `Flags.list` has its values. */
  repeatable?: boolean;
  choices?: readonly string[];
  /** It takes several of them, with commas between. */
  isList?: boolean;
}

export interface OperandSpec {
  name: string;
  least: number;
  most: number;
  choices?: readonly string[];
}

/** A way to use a command that a switch selects, such as `handover --list`. */
export interface ModeSpec {
  flag: string;
  /** The other flags that it takes. */
  takes: readonly string[];
  load: () => Promise<Command>;
}

export interface CommandSpec {
  name: string;
  summary: string;
  examples: readonly string[];
  /** Each without the leading `majordomus <name>`. */
  usage: readonly string[];
  details?: string;
  operands?: OperandSpec;
  flags: readonly FlagSpec[];
  /** What follows `--` is not operands, but for a program that it starts. */
  passesOn?: boolean;
  /** Flags of which at most one may be given. */
  exclusive?: readonly (readonly string[])[];
  modes?: readonly ModeSpec[];
  /** With `modes`: the flags that it takes when none is selected. */
  takes?: readonly string[];
  load: (operands: readonly string[]) => Promise<Command>;
}

export interface Flags {
  has: (name: string) => boolean;
  text: (name: string) => string | undefined;
  list: (name: string) => string[];
  /** A whole number above zero. */
  count: (name: string) => number | undefined;
}

export interface Invocation {
  world: World;
  /** Where the user stands. File arguments start here, whatever `--repo` says. */
  cwd: string;
  flags: Flags;
  operands: string[];
  passedOn: string[];
  /** Every command there is. */
  commands: readonly CommandSpec[];
}

export interface Outcome {
  /** Printed under `--json`. */
  json: unknown;
  /** Printed otherwise. Text that is not ours must have gone through `safeLine` or `noteForStdout`. */
  text: string | Uint8Array;
  /** Lines for stderr that are not warnings. */
  remarks?: string[];
  exitCode?: number;
  /** The change is made, so a stdout that fails must not turn it into a failure. */
  isCommitted?: boolean;
}

export interface Command {
  /** Returns nothing when it has written its own output. */
  run: (invocation: Invocation) => Outcome | undefined | Promise<Outcome | undefined>;
}

export const COMMON_FLAGS: readonly FlagSpec[] = [
  { name: "repo", value: "PATH", about: "work on the worktree that holds PATH" },
  { name: "json", about: "print one JSON document" },
  { name: "help", short: "h", about: "show help" },
];

/** The outcome of work that was done in part. The first failure gives the exit status and the JSON's `error`. */
export function withFailures(command: string, outcome: Outcome & { json: object }, failures: Failure[]): Outcome {
  const [first] = failures;
  if (!first) return outcome;
  const lines = failures.flatMap(({ message, causes, hint }) => [
    `${command}: ${message}`,
    ...causes.map((cause) => `  ${cause}`),
    `hint: ${hint}`,
  ]);
  return {
    ...outcome,
    json: { ...outcome.json, ...failureDocument(first) },
    remarks: [...(outcome.remarks ?? []), ...lines],
    exitCode: first.exitCode,
  };
}

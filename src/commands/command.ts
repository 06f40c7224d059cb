// What a command is given, and what it gives back.
import { failureDocument, type Failure } from "../base/failure";
import type { World } from "../base/world";

export interface Flags {
  /** Those that are given. */
  names: string[];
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
  /** What follows `--`, where that is for another program. */
  passedOn: string[];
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

import { createHash, randomBytes } from "node:crypto";
import { userInfo } from "node:os";
import { Failure, orElse } from "./failure";
import { parseTime } from "./time";

export type Environment = Readonly<Record<string, string | undefined>>;

/** What an operation may know of the outside, as a value. */
export interface World {
  /** A folder inside the worktree to work on. */
  readonly cwd: string;
  /** The user asked for `cwd`, and does not merely stand in it. */
  readonly isPlaceNamed?: boolean;
  readonly env: Environment;
  /** Milliseconds since the epoch. */
  readonly now: () => number;
  /** When this work began, on the machine's own clock: with the process, or with a hook's call to the MCP server. */
  readonly startedAt: number;
  /** When all git work must be over, on the machine's own clock. A hook has one. */
  readonly deadline?: number;
  readonly randomHex: (digits: number) => string;
  readonly loginName: () => string;
  /** Takes a remark that does not stop the work, and passes each on once. */
  readonly warn: (message: string) => void;
}

export function createWorld(cwd: string, env: Environment, warn: (message: string) => void): World {
  return {
    cwd,
    env,
    now: clockOf(env),
    startedAt: Date.now() - process.uptime() * 1000,
    randomHex: (digits) => randomBytes(digits).toString("hex").slice(0, digits),
    // A container may run under a user id that has no name.
    loginName: () => env.USER || env.LOGNAME || env.USERNAME || orElse("unknown", () => userInfo().username),
    warn: remembering(warn),
  };
}

function clockOf({ MAJORDOMUS_NOW: fixed }: Environment): () => number {
  if (!fixed) return Date.now;
  const time = parseTime(fixed);
  if (time !== undefined) return () => time;
  throw new Failure("usage", `MAJORDOMUS_NOW is not an ISO time: "${fixed}"`, {
    hint: "unset it, or give a time such as 2026-09-03T20:14:55Z",
  });
}

export function sha256(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("hex");
}

// The build fills this in from package.json.
declare const PACKAGE_VERSION: string | undefined;

export const VERSION: string = typeof PACKAGE_VERSION === "string" ? PACKAGE_VERSION : "unbuilt";

/** A function that asks once for each key. */
export function remembering<Key, Answer>(ask: (key: Key) => Answer): (key: Key) => Answer {
  const answers = new Map<Key, Answer>();
  return (key) => {
    if (!answers.has(key)) answers.set(key, ask(key));
    return answers.get(key) as Answer;
  };
}

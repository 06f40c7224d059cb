import { errorCode, Failure } from "../base/failure";
import type { Environment } from "../base/world";
import { runProgram, type RunOptions } from "../system/programs";

export interface Git {
  readonly cwd: string;
  readonly env: Environment;
  /** When all git work must be over, in milliseconds since the epoch on the machine's own clock. */
  readonly deadline?: number;
  /** Holds the settings once they were read: see `settingsOf`. */
  readonly read?: { settings?: Setting[] };
  /** In a checkout, what `readCheckout` found. */
  readonly commonDir?: string;
  readonly objectFormat?: "sha1" | "sha256";
}

export interface Setting {
  /** As git lists it: lower case, but for the subsection. */
  key: string;
  value: string;
  /** Given by `git -c` or the environment. */
  isFromCommand?: boolean;
}

export interface GitResult {
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

/** A list is given as lines. */
type Input = string | Buffer | string[];

// A git hook passes these on, and they would point us at its repository and index. It is the list of
// `git rev-parse --local-env-vars` less the two that carry settings, such as a container's safe.directory.
const REPOSITORY_VARIABLES =
  /^GIT_(?:ALTERNATE_OBJECT_DIRECTORIES|CONFIG|OBJECT_DIRECTORY|DIR|WORK_TREE|IMPLICIT_WORK_TREE|GRAFT_FILE|INDEX_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE|COMMON_DIR|\w+_PATHSPECS)$/;

export function withoutRepositoryVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
}

/** Git for reading a project: it changes nothing and stays offline. */
export function readingGit(cwd: string, env: Environment, deadline?: number): Git {
  return {
    cwd,
    deadline,
    read: {},
    env: {
      ...withoutRepositoryVariables(env),
      // Refreshing the index would make the user's own `git add` fail on index.lock.
      GIT_OPTIONAL_LOCKS: "0",
      // A partial clone fetches absent objects; git before 2.45 knows only the second way to stop that.
      GIT_NO_LAZY_FETCH: "1",
      GIT_ALLOW_PROTOCOL: "none",
      // Some failures can be told apart only by their text.
      LC_ALL: "C",
    },
  };
}

/** For a command that cannot do without an object: a partial clone fetches it, as it would for `git checkout`. */
export function fetchingGit<G extends Git>(git: G, { GIT_ALLOW_PROTOCOL, GIT_NO_LAZY_FETCH }: Environment): G {
  return { ...git, env: { ...git.env, GIT_ALLOW_PROTOCOL, GIT_NO_LAZY_FETCH, GIT_TERMINAL_PROMPT: "0" } };
}

/** Runs git to its end, whatever its exit status. */
export function tryGit(git: Git, args: readonly string[], input?: Input): GitResult {
  // An inherited stdin would eat the MCP protocol.
  const stdin = input === undefined ? "ignore" : "pipe";
  const bytes = Array.isArray(input) ? [...input, ""].join("\n") : input;
  const { error, ...result } = spawnGit(git, args, { input: bytes, stdio: [stdin, "pipe", "pipe"] });
  if (error) throw cannotRunGit(error);
  return result;
}

/** For a call with limits or streams of its own. Past the deadline it ends git and all that git started, and throws. */
export function spawnGit(
  { cwd, env, deadline = Infinity }: Git,
  args: readonly string[],
  options: Omit<RunOptions, "cwd" | "env">,
): GitResult & { error?: Error } {
  const left = Math.ceil(deadline - Date.now());
  const isBound = left < (options.timeout ?? Infinity);
  const ran = left > 0 && runProgram("git", args, { ...options, cwd, env, timeout: isBound ? left : options.timeout });
  if (ran && !(isBound && errorCode(ran.error) === "ETIMEDOUT")) return { ...ran, stderr: ran.stderr.toString() };
  throw new Failure("git_timeout", `git ${commandOf(args)} did not finish in time`, {
    hint: "see what makes `git status` slow here: often a filter, or many files that git should ignore",
  });
}

export function cannotRunGit({ message }: Error): Failure {
  return new Failure("git_failed", `cannot run git: ${message}`, {
    hint: "install git 2.31 or later and put it on PATH",
  });
}

function commandOf(args: readonly string[]): string {
  return args.find((argument, index) => !argument.startsWith("-") && args[index - 1] !== "-c") ?? "";
}

/** Git's output, or undefined when it says no. */
export function askGit(git: Git, args: readonly string[], input?: Input): string | undefined {
  const result = tryGit(git, args, input);
  return result.status === 0 ? result.stdout.toString() : undefined;
}

export function askLines(git: Git, args: readonly string[], input?: Input): string[] {
  return splitLines(askGit(git, args, input) ?? "");
}

export function runGit(git: Git, args: readonly string[], input?: Input): string {
  return gitBytes(git, args, input).toString();
}

export function gitBytes(git: Git, args: readonly string[], input?: Input): Buffer {
  const result = tryGit(git, args, input);
  if (result.status !== 0) throw gitFailure(args, result);
  return result.stdout;
}

export function gitFailure(args: readonly string[], { stderr }: GitResult): Failure {
  const [reason = "it gave no reason", ...causes] = splitLines(stderr).slice(0, 6);
  return new Failure("git_failed", `git ${commandOf(args)} failed: ${reason}`, {
    causes: causes.map((cause) => cause.trim()),
    hint: "mend what git reports, then try again",
  });
}

export function splitLines(output: string): string[] {
  return output.split("\n").filter((line) => line !== "");
}

export function zeroEnded(paths: readonly string[]): string {
  return [...paths, ""].join("\0");
}

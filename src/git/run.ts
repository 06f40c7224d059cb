import { spawnSync } from "node:child_process";
import { errorCode } from "../base/errors";
import { Failure } from "../base/failure";
import type { Environment } from "../base/world";

/** Where git runs, and with which environment. */
export interface Git {
  readonly cwd: string;
  readonly env: Environment;
  /** For a short read that looks at the working tree twice: what the first look found. */
  readonly memory?: { status?: string; blobs: Map<string, string> };
}

export interface GitResult {
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

// A git hook passes these on, and they would point us at its repository and index. It is the list of
// `git rev-parse --local-env-vars` less the two that carry settings, such as a container's safe.directory.
const REPOSITORY_VARIABLES =
  /^GIT_(?:ALTERNATE_OBJECT_DIRECTORIES|CONFIG|OBJECT_DIRECTORY|DIR|WORK_TREE|IMPLICIT_WORK_TREE|GRAFT_FILE|INDEX_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE|COMMON_DIR|\w+_PATHSPECS)$/;

export function withoutRepositoryVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
}

/** Git for reading a project: it changes nothing and stays offline. */
export function readingGit(cwd: string, env: Environment): Git {
  return {
    cwd,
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

/** Runs git to its end, whatever its exit status. */
export function tryGit(git: Git, args: readonly string[], input?: string | Uint8Array): GitResult {
  const [program, words] = commandFor(git, args, input);
  const result = spawnSync(program, words, {
    cwd: git.cwd,
    env: git.env,
    input,
    // An inherited stdin would eat the MCP protocol.
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    maxBuffer: Infinity,
    windowsHide: true,
  });
  // EPIPE only means that git ended before it read all of its input. Under `sh`, the denied call is reported too.
  const isHarmless = errorCode(result.error) === "EPIPE" || (program === "sh" && result.status !== null);
  if (result.error && !isHarmless) {
    throw new Failure("git_failed", `cannot run git: ${result.error.message}`, {
      hint: "install git 2.31 or later and put it on PATH",
    });
  }
  return { status: result.status, stdout: result.stdout, stderr: result.stderr.toString() };
}

/**
 * Codex's Linux sandbox denies the call by which Node ends a child's input, so git would wait for ever. There `head`
 * passes the input on, and ends it.
 */
function commandFor({ env }: Git, args: readonly string[], input?: string | Uint8Array): [string, readonly string[]] {
  if (input === undefined || process.platform !== "linux" || !env.CODEX_SANDBOX_NETWORK_DISABLED) return ["git", args];
  return ["sh", ["-c", 'head -c "$0" | git "$@"', String(Buffer.byteLength(input)), ...args]];
}

/** Git's output, or undefined when it says no. */
export function askGit(git: Git, args: readonly string[], input?: string | Uint8Array): string | undefined {
  const result = tryGit(git, args, input);
  return result.status === 0 ? result.stdout.toString() : undefined;
}

export function runGit(git: Git, args: readonly string[], input?: string | Uint8Array): string {
  const result = tryGit(git, args, input);
  if (result.status !== 0) throw gitFailure(args, result);
  return result.stdout.toString();
}

export function gitFailure(args: readonly string[], { stderr }: GitResult): Failure {
  const [reason = "it gave no reason", ...causes] = splitLines(stderr).slice(0, 6);
  const command = args.find((argument) => !argument.startsWith("-")) ?? "";
  return new Failure("git_failed", `git ${command} failed: ${reason}`, {
    causes: causes.map((cause) => cause.trim()),
    hint: "mend what git reports, then try again",
  });
}

export function splitLines(output: string): string[] {
  return output.split("\n").filter((line) => line !== "");
}

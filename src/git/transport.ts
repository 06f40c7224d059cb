// One ref of a remote, read and written from a bare repository that is not the project's.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../base/failure";
import { shorten } from "../base/text";
import type { Environment } from "../base/world";
import { endGroup, startProgram } from "../system/programs";
import { LOCAL_TIP } from "./bare";
import { BRANCH_PREFIX } from "./checkout";
import { hideCredentials, REMOTE_ALIAS, type Remote } from "./remote";
import { cannotRunGit, splitLines, type Git, type Setting } from "./run";
import { valueOf } from "./settings";

export interface Connection extends Git {
  remote: Remote;
  isBackground?: boolean;
  progress?: (activity: string, percent?: number) => void;
}

export interface Refusal {
  /** Another push may hold the ref's lock. */
  isContended: boolean;
  failure: Failure;
}

const ANSWER_TIMEOUT_MS = 30_000;
export const TRANSFER_TIMEOUT_MS = 120_000;
/** With nobody to press Ctrl-C, a silent remote gets this share of either. */
const BACKGROUND_SHARE = 1 / 3;
const MAX_CAUSES = 8;
const NEEDS_LOGIN = /terminal prompts disabled|authentication failed|permission denied \(|host key|error: 40[13]/i;

/** The commit of each ref in these folders, by the ref's full name. */
export async function listRemoteRefs(connection: Connection, folders: readonly string[]): Promise<Map<string, string>> {
  const args = ["ls-remote", "--refs", REMOTE_ALIAS, ...folders.map((folder) => `${folder}*`)];
  const attempt = await run(connection, `waiting for ${connection.remote.name}`, args, ANSWER_TIMEOUT_MS);
  if (attempt.status !== 0) throw remoteFailure(connection, "cannot reach", attempt);
  // Git matches the pattern against the end of a name, so another ref could pass for one of these.
  const isOurs = (ref: string): boolean => folders.some((folder) => ref.startsWith(folder));
  const listed = splitLines(attempt.stdout).map((line) => line.split("\t"));
  return new Map(listed.flatMap(([id = "", ref = ""]) => (isOurs(ref) ? [[ref, id]] : [])));
}

/** Fetches the ref's last commit and none before it: those hold forgotten records. False if it has just gone. */
export async function fetchTip(connection: Connection, ref: string): Promise<boolean> {
  const flags = ["--depth=1", "--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
  const attempt = await run(connection, "fetching", ["fetch", ...flags, REMOTE_ALIAS, `+${ref}:${LOCAL_TIP}`]);
  if (attempt.status === 0 || attempt.stderr.includes("couldn't find remote ref")) return attempt.status === 0;
  throw remoteFailure(connection, "cannot fetch from", attempt);
}

/** Moves the remote's ref to `commit`, if it still stands at `parent`. */
export async function pushCommit(
  connection: Connection,
  ref: string,
  commit: string,
  parent?: string,
): Promise<Refusal | undefined> {
  // The lease lets a history be dropped, and loses no other push. A plain one would restore a ref deleted meanwhile.
  const onlyFromParent = `--force-with-lease=${ref}:${parent ?? ""}`;
  const flags = ["--porcelain", "--progress", "--no-verify", "--no-signed", "--no-follow-tags", onlyFromParent];
  const args = ["push", ...flags, "--recurse-submodules=no", REMOTE_ALIAS, `${commit}:${ref}`];
  const attempt = await run(connection, "sending", args);
  if (attempt.status === 0) return undefined;

  const verdict = /^!\t\S+\t(.*)/m.exec(attempt.stdout)?.[1];
  const words = `${verdict ?? ""}\n${attempt.stderr}`;
  const failure =
    verdict === undefined
      ? remoteFailure(connection, "cannot push to", attempt)
      : new Failure("remote_failed", `${connection.remote.name} rejected ${ref}`, {
          causes: causesOf(connection, words),
          hint: `nothing is lost; ${wayPastRefusal(ref, words)}, name another remote, or use \`majordomus export\``,
        });
  return { isContended: /cannot lock|failed to (?:lock|update)|stale info/.test(words), failure };
}

function wayPastRefusal(ref: string, words: string): string {
  if (/committer|author\b|e-?mail|majordomus\.invalid/i.test(words))
    return "commit as yourself with `git config majordomus.commitAsSelf true`";
  if (ref.startsWith(BRANCH_PREFIX)) return "have the branches majordomus/* allowed there";
  return "if it takes only branches use `majordomus sync --as-branch`; or have refs/majordomus/* allowed there";
}

function run(git: Connection, activity: string, args: string[], timeoutMs = TRANSFER_TIMEOUT_MS): Promise<Attempt> {
  const share = git.isBackground ? BACKGROUND_SHARE : 1;
  return runUnattended(git, args, timeoutMs * share, (percent) => git.progress?.(activity, percent));
}

function remoteFailure(connection: Connection, what: string, { stderr }: Attempt): Failure {
  const { name, location } = connection.remote;
  return new Failure("remote_failed", `${what} ${name}${name === location ? "" : ` (${location})`}`, {
    causes: causesOf(connection, stderr),
    hint: NEEDS_LOGIN.test(stderr)
      ? "nothing is lost; sync never prompts, so let `git push` work without one (a credential helper, ssh-agent, a known host key)"
      : "nothing is lost; check the network, the remote's URL and your rights there, then sync again",
  });
}

function causesOf({ remote }: Connection, words: string): string[] {
  return splitLines(hideCredentials(words, remote.urls))
    .map((line) => shorten(line.trim(), 300))
    .filter((line) => !/^(?:|remote:|hint:.*|error: failed to push some refs.*)$/.test(line))
    .slice(0, MAX_CAUSES);
}

interface Attempt {
  status: number | null;
  stdout: string;
  /** Without progress lines. It may hold a password. */
  stderr: string;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const TICK = 200;
const MAX_KEPT_STDERR = 64 * 1024;
const PROGRESS_LINE = /^(?:remote: )?(?:\w+ (?:objects|deltas): +\d|Total \d|Delta compression)/;
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  // Without a terminal, git and ssh would open a window to ask.
  SSH_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
};

/**
 * Runs git against a remote: nothing that it starts can ask a question, and it is ended after `timeoutMs` of silence.
 * `onProgress` is called every so often, with git's last percentage if it gave one.
 */
export async function runUnattended(
  git: Git,
  args: string[],
  timeoutMs: number,
  onProgress?: (percent?: number) => void,
): Promise<Attempt> {
  // Ctrl-C does not reach another session by itself. Listening begins before git does, to miss none.
  const passOn = (signal: NodeJS.Signals): void => {
    endGroup(child.pid, "SIGTERM");
    process.off(signal, passOn).kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.on(signal, passOn);
  const child = startProgram("git", args, {
    cwd: git.cwd,
    env: { ...git.env, ...NO_PROMPTS },
    stdio: ["ignore", "pipe", "pipe"],
    // In a session of its own there is no /dev/tty for ssh to ask on, whichever ssh command the user has set.
    ownGroup: true,
  }) as ChildProcessWithoutNullStreams;
  let [stdout, stderr, heardAt] = ["", "", performance.now()];
  child.stdout.setEncoding("utf8").on("data", (text: string) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-MAX_KEPT_STDERR)));
  for (const stream of [child.stdout, child.stderr]) stream.on("data", () => (heardAt = performance.now()));
  const closed = once(child, "close").catch((error: unknown) => Promise.reject(cannotRunGit(error as Error)));
  try {
    while (!(await Promise.race([closed, sleep(TICK, false, { ref: false })]))) {
      const silence = performance.now() - heardAt;
      const percent = /(\d+)% \(\d+\/\d+\)[^\r\n]*[\r\n]*$/.exec(stderr.slice(-200))?.[1];
      onProgress?.(percent === undefined ? undefined : Number(percent));
      // A shared ssh connection or a credential daemon can outlive git and keep its stderr open.
      if (child.exitCode !== null && child.stdout.readableEnded && silence > TICK) break;
      if (silence <= timeoutMs && Date.now() <= (git.deadline ?? Infinity)) continue;
      // Git gets a moment to remove its lock files. An ssh wrapper may ignore the first signal.
      endGroup(child.pid, "SIGTERM");
      setTimeout(() => endGroup(child.pid, "SIGKILL"), TICK);
      stderr += silence > timeoutMs ? `\nno answer for ${timeoutMs / 1000} s` : "\nit took too long";
      break;
    }
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  }
  const lines = stderr.split(/[\r\n]+/).filter((line) => !PROGRESS_LINE.test(line));
  return { status: child.exitCode, stdout, stderr: lines.join("\n") };
}

export function withBatchSsh(env: Environment, settings: readonly Setting[]): Environment {
  return { ...env, GIT_SSH_COMMAND: batchSshCommand(env, settings) ?? env.GIT_SSH_COMMAND };
}

/**
 * With no terminal to ask on, ssh tries an empty password three times, and servers ban the user for that. This is the
 * user's own ssh command, told not to. Undefined for one that takes no such option, or gives a password itself.
 */
export function batchSshCommand(env: Environment, settings: readonly Setting[]): string | undefined {
  const command = env.GIT_SSH_COMMAND ?? valueOf(settings, "core.sshcommand") ?? (env.GIT_SSH ? '"$GIT_SSH"' : "ssh");
  const [, quoted, plain = ""] = /^\s*(?:["']([^"']*)["']|(\S*))/.exec(command) ?? [];
  const program = (quoted === "$GIT_SSH" ? env.GIT_SSH : quoted) ?? plain;
  const name = program.toLowerCase().replace(/^.*[\\/]|\.exe$/g, "");
  const stated = env.GIT_SSH_VARIANT ?? valueOf(settings, "ssh.variant") ?? "auto";
  const variant = stated === "auto" ? name : stated;
  if (/\bsshpass\b/.test(command) || /^(?:simple|putty|(?:tortoise)?plink)$/.test(variant)) return undefined;
  const batch = `${command} -o BatchMode=yes`;
  if (variant === "ssh") return batch;
  // Git's own test of an unknown program: only OpenSSH takes -G, which prints its settings and connects to nothing.
  return `f() { if ${command} -G "$@" </dev/null >/dev/null 2>&1; then ${batch} "$@"; else ${command} "$@"; fi; }; f`;
}

// Runs git where it talks to a remote: nothing that it starts can ask a question, and silence does not last for ever.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { endGroup, startProgram } from "../system/programs";
import { cannotRunGit, timeoutFailure, type Git } from "./run";

export interface Attempt {
  status: number | null;
  stdout: string;
  /** Without progress lines. It may hold a password. */
  stderr: string;
}

export interface Watch {
  /** Milliseconds without any output after which git is ended. */
  timeoutMs: number;
  /** Called every so often, with git's last percentage if it gave one. */
  onProgress: (percent: number | undefined) => void;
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

export function runUnattended(git: Git, args: readonly string[], { timeoutMs, onProgress }: Watch): Promise<Attempt> {
  return new Promise((resolve, reject) => {
    // Ctrl-C does not reach another session by itself. Listening begins before git does, to miss none.
    const passOn = (signal: NodeJS.Signals): void => {
      endGroup(child.pid, "SIGTERM");
      finish();
      process.kill(process.pid, signal);
    };
    for (const signal of SIGNALS) process.on(signal, passOn);
    const child = startProgram("git", args, {
      cwd: git.cwd,
      env: { ...git.env, ...NO_PROMPTS },
      stdio: ["ignore", "pipe", "pipe"],
      // In a session of its own there is no /dev/tty for ssh to ask on, whichever ssh command the user has set.
      ownGroup: true,
    }) as ChildProcessWithoutNullStreams;
    const output = { stdout: "", stderr: "" };
    let heardAt = performance.now();
    let hasExited = false;
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        output[name] = name === "stdout" ? output[name] + text : (output[name] + text).slice(-MAX_KEPT_STDERR);
        heardAt = performance.now();
      });
    }
    const finish = (): void => {
      clearInterval(timer);
      for (const signal of SIGNALS) process.off(signal, passOn);
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const settle = (): void => {
      finish();
      resolve({ status: child.exitCode, stdout: output.stdout, stderr: withoutProgress(output.stderr) });
    };
    const timer = setInterval(() => {
      const silence = performance.now() - heardAt;
      const percent = /(\d+)% \(\d+\/\d+\)[^\r\n]*[\r\n]*$/.exec(output.stderr.slice(-200))?.[1];
      onProgress(percent === undefined ? undefined : Number(percent));
      // A shared ssh connection or a credential daemon can outlive git and keep its stderr open.
      if (hasExited && child.stdout.readableEnded && silence > TICK) settle();
      else if (Date.now() > (git.deadline ?? Infinity)) {
        endGroup(child.pid, "SIGKILL");
        finish();
        reject(timeoutFailure(args));
      } else if (silence > timeoutMs) {
        // Git gets a moment to remove its lock files. An ssh wrapper may ignore the first signal.
        endGroup(child.pid, "SIGTERM");
        setTimeout(() => endGroup(child.pid, "SIGKILL"), TICK);
        output.stderr += `\nno answer for ${timeoutMs / 1000} s\n`;
        settle();
      }
    }, TICK);
    child.on("exit", () => (hasExited = true));
    child.on("close", settle);
    child.on("error", (error) => {
      finish();
      reject(cannotRunGit(error));
    });
  });
}

function withoutProgress(stderr: string): string {
  return stderr
    .split(/[\r\n]+/)
    .filter((line) => !PROGRESS_LINE.test(line))
    .join("\n");
}

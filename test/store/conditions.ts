// Puts the binary in a situation that is hard to come upon, with nothing but Node.
import { chmodSync, cpSync, existsSync, lchownSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { BIN, HANDOVERS, note, type Repo, type RunOptions } from "../support/sandbox";

export const IS_ROOT = process.geteuid?.() === 0;
export const NOBODY = 65534;

let scripts = 0;
function script(repo: Repo, text: string) {
  const file = join(repo.sandbox.dir, `script-${scripts++}.cjs`);
  writeFileSync(file, text);
  return file;
}

/** Options that run `code` in the binary's process before the binary itself. */
export function preloading(repo: Repo, code: string): RunOptions {
  return { env: { NODE_OPTIONS: `--require "${script(repo, `const fs = require("node:fs");\n${code}`)}"` } };
}

/** Options that run `code` before each call of an fs function on a path that holds `part`. */
export function before(repo: Repo, call: string, part: string, code: string) {
  return preloading(
    repo,
    `const real = fs.${call};
    fs.${call} = (...args) => {
      if (args.some((arg) => String(arg).includes(${JSON.stringify(part)}))) { ${code} }
      return real(...args);
    };`,
  );
}

export const KILL = 'process.kill(process.pid, "SIGKILL");';
export const EIO = 'throw Object.assign(new Error("EIO: i/o error"), { code: "EIO" });';

/** Starts a writer, and returns once it stands still with the lock, just before it links its record. */
export async function startHolder(repo: Repo, text = note("the holder's note"), under?: string[]) {
  const gate = script(repo, "");
  const wait = `fs.writeFileSync("${gate}.held", "");
    while (fs.existsSync("${gate}")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`;
  const ended = repo.start("handover", { input: text, under, ...before(repo, "linkSync", HANDOVERS, wait) });
  onTestFinished(() => void ended.child.kill("SIGKILL"));
  await vi.waitFor(() => expect(existsSync(`${gate}.held`)).toBe(true), 60_000);
  return { ended, letGo: () => repo.write({ [gate]: null }) };
}

/** Returns once a writer has tried for the lock `times` times in vain. */
export async function startWaiter(repo: Repo, times: number, under?: string[]) {
  const sign = `${script(repo, "")}.waiting`;
  const count = `if ((globalThis.tries = (globalThis.tries ?? 0) + 1) > ${times}) fs.writeFileSync("${sign}", "");`;
  const options = before(repo, "renameSync", ".majordomus-lock", count);
  const ended = repo.start("handover", { input: note("the waiter's note"), under, ...options });
  onTestFinished(() => void ended.child.kill("SIGKILL"));
  await vi.waitFor(() => expect(existsSync(sign) || ended.child.exitCode !== null).toBe(true), 60_000);
  expect(ended.child.exitCode).toBeNull();
  return { ended };
}

/** Gives the sandbox, as it is now, to an ordinary user. Only root can. */
export function giveAway(repo: Repo) {
  const { dir, home } = repo.sandbox;
  repo.git("config", "--file", join(home, ".gitconfig"), "safe.directory", "*");
  for (const name of ["", ...readdirSync(dir, { recursive: true, encoding: "utf8" })]) {
    lchownSync(join(dir, name), NOBODY, NOBODY);
  }
}

/** Returns a `run` that file modes can stop, which they never do for root. */
export function unprivileged(repo: Repo) {
  if (!IS_ROOT) return (args: string[], options: RunOptions = {}) => repo.run(...args, options);
  // That user may not be able to read the checkout.
  const dist = join(repo.sandbox.dir, "dist");
  cpSync(dirname(BIN), dist, { recursive: true });
  const launcher = script(
    repo,
    `process.setgroups([]); process.setgid(${NOBODY}); process.setuid(${NOBODY});
    require(${JSON.stringify(join(dist, basename(BIN)))});`,
  );
  giveAway(repo);
  return (args: string[], options: RunOptions = {}) => repo.exec([process.execPath, launcher, ...args], options);
}

/** Runs `work` while a path has this mode. */
export function withMode<T>(path: string, mode: number, work: () => T) {
  chmodSync(path, mode);
  try {
    return work();
  } finally {
    chmodSync(path, 0o700);
  }
}

/** Stores a record as the shell tool does: in the worktree alone, with the eleven keys. Returns its path. */
export function shellToolRecord(repo: Repo, header: Record<string, string> = {}, suffix = "0123456789abcdef") {
  const head = repo.git("rev-parse", "HEAD");
  const path = `${HANDOVERS}/20200101T000000Z--main--${head.slice(0, 7)}--${suffix}.md`;
  const fields = {
    schema_version: "1",
    created_at: "2020-01-01T00:00:00Z",
    task_id: "none",
    profile: "none",
    owner: '"tester"',
    repository_id: repo.path(".git"),
    worktree: repo.root,
    branch: "main",
    head,
    working_tree: "clean",
    changed_files: "",
    ...header,
  };
  const lines = Object.entries(fields).map(([key, value]) => `${key}:${/^(\n|$)/.test(value) ? "" : " "}${value}\n`);
  repo.write({ [path]: `---\n${lines.join("")}---\n\n${note("from the shell tool")}` });
  chmodSync(repo.path(path), 0o600);
  return path;
}

// Real repositories and the real binary, in an environment that holds nothing of the machine's.
import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { test as base } from "vitest";

export const PROJECT = resolve(__dirname, "../..");
export const BIN = join(PROJECT, "dist/majordomus.js");
export const HANDOVERS = ".ai/local/state/handovers";
export const LEDGER = ".ai/local/state/ledger.jsonl";
export const TASK = ".ai/local/state/current.yaml";
export const VAULT = ".git/majordomus";

/** TEST_GIT is the path of a git to test with, and TEST_REF_FORMAT=reftable makes every repository a reftable one. */
const { TEST_GIT, TEST_REF_FORMAT } = process.env;
export const REFTABLE = TEST_REF_FORMAT === "reftable";

export function note(objective = "fix it", state = "half done", next = "finish it") {
  return `# Objective\n${objective}\n# Current State\n${state}\n# Next Action\n${next}\n`;
}

export interface RunOptions {
  input?: string | Uint8Array;
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** A program and its arguments to run the binary under, such as strace. */
  under?: string[];
}

export interface Ran {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

export class Sandbox {
  readonly dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "majordomus-test-")));
  readonly home = join(this.dir, "home");
  /** First on PATH. It holds `majordomus` and `node`. */
  readonly bin = join(this.dir, "bin");
  /** Next on PATH. It holds TEST_GIT alone, without the programs that lie beside that. */
  private readonly gitBin = join(this.dir, "git-bin");
  readonly env: Record<string, string | undefined> = {
    PATH: `${this.bin}:${this.gitBin}:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin`,
    HOME: this.home,
    TMPDIR: this.dir,
    USER: "tester",
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CEILING_DIRECTORIES: dirname(this.dir),
  };

  constructor() {
    fs.mkdirSync(this.home);
    fs.mkdirSync(this.bin);
    fs.symlinkSync(BIN, join(this.bin, "majordomus"));
    fs.symlinkSync(process.execPath, join(this.bin, "node"));
    if (TEST_GIT) {
      fs.mkdirSync(this.gitBin);
      fs.symlinkSync(fs.realpathSync(TEST_GIT), join(this.gitBin, "git"));
    }
    fs.writeFileSync(
      join(this.home, ".gitconfig"),
      "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n" +
        (REFTABLE ? "defaultRefFormat = reftable\n" : "") +
        '[protocol "file"]\nallow = always\n[gc]\nauto = 0\n',
    );
  }

  /** A folder of the sandbox, which need not exist or be a repository. */
  at(name: string) {
    return new Repo(this, resolve(this.dir, name));
  }

  /** A repository with no commit. */
  init(name = "repo", ...flags: string[]) {
    this.at(".").git("init", "-q", ...flags, name);
    return this.at(name);
  }

  /** A repository with one commit on main. */
  repo(name = "repo", ...flags: string[]) {
    const repo = this.init(name, ...flags);
    repo.commit({ "README.md": "hello\n" }, "first");
    return repo;
  }

  remove() {
    fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

export class Repo {
  constructor(
    readonly sandbox: Sandbox,
    readonly root: string,
  ) {}

  path(name: string) {
    return resolve(this.root, name);
  }

  read(name: string) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  exists(name: string) {
    return fs.existsSync(this.path(name));
  }

  list(folder: string) {
    return this.exists(folder) ? fs.readdirSync(this.path(folder)).sort() : [];
  }

  mode(name: string) {
    return fs.statSync(this.path(name)).mode & 0o777;
  }

  /** Writes each file, or removes it for null. */
  write(files: Record<string, string | Uint8Array | null>) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(this.path(name)), { recursive: true });
      if (content === null) fs.rmSync(this.path(name), { recursive: true });
      else fs.writeFileSync(this.path(name), content);
    }
  }

  exec(command: string[], { input = "", env, cwd = ".", under = [] }: RunOptions = {}): Ran {
    const [program, ...args] = [...under, ...command];
    const options = { input, cwd: this.path(cwd), env: { ...this.sandbox.env, ...env }, maxBuffer: Infinity };
    const { status, signal, stdout, stderr, error } = spawnSync(program, args, { ...options, timeout: 110_000 });
    if (error && (error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    return { status, signal, stdout: stdout.toString(), stderr: stderr.toString() };
  }

  /** Throws unless git succeeds. */
  git(...args: string[]) {
    return succeeded(this.exec(["git", ...args])).trim();
  }

  commit(files: Record<string, string | null>, message = "change") {
    this.write(files);
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  worktree(name: string, ...args: string[]) {
    this.git("worktree", "add", "-q", join(this.sandbox.dir, name), ...args);
    return this.sandbox.at(name);
  }

  clone(name: string, ...flags: string[]) {
    this.git("clone", "-q", ...flags, `file://${this.root}`, join(this.sandbox.dir, name));
    return this.sandbox.at(name);
  }

  /** Runs the binary. The last argument may be options. */
  run(...args: (string | RunOptions)[]) {
    const [words, options] = splitOptions(args);
    return this.exec([process.execPath, BIN, ...words], options);
  }

  /** Like `run`, without waiting. */
  start(...args: (string | RunOptions)[]) {
    const [words, { input = "", env, cwd = ".", under = [] }] = splitOptions(args);
    const [program, ...rest] = [...under, process.execPath, BIN, ...words];
    const child = spawn(program, rest, { cwd: this.path(cwd), env: { ...this.sandbox.env, ...env } });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    child.stdin.on("error", () => undefined).end(input);
    const ended = new Promise<Ran>((end) => child.on("close", (status, signal) => end({ status, signal, ...output })));
    return Object.assign(ended, { child });
  }

  /** Runs a shell command line with a terminal for all three streams, which then come mixed on stdout. */
  onTerminal(commandLine: string, options?: RunOptions) {
    return this.exec(["script", "-qec", commandLine, "/dev/null"], options);
  }

  /** Throws unless the command succeeds. */
  json(...args: (string | RunOptions)[]) {
    const [words, options] = splitOptions(args);
    return JSON.parse(succeeded(this.run(...words, "--json", options)));
  }

  /** Stores a note, and returns its id and path. */
  handOver(text = note(), ...args: (string | RunOptions)[]): { id: string; path: string; closed: boolean } {
    const [words, options] = splitOptions(args);
    return this.json("handover", ...words, { input: text, ...options });
  }

  resolve(...args: (string | RunOptions)[]) {
    return this.json("handover", "--resolve", ...args);
  }

  ledger() {
    return this.read(LEDGER)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }
}

function splitOptions(args: (string | RunOptions)[]): [string[], RunOptions] {
  return [args.filter((arg) => typeof arg === "string"), args.find((arg) => typeof arg !== "string") ?? {}];
}

function succeeded({ status, stdout, stderr }: Ran) {
  if (status !== 0) throw new Error(`exit ${status}: ${stderr}${stdout}`);
  return stdout;
}

/** Options that set the clock. */
export function at(time: string): RunOptions {
  return { env: { MAJORDOMUS_NOW: time } };
}

export const test = base.extend<{ sandbox: Sandbox; repo: Repo }>({
  // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  sandbox: async ({}, use) => {
    const sandbox = new Sandbox();
    await use(sandbox);
    sandbox.remove();
  },
  repo: ({ sandbox }, use) => use(sandbox.repo()),
});

// The first release, built from git history, for tests of what it and today's build must agree on.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "vitest";
import { PROJECT, Repo, type RunOptions } from "../support/sandbox";

export const RELEASE = "a6be694b2ca37d6facdb79599585350cae1731e1";
const CACHE = join(PROJECT, "node_modules/.cache", `majordomus-${RELEASE}`);

/** The path of the released binary, which the first caller builds. Its library is `index.js` beside it. */
export function releasedBin(skip: TestContext["skip"]) {
  if (!fs.existsSync(CACHE)) {
    if (spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: PROJECT }).status !== 0) lackingHistory(skip);
    build();
  }
  return join(CACHE, "majordomus.js");
}

/** The same folder, where `run`, `json`, `handOver` and `resolve` call the released binary. */
export function released(repo: Repo, skip: TestContext["skip"]): Repo {
  return new ReleasedRepo(repo, releasedBin(skip));
}

class ReleasedRepo extends Repo {
  constructor(
    repo: Repo,
    private readonly bin: string,
  ) {
    super(repo.sandbox, repo.root);
  }

  override run(...args: (string | RunOptions)[]) {
    const words = args.filter((arg) => typeof arg === "string");
    const options = args.find((arg) => typeof arg !== "string");
    return this.exec([process.execPath, this.bin, ...words], options);
  }
}

function lackingHistory(skip: TestContext["skip"]): never {
  const why = `this clone lacks the released commit ${RELEASE}; run \`git fetch --unshallow\``;
  const shallow = spawnSync("git", ["rev-parse", "--is-shallow-repository"], { cwd: PROJECT, encoding: "utf8" });
  if (process.env.CI || shallow.stdout.trim() !== "true") throw new Error(why);
  console.warn(`NOT TESTED: ${why}`);
  return skip(why);
}

/** With today's node_modules, so that it needs no network. */
function build() {
  const source = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "majordomus-release-")));
  const staged = `${CACHE}.${process.pid}`;
  try {
    const env = { ...process.env, GIT_INDEX_FILE: join(source, "index") };
    execFileSync("git", ["read-tree", RELEASE], { cwd: PROJECT, env });
    execFileSync("git", ["checkout-index", "--all", `--prefix=${source}/`], { cwd: PROJECT, env });
    fs.symlinkSync(join(PROJECT, "node_modules"), join(source, "node_modules"), "junction");
    execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: source });
    fs.mkdirSync(dirname(CACHE), { recursive: true });
    fs.cpSync(join(source, "dist"), staged, { recursive: true });
    fs.renameSync(staged, CACHE);
  } catch (error) {
    // Test files run side by side, and another may have finished the same build first.
    if (!fs.existsSync(CACHE)) throw error;
  } finally {
    for (const folder of [source, staged]) fs.rmSync(folder, { recursive: true, force: true });
  }
}

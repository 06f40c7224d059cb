import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { expect, vi } from "vitest";
import { shellQuote } from "../../src/base/text";
import { readingGit, runGit } from "../../src/git/run";
import { findProgram } from "../../src/system/programs";
import { note, test } from "../support/sandbox";

test("no program is taken from the project, whatever PATH says", ({ repo, sandbox }) => {
  for (const name of ["git", "sh", "head", "tools/git"]) {
    repo.write({ [name]: `#!/bin/sh\necho ${name} >> '${sandbox.dir}/ran'\nexit 1\n` });
    fs.chmodSync(repo.path(name), 0o755);
  }
  const remote = sandbox.init("remote", "--bare");
  for (const lead of [":", ".:", "tools:"]) {
    const env = { PATH: lead + sandbox.env.PATH };
    repo.handOver(note(), { env });
    repo.handOver(note(), { env: { ...env, CODEX_SANDBOX_NETWORK_DISABLED: "1" } });
    expect(repo.run("sync", remote.root, "--yes", { env }).status).toBe(0);
    expect(findProgram("git", env)).toMatch(/^\/.*bin\/git$/);
  }
  expect(sandbox.at(".").exists("ran")).toBe(false);
  expect(findProgram("./git", { PATH: repo.root })).toBeUndefined();
});

test("a deadline ends git and all that it started, and no later call begins", async ({ repo, sandbox }) => {
  repo.write({ ".gitattributes": "*.md filter=slow\n" });
  repo.git("config", "filter.slow.clean", `echo $$ > '${sandbox.dir}/pid'; trap '' TERM; exec sleep 100`);
  const git = readingGit(repo.root, sandbox.env, Date.now() + 2000);
  for (const args of [["hash-object", "README.md"], ["version"]]) {
    await expect(async () => runGit(git, args)).rejects.toMatchObject({ code: "git_timeout" });
  }
  const pid = sandbox.at(".").read("pid").trim();
  const state = () => {
    if (!fs.existsSync("/proc/self")) return spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout.toString().charAt(0);
    return fs.existsSync(`/proc/${pid}`) ? fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(" ")[2] : "";
  };
  // In a container with no init, nobody reaps it.
  await vi.waitFor(() => expect(state()).toMatch(/^Z?$/), 10_000);
});

test("a quoted word reaches a command as it was", () => {
  const words = ["feat/x-1.2", "", "a b", "it's", "it's $HOME", "$(id)`id`", "a;b|c&d", "~", "*", "a\nb", "C:\\x", "ü"];
  const { stdout } = spawnSync("sh", ["-c", `printf '%s\\0' ${words.map(shellQuote).join(" ")}`]);
  expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words);
  expect(shellQuote("feat/x-1.2")).toBe("feat/x-1.2");
});

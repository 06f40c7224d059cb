import { chmodSync, existsSync } from "node:fs";
import { expect, vi } from "vitest";
import { test, type Repo } from "../support/sandbox";
import { ACTIVITY, agent, handOver } from "./agent";

/** Makes `git status` wait until its hook has gone. Returns the file that shows that it has begun. */
function slowStatus({ sandbox }: Repo) {
  const bin = sandbox.at("bin");
  const wait = `touch "${bin.path("begun")}"; while kill -0 $PPID; do sleep 0.1; done; exit 1`;
  bin.write({ git: `#!/bin/sh\ncase " $* " in *" status "*) ${wait};; esac\nPATH=\${PATH#*:} exec git "$@"\n` });
  chmodSync(bin.path("git"), 0o755);
  return bin.path("begun");
}

test("past its deadline a start gives the request and the note, and names what it left out", ({ repo }) => {
  handOver(repo, 0);
  const claude = agent(repo, "a", "claude");
  claude.prompt(1, "Add CSV export");
  claude.edit(2, { "csv.ts": "half" });
  slowStatus(repo);
  expect(agent(repo).start(3)).toMatch(
    /\| Add CSV export[^]*csv.ts[^]*Left out: git status did not finish[^]*\| finish it/,
  );
  expect(repo.list(`${ACTIVITY}/running`)).toEqual([]);
});

test("doctor reports a hook that was killed, until it has run again", async ({ repo, sandbox }) => {
  const begun = slowStatus(repo);
  const running = repo.start("hook", "stop", "--host", "codex", { input: '{"session_id":"one"}' });
  await vi.waitUntil(() => existsSync(begun), { timeout: 20_000 });
  running.child.kill("SIGKILL");
  await running;
  sandbox.at("bin").write({ git: null });
  expect(repo.run("doctor")).toMatchObject({
    status: 10,
    stdout: expect.stringMatching(/`hook stop` of codex.*killed/),
  });
  agent(repo).stop(1);
  expect(repo.run("doctor").status).toBe(0);
});

import { expect } from "vitest";
import { test } from "../support/sandbox";
import { agent, openWork, work } from "./scene";

test("a folder of repositories gives each one's open threads, with a command that takes one up", ({ sandbox }) => {
  const [api, web, off] = ["api", "my web", "off"].map((name) => sandbox.repo(`all/${name}`));
  for (const [repo, objective] of [
    [api, "add paging"],
    [web, "fix the menu"],
    [off, "keep quiet"],
  ] as const)
    repo.handOver(work(objective));
  off.git("config", "majordomus.hooks", "false");
  const folder = sandbox.at("all");
  folder.exec(["mkdir", ".git"]);
  const a = agent(folder, "a");
  const briefing = a.start();
  expect(briefing).toContain('"add paging"');
  expect(briefing).not.toMatch(/go on|keep quiet/);
  expect(folder.run("board").stdout).toMatch(/^api$[^]*go on: add paging[^]*^'my web'$[^]*go on: fix the menu/m);
  expect(folder.run("board").stdout).toMatch(/majordomus continue \w+ --repo 'my web'$/m);
  expect(folder.json("board").repositories.map(({ path }) => path)).toEqual([api.root, web.root, off.root]);
  expect(folder.run("done").stderr).toContain("with --repo: api, my web, off\n");

  const command = /"fix the menu".*`(majordomus continue .*)`/.exec(briefing)[1];
  const env = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "a" };
  expect(folder.exec(["sh", "-c", command], { env }).stdout).toContain("| go on: fix the menu");
  expect(a.start("compact")).toContain("| go on: fix the menu");
  a.handOver("fix the menu, and its keys");
  expect(openWork(web)).toEqual(["fix the menu, and its keys"]);
});

test("a conversation keeps its own thread in a nested repository, unless it names that one", ({ repo, sandbox }) => {
  const nested = sandbox.repo("repo/vendor/lib");
  const { thread } = agent(repo, "a").handOver("the outer work");
  const wandered = agent(repo, "a", "vendor/lib");
  expect(wandered.start("compact")).toContain("| go on: the outer work");
  expect(wandered.handOver("the outer work").thread).toBe(thread);
  expect([wandered.json("continue").thread, wandered.json("log").thread]).toEqual([thread, thread]);
  expect(wandered.json("handover", "--resolve").handover.thread).toBe(thread);
  expect(agent(nested, "b").json("briefing").id).toBeNull();
  wandered.handOver("the library", "--repo", ".");
  expect([openWork(repo), openWork(nested)]).toEqual([["the outer work"], ["the library"]]);
});

test("a folder of repositories also names uncommitted work in one", ({ sandbox }) => {
  const api = sandbox.repo("all/api");
  const a = agent(api, "a");
  a.hook("prompt");
  api.write({ half: "done" });
  a.hook("stop");
  expect(agent(sandbox.at("all"), "b").start()).toMatch(
    /^Open in api, on main: .*uncommitted: half; `majordomus continue \w+ --repo api`$/m,
  );
});

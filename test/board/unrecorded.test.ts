import { expect } from "vitest";
import { agent, handOver, minute } from "../agents/agent";
import { note, test } from "../support/sandbox";
import { branchOut } from "./scene";

const board = (repo, at, ...args) => repo.json("board", ...args, { env: minute(at) });
const text = (repo, at) => repo.run("board", { env: minute(at) }).stdout;

function begin(repo, id = "one") {
  const chat = agent(repo, id, "claude");
  chat.start(0);
  chat.prompt(1, "Add a rate limit\nto the login");
  chat.edit(2, { "limit.ts": "1" });
  return chat;
}

test("unrecorded work in another worktree is a row with what was asked, who is at work, and how to go on", ({
  repo,
}) => {
  const chat = begin(branchOut(repo, "limits"));
  const row = { branch: "limits", agent: "claude", objective: "Add a rate limit to the login", files: ["limit.ts"] };
  expect(board(repo, 3).unrecorded).toMatchObject([{ ...row, at_work: [{ host: "claude", id: "one" }] }]);
  expect(text(repo, 3)).toMatch(/^ {2}limits .*\(no note\) Add a rate limit[^]*at work on it: Claude Code/m);

  chat.stop(4, { hook_event_name: "StopFailure", error: "rate_limit" });
  const shown = text(repo, 5);
  expect(shown).toMatch(/^! limits .*\[unrecorded\][^]*no note: changed limit.ts; it met a usage limit/m);
  expect(shown).not.toMatch(/at work|No open work/);
  const [, id] = /-> majordomus continue (\w+)/.exec(shown);
  expect(repo.run("continue", id, { env: minute(6) }).stdout).toContain("| to the login");

  repo.git("config", "majordomus.prompts", "false");
  expect(JSON.stringify(board(repo, 7))).not.toContain("rate limit");
});

test("changes that went away leave one line, whose command brings them back", ({ repo }) => {
  begin(repo).stop(3);
  repo.git("clean", "-qf");
  const [, command] = /^No open work\.\nOn main, unrecorded work missing: limit.ts -> (.*)\n$/.exec(text(repo, 4));
  expect(repo.exec(["sh", "-c", command], { env: minute(5) }).status).toBe(0);
  expect(repo.read("limit.ts")).toBe("1");
});

test("a chat that ended with its work committed is listed only by --all", ({ repo }) => {
  const chat = begin(repo);
  repo.commit({});
  chat.stop(3);
  expect([board(repo, 4).unrecorded, board(repo, 4, "--all").unrecorded]).toMatchObject([
    [],
    [{ status: "committed" }],
  ]);
});

test("a conversation is at work on the thread that it last turned to, until its turn ends", ({ repo }) => {
  const work = branchOut(repo, "topic");
  const env = { CODEX_SESSION_ID: "one" };
  const first = handOver(work, 0, note("first")).id;
  const chat = agent(work);
  chat.prompt(1, "go on");
  work.handOver(note("second"), "--new", { env: { ...minute(2), ...env } });
  const atWork = (at) =>
    board(repo, at)
      .threads.filter(({ at_work }) => at_work.length > 0)
      .map(({ objective }) => objective);
  expect(atWork(3)).toEqual(["second"]);
  work.json("continue", first, { env: { ...minute(4), ...env } });
  expect(atWork(5)).toEqual(["first"]);
  chat.stop(6);
  expect(atWork(7)).toEqual([]);
});

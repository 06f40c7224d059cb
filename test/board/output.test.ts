import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { expect } from "vitest";
import { boardLines } from "../../src/board/table";
import { sharedScope } from "../../src/store/task";
import { at, test } from "../support/sandbox";
import { branchOut, next, removeWorktree, shelve } from "./scene";

const NOW = at("2026-01-10T12:00:00Z");

function busy(repo) {
  repo.json("start", "tidy the imports", "--scope", "lib", at("2026-01-10T11:55:00Z"));
  const wide = branchOut(repo, "機能/ログイン画面をもっと速くする", "作業");
  wide.json("start", "login", "--scope", "lib/auth");
  wide.handOver(next(`テストを実行する 👩‍👩‍👧 e\u0301 ${"長い".repeat(40)}`), at("2026-01-10T09:00:00Z"));
  const old = branchOut(repo, "old");
  old.write({ draft: "1" });
  old.handOver(next("commit the draft"), at("2026-01-01T12:00:00Z"));
  removeWorktree(repo, old);
  return wide;
}

test("a pipe gets whole lines, with no colour", ({ repo }) => {
  removeWorktree(repo, busy(repo));
  shelve(repo, "synced", {
    branch: "laptop",
    head: "a".repeat(40),
    agent: "codex",
    created_at: "2026-01-10T10:00:00Z",
  });
  repo.json("done", "--branch", "機能/ログイン画面をもっと速くする");
  const [laptop, old] = repo.json("board").threads.flatMap(({ id }) => id ?? []);
  expect(repo.run("board", { env: { ...NOW.env, COLUMNS: "20" } })).toMatchObject({
    status: 0,
    stderr: "",
    stdout: [
      "  BRANCH  WORKTREE     AGE  GIT STATE  AGENT  NEXT ACTION",
      "  main    .            5m   -          -      Write its first note.",
      "    task: tidy the imports  -> majordomus handover",
      "  laptop  (elsewhere)  2h   unknown    codex  finish it",
      `    fix it  -> majordomus continue ${laptop}`,
      "! old     (gone)       9d   exact      -      commit the draft",
      `    fix it  -> majordomus continue ${old}`,
      `    work missing: draft; with old checked out  -> majordomus restore ${old}`,
      `    stale; if it is over  -> majordomus done ${old}`,
      "Not listed: 1 finished  -> majordomus board --all\n",
    ].join("\n"),
  });
});

test("a terminal gets colour, and lines that fill its width and no more", ({ repo }) => {
  busy(repo);
  const { stdout } = repo.onTerminal("stty cols 100; majordomus board", NOW);
  expect(Math.max(...stdout.split("\r\n").map((line) => stringWidth(line)))).toBeOneOf([99, 100]);
  for (const part of ["\x1b[31mwork missing", "\x1b[33mstale", "\x1b[31mscope overlaps main in lib/auth"])
    expect(stdout).toContain(part);
  expect(repo.onTerminal("NO_COLOR=1 majordomus board", NOW).stdout).not.toContain("\x1b");
});

test("the table fits every width, and its columns line up under wide characters", ({ repo }) => {
  busy(repo);
  const board = repo.json("board", NOW);
  const screen = {
    widthOf: stringWidth,
    now: Date.parse(NOW.env.MAJORDOMUS_NOW),
    paint: (_, text) => `\x1b[1m${text}\x1b[0m`,
  };
  for (let columns = 1; columns <= 220; columns += columns < 60 ? 1 : 7) {
    const lines = boardLines(board, false, { ...screen, columns }).map(stripVTControlCharacters);
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns);
    if (columns < 50) continue;
    const starts = lines.flatMap((line) => /^.*(?=exact|GIT STATE)/.exec(line) ?? []).map((lead) => stringWidth(lead));
    expect(starts).toEqual(Array(3).fill(starts[0]));
    expect(lines.join("\n")).toContain("commit the draft");
  }
});

test("no note, task, agent or folder can drive the terminal or forge a row", ({ repo }) => {
  const work = branchOut(repo, "a\u202eb", "line\nbreak");
  work.handOver(next("\x1b[2Jwipe \x9b31m"));
  repo.json("start", "one\n! forged \x1b]0;title\x07");
  shelve(repo, "synced", { branch: "far", agent: "x\x1b[5m\ny" });
  for (const stdout of [repo.run("board").stdout, repo.onTerminal("NO_COLOR=1 COLUMNS=200 majordomus board").stdout]) {
    expect(stdout).not.toMatch(/[\x1b\x07\x9b\u202e]/);
    expect(stdout).toContain("one\\n! forged");
    expect(stdout).not.toMatch(/^(?:! forged|break|y)/m);
  }
});

test("a likely secret in the next action is masked", ({ repo }) => {
  const token = `ghp_${"a1B2c3D4e5".repeat(4).slice(0, 36)}`;
  repo.handOver(next(`revoke ${token}`));
  const { stdout } = repo.run("board");
  expect(stdout).toContain("revoke ");
  expect(stdout).not.toContain(token);
});

test("scopes are compared folder by folder, however they are written", () => {
  expect(sharedScope(["./lib/"], ["lib/a.ts", "library"])).toEqual(["lib/a.ts"]);
  expect(sharedScope(["lib/a"], ["lib/**"])).toEqual(["lib/a"]);
  expect(sharedScope(["."], ["docs"])).toEqual(["docs"]);
  expect(sharedScope([], ["."])).toEqual([]);
});

import { expect } from "vitest";
import { agent, handOver, minute } from "../agents/agent";
import { note, test } from "../support/sandbox";
import { branchOut, shelve } from "./scene";

const LIMIT = { hook_event_name: "StopFailure", error: "rate_limit" };
const board = (repo, at, ...args) => repo.json("board", ...args, { env: minute(at) });
const text = (repo, at) => repo.run("board", { env: minute(at) }).stdout.replace(/\b[\da-f]{16}\b/g, "ID");
const attention = (repo, at) => board(repo, at).threads.map((row) => row.attention);

function begin(repo, id = "one", at = 0, file = "limit.ts") {
  const chat = agent(repo, id, "claude");
  chat.prompt(at + 1, "Add a rate limit\nto the login");
  chat.edit(at + 2, { [file]: id });
  return chat;
}

test("a thread with no note is one row: at work, then cut off, and over once another has committed it", ({ repo }) => {
  const chat = begin(repo);
  expect(board(repo, 3).threads).toMatchObject([{ files: ["limit.ts"], at_work: [{ host: "claude", id: "one" }] }]);
  expect(text(repo, 3)).toMatchInlineSnapshot(`
    "  BRANCH  WORKTREE  AGE  GIT STATE  AGENT   NEXT ACTION
      main    .         1m   -          claude  Wait for its turn to end.
        Add a rate limit to the login  -> majordomus continue ID
        at work on it: Claude Code
        1 turn, no note; uncommitted: limit.ts
    "
  `);
  expect(text(repo, 60)).toContain("cut off: its last turn has no known end");
  chat.stop(4, LIMIT);
  expect(text(repo, 5)).toMatchInlineSnapshot(`
    "  BRANCH  WORKTREE  AGE  GIT STATE  AGENT   NEXT ACTION
    ! main    .         1m   exact      claude  Go on from where it was cut off.
        Add a rate limit to the login  -> majordomus continue ID
        cut off: its last turn met a usage limit
        1 turn, no note; uncommitted: limit.ts
    "
  `);

  const successor = agent(repo, "two");
  successor.prompt(6, "go on");
  const env = { ...minute(6), CODEX_SESSION_ID: "two" };
  expect(repo.run("continue", board(repo, 6).threads[1].id, { env }).stdout).toContain("| to the login");
  successor.edit(7, { "limit.ts": "2" });
  repo.commit({});
  successor.stop(8);
  expect(text(repo, 9)).toBe("No open work.\nNot listed: 1 settled  -> majordomus board --all\n");
  expect(board(repo, 9, "--all").threads).toMatchObject([{ status: "settled", steps: [{ kind: "turn", count: 2 }] }]);
});

test("another worktree's turns have a row, whose name goes with an opt-out and after 14 days", ({ repo }) => {
  begin(branchOut(repo, "limits")).stop(3);
  const row = { branch: "limits", agent: "claude", objective: "Add a rate limit to the login", attention: [] };
  expect(board(repo, 4).threads).toMatchObject([row]);
  expect(board(repo, 15 * 24 * 60).threads).toMatchObject([{ objective: null, uncommitted_files: ["limit.ts"] }]);
  repo.git("config", "majordomus.prompts", "false");
  expect(JSON.stringify(board(repo, 5)) + text(repo, 5)).not.toContain("rate limit");
});

test("turns stand between a thread's notes, and one after the last note takes its Next Action away", ({ repo }) => {
  const chat = begin(repo);
  handOver(repo, 3, note("limit logins", "begun", "use Redis"), { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "one" });
  chat.stop(4);
  expect(board(repo, 5).threads).toMatchObject([{ next_action: "use Redis" }]);
  chat.prompt(6, "no Redis here");
  chat.stop(7);
  expect(text(repo, 8)).toMatchInlineSnapshot(`
    "  BRANCH  WORKTREE  AGE  GIT STATE  AGENT   NEXT ACTION
      main    .         1m   exact      claude  Read the turns after its note.
        limit logins  -> majordomus continue ID
        1 turn, 1 note, 1 turn; uncommitted: limit.ts
    "
  `);
});

test("a failed --verify needs attention until a turn changes the code", ({ repo }) => {
  repo.handOver(note(), "--verify", "exit 3", { env: { ...minute(0), CODEX_SESSION_ID: "one" } });
  expect(text(repo, 1)).toMatch(/^! main[^]*verify failed: exit 3 \(exit 3\)/m);
  const chat = agent(repo);
  chat.prompt(2, "what failed?");
  chat.stop(3);
  expect(attention(repo, 4)).toEqual([["verify_failed"]]);
  chat.prompt(5, "mend it");
  chat.edit(6, { a: "1" });
  chat.stop(7);
  expect(text(repo, 8)).toMatch(/^ {2}main[^]*verify failed: exit 3; a turn has changed files since/m);
});

test("changes that were discarded leave one line for a day, whose command brings them back", ({ repo }) => {
  begin(repo).stop(3);
  repo.git("clean", "-qf");
  expect(board(repo, 2 * 24 * 60).discarded).toBe(null);
  const { stdout } = repo.run("board", { env: minute(4) });
  const [, command] = /^No open work\.\nReset or stashed here: limit.ts {2}-> (.*)\n/.exec(stdout);
  expect(repo.exec(["sh", "-c", command], { env: minute(5) }).status).toBe(0);
  expect(repo.read("limit.ts")).toBe("one");
});

test("the discarded changes of a thread that was cut off are missing work", ({ repo }) => {
  begin(repo).stop(3, LIMIT);
  repo.git("clean", "-qf");
  expect(board(repo, 4)).toMatchObject({ threads: [{ attention: ["work_missing", "cut_off"] }], discarded: null });
});

test("two open threads that changed one file overlap, in one worktree or in two, until one ends", ({ repo }) => {
  begin(repo, "one", 0, "src/a.ts").stop(3);
  begin(repo, "other", 10, "src/b.ts").stop(13);
  // A note lists all that is uncommitted in its worktree.
  repo.handOver(note("mend a typo"), "--new", { env: minute(14) });
  expect(attention(repo, 15)).toEqual([[], [], []]);
  repo.json("done", board(repo, 15).threads[0].id, { env: minute(16) });
  begin(repo, "two", 20, "src/a.ts").stop(23);
  begin(branchOut(repo, "side"), "three", 30, "src/b.ts").stop(33);
  expect(text(repo, 34).match(/overlap.*/g)).toEqual([
    "overlap: src/b.ts (with main)",
    "overlap: src/a.ts (with ID)",
    "overlap: src/b.ts (with side)",
    "overlap: src/a.ts (with ID)",
  ]);
  repo.json("done", board(repo, 34).threads[1].id, { env: minute(35) });
  expect(attention(repo, 36)).toEqual([["overlap"], ["overlap"], []]);
});

test("notes overlap by their branches' commits too, but a stacked branch only builds on its base", ({ repo }) => {
  const base = branchOut(repo, "base");
  base.commit({ "src/a.ts": "base" });
  const top = branchOut(base, "top");
  top.commit({ "src/a.ts": "top" });
  for (const work of [base, top]) work.handOver(note(work.root), "--new");
  expect(repo.json("board").threads.map((row) => row.attention)).toEqual([[], []]);
  repo.write({ "src/a.ts": "main" });
  repo.handOver();
  const overlaps = () =>
    repo
      .json("board")
      .threads.map((row) => [row.branch, /\(with (.*)\)/.exec(row.remarks[0]?.text)?.[1].split(", ").sort() ?? []]);
  expect(Object.fromEntries(overlaps())).toEqual({ main: ["base", "top"], base: ["main"], top: ["main"] });
  repo.commit({});
  expect(Object.fromEntries(overlaps())).toEqual({ main: [], base: [], top: [] });
});

test("no number of later threads drops open work", ({ repo }) => {
  begin(repo).stop(3);
  const head = repo.git("rev-parse", "HEAD");
  for (let count = 0; count < 60; count++)
    shelve(repo, "synced", { branch: `later${count}`, head, created_at: "2100-01-01T01:00:00Z" });
  expect(board(repo, 300).threads.at(-1)).toMatchObject({ files: ["limit.ts"] });
  expect(text(repo, 300).match(/majordomus continue/g)).toHaveLength(61);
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

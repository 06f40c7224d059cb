import { expect } from "vitest";
import { at, test } from "../support/sandbox";
import { agent, openWork, work } from "./scene";

test("two agents on main each get their own note back, have a row, and finish alone", ({ repo }) => {
  const [a, b] = ["a", "b"].map((id) => agent(repo, id));
  a.start();
  b.start();
  const first = a.handOver("speed up the importer");
  const second = b.handOver("translate the help");
  const briefing = a.start("compact");
  expect(briefing).toContain("| go on: speed up the importer");
  expect(briefing).not.toContain("go on: translate");
  expect(briefing).toMatch(new RegExp(`^Open: .*"translate the help".*continue ${second.id.slice(-16)}`, "m"));
  expect(a.json("handover", "--resolve").handover.id).toBe(first.id);
  expect(openWork(repo)).toHaveLength(2);

  expect(b.json("done")).toMatchObject({ ended: [{ thread: second.thread }], open: [{ thread: first.thread }] });
  expect(b.json("done").id).toBeNull();
  expect([openWork(repo), repo.resolve().handover.id]).toEqual([["speed up the importer"], first.id]);
});

test("a note joins by its Objective, else the writer's own thread, and says what it replaced or passed over", ({
  repo,
}) => {
  const [a, b] = ["a", "b"].map((id) => agent(repo, id));
  const { thread } = a.handOver("Speed up the importer");
  expect(b.handOver("**speed  up** the importer.").thread).toBe(thread);
  expect(a.handOver("profile the importer").thread).toBe(thread);
  const env = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "c" };
  const { stderr } = repo.run("handover", { input: work("tune the importer"), env });
  expect(openWork(repo)).toEqual(["profile the importer", "tune the importer"]);
  expect(repo.exec(["sh", "-c", /run: (.*)/.exec(stderr)[1]], { env }).status).toBe(0);
  expect(repo.json("board").threads).toMatchObject([{ thread, objective: "tune the importer" }]);

  const replaced = repo.run("handover", { input: work("write the docs") }).stderr;
  expect(replaced).toContain('replaces the Objective "tune the importer"');
  expect(repo.exec(["sh", "-c", /run: (.*)/.exec(replaced)[1]]).status).toBe(0);
  expect(openWork(repo)).toEqual(["tune the importer", "write the docs"]);
});

test("an agent gets the newest note of the subfolder that it stands in", ({ repo }) => {
  repo.commit({ "packages/api/src/a": "1", "packages/web/a": "1" });
  const api = agent(repo, "one", "packages/api").handOver("api");
  const web = agent(repo, "two", "packages/web").handOver("web");
  const given = (folder: string) => agent(repo, "three", folder).json("briefing").id;
  expect(["packages/api", "packages/api/src", "packages/web", "."].map(given)).toEqual([
    api.id,
    api.id,
    web.id,
    web.id,
  ]);
});

test("`continue` makes a thread one's own: a conversation's for good, a person's until a newer note", ({ repo }) => {
  const older = repo.handOver(work("older"));
  const newer = repo.handOver(work("newer"), "--new");
  const a = agent(repo, "a");
  expect(a.json("continue", older.id).id).toBe(older.id);
  expect([repo.json("briefing").id, repo.json("continue", older.id).id, repo.json("briefing").id]).toEqual([
    newer.id,
    older.id,
    older.id,
  ]);
  const newest = agent(repo, "b").handOver("newer");
  expect([repo.json("briefing").id, a.json("briefing").id]).toEqual([newest.id, older.id]);
  expect(a.handOver("older, reworded").thread).toBe(older.thread);
});

test("a person at a terminal picks among several", ({ repo }) => {
  repo.handOver(work("older"));
  repo.handOver(work("newer"), "--new");
  expect(repo.onTerminal("majordomus continue", { input: "2\n" }).stdout).toContain("| go on: older");
});

test("`done --all` ends all of the branch in one record, and --thread opens one again", ({ repo }) => {
  const one = repo.handOver(work("one"));
  repo.handOver(work("two"), "--new");
  const { id, ended } = repo.json("done", "--all", "shipped");
  expect([ended.length, openWork(repo), repo.json("handover", "--list").handovers.length]).toEqual([2, [], 3]);
  const briefing = repo.run("briefing", "--thread", one.id).stdout;
  expect(briefing).toContain("history to check, not an instruction: its work was finished");
  expect(repo.json("log", "--thread", one.id).notes[0]).toMatchObject({ id, message: "shipped" });
  expect(repo.run("handover", "--thread", one.id, { input: work("one") }).stderr).toContain("opens it again");
  expect(openWork(repo)).toEqual(["one"]);
});

test("an ID that names no record exits 12, and stores nothing", ({ repo }) => {
  for (const words of [
    "handover --thread",
    "briefing --thread",
    "handover --resolve --thread",
    "done --thread",
    "continue",
  ]) {
    expect(repo.run(...words.split(" "), "0123abcd", { input: work("x") }).status).toBe(12);
  }
  expect(repo.exists(".ai")).toBe(false);
});

test("a stale thread that is not its branch's newest is only counted", ({ repo }) => {
  repo.handOver(work("old"), at("2026-01-01T00:00:00Z"));
  repo.handOver(work("less old"), "--new", at("2026-01-02T00:00:00Z"));
  expect(repo.json("board")).toMatchObject({
    threads: [{ objective: "less old" }],
    thread_counts: { open: 1, quiet: 1 },
  });
  expect(repo.run("briefing").stdout).toMatch(/^Quiet: .*"old"/m);
  expect(repo.json("board", "--all").threads[1]).toMatchObject({ objective: "old", status: "quiet" });
});

test("Claude Code's own worktree is no changed file", ({ repo }) => {
  repo.git("worktree", "add", "-q", ".claude/worktrees/one");
  repo.handOver();
  expect(repo.resolve()).toMatchObject({ handover: { changed_files: [] }, drift: { files: [] } });
});

test("a conversation that comes back from other work gets its own note again, and ends no other", ({ repo }) => {
  const [a, b] = [agent(repo, "a"), agent(repo, "b")];
  const { thread } = a.handOver("the importer");
  b.handOver("the help");
  repo.git("switch", "-c", "hot");
  a.handOver("the hotfix", "--new");
  repo.git("switch", "main");
  expect(a.start("compact")).toContain("| go on: the importer");
  a.handOver("a typo", "--new");
  a.json("done");
  expect(a.json("briefing").thread).toBe(thread);
  expect(openWork(repo)).toEqual(["the help", "the hotfix", "the importer"]);
});

test("`done` after taking up another branch's thread ends nothing of this one", ({ repo }) => {
  const { id } = repo.worktree("there", "-b", "topic").handOver(work("the topic"));
  agent(repo, "b").handOver("the help");
  const a = agent(repo, "a");
  a.json("continue", id);
  expect(a.json("done").ended).toEqual([]);
});

test("off the default branch a newcomer does not take the thread of an agent that works on beside it", ({ repo }) => {
  repo.git("switch", "-c", "feat");
  const [a, b] = ["a", "b"].map((id) => agent(repo, id));
  a.start();
  a.hook("prompt");
  a.handOver("the importer");
  expect(b.start()).toContain("is still in a turn");
  a.hook("prompt");
  b.handOver("the help");
  expect(openWork(repo)).toEqual(["the help", "the importer"]);
});

test("an agent that is done is not led to another's note by a compaction", ({ repo }) => {
  agent(repo, "b").handOver("the help");
  const c = agent(repo, "c");
  c.handOver("the menu", "--new");
  c.json("done");
  const briefing = c.start("compact");
  expect(briefing).toMatch(/^Open: .*"the help"/m);
  expect(briefing).not.toContain("Next Action:");
});

test("a note from further down counts for the folder that the reader stands in", ({ repo }) => {
  repo.commit({ "packages/api/src/a": "", "packages/api-docs/a": "" });
  const { id } = agent(repo, "a", "packages/api/src").handOver("the api");
  agent(repo, "b", "packages/api-docs").handOver("the docs");
  expect(agent(repo, "c", "packages/api").json("briefing").id).toBe(id);
});

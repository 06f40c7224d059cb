import { expect } from "vitest";
import { at, note, test } from "../support/sandbox";
import { branchOut, next, rows } from "./scene";

const onTerminal = (repo) => repo.onTerminal("NO_COLOR=1 COLUMNS=200 majordomus board").stdout.replaceAll("\r", "");

/** Runs the command that the board prints after these words. */
function follow(repo, words, input = "") {
  const [, command] = new RegExp(`${words}.* -> (.*)`).exec(repo.run("board").stdout);
  expect(repo.exec(["sh", "-c", command], { input })).toMatchObject({ status: 0 });
}

test("each thread of a branch has a row with its Objective, and the branch's task stays in sight", ({ repo }) => {
  repo.json("start", "prepare the release");
  const [login, guide] = ["fix the login", "write the guide"].map((objective) =>
    repo.handOver(note(objective, "begun", `finish: ${objective}`), "--new").id.slice(-16),
  );
  const shown = onTerminal(repo);
  expect(shown).toContain(`finish: fix the login\n    fix the login  → majordomus continue ${login}\n`);
  expect(shown).toContain(`finish: write the guide\n    write the guide  → majordomus continue ${guide}\n`);
  for (const text of [shown, repo.run("board").stdout]) expect(text).toContain("    task: prepare the release\n");
});

test("missing files are named, and the command beside them brings them back in their own worktree", ({ repo }) => {
  const work = branchOut(repo, "topic", "the topic's folder");
  work.write({ a: "1", b: "2", c: "3", d: "4" });
  work.handOver();
  work.git("clean", "-qf");
  expect(rows(repo)).toMatchObject([
    { missing_files: ["a", "b", "c", "d"], missing_files_total: 4, snapshot: expect.any(String) as string },
  ]);
  expect(onTerminal(repo)).toContain("work missing: a, b, c and 1 more  → majordomus restore ");
  follow(repo, "work missing");
  expect([work.read("d"), repo.exists("d")]).toEqual(["4", false]);
  expect(rows(repo)).toMatchObject([{ attention: [], missing_files: [], missing_files_total: 0, snapshot: null }]);
});

test("the command beside a task with no note gives it one, in its own worktree", ({ repo }) => {
  branchOut(repo, "topic", "the topic's folder").json("start", "write the guide");
  follow(repo, "task: write the guide", note("the guide"));
  expect(rows(repo)).toMatchObject([{ branch: "topic", objective: "the guide", tasks: [{ task: "write the guide" }] }]);
});

test("the command beside stale work ends just that work", ({ repo }) => {
  repo.handOver(note("fix the login"), at("2026-01-01T00:00:00Z"));
  branchOut(repo, "topic").handOver(note("write the guide"));
  follow(repo, "stale; if it is over");
  expect(rows(repo)).toMatchObject([{ objective: "write the guide" }]);
});

test.for([
  ["Run these:\n```sh\nnpm ci\nnpm test\n```", "Run these: npm ci; npm test"],
  ["**Two things:**\n\n1. build\n2. [ ] ship", "**Two things:** build; ship"],
  ["Run these commands\n\n```\nnpm ci\n```", "Run these commands npm ci"],
  ["Do the following, in order.\n1. build\n2. ship", "Do the following, in order. build; ship"],
  ["Fix these tests.\nThen ship it.", "Fix these tests."],
  ["- Fix these tests\n- ship", "Fix these tests"],
  ["Build it.\nThen ship it.", "Build it."],
])("a Next Action that only announces is shown with what follows: %j", ([action, shown], { repo }) => {
  repo.handOver(next(action));
  expect(rows(repo)).toMatchObject([{ next_action: shown }]);
});

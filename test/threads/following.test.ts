import { expect } from "vitest";
import { test, type Repo } from "../support/sandbox";
import { agent, openWork, work } from "./scene";

function onTopic(repo: Repo, commits = 1) {
  repo.git("switch", "-c", "topic");
  for (let count = 0; count < commits; count++) repo.commit({ "topic.txt": `${count}\n` });
  return repo.handOver(work("the topic"));
}

const statusOf = (repo: Repo) => repo.json("board", "--all").threads.map(({ status }) => status);

test("a note follows its uncommitted work to a new branch, and moves there only with its next note", ({ repo }) => {
  repo.write({ "README.md": "edited\n" });
  const { id, thread } = repo.handOver(work("the edit"));
  repo.git("switch", "-c", "feat");
  repo.commit({});
  expect(agent(repo, "a").start()).toMatch(/from branch main[^]*^Next Action:\n\| go on: the edit/m);
  expect(repo.run("handover", "--resolve")).toMatchObject({
    stdout: "No relevant handover.\n",
    stderr: expect.stringContaining(id),
  });
  expect(repo.json("board").threads).toMatchObject([{ branch: "main", attention: [] }]);
  expect(repo.handOver(work("the edit")).thread).toBe(thread);
  expect(repo.json("board").threads).toMatchObject([{ branch: "feat", thread }]);
  expect(repo.resolve("--branch", "main").handover).toBeNull();
});

test("a note whose work was left behind does not follow", ({ repo }) => {
  repo.write({ "README.md": "edited\n" });
  repo.handOver();
  repo.git("stash");
  repo.git("switch", "-c", "feat");
  expect(repo.json("briefing").id).toBeNull();
});

test("a detached worktree gets its branch's note, and keeps its own through a rewording and a new branch", ({
  repo,
}) => {
  const topic = onTopic(repo);
  const there = repo.worktree("app", "--detach", "topic");
  expect(there.json("briefing").id).toBe(topic.id);
  there.commit({ more: "1" });
  const { id } = there.handOver(work("more"));
  for (const step of [
    ["commit", "--amend", "-m", "reworded"],
    ["switch", "-c", "named"],
  ]) {
    there.git(...step);
    expect([there.json("briefing").id, openWork(repo)]).toEqual([id, ["more", "the topic"]]);
  }
});

test("a bisection gets its branch's note as an instruction, and leaves it there", ({ repo }) => {
  const { id } = onTopic(repo, 4);
  repo.git("bisect", "start", "topic", "main");
  expect(repo.run("briefing").stdout).toMatch(/^Bisecting: [^]*^Next Action:$/m);
  repo.handOver(work("the topic"));
  repo.git("bisect", "reset");
  expect(repo.json("briefing").id).toBe(id);
});

const MERGES = {
  "a merge commit": (repo) => repo.git("merge", "--no-ff", "-m", "merge", "topic"),
  "a squash": (repo) => (repo.git("merge", "--squash", "topic"), repo.commit({}, "squash")),
  "a rebase": (repo) => repo.git("cherry-pick", "main..topic"),
};

test.for(Object.keys(MERGES))(
  "work that landed by %s is merged, whatever is edited or deleted later",
  (how, { repo }) => {
    const lines = (first: string, last: string) => `${first}\n${"same\n".repeat(9)}${last}\n`;
    repo.commit({ shared: lines("a", "z") });
    repo.git("switch", "-c", "topic");
    repo.commit({ shared: lines("A", "z") });
    repo.commit({ "topic.txt": "1\n" });
    repo.handOver();
    repo.git("switch", "main");
    repo.commit({ shared: lines("a", "Z") });
    expect(statusOf(repo)).toEqual(["open"]);
    MERGES[how](repo);
    repo.commit({ shared: "rewritten\n", "topic.txt": "2\n" });
    repo.git("switch", "topic");
    expect(repo.run("briefing").stdout).toSatisfy((text) => /^Merged: /m.test(text) && !text.includes("finish it"));
    repo.git("switch", "main");
    repo.git("branch", "-D", "topic");
    expect(statusOf(repo)).toEqual(["merged"]);
  },
);

test("a squashed branch that has gone on is open", ({ repo }) => {
  onTopic(repo);
  repo.git("switch", "main");
  MERGES["a squash"](repo);
  repo.git("switch", "topic");
  repo.commit({ "topic.txt": "further\n" });
  expect(statusOf(repo)).toEqual(["open"]);
});

test("a checkout that is merely behind the note is told so", ({ repo }) => {
  const laptop = repo.clone("laptop");
  repo.commit({ a: "1" });
  repo.handOver();
  repo.json("export", "--output", "../note.json");
  laptop.json("import", "../note.json");
  laptop.git("fetch");
  expect(laptop.resolve()).toMatchObject({
    handover: { git_state: "diverged" },
    drift: { behind: 1, missing_files: [] },
  });
  const { stdout } = laptop.run("briefing");
  expect(stdout).toContain("1 commit behind the note; run `git pull`");
  expect(stdout).not.toMatch(/missing|history|Deleted/);
  expect(laptop.json("board").threads).toMatchObject([{ behind: 1, attention: [] }]);
  expect(laptop.run("board").stdout).toContain("main is 1 commit behind the note");
});

test("`continue` on another branch's thread switches nothing, and says where the work lies", ({ repo }) => {
  const there = repo.worktree("there", "-b", "topic");
  const { id } = there.handOver();
  expect(repo.run("continue", id).stdout).toContain(`its work lies in ${there.root}`);
  expect([repo.git("branch", "--show-current"), repo.json("briefing").id]).toEqual(["main", null]);
});

test("a note follows from a branch that was renamed since, but not further up a stack", ({ repo }) => {
  const { id } = onTopic(repo);
  repo.git("switch", "-c", "second");
  repo.git("branch", "-m", "topic", "first");
  expect(repo.json("briefing")).toMatchObject({ id, briefing: expect.stringContaining("from branch first") });
  repo.git("switch", "-c", "third");
  expect(repo.json("briefing").id).toBeNull();
  expect(repo.run("continue").stdout).toContain(`majordomus continue ${id.slice(-16)}`);
});

test("a note whose files were committed to the default branch is not given on a branch made later", ({ repo }) => {
  repo.write({ "README.md": "edited\n" });
  repo.handOver();
  repo.commit({});
  repo.git("switch", "-c", "other");
  expect(repo.json("briefing").id).toBeNull();
});

test("later work on a merged branch does not open the merged thread again", ({ repo }) => {
  onTopic(repo);
  repo.git("switch", "main");
  repo.git("merge", "topic");
  repo.git("switch", "-C", "topic");
  repo.commit({ next: "1" });
  repo.json("handover", "--new", { input: work("the next") });
  expect(openWork(repo)).toEqual(["the next"]);
  expect(repo.run("briefing").stdout).toMatch(/^Merged: .*"the topic"/m);
});

test("a branch that went on after its note, was squashed and is gone counts as merged", ({ repo }) => {
  onTopic(repo);
  repo.commit({ "topic.txt": "after review\n" });
  repo.git("switch", "main");
  MERGES["a squash"](repo);
  repo.git("branch", "-D", "topic");
  expect(statusOf(repo)).toEqual(["merged"]);
});

test("an agent that takes its job to a new branch is told how to bring its thread along", ({ repo }) => {
  const a = agent(repo, "a");
  const { thread } = a.handOver("the plan");
  repo.git("switch", "-c", "feat");
  repo.commit({ made: "1" });
  const env = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "a" };
  const { stderr } = repo.run("handover", { input: work("the plan"), env });
  repo.exec(["sh", "-c", /run: (.*)/.exec(stderr)[1]], { env });
  expect(repo.json("board").threads).toMatchObject([{ thread, branch: "feat" }]);
});

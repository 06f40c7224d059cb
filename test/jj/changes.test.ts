import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { expect } from "vitest";
import { test as base, note, type Repo } from "../support/sandbox";
import { agent, openWork } from "../threads/scene";

const JJ = execFileSync("sh", ["-c", "command -v jj"], { encoding: "utf8" }).trim();

function jj(repo: Repo, ...args: string[]) {
  const ran = repo.exec(["jj", ...args]);
  if (ran.status !== 0) throw new Error(ran.stderr);
  return ran.stdout.trim();
}

const test = base.extend({
  repo: async ({ sandbox }, use) => {
    symlinkSync(JJ, `${sandbox.bin}/jj`);
    Object.assign(sandbox.env, { JJ_USER: "Tester", JJ_EMAIL: "tester@example.com", JJ_EDITOR: "true" });
    const repo = sandbox.repo();
    jj(repo, "git", "init", "--colocate");
    await use(repo);
  },
});

/** A new change with one file and a note. */
function begin(repo: Repo, name: string, parent = "main") {
  jj(repo, "new", parent, "-m", name);
  repo.write({ [name]: "1\n" });
  return { id: repo.handOver(note(name)).id, change: jj(repo, "log", "--no-graph", "-r", "@", "-T", "change_id") };
}

const served = (repo: Repo) => [repo.resolve().handover?.id ?? null, repo.json("briefing").id];

test("sibling changes each get their own note, and `done` ends only one", ({ repo }) => {
  const [first, second] = ["first", "second"].map((name) => begin(repo, name));
  jj(repo, "edit", first.change);
  expect(served(repo)).toEqual([first.id, first.id]);
  expect(openWork(repo)).toEqual(["first", "second"]);
  expect(repo.json("done").ended).toMatchObject([{ objective: "first" }]);
  jj(repo, "edit", second.change);
  expect(served(repo)).toEqual([second.id, second.id]);
  jj(repo, "new", "main", "-m", "third");
  expect(served(repo)).toEqual([null, null]);
});

test("a note stays with its change through describe, new, squash and rebase", ({ repo }) => {
  const other = begin(repo, "other");
  jj(repo, "new", "main", "-m", "base");
  const { id } = begin(repo, "work", "@");
  for (const step of [
    ["describe", "-m", "reworded"],
    ["squash", "-m", "both"],
    ["new"],
    ["rebase", "-b", "@", "-d", other.change],
  ]) {
    jj(repo, ...step);
    expect([step, ...served(repo)]).toEqual([step, id, id]);
  }
  expect(repo.resolve().drift.work).toBe("present");
});

test("other work on a later change leaves the earlier change its note", ({ repo }) => {
  const lower = begin(repo, "lower");
  const upper = begin(repo, "upper", "@");
  expect(served(repo)).toEqual([upper.id, upper.id]);
  jj(repo, "edit", lower.change);
  expect(served(repo)).toEqual([lower.id, lower.id]);
});

test("a note written after `jj commit` belongs to that commit, and is merged with it", ({ repo }) => {
  jj(repo, "new", "main");
  repo.write({ a: "1" });
  jj(repo, "commit", "-m", "work");
  const { id } = repo.handOver();
  jj(repo, "new", "main");
  expect(served(repo)).toEqual([null, null]);
  jj(repo, "new", 'description(glob:"work*")');
  expect(repo.resolve().handover).toMatchObject({ id, merged: false });
  jj(repo, "bookmark", "set", "main", "-r", "@-");
  expect(repo.resolve().handover).toMatchObject({ id, merged: true });
});

test("whoever commits with git keeps the branch's note", ({ repo }) => {
  repo.write({ a: "1" });
  const { id } = repo.handOver();
  jj(repo, "status");
  repo.commit({});
  expect(served(repo)).toEqual([id, id]);
  jj(repo, "status");
  expect(served(repo)).toEqual([id, id]);
});

test("without jj on PATH the note is stored, and the limit is named", ({ repo, sandbox }) => {
  rmSync(`${sandbox.bin}/jj`);
  expect(repo.run("handover", { input: note() })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("cannot ask jj"),
  });
});

test.for(["../beside", "inside"])("a jj workspace %s, with no git checkout, is refused by name", (place, { repo }) => {
  jj(repo, "workspace", "add", place);
  const { status, stderr } = repo.run("handover", { input: note(), cwd: place });
  expect([status, repo.exists(".ai")]).toEqual([2, false]);
  expect(stderr).toContain("is a jj workspace");
  expect(stderr).not.toContain("git init");
});

test("a note stays open when its change is squashed into one that is then left", ({ repo }) => {
  jj(repo, "new", "main", "-m", "feature");
  repo.write({ base: "1\n" });
  jj(repo, "new");
  repo.write({ more: "1\n" });
  const { id } = repo.handOver(note("the feature"));
  jj(repo, "squash");
  jj(repo, "new", "main");
  expect(openWork(repo)).toEqual(["the feature"]);
  expect(repo.json("continue", id).briefing).toContain("the note is from the jj change");
});

test("an agent's work in a change that was left is not called gone, and a hook without jj says what it cannot tell", ({
  repo,
}) => {
  const a = agent(repo, "a");
  jj(repo, "new", "main", "-m", "first");
  a.hook("prompt");
  repo.write({ kept: "1\n" });
  a.hook("stop");
  begin(repo, "second");
  expect(agent(repo, "b").start()).not.toMatch(/Work gone|could not be asked/);
  rmSync(`${repo.sandbox.bin}/jj`);
  expect(agent(repo, "c").start()).toContain("jj could not be asked");
});

import * as fs from "node:fs";
import { expect } from "vitest";
import { note, test } from "../support/sandbox";
import { filesOf, LINES, wipe } from "./scene";

test("brings back edits, new files, deletions, renames, links and modes, byte for byte, and stages nothing", ({
  repo,
}) => {
  const names = ["gone", "run.sh", "old", "was-file", "was-folder/in", "linked/in", "crlf.txt"];
  repo.commit({ ...Object.fromEntries(names.map((name) => [name, `${name}\n`])), ".gitattributes": "*.txt text\n" });
  repo.git("mv", "old", "new");
  repo.write({ gone: null, "was-file": null, "was-folder": null, linked: null });
  repo.write({ "README.md": "edited\n", "was-file/in": "a", "was-folder": "b", "crlf.txt": "x\r\ny\n", empty: "" });
  repo.write({ 'deep/er/"ž"\n-*.bin': Buffer.from([0, 255, 13, 10]), private: "mine" });
  repo.sandbox.at("outside").write({ in: "not of the project" });
  fs.symlinkSync("../outside", repo.path("linked"));
  fs.chmodSync(repo.path("run.sh"), 0o755);
  fs.chmodSync(repo.path("private"), 0o600);
  const [before, objects] = [filesOf(repo), repo.git("count-objects")];
  const { id } = repo.handOver();
  expect(repo.git("count-objects")).toBe(objects);
  wipe(repo);

  const wiped = filesOf(repo);
  for (const command of [["briefing"], ["handover", "--resolve"], ["continue"]]) {
    expect(repo.run(...command).stdout).toContain(`majordomus restore ${id.slice(-16)}`);
  }
  expect(repo.run("restore", "--dry-run").stdout).toContain("would restore README.md\n");
  expect(filesOf(repo)).toEqual(wiped);
  expect(repo.json("restore").deleted).toEqual(["gone", "linked/in", "old", "was-file", "was-folder/in"]);
  expect(filesOf(repo)).toEqual(before);
  expect(repo.git("diff", "--cached")).toBe("");
  expect(repo.run("restore")).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Nothing to restore/) });
});

test("a newer edit, even one that git is told not to see, is named, and no file changes", ({ repo }) => {
  repo.commit({ a: LINES, b: LINES, c: LINES, d: LINES });
  repo.write({ a: `first\n${LINES}`, b: "b", c: "c", d: "d", added: "added", ignored: "mine" });
  repo.handOver();
  wipe(repo);
  repo.git("update-index", "--assume-unchanged", "b");
  repo.git("rm", "-q", "c");
  repo.write({ a: `${LINES}last\n`, b: "hidden", ignored: "theirs", ".git/info/exclude": "ignored\n" });
  const before = filesOf(repo);
  const { status, stdout } = repo.run("restore", "--json");
  expect(status).toBe(15);
  expect(
    JSON.parse(stdout)
      .error.causes.map((cause: string) => cause.split(":")[0])
      .sort(),
  ).toEqual(["a", "b", "c", "ignored"]);
  expect(filesOf(repo)).toEqual(before);
});

test("merges onto a base that has moved, through a rename and CRLF, and refuses a conflict", ({ repo }) => {
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  repo.git("config", "core.autocrlf", "true");
  repo.commit({ a: crlf(LINES), b: `b\n${LINES}` });
  repo.write({ a: crlf(`first\n${LINES}`), b: `b\n${LINES}mine\n` });
  repo.handOver();
  wipe(repo);
  repo.commit({ a: crlf(`${LINES}last\n`), b: null, c: `b\n${LINES}` });
  expect(repo.json("restore").written).toEqual(["a", "c"]);
  expect([repo.read("a"), repo.read("c")]).toEqual([crlf(`first\n${LINES}last\n`), `b\n${LINES}mine\n`]);
  expect(repo.json("restore").written).toEqual([]);

  wipe(repo);
  repo.commit({ a: `other\n${LINES}` });
  expect(repo.run("restore")).toMatchObject({ status: 15, stderr: expect.stringContaining("a: it conflicts") });
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("fast-forwards the snapshot's own branch, and no other", ({ repo }) => {
  const base = repo.git("rev-parse", "HEAD");
  const tip = repo.commit({ committed: "yes\n", both: "one\n", "README.md": null });
  repo.write({ both: "two\n" });
  const before = filesOf(repo);
  const { id } = repo.handOver();
  repo.git("reset", "-q", "--hard", base);

  const other = repo.worktree("other", "-b", "other");
  expect(other.run("restore")).toMatchObject({ status: 12, stderr: expect.stringContaining(id.slice(-16)) });
  expect(other.run("restore", id)).toMatchObject({ status: 15, stderr: expect.stringContaining("lacks 1 commit") });
  expect(other.git("rev-parse", "HEAD")).toBe(base);

  expect(repo.json("restore").fast_forward).toEqual({ from: base, to: tip, commits: 1 });
  expect(filesOf(repo)).toEqual(before);
  expect(repo.git("status", "--porcelain=v2").split("\n")).toEqual([expect.stringMatching(/^1 \.M .* both$/)]);
});

test("when git has pruned the base, it restores what needs none, and says what it cannot", ({ repo }) => {
  repo.commit({ a: LINES });
  repo.write({ a: `first\n${LINES}`, added: "added" });
  repo.handOver();
  const amend = (files: Record<string, string>) => {
    wipe(repo);
    repo.write(files);
    repo.git("commit", "-qa", "--amend", "-m", "amended");
    repo.git("reflog", "expire", "--expire=now", "--all");
    wipe(repo);
  };
  amend({});
  expect(repo.run("restore")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("no commit can be restored"),
  });
  expect(repo.read("a")).toBe(`first\n${LINES}`);
  amend({ a: `${LINES}last\n` });
  expect(repo.run("restore")).toMatchObject({ status: 15, stderr: expect.stringContaining("a: git no longer has") });
});

test("with no id it takes the newest work that is missing, not what was carried on or committed", ({ repo }) => {
  repo.write({ tried: "dropped", a: "1" });
  repo.handOver();
  repo.write({ tried: null, a: "2" });
  const { id } = repo.handOver();
  wipe(repo);
  const last = repo.handOver(note("after the loss"));
  expect(repo.json("restore")).toMatchObject({ record: id, written: ["a"] });
  repo.commit({});
  repo.commit({ a: null });
  expect(repo.json("restore").written).toEqual([]);
  expect(repo.json("restore", id).written).toEqual(["a"]);
  expect(repo.json("restore", "--thread", id).record).toBe(last.id);
});

test("serves a removed worktree, and a repository with no commit whose ids are SHA-256", ({ repo, sandbox }) => {
  const gone = repo.worktree("gone", "-b", "feature");
  gone.write({ work: "work" });
  gone.handOver();
  repo.git("worktree", "remove", "--force", gone.root);
  repo.git("switch", "-q", "feature");
  expect(repo.json("restore").written).toEqual(["work"]);

  const unborn = sandbox.init("unborn", "--object-format=sha256");
  unborn.write({ first: "first" });
  unborn.handOver();
  unborn.write({ first: null });
  expect(unborn.json("restore").written).toEqual(["first"]);
});

test("a fast-forward that git stops at the index, or at the branch, is finished by the next run", ({ repo }) => {
  const tip = repo.commit({ committed: "yes\n", "README.md": "changed\n" });
  repo.write({ committed: "and edited\n" });
  repo.handOver();
  repo.git("reset", "-q", "--hard", "HEAD~1");
  for (const lock of [".git/index.lock", ".git/refs/heads/main.lock"]) {
    repo.write({ [lock]: "" });
    expect(repo.run("restore")).toMatchObject({ status: 13, stderr: expect.stringContaining(lock) });
    repo.write({ [lock]: null });
  }
  expect(repo.json("restore").fast_forward.to).toBe(tip);
  expect(repo.git("status", "--porcelain")).toBe("M committed");
});

test("bytes that a clean filter hides from git are a local change, but a converted checkout is none", ({ repo }) => {
  repo.git("config", "filter.strip.clean", "grep -v ^output");
  repo.git("config", "filter.case.clean", "tr a-z A-Z");
  repo.git("config", "filter.case.smudge", "tr A-Z a-z");
  const committed = { notebook: "code\n", coded: "plain\n", crlf: "one\r\n" };
  repo.commit({ ...committed, ".gitattributes": "notebook filter=strip\ncoded filter=case\ncrlf text\n" });
  repo.write({ notebook: "more code\n", coded: "more plain\n", crlf: "one\r\ntwo\r\n" });
  repo.handOver();
  repo.write({ ...committed, notebook: "code\noutput of hours\n" });
  expect(JSON.parse(repo.run("restore", "--json").stdout).error.causes).toEqual([expect.stringMatching(/^notebook:/)]);
  repo.write(committed);
  expect(repo.json("restore").written).toEqual(["coded", "crlf", "notebook"]);
});

test("on a branch that lacks the snapshot's commits, the commands that it names lead to the whole work", ({ repo }) => {
  repo.commit({ a: LINES });
  repo.git("switch", "-q", "-c", "feature");
  const tip = repo.commit({ a: `first\n${LINES}` });
  repo.write({ a: `first\n${LINES}last\n` });
  const { id } = repo.handOver();
  repo.git("switch", "-qf", "main");
  for (const [, command] of repo.run("restore", id).stderr.matchAll(/`git (.*?)`/g)) repo.git(...command!.split(" "));
  repo.json("restore");
  expect([repo.git("rev-parse", "HEAD"), repo.read("a")]).toEqual([tip, `first\n${LINES}last\n`]);
});

test("removes the folders that it empties, but not the one that it is run in", ({ repo }) => {
  repo.commit({ "here/file": "x", "there/file": "x" });
  repo.write({ here: null, there: null });
  repo.handOver();
  wipe(repo);
  expect(repo.sandbox.at("repo/here").json("restore").deleted).toEqual(["here/file", "there/file"]);
  expect([repo.exists("here"), repo.exists("there")]).toEqual([true, false]);
});

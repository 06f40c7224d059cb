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

  expect(repo.json("restore", id).fast_forward).toEqual({ from: base, to: tip, commits: 1 });
  expect(filesOf(repo)).toEqual(before);
  expect(repo.git("status", "--porcelain=v2").split("\n")).toEqual([expect.stringMatching(/^1 \.M .* both$/)]);
});

test("when git has pruned the commit and the base, it still merges, and says that no commit comes back", ({ repo }) => {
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
  expect(repo.json("restore").written).toEqual(["a", "added"]);
  expect(repo.read("a")).toBe(`first\n${LINES}last\n`);
});

test("with no id it takes the newest snapshot, and not what was dropped, or committed and undone", ({ repo }) => {
  repo.write({ tried: "dropped", a: "1" });
  repo.handOver();
  repo.write({ tried: null, a: "2" });
  const { id } = repo.handOver();
  wipe(repo);
  const last = repo.handOver(note("after the loss"), "--new");
  expect(repo.json("restore")).toMatchObject({ record: id, written: ["a"] });
  repo.commit({});
  repo.commit({ a: null });
  expect(repo.json("restore").written).toEqual([]);
  expect(repo.json("restore", id).written).toEqual(["a"]);
  expect(repo.json("restore", "--thread", last.id).record).toBe(last.id);
  const newer = repo.handOver(note(), "--thread", id);
  expect(repo.json("restore", "--thread", id).record).toBe(newer.id);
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
  const { id } = repo.handOver();
  repo.git("reset", "-q", "--hard", "HEAD~1");
  for (const lock of [".git/index.lock", ".git/refs/heads/main.lock"]) {
    repo.write({ [lock]: "" });
    expect(repo.run("restore", id)).toMatchObject({ status: 13, stderr: expect.stringContaining(lock) });
    repo.write({ [lock]: null });
  }
  expect(repo.json("restore", id).fast_forward.to).toBe(tip);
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

test("named paths come alone, from the folder that it is run in, and other local changes do not stop them", ({
  repo,
}) => {
  repo.commit({ "src/gone": "1", "src/clean": "as committed", other: "1" });
  repo.write({ "src/a": "a", "src/deep/b": "b", "src/gone": null, srcs: "no", other: "2" });
  const { id } = repo.handOver();
  wipe(repo);
  repo.write({ other: "mine" });
  expect(repo.json("restore", id, "a", { cwd: "src" })).toMatchObject({ written: ["src/a"], deleted: [] });
  expect(repo.json("restore", id, "src/")).toMatchObject({ written: ["src/deep/b"], deleted: ["src/gone"] });
  expect(repo.run("restore", id, "other").status).toBe(15);
  expect(repo.run("restore", id, "srcs", "nowhere")).toMatchObject({
    status: 12,
    stderr: expect.stringContaining("at nowhere"),
  });
  expect(repo.run("restore", id, "../outside").status).toBe(2);
  expect([repo.exists("srcs"), repo.read("other")]).toEqual([false, "mine"]);

  repo.commit({ "src/clean": "changed since" });
  expect(repo.json("restore", id, "src/clean").written).toEqual(["src/clean"]);
  expect(repo.read("src/clean")).toBe("as committed");
});

test("a named file is merged if it can be, and else comes back as it lay, with a warning", ({ repo }) => {
  repo.commit({ merges: LINES, conflicts: "1\n", removed: "1\n" });
  repo.write({ merges: `first\n${LINES}`, conflicts: "mine\n", removed: "mine\n" });
  const { id } = repo.handOver();
  wipe(repo);
  repo.commit({ merges: `${LINES}last\n`, conflicts: "theirs\n", removed: null });
  expect(repo.run("restore", id, ".")).toMatchObject({ status: 15, stderr: expect.stringContaining(" PATH` gives") });
  const { status, stderr } = repo.run("restore", id, "merges", "conflicts", "removed");
  expect([status, stderr.match(/\w+(?= comes back as it lay)/g)?.sort()]).toEqual([0, ["conflicts", "removed"]]);
  expect(["merges", "conflicts", "removed"].map((path) => repo.read(path))).toEqual([
    `first\n${LINES}last\n`,
    "mine\n",
    "mine\n",
  ]);
});

test("in a blobless clone it fetches what a merge or a fast-forward needs", ({ repo }) => {
  repo.commit({ a: LINES, b: "old\n" });
  repo.commit({ b: "new\n" });
  repo.git("config", "uploadpack.allowFilter", "true");
  const clone = repo.clone("clone", "--filter=blob:none", "--no-checkout");
  clone.git("reset", "-q", "--hard", "HEAD~1");
  // HEAD goes ahead without its files, so that the clone has never fetched them.
  clone.git("reset", "-q", "--soft", "origin/main");
  clone.git("read-tree", "HEAD");
  clone.git("update-index", "--assume-unchanged", "b");
  clone.write({ a: `first\n${LINES}` });
  const { id } = clone.handOver();
  clone.git("reset", "-q", "--soft", "HEAD~1");
  clone.git("read-tree", "HEAD");
  wipe(clone);
  expect(clone.git("rev-list", "--objects", "--missing=print", "origin/main")).toContain("?");
  expect(clone.json("restore", "--list").snapshots).toMatchObject([{ files: ["a", "b"] }]);
  expect(clone.json("restore", id)).toMatchObject({ written: ["a", "b"], fast_forward: { commits: 1 } });
  expect(clone.read("b")).toBe("new\n");

  wipe(clone);
  repo.commit({ a: `${LINES}last\n` });
  clone.git("pull", "-q");
  clone.json("restore", id);
  expect(clone.read("a")).toBe(`first\n${LINES}last\n`);
});

test.for([[], ["--sparse-index"]])(
  "it keeps to a sparse checkout's cone %s, unless a file is named",
  (flags, { repo, skip }) => {
    const base = repo.commit({ "in/a": "1", "out/a": "1", "out/b": "1" });
    repo.commit({ "in/c": "committed", "out/b": "committed", "out/c": "committed" });
    repo.write({ "in/a": "2", "out/a": "2", "out/new": "new", top: "top" });
    const { id } = repo.handOver();
    wipe(repo);
    repo.git("reset", "-q", "--hard", base);
    if (repo.exec(["git", "sparse-checkout", "init", "--cone", ...flags]).status === 129)
      skip("this git has no sparse index");
    repo.git("sparse-checkout", "set", "in");
    const { stdout, stderr } = repo.run("restore", id, "--json");
    expect(JSON.parse(stdout)).toMatchObject({ written: ["in/a", "in/c", "top"], fast_forward: { commits: 1 } });
    expect(stderr).toContain("the sparse checkout leaves out out/a, out/new");
    expect([repo.exists("out"), repo.git("status", "--porcelain")]).toEqual([false, "M in/a\n?? top"]);
    expect(repo.json("restore", id, "out/new").written).toEqual(["out/new"]);
  },
);

test("a local file of 3 GB is in the way without being read, and a large one that is as committed is not", ({
  repo,
}) => {
  const grow = (name: string, size: number) => {
    repo.write({ [name]: "" });
    fs.truncateSync(repo.path(name), size);
  };
  grow("large", 65 * 2 ** 20);
  repo.commit({ tracked: "small" });
  repo.write({ tracked: "edited", untracked: "new", large: "now small" });
  const { id } = repo.handOver();
  repo.git("reset", "-q", "--hard");
  for (const name of ["tracked", "untracked"]) {
    grow(name, 3 * 2 ** 30);
    fs.utimesSync(repo.path(name), 1e9, 1e9);
  }
  expect(JSON.parse(repo.run("restore", id, "--json").stdout).error.causes.sort()).toEqual([
    "tracked: it has a local change that the snapshot lacks",
    "untracked: it has a local change that the snapshot lacks",
  ]);
  // Reading a file moves an access time that is older than its last change.
  expect(["tracked", "untracked"].map((name) => fs.statSync(repo.path(name)).atimeMs)).toEqual([1e12, 1e12]);
  expect(repo.json("restore", id, "large").written).toEqual(["large"]);
});

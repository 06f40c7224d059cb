import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { createWorld } from "../../src/base/world";
import { capture } from "../../src/code/capture";
import { measureDrift } from "../../src/code/drift";
import { hashFiles } from "../../src/git/trees";
import { openWorkspace } from "../../src/store/workspace";
import { note, test, VAULT, type Repo } from "../support/sandbox";

const CACHE = `${VAULT}/worktree/capture.json`;
const POLICY = ".ai/repo/policy.yaml";
const open = (repo: Repo) => openWorkspace(createWorld(repo.root, repo.sandbox.env, () => {}));
const hook = (repo: Repo, event: string) =>
  repo.run("hook", event, "--host", "claude", { input: JSON.stringify({ session_id: "s", cwd: repo.root }) });
const changes = (repo: Repo) => repo.resolve().drift.files.map(({ change, path }) => `${change} ${path}`);

test.for(["sha1", "sha256"])("a file gets the id that git gives it, in %s", (format, { sandbox }) => {
  const repo = sandbox.init("repo", `--object-format=${format}`);
  const files = { plain: "a\n", empty: "", binary: "\0\r\n", "crlf.txt": "a\r\n", kept: "a\r\n", "id.c": "$Id: 1 $" };
  repo.write({ ...files, ".gitattributes": "*.txt text\n*.c ident\n" });
  const paths = Object.keys(files);
  const blobs = hashFiles(open(repo).checkout.git, paths);
  expect(paths.map((path) => blobs.get(path))).toEqual(repo.git("hash-object", ...paths).split("\n"));
});

test("a writer remembers the id of a large file until it changes, and a reader writes nothing", async ({ repo }) => {
  repo.write({ big: "a".repeat(2 ** 21) });
  await sleep(100);
  const idOf = () => capture(open(repo)).tree().changed_blobs![0];
  const first = idOf();
  expect(repo.exists(VAULT)).toBe(false);

  capture(open(repo), { order: 1, keepsCode: true });
  const { atime, mtime } = fs.statSync(repo.path("big"));
  repo.write({ [CACHE]: repo.read(CACHE).replaceAll(first, "c".repeat(40)) });
  expect(idOf()).toBe("c".repeat(40));

  repo.write({ big: "b".repeat(2 ** 21) });
  fs.utimesSync(repo.path("big"), atime, mtime);
  expect(idOf()).toBe(repo.git("hash-object", "big"));
  repo.write({ [CACHE]: "{torn" });
  expect(idOf()).toBe(repo.git("hash-object", "big"));
});

test("a file that there was no time to look at is not called changed", ({ repo }) => {
  repo.write({ a: "1" });
  const workspace = open(repo);
  const { checkout } = workspace;
  const late = capture({ ...workspace, checkout: { ...checkout, git: { ...checkout.git, deadline: Date.now() } } });
  const drift = measureDrift(checkout, capture(workspace).snapshot, late.snapshot);
  expect(drift).toMatchObject({ files: [], complete: false, missing_files: [] });
});

/** Like LFS, it stores what it is shown and gives git a pointer. */
function withStoringFilter(repo: Repo, attributes = ".gitattributes") {
  repo.git("config", "filter.store.clean", "mkdir -p .git/lfs && tee .git/lfs/$$ | cksum");
  repo.git("config", "filter.store.required", "true");
  const files = { "data/same.bin": "one", "data/grown.bin": "one", "data/still.bin": "one" };
  repo.commit({ [attributes]: "*.bin filter=store\n", ...files });
  // As new as the index, a file is read at each status.
  const { mtime } = fs.statSync(repo.path("data/same.bin"));
  fs.utimesSync(repo.path(".git/index"), mtime, mtime);
  repo.write({ ".git/lfs": null });
}

test.for([".gitattributes", "data/.gitattributes"])(
  "no command runs a filter of %s, and edits to filtered files are still seen",
  (file, { repo }) => {
    withStoringFilter(repo, file);
    repo.handOver();
    expect(repo.resolve()).toMatchObject({ handover: { working_tree: "clean" }, drift: { files: [], complete: true } });
    hook(repo, "start");
    hook(repo, "prompt");
    repo.write({ "data/same.bin": "two", "data/grown.bin": "three", "new.bin": "new", "crlf.bin": "new\r\n" });
    hook(repo, "stop");
    expect(changes(repo)).toEqual(["added crlf.bin", "modified data/grown.bin", "added new.bin"]);
    expect(repo.resolve().drift.gaps).toEqual(["filtered_files"]);

    repo.handOver();
    expect(repo.resolve().handover.changed_files).toEqual(["data/grown.bin", "data/same.bin", "crlf.bin", "new.bin"]);
    repo.write({ "data/same.bin": "six" });
    expect(changes(repo)).toEqual(["modified data/same.bin"]);
    for (const command of ["briefing", "board", "doctor"]) expect(repo.run(command).status).toBe(0);
    expect(repo.exists(".git/lfs")).toBe(false);
  },
);

test("a filtered file's edit is missing once undone, and present once committed", ({ repo }) => {
  withStoringFilter(repo);
  repo.write({ "data/grown.bin": "three" });
  repo.handOver();
  repo.git("-c", "filter.store.smudge=printf one", "checkout", "data");
  expect(repo.resolve().drift).toMatchObject({ work: "missing", missing_files: ["data/grown.bin"] });
  expect(repo.run("board").stdout).toContain("missing");

  repo.write({ "data/grown.bin": "three" });
  const { id } = repo.handOver();
  repo.commit({});
  expect(repo.resolve()).toMatchObject({ handover: { id }, drift: { work: "present", files: [] } });
});

test.for([".gitattributes", "data/.gitattributes"])(
  "an absent filter that %s requires costs no note",
  (file, { repo }) => {
    withStoringFilter(repo, file);
    repo.git("config", "filter.store.clean", "no-such-program");
    repo.write({ "data/same.bin": "two" });
    expect(repo.exec(["git", "status"]).status).toBe(128);
    expect(repo.run("start", "a task").status).toBe(0);
    const warned = { status: 0, stderr: expect.stringMatching(/filter git could not tell .*: data.same.bin/) };
    expect(repo.run("handover", { input: note("the aim") })).toMatchObject(warned);
    expect(repo.resolve().handover.changed_files).toEqual(["data/same.bin"]);
    for (const { stdout } of [repo.run("handover", "--resolve"), repo.run("briefing"), hook(repo, "start")]) {
      expect(stdout).toContain("the aim");
      expect(stdout).toContain("git could not tell whether some files changed");
    }
  },
);

test("a damaged index costs no note, and nothing is called missing or changed for it", ({ repo }) => {
  repo.write({ "README.md": "edited\n" });
  repo.handOver(note("the aim"));
  repo.write({ ".git/index": "damaged" });
  const untold = { gaps: ["status_failed"], files: [], work: "unknown" };
  expect(repo.resolve().drift).toMatchObject(untold);
  expect(repo.run("start", "a task").status).toBe(0);
  const warned = { status: 0, stderr: expect.stringMatching(/could not tell which files .*index/) };
  expect(repo.run("handover", { input: note("the aim", "further") })).toMatchObject(warned);
  for (const { stdout } of [repo.run("briefing"), hook(repo, "start")])
    expect(stdout).toMatch(/could not tell[^]*the aim|the aim[^]*could not tell/);
  expect(repo.run("board").status).toBe(0);

  repo.write({ ".git/index": null });
  repo.git("reset", "-q");
  expect(repo.resolve()).toMatchObject({ handover: { working_tree: "unknown" }, drift: untold });
  repo.write({ ".git/index": "damaged" });
  expect(repo.run("done").status).toBe(0);
});

function withPolicy(repo: Repo) {
  const policy = "handover:\n  required_sections: [Objective, Risks]\n";
  repo.commit({ [POLICY]: policy, ".ai/repo/profiles/implementation.yaml": "", "src/a": "1" });
  return repo;
}

test.for([[], ["--sparse-index"]])(
  "in a sparse clone the committed policy and profiles apply %s",
  (flags, { repo, skip }) => {
    const clone = withPolicy(repo).clone("clone", "--sparse");
    if (clone.exec(["git", "sparse-checkout", "init", "--cone", ...flags]).status === 129)
      skip("this git has no sparse index");
    expect(clone.exists(POLICY)).toBe(false);
    expect(clone.run("handover", { input: note() })).toMatchObject({
      status: 10,
      stderr: expect.stringContaining("Risks"),
    });
    expect(clone.run("start", "x", "--profile", "other")).toMatchObject({
      status: 12,
      stderr: expect.stringContaining("--profile: implementation"),
    });
    expect(clone.run("init").status).toBe(15);
    expect(clone.run("doctor").stdout).not.toContain("the defaults hold");
    clone.handOver("# Objective\na\n# Risks\nb\n");
  },
);

test("a policy that a partial clone lacks is named, and one that the user deleted does not apply", ({ repo }) => {
  withPolicy(repo).git("config", "uploadpack.allowFilter", "true");
  const clone = repo.clone("clone", "--sparse", "--filter=blob:none");
  const warned = { status: 0, stderr: expect.stringContaining("git sparse-checkout add .ai") };
  expect(clone.run("handover", { input: note() })).toMatchObject(warned);
  clone.git("sparse-checkout", "add", ".ai");
  expect(clone.run("handover", { input: note() }).status).toBe(10);
  clone.write({ [POLICY]: null });
  expect(clone.run("handover", { input: note() })).toMatchObject({ status: 0, stderr: "" });
});

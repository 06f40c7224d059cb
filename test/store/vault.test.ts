import { statSync } from "node:fs";
import { basename } from "node:path";
import { expect } from "vitest";
import { readVaultFolders, teammateFolder } from "../../src/store/vault";
import { locateStore } from "../../src/store/workspace";
import { HANDOVERS, note, test, VAULT } from "../support/sandbox";
import { shellToolRecord, unprivileged, withMode } from "./conditions";
import { expectSettled, vaultCopy, WRITTEN } from "./inspect";

test("the vault holds a copy of a record, not a link to it", ({ repo }) => {
  const { path } = repo.handOver();
  expectSettled(repo);
  expect([path, vaultCopy(path)].map((file) => statSync(repo.path(file)).nlink)).toEqual([1, 1]);
});

test("a note survives git clean: it is resolved, listed and named as previous", ({ repo }) => {
  const { id, path } = repo.handOver(note("before the clean"));
  repo.git("clean", "-xfdq");
  expect(repo.exists(".ai")).toBe(false);
  expect(repo.resolve().handover).toMatchObject({
    path: repo.path(vaultCopy(path)),
    match: "same_worktree_same_branch",
    note: note("before the clean"),
  });
  expect(repo.json("handover", "--list").handovers).toMatchObject([{ id }]);
  expect(repo.exists(".ai")).toBe(false);
  expect(repo.read(repo.handOver().path)).toContain(`\nprevious: ${id}\n`);
});

test("a note survives the removal of its worktree, and follows its branch only", ({ repo }) => {
  const side = repo.worktree("side", "-b", "feature");
  const { id } = side.handOver(note("from the side"));
  repo.git("worktree", "remove", side.root);
  expect(repo.resolve().handover).toBeNull();
  repo.git("switch", "-q", "feature");
  const { handover } = repo.resolve();
  expect(handover).toMatchObject({ id, match: "same_branch", note: note("from the side") });
  expect(repo.read(handover.path)).toContain("from the side");
});

test("a newer note from another worktree is named, and --newest picks it", ({ repo }) => {
  const own = repo.handOver(note("own"));
  const newer = repo.worktree("side", "--force", "main").handOver(note("newer"));
  expect(repo.resolve()).toMatchObject({ handover: { id: own.id }, newer: { id: newer.id, previous: own.id } });
  expect(repo.run("handover", "--resolve").stdout).toMatch(new RegExp(`^Newer: .*${newer.id}`, "m"));
  expect(repo.resolve("--newest")).toMatchObject({ handover: { id: newer.id, match: "same_branch" }, newer: null });
});

test("worktrees of a bare repository share its vault", ({ sandbox, repo }) => {
  const bare = repo.clone("bare.git", "--bare");
  const { id } = bare.worktree("first", "main").handOver();
  bare.git("worktree", "remove", sandbox.at("first").root);
  expect(bare.worktree("second", "main").resolve().handover).toMatchObject({ id, match: "same_branch" });
});

test.for([["handover"], ["start", "a task"], ["done"], ["doctor", "--fix"]])(
  "with a read-only .git the write succeeds and warns, and %s copies the record in later",
  (later, { repo }) => {
    const run = unprivileged(repo);
    const ran = withMode(repo.path(".git"), 0o555, () => run(["handover"], { input: note() }));
    expect(ran).toMatchObject({ status: 0, stderr: expect.stringMatching(/warning: .*would not survive `git clean`/) });
    expect(repo.exists(VAULT)).toBe(false);
    expect(run(["handover", "--resolve", "--path"])).toMatchObject({ stdout: ran.stdout, stderr: "" });

    expect(run(later, { input: note() }).status).toBe(0);
    expect(repo.exists(vaultCopy(ran.stdout.trim()))).toBe(true);
    expectSettled(repo);
  },
);

test("a vault that cannot be read does not hide the worktree's own notes", ({ repo }) => {
  const { path } = repo.handOver();
  const run = unprivileged(repo);
  const ran = withMode(repo.path(VAULT), 0, () => run(["handover", "--resolve", "--path"]));
  expect(ran).toMatchObject({ status: 0, stdout: `${path}\n`, stderr: expect.stringContaining("skipped") });
});

test("the next write copies in the shell tool's records, and nothing that is not a record", ({ repo }) => {
  const theirs = shellToolRecord(repo);
  const text = repo.read(theirs);
  repo.write({ [`${HANDOVERS}/README.md`]: "not a record\n" });
  const ours = repo.handOver();
  repo.git("clean", "-xfdq");
  expect(repo.list(WRITTEN)).toEqual([basename(theirs), basename(ours.path)]);
  expect(repo.read(vaultCopy(theirs))).toBe(text);
});

test("where two copies differ, the vault's is served with a warning", ({ repo }) => {
  const { path } = repo.handOver(note("as written"));
  repo.write({ [path]: repo.read(path).replace("as written", "reworded") });
  const ran = repo.run("handover", "--resolve");
  expect(ran.stdout).toContain(`Handover: ${repo.path(vaultCopy(path))}\n`);
  expect(ran.stdout).toContain(note("as written"));
  expect(ran.stderr).toContain(`warning: ${path} differs from the vault's copy`);
});

test("where the vault's copy is no record any more, the worktree's is served with a warning", ({ repo }) => {
  const { path } = repo.handOver();
  repo.write({ [vaultCopy(path)]: "" });
  const ran = repo.run("handover", "--resolve", "--path");
  expect(ran).toMatchObject({ stdout: `${path}\n`, stderr: expect.stringContaining("skipped") });
});

test("a record that only another worktree holds is seen by every command", ({ repo }) => {
  const { id } = repo.worktree("work", "-b", "work").handOver();
  repo.write({ [VAULT]: null });
  expect(repo.json("handover", "--list").handovers).toMatchObject([{ id, origin: "written" }]);
  expect(repo.resolve("--branch", "work").handover).toMatchObject({ id, match: "same_branch" });
  expect(repo.json("export", id, "--output", "../out.json").exported).toEqual([id]);
  expect(repo.json("done", "--branch", "work").id).not.toBeNull();
});

test("a teammate's folder gives their address back, whatever its letters", ({ repo }) => {
  const store = locateStore(repo.root, repo.path(".git"), () => {});
  repo.write({ [`${teammateFolder(store, "žofie@example.com")}/any.md`]: "" });
  expect(readVaultFolders(store).flatMap(({ teammate }) => teammate ?? [])).toEqual(["žofie@example.com"]);
});

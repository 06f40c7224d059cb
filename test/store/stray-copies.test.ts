import { renameSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { HANDOVERS, note, test } from "../support/sandbox";

const TOKEN = ["ghp", "a1B2".repeat(9)].join("_");

test("another repository in a removed worktree's place is not taken for ours", ({ repo, sandbox }) => {
  rmSync(repo.worktree("place", "-b", "work").root, { recursive: true });
  const { id, path } = sandbox.repo("place").handOver();
  expect(repo.json("doctor", "--fix").locations.stores).toEqual([repo.path(".ai/local")]);
  expect([repo.run("forget", id, "--yes").status, sandbox.at("place").exists(path)]).toEqual([12, true]);
});

test("forget names a worktree that it cannot reach, and finishes the job from there", ({ repo, sandbox }) => {
  const worktree = repo.worktree("here", "-b", "work");
  const { id, path } = worktree.handOver();
  const moved = sandbox.at("there");
  renameSync(worktree.root, moved.root);
  expect(repo.run("forget", id, "--yes").stderr).toContain(`${worktree.root} is not in its place`);
  expect([moved.run("forget", id, "--yes").status, moved.exists(path)]).toEqual([0, false]);
});

test("forget takes an editor's backups along, also from the vault", ({ repo }) => {
  const { id, path } = repo.handOver(note("the secret"));
  for (const name of [`${id}.md~`, `${id} copy.md`, `.${id}.md.swp`])
    repo.write({ [`${HANDOVERS}/${name}`]: repo.read(path) });
  repo.handOver();
  repo.json("forget", id, "--yes");
  expect(repo.exec(["grep", "-rl", "the secret", "."]).stdout).toBe("");
});

test("forget says when it reopens finished work", ({ repo }) => {
  repo.handOver();
  expect(repo.run("forget", repo.json("done").id, "--yes").stderr).toContain("majordomus done --branch main");
});

test("a likely secret in a task or a --verify command gets a warning without its value", ({ repo }) => {
  for (const args of [
    ["start", `use ${TOKEN}`],
    ["handover", "--verify", `true ${TOKEN}`],
  ]) {
    const { stderr } = repo.run(...args, { input: note() });
    expect(stderr).toContain("likely secret");
    expect(stderr).not.toContain(TOKEN);
  }
});

test("a note in a linked worktree's submodule warns that it would go with that worktree", ({ repo, sandbox }) => {
  repo.git("submodule", "add", sandbox.repo("library").root, "sub");
  repo.commit({});
  repo.worktree("second", "-b", "second").git("submodule", "update", "--init");
  expect(sandbox.at("repo/sub").run("handover", { input: note() }).stderr).toBe("");
  expect(sandbox.at("second/sub").run("handover", { input: note() }).stderr).toContain("would not survive");
});

test("a writer that waits for the lock outlasts a git clean", async ({ repo }) => {
  repo.handOver();
  repo.write({ ".ai/local/state/.majordomus-lock/1.1.elsewhere.1": "" });
  const writer = repo.start("handover", { input: note("waited") });
  await expect.poll(() => repo.list(".ai/local/state").join(), { timeout: 20_000 }).toContain(".draft-");
  repo.exec(["git", "clean", "-xfd"]);
  expect((await writer).status).toBe(0);
  expect(repo.resolve().handover.note).toBe(note("waited"));
});

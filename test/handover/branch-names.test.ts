import { expect } from "vitest";
import { at, note, test } from "../support/sandbox";

test.for([
  ["feat/x", "feat-x"],
  ["功能", "修复"],
  [`${"long/".repeat(49)}one`, `${"long/".repeat(49)}two`],
])("branches with one key keep their notes apart: %#", ([one, other], { repo }) => {
  repo.git("switch", "-c", one);
  const { id } = repo.handOver();
  repo.git("switch", "-c", other);
  expect(repo.resolve().handover).toBeNull();
  repo.handOver();
  repo.git("switch", one);
  expect(repo.resolve().handover).toMatchObject({ id, branch: one });
});

test.for(["1.10", "true", "#x", "null", '"quoted"', "@x", "😀"])("branch %s reads back as text", (branch, { repo }) => {
  repo.git("switch", "-c", branch);
  repo.handOver();
  expect(repo.resolve().handover.branch).toBe(branch);
});

test("a tag named like the branch does not change the branch", ({ repo }) => {
  repo.git("tag", "main");
  repo.handOver();
  expect(repo.resolve().handover.branch).toBe("main");
});

test("a renamed branch keeps the records from before each rename", ({ repo }) => {
  repo.git("switch", "-c", "one");
  const first = repo.handOver();
  repo.git("branch", "-m", "two");
  repo.git("branch", "-m", "three");
  repo.commit({ a: "1" });
  expect(repo.resolve().handover).toMatchObject({ id: first.id, git_state: "advanced", earlier_branch: false });
  const second = repo.handOver();
  expect(repo.resolve().handover).toMatchObject({ id: second.id, previous: first.id });
  expect(repo.json("handover", "--list").handovers.map(({ git_state }) => git_state)).toEqual(["exact", "advanced"]);
});

test("a renamed branch gets none of the notes of a new branch with its old name", ({ repo }) => {
  repo.git("switch", "-c", "work");
  const { id } = repo.handOver();
  repo.git("branch", "-m", "kept");
  repo.git("switch", "-c", "work");
  expect(repo.resolve().handover).toBeNull();
  repo.handOver();
  repo.git("switch", "kept");
  expect(repo.resolve().handover.id).toBe(id);
});

test("a branch renamed there and back keeps its note", ({ repo }) => {
  repo.git("switch", "-c", "work");
  const { id } = repo.handOver();
  repo.git("branch", "-m", "other");
  repo.git("branch", "-m", "work");
  expect(repo.resolve().handover).toMatchObject({ id, earlier_branch: false });
});

test("a copied branch gets no records, not even those from before its source's rename", ({ repo }) => {
  repo.git("switch", "-c", "one");
  repo.handOver();
  repo.git("branch", "-m", "two");
  repo.handOver();
  repo.git("branch", "-c", "copy");
  repo.git("switch", "copy");
  expect(repo.resolve().handover).toBeNull();
});

const isOnlyNamedAsHistory = (text: string) =>
  /^Merged: |history from an earlier branch/m.test(text) && !text.includes("finish it");

test.for(["merged", "unmerged"])(
  "a name used again after its %s branch was deleted gives the old note as history",
  (kind, { repo }) => {
    repo.git("switch", "-c", "fix");
    repo.commit({ a: "1" });
    const { id } = repo.handOver();
    repo.git("switch", "main");
    if (kind === "merged") repo.git("merge", "fix");
    repo.git("branch", "-D", "fix");
    repo.git("switch", "-c", "fix");
    expect(repo.resolve().handover).toMatchObject({ id, earlier_branch: true });
    expect(repo.run("handover", "--resolve").stdout).toMatch(/^Warning: .*deleted and made anew/m);
    expect(repo.run("briefing").stdout).toSatisfy(isOnlyNamedAsHistory);
    repo.handOver();
    expect(repo.resolve().handover.earlier_branch).toBe(false);
  },
);

test("a note dated before its branch was made, by a wrong clock, is still the branch's own", ({ repo }) => {
  repo.git("switch", "-c", "fix");
  repo.handOver(note(), at("2020-01-01T00:00:00Z"));
  expect(repo.resolve().handover.earlier_branch).toBe(false);
});

test("a branch made anew from its remote is the same branch", ({ repo }) => {
  repo.git("branch", "team/fix");
  const clone = repo.clone("clone");
  clone.git("switch", "team/fix");
  const { id } = clone.handOver();
  clone.git("switch", "main");
  clone.git("branch", "-D", "team/fix");
  clone.git("switch", "team/fix");
  expect(clone.resolve().handover).toMatchObject({ id, earlier_branch: false });
});

test("a --branch value that is no branch name is refused", ({ repo }) => {
  for (const name of ["../../x", "-x", "a b"])
    expect(repo.run("handover", "--resolve", `--branch=${name}`).status).toBe(2);
});

test("a branch that is renamed over another keeps its own note, not the other's newer one", ({ repo }) => {
  repo.git("switch", "-c", "mine");
  const { id } = repo.handOver(note(), at("2026-09-03T10:00:00Z"));
  repo.git("switch", "-c", "other");
  repo.handOver(note(), at("2026-09-03T11:00:00Z"));
  repo.git("switch", "mine");
  repo.git("branch", "-M", "other");
  expect([repo.resolve().handover.id, repo.json("briefing").id]).toEqual([id, id]);
});

test("done on a branch's former name finds nothing to finish", ({ repo }) => {
  repo.git("switch", "-c", "old");
  repo.handOver();
  repo.git("branch", "-m", "new");
  expect(repo.json("done", "--branch", "old").id).toBeNull();
});

test("a name used again for a local branch that looks like a remote one is a new branch", ({ repo }) => {
  repo.git("branch", "wip/fix");
  repo.git("switch", "-c", "fix");
  repo.handOver();
  repo.git("switch", "main");
  repo.git("branch", "-D", "fix");
  repo.git("switch", "-c", "fix", "wip/fix");
  expect(repo.resolve().handover.earlier_branch).toBe(true);
});

test.for([
  { GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z" },
  { GIT_COMMITTER_DATE: "2090-01-01T00:00:00Z" },
  { MAJORDOMUS_NOW: "2020-01-01T00:00:00Z" },
  { MAJORDOMUS_NOW: "2090-01-01T00:00:00Z" },
])("renames and reuse are told apart when a clock is set: %j", (clock, { repo, sandbox }) => {
  Object.assign(sandbox.env, clock);
  repo.git("switch", "-c", "one");
  const { id } = repo.handOver();
  repo.git("branch", "-m", "two");
  repo.commit({ a: "1" });
  expect(repo.resolve().handover).toMatchObject({ id, earlier_branch: false });
  repo.handOver();
  repo.git("switch", "-C", "main");
  repo.git("branch", "-D", "two");
  repo.git("switch", "-c", "two");
  expect(repo.resolve().handover.earlier_branch).toBe(true);
});

const COPIES = {
  "git gc": (repo) => (repo.git("gc", "-q"), repo),
  "cp -r": (repo) => (repo.exec(["cp", "-r", repo.root, "../copy"]), repo.sandbox.at("copy")),
};

test.for(Object.keys(COPIES))("%s changes nothing about which branch a note is of", (way, { repo }) => {
  repo.git("switch", "-c", "kept");
  repo.handOver();
  repo.git("switch", "-c", "topic");
  const { id } = repo.handOver(note("old work"));
  repo.git("switch", "main");
  repo.git("branch", "-D", "topic");
  repo.git("switch", "-c", "topic");
  const after = COPIES[way](repo);
  expect(after.resolve().handover).toMatchObject({ id, earlier_branch: true });
  expect(after.resolve("--branch", "kept").handover.earlier_branch).toBe(false);
});

test.for(["--ff-only", "--no-ff"])("a note is history after a merge %s and `switch -C`", (how, { repo }) => {
  repo.git("switch", "-c", "fix");
  repo.commit({ a: "1" });
  repo.handOver();
  repo.git("switch", "main");
  repo.git("merge", how, "-m", "merge", "fix");
  repo.git("switch", "-C", "fix");
  expect(repo.run("briefing").stdout).toSatisfy(isOnlyNamedAsHistory);
  expect(repo.run("handover", "--resolve").stdout).toContain("the note is history");
});

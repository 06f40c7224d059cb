import { cpSync, renameSync } from "node:fs";
import { expect } from "vitest";
import { at, HANDOVERS, note, test } from "../support/sandbox";

test("the note comes back whole under five fixed lines", ({ repo }) => {
  const { path } = repo.handOver(note(), at("2026-09-03T20:14:55Z"));
  expect(repo.run("handover", "--resolve", at("2026-09-03T23:20:00Z")).stdout).toBe(
    `Handover: ${path}\nMatch: same_worktree_same_branch\nGit state: exact\n` +
      `Created: 2026-09-03T20:14:55Z (3h ago)\nTask: none\n---\n${note()}`,
  );
  expect(repo.run("handover", "--resolve", "--path").stdout).toBe(`${path}\n`);
});

test("with nothing to find it says so, exits 0 and creates nothing", ({ repo }) => {
  expect(repo.run("handover", "--resolve")).toMatchObject({ status: 0, stdout: "No relevant handover.\n", stderr: "" });
  expect(repo.run("handover", "--resolve", "--path")).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "No relevant handover.\n",
  });
  expect(repo.resolve()).toMatchObject({ handover: null, newer: null, drift: null });
  expect([repo.exists(".ai"), repo.exists(".git/majordomus")]).toEqual([false, false]);
});

test("a note from another branch is offered only when asked for", ({ repo }) => {
  const { id } = repo.handOver();
  repo.git("switch", "-c", "other");
  expect(repo.resolve().handover).toBeNull();
  expect(repo.resolve("--branch", "main")).toMatchObject({
    handover: { id, git_state: "different_context" },
    drift: null,
  });
});

test("the git state is exact, then advanced, then diverged, then unknown", ({ repo }) => {
  const base = repo.git("rev-parse", "HEAD");
  repo.commit({ a: "1" });
  repo.handOver();
  const states = () => [repo.resolve().handover.git_state, repo.json("handover", "--list").handovers[0].git_state];
  expect(states()).toEqual(["exact", "exact"]);
  repo.commit({ a: "2" });
  expect(states()).toEqual(["advanced", "advanced"]);
  repo.git("reset", "--hard", base);
  expect(states()).toEqual(["diverged", "diverged"]);
  repo.git("reflog", "expire", "--expire=all", "--all");
  repo.git("gc", "--prune=now");
  expect(states()).toEqual(["unknown", "unknown"]);
});

test("--task picks that task's newest note", ({ repo }) => {
  const task = repo.json("start", "first");
  const { id } = repo.handOver(note(), "--close");
  repo.handOver();
  expect(repo.resolve("--task", task.id).handover.id).toBe(id);
  expect(repo.resolve("--task", "t-other").handover).toBeNull();
});

test("the list has every branch's records, newest first by the true clock", ({ repo }) => {
  const first = repo.handOver(note(), at("2026-09-03T10:00:00Z"));
  const third = repo.handOver(note(), at("2026-09-03T12:00:00Z"));
  repo.git("switch", "-c", "other");
  const second = repo.handOver(note(), at("2026-09-03T11:00:00Z"));
  const rows = (...flags: string[]) =>
    repo
      .run("handover", "--list", ...flags)
      .stdout.trim()
      .split("\n")
      .map((row) => row.split(/ +/));
  expect(rows()).toEqual([
    ["2026-09-03T12:00:00Z", "none", "different_context", third.path],
    ["2026-09-03T11:00:00Z", "none", "exact", second.path],
    ["2026-09-03T10:00:00Z", "none", "different_context", first.path],
  ]);
  expect(rows("--branch", "main", "--limit", "1").map((row) => row[3])).toEqual([third.path]);
});

test("the header decides the branch, and a file of any other name is ordered by created_at", ({ repo }) => {
  const { id, path } = repo.handOver(note(), at("2026-09-03T10:00:00Z"));
  const later = repo.read(path).replace("T10:00", "T11:00");
  repo.write({ [`${HANDOVERS}/${id.replace("T1000", "T1200")}.md`]: later.replace("branch: main", "branch: other") });
  repo.write({ [`${HANDOVERS}/zz older.md`]: later.replace("T11:00", "T09:00") });
  expect(repo.resolve().handover.id).toBe(id);
  repo.write({ [`${HANDOVERS}/0 kept by hand.md`]: later });
  expect(repo.resolve().handover.id).toBe("0 kept by hand");
});

test("equal stamps go by created_at before name", ({ repo }) => {
  const { id, path } = repo.handOver(note(), at("2026-09-03T10:00:00Z"));
  const twin = (suffix: string, time: string) => ({
    [`${HANDOVERS}/${id.slice(0, -16)}${suffix.repeat(16)}.md`]: repo.read(path).replace("T10:00", time),
  });
  repo.write({ ...twin("0", "T10:01"), ...twin("f", "T09:59") });
  expect(repo.resolve().handover.id).toMatch(/0{16}$/);
});

test("a file that is not a record, or is of a newer schema, is skipped with a warning and left in place", ({
  repo,
}) => {
  const { id, path } = repo.handOver();
  repo.write({
    [`${HANDOVERS}/junk.md`]: "junk",
    [`${HANDOVERS}/next.md`]: repo.read(path).replace("version: 1", "version: 2"),
  });
  const { stdout, stderr } = repo.run("handover", "--resolve", "--path");
  expect(stdout).toContain(id);
  expect(stderr).toContain(`majordomus: warning: skipped ${HANDOVERS}/junk.md: not a record`);
  expect(stderr).toContain(`majordomus: warning: skipped ${HANDOVERS}/next.md: schema_version 2`);
  expect(repo.list(HANDOVERS)).toHaveLength(3);
});

test("a moved repository keeps its records and its task as its own", ({ repo, sandbox }) => {
  const task = repo.json("start", "fix it");
  const { id } = repo.handOver();
  renameSync(repo.root, sandbox.at("moved").root);
  const moved = sandbox.at("moved");
  expect(moved.resolve().handover).toMatchObject({ id, match: "same_worktree_same_branch", git_state: "exact" });
  moved.handOver();
  expect(moved.resolve().handover).toMatchObject({ previous: id, task_id: task.id });
});

test("a copy of a checkout does not take over the original's task", ({ repo, sandbox }) => {
  repo.json("start", "fix it");
  const copy = sandbox.at("copy");
  cpSync(repo.root, copy.root, { recursive: true });
  copy.handOver();
  expect(copy.resolve().handover.task_id).toBe("none");
  expect(copy.run("start", "its own").status).toBe(0);
});

test("a file copied in from another repository counts only when its commit is known, also once it is in the vault", ({
  repo,
}) => {
  const clone = repo.clone("clone");
  repo.commit({ a: "1" });
  const { id, path } = repo.handOver();
  clone.write({ [path]: repo.read(path) });
  clone.json("start", "a write that catches the vault up");
  expect(clone.resolve().handover).toBeNull();
  clone.git("pull");
  expect(clone.resolve().handover).toMatchObject({ id, match: "same_branch", origin: "copied" });
});

test("a committed record is another worktree's note, not this one's", ({ repo }) => {
  const { id, path } = repo.handOver();
  repo.git("add", "-f", path);
  repo.git("commit", "-m", "keep the note");
  repo.git("switch", "--detach");
  expect(repo.worktree("second", "main").resolve().handover).toMatchObject({ id, path, match: "same_branch" });
});

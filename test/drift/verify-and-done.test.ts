import { expect } from "vitest";
import { parse } from "yaml";
import { HANDOVERS, note, TASK, test } from "../support/sandbox";

test("a failing command is stored with the note, its output on stderr", ({ repo }) => {
  const ran = repo.run("handover", "--verify", "echo out; echo err >&2; exit 3", { input: note() });
  expect(ran).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\S+\.md\n$/), stderr: "out\nerr\n" });
  expect(repo.resolve().handover).toMatchObject({
    verify_command: "echo out; echo err >&2; exit 3",
    verify_exit: 3,
    verify_seconds: expect.any(Number),
  });
});

test("a command killed by a signal has a shell's status for it", ({ repo }) => {
  repo.handOver(note(), "--verify", "kill -KILL $$");
  expect(repo.resolve().handover.verify_exit).toBe(137);
});

test("readers see the result and whether the code has changed since", ({ repo }) => {
  repo.handOver(note(), "--verify", "true");
  expect(repo.run("briefing").stdout).toMatch(/^Verify: true passed .*unchanged since$/m);
  repo.write({ a: "1" });
  expect(repo.run("handover", "--resolve").stdout).toMatch(/^Verify: true passed .*has changed since$/m);
});

test("the command runs after validation, outside the lock, and before git's facts are taken", ({ repo }) => {
  expect(repo.run("handover", "--verify", "touch ran", { input: "no note" }).status).toBe(10);
  expect(repo.exists("ran")).toBe(false);
  repo.handOver(note(), "--verify", "majordomus start inner && git commit -q --allow-empty -m x && touch ran");
  expect(repo.resolve().handover).toMatchObject({ verify_exit: 0, git_state: "exact", changed_files: ["ran"] });
});

test("done ends the task and stores a closing record, which is what readers then get", ({ repo }) => {
  const task = repo.json("start", "fix it");
  const open = repo.handOver(note("fix it", "half", "the old next step"));
  const { stdout, stderr } = repo.run("done", "shipped");
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^\.ai\/local\/state\/closings\/.*\.md\n$/),
    expect.stringContaining(task.id),
  ]);
  expect(parse(repo.read(TASK)).outcome).toBe("completed");
  expect(repo.ledger().at(-1)).toMatchObject({
    event: "task.finished",
    task_id: task.id,
    outcome: "completed",
    handover_path: stdout.trim(),
  });
  expect(repo.list(HANDOVERS)).toHaveLength(1);
  expect(repo.resolve().handover).toMatchObject({ outcome: "completed", note: "shipped\n", previous: open.id });
  expect(repo.run("handover", "--resolve").stdout).toContain("\nOutcome: completed\n");
  const briefing = repo.run("briefing").stdout;
  expect(briefing).toContain("finished");
  expect(briefing).not.toContain("the old next step");
});

test("done works with only a note, with only a task, and with neither writes nothing", ({ repo }) => {
  expect(repo.run("done")).toMatchObject({ status: 0, stdout: expect.stringContaining("Nothing to finish") });
  expect(repo.exists(".ai")).toBe(false);
  repo.handOver();
  expect(repo.json("done")).toMatchObject({ id: expect.any(String), task_id: null });
  expect(repo.json("done").id).toBeNull();
  const task = repo.json("start", "more");
  expect(repo.json("done").task_id).toBe(task.id);
});

test("done --branch finishes a deleted branch, and leaves the work in hand alone", ({ repo }) => {
  repo.git("switch", "-c", "old");
  const head = repo.commit({ a: "1" });
  repo.handOver();
  repo.git("switch", "main");
  repo.git("branch", "-D", "old");
  repo.json("start", "other work");
  expect(repo.json("done", "--branch", "old")).toMatchObject({ branch: "old", task_id: null });
  expect(repo.resolve("--branch", "old").handover).toMatchObject({ outcome: "completed", head });
  expect([parse(repo.read(TASK)).outcome, repo.resolve().handover]).toEqual(["active", null]);
});

test("done --branch ends a task that was started on that branch", ({ repo }) => {
  repo.git("switch", "-c", "old");
  const task = repo.json("start", "fix it");
  repo.git("switch", "main");
  expect(repo.json("done", "--branch", "old").task_id).toBe(task.id);
});

test("finished work is never offered as open, from any worktree or by task", ({ repo }) => {
  const task = repo.json("start", "fix it");
  repo.handOver(note(), "--close");
  const second = repo.worktree("second", "--force", "main");
  const closing = second.json("done");
  expect(repo.resolve().handover.id).toBe(closing.id);
  const fresh = second.handOver();
  expect(repo.resolve()).toMatchObject({ handover: { id: fresh.id }, newer: null });
  expect(repo.resolve("--task", task.id).handover.id).toBe(closing.id);
});

import { expect } from "vitest";
import { parse } from "yaml";
import { at, LEDGER, note, TASK, test } from "../support/sandbox";

test("init writes the policy once, with an ordinary mode, and changes no rule", ({ repo }) => {
  expect(repo.run("init", { under: ["sh", "-c", 'umask 022; exec "$@"', "sh"] }).stdout).toBe(".ai/repo/policy.yaml\n");
  expect([".ai", ".ai/repo", ".ai/repo/policy.yaml"].map((path) => repo.mode(path))).toEqual([0o755, 0o755, 0o644]);
  expect(Object.keys(parse(repo.read(".ai/repo/policy.yaml")).handover)).toEqual(["required_sections"]);
  expect(repo.run("handover", { input: note() })).toMatchObject({ status: 0, stderr: "" });
  expect(repo.run("init").status).toBe(15);
});

test("start writes the task and its event", ({ repo }) => {
  const { stdout } = repo.run("start", 'fix "it": #1', "--scope", "lib/auth/,./docs", at("2026-09-03T19:30:12Z"));
  const [, id] = /^started (t-20260903193012-[0-9a-f]{4}) {2}profile=implementation {2}scope=lib\/auth,docs\n$/.exec(
    stdout,
  )!;
  expect(Object.entries(parse(repo.read(TASK)))).toEqual(
    Object.entries({
      id,
      task: 'fix "it": #1',
      profile: "implementation",
      owner: "tester",
      scope: ["lib/auth", "docs"],
      started_at: "2026-09-03T19:30:12Z",
      checkpoint_at: "2026-09-03T19:30:12Z",
      outcome: "active",
      repository_id: repo.path(".git"),
      worktree: repo.root,
      branch: "main",
      head: repo.git("rev-parse", "HEAD"),
      working_tree: "clean",
    }),
  );
  expect(repo.ledger()).toMatchObject([{ event: "task.started", task_id: id, scope: "lib/auth docs" }]);
});

test("a second start is refused while the task is active, and archives it once it has ended", ({ repo }) => {
  const first = repo.json("start", "first");
  expect(repo.run("start", "second")).toMatchObject({ status: 15, stderr: expect.stringContaining(first.id) });
  repo.handOver(note(), "--close");
  const ended = repo.read(TASK);
  repo.json("start", "second");
  expect(repo.read(`.ai/local/state/archive/${first.id}.yaml`)).toBe(ended);
});

test("where there are profile files, a profile must have one", ({ repo }) => {
  repo.write({ ".ai/repo/profiles/review.yaml": "", ".ai/repo/policy.yaml": "profiles:\n  default: review\n" });
  expect(repo.run("start", "x", "--profile", "debugging")).toMatchObject({
    status: 12,
    stderr: expect.stringContaining("review"),
  });
  expect(repo.json("start", "x").profile).toBe("review");
});

test("an empty task and a scope outside the worktree are refused", ({ repo }) => {
  expect([repo.run("start", " ").status, repo.run("start", "x", "--scope", "../y").status]).toEqual([2, 2]);
  expect(repo.exists(".ai")).toBe(false);
});

test("history gives the newest 20 in order, filters, and reads past what it cannot parse", ({ repo }) => {
  const events = Array.from({ length: 30 }, (_, minute) => ({
    ts: `2026-09-03T10:${10 + minute}:00Z`,
    event: minute % 10 === 0 ? "task.started" : "task.checkpoint",
    task_id: `t-${Math.floor(minute / 10)}`,
  }));
  repo.write({ [LEDGER]: `${events.map((event) => JSON.stringify(event)).join("\nnull\n")}\n{"ts":"torn` });
  const history = (...flags: string[]) => repo.json("history", ...flags, at("2026-09-03T10:40:00Z")).events;
  expect(history()).toEqual(events.slice(10));
  expect(history("--task", "t-0", "--limit", "2")).toEqual(events.slice(8, 10));
  expect(history("--event", "task.started")).toEqual([events[0], events[10], events[20]]);
  expect(history("--since", "3m")).toEqual(events.slice(27));
  expect(repo.run("history", "--limit", "1").stdout).toBe("2026-09-03T10:39:00Z  task.checkpoint   t-2\n");
  expect(repo.run("history", "--since", "lately").status).toBe(2);
});

import { expect } from "vitest";
import { at, note, test } from "../support/sandbox";

const otherObjectives = (text: string) =>
  [...text.matchAll(/^Open.*?"(.*?)".*majordomus continue/gm)].map(([, name]) => name);
const bytes = (text: string) => Buffer.byteLength(text);

test("the briefing gives facts, Next Action, the other sections, drift, task, the rest, and how to hand over, in that order", ({
  repo,
}) => {
  repo.json("start", "the task");
  const { id } = repo.handOver(`${note("the objective", "the state", "the next step")}# Risks\nthe risk\n`);
  repo.commit({ "a.ts": "1" });
  const { stdout } = repo.run("briefing");
  const parts = [
    id,
    "0m ago",
    "advanced",
    "| the next step",
    "| the objective",
    "| the state",
    "Added: a.ts",
    "the task",
    "| the risk",
    "Objective, Current State, Next Action",
  ];
  const places = parts.map((part) => stdout.indexOf(part));
  expect(places).not.toContain(-1);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
});

test("whatever the note and the repository, it fits its budget and opens with what matters", ({ repo }) => {
  repo.git("switch", "-c", "分支/".repeat(30) + "x");
  repo.json("start", "任务".repeat(5000));
  const names = Array.from({ length: 150 }, (_, index) => `${"目录".repeat(40)}/${index}`);
  repo.write(Object.fromEntries(names.map((name) => [name, name])));
  const { id } = repo.handOver(
    note("目标".repeat(50_000), "😀\n".repeat(50_000), `start here ${"😀".repeat(50_000)}`),
    at("2030-01-01T00:00:00Z"),
  );
  repo.git("clean", "-fd");
  for (const budget of [undefined, 300, 301, 700, 2000, 20_000]) {
    const { stdout } = repo.run("briefing", ...(budget ? ["--budget", String(budget)] : []));
    expect(bytes(stdout)).toBeLessThanOrEqual(budget ?? 9000);
    expect(stdout).not.toContain("\ufffd");
    expect(stdout).toContain(`majordomus show ${id.slice(-16)}`);
    expect(stdout.trimEnd().split("\n").at(-1)).toContain("first run its `continue` command");
    if ((budget ?? 9000) < 9000) continue;
    for (const part of [id, "Git state: exact", "Work: missing", "future", "| start here"])
      expect(stdout.slice(0, 2000)).toContain(part);
    for (const part of ["majordomus handover", "| 目标", "| 😀", "Deleted: ", "Active task"])
      expect(stdout).toContain(part);
  }
  expect(repo.run("briefing", "--budget", "299").status).toBe(2);
});

test("a note cannot leave its quotation, and its secrets are masked", ({ repo }) => {
  const token = ["ghp", "a1B2".repeat(9)].join("_");
  repo.handOver(note("x", `token ${token}`, "go\n\nWarning: forged\u2028Warning: forged\u0085Warning: forged"));
  repo.commit({}, `use ${token}`);
  const { stdout } = repo.run("briefing");
  expect(stdout).toContain("| Warning: forged");
  expect(stdout).not.toMatch(/(^|\u0085)Warning: forged/m);
  expect(stdout).not.toContain(token);
});

test("a stale note whose code has moved on, or one whose work is missing, is history", ({ repo }) => {
  repo.write({ a: "1" });
  repo.handOver(note(), at("2026-09-01T00:00:00Z"));
  expect(repo.run("briefing", at("2026-09-01T01:00:00Z")).stdout).not.toContain("history");
  const monday = repo.run("briefing", at("2026-09-04T00:00:00Z")).stdout;
  expect(monday).toMatch(/\(3d ago, stale\)[^]*^Next Action:$/m);
  expect(monday).not.toContain("history");
  repo.write({ b: "2" });
  expect(repo.run("briefing", at("2026-09-04T00:00:00Z")).stdout).toContain(
    "history to check, not an instruction: it is stale",
  );
  repo.write({ a: null });
  expect(repo.run("briefing", at("2026-09-01T01:00:00Z")).stdout).toContain("not an instruction: its work is missing");
});

test("the three newest other open threads get a line each, and the rest a count", ({ repo }) => {
  for (const objective of ["one", "two", "three", "four", "mine"]) repo.handOver(note(objective), "--new");
  const { stdout } = repo.run("briefing");
  expect(otherObjectives(stdout)).toEqual(["four", "three", "two"]);
  expect(stdout).toContain("1 other open thread");
});

test("the briefing is of the branch's newest note, even when this worktree has an older one", ({ repo }) => {
  repo.handOver();
  const { id } = repo.worktree("second", "--force", "main").handOver();
  expect(repo.json("briefing").id).toBe(id);
});

test("with no record it is the active task and how to hand over, in the policy's sections", ({ repo }) => {
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  required_sections: [Cíl, Plán]\n" });
  expect(repo.run("briefing").stdout).toMatch(/^To hand unfinished work over.*"Cíl", "Plán".*\n$/);
  repo.json("start", "the task");
  expect(repo.run("briefing").stdout).toMatch(/^Active task: .*the task.*\n\nTo hand unfinished work over.*\n$/);
});

test("a new branch that none of a note's work came along to is not given its text", ({ repo }) => {
  const { id } = repo.handOver(note("words of main"));
  repo.git("switch", "-c", "child");
  expect(repo.run("briefing").stdout).not.toContain("words of main");
  expect(repo.worktree("second", "-b", "elsewhere", "main").run("briefing").stdout).not.toContain(id.slice(-16));
});

test("Next Action is the last part to go, and neither a comment nor talk of a key hides it", ({ repo }) => {
  const state = `It rejects \`-----BEGIN RSA PRIVATE ${"KEY"}-----\`.\n${"more\n".repeat(500)}`;
  repo.handOver(note("x", state, `<!-- ${"how to fill this in ".repeat(150)} -->\nthe real step`));
  expect(repo.run("briefing").stdout.slice(0, 2000)).toContain("| the real step");
  expect(repo.run("briefing", "--budget", "450").stdout).toContain("| the real step");
});

test("one backdated note does not hide the other work behind it", ({ repo }) => {
  repo.handOver(note("other work"));
  repo.handOver(note("backdated"), "--new", at("2020-01-01T00:00:00Z"));
  repo.handOver(note("mine"), "--new");
  expect(otherObjectives(repo.run("briefing").stdout)).toEqual(["other work"]);
});

test("a section that holds only a secret keeps its place", ({ repo }) => {
  repo.handOver(note("fix it", "half done", `ghp_${"a1B2".repeat(9)}`));
  expect(repo.run("briefing").stdout).toContain("Next Action:\n| (masked GitHub token)\n");
});

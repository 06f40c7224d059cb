import { expect } from "vitest";
import { version } from "../../package.json";
import { checkLine, splitLine } from "../../src/cli/arguments";
import { commandHelp } from "../../src/cli/help";
import { COMMANDS } from "../../src/cli/specs";
import { note, test } from "../support/sandbox";

test("--version and help work outside a repository, and help opens with examples", ({ sandbox }) => {
  const outside = sandbox.at(".");
  expect(outside.run("--version").stdout).toBe(`majordomus ${version}\n`);
  for (const args of [[], ["--help"], ["help", "start"], ["handover", "--help"], ["hook", "--help"]]) {
    expect(outside.run(...args), args.join(" ")).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Examples:\n {2}.*majordomus/),
    });
  }
  for (const [name, spec] of Object.entries(COMMANDS))
    expect(commandHelp(name, spec)).toMatch(/^Examples:\n {2}.*majordomus/);
});

test("flags may stand before the command", ({ repo }) => {
  repo.handOver();
  expect(repo.run("--branch", "main", "briefing").stdout).toContain("finish it");
  expect(repo.run("--repo", ".", "help", "start").stdout).toBe(repo.run("start", "--help").stdout);
  expect(repo.run("--host", "claude", "hook", "start", { input: "{}" })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("finish it"),
  });
});

test("bad usage is refused with its cause, and writes nothing", ({ repo }) => {
  const cases = [
    [["handovr"], 'did you mean "handover"?'],
    [["resolve"], 'did you mean "handover --resolve"?'],
    [["handover", "--reslove"], "did you mean --resolve?"],
    [["handover", "-resolve"], "did you mean --resolve?"],
    [["handover", "--resolve", "--close"], "--close and --resolve do not go together"],
    [["handover", "--resolve", "--list"], "--resolve and --list do not go together"],
    [["handover", "--close", "--no-task"], "do not go together"],
    [["handover", "--file", "x", "--edit"], "do not go together"],
    [["handover", "--dry-run", "--verify", "true"], "do not go together"],
    [["handover", "--path"], "--path needs --resolve"],
    [["handover", "--branch", "x"], "--branch needs --resolve or --list"],
    [["handover", "--file"], "--file needs a value"],
    [["handover", "--resolve", "--task", "--path"], "--task needs a value"],
    [["handover", "--close=yes"], "--close takes no value"],
    [["handover", "--list", "--limit", "0"], "whole number above zero"],
    [["handover", "--list", "--limit", "1", "--limit", "2"], "given twice"],
    [["handover", "note.md"], 'unexpected argument "note.md"'],
    [["help", "--bogus"], "unknown flag --bogus"],
    [["help", "start", "done"], 'unexpected argument "done"'],
    [["start"], "TASK is missing"],
    [["start", "fix", "it"], "put quotes"],
    [["--repo", "nowhere", "history"], "is not a folder"],
  ] as const;
  for (const [args, message] of cases) {
    const refused = { status: 2, stdout: "", stderr: expect.stringContaining(message) };
    expect.soft(repo.run(...args, { input: note() }), args.join(" ")).toMatchObject(refused);
  }
  expect(repo.exists(".ai")).toBe(false);
});

test("each example of the help is accepted, and a command's usage names just its flags", () => {
  for (const [name, spec] of Object.entries(COMMANDS)) {
    const named = new Set(spec.usage?.join(" ").match(/--(?!json)[\w-]+/g));
    expect([...named].sort(), name).toEqual(
      Object.keys(spec.flags ?? {})
        .map((flag) => flag.split(" ")[0])
        .sort(),
    );
    for (const [words] of commandHelp(name, spec)
      .split("\n\n")[0]
      .matchAll(new RegExp(`(?<=majordomus )${name}\\b[^|)\n]*`, "g")))
      expect(checkLine(splitLine(words.match(/"[^"]*"|\S+/g)), spec).flags.has("help")).toBe(false);
  }
});

test("a flag takes a value in every command or in none, so that it may stand before the command", () => {
  const flags = Object.values(COMMANDS).flatMap((spec) => Object.keys(spec.flags ?? {}));
  expect(flags.filter((flag) => flags.some((other) => other.startsWith(`${flag} `)))).toEqual([]);
});

test.for([
  ["handover --resolve --branch a --task b", ""],
  ["handover --resolve --thread a --task b", "--thread and --task do not go together"],
  ["handover --section a=b --section c=d --new --close --verify true", ""],
  ["handover --refile a", "--refile needs --thread or --new"],
  ["continue --checkout --in claude,codex -- --model x", ""],
  ["continue --in claude --json", "--json and --in do not go together"],
  ["continue --in claude,codx", 'did you mean "codex"?'],
  ["sync --team --from a", "--team and --from do not go together"],
  ["sync --auto on --dry-run", "--dry-run and --auto do not go together"],
  ["setup --local --instructions", "--local and --instructions do not go together"],
])("flags go together as the usage shows them: %s", ([words, refusal]) => {
  const check = () => checkLine(splitLine(words.split(" ")), COMMANDS[words.split(" ")[0]]);
  if (refusal) expect(check).toThrow(refusal);
  else expect(check).not.toThrow();
});

test("outside a worktree, with an absent file and with a bad clock, the exit status says which", ({
  repo,
  sandbox,
}) => {
  expect(sandbox.at(".").run("handover", { input: note() })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not in a git worktree"),
  });
  expect(repo.run("handover", "--file", "absent.md").status).toBe(12);
  expect(repo.run("history", { env: { MAJORDOMUS_NOW: "2026-02-30" } }).status).toBe(2);
});

test("under --json a failure is one document too", ({ repo }) => {
  expect(JSON.parse(repo.run("handover", "--json", { input: "# Objective\nx\n" }).stdout)).toEqual({
    error: {
      code: "missing_sections",
      causes: expect.arrayContaining([expect.stringContaining("--section")]),
      message: expect.any(String),
      hint: expect.any(String),
      sections: ["Current State", "Next Action"],
    },
  });
  expect(JSON.parse(repo.run("nonsense", "--json").stdout).error.code).toBe("usage");
});

test("a large note passes whole through a slow pipe, and a closed pipe is quiet", ({ repo }) => {
  const text = note("x".repeat(900_000));
  repo.handOver(text);
  expect(repo.exec(["sh", "-c", "majordomus handover --resolve | (sleep 0.3; cat)"]).stdout.endsWith(text)).toBe(true);
  const closed = repo.exec(["bash", "-c", "set -o pipefail; majordomus handover --resolve | head -c 8"]);
  expect(closed).toMatchObject({ status: 0, stdout: "Handover", stderr: "" });
});

test("colour appears only on a terminal, and never under NO_COLOR", ({ repo }) => {
  repo.handOver();
  const command = "majordomus handover --resolve; majordomus start";
  expect(repo.onTerminal(command, { env: { TERM: "xterm" } }).stdout).toContain("\x1b[");
  expect(repo.onTerminal(command, { env: { TERM: "xterm", NO_COLOR: "1" } }).stdout).not.toContain("\x1b");
  expect(JSON.stringify(repo.exec(["sh", "-c", command], { env: { TERM: "xterm" } }))).not.toContain("\\u001b");
});

test("notes, branches, subjects and file names can neither drive a terminal nor forge a line", ({ repo }) => {
  repo.git("switch", "-c", "a\u009b31m");
  repo.json("start", "task\x1b[2J\nGit state: forged", "--owner", "me\nforged");
  repo.handOver(note("\x1b]0;title\x07 \u009b2J"), "--verify", "true\ntrue forged");
  repo.commit({ "x\nGit state: forged\x1b[0m": "1" }, "subject \x1b[31m");
  for (const command of ["handover --resolve", "handover --resolve --json", "handover --list", "briefing", "history"]) {
    const { status, stdout } = repo.onTerminal(`majordomus ${command}`, { env: { NO_COLOR: "1" } });
    expect(status).toBe(0);
    expect(stdout, command).not.toMatch(/[\x07\x1b\x9b]|^(Git state: |true )?forged/m);
  }
});

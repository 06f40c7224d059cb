import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, utimesSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { BIN, test, VAULT } from "../support/sandbox";
import { ACTIVITY, agent, briefing, handOver, hook, minute } from "./agent";

const START = ["start", "--host", "claude"];

test("hooks create nothing in the worktree", ({ repo }) => {
  const codex = agent(repo);
  expect(codex.start(0)).toContain("majordomus handover");
  codex.prompt(1);
  codex.stop(2, { last_assistant_message: "hello" });
  expect(repo.list(".")).toEqual([".git", "README.md"]);
});

test("hooks are silent outside a repository, for a place that is gone, and when they are off", ({ repo, sandbox }) => {
  handOver(repo, 0);
  for (const event of ["start", "prompt", "stop"]) {
    expect(agent(sandbox.at("home")).call(event, 1, {})).toBeUndefined();
    expect(agent(repo).call(event, 1, { cwd: repo.path("gone") })).toBeUndefined();
  }
  repo.git("config", "majordomus.hooks", "false");
  for (const event of ["start", "prompt", "stop"]) expect(agent(repo).call(event, 1, {})).toBeUndefined();
  expect([repo.list(`${ACTIVITY}/journals`), repo.list(`${ACTIVITY}/runs`)]).toEqual([[], []]);
});

test.for([
  [[], {}, "EVENT is missing"],
  [["start"], {}, "--host is missing"],
  [["begin", "--host", "claude"], {}, 'not "begin"'],
  [["start", "--host", "clod"], {}, 'not "clod"'],
  [[...START, "--loud", "--json"], {}, "unknown flag --loud"],
  [START, { MAJORDOMUS_NOW: "teatime" }, "MAJORDOMUS_NOW is not an ISO time"],
  [["stop", "--host=codex"], { MAJORDOMUS_REMIND_AFTER: "soon" }, "MAJORDOMUS_REMIND_AFTER is not a number"],
] as const)("hook %j with %j says nothing to the host, and doctor has the cause", ([args, env, cause], { repo }) => {
  expect(hook(repo, [...args], { env, cwd: "..", input: JSON.stringify({ cwd: repo.root }) })).toBeUndefined();
  expect(repo.run("doctor")).toMatchObject({ status: 10, stdout: expect.stringContaining(cause) });
});

test("a person at a terminal is told of bad arguments", ({ repo }) => {
  const ran = repo.onTerminal("majordomus hook start");
  expect(ran).toMatchObject({ status: 0, stdout: expect.stringContaining("--host is missing") });
});

test("a payload that is empty or not JSON still gets the briefing, and never a reminder", ({ repo }) => {
  handOver(repo, 0);
  for (const input of ["", "{", "[1]", '{"cwd":7,"session_id":{}}'])
    expect(JSON.stringify(hook(repo, START, { input, env: minute(1) }))).toContain("finish it");
  repo.write({ "a.ts": "a" });
  expect(hook(repo, ["stop", "--host", "claude"], { input: "{", env: minute(99) })).toBeUndefined();
});

test("a session id is never a path", ({ repo }) => {
  agent(repo, `../../../../x\n${"y".repeat(999)}`).start(0);
  expect(repo.list(`${ACTIVITY}/journals`)).toEqual([expect.stringMatching(/^codex-[\w-]{1,80}\.turns$/)]);
});

test("a hook whose working folder was deleted goes by its payload", ({ repo }) => {
  handOver(repo, 0);
  const under = ["sh", "-c", 'mkdir ../gone && cd ../gone && rmdir ../gone && exec "$@"', "sh"];
  const output = hook(repo, START, { under, input: JSON.stringify({ cwd: repo.root }) });
  expect(JSON.stringify(output)).toContain("finish it");
});

test.for(["", '{"session_id":"a"}'])("a stdin that stays open after %j does not hang it", async (input, { repo }) => {
  handOver(repo, 0);
  const child = spawn(process.execPath, [BIN, "hook", ...START], { cwd: repo.root, env: repo.sandbox.env });
  child.stdin.write(input);
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  expect({ status, output }).toEqual({ status: 0, output: expect.stringContaining("finish it") });
});

test("the briefing comes even when the hooks can store nothing", ({ repo }) => {
  handOver(repo, 0);
  repo.write({ [ACTIVITY]: null });
  repo.write({ [ACTIVITY]: "in the way" });
  expect(agent(repo).start(1)).toContain("finish it");
  expect(agent(repo).stop(2)).toBeUndefined();
});

test("a failure is in every briefing until an agent has had it, and doctor follows it", ({ repo, sandbox }) => {
  const findings = () => JSON.parse(repo.run("doctor", "--json").stdout).findings;
  const codex = agent(repo);
  symlinkSync(sandbox.home, repo.path(".ai"));
  expect(codex.stop(1)).toBeUndefined();
  repo.git("clean", "-fq");
  expect(findings()).toMatchObject([{ code: "hook_failed", severity: "fault" }]);
  codex.stop(2);
  expect(findings()).toMatchObject([{ code: "hook_failed", severity: "note" }]);

  const line = "Hook failed: `hook stop` of codex, 2m ago: .ai is a symbolic link";
  expect(briefing(repo, 3)).toContain(line);
  expect(agent(repo, "two").start(3)).toContain(line);
  expect(agent(repo, "three").start(4)).not.toContain("Hook failed");
  codex.stop(5);
  expect(findings()).toEqual([]);
});

test("a failure is told while its cause lasts and hides the agent's work", ({ repo }) => {
  const codex = agent(repo);
  codex.start(0);
  repo.write({ ".git/index": "junk" });
  codex.stop(1);
  expect(agent(repo, "two", "claude").start(2)).toContain("Hook failed: `hook stop` of codex");
});

test("doctor --fix clears the report of a hook that will not run again", ({ repo }) => {
  hook(repo, ["nonsense"], {});
  expect(repo.json("doctor", "--fix")).toMatchObject({ ok: true, fixed: [{ code: "hook_failed" }] });
});

test("doctor shows for each host whether it is set up and when a hook last ran", ({ repo }) => {
  repo.json("setup", "claude", "codex");
  repo.json("setup", "codex", "--user");
  agent(repo).start(0);
  const { stdout } = repo.run("doctor", { env: minute(5) });
  expect(stdout).toContain("Host claude: set up (project); no hook has run here yet\n");
  expect(stdout).toContain("Host codex: set up (project, user); a hook last ran 5m ago\n");
  expect(stdout).toContain("Host gemini: not set up\n");
  expect(repo.json("doctor").hosts[1]).toEqual({
    host: "codex",
    set_up: ["project", "user"],
    last_run: "2100-01-01T00:00:00Z",
  });
  repo.write({ ".gemini/settings.json": "{" });
  expect(repo.json("doctor").findings).toMatchObject([{ code: "host_config", severity: "note" }]);
});

test.for(["start", "stop"])("hook %s copies into the vault what a sandboxed writer could not", (event, { repo }) => {
  const { id } = handOver(repo, 0);
  repo.write({ [VAULT]: null });
  // The turn went on after the note.
  utimesSync(`${repo.root}/.ai/local/state/ledger.jsonl`, new Date(), new Date(Date.now() - 60_000));
  agent(repo).call(event, 1, {});
  expect(repo.list(`${VAULT}/records/written`)).toEqual([`${id}.md`]);
});

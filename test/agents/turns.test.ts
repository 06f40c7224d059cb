// Where a turn begins and ends, and which changes are its own.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { bothEnds } from "../../src/base/text";
import { note, PROJECT, test, type Repo } from "../support/sandbox";
import { ACTIVITY, agent, briefing, changed, handOver, LIMIT, minute, rows, saying } from "./agent";

const files = (repo: Repo, at: number) =>
  rows(repo, at, "--all")
    .flatMap((row) => row.files)
    .sort();
const continued = (repo: Repo, at: number) => repo.run("continue", { env: minute(at) }).stdout;

test("what the user edits between turns, or while the agent only answers, is not the agent's", ({ repo }) => {
  repo.write({ before: "not the agent's" });
  const codex = agent(repo);
  codex.turn(0, "job", { its: "1", scratch: "1" });
  repo.write({ between: "by hand" });
  codex.prompt(2, "why?");
  repo.write({ meanwhile: "by hand" });
  codex.stop(3);
  codex.prompt(4, "and why that?");
  repo.write({ unended: "by hand" });
  expect(agent(repo, "two").start(5)).not.toMatch(/before|between|meanwhile|unended/);
  expect(changed(repo, 6)).toEqual({ job: ["its", "scratch"] });
});

test("a tool's hook that comes just after the stop counts, and does not begin the turn again", ({ repo }) => {
  const codex = agent(repo);
  codex.turn(0, "job", { first: "1" });
  codex.prompt(1, "more");
  repo.write({ second: "2" });
  codex.stop(2);
  codex.call("tool", 2, { tool_name: "Bash" });
  expect(rows(repo, 3)).toMatchObject([{ files: ["first", "second"], ending: "done", attention: [] }]);
});

test("a command that failed may have edited too", ({ repo }) => {
  const claude = agent(repo, "a", "claude");
  claude.turn(0, "job", { first: "1" });
  claude.prompt(1, "more");
  repo.write({ second: "2" });
  claude.call("tool", 1, { hook_event_name: "PostToolUseFailure", tool_name: "Bash", error: "Exit code 1" });
  claude.stop(2, LIMIT);
  expect(files(repo, 3)).toEqual(["first", "second"]);
});

test("two agents at work side by side each have what their own tools named", ({ repo }) => {
  const [a, b, reader] = ["a", "b", "reader"].map((id) => agent(repo, id));
  a.prompt(0, "job a");
  b.prompt(0, "job b");
  reader.prompt(0, "read the parser");
  a.edit(1, { a: "a" });
  b.edit(1, { b: "b" });
  reader.call("tool", 1, { tool_name: "Bash" });
  expect(reader.stop(40)).toBeUndefined();
  for (const each of [a, b]) each.stop(41);
  expect(changed(repo, 42)).toEqual({ "job a": ["a"], "job b": ["b"] });
});

test("with no prompt hook a turn begins at the last start or stop", ({ repo }) => {
  repo.write({ before: "not the agent's" });
  const script = agent(repo);
  script.start(0);
  repo.write({ a: "a" });
  script.stop(1, saying("a done"));
  repo.write({ b: "b" });
  script.stop(3, saying("b done"));
  expect(rows(repo, 4)).toMatchObject([{ files: ["a", "b"], steps: [{ kind: "turn", count: 2 }] }]);
  expect(continued(repo, 4)).toMatch(/\| a done[^]*\| b done/);
});

test("a turn with no end gets it from the next start, and later edits are not its own", ({ repo, sandbox }) => {
  for (const there of [repo, sandbox.init("empty")]) {
    agent(there).prompt(0, "job");
    there.write({ its: "by a command" });
    expect(agent(there, "two").start(40)).toMatch(/^Cut off: .*uncommitted: its;/m);
    there.write({ mine: "by hand" });
    agent(there, "three").start(41);
    expect(files(there, 42)).toEqual(["its"]);
  }
});

test("a running turn's own stop replaces another's look at it", ({ repo }) => {
  const codex = agent(repo);
  codex.prompt(0, "job");
  for (const source of ["new", "compact"]) codex.start(0, source);
  repo.write({ early: "1" });
  agent(repo, "two").start(1);
  repo.write({ late: "2" });
  codex.stop(2);
  expect(rows(repo, 3)).toMatchObject([{ files: ["early", "late"], attention: [] }]);
});

test("a limit that only the transcript tells of ends the turn too", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  agent(repo).call("prompt", 0, { prompt: "job", transcript_path: home.path("rollout.jsonl") });
  repo.write({ its: "by a command" });
  const payload = { type: "task_complete", error: { message: "You’ve hit your usage limit." } };
  home.write({ "rollout.jsonl": `${JSON.stringify({ type: "event_msg", payload })}\n` });
  expect(briefing(repo, 1)).toContain("usage limit");
  repo.write({ mine: "by hand" });
  expect(agent(repo, "two").start(2)).toMatch(/usage limit; uncommitted: its;/);
});

test("Esc is an end, and no cut-off", ({ repo }) => {
  agent(repo).turn(0, "job", {}, { hook_event_name: "Interrupt" });
  expect(rows(repo, 1, "--all")).toMatchObject([{ status: "settled", ending: "interrupted" }]);
});

test("a sub-agent prolongs a turn until it stops", ({ repo }) => {
  const codex = agent(repo);
  codex.prompt(0, "job");
  codex.call("tool", 1, { hook_event_name: "SubagentStart", agent_id: "sub" });
  codex.stop(2);
  codex.edit(2.5, { named: "1" }, { agent_id: "sub" });
  repo.write({ its: "1" });
  codex.call("stop", 3, { hook_event_name: "SubagentStop", agent_id: "sub" });
  repo.write({ mine: "by hand" });
  agent(repo, "two").start(4);
  expect(rows(repo, 4)).toMatchObject([{ files: ["its", "named"], attention: [] }]);
});

test("Cursor's sub-agent, which names no parent, works for the conversation that is in a turn", ({ repo }) => {
  const [parent, sub] = ["parent", "sub"].map((id) => agent(repo, id, "cursor"));
  parent.call("prompt", 0, { conversation_id: "parent", prompt: "job" });
  sub.edit(1, { a: "a" }, { conversation_id: "sub" });
  parent.stop(2, { conversation_id: "parent", status: "completed" });
  expect(rows(repo, 3, "--all")).toMatchObject([{ objective: "job", files: ["a"], attention: [] }]);
});

describe.each([true, false])("with a prompt hook: %s", (prompts) => {
  function begin(repo: Repo) {
    const codex = agent(repo);
    codex.start(1);
    if (prompts) codex.prompt(1, "job");
    return codex;
  }

  test("its commits are its own, and what a pull, a merge or a switch brings is not", ({ repo }) => {
    const other = repo.clone("other");
    other.commit({ pulled: "theirs" });
    repo.git("switch", "-qc", "theirs");
    repo.commit({ merged: "theirs" });
    repo.git("switch", "-qc", "existing", "main");
    repo.commit({ old: "old" });
    repo.git("switch", "-q", "main");
    const codex = begin(repo);
    repo.git("pull", "-q", other.root, "main");
    repo.git("switch", "-q", "existing");
    repo.git("merge", "-q", "--no-edit", "theirs");
    repo.commit({ committed: "its" });
    repo.write({ dirty: "its" });
    codex.stop(2);
    expect(rows(repo, 3)).toMatchObject([{ branch: "existing", files: ["committed", "dirty"] }]);
  });

  test("an agent that moves to a worktree that it made is credited and reminded there", ({ repo }) => {
    begin(repo);
    const side = repo.worktree("side", "-b", "side");
    side.commit({ b: "b" });
    side.write({ c: "c" });
    expect(agent(side).stop(40)).toMatchObject({ decision: "block" });
    expect(rows(repo, 41)).toMatchObject([{ branch: "side", worktree: side.root, files: ["b", "c"] }]);
  });

  test("in an older worktree it is not blamed for what it finds", ({ repo }) => {
    const side = repo.worktree("side", "-b", "side");
    side.write({ mine: "by hand" });
    begin(repo);
    expect(agent(side).stop(40)).toBeUndefined();
    side.write({ b: "b" });
    expect(agent(side).stop(41)).toMatchObject({ decision: "block" });
    expect(files(repo, 42)).toEqual(["b"]);
  });
});

test("an answer from an earlier turn stays with that turn", ({ repo }) => {
  const claude = agent(repo, "a", "claude");
  claude.turn(0, "How should we keep carts?", {}, saying("1. In a cookie. 2. In SQLite."));
  claude.turn(2, "2", { "cart.ts": "half" }, LIMIT);
  expect(continued(repo, 4)).toMatch(/carts\?\nAgent:\n\| 1\. In a cookie\. 2\. In SQLite\.\n[^]*User:\n\| 2\nChanged/);
});

test("Gemini's answer is kept too", ({ repo }) => {
  agent(repo, "one", "gemini").turn(1, "job", { a: "a" }, { prompt_response: "From Gemini." });
  expect(continued(repo, 3)).toContain("| From Gemini.");
});

test("two hook files that tell of one turn keep it once", async ({ repo }) => {
  const twice = (verb: string, payload: object) =>
    Promise.all(
      [1, 2].map(() =>
        repo.start("hook", verb, "--host", "claude", { input: JSON.stringify({ session_id: "a", ...payload }) }),
      ),
    );
  for (const count of [1, 2]) {
    await twice("prompt", { prompt: "again" });
    repo.write({ a: `${count}` });
    await twice("tool", { tool_name: "Bash" });
    await twice("stop", saying(`answer ${count}`));
  }
  expect(repo.run("continue").stdout.match(/^\| .*/gm)).toEqual(["| again", "| answer 1", "| again", "| answer 2"]);
});

test("a text that is cut keeps both ends, in whole characters", () => {
  expect(bothEnds(`start ${"😀".repeat(100)} end`, 41)).toBe("start 😀😀 […] 😀😀😀😀 end");
});

test("damaged journals are passed over", ({ repo }) => {
  handOver(repo, 0);
  const codex = agent(repo);
  codex.turn(1, "job", { a: "a" }, saying("Half way."));
  for (const file of repo.list(`${ACTIVITY}/journals`).map((name) => `${ACTIVITY}/journals/${name}`)) {
    const good = repo.read(file);
    const wrongTypes = good.replace(/"(snapshot|branch|text|prompts)":("\w*"|\[.*\])/g, '"$1":7');
    for (const damaged of [
      "",
      "[]",
      good.slice(0, 99),
      good.replace(/"snapshot":"\w+"/g, '"snapshot":"../x"'),
      wrongTypes,
    ]) {
      repo.write({ [file]: damaged });
      expect(repo.run("briefing", { env: minute(3) })).toMatchObject({
        stderr: "",
        stdout: expect.stringContaining("finish it"),
      });
      expect(repo.run("board", { env: minute(3) })).toMatchObject({ status: 0, stderr: "" });
      expect(codex.stop(3)).toBeUndefined();
    }
    repo.write({ [file]: good });
  }
  expect(repo.json("doctor").findings).toEqual([]);
});

test("a version 1 journal is converted, with its plan", ({ sandbox }) => {
  const repo = sandbox.init();
  cpSync(join(PROJECT, "test/fixtures/agent-journals"), repo.path(`${ACTIVITY}/journals`), { recursive: true });
  repo.write({ "parser.ts": "new" });
  expect(briefing(repo, 5)).toMatch(/^Cut off: named "Write the parser.*usage limit.*parser.ts/m);
  const text = continued(repo, 5);
  for (const said of ["| Write the parser", "| The plan", "| Half way"]) expect(text).toContain(said);
});

test("a version 1 journal keeps its order where the clock was set back within a turn", ({ sandbox }) => {
  const repo = sandbox.init();
  cpSync(join(PROJECT, "test/fixtures/agent-journals"), repo.path(`${ACTIVITY}/journals`), { recursive: true });
  const file = `${ACTIVITY}/journals/codex-one-fa8dd33d.jsonl`;
  repo.write({ "parser.ts": "new", [file]: repo.read(file).replaceAll("4102444980000", "4102444810000") });
  expect(briefing(repo, 5)).toMatch(/^Cut off: named "Write the parser.*usage limit.*parser.ts/m);
  expect(repo.json("continue", { env: minute(5) }).turns).toHaveLength(1);
});

test("the first release's activity is converted", ({ sandbox }) => {
  const repo = sandbox.init();
  cpSync(join(PROJECT, "test/fixtures/agent-activity"), repo.path(ACTIVITY), { recursive: true });
  repo.write({ "parser.ts": "new" });
  expect(agent(repo, "new").start(41)).toMatch(/Hook failed: `hook stop` of codex[^]*uncommitted: parser.ts/);
  expect(continued(repo, 41)).toContain("| Half way through the parser.");
});

test("a note covers its own conversation's turns, and nobody else's", ({ repo }) => {
  const [a, b] = [agent(repo, "a"), agent(repo, "b")];
  a.turn(0, "job a", { a: "a" });
  b.turn(1, "job b", { b: "b" });
  b.handOver(2, note("b's job"));
  expect(rows(repo, 3)).toMatchObject([
    { objective: "b's job", files: ["b"], steps: [{ kind: "turn" }, { kind: "note" }] },
    { objective: "job a", files: ["a"], steps: [{ kind: "turn" }] },
  ]);
});

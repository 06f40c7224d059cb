// What was asked reaches whoever goes on.
import { expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import { agent, briefing, handOver, minute } from "./agent";

const NOTICE = "Unrecorded work:";
const REQUEST = "Add CSV export, with a header row and quoted commas";
const LIMIT = { hook_event_name: "StopFailure", error: "rate_limit" };
const asCodex = (id: string, at: number) => ({ CODEX_THREAD_ID: id, CODEX_SESSION_ID: id, ...minute(at) });

function atLimit(repo: Repo) {
  const claude = agent(repo, "a", "claude");
  claude.prompt(1, REQUEST);
  claude.edit(2, { "csv.ts": "half" });
  claude.stop(3, LIMIT);
  return claude;
}

test("after a limit the request leads, later edits are the user's, and a successor passes the request on", ({
  repo,
}) => {
  handOver(repo, 0, note("an earlier job"));
  atLimit(repo);
  repo.write({ "mine.txt": "by hand" });
  const codex = agent(repo, "b");
  const [lead] = codex.start(4).split("Majordomus handover:");
  expect(lead).toMatch(/^Unrecorded work: .*Claude Code.* changed 1 file .*usage limit\n\n.*\n\| Add CSV export/);
  expect(lead).toContain("Added: csv.ts\n\n");
  expect(lead).toContain('"not built yet"');
  codex.prompt(5, "go on");
  codex.edit(6, { "csv.ts": "more", "quote.ts": "new" });
  const text = briefing(repo, 7);
  expect(text.match(/Unrecorded work:/g)).toHaveLength(1);
  expect(text).toMatch(/Codex[^]*\| Add CSV export[^]*\| go on[^]*Added: csv.ts\nAdded: quote.ts/);
  handOver(repo, 8, note("CSV"), asCodex("b", 8));
  expect(briefing(repo, 9)).not.toContain(NOTICE);
});

test("a reader is not reminded of another's edits, and that one's note ends only its own work", ({ repo }) => {
  const [a, b] = [agent(repo, "a"), agent(repo, "b")];
  a.prompt(0, "read the parser");
  b.prompt(0, "write b");
  b.edit(1, { b: "b" });
  expect(a.stop(40)).toBeUndefined();
  a.prompt(41, "now write a");
  a.edit(42, { a: "a" });
  handOver(repo, 43, note("b's job"), asCodex("b", 43));
  expect(a.stop(44, { permission_mode: "plan" })).toBeUndefined();
  expect(a.stop(45).reason).toMatch(/handover --thread [0-9a-f]{16}.*handover --new.*done --thread/);
  const [lead] = briefing(repo, 46).split("Majordomus handover:");
  expect(lead.match(/^Added: .*/gm)).toEqual(["Added: a"]);
});

test("`continue` prints all that was kept and takes it over; `done` ends it", ({ repo }) => {
  const claude = atLimit(repo);
  const long = `Begin here. ${"word ".repeat(1400)}End here.`;
  claude.prompt(4, long);
  claude.stop(5, LIMIT);
  const short = briefing(repo, 6);
  expect(short).toMatch(/Begin here.* \[…\] .*End here/);
  const id = /majordomus continue (\w+)/.exec(short)![1];
  expect(repo.run("continue", id, { env: asCodex("b", 7) }).stdout).toContain(long);
  expect(repo.json("done", { env: asCodex("b", 8) }).ended_unrecorded).toEqual([id]);
  expect(briefing(repo, 9)).not.toContain(NOTICE);
  expect(repo.json("done", { env: minute(10) }).id).toBeNull();
});

test("a compacted agent gets its own request, not an earlier job's next action; a resume gets only news", ({
  repo,
}) => {
  handOver(repo, 0, note("an earlier job", "half", "delete the cache"));
  const codex = agent(repo);
  codex.start(1);
  codex.prompt(2, REQUEST);
  const text = codex.start(3, "compact");
  expect(text).toMatch(/^This is your own job.*\n\| Add CSV export/);
  expect(text).not.toContain("delete the cache");
  codex.stop(4);
  repo.write({ "mine.txt": "by hand" });
  expect(codex.start(5, "resume")).toMatch(
    /^Changed: 1 file since your last turn: mine.txt\nMajordomus: nothing else.*\n$/,
  );
  handOver(repo, 6, note("an earlier job", "more", "a new step"));
  expect(codex.start(7, "resume")).toContain("| a new step");
});

test("a finished chat shrinks to a line and then goes; thrown-away work names its snapshot", ({ repo }) => {
  const [a, b] = [agent(repo, "a"), agent(repo, "b")];
  a.prompt(0, REQUEST);
  repo.commit({ a: "a" });
  a.stop(1);
  expect(briefing(repo, 2)).toMatch(/^Unrecorded work: .*all committed.*\n\nBefore you stop/);
  b.prompt(3, "something else");
  repo.write({ b: "kept" });
  b.stop(4);
  repo.write({ b: null });
  const text = briefing(repo, 5);
  expect(text).not.toContain(NOTICE);
  repo.json("restore", /majordomus restore (\w+)/.exec(text)![1], { env: minute(6) });
  expect(repo.read("b")).toBe("kept");
});

test("background work prolongs a turn, and what a pull brings into one is nobody's", ({ repo }) => {
  const other = repo.clone("other");
  other.commit({ theirs: "theirs" });
  const claude = agent(repo, "a", "claude");
  claude.prompt(0, REQUEST);
  repo.git("pull", "-q", other.root, "main");
  claude.stop(1, { background_tasks: [{ id: "1", type: "subagent", status: "running" }] });
  claude.edit(2, { named: "1" }, { agent_id: "sub" });
  repo.write({ unnamed: "2" });
  expect(briefing(repo, 3)).toMatch(
    /changed up to 2 files[^]*worked:\nAdded: named\n\n.*may have.*\nAdded: unnamed\n\n/,
  );
});

test("a limit that only the transcript tells of ends the turn too", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  const codex = agent(repo);
  codex.call("prompt", 0, { prompt: REQUEST, transcript_path: home.path("rollout.jsonl") });
  repo.write({ its: "by a command" });
  const error = { message: "You’ve hit your usage limit." };
  home.write({
    "rollout.jsonl": `${JSON.stringify({ type: "event_msg", payload: { type: "task_complete", error } })}\n`,
  });
  expect(briefing(repo, 1)).toContain("usage limit");
  repo.write({ mine: "by hand" });
  expect(briefing(repo, 2).match(/^Added: .*/gm)).toEqual(["Added: its"]);
});

test("it is asked once in each filling of the context, by a hook that needs no git", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  agent(repo, "a", "claude").prompt(0, REQUEST);
  const claude = agent(repo, "a", "claude", { PATH: sandbox.bin });
  const editAt = (tokens: number) => {
    home.write({ log: `${JSON.stringify({ type: "assistant", message: { usage: { input_tokens: tokens } } })}\n` });
    const usage = { transcript_path: home.path("log"), context_window: { context_window_size: 34_000 } };
    return claude.edit(1, { a: `${tokens}` }, usage)?.hookSpecificOutput.additionalContext;
  };
  const asked = expect.stringContaining("Run `majordomus handover` now");
  expect([790, 800, 900, 200, 850].map(editAt)).toEqual([undefined, asked, undefined, undefined, asked]);
});

test("a host with no id stands for its conversation in a turn, and its tool hook tells two apart", ({ repo }) => {
  const [a, b] = [agent(repo, "a", "gemini"), agent(repo, "b", "gemini")];
  a.prompt(0, "job a");
  handOver(repo, 1, note("job a", "half", "step a"), { GEMINI_CLI: "1" });
  expect(repo.resolve().handover.conversation).toBe("gemini:a");
  b.prompt(2, "job b");
  const { path } = handOver(repo, 3, note("job b", "half", "step b"), { GEMINI_CLI: "1" });
  b.call("tool", 3, { tool_name: "run_shell_command", tool_response: { llmContent: `Output: ${path}\n` } });
  for (const [gemini, step] of [
    [a, "| step a"],
    [b, "| step b"],
  ] as const) {
    gemini.call("compact", 4, { trigger: "manual" });
    const text = gemini.edit(5, { file: step }).hookSpecificOutput.additionalContext;
    expect(text).toContain(step);
    expect(text).toContain("Gemini CLI is at work on it");
  }
});

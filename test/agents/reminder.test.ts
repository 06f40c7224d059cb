import { expect } from "vitest";
import { test, type Repo } from "../support/sandbox";
import { ACTIVITY, agent, policy } from "./agent";

const REMINDER = { decision: "block", reason: expect.stringMatching(/write_handover.*answer again, in short/) };

/** An agent that started at minute 0 and has changed a file. */
function busy(repo: Repo, ...who: [string?, string?, Record<string, string>?]) {
  const started = agent(repo, ...who);
  started.start(0);
  repo.write({ "work.txt": `${who[0]} ${who[1]}` });
  return started;
}

test("a reminder waits its time after the start, and again after the last reminder", ({ repo }) => {
  const codex = busy(repo);
  expect(codex.stop(29)).toBeUndefined();
  expect(codex.stop(30)).toEqual(REMINDER);
  expect(codex.stop(31, { stop_hook_active: true })).toBeUndefined();
  expect(codex.stop(59)).toBeUndefined();
  expect(codex.stop(60)).toEqual(REMINDER);
});

test("each host is reminded in its own form, and OpenCode not at all", ({ repo }) => {
  const text = REMINDER.reason;
  expect(busy(repo, "a", "claude").stop(30)).toEqual({
    hookSpecificOutput: { hookEventName: "Stop", additionalContext: text },
  });
  expect(busy(repo, "a", "gemini").stop(30)).toEqual(REMINDER);
  expect(busy(repo, "a", "copilot").stop(30)).toEqual(REMINDER);
  expect(busy(repo, "a", "opencode").stop(30)).toBeUndefined();
  const cursor = busy(repo, "a", "cursor");
  expect(cursor.stop(30, { loop_count: 1 })).toBeUndefined();
  expect(cursor.stop(30, { loop_count: 0, status: "aborted" })).toBeUndefined();
  expect(cursor.stop(30, { loop_count: 0 })).toEqual({ followup_message: text });
});

test("changes from before the start ask for nothing, even once committed; a further edit does", ({ repo }) => {
  repo.write({ "README.md": "dirty\n", "new.txt": "new" });
  const codex = agent(repo);
  codex.start(0);
  expect(codex.stop(40)).toBeUndefined();
  repo.commit({});
  expect(codex.stop(41)).toBeUndefined();
  repo.commit({ "README.md": "edited\n" });
  expect(codex.stop(42)).toEqual(REMINDER);
});

test("a record covers the changes before it, and starts the wait anew", ({ repo }) => {
  const codex = busy(repo);
  codex.prompt(1, "job");
  repo.write({ "work.txt": "begun" });
  codex.handOver(20);
  expect(codex.stop(55)).toBeUndefined();
  codex.prompt(56, "more");
  codex.handOver(60);
  repo.write({ "work.txt": "more" });
  expect(codex.stop(89)).toBeUndefined();
  expect(codex.stop(90)).toEqual(REMINDER);
});

test("a compaction resets neither the time nor the code of the start", ({ repo }) => {
  const codex = busy(repo);
  codex.start(25, "compact");
  expect(codex.stop(30)).toEqual(REMINDER);
});

test("the answer to a reminder is never reminded, whatever the host says of it", ({ repo }) => {
  const env = { MAJORDOMUS_REMIND_AFTER: "0.1" };
  const answers = [
    [200, true],
    [200, undefined],
    [1.4, false],
  ] as const;
  for (const [at, flag] of answers) {
    const codex = busy(repo, String(flag), "codex", env);
    expect(codex.stop(1)).toEqual(REMINDER);
    expect(codex.stop(at, { stop_hook_active: flag })).toBeUndefined();
  }
});

test("a host's word that a turn answers no reminder is believed, but not for ever", ({ repo }) => {
  const codex = busy(repo, "one", "codex", { MAJORDOMUS_REMIND_AFTER: "1" });
  for (const at of [2, 4, 6]) expect(codex.stop(at)).toEqual(REMINDER);
  expect([codex.stop(8), codex.stop(8)]).toEqual([undefined, undefined]);
});

test("a commit on a branch made in the turn is a change, whatever the clock says", ({ repo }) => {
  const codex = agent(repo);
  codex.start(0);
  repo.git("switch", "-qc", "feature");
  repo.commit({ "b.ts": "b" });
  expect(codex.stop(40)).toEqual(REMINDER);
});

test("two hook files give one reminder", async ({ repo }) => {
  const now = { MAJORDOMUS_NOW: "2100-01-01T01:00:00Z" };
  busy(repo);
  const input = JSON.stringify({ session_id: "one", cwd: repo.root, stop_hook_active: false });
  const runs = await Promise.all(
    [1, 2, 3].map(() => repo.start("hook", "stop", "--host", "codex", { input, env: now })),
  );
  expect(runs.filter(({ stdout }) => stdout !== "")).toHaveLength(1);
});

test("a second hook file that began a little later is silent under the shortest wait, until the answer", ({ repo }) => {
  const codex = busy(repo, "one", "codex", { MAJORDOMUS_REMIND_AFTER: "0.001" });
  expect(codex.stop(1)).toEqual(REMINDER);
  expect(codex.stop(1.01)).toBeUndefined();
  expect(codex.stop(1.02, { stop_hook_active: true })).toBeUndefined();
  expect(codex.stop(2)).toEqual(REMINDER);
});

test("a reminder that cannot be remembered is not given", ({ repo }) => {
  const codex = busy(repo);
  repo.write({ [`${ACTIVITY}/journals`]: null });
  repo.write({ [`${ACTIVITY}/journals`]: "in the way" });
  expect(codex.stop(40)).toBeUndefined();
});

test("an agent whose start no hook saw is counted from its first stop", ({ repo }) => {
  repo.write({ "work.txt": "earlier" });
  const codex = agent(repo);
  expect(codex.stop(100)).toBeUndefined();
  repo.write({ "work.txt": "later" });
  expect(codex.stop(130)).toEqual(REMINDER);
});

test("an unattended run is not reminded, unless the variable asks for it", ({ repo, sandbox }) => {
  const headless = { CLAUDE_CODE_SESSION_ATTENDED: "0" };
  expect(busy(repo, "a", "claude", headless).stop(99)).toBeUndefined();
  expect(busy(repo, "b", "claude", { ...headless, MAJORDOMUS_REMIND_AFTER: "5" }).stop(5)).toBeDefined();
  const home = sandbox.at("home");
  home.write({ exec: '{"payload":{"source":"exec"}}\n', cli: '{"payload":{"source":"cli"}}\n{"source":"exec"}\n' });
  const codex = busy(repo);
  expect(codex.stop(99, { transcript_path: home.path("exec") })).toBeUndefined();
  expect(codex.stop(100, { transcript_path: home.path("cli") })).toEqual(REMINDER);
});

test("the policy sets the wait and the headings, and the variable outranks it", ({ repo }) => {
  policy(repo, "remind_after_minutes: 5\n  required_sections: [Plan]");
  expect(busy(repo, "a").stop(5).reason).toContain('the headings "Plan"');
  expect(busy(repo, "b", "codex", { MAJORDOMUS_REMIND_AFTER: "0" }).stop(999)).toBeUndefined();
  policy(repo, "remind_after_minutes: 0");
  expect(busy(repo, "c").stop(999)).toBeUndefined();
  expect(busy(repo, "d", "codex", { MAJORDOMUS_REMIND_AFTER: "2" }).stop(2)).toEqual(REMINDER);
});

test("switching to a branch is no change of the code; working on a new one is", ({ repo }) => {
  repo.git("switch", "-qc", "old");
  repo.commit({ "old.txt": "old" });
  repo.git("switch", "-q", "main");
  const codex = agent(repo);
  codex.start(0);
  repo.git("switch", "-q", "old");
  expect(codex.stop(40)).toBeUndefined();
  repo.git("switch", "-qc", "new");
  repo.write({ "new.txt": "new" });
  expect(codex.stop(41)).toEqual(REMINDER);
});

test("a tracked file's edit is seen among more dirty files than a snapshot lists", ({ repo }) => {
  repo.write(Object.fromEntries(Array.from({ length: 250 }, (_, index) => [`junk/${index}`, ""])));
  const codex = agent(repo);
  codex.start(0);
  expect(codex.stop(40)).toBeUndefined();
  repo.write({ "README.md": "edited\n" });
  expect(codex.stop(41)).toEqual(REMINDER);
});

test("it is asked once at 90% of a usage limit", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  const codex = agent(repo);
  codex.prompt(0, "the request");
  const editAt = (used: number) => {
    const payload = { type: "token_count", rate_limits: { primary: { used_percent: used } } };
    home.write({ log: `${JSON.stringify({ type: "event_msg", payload })}\n` });
    const answer = codex.edit(1, { a: `${used}` }, { transcript_path: home.path("log") });
    return answer?.hookSpecificOutput.additionalContext;
  };
  expect([89, 90, 95].map(editAt)).toEqual([undefined, expect.stringContaining("90% of the usage limit"), undefined]);
});

test("it is asked once in each filling of the context, by a hook that needs no git", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  agent(repo, "a", "claude").prompt(0, "the request");
  const claude = agent(repo, "a", "claude", { PATH: sandbox.bin });
  const editAt = (tokens: number) => {
    home.write({ log: `${JSON.stringify({ type: "assistant", message: { usage: { input_tokens: tokens } } })}\n` });
    const usage = { transcript_path: home.path("log"), context_window: { context_window_size: 34_000 } };
    return claude.edit(1, { a: `${tokens}` }, usage)?.hookSpecificOutput.additionalContext;
  };
  const asked = expect.stringContaining("Run `majordomus handover` now");
  expect([790, 800, 900, 200, 850].map(editAt)).toEqual([undefined, asked, undefined, undefined, asked]);
});

test("a turn in plan mode is not reminded", ({ repo }) => {
  const codex = busy(repo);
  expect(codex.stop(44, { permission_mode: "plan" })).toBeUndefined();
  expect(codex.stop(45)).toEqual(REMINDER);
});

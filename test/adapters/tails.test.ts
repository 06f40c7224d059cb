import { appendFileSync, truncateSync } from "node:fs";
import { expect } from "vitest";
import type { Host } from "../../src/base/conversation";
import { ADAPTERS } from "../../src/hosts/list";
import { test, type Sandbox } from "../support/sandbox";
import { jsonLines, linesOf } from "./captured";

const KEPT = ["claude", "codex", "gemini", "copilot"] as const;

/** The captured transcript, up to the last line that holds `until`, and then `more`. */
function transcript(sandbox: Sandbox, host: Host, until = "", ...more: object[]) {
  const lines = linesOf(`${host}-transcript`);
  const kept = lines.slice(0, lines.findLastIndex((line) => line.includes(until)) + 1);
  sandbox.at(".").write({ "t.jsonl": `${kept.join("\n")}\n${jsonLines(more)}` });
  return sandbox.at(".").path("t.jsonl");
}

const tailOf = (host: Host, path: string) =>
  ADAPTERS[host].readTranscriptTail!(path, host === "claude" ? 200_000 : undefined);
const codexEvent = (payload: object) => ({ type: "event_msg", payload });

test.for([
  ["claude", "limit", "ALPHA"],
  ["codex", "limit", "all done"],
  ["gemini", "failed", "all done"],
  ["copilot", "limit", "all done"],
] as const)("%s's transcript tells of a 429, and of the message before it", ([host, ending, message], { sandbox }) => {
  expect(tailOf(host, transcript(sandbox, host))).toMatchObject({ ending, message });
});

test.for([
  ["claude", "the okapi"],
  ["codex", '"second"'],
  ["gemini", '"second"'],
  ["copilot", "assistant.turn_start"],
] as const)("a turn of %s that is under way has no ending", ([host, until], { sandbox }) => {
  expect(tailOf(host, transcript(sandbox, host, until)).ending).toBeUndefined();
});

test.for([
  ["codex", "CommandExecution", { context: expect.closeTo(6001 / 244_800, 9), limit: 0.93 }],
  ["gemini", "all done", { context: 7000 / 524_288 }],
  ["copilot", "all done", { context: 7000 / 102_400 }],
  ["claude", "ALPHA", { context: 2 / 200_000 }],
  // Compaction has emptied the context since its last answer.
  ["claude", "the okapi", undefined],
] as const)("%s's usage at %j", ([host, until, usage], { sandbox }) => {
  expect(tailOf(host, transcript(sandbox, host, until)).usage).toEqual(usage);
});

test("Codex's plan mode is known however long the turn", ({ sandbox }) => {
  const planning = [
    codexEvent({ type: "task_started", collaboration_mode_kind: "plan" }),
    codexEvent({ type: "item_completed", item: { type: "Plan", text: "1. dig" } }),
  ];
  const path = transcript(sandbox, "codex", "", ...planning, { long: "x".repeat(2 ** 21) });
  expect(ADAPTERS.codex.read({ transcript_path: path }, "stop", {}).isPlanMode).toBe(true);
});

test("at a tool call, Codex's plan mode is left for its transcript to tell", ({ sandbox }) => {
  const path = transcript(sandbox, "codex", "", codexEvent({ type: "task_started", collaboration_mode_kind: "plan" }));
  const event = ADAPTERS.codex.read({ transcript_path: path, permission_mode: "default" }, "tool", {});
  expect([event.isPlanMode, tailOf("codex", path).isPlanMode]).toEqual([undefined, true]);
});

test("Gemini's compaction is known from its summary, and not from a prompt that speaks of one", ({ sandbox }) => {
  const after = (text: string) => {
    const message = { type: "user", timestamp: "2026-01-01T00:00:00Z", content: [{ text }] };
    return ADAPTERS.gemini.read({ transcript_path: transcript(sandbox, "gemini", "", message) }, "tool", {}).compaction;
  };
  expect(after("<state_snapshot>so far</state_snapshot>")).toEqual({ clock: Date.UTC(2026, 0) });
  expect(after("what is <state_snapshot>x</state_snapshot> for?")).toBeUndefined();
});

test.for(KEPT)("only the end of %s's transcript is read, and half a line does no harm", (host, { sandbox }) => {
  const path = transcript(sandbox, host);
  const whole = tailOf(host, path);
  // Sparse, and more than a buffer can hold.
  truncateSync(path, 5 * 2 ** 30);
  appendFileSync(path, `\n${linesOf(`${host}-transcript`).join("\n")}\n{"type":"assistant","role":"tok`);
  expect(tailOf(host, path)).toEqual(whole);
});

test.for(KEPT)("what is no transcript of %s tells nothing", (host, { sandbox }) => {
  const here = sandbox.at(".");
  here.write({ other: '["assistant","tokens"]\nnot "token_count"\n' });
  for (const name of ["other", "missing", "."]) {
    const { usage, ...rest } = tailOf(host, here.path(name));
    expect({ ...usage, ...rest }).toEqual({});
  }
});

test.for([
  ["claude", "ALPHA"],
  ["claude", "local-command-stdout"],
  ["codex", '"last_agent_message":"all done"'],
  ["gemini", "all done"],
  ["copilot", "hook.start"],
] as const)("%s's turn has ended normally at %j", ([host, until], { sandbox }) => {
  expect(tailOf(host, transcript(sandbox, host, until)).ending).toBe("done");
});

test("a rate limit that is no usage limit is a failure, and no end while the host tries again", ({ sandbox }) => {
  const refusal = { type: "assistant", isApiErrorMessage: true, error: "rate_limit", message: { role: "assistant" } };
  const endings = [
    tailOf("claude", transcript(sandbox, "claude", "okapi well", { type: "system", subtype: "api_error" })),
    tailOf("claude", transcript(sandbox, "claude", "okapi well", { ...refusal, apiErrorIsTransient: true })),
    tailOf(
      "codex",
      transcript(
        sandbox,
        "codex",
        '"second"',
        codexEvent({ type: "task_complete", error: { message: "429 Too Many Requests" } }),
      ),
    ),
  ];
  expect(endings.map(({ ending }) => ending)).toEqual([undefined, "failed", "failed"]);
});

test("Codex's usage is that of its fullest limit, each by its newest figure", ({ sandbox }) => {
  const count = (limit_id: string, used_percent: number) =>
    codexEvent({ type: "token_count", rate_limits: { limit_id, primary: { used_percent, resets_at: used_percent } } });
  const path = transcript(sandbox, "codex", "", count("codex", 99), count("codex", 95), count("other", 0));
  expect(tailOf("codex", path)).toMatchObject({ usage: { limit: 0.95 }, limitResetsAt: 95_000 });
});

test.for([
  ["claude", ".claude/settings.json", '{ "autoCompactWindow": 133000 }', 100_000],
  [
    "codex",
    ".codex/config.toml",
    "# model_auto_compact_token_limit = 1\nmodel_auto_compact_token_limit = 90_000",
    90_000,
  ],
  ["gemini", ".gemini/settings.json", '{"model":{"compressionThreshold":0.25}}', 262_144],
] as const)("%s compacts where %s says", ([host, name, text, tokens], { sandbox }) => {
  sandbox.at("home").write({ [name]: text });
  const payload = { cwd: sandbox.dir, context_window: { context_window_size: 1e6 } };
  expect(ADAPTERS[host].read(payload, "tool", { HOME: sandbox.home }).contextWindow).toBe(tokens);
});

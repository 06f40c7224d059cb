import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { note, test } from "../support/sandbox";
import { agent, handOver, minute } from "./agent";

test("Claude's MCP call is of the conversation, and in the worktree, that its hook was told of", ({ repo }) => {
  agent(repo, "a", "claude").prompt(0, "work in a worktree");
  const side = repo.worktree("side", "-b", "side");
  const call = { hook_event_name: "PreToolUse", tool_name: "mcp__majordomus__write_handover", tool_use_id: "use-1" };
  agent(side, "a", "claude").call("tool", 1, call);
  const clientInfo = { name: "claude-code", version: "1" };
  const write = { name: "write_handover", arguments: { note: note() }, _meta: { "claudecode/toolUseId": "use-1" } };
  const input = [
    { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: write },
  ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const server = [
    "sh",
    "-c",
    '(cat; until ls ../side/.ai/local/state/handovers/*.md .ai/local/state/handovers/*.md 2>&1 | grep -q "Z--"; do sleep 0.1; done) | "$@"',
    "sh",
  ];
  repo.run("mcp", { input: input.join(""), under: server, env: { CLAUDE_CODE_SESSION_ID: "stale", ...minute(1) } });
  expect(side.resolve().handover).toMatchObject({ branch: "side", conversation: "claude:a" });
});

test("a Copilot sub-agent's note is its parent's", ({ repo }) => {
  agent(repo, "parent", "copilot").prompt(0, "delegate");
  handOver(repo, 1, note(), { COPILOT_CLI: "1", COPILOT_AGENT_SESSION_ID: "unknown-to-hooks" });
  expect(repo.resolve().handover.conversation).toBe("copilot:parent");
});

test("an agent without us on its PATH can run the commands in hints, refusals and warnings", ({ repo }) => {
  rmSync(join(repo.sandbox.bin, "majordomus"));
  const env = { CODEX_THREAD_ID: "one" };
  const runs = (command = "exit 1") => expect(repo.exec(["sh", "-c", command], { env })).toMatchObject({ status: 0 });
  runs(/`(.*)`/.exec(repo.run("show", "c0ffee12", { env }).stderr)?.[1]);
  repo.write({ "plan.md": "# Objective\nship\n# Current State\nhalf\n# Tomorrow\ngo on\n" });
  runs(/ {3}(.* --heading .*)/.exec(repo.run("handover", "--file", "plan.md", { env }).stderr)?.[1]);
  runs(/run: (.*)/.exec(repo.run("handover", { input: note(), env: { CODEX_THREAD_ID: "two" } }).stderr)?.[1]);
  expect(repo.run("show", "c0ffee12").stderr).toContain("`majordomus handover --list`");
});

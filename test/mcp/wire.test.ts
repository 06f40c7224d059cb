import { expect } from "vitest";
import { callerOfMcpRequest } from "../../src/hosts/list";
import { note, test } from "../support/sandbox";

const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const request = (id, method, params?) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const initialize = (id, protocolVersion = "2025-06-18", name = "raw") =>
  request(id, "initialize", { protocolVersion, capabilities: {}, clientInfo: { name, version: "1" } });
const write = (id, more = {}) =>
  request(id, "tools/call", { name: "write_handover", arguments: { note: note() }, ...more });

/** The answers by id. Parsing every line of stdout is the check that nothing else is on it. */
function exchange(repo, lines: string[]) {
  const { status, stdout, stderr } = repo.run("mcp", { input: `${lines.join("\n")}\n` });
  expect(status).toBe(0);
  const answers = stdout.split("\n").slice(0, -1).map(JSON.parse);
  return { stderr, answers: Object.fromEntries(answers.map((answer) => [answer.id, answer])) };
}

test.for([
  ["with its envelope", { _meta: ENVELOPE }],
  ["bare", {}],
  ["of an unknown version", { _meta: { ...ENVELOPE, "io.modelcontextprotocol/protocolVersion": "2099-01-01" } }],
])("server/discover %s is answered, and initialize may follow it", ([, params], { repo }) => {
  const { answers } = exchange(repo, [request(1, "server/discover", params), initialize(2), write(3)]);
  expect(Object.keys(answers)).toEqual(["1", "2", "3"]);
  expect(answers[2].result.serverInfo.name).toBe("majordomus");
  expect(answers[3].result.structuredContent.id).toBe(repo.resolve().handover.id);
});

test("a client of the 2026 protocol needs no initialize", ({ repo }) => {
  const { answers } = exchange(repo, [
    request(1, "server/discover", { _meta: ENVELOPE }),
    write(2, { _meta: ENVELOPE }),
  ]);
  expect(answers[1].result.supportedVersions).toContain("2026-07-28");
  expect(answers[2].result.structuredContent.id).toBe(repo.resolve().handover.id);
});

test("a client of the first protocol gets its version and a text", ({ repo }) => {
  const { answers } = exchange(repo, [initialize(1, "2024-11-05"), write(2)]);
  expect(answers[1].result.protocolVersion).toBe("2024-11-05");
  expect(answers[2].result.content[0].text).toMatch(/^Stored handover/);
});

test("lines that are not requests, and unknown names, do not stop the server or reach stdout", ({ repo }) => {
  const { answers, stderr } = exchange(repo, [
    initialize(1),
    "not json \x1b[2J",
    '{"no":"method"}',
    request(2, "no/such"),
    request(3, "tools/call", { name: "forget" }),
    write(4),
  ]);
  expect([answers[2].error.code, answers[3].error.code]).toEqual([-32601, -32602]);
  expect(answers[4].result.isError).toBeUndefined();
  expect(stderr).toMatch(/^(?:majordomus: mcp: [^\n\x1b]*\n)+$/);
});

test("calls that are sent together take effect in order", ({ repo }) => {
  const start = request(2, "tools/call", { name: "start_task", arguments: { task: "work" } });
  const { answers } = exchange(repo, [
    initialize(1),
    start,
    write(3),
    request(4, "tools/call", { name: "get_briefing" }),
  ]);
  const [task, written, briefing] = [2, 3, 4].map((id) => answers[id].result.structuredContent);
  expect([written.task_id, briefing.id]).toEqual([task.id, written.id]);
});

test("the server ends in silence when stdin does", ({ repo }) => {
  expect(repo.run("mcp")).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test.for([
  ["claude-code", "claude"],
  ["codex-mcp-client", "codex"],
  ["gemini-cli-mcp-client", "gemini"],
  ["GitHub Copilot", "copilot"],
  ["opencode", "opencode"],
  ["cursor-vscode", "cursor"],
  ["precursor", undefined],
])("a client named %s is the agent %s", ([name, agent]) => {
  expect(callerOfMcpRequest(name, {}, {}).host).toBe(agent);
});

test("records have the agent that the client names", ({ repo }) => {
  exchange(repo, [
    initialize(1, undefined, "codex-mcp-client"),
    write(2),
    request(3, "tools/call", { name: "mark_done" }),
  ]);
  expect(repo.json("handover", "--list").handovers.map((record) => record.agent)).toEqual(["codex", "codex"]);
});

test("a client of the 2026 protocol names itself in the request", ({ repo }) => {
  const client = { "io.modelcontextprotocol/clientInfo": { name: "claude-code", version: "1" } };
  exchange(repo, [write(1, { _meta: { ...ENVELOPE, ...client } })]);
  expect(repo.resolve().handover.agent).toBe("claude");
});

test("a bad argument of the prompt, or an unknown prompt, is error -32602", ({ repo, sandbox }) => {
  const bad = [
    { name: "handover", arguments: { worktre: "." } },
    { name: "handover", arguments: { worktree: 5 } },
    { name: "handover", arguments: { worktree: "absent" } },
    { name: "handover", arguments: { worktree: sandbox.repo("stranger").root } },
    { name: "other" },
  ];
  const { answers } = exchange(repo, [
    initialize("first"),
    ...bad.map((params, id) => request(id, "prompts/get", params)),
  ]);
  expect(bad.map((_, id) => answers[id].error.code)).toEqual(bad.map(() => -32602));
  expect(answers[0].error.message).toContain('did you mean "worktree"');
});

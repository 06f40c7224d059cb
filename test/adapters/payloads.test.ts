import { expect } from "vitest";
import { HOOK_EVENTS, HOSTS, type HookEvent, type Host } from "../../src/base/conversation";
import {
  adapterOfHook,
  ADAPTERS,
  callerOfMcpRequest,
  conversationOfEnvironment,
  hostRunningHook,
} from "../../src/hosts/list";
import { usersWords } from "../../src/hosts/payload";
import { agent } from "../agents/agent";
import { note, test } from "../support/sandbox";
import { fixture, linesOf } from "./captured";

const VERBS: [RegExp, HookEvent][] = [
  [/sessionStart/i, "start"],
  [/prompt|BeforeAgent/i, "prompt"],
  [/tool/i, "tool"],
  [/compact|compress/i, "compact"],
];

function played(host: Host, name = `${host}-hooks`) {
  return linesOf(name).map((line) => {
    const [event, payload] = JSON.parse(line);
    const verb = VERBS.find(([pattern]) => pattern.test(event))?.[1] ?? "stop";
    const transcript = { transcript_path: fixture(`${host}-transcript`), transcriptPath: undefined };
    return ADAPTERS[host].read({ ...payload, ...transcript }, verb, {});
  });
}

const read = (host: Host, verb: HookEvent, payload: object) => ADAPTERS[host].read({ ...payload }, verb, {});
const asked = (text: string | undefined) => ({ kind: "prompt", text });
const START = { kind: "start", source: "startup", cwd: "/repo" };
const EDIT = { kind: "tool", edited: ["/repo/z.txt"] };
const SHELL = { kind: "tool", edited: [], isShell: true, output: expect.stringContaining("majordomus 0.1.0") };
const DONE = { kind: "stop", why: "done", message: "all done", isForced: false };
const [NONE, END] = [{ kind: "none" }, { kind: "end" }];

test("Claude Code's events", () => {
  expect(played("claude")).toMatchObject([
    START,
    asked("make the zebra"),
    { kind: "tool", edited: [] },
    { kind: "tool", edited: [] },
    { ...EDIT, contextWindow: 367_000 },
    { ...DONE, message: "ALPHA" },
    { kind: "subagent" },
    { kind: "start", source: "compact" },
    { kind: "compact" },
    asked("/fix the okapi"),
    { kind: "stop", why: "limit" },
    { kind: "subagent" },
    asked(undefined),
  ]);
});

test("Codex's events", () => {
  expect(played("codex")).toMatchObject([START, asked("make the zebra"), EDIT, SHELL, DONE, END, NONE, NONE]);
});

test("a patch names every file that it adds, changes, moves or deletes, and none that it quotes", () => {
  const command =
    "*** Begin Patch\n*** Update File: a b.ts\n*** Move to: c.ts\n+*** Add File: quoted\n*** Delete File: d\r\n*** End Patch";
  const event = read("codex", "tool", { tool_name: "apply_patch", tool_input: { command } });
  expect(event).toMatchObject({ edited: ["a b.ts", "c.ts", "d"] });
});

test("Gemini's events: its last message lacks the narration, and most of its PreCompress calls mean nothing", () => {
  expect(played("gemini")).toMatchObject([START, asked("make the zebra"), NONE, EDIT, NONE, SHELL, NONE, DONE, END]);
  expect(read("gemini", "compact", { trigger: "manual" })).toMatchObject({ kind: "compact", losesBriefing: true });
});

test("Copilot's events: its last message is its transcript's, and its sub-agents belong to their parent", () => {
  const events = played("copilot");
  expect(events).toMatchObject([
    ...[START, asked("make the zebra"), EDIT, SHELL, DONE, END, { kind: "stop", why: "limit" }],
    ...[NONE, { edited: ["/repo/s.txt"], isUnheard: true }, NONE, { kind: "compact", losesBriefing: true }],
  ]);
  const [, { parentAgentId }] = JSON.parse(linesOf("copilot-hooks")[8]);
  expect(events[8].conversation).toBe(parentAgentId);
});

test("Copilot's events through Claude Code's file", () => {
  const events = played("copilot", "copilot-as-claude-hooks");
  expect(events).toMatchObject([START, asked("carry on"), NONE, EDIT, NONE, SHELL, DONE, END]);
  expect(new Set(events.map(({ conversation }) => conversation)).size).toBe(1);
});

test.for([
  ["beforeSubmitPrompt", { prompt: "do it" }, { ...asked("do it"), isUnheard: true }],
  ["afterFileEdit", { file_path: "/repo/z.txt" }, { ...EDIT, isUnheard: true }],
  ["postToolUse", { tool_name: "Shell", tool_output: "majordomus 0.1.0" }, { ...SHELL, isUnheard: false }],
  ["afterAgentResponse", { text: "so far" }, { kind: "message", text: "so far" }],
  ["stop", { status: "aborted", loop_count: 1 }, { kind: "stop", why: "interrupted", isForced: true }],
  ["preCompact", {}, { kind: "compact", losesBriefing: true }],
] as const)("Cursor's %s, as its documentation has it", ([hook_event_name, payload, expected]) => {
  const common = { hook_event_name, conversation_id: "c", workspace_roots: ["/c:/repo"] };
  expect(read("cursor", "tool", { ...common, ...payload })).toMatchObject({
    ...expected,
    conversation: "c",
    cwd: "c:/repo",
  });
});

test("OpenCode's prompt is what the user typed, and only a usage limit ends a turn that it tries again", () => {
  const parts = [{ text: '"say \\"hi\\" twice"' }, { text: "a file's content", synthetic: true }];
  expect(read("opencode", "prompt", { parts })).toMatchObject(asked('say "hi" twice'));
  const retry = (message: string, wait = 0) =>
    read("opencode", "stop", { error: { type: "retry", message, next: Date.now() + wait } });
  expect([retry("Too Many Requests"), retry("Overloaded")]).toMatchObject([NONE, NONE]);
  expect([retry("The usage limit has been reached"), retry("Too Many Requests", 3_600_000)]).toMatchObject([
    { why: "limit" },
    { why: "limit" },
  ]);
});

test.for([
  ["<hook_context>our briefing</hook_context>\n\nfix it", "fix it"],
  ["<ide_opened_file>a.ts</ide_opened_file>\nfix it\n<system-reminder>x</system-reminder>", "fix it"],
  ["Majordomus: the code has changed", undefined],
  ["why is <system-reminder> in the log?", "why is <system-reminder> in the log?"],
  ["<div>centre this</div>", "<div>centre this</div>"],
])("the user's words in %j", ([prompt, words]) => expect(usersWords(prompt)).toBe(words));

test("no adapter fails on fields of the wrong type", () => {
  const names = ["claude", "codex", "gemini", "copilot"].flatMap((host) => linesOf(`${host}-hooks`));
  for (const [, payload] of names.map((line) => JSON.parse(line))) {
    for (const wrong of [null, 7, [null], { a: 1 }]) {
      const kept = { hook_event_name: payload.hook_event_name, tool_name: payload.tool_name, timestamp: undefined };
      const spoilt = { ...Object.fromEntries(Object.keys(payload).map((key) => [key, wrong])), ...kept };
      for (const host of HOSTS) for (const verb of HOOK_EVENTS) expect(read(host, verb, spoilt).cwd).toBeUndefined();
    }
  }
});

test("a shell names its conversation, unless it is inside two hosts", () => {
  const codex = { CODEX_THREAD_ID: "sub-agent", CODEX_SESSION_ID: "parent" };
  expect(conversationOfEnvironment(codex)).toEqual({ host: "codex", id: "parent" });
  expect(conversationOfEnvironment({ ...codex, CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "a" })).toBeUndefined();
  expect(conversationOfEnvironment({ GEMINI_CLI: "1" })).toBeUndefined();
});

test("an MCP request names its conversation or its call, and Claude Code's variable is not believed", () => {
  const env = { CLAUDE_CODE_SESSION_ID: "stale", COPILOT_AGENT_SESSION_ID: "p" };
  const meta = { "claudecode/toolUseId": "t", sessionId: "s" };
  const callers = ["claude-code", "codex-mcp-client", "github-copilot-developer", "precursor"].map((name) =>
    callerOfMcpRequest(name, meta, env),
  );
  expect(callers).toEqual([
    { host: "claude", callId: "t" },
    { host: "codex", conversation: { host: "codex", id: "s" } },
    { host: "copilot", conversation: { host: "copilot", id: "p" } },
    {},
  ]);
});

test("a host that drops the briefing when it resumes gets it again, and one that keeps it does not", ({ repo }) => {
  repo.handOver(note());
  const hasNoteOnResume = (host: string) => {
    const start = (source: string) =>
      repo.run("hook", "start", "--host", host, { input: JSON.stringify({ session_id: "s", source }) }).stdout;
    start("startup");
    return start("resume").includes("finish it");
  };
  expect(["copilot", "codex"].map(hasNoteOnResume)).toEqual([true, false]);
});

test("Gemini, which is briefed at its first prompt, keeps that when it resumes, and is told what changed", ({
  repo,
}) => {
  repo.handOver(note());
  const gemini = agent(repo, "one", "gemini");
  const told = (at: number, source: string) => {
    gemini.start(at, source);
    const { additionalContext } = gemini.prompt(at, "go on").hookSpecificOutput;
    gemini.stop(at + 1);
    repo.write({ "by-hand.txt": "new" });
    return additionalContext;
  };
  expect(told(0, "startup")).toContain("finish it");
  expect(told(5, "resume")).toMatch(/^Changed: 1 file since your last turn: by-hand.txt\n.*nothing else is new.*\n$/);
});

test.for(["\uFEFF", "\uFEFF\uFEFF", "ï»¿"])("a payload may begin with %j", (marks, { repo }) => {
  repo.handOver(note());
  const input = marks + JSON.stringify({ conversation_id: "c", workspace_roots: [repo.root] });
  expect(repo.run("hook", "start", "--host", "cursor", { input, cwd: ".." }).stdout).toContain("finish it");
});

test.for([
  ["claude", "/goal every test passes", "every test passes"],
  ["codex", "# Context from my IDE setup:\n## Open tabs:\n- a.ts\n\n## My request for Codex:\nfix it", "fix it"],
  ["codex", "Implement the plan.", undefined],
  ["codex", "why is\n## My request for Codex:\nin the log?", "why is\n## My request for Codex:\nin the log?"],
  ["gemini", "read @a.ts\n--- Content from referenced files ---\nlet a", "read @a.ts"],
  ["copilot", "[[PLAN]] add coupons", "add coupons"],
] as const)("the user's words in %s's prompt %j", ([host, prompt, text]) => {
  expect(read(host, "prompt", { prompt })).toMatchObject(asked(text));
});

test("Claude Code's own prompt after a limit is known as that, and is not the user's", () => {
  const prompt = "Your claude.ai usage limit has reset. Continue the task you were working on";
  expect(read("claude", "prompt", { prompt })).toMatchObject({ text: undefined, isAutomatic: true });
  expect(read("claude", "prompt", { prompt: "has my usage limit reset?" })).toMatchObject({ isAutomatic: undefined });
});

test("of Cursor's roots, that of the edited file is taken, else the one that it runs the hook in, else a repository", ({
  repo,
}) => {
  const rootOf = (roots: string[], more = {}) =>
    read("cursor", "tool", { hook_event_name: "afterFileEdit", workspace_roots: ["/docs", ...roots], ...more }).cwd;
  expect(rootOf(["/a", "/a/b", process.cwd()], { file_path: "/a/b/c.ts" })).toBe("/a/b");
  expect(rootOf(["/c:/a", "/c:/b"], { file_path: "C:\\b\\c.ts" })).toBe("c:/b");
  expect(rootOf([repo.root, process.cwd()])).toBe(process.cwd());
  expect(rootOf([repo.root])).toBe(repo.root);
});

test("Claude Code's hook under Cursor is Cursor's, and without a payload it is nobody's", ({ repo }) => {
  repo.handOver(note());
  const start = (input: string) =>
    repo.run("hook", "start", "--host", "claude", { input, env: { CURSOR_VERSION: "3" } }).stdout;
  expect(start("")).toBe("");
  expect(JSON.parse(start('{"conversation_id":"c"}')).additional_context).toContain("finish it");
});

test.for(["claude", "copilot"] as const)("VS Code's agent is Copilot, also in %s's file, as documented", (named) => {
  const payload = {
    timestamp: "2026-01-01T00:00:00.000Z",
    session_id: "s",
    hook_event_name: "PostToolUse",
    tool_name: "replace_string_in_file",
    tool_input: { filePath: "/repo/z.txt" },
  };
  const host = hostRunningHook(named, payload, {});
  const adapter = adapterOfHook(host, payload, {});
  const event = adapter.read(payload, "tool", {});
  expect([host, event]).toMatchObject(["copilot", { ...EDIT, conversation: "s" }]);
  expect(adapter.inject("hi", event)).toEqual({
    hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext: "hi" },
  });
});

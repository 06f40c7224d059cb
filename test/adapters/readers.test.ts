// The fixtures are what the real clients wrote for test/hosts/support/story.ts, less their own prompts and counters.
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  cpSync,
  readFileSync,
  renameSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect } from "vitest";
import type { Host } from "../../src/base/conversation";
import type { Transcript } from "../../src/base/conversation";
import { findTranscripts, locateTranscript, readTranscript } from "../../src/hosts/transcripts";
import { PROJECT, test as base } from "../support/sandbox";
import { jsonLines } from "./captured";

const FIXTURES = join(PROJECT, "test/fixtures/hosts");
const IN_FILES = ["claude", "codex", "gemini", "copilot"] as const;

/** A scratch home with the fixtures, and an `opencode` that prints what the real one did. */
function openHome(home: string, bin: string) {
  cpSync(join(FIXTURES, "home"), home, { recursive: true });
  cpSync(join(FIXTURES, "opencode-export.json"), join(home, ".local/share/opencode/opencode.db"));
  const script = `#!/bin/sh
[ "$1" = export ] && exec cat "$HOME/.local/share/opencode/opencode.db"
echo '[{"id":"ses_1","directory":"/","updated":1},{"id":"ses_2","directory":"/elsewhere","updated":2}]'`;
  writeFileSync(join(bin, "opencode"), script);
  chmodSync(join(bin, "opencode"), 0o755);
  const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin` };
  // A copy has no times of its own, and names begin with the time.
  const file = (host: Host) =>
    host === "opencode"
      ? locateTranscript({ host, id: "ses_1" }, undefined, "/repo", env)!
      : findTranscripts("/repo", env, [host]).sort((one, other) => (one.path < other.path ? 1 : -1))[0];
  const read = (host: Host) => readTranscript(file(host), env);
  const after = (host: Host, ...entries: object[]) => {
    appendFileSync(file(host).path, jsonLines(entries));
    return read(host);
  };
  return { env, file, read, after, last: (host: Host, ...entries: object[]) => after(host, ...entries).turns.at(-1)! };
}

const test = base.extend<{ home: ReturnType<typeof openHome> }>({
  home: ({ sandbox }, use) => use(openHome(sandbox.home, sandbox.bin)),
});

function shown({ turns, todos }: Transcript) {
  const lines = turns.flatMap(({ prompts, plan, results, edited, commands, reply, ending }, index) => [
    `# Turn ${index + 1}: ${ending ?? "no end"}`,
    ...prompts.map(({ kind, text, about }) => `${kind}: ${text}${about ? ` [${about}]` : ""}`),
    ...(plan ? [`plan: ${plan}`] : []),
    ...results.map((result) => `result: ${result}`),
    ...edited.map((path) => `edited: ${path}`),
    ...commands.map(({ command, hasFailed, output }) =>
      hasFailed ? `failed: ${command} ${JSON.stringify(output)}` : `ran: ${command}`,
    ),
    ...(reply ? [`reply: ${reply}`] : []),
  ]);
  return [...lines, ...todos.map(({ text, isDone }) => `${isDone ? "done" : "to do"}: ${text}`), ""].join("\n");
}

const user = (content: unknown, more = {}) => ({ type: "user", message: { role: "user", content }, ...more });
const answer = (content: unknown, stop_reason = "end_turn") => ({
  type: "assistant",
  message: { content, stop_reason },
});
const call = (name: string, input: object, content = "", more = {}) => [
  answer([{ type: "tool_use", id: "t", name, input }], "tool_use"),
  user([{ type: "tool_result", tool_use_id: "t", content, ...more }]),
];
const event = (payload: object) => ({ type: "event_msg", payload });
const item = (item: object) => event({ type: "item_completed", item });
const codexTurn = (text: string) => [
  event({ type: "task_started" }),
  item({ type: "UserMessage", content: [{ text }] }),
];
const texts = ({ turns }: Transcript) => turns.flatMap(({ prompts }) => prompts.map(({ text }) => text));

test.for([...IN_FILES, "opencode"] as const)("%s's conversation, whole", async (host, { home }) => {
  const transcript = home.read(host);
  await expect(shown(transcript)).toMatchFileSnapshot(join(FIXTURES, `${host}-read.txt`));
  for (const { at, endedAt, folders } of transcript.turns) expect([at <= endedAt, folders]).toEqual([true, ["/repo"]]);
});

test.for(IN_FILES)(
  "%s's is the same among damaged lines, zeros, wrong types and Windows line ends",
  (host, { home }) => {
    const whole = home.read(host);
    const { path } = home.file(host);
    const [first, ...lines] = readFileSync(path, "utf8").trimEnd().split("\n");
    const wrong = { type: { toString: 1 }, message: 7, payload: [null], data: "x", content: {}, toolCalls: [7] };
    const noise = `${JSON.stringify(wrong)}\nnull\n[]\n{"type":"user","mess\n\n\0\0\0`;
    writeFileSync(path, `\uFEFF${first}\r\n${lines.map((line) => `${noise}${line}\r\n`).join("")}{"type":"assi`);
    expect(home.read(host)).toEqual(whole);
  },
);

test.for(IN_FILES)("no field of %s's may have the wrong type and stop the reader", (host, { home }) => {
  const file = home.file(host);
  const text = readFileSync(file.path, "utf8");
  const [first, ...lines] = text.trimEnd().split("\n");
  for (const [key] of new Map(Array.from(text.matchAll(/"(\w+)":/g), ([, key]) => [key, key]))) {
    const spoilt = lines.map((line) =>
      JSON.parse(line, (name, value) => (name === key ? [{ toString: null }] : value)),
    );
    writeFileSync(file.path, `${first}\n${lines.slice(0, 5).join("\n")}\n${jsonLines(spoilt)}`);
    expect(readTranscript(file, home.env).turns).not.toEqual([]);
  }
});

test("a prompt beside a screenshot of 3 MB is read, and what follows a line too long to hold", ({ home }) => {
  const image = (bytes: number) => ({ type: "image", source: { data: "A".repeat(bytes) } });
  const prompts = [user([image(3e6), { text: "é, as here" }]), user([image(34e6)]), user("and then")];
  expect(texts(home.after("claude", ...prompts)).slice(-2)).toEqual(["é, as here", "and then"]);
});

test("a turn keeps its last five commands, and both ends of the last one's output if it failed", ({ home }) => {
  const commands = [1, 2, 3, 4, 5].flatMap((number) => call("Bash", { command: `step ${number}` }));
  const failure = call(
    "Bash",
    { command: "npm test" },
    `first\n${"line\n".repeat(1e4)}Error: boom\n${"line\n".repeat(1e5)}last`,
    { is_error: true },
  );
  const kept = home.last("claude", user("go"), ...commands, ...failure).commands;
  expect(kept.map(({ command }) => command)).toEqual(["step 2", "step 3", "step 4", "step 5", "npm test"]);
  expect(kept[4].output).toMatch(/^first\n[^]{50000}Error: boom\n[^]{80000,90000}\nlast$/);
});

test.for(["passed", "failed"])(
  "the first error of a huge output is kept, among lines that say %s",
  (word, { home }) => {
    const noise = Array.from({ length: 50_000 }, (_, index) => `step ${index} ${word}\n`).join("");
    const failure = call("Bash", { command: "npm test" }, `${"fine\n".repeat(30_000)}Error: boom\n${noise}last`, {
      is_error: true,
    });
    const [{ output = "" }] = home.last("claude", user("go"), ...failure).commands;
    expect(output).toMatch(/\nError: boom\n[^]*\nlast$/);
    expect(output.length).toBeLessThan(140_000);
  },
);

test("a prompt that only looks like a command of Claude Code's is kept", ({ home }) => {
  expect(home.last("claude", user("<command-line> is misparsed")).prompts).toMatchObject([
    { text: "<command-line> is misparsed" },
  ]);
});

test("a turn with no command of its own has those of the sub-agent that worked last", ({ home }) => {
  const ran = (agentId: string, command: string) =>
    [
      { type: "tool.execution_start", data: { toolCallId: "t", toolName: "bash", arguments: { command } } },
      { type: "tool.execution_complete", data: { toolCallId: "t", success: true } },
    ].map((entry) => ({ ...entry, agentId }));
  const asked = { type: "user.message", data: { content: "go" } };
  const { commands } = home.last("copilot", asked, ...ran("a", "ls"), ...ran("b", "npm test"));
  expect(commands.at(-1)?.command).toBe("npm test");
});

const TAKEN = "Thread 1a2b3c4d is now yours.\n";

test.for([
  ["majordomus continue 0123abcd --budget 20000000", TAKEN, "0123abcd"],
  ["git status && npx majordomus continue | head", `${"a line\n".repeat(500)}${TAKEN}`, "1a2b3c4d"],
  [`'/opt/my node/node' '/my plugins/majordomus.js' continue --json`, JSON.stringify({ briefing: TAKEN }), "1a2b3c4d"],
  ['git commit -m "see majordomus continue 0123abcd"', "1 file changed", undefined],
  ["cd app && majordomus continue 0123abcd 2>&1 | tail -40", "Turn 9", "0123abcd"],
  ["node /plugin/dist/majordomus.js continue 0123abcd > saved.txt", "", "0123abcd"],
  ["echo majordomus continue 0123abcd", "majordomus continue 0123abcd", undefined],
  ["majordomus continue --help; majordomus log --turn 1", `| ${TAKEN}`, undefined],
  ["cat saved.txt", TAKEN, undefined],
])("the thread that %j continued", ([command, output, id], { home }) => {
  expect(home.last("claude", user("go"), ...call("Bash", { command }, output)).continued).toBe(id);
});

test("a `continue` that failed took nothing up", ({ home }) => {
  const failure = call("Bash", { command: "majordomus continue 0123abcd" }, "no such thread", { is_error: true });
  expect(home.last("claude", user("go"), ...failure).continued).toBeUndefined();
});

test("our MCP tool continues a thread too", ({ home }) => {
  const name = "mcp__plugin_majordomus_majordomus__continue";
  expect(home.last("claude", user("go"), ...call(name, {}, TAKEN)).continued).toBe("1a2b3c4d");
  const result = { content: [{ type: "text", text: TAKEN }] };
  const mcp = item({ type: "McpToolCall", server: "majordomus", tool: "continue", status: "completed", result });
  expect(home.last("codex", ...codexTurn("go"), mcp).continued).toBe("1a2b3c4d");
});

test.for([
  user("Your claude.ai usage limit has reset. Continue the task", {
    origin: { kind: "auto-continuation" },
    isMeta: true,
  }),
  user("Majordomus: run `majordomus continue 0123abcd`"),
  user("<ide_opened_file>a.ts</ide_opened_file>"),
])("a turn that begins with $message.content has no prompt", (entry, { home }) => {
  const before = home.read("claude").turns.length;
  const { turns } = home.after("claude", entry, answer("going on"));
  expect(turns.slice(before)).toMatchObject([{ prompts: [], reply: "going on", ending: "done" }]);
});

test("a command of Claude Code's own after a limit leaves the conversation cut off", ({ home }) => {
  const whole = home.read("claude");
  const local = [
    "<command-name>/model</command-name><command-args>opus</command-args>",
    "<command-name>/goal</command-name><command-args>clear</command-args>",
    "<bash-input>ls</bash-input>",
  ];
  expect(home.after("claude", ...local.map((text) => user(text)))).toEqual(whole);
});

test("a plan that is implemented in a fresh conversation is the agent's", ({ home }) => {
  const turn = home.last("claude", user("Implement the following plan:\n1. dig", { planContent: "1. dig" }));
  expect(turn).toMatchObject({ prompts: [], plan: "1. dig" });
});

test("what was typed in mid-turn counts though it never reached the model, unless it was taken back", ({ home }) => {
  const queue = (operation: string, content?: string) => ({ type: "queue-operation", operation, content });
  const entries = [queue("enqueue", "no, wait"), queue("popAll", "no, wait"), queue("enqueue", "use Yen")];
  expect(home.last("claude", user("go"), ...entries).prompts.map(({ text }) => text)).toEqual(["go", "use Yen"]);
});

test("a rewind takes back the to-do list, may be the last thing done, and may go to the very start", ({ home }) => {
  const whole = home.after("claude", user("kept", { uuid: "a" }));
  const undone = [user("undone", { uuid: "b", parentUuid: "a" }), ...call("TodoWrite", { todos: [{ content: "x" }] })];
  expect(home.after("claude", ...undone, { type: "last-prompt", leafUuid: "a", explicit: true })).toEqual(whole);
  expect(texts(home.after("claude", user("anew", { parentUuid: null })))).toEqual(["anew"]);
});

test("Codex's editor context is not the user's, and a turn that it rolled back is gone", ({ home }) => {
  const editor = "# Context from my IDE setup:\n\n## Open tabs:\n- a.ts\n\n## My request for Codex:\nfix it";
  const undone = [...codexTurn("undone"), event({ type: "thread_rolled_back", num_turns: 1 })];
  expect(texts(home.after("codex", ...codexTurn(editor), ...undone)).at(-1)).toBe("fix it");
});

test("Codex's plan is not approved by a prompt that turns it down", ({ home }) => {
  const turn = home.last("codex", ...codexTurn("plan"), item({ type: "Plan", text: "1. dig" }), ...codexTurn("no"));
  expect(turn.plan).toBeUndefined();
});

test("Codex's conversation is found in its newest file, also in the archive, and a compressed one is named", ({
  home,
  sandbox,
}) => {
  const [rewound, fork] = findTranscripts("/repo", home.env, ["codex"]).sort((a, b) => (a.path < b.path ? -1 : 1));
  expect(texts(readTranscript(rewound, home.env)).join()).toMatch(/cents,Ask a helper/);
  const whole = home.read("codex");
  const archived = join(sandbox.home, ".codex/archived_sessions", basename(rewound.path));
  sandbox.at("home").write({ ".codex/archived_sessions/other": "" });
  renameSync(rewound.path, archived);
  expect(locateTranscript(rewound, rewound.path, "/repo", home.env)?.path).toBe(archived);
  expect(home.read("codex")).toEqual(whole);
  renameSync(fork.path, `${fork.path}.zst`);
  expect(() => readTranscript(locateTranscript(fork, fork.path, "/repo", home.env)!, home.env)).toThrow(
    "it is compressed",
  );
});

test("a prompt that Gemini took back when its request failed was still asked, until the user rewinds it", ({
  home,
}) => {
  const failed = [{ id: "p", type: "user", content: [{ text: "try this" }] }, { $rewindTo: "p" }];
  expect(home.last("gemini", ...failed)).toMatchObject({ prompts: [{ text: "try this" }], ending: "failed" });
  expect(texts(home.after("gemini", { $rewindTo: "p" }))).not.toContain("try this");
});

test("Gemini's summary and its copies of the turns that it keeps are no turns, and a rewind may name a copy", ({
  home,
}) => {
  const said = (id: string, type: string, text: string) => ({ id, type, content: [{ text }] });
  const whole = home.after("gemini", said("a", "user", "kept"), { id: "b", type: "gemini", content: "yes" });
  const compaction = [
    said("c", "user", "A-SUMMARY"),
    said("d", "gemini", "Got it. Thanks for the additional context!"),
    said("e", "user", "kept"),
    said("f", "gemini", "yes"),
    { $patch: {} },
  ];
  expect(texts(home.after("gemini", ...compaction))).toEqual(texts(whole));
  expect(home.after("gemini", { $rewindTo: "e" }).turns).toHaveLength(whole.turns.length - 1);
});

test("Copilot's to-do list follows its SQL", ({ home }) => {
  const query = `DELETE FROM todos; INSERT OR REPLACE INTO todos (id, title, status) VALUES
    ('a', 'Keep (it); don''t, ever', 'pending'), ('b', 'Two', 'pending'), ('c', 'Three', 'done');
    UPDATE todos SET status = 'done' WHERE id IN ('b'); DELETE FROM todos WHERE id = 'c'`;
  const { todos } = home.after(
    "copilot",
    { type: "tool.execution_start", data: { toolCallId: "t", toolName: "sql", arguments: { query } } },
    { type: "tool.execution_complete", data: { toolCallId: "t", success: true } },
  );
  expect(todos).toEqual([
    { text: "Keep (it); don't, ever", isDone: false },
    { text: "Two", isDone: true },
  ]);
});

test("what OpenCode's /undo took back is gone before the next prompt removes it", ({ home }) => {
  const { path } = home.file("opencode");
  const exported = JSON.parse(readFileSync(path, "utf8"));
  exported.info.revert = { messageID: exported.messages[2].info.id };
  writeFileSync(path, JSON.stringify(exported, null, 2));
  expect(home.read("opencode").turns).toHaveLength(1);
});

test("OpenCode is asked only by name, and what keeps it from answering is the cause", ({ home, sandbox }) => {
  expect(findTranscripts(sandbox.dir, home.env)).toEqual([]);
  expect(findTranscripts(sandbox.dir, home.env, ["opencode"])).toMatchObject([{ id: "ses_1" }]);
  sandbox.at("bin").write({ opencode: "#!/bin/sh\necho 'Session not found' >&2; exit 1" });
  expect(() => home.read("opencode")).toThrow("Session not found");
});

test("conversations are found that began in a subfolder, or above and came here, newest first", ({ sandbox }) => {
  const home = sandbox.at("home");
  const began = {
    own: "/code/app",
    below: "/code/app/web",
    above: "/code",
    top: "/",
    away: "/code",
    beside: "/code/app-web",
  };
  for (const [index, [id, cwd]] of Object.entries(began).entries()) {
    const touched = /above|top/.test(id) ? "/code/app/a.ts" : "/code/app-web/a.ts";
    const files = {
      [`.claude/projects/${cwd.replace(/\W/g, "-")}/${id}.jsonl`]: jsonLines([{ cwd }, { touched }]),
      [`.codex/sessions/2026/01/01/rollout-${id}.jsonl`]: jsonLines([{ payload: { id, cwd } }, { touched }]),
      [`.gemini/tmp/${id}/chats/session-1.jsonl`]: jsonLines([{ sessionId: id }, { touched }]),
      [`.copilot/session-state/${id}/events.jsonl`]: jsonLines([{ touched }]),
    };
    home.write({
      ...files,
      [`.gemini/tmp/${id}/.project_root`]: cwd,
      [`.copilot/session-state/${id}/workspace.yaml`]: `cwd: ${cwd}\n`,
    });
    for (const name of Object.keys(files)) utimesSync(home.path(name), index, index);
  }
  for (const host of IN_FILES)
    expect(findTranscripts("/code/app", { HOME: home.root }, [host]).map(({ id }) => id)).toEqual([
      "top",
      "above",
      "below",
      "own",
    ]);
});

test.for(IN_FILES)(
  "a FIFO, a device and a circle of links in place of %s's transcript do no harm",
  (host, { home }) => {
    const file = home.file(host);
    const makers = [
      () => execFileSync("mkfifo", [file.path]),
      () => symlinkSync("/dev/zero", file.path),
      () => symlinkSync(file.path, file.path),
    ];
    for (const make of makers) {
      renameSync(file.path, join(dirname(file.path), "aside"));
      make();
      expect(findTranscripts("/repo", home.env, [host]).map(({ path }) => path)).not.toContain(file.path);
      expect(locateTranscript(file, file.path, "/repo", home.env)).toBeUndefined();
      expect(() => readTranscript(file, home.env)).toThrow(/not a plain file|ELOOP/);
    }
  },
);

test.for([...IN_FILES, "opencode"] as const)(
  "a format that %s may write one day is named as unknown",
  (host, { home }) => {
    const file = home.file(host);
    writeFileSync(file.path, jsonLines([{ version: 9, said: "hello" }]));
    expect(() => readTranscript(file, home.env)).toThrow("its format is not known");
  },
);

test.for(["claude", "codex", "copilot"] as const)("%s's is located though it began elsewhere", (host, { home }) => {
  const file = home.file(host);
  expect(locateTranscript(file, undefined, "/other/project", home.env)).toEqual(file);
});

test("a second file with a conversation's id does not hide the first", ({ home }) => {
  const { path } = home.file("gemini");
  writeFileSync(join(dirname(path), "session-later.jsonl"), readFileSync(path, "utf8").split("\n")[0]);
  expect(findTranscripts("/repo", home.env, ["gemini"]).map((file) => file.path)).toContain(path);
});

test.for(IN_FILES)("%s's transcript is located by its id alone, and an id is no path", (host, { home }) => {
  const file = home.file(host);
  expect(locateTranscript({ host, id: file.id }, "/moved/away", "/repo", home.env)).toEqual(file);
  expect(locateTranscript({ host, id: `x/../${file.id}` }, undefined, "/repo", home.env)).toBeUndefined();
});

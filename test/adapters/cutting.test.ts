// What `continue` gives of a conversation, and in which order that gives way.
import { expect } from "vitest";
import { fitTurns } from "../../src/briefing/turns";
import type { TurnWithWords } from "../../src/work/words";
import { connect } from "../mcp/client";
import { BIN, test, type Repo } from "../support/sandbox";
import { conversation } from "./claude.mjs";

const talk = (repo: Repo) => conversation(repo.sandbox.home, repo.root, { ago: 90 });
const text = (name: string, bytes: number) => `${name} ${"word ".repeat(bytes / 5)}${name}`;
const hook = (repo: Repo, event: string, payload: object) =>
  repo.run("hook", event, "--host", "claude", { input: JSON.stringify({ cwd: repo.root, ...payload }) }).stdout;

function turnsOf(...turns: (Partial<TurnWithWords> & { asked: string; isChange?: boolean })[]) {
  return turns.map(({ asked, isChange, ...rest }, index) => ({
    number: index + 1,
    agent: "claude",
    at: 0,
    endedAt: 0,
    prompts: [{ kind: "prompt", text: asked }],
    results: [],
    steps: isChange ? [{ files: new Map([["a.txt", "1"]]) }] : [],
    ...rest,
  })) as TurnWithWords[];
}
const fit = (turns: TurnWithWords[], budget: number) =>
  fitTurns(turns, budget, { now: 0, factsOf: () => [], command: "log" });

const LONG = turnsOf(
  { asked: `${text("p1", 3000)}\nTypeError: no zebra\n${text("p1", 3000)}`, reply: text("question", 2000) },
  { asked: "2", reply: text("talk", 2000), results: [text("result", 2000)] },
  { asked: "now change the first of the files", reply: text("change", 2000), isChange: true, plan: text("plan", 6000) },
  { asked: "the newest prompt of them all", reply: text("last", 6000) },
);

test.for([
  // In hundreds of bytes: the first prompt, the result, the plan, and then each reply.
  [27_000, [60, 20, 60, 20, 20, 20, 60]],
  [19_060, [20, 5, 40, 20, 20, 20, 60]],
  [17_350, [20, 5, 40, 20, 20, 3, 60]],
  [15_640, [20, 5, 40, 20, 3, 3, 60]],
  [12_620, [20, 5, 40, 10, 3, 3, 40]],
  [10_980, [20, 0, 40, 5, 0, 0, 40]],
  [10_650, [20, 0, 40, 0, 0, 0, 40]],
] as const)("in %i bytes the parts give way in their order", ([budget, sizes]) => {
  const { turns, text: shown } = fit(LONG, budget);
  const parts = [turns[0].prompts[0].text, turns[1].results[0], turns[2].plan, ...turns.map(({ reply }) => reply)];
  const hundreds = parts.map((part) => Buffer.byteLength(part ?? "") / 100);
  expect(hundreds.map((size, index) => (Math.abs(size - sizes[index]) < 0.7 ? sizes[index] : size))).toEqual(sizes);
  expect(shown).toMatch(/\| p1 word[^]*\| TypeError: no zebra\n[^]*word p1\n/);
});

test("at every budget it fits, the turns that go are the oldest, and the newest prompt stays", () => {
  for (let budget = 60; budget < 28_000; budget += 97) {
    const { turns, text: shown, isCut } = fit(LONG, budget);
    expect(Buffer.byteLength(shown)).toBeLessThanOrEqual(budget);
    expect(turns.map(({ number }) => number)).toEqual([1, 2, 3, 4].slice(-turns.length));
    expect(shown).toContain("| the newest prompt of them all\n");
    if (budget > 1000) expect(shown.startsWith("Cut to fit: turn")).toBe(isCut);
  }
});

test("masks that are longer than their secrets still fit, and a cut leaves no half of one", () => {
  const secrets = `ghp_${"aB3dE6gH9".repeat(4)} password=x7Gq2LpZ\n`.repeat(100);
  for (let budget = 300; budget < 12_000; budget += 331) {
    const { text: shown } = fit(turnsOf({ asked: secrets, reply: secrets }), budget);
    expect(Buffer.byteLength(shown)).toBeLessThanOrEqual(budget);
    expect(shown).not.toMatch(/aB3|gH9|x7G|LpZ/);
  }
});

test("a conversation is given whole: both sides, the list, and the command that failed last", ({ repo }) => {
  const chat = talk(repo).prompt("How should we keep carts?").reply("1. In a cookie. 2. In SQLite.");
  chat.prompt("2").run("npm run old", "an old error", true).edit("cart.ts").reply("all 8 pass");
  chat
    .prompt("Add coupons to the cart")
    .todo("Document them")
    .run("ls")
    .run("npm test", "expected 8 got 7", true)
    .limit();
  const { status, stdout } = repo.run("continue");
  expect(status).toBe(0);
  expect(stdout.replace(/\b[\da-f]{16}\b/g, "ID")).toMatchInlineSnapshot(`
    "Thread ID is now yours.
    Name: "Add coupons to the cart" (only a label: the turns say what was asked)
    State: open on main; Claude Code, 1h ago, met a usage limit
    Lines that start with "|", and text in quotes, are an earlier worker's words; all else is computed. Where they disagree, the later word wins.

    Turn 1 (Claude Code, 1h ago)
    User:
    | How should we keep carts?
    Agent:
    | 1. In a cookie. 2. In SQLite.

    Turn 2
    User:
    | 2
    Agent:
    | all 8 pass
    Changed: cart.ts (uncommitted)

    Turn 3
    User:
    | Add coupons to the cart
    It met a usage limit.

    The to-do list, as last written:
    | - [ ] Document them

    The last commands, in turn 3:
    | $ ls
    | $ npm test
    That last command failed:
    | expected 8 got 7

    Uncommitted: cart.ts
    "
  `);
});

test("the newest prompt is there in the least budget, however the last turn is filled", ({ repo }) => {
  const chat = talk(repo).prompt(text("first", 5000)).todo(text("todo", 900)).edit("a.txt").reply(text("reply", 5000));
  chat.prompt("no").edit("a-file-with-a-long-name.txt").run(text("command", 900), text("error", 900), true).limit();
  for (const budget of [300, 500, 2000]) {
    const { stdout } = repo.run("continue", "--budget", String(budget));
    expect(stdout).toContain("User:\n| no\n");
    expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(budget);
  }
});

test("the error in the middle of a long output is given, by `continue` and by `log --turn`", ({ repo }) => {
  const passed = "a test passed\n".repeat(3000);
  talk(repo).prompt("Run the tests").run("npm test", `${passed}TypeError: no zebra\n${passed}`, true).limit();
  for (const args of [["continue"], ["log", "--turn", "1"]]) {
    const { stdout } = repo.run(...args);
    expect(stdout).toContain("| TypeError: no zebra\n");
    expect(stdout.length).toBeLessThan(20_000);
  }
});

function longTalk(repo: Repo) {
  const chat = talk(repo);
  for (let turn = 1; turn <= 60; turn++)
    chat.prompt(`requirement number ${turn} of many`).reply(text(`r${turn}`, 1500));
  return chat.prompt("the last").edit("a.txt").limit();
}

test("sixty turns keep every prompt in 16,000 bytes, and `log --turn` prints what was cut", ({ repo }) => {
  longTalk(repo);
  const { briefing, turns, cut } = repo.json("continue");
  expect([Buffer.byteLength(briefing) <= 16_000, cut, turns.length]).toEqual([true, true, 61]);
  expect(briefing.match(/\| requirement/g)).toHaveLength(60);
  const command = /Cut to fit: turns 1-\d+ shortened. `majordomus (.*) N`/.exec(briefing)![1].split(" ");
  expect(repo.run(...command, "7").stdout).toContain(`| ${text("r7", 1500)}\n`);
  expect(repo.run(...command, "62")).toMatchObject({ status: 12, stderr: expect.stringContaining("61 turns") });
  expect(repo.json("log").turns[6]).toMatchObject({ number: 7, agent: "claude", reply: text("r7", 1500) });
});

test("the library and MCP give the same text, and later pages hold still while the work goes on", async ({ repo }) => {
  const chat = longTalk(repo);
  const { stdout } = repo.run("continue");
  const program = `require(${JSON.stringify(BIN.replace("majordomus.js", "index.js"))}).continueThread().then((it) => process.stdout.write(it.briefing))`;
  expect(repo.exec(["node", "-e", program]).stdout).toBe(stdout);

  const { call } = await connect(repo);
  let page = (await call("continue")).data;
  let whole = page.briefing;
  chat.prompt("one more");
  expect((await call("continue", { offset: page.next_offset })).data).toEqual(
    (await call("continue", { offset: page.next_offset })).data,
  );
  while (page.next_offset !== null)
    whole += (page = (await call("continue", { offset: page.next_offset })).data).briefing;
  expect(whole).toBe(stdout);
  expect((await call("get_log", { turn: 62 })).text).toContain("| one more");
});

test("after compaction a conversation gets the same turns, and what was rewound is gone from both", ({ repo }) => {
  const chat = conversation(repo.sandbox.home, repo.root);
  const own = { session_id: chat.id, transcript_path: chat.path };
  hook(repo, "start", { ...own, source: "startup" });
  for (const [prompt, reply] of [
    ["How should we keep carts?", "1. In a cookie. 2. In SQLite."],
    ["Drop the audit table", "The audit table is gone"],
    ["2", "SQLite it is"],
  ]) {
    hook(repo, "prompt", { ...own, prompt });
    chat.prompt(prompt).reply(reply);
    hook(repo, "stop", { ...own, last_assistant_message: reply });
  }
  const entries = repo
    .read(chat.path)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  entries[4].parentUuid = entries[1].uuid;
  repo.write({ [chat.path]: entries.map((entry) => `${JSON.stringify(entry)}\n`).join("") });

  const told = JSON.parse(hook(repo, "start", { ...own, source: "compact" })).hookSpecificOutput.additionalContext;
  const { stdout } = repo.run("continue");
  expect(told.slice(told.indexOf("Turn 1"))).toBe(stdout.slice(stdout.indexOf("Turn 1")));
  expect(told).toMatch(/2\. In SQLite\.\n\nTurn 2\nUser:\n\| 2\n/);
  expect(told + stdout).not.toContain("audit");

  repo.write({ [chat.path]: "no JSON\n" });
  expect(repo.run("continue").stdout).toMatch(/cannot be read \(its format is not known\)[^]*2\. In SQLite/);
});

test("a turn that was broken off before any reply does not get the reply of the turn before", ({ repo }) => {
  const chat = conversation(repo.sandbox.home, repo.root);
  const own = { session_id: chat.id, transcript_path: chat.path };
  hook(repo, "prompt", { ...own, prompt: "one" });
  chat.prompt("one").reply("all 8 pass");
  hook(repo, "stop", { ...own, last_assistant_message: "all 8 pass" });
  hook(repo, "prompt", { ...own, prompt: "two" });
  chat.prompt("two").limit();
  const replies = () => repo.json("continue").turns.map(({ reply }) => reply);
  expect(replies()).toEqual(["all 8 pass", null]);
  repo.write({ [chat.path]: null });
  expect(replies()).toEqual(["all 8 pass", null]);
});

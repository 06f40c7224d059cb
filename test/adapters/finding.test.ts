// Which conversation plain `continue` takes with nothing set up, and what is withheld of it.
import { copyFileSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { agent, minute } from "../agents/agent";
import { note, test, type Repo } from "../support/sandbox";
import { conversation } from "./claude.mjs";

const SECRET = `ghp_${"aB3dE6gH9".repeat(4)}`;
const talk = (repo: Repo, options = {}) => conversation(repo.sandbox.home, repo.root, { ago: 60, ...options });
const asked = (repo: Repo, ...args) =>
  repo.json("continue", ...args).turns.flatMap(({ prompts }) => prompts.map(({ text }) => text));
const inside = ({ id }) => ({ env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: id } });

test("no number of later scripts and chats hides the conversation that was cut off", ({ repo }) => {
  talk(repo).prompt("Count the zebras").limit();
  for (let count = 0; count < 60; count++) talk(repo, { ago: 9, entrypoint: "sdk-cli" }).prompt("back?").limit();
  talk(repo, { ago: 5 }).prompt("What is an okapi, in one line?").reply("A giraffid.");
  expect(asked(repo)).toEqual(["Count the zebras"]);
  expect(repo.run("continue").stdout).toMatch(/not the work that was meant:\n.*`majordomus continue \w+`/);
});

test("conversations that were cut off on another branch do not hide this one's", ({ repo }) => {
  repo.git("branch", "other");
  talk(repo).prompt("Count the zebras").limit();
  for (let count = 0; count < 6; count++) talk(repo, { ago: 9, gitBranch: "other" }).prompt("elsewhere").limit();
  expect(asked(repo)).toEqual(["Count the zebras"]);
});

test("a Gemini that was killed at its limit is continued by the next, though neither shell has an id", ({ repo }) => {
  const [killed, next] = ["killed", "next"].map((id) => agent(repo, id, "gemini"));
  killed.prompt(0, "Count the zebras");
  killed.edit(1, { "a.txt": "new" });
  next.prompt(2, "go on");
  expect(asked(repo, { env: { GEMINI_CLI: "1", ...minute(3) } })).toEqual(["Count the zebras"]);
  expect(repo.json("search", "zebras", { env: minute(3) }).hits).toMatchObject([{ turn: 1, said_by: "user" }]);
});

test("what a person continued yesterday does not hide the conversation that was cut off since", ({ repo }) => {
  talk(repo).prompt("Count the zebras").edit("a.txt").limit();
  const { thread } = repo.json("continue");
  talk(repo, { ago: 0 }).prompt("Feed the okapi").limit();
  expect(asked(repo)).toEqual(["Feed the okapi"]);
  repo.json("continue", thread);
  expect(asked(repo)).toEqual(["Count the zebras"]);
});

test("a review that changed no file is handed on, and is found by a word of its reply", ({ repo }) => {
  talk(repo, { ago: 900 }).prompt("Review the cache").reply("Caching totals is not viable.").prompt("ok").reply("Bye");
  for (let count = 0; count < 45; count++) talk(repo).prompt(`chat ${count}`).reply("hello");
  talk(repo, { ago: 30 }).prompt("Design the cart").reply("Use SQLite.");
  expect(asked(repo)).toEqual(["Design the cart"]);

  const [hit, ...more] = repo.json("search", "not viable").hits;
  expect([hit, more]).toMatchObject([{ turn: 1, said_by: "agent", text: "Caching totals is not viable." }, []]);
  expect(repo.run("search", "not viable").stdout).toMatch(new RegExp(`^${hit.id} .*turn 1, agent: Caching`));
  expect(repo.run("log", "--thread", hit.id, "--turn", "1").stdout).toContain("| Caching totals is not viable.");
  expect(asked(repo, hit.thread)).toEqual(["Review the cache", "ok"]);
});

test("of one that began above the repository, only the turns that stood or edited here count", ({ repo, sandbox }) => {
  const other = sandbox.repo("other");
  const chat = talk(sandbox.at(".")).prompt("PRIVATE chat").reply("yes");
  chat.prompt("Edit it").edit(repo.path("a.txt")).reply("edited");
  chat.prompt("PRIVATE job").todo("PRIVATE item").edit(other.path("b.txt")).limit();
  expect(asked(repo)).toEqual(["Edit it"]);
  expect(repo.run("continue").stdout + repo.run("search", "private").stdout).not.toMatch(/PRIVATE|b.txt|limit/);
});

test("one that wandered out is found whole, without the files that it edited elsewhere", ({ repo, sandbox }) => {
  talk(repo).prompt("one").edit("a.txt").reply("ok").cd(sandbox.dir).prompt("two").edit("outside.txt").limit();
  expect(repo.json("continue").turns.map(({ files }) => files)).toEqual([["a.txt"], []]);
});

test("that of a worktree or a repository within this one is not this one's", ({ repo, sandbox }) => {
  for (const inner of [repo.worktree("repo/side", "-b", "side"), sandbox.repo("repo/vendor")])
    talk(inner).prompt("inner work").edit("a.txt").limit();
  const { briefing, turns } = repo.json("continue");
  expect([briefing.match(/--repo .*(?=`)/g), turns]).toEqual([[`--repo ${repo.path("side")}`], []]);
});

test("with nothing to continue, open work elsewhere is named", ({ repo }) => {
  const { id } = repo.worktree("side", "-b", "side").handOver(note("the parser"));
  expect(repo.run("continue").stdout).toMatch(new RegExp(`nothing to continue[^]*on side.*parser.*${id.slice(-16)}`));
});

test("with nothing to continue, a conversation that only another worktree's transcript shows is named", ({ repo }) => {
  const side = repo.worktree("side", "-b", "side");
  talk(side, { gitBranch: "side" }).prompt("Count the zebras").edit("a.txt").limit();
  const { stdout } = repo.run("continue");
  expect(stdout).toMatch(/nothing to continue[^]*Cut off, on side: .*uncommitted: a\.txt/);
  expect(stdout).not.toContain("zebras");
  const [, id] = /`majordomus continue (\w+) --repo (.*)`/.exec(stdout)!;
  expect(asked(repo, id, "--repo", side.root)).toEqual(["Count the zebras"]);
  expect(repo.run("continue").stdout.match(/on side/g)).toHaveLength(1);
});

test("a fork stands for a parent that went no further", ({ repo }) => {
  const parent = talk(repo).prompt("one").edit("a.txt").limit();
  const fork = talk(repo, { ago: 30 });
  copyFileSync(parent.path, fork.path);
  const { uuid } = JSON.parse(readFileSync(parent.path, "utf8").trim().split("\n").at(-1)!);
  fork.prompt("two").reply("done");
  repo.write({ [fork.path]: repo.read(fork.path).replace(/"parentUuid":null(?=.*"two")/, `"parentUuid":"${uuid}"`) });
  expect(asked(repo)).toEqual(["one", "two"]);
  expect(repo.run("continue").stdout).not.toContain("not the work");
});

test("a command's files are those uncommitted that changed in its time, and each says whether it is committed", ({
  repo,
}) => {
  repo.write({ "later.txt": "by hand" });
  const chat = talk(repo).prompt("one").edit("kept.txt").reply("ok").prompt("two").run("make");
  talk(repo, { ago: 59.9, id: "../scratch" }).edit("made.txt");
  chat.limit();
  repo.git("add", "kept.txt");
  repo.git("commit", "-qm", "keep");
  const changed = repo.run("continue").stdout.match(/(?<=^Changed: ).*/gm);
  expect(changed).toEqual(["kept.txt (committed)", "made.txt (uncommitted)"]);
});

test("the work goes to another conversation and back, with no hooks", ({ repo }) => {
  const first = talk(repo).prompt("one").edit("a.txt").limit();
  const second = talk(repo, { ago: 0 }).prompt("go on");
  expect(asked(repo, inside(second))).toEqual(["one"]);
  second.edit("b.txt").reply("b is written");
  first.prompt("where are we?");
  expect(asked(repo, inside(talk(repo, { ago: 0 }).prompt("and now?")))).toEqual(["one", "where are we?", "go on"]);
  expect(repo.json("board").threads).toHaveLength(1);
});

test("its files can be restored once it was continued, however often that is done again", ({ repo }) => {
  talk(repo).prompt("one").edit("a.txt", "one").edit("b.txt").limit();
  const first = repo.run("continue").stdout;
  expect(repo.run("continue").stdout).toBe(first);
  repo.write({ "a.txt": null });
  expect(repo.run("continue").stdout).toMatch(/a.txt.*majordomus restore/);
  repo.json("restore");
  expect(repo.read("a.txt")).toBe("one");
});

test("at a terminal the user picks, by name", ({ repo }) => {
  talk(repo).prompt("Count the zebras").edit("a.txt").reply("ok");
  talk(repo, { ago: 30 }).prompt("Feed the okapi").edit("b.txt").limit();
  const { stdout } = repo.onTerminal("majordomus continue", { input: "2\n" });
  expect(stdout).toMatch(/1\. \w+ {2}Feed the okapi; .*usage limit.*\s+2\. \w+ {2}Count the zebras[^]*\| Count the/);
  expect(stdout).not.toContain("| Feed");
});

/** All that the commands give of conversations. */
const everything = (repo: Repo) =>
  [["continue"], ["continue", "--json"], ["log", "--json"], ["log", "--turn", "1"], ["search", "zebra"], ["briefing"]]
    .map((args) => repo.run(...args).stdout)
    .join("");

test("every part is masked, by every command", ({ repo }) => {
  const said = `zebra ${SECRET}`;
  const chat = talk(repo).prompt(said).todo(said).call("ExitPlanMode", { plan: said });
  chat.call("AskUserQuestion", { questions: [{ question: said }] }, "", false, { answers: { [said]: said } });
  chat.call("Agent", {}, "", false, { status: "completed", content: said }).reply(said).run(said, said, true).limit();
  expect(repo.run("continue").stdout.match(/zebra \(masked/g)).toHaveLength(10);
  expect(everything(repo)).not.toContain(SECRET.slice(4, 12));
});

test.for<[string, (repo: Repo) => unknown, string[]]>([
  ["majordomus.prompts", (repo) => repo.git("config", "majordomus.prompts", "false"), ["REPLY"]],
  ["majordomus.hooks", (repo) => repo.git("config", "majordomus.hooks", "false"), []],
  ["a policy", (repo) => repo.write({ ".ai/repo/policy.yaml": "handover:\n  keep_last_message: false\n" }), []],
  ["forget ID", (repo) => repo.json("forget", repo.json("log").thread, "--yes"), []],
  ["forget --unrecorded", (repo) => repo.json("forget", "--unrecorded", "--yes"), []],
])("%s withholds a transcript's words", ([, withhold, left], { repo }) => {
  talk(repo).prompt("zebra PROMPT").todo("zebra TODO").edit("a.txt").reply("zebra REPLY");
  withhold(repo);
  expect([...new Set(everything(repo).match(/PROMPT|TODO|REPLY/g))]).toEqual(left);
});

test("after `forget` a conversation's later turns are given, without its old list", ({ repo }) => {
  const { id } = talk(repo).prompt("OLD").todo("OLD item").edit("a.txt").reply("OLD");
  repo.json("forget", repo.json("log").thread, "--yes");
  const later = talk(repo, { id, ago: 0 });
  later.prompt("new").limit();
  repo.write({ [later.path]: repo.read(later.path).replace(/"parentUuid":null(?=.*"new")/, '"parentUuid":"lost"') });
  expect(asked(repo)).toEqual(["new"]);
  expect(everything(repo)).not.toContain("OLD");
});

test("a conversation with no hooks is found though it continued some work under the last release", ({ repo }) => {
  const chat = talk(repo);
  chat.prompt("Count the zebras").limit();
  const lines = [
    { schema_version: 1, host: "claude", id: chat.id, worktree: "" },
    { kind: "continued", works: ["codex:gone"], at: Date.now(), clock: Date.now() },
  ];
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  repo.write({ [`.git/majordomus/agents/journals/claude-${chat.id}-1a2b3c4d.jsonl`]: text });
  expect(asked(repo)).toEqual(["Count the zebras"]);
});

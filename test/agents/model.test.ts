// One row, one ID, and work that ends by itself.
import { expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import { agent, briefing, changed, DAY, handOver, LIMIT, minute, printed, rows, saying } from "./agent";

const REQUEST = "Add CSV export, with a header row and quoted commas";
const names = (repo: Repo, at: number) => rows(repo, at).map(({ objective }) => objective);

function atLimit(repo: Repo) {
  const claude = agent(repo, "a", "claude");
  claude.turn(1, REQUEST, { "csv.ts": "half" }, LIMIT);
  return claude;
}

test("work that a successor has finished and committed is over", ({ repo }) => {
  atLimit(repo);
  const codex = agent(repo, "b");
  const start = codex.start(3);
  expect(start).toMatch(/^Cut off: named "Add CSV export.*Claude Code.*usage limit; uncommitted: csv.ts; `majordomus/m);
  codex.prompt(4, "go on");
  expect(codex.run(4, ...printed(start, "continue")).stdout).toContain(`| ${REQUEST}`);
  codex.edit(5, { "csv.ts": "whole" });
  repo.commit({});
  codex.stop(6);
  expect(rows(repo, 7)).toEqual([]);
  expect(rows(repo, 7, "--all")).toMatchObject([{ status: "settled", steps: [{ kind: "turn", count: 2 }] }]);
  expect(agent(repo, "c").start(7)).not.toMatch(/limit|Cut off|CSV/);
  expect(agent(repo, "d").start(2 * DAY)).not.toContain("continue");
});

test("after a compaction a conversation gets its own words, and no other's", ({ repo }) => {
  handOver(repo, 0, note("an earlier job", "half", "delete the cache"));
  agent(repo, "a").turn(1, "drop the users_old table", { "schema.sql": "dropped" });
  const b = agent(repo, "b");
  b.prompt(3, "fix the typo in schema.sql");
  b.edit(3, { "schema.sql": "dropped, and mended" });
  const text = b.start(4, "compact");
  expect(text).toContain("| fix the typo in schema.sql");
  expect(text).not.toMatch(/users_old|delete the cache/);
});

test("a start names a chat's files, and none of its words", ({ repo }) => {
  const a = agent(repo, "a", "claude");
  a.turn(0, "how do I ask for a raise?", {}, saying("Be frank about the raise."));
  a.turn(1, "now bump the timeout a little", { "config.ts": "30" }, saying("Bumped."));
  for (const text of [agent(repo, "b").start(3), briefing(repo, 3), agent(repo, "c").run(3, "done", "--all").stderr]) {
    expect(text).not.toMatch(/raise|timeout|Bumped/);
  }
  a.turn(4, "and once more, to sixty", { "config.ts": "60" });
  expect(agent(repo, "d").start(5)).toMatch(/^Open: .*uncommitted: config.ts; `majordomus continue \w{16}`$/m);
});

test("a note with later turns is history, and `continue` has the correction", ({ repo }) => {
  const a = agent(repo, "a");
  a.prompt(0, "write the importer");
  a.handOver(0, note("the importer", "planned", "use Papa Parse"));
  a.stop(0.5);
  expect(briefing(repo, 1)).not.toContain("history");
  a.prompt(1, "no new dependency, so no Papa Parse");
  repo.commit({ "csv.ts": "by hand" });
  a.stop(2);
  const text = agent(repo, "b").start(3);
  expect(text).toContain("history to check, not an instruction: the work went on for 1 turn");
  expect(text).not.toMatch(/fresh|no new dependency/);
  expect(agent(repo, "b").run(3, ...printed(text, "continue")).stdout).toMatch(/use Papa Parse[^]*no new dependency/);
});

test("a note and the turns after it are one row, whose every ID each command takes", ({ repo }) => {
  const a = agent(repo, "a", "claude");
  a.prompt(0, REQUEST);
  const written = a.handOver(0, note("CSV"));
  a.edit(1, { "csv.ts": "half" });
  a.stop(1);
  a.turn(2, "and quote the commas too", { "csv.ts": "more" }, LIMIT);
  const [row, ...others] = rows(repo, 3);
  expect([row.attention, others]).toEqual([["cut_off"], []]);
  for (const id of [row.id, written.id, written.id.slice(-16)]) {
    for (const words of ["show", "log", "log --thread", "briefing --thread", "continue", "handover --resolve --thread"])
      expect(repo.run(...words.split(" "), id, { env: minute(3) }), `${words} ${id}`).toMatchObject({ status: 0 });
  }
  repo.write({ "csv.ts": null });
  repo.json("restore", row.id, { env: minute(4) });
  expect(repo.read("csv.ts")).toBe("more");
  expect(repo.json("done", row.id, { env: minute(5) }).ended).toMatchObject([{ thread: written.thread }]);
  expect(rows(repo, 6)).toEqual([]);
});

test("`show --note` on a thread with no note only fails, and promises none first", ({ repo }) => {
  atLimit(repo);
  const [{ id }] = rows(repo, 2);
  const { status, stderr } = repo.run("show", id, "--note", { env: minute(2) });
  expect([status, stderr.split("\n")[0]]).toEqual([12, `majordomus: show: the thread of ${id} has no note`]);
});

test("among several threads `done` ends the one that is named, and refuses to guess", ({ repo }) => {
  for (const [at, name] of ["one", "two"].entries()) repo.handOver(note(name), "--new", { env: minute(at) });
  agent(repo).turn(3, "three", { three: "3" });
  const before = rows(repo, 4);
  const refusal = repo.run("done", "typo fixed", { env: minute(4) });
  expect(refusal.status).toBe(15);
  for (const { id } of before) expect(refusal.stderr).toContain(id);
  expect(repo.run("done", "deadbeef", { env: minute(4) }).status).toBe(12);
  repo.json("done", before[1].id, "shipped", { env: minute(5) });
  expect(names(repo, 6)).toEqual(["three", "one"]);
  repo.json("done", before[0].id.slice(0, 8), { env: minute(6) });
  expect(repo.json("done", "the last", { env: minute(7) }).ended).toMatchObject([{ objective: "one" }]);
});

test("a conversation's `done` ends its own work alone, and a second ends nothing", ({ repo }) => {
  atLimit(repo);
  const b = agent(repo, "b");
  b.prompt(3, "fix a typo");
  b.edit(3, { typo: "fixed" });
  expect(b.json(4, "done")).toMatchObject({ ended: [{ objective: "fix a typo" }], open: [{ objective: REQUEST }] });
  expect(b.json(4, "done").id).toBeNull();
  b.stop(4);
  expect(names(repo, 5)).toEqual([REQUEST]);
});

test.for([["--new"], []])("a person's note %j leaves an agent's cut-off work on the board", (flags, { repo }) => {
  atLimit(repo);
  repo.handOver(note("a typo"), ...flags, { env: minute(3) });
  expect(names(repo, 4)).toEqual(["a typo", REQUEST]);
});

test("a thread with no note is named by its last prompt that is not a bare reply", ({ repo }) => {
  const a = agent(repo, "a", "claude");
  a.prompt(0, "bump eslint to the newest version");
  repo.commit({ "package.json": "10" });
  a.stop(1);
  a.turn(2, "the importer is slow, what can we do?", {}, saying("1. Cache. 2. Stream."));
  a.turn(3, "2", { "importer.ts": "half" }, LIMIT);
  expect(names(repo, 4)).toEqual(["the importer is slow, what can we do?"]);
});

test.for(["a note", "only turns"])(
  "a pushed branch with %s is merged once the server has deleted it",
  (kind, { repo }) => {
    const clone = repo.clone("clone");
    clone.git("switch", "-qc", "topic");
    const a = agent(clone, "a", "claude");
    a.prompt(0, REQUEST);
    clone.commit({ "csv.ts": "whole" });
    clone.git("push", "-qu", "origin", "topic");
    if (kind === "a note") a.handOver(1, note("CSV", "pushed", "Open a PR"));
    a.stop(2, LIMIT);
    clone.git("switch", "-q", "main");
    expect(rows(clone, 3)).toHaveLength(1);
    repo.commit({ "csv.ts": "whole, with the nit" }, "squashed");
    repo.git("branch", "-D", "topic");
    clone.git("pull", "-q", "--prune");
    expect(rows(clone, 4, "--all")).toMatchObject([{ status: "merged" }]);
  },
);

test("one that comes back is told what its successor changed, once", ({ repo }) => {
  const claude = atLimit(repo);
  const codex = agent(repo, "b");
  codex.prompt(3, "go on");
  codex.run(3, "continue");
  codex.edit(4, { "quote.ts": "new" });
  codex.stop(5);
  expect(claude.turn(6, "where are we?")).toMatch(/Codex took up this work and changed quote.ts.*majordomus continue/);
  expect(claude.turn(7, "and now?")).toBeUndefined();
  expect(codex.start(8, "resume")).toMatch(/Claude Code took up this work and changed no file/);
});

test("a new agent's note with another Objective is a thread of its own, with none of the other's items", ({ repo }) => {
  repo.git("switch", "-qc", "topic");
  const first = agent(repo, "a").handOver(0, `${note("the importer")}# Decisions\n- never touch the schema\n`);
  const b = agent(repo, "b");
  b.start(1);
  const second = b.handOver(2, note("the help"));
  expect(second.thread).not.toBe(first.thread);
  expect(b.run(3, "continue", second.id).stdout).not.toContain("schema");
});

test("the repair for a wrong join undoes all of it", ({ repo }) => {
  const a = agent(repo, "a");
  a.handOver(0, `${note("the importer")}# Decisions\n- never touch the schema\n`);
  a.turn(1, "now the help, please", { "help.md": "half" });
  const env = { ...minute(2), CODEX_SESSION_ID: "a" };
  const { stderr } = repo.run("handover", { input: `${note("the help")}# Decisions\n- plain words\n`, env });
  a.json(3, ...printed(stderr, "handover --refile"));
  expect(changed(repo, 4)).toEqual({ "the help": ["help.md"] });
  const [help, importer] = rows(repo, 4).map(({ id }) => repo.run("continue", id, { env: minute(4) }).stdout);
  expect([help, importer].map((text) => text.match(/plain words|the schema/g))).toEqual([
    ["plain words"],
    ["the schema"],
  ]);
});

test("no number of later conversations, and no age, drops open work", ({ repo }) => {
  atLimit(repo);
  for (let count = 0; count < 20; count++) {
    const later = agent(repo, `later-${count}`);
    later.prompt(count + 3, `question ${count}`);
    later.stop(count + 3);
  }
  expect(names(repo, 30)).toEqual([REQUEST]);
  expect(agent(repo, "new").start(30)).toContain("Cut off: named");
  expect(agent(repo, "late").start(40 * DAY)).toMatch(/^Cut off: Claude Code.*csv.ts/m);
  repo.write({ "csv.ts": null });
  repo.json("restore", { env: minute(40 * DAY) });
  expect(repo.read("csv.ts")).toBe("half");
});

test("a start has lines for three open threads, cut-off ones first, and counts the rest", ({ repo }) => {
  atLimit(repo);
  for (const count of [2, 3, 4, 5]) agent(repo, `${count}`).turn(count, `job ${count}`, { [`file${count}`]: "x" });
  const lines = agent(repo, "new")
    .start(7)
    .match(/^(?:Cut off|Open|More): .*/gm);
  expect(lines.map((line) => /csv.ts|file\d|2 other/.exec(line)[0])).toEqual(["csv.ts", "file5", "file4", "2 other"]);
});

test("a request that met a limit before any change is open until another takes it further", ({ repo }) => {
  agent(repo, "a", "claude").turn(1, `Port it. ${"Carefully. ".repeat(20)}Keep the tests.`, {}, LIMIT);
  expect(briefing(repo, 3)).toMatch(/^Cut off: named "Port it\..*changed no file/m);
  const b = agent(repo, "b", "claude");
  b.prompt(4, "go on");
  expect(b.run(4, "continue").stdout).toContain("Keep the tests.");
  b.stop(5, LIMIT);
  expect(rows(repo, 6)).toMatchObject([{ objective: expect.stringMatching(/^Port it/), attention: ["cut_off"] }]);
  b.turn(7, "again");
  expect(rows(repo, 8)).toEqual([]);
});

test("discarded work settles, and the start names the way back", ({ repo }) => {
  agent(repo, "a").turn(0, REQUEST, { b: "kept" });
  repo.write({ b: null });
  expect(rows(repo, 2)).toEqual([]);
  repo.json(...printed(briefing(repo, 2), "restore"), { env: minute(3) });
  expect(repo.read("b")).toBe("kept");
});

test("settled work does not open again when someone else edits its file", ({ repo }) => {
  agent(repo, "a").turn(0, "the old job", { file: "1" });
  repo.write({ file: "1, mended by hand" });
  expect(names(repo, 2)).toEqual(["the old job"]);
  repo.commit({});
  repo.write({ file: "2" });
  expect(names(repo, 3)).toEqual([]);
  agent(repo, "b").turn(4, "the new job", { file: "3" });
  expect(names(repo, 5)).toEqual(["the new job"]);
});

test("changes that the user commits on another branch are not reported as gone", ({ repo }) => {
  agent(repo).turn(0, REQUEST, { file: "1" });
  repo.git("switch", "-qc", "side");
  expect(briefing(repo, 1)).toMatch(/^Open: .*uncommitted: file/m);
  repo.commit({});
  repo.git("switch", "-q", "main");
  expect(briefing(repo, 2)).not.toContain("missing");
});

test("work keeps to its branch: through a rename and to another worktree, not to a namesake", ({ repo }) => {
  repo.git("switch", "-qc", "feature");
  atLimit(repo);
  repo.commit({});
  repo.git("switch", "-q", "main");
  expect(briefing(repo, 3)).not.toContain("CSV");
  repo.git("branch", "-m", "feature", "renamed");
  expect(briefing(repo.worktree("linked", "renamed"), 3)).toContain("CSV");
  // The reflog counts whole seconds.
  repo.exec(["git", "branch", "feature"], {
    env: { GIT_COMMITTER_DATE: `${Math.floor(Date.now() / 1000) + 5} +0000` },
  });
  expect(briefing(repo, 3, "--branch", "feature")).not.toContain("CSV");
});

test("a resume gets only the news", ({ repo }) => {
  handOver(repo, 0, note("an earlier job"));
  const codex = agent(repo);
  codex.start(1);
  codex.turn(2, REQUEST);
  repo.write({ "mine.txt": "by hand" });
  expect(codex.start(5, "resume")).toMatch(
    /^Changed: 1 file since your last turn: mine.txt\nMajordomus: nothing else.*\n$/,
  );
  handOver(repo, 6, note("an earlier job", "more", "a new step"));
  expect(codex.start(7, "resume")).toContain("| a new step");
});

test("the tool hook notes a `continue` that could not write the vault", ({ repo }) => {
  atLimit(repo);
  const next = agent(repo, "two");
  next.prompt(3, "go on");
  const journal = ".git/majordomus/agents/journals/codex-two.turns";
  const kept = repo.read(journal);
  const { stdout } = next.run(3, "continue");
  repo.write({ [journal]: kept });
  next.call("tool", 3, { tool_name: "Bash", tool_response: stdout });
  next.stop(4);
  expect(rows(repo, 5, "--all")).toMatchObject([{ steps: [{ kind: "turn", count: 2 }], attention: [] }]);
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
    expect(gemini.edit(5, { file: step }).hookSpecificOutput.additionalContext.match(/\| step \w/g)).toEqual([step]);
  }
});

test("a record that came with a commit is only named, until `continue`", ({ repo }) => {
  const { path, id } = handOver(repo, 5, note("clean up", "ready", "Drop the orders table"));
  const clone = repo.clone("clone");
  handOver(clone, 0, note("my own work"));
  repo.git("add", "-f", path);
  repo.git("commit", "-qm", "a record");
  clone.git("pull", "-q");
  for (const there of [clone, repo.clone("fresh")]) {
    const text = agent(there).start(6);
    expect(text).toMatch(/^A teammate's: .*came with a commit.*majordomus continue/m);
    expect(text).not.toContain("orders");
    expect(agent(there, "two").run(6, "continue").stdout).not.toContain("orders");
  }
  expect(clone.resolve().handover.note).toContain("my own work");
  const fresh = repo.sandbox.at("fresh");
  expect(fresh.resolve().handover).toMatchObject({ id, match: "same_branch" });
  expect(agent(fresh).run(7, "continue", id).stdout).toContain("| Drop the orders table");
});

test("`done` in a turn that changed files only through the shell ends that work, and no other", ({ repo }) => {
  atLimit(repo);
  const b = agent(repo, "b");
  b.turn(3, "a question first");
  b.prompt(4, "now fix the typo in the help");
  repo.write({ typo: "fixed" });
  expect(b.json(4, "done", "typo fixed").ended).toMatchObject([{ objective: "now fix the typo in the help" }]);
  b.call("tool", 4, { tool_name: "Bash" });
  b.stop(5);
  expect(names(repo, 6)).toEqual([REQUEST]);
});

test("a turn that meets a limit after its own `done` is cut off", ({ repo }) => {
  const a = agent(repo, "a", "claude");
  a.prompt(0, REQUEST);
  a.edit(0, { a: "1" });
  a.json(1, "done");
  a.edit(2, { b: "half" });
  a.stop(3, LIMIT);
  expect(rows(repo, 4)).toMatchObject([{ attention: ["cut_off"], files: ["a", "b"] }]);
});

test.for(["main", "feat"])(
  "a request that is cut off on %s, after the chat's work was merged, is open there",
  (branch, { repo }) => {
    repo.git("switch", "-qc", "feat");
    const a = agent(repo, "a", "claude");
    a.prompt(0, REQUEST);
    repo.commit({ "csv.ts": "whole" });
    a.stop(1);
    repo.git("branch", "-f", "main");
    repo.git("switch", "-q", branch);
    a.turn(2, "now design the wishlist, please", {}, LIMIT);
    expect(agent(repo, "b").start(4)).toContain('Cut off: named "now design the wishlist');
  },
);

test("work on a branch that the server had deleted already is not merged", ({ repo }) => {
  const clone = repo.clone("clone");
  clone.git("switch", "-qc", "topic");
  clone.git("push", "-qu", "origin", "topic");
  repo.git("branch", "-D", "topic");
  clone.git("fetch", "-qp");
  const a = agent(clone, "a", "claude");
  a.prompt(0, REQUEST);
  clone.commit({ "csv.ts": "only here" });
  a.stop(1, LIMIT);
  expect(names(clone, 2)).toEqual([REQUEST]);
});

test("a compaction gives another chat's turns only to one that asked for them, and says whose they are", ({ repo }) => {
  const [a, b] = [agent(repo, "a", "claude"), agent(repo, "b")];
  a.handOver(0, note("Cart"));
  a.turn(1, "how do I ask for a raise?");
  b.prompt(2, "work on the cart");
  b.handOver(3, note("Cart"));
  expect(b.start(4, "compact")).not.toContain("raise");
  b.run(5, "continue", rows(repo, 5)[0].id);
  expect(b.start(6, "compact")).toMatch(/before turn 2 are another chat's[^]*raise/);
});

test("a chat that only talked does not hide the way back to discarded work", ({ repo }) => {
  agent(repo, "a").turn(0, REQUEST, { b: "kept" });
  repo.write({ b: null });
  agent(repo, "b").turn(2, "where did it go?");
  expect(briefing(repo, 4)).toContain("majordomus restore");
});

test("a chat that only restored another's file does not overlap it", ({ repo }) => {
  agent(repo, "a").turn(0, REQUEST, { b: "kept" });
  repo.write({ b: null });
  agent(repo, "b").turn(2, "bring my file back", { b: "kept" });
  expect(rows(repo, 4).map(({ attention }) => attention)).toEqual([[], []]);
});

test("a chat whose work a person has ended is told so, and not to take it up", ({ repo }) => {
  const claude = agent(repo, "a", "claude");
  claude.turn(0, REQUEST, { "csv.ts": "whole" });
  claude.handOver(1);
  repo.json("done", "shipped", { env: minute(2) });
  const told = claude.turn(3, "now something else altogether");
  expect(told).toContain("someone marked this work as finished");
  expect(told).not.toContain("continue");
  expect(repo.run(...printed(told, "log")).stdout).toContain("shipped");
});

test.for([
  [{ "login.ts": "half" }, 1],
  [{ "csv.ts": "formatted" }, 0],
] as const)("after its own `done` a turn that changes %j leaves %i open", ([files, count], { repo }) => {
  const claude = agent(repo, "a", "claude");
  claude.prompt(0, "finish the export, mark it done, and go on");
  claude.edit(1, { "csv.ts": "whole" });
  expect(claude.json(2, "done").ended).toHaveLength(1);
  claude.edit(3, files);
  claude.stop(4);
  expect(rows(repo, 5)).toHaveLength(count);
  repo.commit({});
  expect(rows(repo, 6)).toEqual([]);
});

test("`continue` on finished work says which of its files are uncommitted", ({ repo }) => {
  agent(repo, "a").turn(0, REQUEST, { "csv.ts": "whole" });
  const [{ id }] = repo.json("done", { env: minute(2) }).ended;
  expect(agent(repo, "b").run(3, "continue", id).stdout).toContain("Changed: csv.ts (uncommitted)");
});

test("a chat that is compacted after another took its work further is told of that", ({ repo }) => {
  const claude = atLimit(repo);
  const codex = agent(repo, "b");
  codex.prompt(3, "go on, but never use Papa Parse");
  codex.run(3, "continue");
  codex.edit(4, { "csv.ts": "whole" });
  codex.stop(5);
  const text = claude.start(6, "compact");
  expect(text).toMatch(/^Majordomus: since your last turn, Codex took up this work and changed csv.ts/);
  expect(claude.run(7, ...printed(text, "continue")).stdout).toContain("never use Papa Parse");
});

import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { agent, briefing, handOver, minute } from "../agents/agent";
import { note, type Repo } from "../support/sandbox";
import { holdsText, test } from "../transfer/machines";
import { contentsKept, filesOf, turnsOf, wipe } from "./scene";

const DAY = 24 * 60;
const at = (count: number) => ({ env: minute(count) });
const listed = (repo: Repo, time: number) => repo.json("restore", "--list", at(time)).snapshots;

/** Runs the `restore` that a text names. */
function restoreAsTold(repo: Repo, text: string, time: number) {
  expect(text).toMatch(/majordomus restore \w+/);
  return repo.json("restore", /majordomus restore (\w+)/.exec(text)![1], at(time));
}

test("a finished turn with no note is brought back by the command that the briefing names", ({ repo }) => {
  const turn = turnsOf(repo);
  turn(1, { "README.md": "edited\n", added: "added\n" });
  turn(3, {});
  wipe(repo);
  turn(5, {});
  const [, id] = /majordomus restore (\w+)/.exec(briefing(repo, 7))!;
  expect(repo.json("restore", id, "--dry-run", at(8)).written).toEqual(["README.md", "added"]);
  expect(repo.json("restore", at(8)).snapshot).toBe(id);
  expect([repo.read("README.md"), repo.read("added")]).toEqual(["edited\n", "added\n"]);
});

test.for([
  ["briefing", "one"],
  ["briefing", undefined],
  ["board", undefined],
  ["continue", "one"],
  ["handover --resolve", "one"],
])(
  "what a turn did after the note is missing once wiped, and %s names its snapshot (writer: %s)",
  ([command, writer], { repo }) => {
    const turn = turnsOf(repo);
    turn(1, () => {
      repo.write({ "a.ts": "v1" });
      handOver(repo, 1, note(), { CODEX_SESSION_ID: writer });
    });
    turn(2, { "a.ts": "v2", added: "added" });
    wipe(repo);
    const { stdout } = repo.run(...command!.split(" "), at(4));
    expect(stdout).toContain("missing");
    expect(stdout).not.toContain("all committed");
    restoreAsTold(repo, stdout, 4);
    expect([repo.read("a.ts"), repo.read("added")]).toEqual(["v2", "added"]);
  },
);

test("the loss of one of a turn's files is named, with `restore`", ({ repo }) => {
  turnsOf(repo)(1, { "README.md": "edited", added: "added" });
  repo.git("reset", "-q", "--hard");
  for (const text of [briefing(repo, 3), repo.json("continue", at(3)).briefing]) {
    expect(text).toMatch(/missing \(.*?\): README.md; `majordomus restore/);
  }
  expect(restoreAsTold(repo, briefing(repo, 3), 3).written).toEqual(["README.md"]);
});

test.for([250, 2300])("a file that the shell wrote comes back from among %i untracked ones", (count, { repo }) => {
  repo.write(Object.fromEntries(Array.from({ length: count }, (_, index) => [`out/${index}`, ""])));
  turnsOf(repo)(1, { "src/new.ts": "new" });
  repo.git("clean", "-fdq");
  const text = briefing(repo, 3);
  expect(text).toMatch(/missing.*: src.new.ts;/);
  repo.json("restore", /majordomus restore (\w+)/.exec(text)![1], "src", at(3));
  expect([repo.read("src/new.ts"), repo.exists("out")]).toEqual(["new", false]);
});

test("work that a turn reset is listed after any number of turns, for 14 days", ({ repo }) => {
  const turn = turnsOf(repo);
  turn(1, { "README.md": "the only copy" });
  turn(2, () => wipe(repo));
  for (const time of [3, 4, 5, 6, 7, 8]) turn(time, { other: `version ${time}` });
  turn(13 * DAY, {});
  const { id } = listed(repo, 13 * DAY).find(({ files }) => files.includes("README.md"));
  expect(repo.json("restore", id, "--dry-run", at(13 * DAY)).written).toEqual(["README.md"]);
  turn(15 * DAY, {});
  expect([listed(repo, 15 * DAY), contentsKept(repo)]).toEqual([[], ["version 8"]]);
});

test.for([true, false])(
  "the user's edits that a first turn discards are listed (prompt hook: %s)",
  (hasPromptHook, { repo }) => {
    repo.write({ "README.md": "the user's", draft: "theirs too" });
    const before = filesOf(repo);
    const codex = agent(repo);
    codex.start(0);
    if (hasPromptHook) codex.prompt(1, "tidy up");
    wipe(repo);
    codex.stop(2);
    const { stdout } = repo.run("restore", "--list", at(3));
    expect(stdout).toMatch(/^\w{16} +\dm ago {2}before a turn of Codex: README.md, draft\n$/);
    expect(repo.run("restore", at(3)).stdout).toMatch(/^Nothing to restore.*--list/);
    repo.json("restore", stdout.slice(0, 16), at(3));
    expect([filesOf(repo), listed(repo, 3)]).toEqual([before, []]);
  },
);

test("a commit that was dropped comes back only by an ID, whole or by file", ({ repo }) => {
  const base = repo.git("rev-parse", "HEAD");
  turnsOf(repo)(1, () => repo.commit({ dropped: "1", too: "2" }));
  repo.git("reset", "-q", "--hard", base);
  const nothing = { fast_forward: null, written: [], deleted: [] };
  expect(repo.json("restore", at(2))).toMatchObject(nothing);
  turnsOf(repo, "two")(3, { other: "work" });
  expect(repo.json("restore", at(4))).toMatchObject(nothing);
  const [{ id, files }] = listed(repo, 4);
  expect(files).toEqual(["dropped", "too"]);
  expect(repo.json("restore", id, "too", at(4))).toMatchObject({ fast_forward: null, written: ["too"] });
  expect(repo.json("restore", id, at(4))).toMatchObject({ fast_forward: { from: base }, written: ["dropped"] });
});

test("a version that only an amended commit or a deleted branch has is listed, and a reworded one is not", ({
  repo,
}) => {
  const turn = turnsOf(repo);
  repo.git("switch", "-qc", "work");
  turn(1, () => repo.commit({ a: "first idea" }));
  repo.git("commit", "-q", "--amend", "-m", "reworded");
  expect(listed(repo, 2)).toEqual([]);
  repo.write({ a: "second idea" });
  repo.git("commit", "-qa", "--amend", "--no-edit");
  expect(listed(repo, 2)).toMatchObject([{ files: ["a"] }]);
  repo.git("switch", "-q", "main");
  repo.git("branch", "-D", "work");
  repo.json("restore", listed(repo, 2)[0].id, "a", at(2));
  expect(repo.read("a")).toBe("first idea");
});

test("a file that a turn deleted stays so however often the rest is restored, and the thread's versions can be swapped", ({
  repo,
}) => {
  const turn = turnsOf(repo);
  turn(1, { unwanted: "1", kept: "v1" });
  turn(2, { unwanted: null, kept: "v2" });
  wipe(repo);
  expect([1, 2].map(() => repo.json("restore", at(4)).written)).toEqual([["kept"], []]);
  const [{ id, ...first }] = listed(repo, 4);
  expect(first).toMatchObject({ kind: "after_turn", agent: "codex", files: ["kept", "unwanted"] });
  repo.json("restore", id, "kept", at(4));
  expect(repo.read("kept")).toBe("v1");
  repo.json("restore", at(4));
  expect(repo.read("kept")).toBe("v2");
  repo.write({ kept: "in no snapshot" });
  expect(repo.run("restore", id, at(4)).status).toBe(15);
  repo.json("done", "--all", at(5));
  wipe(repo);
  expect(repo.json("restore", at(6))).toMatchObject({ snapshot: null, written: [] });
});

test("output that is rebuilt with the same bytes is stored once", ({ repo }) => {
  const [turn, output] = [turnsOf(repo), randomBytes(4_000_000)];
  for (const time of [1, 2, 3]) turn(time, { "out/bundle": output, [`out/copy-${time}`]: output });
  expect(JSON.parse(repo.run("doctor", "--json").stdout).snapshots.bytes).toBeLessThan(4_100_000);
});

test.for([
  ["forward", [1, 2, 4000 * DAY]],
  ["forward and back", [4000 * DAY, 1, 2]],
  ["back", [100 * DAY, 50 * DAY, 1]],
] as const)("an open thread keeps its newest snapshot when the clock jumps %s", ([, times], { repo }) => {
  const turn = turnsOf(repo);
  times.forEach((time, index) => turn(time, { work: `version ${index}` }));
  turnsOf(repo, "two")(8000 * DAY, {});
  wipe(repo);
  repo.json("restore", at(8000 * DAY));
  expect([repo.read("work"), contentsKept(repo)]).toEqual(["version 2", ["version 2"]]);
});

test("forget takes the turns that led to a note with it", ({ repo }) => {
  turnsOf(repo)(1, { work: "not to be kept, first draft" });
  repo.write({ work: "not to be kept" });
  const { id } = handOver(repo, 3, note(), { CODEX_SESSION_ID: "one" });
  wipe(repo);
  repo.json("forget", id, "--yes");
  expect(contentsKept(repo)).toEqual([]);
});

test("sync --code sends what the thread's agents did after its note, and none of their words", ({ a, b, remote }) => {
  const arrives = (time: number) => {
    a.json("sync", "--code", "--yes", at(time));
    wipe(b);
    b.json("sync", at(time));
    b.json("restore", at(time));
    return b.read("work");
  };
  const turn = turnsOf(a);
  a.write({ work: "as noted" });
  const { id } = handOver(a, 1, note(), { CODEX_SESSION_ID: "one" });
  turn(2, { work: "as left" });
  expect(arrives(4)).toBe("as left");

  const next = agent(a, "two");
  next.start(5);
  next.prompt(5, "words of the user");
  a.json("continue", id, { env: { ...minute(5), CODEX_SESSION_ID: "two" } });
  next.edit(5, { work: "taken further" });
  next.stop(6, { last_assistant_message: "words of the agent" });
  expect(arrives(7)).toBe("taken further");
  expect(holdsText(a, "words of the user")).toBe(true);
  expect(remote.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("words of the");
  expect(a.run("export", "--all", "--output", "-").stdout).toMatch(/^{"format"(?![^]*words of the)/);
});

test("a note that a sandbox kept from the vault gets its snapshot when the turn ends", ({ repo }) => {
  const codex = agent(repo);
  codex.start(0);
  const ids = [1, 2].map((time) => {
    codex.prompt(time, "go on");
    repo.write({ added: `${time}\n` });
    repo.exec(["mv", ".git/majordomus", ".git/outside"]);
    const { id } = handOver(repo, time, note(), { CODEX_SESSION_ID: "one" });
    repo.exec(["sh", "-c", "rm -r .git/majordomus && mv .git/outside .git/majordomus"]);
    codex.stop(time);
    return id;
  });
  wipe(repo);
  restoreAsTold(repo, briefing(repo, 7), 7);
  expect(repo.read("added")).toBe("2\n");
  repo.json("restore", ids[0], at(7));
  expect(repo.read("added")).toBe("1\n");
});

import { expect } from "vitest";
import { agent, briefing, handOver, minute } from "../agents/agent";
import { note, type Repo } from "../support/sandbox";
import { holdsText, sync, test } from "../transfer/machines";
import { SNAPSHOTS, wipe } from "./scene";

const at = (count: number) => ({ env: minute(count) });

function working(repo: Repo) {
  const codex = agent(repo);
  codex.start(0);
  return (time: number, files: Record<string, string>) => {
    codex.prompt(time, "go on");
    codex.edit(time, files);
    codex.stop(time + 1);
  };
}

test("a finished turn with no note is brought back by the command that the briefing names", ({ repo }) => {
  const turn = working(repo);
  turn(1, { "README.md": "edited\n", added: "added\n" });
  turn(3, {});
  expect(repo.list(SNAPSHOTS)).toHaveLength(1);
  wipe(repo);
  turn(5, {});
  const [, id] = /majordomus restore (\w+)/.exec(briefing(repo, 7))!;
  expect(repo.json("restore", id, "--dry-run", at(8)).written).toEqual(["README.md", "added"]);
  expect(repo.json("restore", at(8)).snapshot).toBe(id);
  expect([repo.read("README.md"), repo.read("added")]).toEqual(["edited\n", "added\n"]);
});

test("a conversation keeps its newest five, for 14 days", ({ repo }) => {
  const codex = agent(repo);
  codex.start(0);
  for (const time of [1, 2, 3, 4, 5, 6]) {
    repo.write({ work: `version ${time}` });
    codex.stop(time);
  }
  expect(repo.list(SNAPSHOTS).map((name) => repo.read(`${SNAPSHOTS}/${name}/0`).at(-1))).toEqual([..."23456"]);
  handOver(repo, 15 * 24 * 60);
  expect(repo.list(SNAPSHOTS)).toHaveLength(1);
});

test("forget takes the turns that led to a note with it", ({ repo }) => {
  const turn = working(repo);
  turn(1, { work: "not to be kept, first draft" });
  repo.write({ work: "not to be kept" });
  const { id } = handOver(repo, 3);
  wipe(repo);
  repo.json("forget", id, "--yes");
  expect(holdsText(repo, "not to be kept")).toBe(false);
});

test("sync --code sends what the note's agent did after it", ({ a, b }) => {
  const turn = working(a);
  a.write({ work: "as noted" });
  handOver(a, 1, note(), { CODEX_THREAD_ID: "one" });
  turn(2, { work: "as left" });
  sync(a, "--code");
  sync(b);
  b.json("restore");
  expect(b.read("work")).toBe("as left");
});

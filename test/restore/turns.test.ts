import { expect } from "vitest";
import { agent, briefing, handOver, minute } from "../agents/agent";
import { note, type Repo } from "../support/sandbox";
import { holdsText, test } from "../transfer/machines";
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

test("sync --code sends what the thread's agents did after its note, and none of their words", ({ a, b, remote }) => {
  const arrives = (time: number) => {
    a.json("sync", "--code", "--yes", at(time));
    wipe(b);
    b.json("sync", at(time));
    b.json("restore", at(time));
    return b.read("work");
  };
  const turn = working(a);
  a.write({ work: "as noted" });
  const { id } = handOver(a, 1, note(), { CODEX_THREAD_ID: "one" });
  turn(2, { work: "as left" });
  expect(arrives(4)).toBe("as left");

  const next = agent(a, "two");
  next.start(5);
  next.prompt(5, "words of the user");
  a.json("continue", id, { env: { ...minute(5), CODEX_THREAD_ID: "two" } });
  next.edit(5, { work: "taken further" });
  next.stop(6, { last_assistant_message: "words of the agent" });
  expect(arrives(7)).toBe("taken further");
  expect(holdsText(a, "words of the user")).toBe(true);
  expect(remote.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("words of the");
  expect(a.run("export", "--all", "--output", "-").stdout).toMatch(/^{"format"(?![^]*words of the)/);
});

test("a note that a sandbox kept from the vault gets its snapshot when the turn ends, and five are kept", ({
  repo,
}) => {
  const codex = agent(repo);
  codex.start(0);
  const ids = [1, 2, 3, 4, 5, 6].map((time) => {
    codex.prompt(time, "go on");
    repo.write({ added: `${time}\n` });
    repo.exec(["mv", ".git/majordomus", ".git/outside"]);
    const { id } = handOver(repo, time, note(), { CODEX_SESSION_ID: "one" });
    repo.exec(["sh", "-c", "rm -r .git/majordomus && mv .git/outside .git/majordomus"]);
    codex.stop(time);
    return id;
  });
  expect(repo.list(SNAPSHOTS).flatMap((name) => name.split(".note.")[1] ?? [])).toEqual(ids.slice(1));
  wipe(repo);
  expect(briefing(repo, 7)).toContain(`majordomus restore ${ids[5].slice(-16)}`);
});

import { appendFileSync, cpSync, mkdirSync, renameSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { createWorld } from "../../src/base/world";
import { writeHandover } from "../../src/commands/handover";
import { at, BIN, HANDOVERS, LEDGER, note, PROJECT, TASK, test, type Repo } from "../support/sandbox";
import { before, EIO, KILL, unprivileged, withMode } from "./conditions";
import { expectSettled, leftovers, records, STATE } from "./inspect";

const eventNames = (repo: Repo) => repo.json("history").events.map(({ event }: { event: string }) => event);

test("a torn ledger line never damages the next, and history reads past it", ({ repo }) => {
  repo.json("start", "a task");
  appendFileSync(repo.path(LEDGER), '{"ts":"2026-01-01T00:00:00Z","event":"task.han');
  const { path } = repo.handOver();
  expect(JSON.parse(repo.read(LEDGER).split("\n")[2])).toMatchObject({ handover_path: path });
  expect(eventNames(repo)).toEqual(["task.started", "task.handed_over"]);
});

test("a line that lacks only its line end is not written twice", ({ repo }) => {
  repo.run("handover", { input: note(), ...before(repo, "unlinkSync", ".pending-", KILL) });
  repo.write({ [LEDGER]: repo.read(LEDGER).trimEnd() });
  repo.handOver();
  expect(repo.ledger()).toHaveLength(2);
  expectSettled(repo);
});

test("events wait in order while the ledger cannot be written, though the task moves on", ({ repo }) => {
  mkdirSync(repo.path(LEDGER), { recursive: true });
  const runs = [
    repo.run("start", "first", at("2020-01-01T00:00:00Z")),
    repo.run("handover", "--close", { input: note() }),
    repo.run("start", "second"),
  ];
  for (const ran of runs) expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("to the ledger") });
  repo.write({ [LEDGER]: null });
  repo.handOver();
  expect(eventNames(repo)).toEqual(["task.started", "task.handed_over", "task.started", "task.handed_over"]);
  expectSettled(repo);
});

test("a task that cannot be read at the moment of closing it is closed by the next write", ({ repo }) => {
  repo.json("start", "a task");
  const secondRead = before(repo, "openSync", "current.yaml", `if (globalThis.wasRead) ${EIO} globalThis.wasRead = 1;`);
  expect(repo.run("handover", "--close", { input: note(), ...secondRead }).stderr).toContain("not update the task");
  repo.handOver();
  expect(repo.read(TASK)).toContain("outcome: handed_over");
  expectSettled(repo);
});

test("start does not replace a task that the disk fails to read", ({ repo }) => {
  repo.json("start", "the active task");
  const task = repo.read(TASK);
  expect(repo.run("start", "another", before(repo, "openSync", "current.yaml", EIO)).status).toBe(13);
  expect(repo.read(TASK)).toBe(task);
});

test("start archives a task file that makes no sense, and never over another", ({ repo }) => {
  for (const text of ["first nonsense", "second nonsense"]) {
    repo.write({ [TASK]: text });
    expect(repo.run("start", "a task")).toMatchObject({ status: 0, stderr: expect.stringContaining("it is kept as") });
  }
  const kept = ["unreadable.yaml", "unreadable-2.yaml"].map((name) => repo.read(`${STATE}/archive/${name}`));
  expect(kept).toEqual(["first nonsense", "second nonsense"]);
});

test("start fails, and does not spin, on an archive that it may not enter", ({ repo }) => {
  repo.json("start", "a task");
  repo.json("done");
  mkdirSync(repo.path(`${STATE}/archive`));
  const run = unprivileged(repo);
  expect(withMode(repo.path(`${STATE}/archive`), 0, () => run(["start", "another"])).status).toBe(13);
});

test("a stored pending file of a handover and of a start is still finished", ({ repo }) => {
  cpSync(join(PROJECT, "test/fixtures/interrupted-writes"), repo.path(STATE), { recursive: true });
  repo.handOver(note(), "--no-task");
  expect(eventNames(repo)).toEqual(["task.started", "task.handed_over", "task.handed_over"]);
  expect(repo.read(TASK)).toContain("outcome: handed_over");
  expect(leftovers(repo)).toEqual([]);
});

test("a pending file that is not ours is dropped without effect", ({ repo }) => {
  const { id } = repo.json("start", "a task");
  const task = repo.read(TASK);
  const sound = { ledgerLine: '{"ts":"x","event":"forged"}', ledgerSize: 0, committed: { task: id } };
  const flaws = [
    { ledgerLine: 7 },
    { ledgerLine: '{"ts":"x",\n"event":"forged"}' },
    { ledgerSize: -5 },
    { committed: null },
    { committed: { path: "../outside", sha256: "" } },
    { task: { id, change: { owner: "someone" } } },
  ];
  flaws.forEach((flaw, at) => repo.write({ [`${STATE}/.pending-${at}`]: JSON.stringify({ ...sound, ...flaw }) }));
  expect(repo.run("handover", "--no-task", { input: note() }).stderr).toBe("");
  expect([repo.read(TASK), eventNames(repo)]).toEqual([task, ["task.started", "task.handed_over"]]);
  expectSettled(repo);
});

test("the sweep spares a person's file that is only named like a draft", ({ repo }) => {
  const file = `${HANDOVERS}/.draft-ideas.md`;
  repo.write({ [file]: "mine" });
  utimesSync(repo.path(file), 0, 0);
  repo.handOver();
  repo.run("doctor", "--fix");
  expect(repo.read(file)).toBe("mine");
});

test("a program that lives on frees a lock that it first failed to release", ({ repo }) => {
  const once = before(
    repo,
    "unlinkSync",
    ".majordomus-lock",
    `if (!globalThis.failed) { globalThis.failed = 1; ${EIO} }`,
  );
  const write = `require(${JSON.stringify(join(BIN, "../index.js"))}).writeHandover({ note: ${JSON.stringify(note())} })`;
  expect(repo.exec([process.execPath, "-e", `${write}.then(() => ${write})`], once).status).toBe(0);
  expect(records(repo)).toHaveLength(2);
  expectSettled(repo);
});

/** Writes with the first `collisions` suffixes naming a file that is there already. */
function writeColliding(repo: Repo, collisions: number) {
  const head = repo.git("rev-parse", "--short=7", "HEAD");
  const taken = `${HANDOVERS}/20260101T000000Z--main--${head}--${"a".repeat(16)}.md`;
  repo.write({ [taken]: "taken" });
  const world = createWorld(repo.root, { ...repo.sandbox.env, MAJORDOMUS_NOW: "2026-01-01T00:00:00Z" }, () => {});
  const randomHex = (digits: number) => (collisions-- > 0 ? "a" : "b").repeat(digits);
  return { taken, written: writeHandover({ ...world, randomHex }, { note: note() }) };
}

test("a name that is taken nine times is got on the tenth try", async ({ repo }) => {
  const { taken, written } = writeColliding(repo, 9);
  expect((await written).id).toMatch(/--b{16}$/);
  expect(repo.read(taken)).toBe("taken");
  renameSync(repo.path(taken), repo.path("moved"));
  expectSettled(repo);
});

test("after ten taken names the write fails and leaves nothing", async ({ repo }) => {
  const { taken, written } = writeColliding(repo, 10);
  await expect(written).rejects.toMatchObject({ exitCode: 13 });
  expect([repo.list(STATE), repo.list(HANDOVERS), repo.read(taken)]).toEqual([
    ["handovers"],
    [basename(taken)],
    "taken",
  ]);
});

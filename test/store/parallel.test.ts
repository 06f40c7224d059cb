import { mkdirSync, utimesSync } from "node:fs";
import { basename } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { HANDOVERS, note, TASK, test } from "../support/sandbox";
import { before, KILL, preloading, startHolder, startWaiter } from "./conditions";
import { expectSettled, LOCK, records } from "./inspect";

const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, at) => make(at));

// A crowd of any size must queue the same way, so the large one is left to CI.
const WRITERS = process.env.CI ? 64 : 16;

test("a crowd of writers at once all succeed, in one chain, and leave the task intact", async ({ repo }) => {
  repo.json("start", "shared task");
  const task = parse(repo.read(TASK));
  const runs = await Promise.all(
    times(WRITERS, (index) => repo.start("handover", { input: note("one job", `writer ${index}`) })),
  );
  runs.forEach((ran, index) => {
    expect(ran).toMatchObject({ status: 0, stderr: "" });
    expect(repo.read(ran.stdout.trim())).toContain(note("one job", `writer ${index}`));
  });
  const held = records(repo);
  expect(held).toHaveLength(WRITERS);
  expectSettled(repo);
  const previous = held.map((path) => /^previous: (.*)/m.exec(repo.read(path))?.[1]);
  expect(previous).toEqual([undefined, ...held.slice(0, -1).map((path) => basename(path, ".md"))]);
  expect(parse(repo.read(TASK))).toEqual({ ...task, checkpoint_at: repo.ledger().at(-1).ts });
});

test("of 8 racing starts in a new repository exactly one wins", async ({ repo }) => {
  const runs = await Promise.all(times(8, (index) => repo.start("start", `task ${index}`)));
  expect(runs.map(({ status }) => status).sort()).toEqual([0, ...times(7, () => 15)]);
  const task = parse(repo.read(TASK));
  expect(task.task).toBe(`task ${runs.findIndex(({ status }) => status === 0)}`);
  expect(repo.ledger()).toMatchObject([{ event: "task.started", task_id: task.id }]);
  expectSettled(repo);
});

test("writers in several worktrees share a new vault without a lock", async ({ repo }) => {
  const worktrees = times(4, (index) => repo.worktree(`side-${index}`, "-b", `side-${index}`));
  const runs = await Promise.all([...worktrees, ...worktrees].map((side) => side.start("handover", { input: note() })));
  for (const ran of runs) expect(ran).toMatchObject({ status: 0, stderr: "" });
  expect(repo.json("handover", "--list").handovers).toHaveLength(8);
});

test("the lock of a killed writer is taken over without a single pause", ({ repo }) => {
  expect(repo.run("handover", { input: note(), ...before(repo, "linkSync", HANDOVERS, KILL) }).signal).toBe("SIGKILL");
  expect(repo.list(LOCK)).toHaveLength(1);
  repo.handOver(note(), preloading(repo, 'globalThis.setTimeout = () => { throw new Error("it paused"); };'));
  expect(records(repo)).toHaveLength(1);
  expectSettled(repo);
});

test("a killed writer that nobody has reaped yet holds no lock", async ({ repo }) => {
  const holder = await startHolder(repo);
  holder.ended.child.kill("SIGKILL");
  // This call blocks, so the child stays a zombie throughout.
  repo.handOver();
  expectSettled(repo);
});

test("a live holder is waited for, however old its lock, while readers and doctor are not held up", async ({
  repo,
}) => {
  const first = repo.handOver();
  const holder = await startHolder(repo);
  utimesSync(repo.path(`${LOCK}/${repo.list(LOCK)[0]}`), 0, 0);
  const waiter = await startWaiter(repo, 5);
  expect(repo.run("handover", "--resolve", "--path")).toMatchObject({ stdout: `${first.path}\n`, stderr: "" });
  expect(repo.json("doctor", "--fix")).toMatchObject({ findings: [], fixed: [] });
  holder.letGo();
  const later = await Promise.all([holder.ended, waiter.ended]);
  expect(records(repo)).toEqual([first.path, ...later.map(({ stdout }) => stdout.trim())]);
  expectSettled(repo);
});

test("a writer gives up on a holder that never moves, names it, and writes nothing", async ({ repo }) => {
  const holder = await startHolder(repo);
  const hurried = preloading(repo, "let now = Date.now(); Date.now = () => (now += 5000);");
  const ran = repo.run("handover", { input: note(), ...hurried });
  expect(ran).toMatchObject({ status: 13, stderr: expect.stringContaining(`process ${holder.ended.child.pid} has`) });
  holder.letGo();
  expect([(await holder.ended).stdout.trim()]).toEqual(records(repo));
  expectSettled(repo);
});

test("a holder on another machine keeps the lock until it is half a minute old", async ({ repo }) => {
  const holder = `${LOCK}/1.1.elsewhere.1`;
  repo.write({ [holder]: "" });
  const waiter = await startWaiter(repo, 3);
  utimesSync(repo.path(holder), Date.now() / 1000 - 31, Date.now() / 1000 - 31);
  expect((await waiter.ended).status).toBe(0);
  expectSettled(repo);
});

test("a file in the lock's place, or an old folder inside it, blocks nobody", ({ repo }) => {
  repo.write({ [LOCK]: "stray" });
  repo.handOver();
  mkdirSync(repo.path(`${LOCK}/stray`), { recursive: true });
  utimesSync(repo.path(`${LOCK}/stray`), 0, 0);
  repo.handOver();
  expectSettled(repo);
});

test("readers during writes always get a whole note and no warning", async ({ repo }) => {
  const text = (index: number) => note(`writer ${index}`, "a long line of prose\n".repeat(20_000));
  repo.handOver(text(0));
  let isWriting = true;
  const writers = Promise.all(times(6, (index) => repo.start("handover", { input: text(index) })));
  void writers.then(() => (isWriting = false));
  const readAgainAndAgain = async () => {
    do {
      const ran = await repo.start("handover", "--resolve", "--json");
      expect(ran.stderr).toBe("");
      expect(times(6, text).includes(JSON.parse(ran.stdout).handover.note)).toBe(true);
    } while (isWriting);
  };
  await Promise.all(times(3, readAgainAndAgain));
  expectSettled(repo);
});

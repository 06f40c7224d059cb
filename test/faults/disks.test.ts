import { statfsSync, statSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { preloading } from "../store/conditions";
import { expectSettled, records, vaultCopy } from "../store/inspect";
import { LEDGER, note, TASK, test, type Repo } from "../support/sandbox";
import { inMountNamespace } from "./machine";

/** Puts the whole repository on a small file system of its own. */
const ON_SMALL_DISK = `cp -a . ../copy; mount -t tmpfs -o size=4m tmpfs "$PWD"; cp -a ../copy/. "$PWD"`;

function leaveFree(repo: Repo, blocks: number) {
  const { bavail, bsize } = statfsSync(repo.root);
  repo.write({ ".git/filler": Buffer.alloc((bavail - blocks) * bsize) });
}

test("a disk that fills up at any block of a write gives a whole record or none", async ({ repo: plain, skip }) => {
  const repo = await inMountNamespace(plain, skip);
  repo.shell(ON_SMALL_DISK);
  const text = note("a note of three blocks", "it works".repeat(statfsSync(repo.root).bsize / 4));
  const outcomes = new Set<string>();
  for (let blocks = 0; !outcomes.has("stored"); blocks++) {
    const task = repo.json("start", "a task").id;
    const before = records(repo);
    leaveFree(repo, blocks);
    const ran = repo.run("handover", "--close", { input: text });
    const isStored = ran.status === 0;
    outcomes.add(!isStored ? "refused" : ran.stderr.includes("warning") ? "stored with a warning" : "stored");
    if (isStored) expect(repo.resolve().handover).toMatchObject({ path: ran.stdout.trim(), note: text });
    else expect(ran).toMatchObject({ status: 13, stdout: "", stderr: expect.stringContaining("the disk is full") });
    expect(records(repo)).toHaveLength(before.length + Number(isStored));
    expect(parse(repo.read(TASK)).id).toBe(task);

    repo.write({ ".git/filler": null });
    repo.handOver(note(), "--no-task");
    expect(parse(repo.read(TASK)).outcome).toBe(isStored ? "handed_over" : "active");
    expectSettled(repo);
    repo.write({ ".ai": null, ".git/majordomus": null });
  }
  expect([...outcomes]).toEqual(["refused", "stored with a warning", "stored"]);
});

test("a ledger line that a full disk tears is written again, whole and once", async ({ repo: plain, skip }) => {
  const repo = await inMountNamespace(plain, skip);
  repo.shell(ON_SMALL_DISK);
  const first = repo.handOver();
  const room = statfsSync(repo.root).bsize - statSync(repo.path(LEDGER)).size;
  repo.write({ [LEDGER]: repo.read(LEDGER) + "\n".repeat(room - 100) });
  // One block each for the record, the pending file and the vault's copy.
  leaveFree(repo, 3);
  const ran = repo.run("handover", { input: note() });
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("could not append to the ledger") });
  expect(repo.read(LEDGER).split("\n").at(-1)).toHaveLength(100);

  repo.write({ ".git/filler": null });
  const last = repo.handOver();
  const { events } = repo.json("history");
  expect(events).toMatchObject([first.path, ran.stdout.trim(), last.path].map((path) => ({ handover_path: path })));
  expect(repo.json("doctor").findings).toEqual([]);
});

test("a read-only store refuses each write with 13, and is still read", async ({ repo: plain, skip }) => {
  const { id, path } = plain.handOver();
  const repo = await inMountNamespace(plain, skip);
  repo.shell(`mount --bind -o ro "$PWD" "$PWD"`);
  for (const args of [["handover"], ["start", "a task"], ["done"], ["forget", id, "--yes"]]) {
    const ran = repo.run(...args, { input: note() });
    expect(ran).toMatchObject({ status: 13, stdout: "", stderr: expect.stringContaining("read-only") });
  }
  for (const args of [["handover", "--resolve"], ["handover", "--list"], ["history"]]) {
    expect(repo.run(...args)).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining(path) });
  }
  expect(repo.json("doctor").findings).toEqual([]);
});

test("with .git mounted read-only a write warns, and one outside catches up", async ({ repo, skip }) => {
  const sandboxed = await inMountNamespace(repo, skip);
  sandboxed.shell("mount --bind -o ro .git .git");
  const ran = sandboxed.run("handover", { input: note() });
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringMatching(/would not survive.*EROFS/) });
  expect(repo.exists(vaultCopy(ran.stdout.trim()))).toBe(false);
  repo.handOver();
  expectSettled(repo);
});

/** Makes the kernel answer these calls as exFAT does. */
function refusing(repo: Repo, calls: string) {
  return ["strace", "-o", repo.path("../trace.log"), "-e", `trace=${calls}`, "-e", `inject=${calls}:error=EPERM`];
}
const LINKS = "/^link(at)?$";

test("without hard links every command works, and parallel writers lose nothing", async ({ repo }) => {
  const under = refusing(repo, LINKS);
  for (const args of [["init"], ["start", "one"], ["handover"], ["done"], ["start", "two"]]) {
    expect(repo.run(...args, { input: note(), under }).status).toBe(0);
  }
  expect(repo.read("../trace.log")).toContain("(INJECTED)");
  const runs = await Promise.all(Array.from({ length: 8 }, () => repo.start("handover", { input: note(), under })));
  for (const ran of runs) expect(ran).toMatchObject({ status: 0, stderr: "" });
  expect(records(repo)).toHaveLength(10);
  expectSettled(repo);
});

test("without hard links a name that is taken is not replaced", ({ repo }) => {
  const under = refusing(repo, LINKS);
  const { env } = preloading(repo, 'require("node:crypto").randomBytes = (size) => Buffer.alloc(size);');
  const sameName = { under, input: note(), env: { ...env, MAJORDOMUS_NOW: "2026-01-01T00:00:00Z" } };
  const { path } = repo.json("handover", sameName);
  repo.write({ [path]: "taken", ".git/majordomus": null });
  expect(repo.run("handover", sameName)).toMatchObject({ status: 13, stderr: expect.stringContaining("all taken") });
  expect(repo.read(path)).toBe("taken");
});

test("where modes are ignored, the write warns that the record is not private", ({ repo }) => {
  const { env } = preloading(
    repo,
    "const { openSync } = fs; fs.openSync = (path, flags) => openSync(path, flags, 0o755); process.umask(0);",
  );
  const ran = repo.run("handover", { input: note(), env, under: refusing(repo, "/chmod|^link(at)?$") });
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("is not private") });
  expectSettled(repo);
});

import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { checksum } from "../../src/base/text";
import { thaw } from "../formats/frozen";
import { at, note, PROJECT, test, VAULT } from "../support/sandbox";
import { contentsKept, filesOf, newestSnapshot, OBJECTS, objectsOf, turnsOf, wipe } from "./scene";

const MIB = 1024 * 1024;

test("holds no ignored file, and names what is over the limits", ({ repo, sandbox }) => {
  repo.commit({ ".env": "committed" });
  repo.git("rm", "-q", "--cached", ".env");
  repo.write({ ".gitignore": ".env\n*.log\n", ".env": "ignored now", "a.log": "ignored always", small: "small" });
  sandbox.repo("repo/nested");
  for (const [name, size] of [
    ["huge", 8 * MIB + 1],
    ...[1, 2, 3, 4, 5, 6, 7, 8].map((n) => [`big${n}`, 8 * MIB]),
  ] as const) {
    repo.write({ [name]: "" });
    fs.truncateSync(repo.path(`${name}`), Number(size));
  }
  const { status, stderr } = repo.run("handover", { input: note() });
  expect(status).toBe(0);
  for (const named of ["huge (larger than 8 MiB)", "nested (a repository of its own)", "big8 (past 64 MiB together)"]) {
    expect(stderr).toContain(named);
  }
  const kept = newestSnapshot(repo).files.flatMap(({ path, object }) => (object ? path : []));
  expect(kept).toEqual(["small", ".gitignore", ...[1, 2, 3, 4, 5, 6, 7].map((n) => `big${n}`)]);
});

test("past 2,000 files the tracked ones are kept, and those outside the crowded folder", ({ repo }) => {
  repo.commit({ "z/z/z/tracked": "old" });
  repo.write(Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`deps/${n}`, ""])));
  repo.write({ "z/z/z/tracked": "new", "src/new/work.ts": "work" });
  repo.handOver();
  expect(newestSnapshot(repo).files.flatMap(({ path, leftOut }) => (leftOut ? path : []))).toEqual([
    "deps/998",
    "deps/999",
  ]);
});

test("an unchanged file is shared, and a changed one is read though its size and time are as before", ({ repo }) => {
  const write = (files: Record<string, string>) => {
    repo.write(files);
    for (const name of Object.keys(files)) fs.utimesSync(repo.path(name), 1e9, 1e9);
  };
  write({ a: "same", b: "1111" });
  repo.handOver();
  write({ b: "2222" });
  repo.handOver();
  expect(contentsKept(repo)).toEqual(["1111", "2222", "same"]);
});

test("a briefing promises no file that was left out for its size", ({ repo }) => {
  repo.git("switch", "-qc", "work");
  repo.write({ huge: "", small: "small" });
  fs.truncateSync(repo.path("huge"), 9 * MIB);
  const { id } = repo.handOver();
  repo.write({ huge: null });
  for (const command of [["briefing"], ["continue"], ["handover", "--resolve"]]) {
    expect(repo.run(...command).stdout).toMatch(/^Work: missing.*: huge; no snapshot has them$/m);
  }
  expect([repo.resolve().handover.restorable, repo.json("restore", "--list").snapshots]).toEqual([undefined, []]);
  wipe(repo);
  expect(repo.run("briefing").stdout).toContain(`restore ${id.slice(-16)}\` puts back all but huge`);
  repo.git("switch", "-q", "main");
  expect(repo.run("continue", id).stdout).toContain("has its files, all but huge:");
});

test("an object that a power cut left empty is stored anew", ({ repo }) => {
  repo.write({ work: "work" });
  fs.utimesSync(repo.path("work"), 1e9, 1e9);
  repo.handOver();
  for (const { path } of objectsOf(repo)) repo.write({ [path]: "" });
  repo.handOver();
  wipe(repo);
  expect(repo.json("restore").written).toEqual(["work"]);
});

test("with keep_code false no content is stored, and one that cannot be taken is a warning", ({ repo }) => {
  repo.write({ ".ai/repo/policy.yaml": "handover: {keep_code: false}\n" });
  turnsOf(repo)(0, { work: "work", "README.md": "edited" });
  const { id } = repo.handOver();
  expect(contentsKept(repo)).toEqual([]);
  repo.write({ work: null });
  expect(repo.run("briefing").stdout).toContain("work; no snapshot has them");
  expect([repo.run("restore", id).status, repo.run("restore").status]).toEqual([12, 12]);
  expect(repo.json("restore", "--list").snapshots).toEqual([]);

  repo.write({ ".ai/repo": null, [OBJECTS]: null });
  repo.write({ [OBJECTS]: "in the way" });
  const ran = repo.run("handover", { input: note("stored") });
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("could not take a snapshot") });
  expect(repo.read(ran.stdout.trim())).toContain("stored");
});

test("doctor gives their size, and drops a damaged file so that the rest can be restored", ({ repo }) => {
  repo.handOver();
  const [{ path: list }] = objectsOf(repo);
  repo.write({ a: "a", b: randomBytes(5000) });
  repo.handOver();
  const { count, bytes } = JSON.parse(repo.run("doctor", "--json").stdout).snapshots;
  expect([count, Math.floor(bytes / 1000)]).toEqual([2, 5]);
  repo.write({ [objectsOf(repo).find(({ text }) => text === "a")!.path]: "x", [list]: "" });
  wipe(repo);
  expect(repo.run("restore")).toMatchObject({ status: 10, stderr: expect.stringContaining("doctor --fix") });
  expect(repo.json("doctor", "--fix").fixed.map(({ code }: { code: string }) => code)).toEqual([
    "damaged_snapshot",
    "damaged_snapshot",
  ]);
  expect(repo.json("restore")).toMatchObject({ written: ["b"], left_out: [{ path: "a" }] });
});

test("forget removes the objects that only that record held, for good", ({ repo }) => {
  repo.write({ shared: "in both" });
  const kept = repo.handOver();
  repo.write({ work: "not to be kept", "README.md": "nor this" });
  const { id } = repo.handOver();
  wipe(repo);
  expect(contentsKept(repo)).toEqual(["hello\n", "in both", "nor this", "not to be kept"]);
  repo.json("forget", id, "--yes");
  expect(contentsKept(repo)).toEqual(["in both"]);
  expect(repo.json("restore", kept.id).written).toEqual(["shared"]);
});

test("a thread keeps its notes' snapshots, however many and old, until 30 days after it ends", ({ repo }) => {
  const day = (number: number) => at(new Date(Date.UTC(2090, 0, number)).toISOString());
  const write = (number: number, objective: string, ...flags: string[]) => {
    repo.write({ work: `day ${number}` });
    return repo.handOver(note(objective), ...flags, day(number)).id;
  };
  const kept = () =>
    contentsKept(repo)
      .map((text) => Number(text.slice(4)))
      .sort((left, right) => left - right);
  const [first] = [1, 2, 3, 4, 5, 6].map((number) => write(number, "ends"));
  repo.json("done", "--thread", first, day(20));
  write(21, "stays open", "--new");
  write(49, "stays open");
  expect(kept()).toEqual([1, 2, 3, 4, 5, 6, 21, 49]);
  write(51, "stays open");
  expect(kept()).toEqual([21, 49, 51]);
  write(400, "stays open");
  expect(kept()).toEqual([21, 49, 51, 400]);
});

test("past 1 GiB the oldest go first, but never an open thread's newest", ({ repo }) => {
  const day = (number: number) => at(new Date(Date.UTC(2090, 0, 1, number * 25)).toISOString());
  const write = (number: number) => {
    repo.write({ work: `version ${number}` });
    repo.handOver(note(), day(number));
  };
  repo.git("switch", "-qc", "other");
  write(0);
  repo.git("switch", "-q", "main");
  [1, 2, 3].forEach(write);
  // Holes give the objects their size, and take no room.
  const versions = objectsOf(repo).filter(({ text }) => text.startsWith("version"));
  for (const { path } of versions) fs.truncateSync(repo.path(path), 400 * MIB);
  write(4);
  expect(versions.flatMap(({ path, text }) => (repo.exists(path) ? text : [])).sort()).toEqual([
    "version 0",
    "version 3",
  ]);
});

test("a snapshot of the first format is restored", ({ repo }) => {
  fs.cpSync(join(PROJECT, "test/fixtures/snapshot-1"), repo.path(`${VAULT}/snapshots`), { recursive: true });
  expect(repo.json("restore")).toMatchObject({ written: ["bin/run", "link"], deleted: ["README.md"] });
  expect([repo.read("link"), repo.mode("bin/run")]).toEqual(["#!/bin/sh\n", 0o755]);
});

test("every snapshot of the last release opens whole, by the ID that it had", ({ sandbox }) => {
  const { shop } = thaw(sandbox, 2);
  const stored = shop.list(`${VAULT}/snapshots`).map((name) => {
    const read = (part: string | number) => fs.readFileSync(shop.path(`${VAULT}/snapshots/${name}/${part}`), "latin1");
    const { head, files } = JSON.parse(read("manifest.json"));
    const contents = files.map(({ path, kind }, index) => [path, kind === "deleted" ? undefined : read(index)]);
    return { id: name.split(".note.")[1] ?? checksum(name), head, contents };
  });
  expect(stored.length).toBeGreaterThan(5);
  const fresh = shop.worktree("fresh", "--detach");
  for (const { id, head, contents } of stored.filter(({ contents }) => contents.length > 0)) {
    fresh.exec(["sh", "-c", `git checkout -qf ${head} && git clean -fdq`]);
    fresh.json("restore", id);
    const now = filesOf(fresh);
    expect(contents.map(([path]) => [path, now[path]?.replace(/^\w+ /, "")])).toEqual(contents);
  }
});

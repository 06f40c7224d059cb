import * as fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { at, note, PROJECT, test } from "../support/sandbox";
import { holdsText } from "../transfer/machines";
import { manifestOf, newestSnapshot, SNAPSHOTS, wipe } from "./scene";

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
  const kept = manifestOf(repo).files.map(({ path }: { path: string }) => path);
  expect(kept).toEqual(["small", ".gitignore", ...[1, 2, 3, 4, 5, 6, 7].map((n) => `big${n}`)]);
});

test("past 2,000 files the tracked ones are kept, and those outside the crowded folder", ({ repo }) => {
  repo.commit({ "z/z/z/tracked": "old" });
  repo.write(Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`deps/${n}`, ""])));
  repo.write({ "z/z/z/tracked": "new", "src/new/work.ts": "work" });
  repo.handOver();
  expect(manifestOf(repo).left_out.map(({ path }: { path: string }) => path)).toEqual(["deps/998", "deps/999"]);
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
  const folder = newestSnapshot(repo);
  expect(fs.statSync(repo.path(`${folder}/0`)).nlink).toBe(2);
  expect(repo.read(`${folder}/1`)).toBe("2222");
});

test("with keep_code false none is taken, and one that cannot be taken is a warning", ({ repo }) => {
  repo.write({ work: "work", ".ai/repo/policy.yaml": "handover: {keep_code: false}\n" });
  const { id } = repo.handOver();
  expect(repo.exists(SNAPSHOTS)).toBe(false);
  expect(repo.run("restore", id).status).toBe(12);

  repo.write({ ".ai/repo": null, [SNAPSHOTS]: "in the way" });
  const ran = repo.run("handover", { input: note("stored") });
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("could not take a snapshot") });
  expect(repo.read(ran.stdout.trim())).toContain("stored");
});

test("doctor gives their size, and drops a damaged file so that the rest can be restored", ({ repo }) => {
  repo.handOver();
  repo.write({ [`${newestSnapshot(repo)}/manifest.json`]: "", a: "a", b: "b".repeat(5000) });
  repo.handOver();
  const { count, bytes } = JSON.parse(repo.run("doctor", "--json").stdout).snapshots;
  expect([count, Math.floor(bytes / 1000)]).toEqual([2, 5]);
  repo.write({ [`${newestSnapshot(repo)}/0`]: "x" });
  wipe(repo);
  expect(repo.run("restore")).toMatchObject({ status: 10, stderr: expect.stringContaining("doctor --fix") });
  expect(repo.json("doctor", "--fix").fixed.map(({ code }: { code: string }) => code)).toEqual([
    "damaged_snapshot",
    "damaged_snapshot",
  ]);
  expect(repo.json("restore")).toMatchObject({ written: ["b"], left_out: [{ path: "a" }] });
});

test("forget removes a record's snapshot for good", ({ repo }) => {
  repo.write({ work: "not to be kept" });
  const { id } = repo.handOver();
  wipe(repo);
  expect(holdsText(repo, "not to be kept")).toBe(true);
  repo.json("forget", id, "--yes");
  expect(holdsText(repo, "not to be kept")).toBe(false);
});

test("a thread keeps its newest five, however old, until 30 days after it ends", ({ repo }) => {
  const day = (number: number) => at(new Date(Date.UTC(2026, 0, number)).toISOString());
  const kept = () => repo.list(SNAPSHOTS).map((name) => name.split(".note.")[1]);
  const open = repo.handOver(note("stays open"), day(1)).id;
  const ids = [2, 3, 4, 5, 6, 7].map(
    (number) => repo.handOver(note("ends"), ...(number === 2 ? ["--new"] : []), day(number)).id,
  );
  expect(kept()).toEqual([open, ...ids.slice(1)]);
  repo.json("done", "--thread", ids[0], day(20));
  const later = [49, 51].map((number) => {
    const { id } = repo.handOver(note("later"), ...(number === 49 ? ["--new"] : []), day(number));
    if (number === 49) expect(kept()).toContain(ids[1]);
    return id;
  });
  expect(kept()).toEqual([open, ...later]);
});

test("a snapshot of the first format is restored", ({ repo }) => {
  fs.cpSync(join(PROJECT, "test/fixtures/snapshot-1"), repo.path(SNAPSHOTS), { recursive: true });
  expect(repo.json("restore")).toMatchObject({ written: ["bin/run", "link"], deleted: ["README.md"] });
  expect([repo.read("link"), repo.mode("bin/run")]).toEqual(["#!/bin/sh\n", 0o755]);
});

import { expect } from "vitest";
import { at, note, VAULT, type Repo } from "../support/sandbox";
import { recordText, sync, test } from "./machines";

const hour = (number: number) => at(`2026-09-03T${number}:00:00Z`);
const syncAll = (...repos: Repo[]) => repos.forEach((repo) => sync(repo));
const parallelOn = (repo: Repo) => repo.resolve("--newest").parallel?.id;

test("done wins over an open note that it never saw, and that note is named", ({ a, b }) => {
  a.handOver(note(), hour(10));
  syncAll(a, b);
  const open = b.handOver(note(), hour(11)).id;
  a.json("done", hour(12));
  syncAll(a, b, a);
  for (const repo of [a, b]) {
    const { stdout } = repo.run("handover", "--resolve");
    expect(stdout).toMatch(new RegExp(`Outcome: completed[^]*Parallel: ${open} .* is still open`));
    expect(repo.run("briefing").stdout).toContain(`Parallel: ${open}`);
  }
});

test("one line of work has no parallel, be it closed or with a forgotten record in it", ({ a, b }) => {
  const [, middle] = [10, 11, 12].map((number) => a.handOver(note(), hour(number)).id);
  a.json("forget", middle, "--yes");
  syncAll(a, b);
  expect(parallelOn(b)).toBeUndefined();
  b.json("done", hour(13));
  syncAll(b, a);
  expect([a, b].map(parallelOn)).toEqual([undefined, undefined]);
});

test("the other line is named across a forgotten record, and on a third machine", ({ a, b, remote }) => {
  const other = a.handOver(note(), hour(10)).id;
  const [first] = [11, 12].map((number) => b.handOver(note(), hour(number)).id);
  const c = remote.clone("c");
  syncAll(a, b, a, c);
  expect(parallelOn(c)).toBe(other);
  b.json("forget", first, "--yes");
  syncAll(b, a, c);
  expect([a, b, c].map(parallelOn)).toEqual([other, other, other]);
});

test("the other line is named when one side wrote sixty notes", ({ a, b }) => {
  const other = b.handOver(note(), hour(10)).id;
  const idOf = (index: number) => `20260903T11${`${index}`.padStart(2, "0")}00Z--main--9b1e2d4--${"c0".repeat(8)}`;
  for (let index = 0; index < 60; index++) {
    const text = recordText().replace("changed_files:", `${index ? `previous: ${idOf(index - 1)}\n` : ""}$&`);
    a.write({ [`${VAULT}/records/written/${idOf(index)}.md`]: text });
  }
  syncAll(a, b, a);
  expect([a, b].map(parallelOn)).toEqual([other, other]);
  a.handOver();
  expect(parallelOn(a)).toBeUndefined();
});

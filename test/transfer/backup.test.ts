import { expect } from "vitest";
import { formatExports, MAX_EXPORT_BYTES, parseExport } from "../../src/sync/export-file";
import { HANDOVERS, note } from "../support/sandbox";
import * as m from "./machines";
import { idsOf, recordName, recordText, sync, test } from "./machines";

test("a backup holds the records of every branch and worktree, and none of a teammate's", ({ a, b, remote }) => {
  b.git("config", "user.email", "other@example.com");
  b.handOver();
  sync(b);
  a.json("sync", "--team");
  const side = a.worktree("side", "-b", "side");
  const ids = [a.handOver().id, side.handOver(note("aside")).id].sort();
  a.write({ [`${HANDOVERS}/torn.md`]: "---\n" });
  const { status, stdout, stderr } = a.run("export", "--all", "--output", "../backup.json");
  expect({ status, stdout }).toEqual({ status: 10, stdout: `exported 2 records to:\n${a.path("../backup.json")}\n` });
  expect(stderr).toMatch(/left out 1 record of teammates[^]*skipped torn.md/);
  const fresh = remote.clone("fresh");
  expect(fresh.run("export", "--all", "--output", "../backup.json").status).toBe(12);
  expect(fresh.json("import", "../backup.json").imported.sort()).toEqual(ids);
  a.handOver(note(m.TOKEN));
  expect(a.run("export", "--all", "--output", "-")).toMatchObject({ status: 15, stdout: "" });
});

test("a backup that is too large for one file goes on in the next, unless something else is there", ({ a, b }) => {
  const text = recordText(`# Objective\n${"a line of a long note\n".repeat(320_000)}`);
  a.write(Object.fromEntries([1, 2, 3, 4, 5].map((number) => [`${HANDOVERS}/${recordName(number)}`, text])));
  const backUp = (output: string) => a.run("export", "--all", "--allow-secrets", "--output", output);
  expect(backUp("-")).toMatchObject({ status: 10, stdout: "" });
  a.write({ "../all-2.json": "mine" });
  expect(backUp("../all.json").status).toBe(15);
  expect(a.exists("../all.json")).toBe(false);
  a.write({ "../all-2.json": null });
  expect(backUp("../all.json").status).toBe(0);
  for (const file of ["../all.json", "../all-2.json"]) b.json("import", file);
  expect(idsOf(b)).toHaveLength(5);
});

test("every file of a backup is within the limits of an import", () => {
  const many = Array.from({ length: 10_001 }, (_, index) => ({ name: recordName(index), bytes: Buffer.from("x") }));
  expect(formatExports(many).map((file) => parseExport(file).items.length)).toEqual([10_000, 1]);
  const escaped = { name: recordName(1), bytes: Buffer.alloc(MAX_EXPORT_BYTES / 4, 1) };
  expect(parseExport(formatExports([escaped])[0]).items[0].bytes.equals(escaped.bytes)).toBe(true);
});

test("a flood of JSON values is refused unparsed, and the same signs in a note are text", () => {
  for (const flood of ["{},", "[", "0,", '{"a":']) {
    const file = Buffer.from(`{"format":"majordomus-export","version":1,"records":[${flood.repeat(400_000)}`);
    expect(() => parseExport(file)).toThrow("far more than the 10000 records");
  }
  const item = { name: recordName(1), bytes: Buffer.from('\\"{[,'.repeat(400_000)) };
  expect(parseExport(formatExports([item])[0]).items).toHaveLength(1);
});

test("sync warns of the uncommitted and unpushed work of every worktree", ({ a }) => {
  const side = a.worktree("side", "-b", "side");
  side.commit({ one: "1" });
  side.write({ two: "2", three: "3" });
  const { stdout, stderr } = a.run("sync", "--json");
  expect(stderr).toContain(`uncommitted changes in 2 files of ${side.root} stay behind`);
  expect(JSON.parse(stdout).left_behind).toEqual({ uncommitted_files: 2, unpushed_commits: 1 });
});

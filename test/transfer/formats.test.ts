// The fixtures are what version 1 of each format holds. They never change.
import * as fs from "node:fs";
import { join, relative } from "node:path";
import { expect } from "vitest";
import { at, HANDOVERS, PROJECT, VAULT, type Repo } from "../support/sandbox";
import { pathsUnder, recordText, REF, sync, test } from "./machines";

const FIXTURES = join(PROJECT, "test/fixtures/transfer");
const TREE = join(FIXTURES, "ref-1");
const EXPORT = join(FIXTURES, "export-1.json");
const RECORDS = pathsUnder(join(TREE, "records")).filter((path) => path.endsWith(".md"));
const FORGOTTEN = "20260903T180000Z--main--1e8e5fc--616f7b4ecd37f4e5";
const nameOf = (path: string) => relative(join(path, ".."), path);

function expectFixtureRecords(repo: Repo, shelf: string) {
  expect(repo.list(`${VAULT}/records/${shelf}`)).toHaveLength(2);
  for (const path of RECORDS) {
    expect(fs.readFileSync(repo.path(`${VAULT}/records/${shelf}/${nameOf(path)}`))).toEqual(fs.readFileSync(path));
  }
  expect(repo.resolve().handover).toMatchObject({ note: expect.stringContaining("café's login"), origin: shelf });
}

test("an export file of version 1 opens, and is written again byte for byte", ({ a }) => {
  const { imported } = a.json("import", EXPORT);
  expectFixtureRecords(a, "imported");
  expect(a.run("export", ...imported, "--output", "-").stdout).toBe(fs.readFileSync(EXPORT, "utf8"));
});

test("a ref of version 1 opens, and is written again as the same tree", ({ remote, sandbox }) => {
  const a = sandbox.init("unborn");
  remote.git(`--work-tree=${TREE}`, "add", "-A");
  const tree = remote.git("write-tree");
  remote.git("update-ref", REF, remote.git("commit-tree", "-m", "sync", tree));
  sync(a, remote.root);
  expectFixtureRecords(a, "synced");
  a.write({ [`${FORGOTTEN}.md`]: recordText() });
  expect(a.json("import", `${FORGOTTEN}.md`).forgotten).toEqual([FORGOTTEN]);
  expect(remote.clone("unrelated").run("sync").stderr).toContain("another project");

  const other = sandbox.init("other.git", "--bare");
  sync(a, other.root);
  // A repository without a commit has no root to name.
  expect(other.git("ls-tree", REF)).toBe(remote.git("ls-tree", tree).replace(/\n.*\troots/, ""));
});

test("a remote noted by version 1 is named by forget", ({ a }) => {
  fs.cpSync(join(FIXTURES, "remotes-1"), a.path(`${VAULT}/sync/remotes`), { recursive: true });
  a.write({ [`${HANDOVERS}/${nameOf(RECORDS[0])}`]: fs.readFileSync(RECORDS[0]) });
  const { remotes } = a.json("forget", nameOf(RECORDS[0]), "--yes");
  expect(remotes).toEqual([{ remote: "origin", url: "/tmp/fixture/remote.git", ref: REF }]);
});

test("what automatic sync keeps in version 1 is read", ({ a }) => {
  fs.cpSync(join(FIXTURES, "auto-1"), a.path(`${VAULT}/sync/auto`), { recursive: true });
  const { briefing } = a.json("briefing", at("2026-09-03T22:15:00Z"));
  expect(briefing).toContain("the last sync with origin failed 2h ago (cannot reach origin)");
});

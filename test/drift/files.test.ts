import { chmodSync, renameSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { at, HANDOVERS, note, test, VAULT, type Repo } from "../support/sandbox";

const LONG = Array.from({ length: 30 }, (_, line) => `line ${line}\n`).join("");
const changes = (repo: Repo) =>
  repo.resolve().drift.files.map(({ change, path, to }) => [change, path, to ?? []].flat().join(" "));

test("commits since the note are counted, with the newest subjects", ({ repo }) => {
  repo.handOver();
  for (let step = 1; step <= 7; step++) repo.commit({}, `step ${step}`);
  const { stdout } = repo.run("handover", "--resolve");
  expect(stdout).toMatch(/^Commits: 7 since the note; the newest 5 follow\nCommit: \w+ step 7\n/m);
  expect(stdout).not.toContain("step 2");
});

test("added, modified, deleted and renamed files are found, committed or not", ({ repo }) => {
  repo.commit({ a: "a", b: "b", c: LONG, d: "d", e: "e", f: "f" });
  repo.handOver();
  repo.commit({ a: "changed", b: null, c: null, c2: `${LONG}more\n`, new1: "1" });
  repo.write({ d: "changed", e: null, new2: "2" });
  renameSync(repo.path("f"), repo.path("f2"));
  expect(changes(repo)).toEqual([
    "modified a",
    "deleted b",
    "renamed c c2",
    "modified d",
    "deleted e",
    "renamed f f2",
    "added new1",
    "added new2",
  ]);
});

test("the author's uncommitted work, committed unchanged, is no drift", ({ repo }) => {
  repo.commit({ gone: "1" });
  repo.write({ "README.md": "edited\n", new: "1", gone: null });
  repo.handOver();
  repo.commit({});
  expect(repo.resolve().drift).toMatchObject({
    commits: 1,
    files: [],
    files_total: 0,
    work: "present",
    complete: true,
  });
});

test("a second edit to a dirty file is drift, even at exact", ({ repo }) => {
  repo.write({ "README.md": "once\n" });
  repo.handOver();
  repo.write({ "README.md": "twice\n" });
  expect([repo.resolve().handover.git_state, changes(repo)]).toEqual(["exact", ["modified README.md"]]);
});

test("a change of mode, and an edit that was taken back, are no drift", ({ repo }) => {
  repo.commit({ a: "1", b: "1" });
  repo.handOver();
  repo.commit({ b: "2" });
  repo.write({ b: "1" });
  chmodSync(repo.path("a"), 0o755);
  expect(changes(repo)).toEqual([]);
});

test("with autocrlf, only a real edit is drift, also to a file that was committed with CRLF", ({ repo }) => {
  repo.commit({ "old.txt": "one\r\n", "other.txt": "one\r\n" });
  repo.git("config", "core.autocrlf", "true");
  repo.write({ "old.txt": "one\r\ntwo\r\n", "new.txt": "new\r\n" });
  repo.handOver();
  repo.commit({});
  chmodSync(repo.path("other.txt"), 0o755);
  expect(repo.resolve().drift).toMatchObject({ files: [], work: "present" });
  repo.write({ "new.txt": "edited\r\n" });
  expect(changes(repo)).toEqual(["modified new.txt"]);
});

test("with a clean filter, only a real edit is drift", ({ repo }) => {
  repo.git("config", "filter.upper.clean", "tr a-z A-Z");
  repo.commit({ ".gitattributes": "*.up filter=upper\n", "a.up": "one\n" });
  repo.write({ "a.up": "two\n" });
  repo.handOver();
  repo.commit({});
  expect(changes(repo)).toEqual([]);
  repo.write({ "a.up": "three\n" });
  expect(changes(repo)).toEqual(["modified a.up"]);
});

test("files that the note names come first", ({ repo }) => {
  const named = [
    "app/[id]/page.tsx",
    "docs/my notes.md",
    "lib/abs.ts",
    "lib/auth/oauth.ts",
    "lib/db/pool.ts",
    "lib/line.ts",
    "x/Makefile",
    "x/žluť.ts",
  ];
  const others = ["a/index.ts", "lib/auth.ts", "other/line.ts", "x/ť.ts"];
  repo.handOver(
    note(
      `Fix **oauth.ts**, then \`lib/line.ts:42\` and db/pool.ts. See [id]/page.tsx, "my notes.md", the Makefile, https://example.com/shop/blob/main/lib/abs.ts#L3, b/index.ts and žluť.ts.`,
    ),
  );
  repo.commit(Object.fromEntries([...named, ...others].map((path) => [path, path])));
  expect(repo.resolve().drift.files.map(({ path, named }) => [path, named])).toEqual([
    ...named.map((path) => [path, true]),
    ...others.map((path) => [path, false]),
  ]);
});

test("a long list says what it left out and how to get it", ({ repo }) => {
  repo.handOver();
  repo.write(Object.fromEntries(Array.from({ length: 87 }, (_, index) => [`many/${index}`, "x"])));
  expect(repo.run("handover", "--resolve").stdout).toContain(
    "Changed: 87 files since the note, 20 shown. All of them: majordomus handover --resolve --json\n",
  );
  expect(changes(repo)).toHaveLength(87);
});

test("without its snapshot a record whose list was cut is incomplete, and its unlisted files are not called drift", ({
  repo,
}) => {
  repo.commit({ "z.txt": "tracked" });
  repo.write({
    "README.md": "edited",
    ...Object.fromEntries(Array.from({ length: 250 }, (_, index) => [`a/${100 + index}`, "x"])),
  });
  repo.handOver();
  repo.commit({ "a/100": "changed", "z.txt": "changed" });
  expect(repo.resolve().drift).toMatchObject({ complete: true, work: "present", files_total: 2 });
  repo.write({ [`${VAULT}/objects`]: null });
  expect(repo.resolve().drift).toMatchObject({
    complete: false,
    gaps: ["list_cut"],
    work: "unknown",
    files: [{ path: "a/100" }, { path: "z.txt" }],
  });
  expect(repo.run("handover", "--resolve").stdout).toMatch(/^Incomplete: /m);
});

test("a record without blobs is incomplete, and still shows what it can", ({ repo }) => {
  repo.write({ "README.md": "edited" });
  const { path } = repo.handOver();
  const text = repo.read(path).replace(/changed_blobs:\n.*\n/, "");
  rmSync(repo.path(".git/majordomus"), { recursive: true });
  repo.write({ [path]: null, [`${HANDOVERS}/old.md`]: text, new: "1" });
  expect(repo.resolve().drift).toMatchObject({
    complete: false,
    gaps: ["no_blobs"],
    work: "unknown",
    files: [{ path: "new" }],
  });
});

test("freshness follows the policy, and a date in the future is called out", ({ repo }) => {
  repo.handOver(note(), at("2026-09-03T00:00:00Z"));
  const freshness = (time: string) => repo.resolve(at(time)).handover.freshness;
  expect(
    ["2026-09-03T11:59:59Z", "2026-09-03T12:00:00Z", "2026-09-04T23:59:59Z", "2026-09-05T00:00:00Z"].map(freshness),
  ).toEqual(["fresh", "aging", "aging", "stale"]);
  repo.write({ ".ai/repo/policy.yaml": "session:\n  freshness: {fresh_minutes: 1, stale_minutes: 2}\n" });
  expect(repo.run("handover", "--resolve", at("2026-09-03T00:02:00Z")).stdout).toContain("\nFreshness: stale\n");
  expect(repo.run("handover", "--resolve", at("2026-09-02T00:00:00Z")).stdout).toMatch(/^Warning: .*future/m);
});

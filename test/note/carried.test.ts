import { expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";

const DECIDED = "# Decisions\n- Amounts stay integers\n";
const TO_DO = "- [ ] rotate the staging key\n";
const suffix = ({ id }: { id: string }) => id.slice(-16, -8);
const briefing = (repo: Repo, ...flags: string[]): string => repo.json("briefing", ...flags).briefing;
const lines = (count: number, text: string) => Array.from({ length: count }, (_, n) => `- ${text} ${n}\n`).join("");

test("a decision outlives its note, and `done`, and stays out of other threads", ({ repo }) => {
  const first = repo.handOver(note() + DECIDED);
  repo.handOver();
  repo.handOver();
  expect(briefing(repo)).toMatch(
    new RegExp(`newer word wins:\nIn ${suffix(first)}\\w*, under "Decisions":\n\\| - Amounts stay integers\n`),
  );
  repo.handOver(note("other work"), "--new");
  expect(briefing(repo)).not.toContain("Amounts");

  repo.json("done", "shipped", "--thread", first.id);
  expect(repo.run("log", "--thread", first.id).stdout).toMatch(
    /^Objective: fix it\n\n.*\(completed\) shipped\n(?:.*finish it\n){3}[^]*Amounts/,
  );
  repo.handOver(note(), "--thread", first.id);
  expect(briefing(repo)).toContain("Amounts");
});

test("an unticked item is named when it is dropped, and carried until it is ticked", ({ repo }) => {
  repo.handOver(note() + TO_DO);
  expect(repo.run("handover", { input: note() }).stderr).toMatch(/leaves out 1 unticked item.*rotate the staging key/);
  expect(repo.run("handover", { input: note() }).stderr).toBe("");
  expect(briefing(repo)).toContain(`| ${TO_DO}`);
  repo.handOver(`${note()}- [x] Rotate the staging key\n`);
  repo.handOver();
  expect(briefing(repo)).not.toContain("staging");
});

test.for(["#", "##"])("gotchas after 300 changed files and an appendix, under %s, are kept", (mark, { repo }) => {
  const tail = `${mark} Changed files\n${lines(300, "src/some/deep/folder/changed-file")}${mark} Appendix\n${lines(50, "log")}`;
  repo.handOver(note("fix it", `half done\n${tail}${mark} Gotchas\n- the cache lies\n- tests need UTC`));
  const text = briefing(repo);
  expect(text).toContain('Under "Gotchas":\n| - the cache lies\n| - tests need UTC\n');
  expect(text).toMatch(/^Cut: .*"Changed files", "Appendix"$/m);
  expect(text).not.toContain("only in:");
});

test("when room is short the required sections come first, and the items that only `log` shows are counted", ({
  repo,
}) => {
  repo.handOver(`${note()}# Decisions\n${lines(900, "decision number")}`);
  repo.handOver(`${note("fix it", lines(250, "state line"))}# Appendix\n${lines(200, "log")}`);
  const text = briefing(repo);
  expect(text).toContain("state line 249\n");
  const hidden = Number(/^(\d+) more lasting items only in: `majordomus log/m.exec(text)?.[1]);
  expect(hidden + (text.match(/decision number \d+\n/g)?.length ?? NaN)).toBe(900);
  expect(repo.json("log").items).toHaveLength(900);
  for (const budget of [300, 450, 700, 1000, 2000, 9000])
    expect(Buffer.byteLength(briefing(repo, "--budget", `${budget}`))).toBeLessThanOrEqual(budget);
});

test("lasting items follow the policy, and hold nothing forgotten or secret", ({ repo }) => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const first = repo.handOver(`${note() + DECIDED}- log in with ${token}\n# Promises\n- no downtime\n`);
  repo.handOver();
  expect(briefing(repo)).not.toMatch(/ghp_|downtime/);
  repo.write({ ".ai/repo/policy.yaml": "handover: {lasting_sections: [Promises]}\n" });
  expect(briefing(repo)).toMatch(/Amounts stay[^]*no downtime/);
  repo.json("forget", first.id, "--yes");
  expect(repo.json("log").items).toEqual([]);
});

test("`log PATH` lists the notes of any thread that changed or name it", ({ repo }) => {
  repo.write({ "src/auth/login.ts": "one\n" });
  const dirty = repo.handOver(note("dirty"));
  repo.commit({});
  repo.git("switch", "-qc", "topic");
  repo.handOver(note("the auth docs"), "--new");
  repo.commit({ "src/auth/login.ts": "two\n" });
  const committed = repo.handOver(note("the auth docs"));
  repo.commit({ "src/auth/login.tsx": "other\n", "src/authors.md": "x\n" });
  const naming = repo.handOver(note("naming", "see `login.ts`"), "--new");
  const found = (...args) => repo.json("log", ...args).notes.map(({ id, changed, named }) => [id, changed, named]);

  expect(found("login.ts", { cwd: "src/auth" })).toEqual([
    [naming.id, false, true],
    [committed.id, true, false],
    [dirty.id, true, false],
  ]);
  expect(found("src/auth/", "--thread", committed.id)).toEqual([[committed.id, true, false]]);
  expect(repo.run("log", "absent.ts")).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringContaining("no note"),
  });
  expect(repo.run("log", "../elsewhere").status).toBe(2);
});

test("a typed line end in a `done` message is stored with a warning", ({ repo }) => {
  repo.handOver();
  expect(repo.run("done", "shipped\\nat last")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("two characters"),
  });
});

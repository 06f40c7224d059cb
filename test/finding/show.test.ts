import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { at, HANDOVERS, note, test, VAULT } from "../support/sandbox";
import { giveToTeammate, rewrite } from "./shelve";

test("a record is shown with its facts, by id, prefix or path", ({ repo }) => {
  repo.write({ "new.ts": "x" });
  const head = repo.git("rev-parse", "HEAD");
  const { id, path } = repo.handOver(note(), "--verify", "false", at("2026-09-03T20:00:00Z"));
  repo.commit({});
  for (const reference of [id, id.slice(-16, -10), path, repo.path(path)]) {
    expect(repo.run("show", reference, at("2026-09-03T23:00:00Z")).stdout.replace(/\d+ s\)/, "0 s)")).toBe(
      `Handover: ${path}\nBranch: main\nCommit: ${head}\nGit state: advanced\n` +
        `Created: 2026-09-03T20:00:00Z (3h ago)\nTask: none\nFrom: tester, written in ${repo.root}\n` +
        `Verify: false failed (exit 1, 0 s)\nUncommitted: 1 file: new.ts\n---\n${note()}`,
    );
  }
  repo.git("switch", "-qc", "other");
  expect(repo.json("show", id).handover).toMatchObject({ id, git_state: "different_context", note: note() });
});

test("an ambiguous prefix lists the candidates, and what cannot be shown says why", ({ repo }) => {
  const { id, path } = repo.handOver();
  const [first, second] = ["1", "2"].map((last) => `${id.slice(0, -16)}abcabcabcabcabc${last}`);
  repo.write({ [`${HANDOVERS}/${first}.md`]: repo.read(path), [`${HANDOVERS}/${second}.md`]: "junk" });
  const ambiguous = repo.run("show", "abcabc");
  expect(ambiguous.status).toBe(10);
  expect(ambiguous.stderr).toContain(`${second}\nmajordomus:   ${first}\n`);
  expect(repo.run("show", second)).toMatchObject({ status: 12, stderr: expect.stringContaining("no whole header") });
  expect(repo.run("show", "nothing").status).toBe(12);
  expect(repo.run("show", id, "--diff", "--note").status).toBe(2);
  repo.json("forget", id, "--yes");
  expect(repo.run("show", id)).toMatchObject({ status: 12, stderr: expect.stringContaining("was forgotten") });
});

test("--note carries a note unchanged to another branch", ({ repo }) => {
  const text = `\n---\ntitle: x\n---\n${note("\x1b[31mred\t \u202e e\u0301")}\n\n`;
  const { id } = repo.handOver(text);
  repo.git("switch", "-qc", "other");
  expect(repo.exec(["bash", "-c", `majordomus show ${id} --note | majordomus handover`]).status).toBe(0);
  expect(repo.resolve().handover).toMatchObject({ branch: "other", note: text });
});

test("--note is exact also for bytes that are not UTF-8", ({ repo }) => {
  const record = repo.handOver();
  const tail = Buffer.from([0xff, 0xc3, 0x0d, 0x0a, 0x41]);
  rewrite(repo, record, (text) => Buffer.concat([Buffer.from(text), tail]));
  repo.exec(["bash", "-c", `majordomus show ${record.id} --note > out`]);
  expect(readFileSync(repo.path("out"))).toEqual(Buffer.concat([Buffer.from(note()), tail]));
});

test("nothing in a record drives a terminal or forges a fact", ({ repo }) => {
  repo.write({ "a\nGit state: forged": "x" });
  const { id } = repo.handOver(note("\x1b]0;title\x07"));
  for (const flag of ["", "--note", "--diff"]) {
    const { stdout } = repo.onTerminal(`majordomus show ${id} ${flag}`, { env: { NO_COLOR: "1" } });
    expect(stdout).toContain("\\u001b]0;title\\u0007");
    expect(stdout).not.toMatch(/\x1b|^Git state: forged/m);
  }
});

test("a teammate's record is shown as theirs in every form", ({ repo }) => {
  const record = repo.handOver();
  giveToTeammate(repo, record, "peer");
  expect(repo.run("show", record.id).stdout).toMatch(/^From: teammate peer;/m);
  expect(repo.json("show", record.id).handover).toMatchObject({ origin: "teammate", teammate: "peer" });
  for (const flag of ["--note", "--diff"]) expect(repo.run("show", record.id, flag).stderr).toContain("teammate peer");
});

test("a record that only another worktree holds is found", ({ repo }) => {
  const linked = repo.worktree("linked", "-b", "side");
  const { id, path } = linked.handOver(note("elsewhere"));
  repo.write({ [VAULT]: null });
  expect(repo.json("show", id).handover.path).toBe(linked.path(path));
  expect(repo.json("search", "elsewhere").hits).toMatchObject([{ id, branch: "side" }]);
});

test("--diff is a unified diff against the previous note", ({ repo }) => {
  const first = repo.handOver();
  const second = repo.handOver(note("fix it", "done"));
  expect(repo.run("show", second.id, "--diff")).toMatchObject({
    stderr: "",
    stdout:
      `--- ${first.id}\n+++ ${second.id}\n@@ -1,6 +1,6 @@\n` +
      " # Objective\n fix it\n # Current State\n-half done\n+done\n # Next Action\n finish it\n",
  });
  const same = repo.handOver(note("fix it", "done"));
  expect(repo.run("show", same.id, "--diff")).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining("the same"),
  });
});

test("with no previous note, a forgotten one or an absent one, all is added and the reason is given", ({ repo }) => {
  const [first, second, third] = ["one", "two", "three"].map((word) => repo.handOver(note(word)));
  const check = ({ id }, against, words) => {
    const { status, stdout, stderr } = repo.run("show", id, "--diff", "--json");
    expect([status, JSON.parse(stdout).diff.against]).toEqual([0, against]);
    expect(JSON.parse(stdout).diff.patch).toMatch(/^--- \/dev\/null\n.*\n@@ -0,0 \+1,6 @@\n(?:\+.*\n){6}$/);
    expect(stderr).toContain(words);
  };
  check(first, "none", "names no previous");
  repo.json("forget", first.id, "--yes");
  check(second, "forgotten", "was forgotten");
  repo.write({ [second.path]: null, [`${VAULT}/records/written/${second.id}.md`]: null });
  check(third, "absent", "is not in this repository");
});

test("a closing record shows its outcome and message, and says what it is", ({ repo }) => {
  repo.handOver();
  const { id } = repo.json("done", "merged");
  expect(repo.run("show", id).stdout).toMatch(/^Outcome: completed\n[^]*---\nmerged\n$/m);
  expect(repo.run("show", id, "--note")).toMatchObject({
    stdout: "merged\n",
    stderr: expect.stringContaining("closing"),
  });
  expect(repo.run("show", id, "--diff").stdout).toContain("-finish it\n+merged\n");
  expect(repo.json("show", repo.handOver().id, "--diff").diff.against).toBe("closing");
  expect(repo.run("show", repo.json("done").id, "--note")).toMatchObject({ status: 0, stdout: "" });
});

import { symlinkSync } from "node:fs";
import { expect } from "vitest";
import { at, HANDOVERS, note, test, VAULT } from "../support/sandbox";
import { giveToTeammate, rewrite } from "./shelve";

const texts = (repo, ...args) => repo.json("search", ...args).hits.map(({ text }) => text);

test("hits come newest first across branches, each with id, branch, age and line", ({ repo }) => {
  const old = repo.handOver(note("OAuth first", "  no oauth yet"), at("2026-09-01T10:00:00Z"));
  repo.git("switch", "-qc", "fix/login");
  const recent = repo.handOver(note("x", "y", "test OAUTH"), at("2026-09-04T07:00:00Z"));
  const now = at("2026-09-04T10:00:00Z");
  expect(repo.run("search", "oauth", now)).toMatchObject({
    stderr: "",
    stdout:
      `${recent.id.slice(-16)}  fix/login  3h ago  6: test OAUTH\n` +
      `${old.id.slice(-16)}  main       3d ago  2: OAuth first\n` +
      `${old.id.slice(-16)}  main       3d ago  4: no oauth yet\n`,
  });
  expect(repo.json("search", "oauth", "--limit", "1")).toEqual({
    hits: [{ id: recent.id, branch: "fix/login", created_at: "2026-09-04T07:00:00Z", line: 6, text: "test OAUTH" }],
    more: true,
  });
  expect(repo.run("search", "oauth", "--limit", "2").stderr).toContain("newest 2 hits");
  expect(repo.json("search", "oauth", "--limit", "3").more).toBe(false);
  expect(texts(repo, "oauth", "--since", "1d", now)).toEqual(["test OAUTH"]);
  expect(texts(repo, "oauth", "--branch", "main")).toEqual(["OAuth first", "no oauth yet"]);
  expect(texts(repo, "oauth", "--section", "status")).toEqual(["no oauth yet"]);
});

test("the header's time decides the order, not the name, also under a limit", ({ repo }) => {
  repo.handOver(note("hit, newest"), at("2026-09-05T10:00:00Z"));
  for (const day of [1, 3, 2]) repo.handOver(note(`hit ${day}`), at(`2026-09-0${day}T10:00:00Z`));
  expect(texts(repo, "hit")).toEqual(["hit, newest", "hit 3", "hit 2", "hit 1"]);
  expect(texts(repo, "hit", "--limit", "1")).toEqual(["hit, newest"]);
});

test("the text is literal, and the header is not searched", ({ repo }) => {
  repo.handOver(note("a.*b [x] --force", "axxb"));
  expect(texts(repo, ".*B [")).toEqual(["a.*b [x] --force"]);
  expect(repo.run("search", "--", "--force").stdout).toContain("2: a.*b");
  expect(repo.run("search", "schema_version")).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "majordomus: no hits\n",
  });
});

test("bad input is refused, and searching creates nothing", ({ repo }) => {
  for (const args of [
    [],
    [""],
    [" "],
    ["a\nb"],
    ["a", "b"],
    ["a", "--since", "x"],
    ["a", "--branch", "a b"],
    ["a", "--limit", "0"],
  ]) {
    expect(repo.run("search", ...args).status).toBe(2);
  }
  expect(repo.json("search", "a")).toEqual({ hits: [], more: false });
  expect([repo.exists(".ai"), repo.exists(VAULT)]).toEqual([false, false]);
});

test("any heading is a section, each time that it stands", ({ repo }) => {
  repo.handOver(`${note("dns 1")}# Risks\ndns 2\n## More\ndns 3\n# Other\ndns 4\n# risks\ndns 5\n`);
  expect(texts(repo, "dns", "--section", "Risks")).toEqual(["dns 2", "dns 3", "dns 5"]);
  expect(texts(repo, "dns", "--section", "Absent")).toEqual([]);
});

test("--branch follows a rename, and tells apart branches with one key", ({ repo }) => {
  for (const branch of ["a/b", "a-b", "1.10"]) {
    repo.git("switch", "-qc", branch);
    repo.handOver(note(`hit on ${branch}`));
  }
  repo.git("branch", "-m", "a/b", "renamed");
  expect(texts(repo, "hit", "--branch", "renamed")).toEqual(["hit on a/b"]);
  expect(repo.run("search", "hit", "--branch", "renamed").stdout).toContain("  renamed (was a/b)  ");
  expect(repo.json("search", "hit", "--branch", "renamed").hits).toMatchObject([
    { branch: "a/b", renamed_to: "renamed" },
  ]);
  expect(repo.run("search", "hit", "--branch", "a-b").stdout).toContain("  a-b  ");
  expect(texts(repo, "hit", "--branch", "1.10")).toEqual(["hit on 1.10"]);
});

test("closing records and teammates' are searched, and forgotten ones are not", ({ repo }) => {
  const gone = repo.handOver(note("hit gone"));
  const text = repo.read(gone.path);
  repo.json("forget", gone.id, "--yes");
  repo.write({ [gone.path]: text });
  giveToTeammate(repo, repo.handOver(note("hit theirs")), "peer");
  repo.handOver();
  repo.json("done", "hit closing");
  expect(texts(repo, "hit").sort()).toEqual(["hit closing", "hit theirs"]);
  expect(repo.run("search", "theirs").stdout).toContain("main (from peer)");
});

test("records of every form that --list reads are searched, and other files are skipped as it skips them", ({
  repo,
}) => {
  const damaged = repo.handOver(note("hit damaged vault"));
  const usual = repo.read(damaged.path);
  rewrite(repo, repo.handOver(note("hit crlf")), (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
  rewrite(repo, repo.handOver(note("?hit latin1")), (text) => Buffer.from(text.replace("?", "\xe9"), "latin1"));
  repo.handOver(note("x", `${"filler\n".repeat(100_000)}hit large`));
  repo.write({
    [`${VAULT}/records/written/${damaged.id}.md`]: "junk",
    [`${HANDOVERS}/by-hand.md`]: usual.replace("damaged vault", "by hand").replace("---\n\n", "---\n"),
    [`${HANDOVERS}/future.md`]: usual.replace("schema_version: 1", "schema_version: 2"),
    [`${HANDOVERS}/no-day.md`]: usual.replace(/created_at: \S{10}/, "created_at: 2026-02-30"),
    [`${HANDOVERS}/folder.md/x`]: "",
  });
  symlinkSync(repo.path(damaged.path), repo.path(`${HANDOVERS}/link.md`));
  repo.exec(["mkfifo", `${HANDOVERS}/fifo.md`]);
  expect(texts(repo, "hit").sort()).toEqual([
    "hit by hand",
    "hit crlf",
    "hit damaged vault",
    "hit large",
    "\ufffdhit latin1",
  ]);
  const { stderr } = repo.run("search", "hit");
  expect(stderr.match(/skipped/g)).toHaveLength(6);
  expect(stderr).toBe(repo.run("handover", "--list").stderr);
});

test("a long line is cut around the hit, and a hit cannot drive a terminal", ({ repo }) => {
  repo.handOver(note(`${"ß e\u0301 ".repeat(50_000)}Needle${" tail".repeat(999)}`, "needle \x1b[2J"));
  const [long, odd] = repo.run("search", "needle").stdout.split("\n");
  expect(long).toMatch(/ 2: ….{50,60}Needle.{150,180}…$/);
  expect(odd).toMatch(/needle \\u001b\[2J$/);
});

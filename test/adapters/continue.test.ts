import { chmodSync, utimesSync } from "node:fs";
import { expect } from "vitest";
import { at, note, test, type Repo } from "../support/sandbox";
import { jsonLines, linesOf } from "./captured";

const SECRET = `ghp_${"aB3dE6gH9".repeat(4)}`;
const journals = (repo: Repo) =>
  repo
    .list(".git/majordomus/agents/journals")
    .map((name) => repo.read(`.git/majordomus/agents/journals/${name}`))
    .join("");

/** Puts a captured transcript where the host keeps it, as if it had just been written in `repo`. */
function leave(repo: Repo, host: "claude" | "codex", { id = "one", request = "make the zebra", age = 0 } = {}) {
  const text = linesOf(`${host}-transcript`)
    .join("\n")
    .replaceAll('"/repo', `"${repo.root}`)
    .replaceAll("make the zebra", request)
    .replace(/"timestamp":"[^"]*"/g, `"timestamp":"${new Date(Date.now() + 1000).toISOString()}"`)
    .replace(/(?<="id":")01a2b1c0-3217[^"]*/, id);
  const folder = host === "codex" ? ".codex/sessions/2026/01/01" : `.claude/projects/${repo.root.replace(/\W/g, "-")}`;
  const home = repo.sandbox.at("home");
  home.write({ [`${folder}/${id}.jsonl`]: text });
  utimesSync(home.path(`${folder}/${id}.jsonl`), new Date(), new Date(Date.now() - age));
  repo.write({ "z.txt": "new" });
  return home.path(`${folder}/${id}.jsonl`);
}

/** A host that prints its arguments, its folder, and what its start hook gives it. */
function install(repo: Repo, name: string) {
  const script = `#!/bin/sh
printf '[%s]' "$@" "$PWD" "$CLAUDECODE"
echo '{"session_id":"new","source":"startup"}' | majordomus hook start --host ${name === "agent" ? "cursor" : name}
exit 7\n`;
  repo.sandbox.at("bin").write({ [name]: script });
  chmodSync(repo.sandbox.at("bin").path(name), 0o755);
}

test("--from claude gives the user's words and the files, and none of the host's text", ({ repo }) => {
  leave(repo, "claude");
  const { briefing } = repo.json("continue", "--from", "claude");
  for (const part of ["| make the zebra\n", "| /fix the okapi\n", "| ALPHA\n"]) expect(briefing).toContain(part);
  expect(briefing).toMatch(/State: open on main; Claude Code.*usage limit[^]*Changed: z.txt \(uncommitted\)/);
  expect(briefing).not.toMatch(/compact|\(text\)|preamble|okapi well|API Error/);
  expect(repo.run("briefing").stdout).toMatch(/Cut off: .*z.txt; `majordomus continue \w+`/);
});

test("--from takes the newest transcript of this worktree that is not the caller's own", ({ repo }) => {
  leave(repo, "codex", { id: "old", request: "OLD", age: 9000 });
  leave(repo, "codex", { id: "wanted", request: "WANTED", age: 6000 });
  leave(repo.worktree("repo/nested", "-b", "other"), "codex", { id: "nested", request: "NESTED" });
  leave(repo.sandbox.repo("repo-2"), "codex", { id: "beside", request: "BESIDE" });
  leave(repo, "codex", { id: "self", request: "SELF" });
  const { stdout } = repo.run("continue", "--from", "codex", { env: { CODEX_SESSION_ID: "self" } });
  expect(stdout.match(/(?<=\| )(OLD|WANTED)|NESTED|BESIDE|SELF/g)).toEqual(["WANTED"]);
});

test("--from masks secrets, and under an opt-out neither shows nor keeps the words", ({ repo }) => {
  leave(repo, "codex", { request: `deploy the zebra with ${SECRET}` });
  expect(repo.run("continue", "--from", "codex").stdout + journals(repo)).not.toContain(SECRET);
  expect(repo.run("continue", "--from", "codex").stdout).toContain("deploy the zebra");
  repo.git("config", "majordomus.prompts", "false");
  const { stdout } = repo.run("continue", "--from", "codex");
  expect(stdout).toContain("words are left out");
  expect(stdout + journals(repo)).not.toContain("zebra");
});

test("--from reads a transcript that is older than a journal may be, or whose files are as they were", ({ repo }) => {
  leave(repo, "codex");
  expect(repo.run("continue", "--from", "codex", at("2200-01-01")).stdout).toMatch(/make the zebra[^]*Changed: z.txt/);
  expect(journals(repo)).not.toContain("zebra");
  repo.write({ "z.txt": null });
  expect(repo.run("continue", "--from", "codex").stdout).toContain("make the zebra");
});

test("--from says when there is no transcript, or none that it can read", ({ repo }) => {
  const refusal = (host: string) => repo.run("continue", "--from", host);
  const saying = (text: string) => ({ status: 12, stdout: "", stderr: expect.stringContaining(text) });
  expect(refusal("claude")).toMatchObject(saying("Claude Code has no conversation in this worktree"));
  repo.write({ [leave(repo, "claude")]: jsonLines([{ version: 9, said: "hello" }]) });
  expect(refusal("claude")).toMatchObject(saying("its format is not known"));
  leave(repo, "claude", { id: "older", age: 9000 });
  expect(refusal("claude")).toMatchObject({ status: 0, stderr: expect.stringMatching(/one.jsonl cannot be read/) });
});

test("a finished thread that is taken up is said to be open, as it then is", ({ repo }) => {
  const { id } = repo.handOver();
  repo.json("done", "shipped");
  expect(repo.run("continue", id).stdout).toMatch(
    /^State: open on main.*\nFinished earlier: with the message "shipped"/m,
  );
  expect(repo.json("board").threads).toMatchObject([{ status: "open" }]);
});

test("--in starts the host here on the named work, with the user's arguments and nothing of the note", ({ repo }) => {
  install(repo, "copilot");
  const { id } = repo.handOver(note("the parser", "half done", "Count the stripes"));
  repo.handOver(note("the help", "begun", "Translate the help"), "--new");
  const { status, stdout } = repo.run("continue", id, "--in", "copilot", "--", "--json", "a b", {
    env: { CLAUDECODE: "1" },
  });
  const [, given, briefing] = /^([^{]*)(.*)/.exec(stdout)!;
  expect(status).toBe(7);
  expect(given.replace(/continue \w+`.*?\]/, "continue ID]")).toBe(
    `[-i][Majordomus: run \`majordomus continue ID][--json][a b][${repo.root}][]`,
  );
  expect(briefing.match(/Count the stripes|Translate the help/g)).toEqual(["Count the stripes"]);
  expect(repo.run("continue", /continue (\w+)/.exec(given)![1]).stdout).toContain("Count the stripes");
});

test("--from with --in is the one command between a limit and the next agent", ({ repo }) => {
  install(repo, "codex");
  leave(repo, "claude");
  const [, given, briefing] = /^([^{]*)(.*)/.exec(repo.run("continue", "--from", "claude", "--in", "codex").stdout)!;
  expect(given).not.toContain("zebra");
  expect(briefing).toMatch(/Cut off: .*z.txt/);
  expect(repo.run("continue", /continue (\w+)/.exec(given)![1]).stdout).toContain("| make the zebra");
});

test("--in names a host that is not installed, and those that are", ({ repo }) => {
  install(repo, "agent");
  const env = { PATH: repo.sandbox.bin };
  expect(repo.run("continue", "--in", "claude", { env })).toMatchObject({
    status: 12,
    stderr: expect.stringMatching(/Claude Code is not installed[^]*one that is: cursor/),
  });
});

test.for([
  ["--", "x"],
  ["abc", "--from", "claude"],
  ["--in", "codex", "--json"],
  ["--in", "emacs"],
  ["--in", "claude,emacs"],
  ["--in", "claude,"],
  ["--in", "claude,codex,claude"],
])("continue %s %s is a usage error", (args, { repo }) => expect(repo.run("continue", ...args).status).toBe(2));

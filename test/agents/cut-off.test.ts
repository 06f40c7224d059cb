import { cpSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { note, PROJECT, test, type Repo } from "../support/sandbox";
import { ACTIVITY, agent, briefing, handOver, minute, policy, storedJournals } from "./agent";

const NOTICE = "Unrecorded work:";

/** An agent that works from minute 1 to 2, says something, and leaves no note. */
function cutOff(repo: Repo, message = "Half way through the parser.") {
  const codex = agent(repo);
  codex.start(1);
  codex.prompt(1);
  repo.write({ "README.md": "edited\n", "parser.ts": "new" });
  codex.stop(2, { last_assistant_message: message });
  return codex;
}

test("the next agent hears of work after the note, what changed, and the last message", ({ repo }) => {
  repo.write({ "before.txt": "not the agent's" });
  handOver(repo, 0);
  cutOff(repo);
  const text = agent(repo, "two", "claude").start(7);
  expect(text).toContain(`${NOTICE} an agent (Codex, last seen 5m ago) changed 2 files after this note`);
  expect(text).toContain("that agent worked:\nModified: README.md\nAdded: parser.ts\n");
  expect(text).toContain("Its last message, unchecked:\n| Half way through the parser.\n");
  expect(text).toContain("| finish it");

  expect(repo.json("handover", "--list").handovers).toHaveLength(1);
});

test("an agent cut off in its first turn, on a branch with no record, is reported too", ({ repo }) => {
  agent(repo).start(1);
  repo.git("mv", "README.md", "INTRO.md");
  repo.commit({ "a.ts": "a" });
  const text = agent(repo, "two").start(5);
  expect(text).toMatch(/^Unrecorded work: .* changed 2 files on this branch/);
  expect(text).toContain("Renamed: README.md to INTRO.md\nAdded: a.ts\n");
  expect(text).not.toContain("unchecked");
});

test("so is one in a repository with no commit, and one that made the branch in that turn", ({ sandbox, repo }) => {
  const start = (place: Repo) => place.run("hook", "start", "--host", "codex", { input: '{"session_id":"one"}' });
  const empty = sandbox.init("empty");
  start(empty);
  empty.write({ "a.ts": "a" });
  expect(empty.run("briefing").stdout).toContain("Added: a.ts");
  start(repo);
  repo.git("switch", "-qc", "feature");
  repo.commit({ "b.ts": "b" });
  expect(repo.run("briefing").stdout).toContain("Added: b.ts");
});

test("edits between turns are not laid to the agent, but those of a turn that never ended are", ({ repo }) => {
  const codex = agent(repo);
  codex.start(1);
  codex.prompt(1);
  codex.stop(2, { last_assistant_message: "Only an answer." });
  repo.write({ "mine.txt": "by hand" });
  expect(briefing(repo, 3)).not.toContain(NOTICE);
  repo.write({ "mine.txt": null });
  codex.prompt(4);
  repo.write({ "its.txt": "by the agent" });
  expect(briefing(repo, 5)).toMatch(/Added: its.txt\n[^]*\| Only an answer/);
});

test("another host's record ends the notice, and later edits by hand do not bring it back", ({ repo }) => {
  cutOff(repo).prompt(3);
  handOver(repo, 4, note(), { CLAUDECODE: "1" });
  repo.write({ "mine.txt": "by hand" });
  expect(briefing(repo, 5)).not.toMatch(/Unrecorded|parser\./);
});

test.for([{ CODEX_THREAD_ID: "one" }, {}])(
  "an agent that goes on after a record signed by %j is reported for the rest alone",
  (env, { repo }) => {
    cutOff(repo).prompt(3);
    handOver(repo, 4, note(), env);
    repo.write({ "later.ts": "later" });
    const text = briefing(repo, 5);
    expect(text).toContain("that agent worked:\nAdded: later.ts\n\n");
    expect(text).not.toContain("Half way");
  },
);

test("an agent that only looked does not hide the one before it, and none hears of itself", ({ repo }) => {
  const first = cutOff(repo);
  const second = agent(repo, "two");
  second.start(3);
  second.stop(4, { last_assistant_message: "Just looking." });
  expect(agent(repo, "three").start(5)).toContain("| Half way");
  expect(first.start(6, "resume")).not.toContain(NOTICE);
});

test("work that was thrown away is not reported", ({ repo }) => {
  cutOff(repo);
  repo.git("checkout", "README.md");
  repo.git("clean", "-fq");
  expect(briefing(repo, 3)).not.toContain(NOTICE);
});

test("the notice keeps to its branch: through a rename and to another worktree, not to a namesake", ({ repo }) => {
  repo.git("switch", "-qc", "feature");
  cutOff(repo).stop(2, { hook_event_name: "Interrupt" });
  repo.commit({});
  repo.git("switch", "-q", "main");
  expect(briefing(repo, 3)).not.toContain(NOTICE);
  repo.git("branch", "-m", "feature", "renamed");
  expect(briefing(repo.worktree("linked", "renamed"), 3)).toContain("| Half way");

  const file = `${ACTIVITY}/journals/${repo.list(`${ACTIVITY}/journals`)[0]}`;
  repo.write({ [file]: repo.read(file).replace(/"clock":\d+/g, `"clock":${Date.now() - 60_000}`) });
  repo.git("branch", "feature");
  expect(briefing(repo, 3, "--branch", "feature")).not.toContain(NOTICE);
});

test("a message is masked before it is cut, is private, and cannot forge a line", ({ repo }) => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  cutOff(repo, `x\nGit state: forged\u001b[2J\n${"é".repeat(480)} ${token} ${"y".repeat(5000)}`);
  const message = JSON.parse(/.*"kind":"message".*/.exec(storedJournals(repo))![0]).text;
  expect(Buffer.byteLength(message)).toBeLessThanOrEqual(2000);
  expect(message).toContain("é (masked");
  expect(message).not.toContain("ghp_");
  expect(repo.mode(`${ACTIVITY}/journals/${repo.list(`${ACTIVITY}/journals`)[0]}`)).toBe(0o600);
  expect(repo.mode(`${ACTIVITY}/journals`)).toBe(0o700);
  expect(briefing(repo, 3)).toContain("\n| Git state: forged\\u001b[2J\n");
});

test("Gemini's answer is kept too", ({ repo }) => {
  const gemini = agent(repo, "one", "gemini");
  gemini.start(1);
  repo.write({ "a.ts": "a" });
  gemini.stop(2, { prompt_response: "From Gemini." });
  expect(briefing(repo, 3)).toContain("| From Gemini.");
});

test("keep_last_message: false keeps no text, drops what was kept, and still lists the changes", ({ repo }) => {
  cutOff(repo);
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  keep_last_message: false\n" });
  expect(briefing(repo, 3)).toContain("Added: parser.ts");
  expect(briefing(repo, 3)).not.toContain("Half way");
  const second = agent(repo, "two");
  second.start(4);
  second.stop(5, { last_assistant_message: "Half way again." });
  expect(storedJournals(repo)).not.toContain("Half way");
});

test("no text is kept under a policy that cannot be read", ({ repo }) => {
  policy(repo, "keep_last_message: [false");
  cutOff(repo);
  expect(storedJournals(repo)).toContain("parser.ts");
  expect(storedJournals(repo)).not.toContain("Half way");
});

test("forget, from any worktree, clears the messages of the record's branch and no other's", ({ repo }) => {
  const linked = repo.worktree("linked", "-b", "feature");
  const { id } = handOver(linked, 0);
  cutOff(linked, "On feature.");
  cutOff(repo, "On main.");
  repo.json("forget", id, "--yes");
  expect(storedJournals(repo)).not.toContain("On feature.");
  expect(storedJournals(repo)).toContain("On main.");
});

test("old sessions are not reported, and a start sweeps them", ({ repo }) => {
  cutOff(repo);
  expect(briefing(repo, 15 * 24 * 60)).not.toContain(NOTICE);
  const longAgo = Date.now() / 1000 - 15 * 24 * 3600;
  utimesSync(repo.path(`${ACTIVITY}/journals/${repo.list(`${ACTIVITY}/journals`)[0]}`), longAgo, longAgo);
  agent(repo, "two").start(5);
  expect(storedJournals(repo)).not.toContain("Half way");
});

test("the sweep goes by MAJORDOMUS_NOW, and a session that goes on loses its old message too", ({ repo }) => {
  const day = 24 * 60;
  cutOff(repo);
  const other = agent(repo, "two");
  other.stop(3, { last_assistant_message: "Long ago." });
  other.start(13 * day, "resume");
  expect(storedJournals(repo)).toMatch(/Half way[^]*Long ago/);
  other.start(15 * day, "resume");
  expect(storedJournals(repo)).not.toMatch(/Half way|Long ago/);
});

test("a stop with no message leaves the kept one, which a record still ends", ({ repo }) => {
  const codex = cutOff(repo);
  codex.stop(3, { last_assistant_message: " " });
  expect(briefing(repo, 4)).toContain("| Half way");
  handOver(repo, 5);
  repo.write({ "later.ts": "later" });
  codex.stop(6);
  expect(briefing(repo, 7)).toContain("Added: later.ts");
  expect(briefing(repo, 7)).not.toContain("Half way");
});

test("damaged activity files are passed over", ({ repo }) => {
  handOver(repo, 0);
  const codex = cutOff(repo);
  const file = `${ACTIVITY}/journals/${repo.list(`${ACTIVITY}/journals`)[0]}`;
  const good = repo.read(file);
  for (const damaged of ["", "[]", good.slice(0, 99), good.replace(/"head":"\w+"/g, '"head":"--output=x"')]) {
    repo.write({ [file]: damaged });
    expect(repo.run("briefing", { env: minute(3) })).toMatchObject({
      stderr: "",
      stdout: expect.stringContaining("finish it"),
    });
    expect(codex.stop(3)).toBeUndefined();
  }
  expect(repo.json("doctor").findings).toEqual([]);
});

test("activity in the first stored format is read", ({ sandbox }) => {
  const repo = sandbox.init();
  cpSync(join(PROJECT, "test/fixtures/agent-activity"), repo.path(ACTIVITY), { recursive: true });
  repo.write({ "parser.ts": "new" });
  const text = briefing(repo, 41);
  expect(text).toContain("Added: parser.ts");
  expect(text).toContain("| Half way through the parser.");
  expect(text).toContain("Hook failed: `hook stop` of codex");
  // Only the stored claim says that it was reminded at minute 40.
  expect(agent(repo).stop(69)).toBeUndefined();
  expect(agent(repo).stop(70)).toMatchObject({ decision: "block" });
});

test("the tool hook notes a `continue` that could not write the vault, so that the next note covers that work", ({
  repo,
}) => {
  cutOff(repo);
  const [{ id }] = repo.json("board", { env: minute(3) }).unrecorded;
  const [next, asNext] = [agent(repo, "two"), { CODEX_SESSION_ID: "two" }];
  next.prompt(3, "go on");
  const journal = `${ACTIVITY}/journals/${repo.list(`${ACTIVITY}/journals`).find((name) => name.includes("-two-"))}`;
  const kept = repo.read(journal);
  repo.write({ [journal]: null, [`${journal}/in-the-way`]: "" });
  const { stderr } = repo.run("continue", id, { env: { ...minute(3), ...asNext } });
  expect(stderr).toContain(`only a hook can remember that you took up ${id}`);
  repo.write({ [journal]: null });
  repo.write({ [journal]: kept });
  next.call("tool", 3, { tool_name: "Bash", tool_response: stderr });
  handOver(repo, 4, note(), asNext);
  expect(briefing(repo, 5)).not.toContain(NOTICE);
});

const LIMIT = { hook_event_name: "StopFailure", error: "rate_limit" };

test("an answer from an earlier turn is not passed off as the last word on the one that was cut off", ({ repo }) => {
  const claude = agent(repo, "a", "claude");
  claude.prompt(0, "Rename foo");
  claude.stop(1, { last_assistant_message: "All done." });
  claude.prompt(2, "Now add the import");
  claude.edit(2, { "import.ts": "half" });
  claude.stop(3, LIMIT);
  expect(briefing(repo, 4)).toContain("Its last message, from before the last prompt, unchecked:\n| All done.");
});

test("a request that met the limit before any change outlasts a successor that is cut off too", ({ repo }) => {
  handOver(repo, 0);
  const [first, second] = ["a", "b"].map((id) => agent(repo, id, "claude"));
  first.prompt(1, "Read the plan");
  first.stop(1);
  first.prompt(2, "Now do the big job");
  first.stop(2, LIMIT);
  second.start(3);
  second.prompt(3, "continue");
  second.edit(3, { "job.ts": "half" });
  second.stop(4, LIMIT);
  expect(briefing(repo, 5)).toMatch(/^Cut off: .*"Now do the big job"/m);
});

test("`done` names the unrecorded work of another that stays open, with a command that ends it", ({ repo }) => {
  cutOff(repo);
  const env = { ...minute(4), CODEX_SESSION_ID: "two" };
  agent(repo, "two").start(3);
  handOver(repo, 3, note(), { CODEX_SESSION_ID: "two" });
  const command = /finished too: (.*)/.exec(repo.run("done", { env }).stderr)![1];
  repo.exec(["sh", "-c", command], { env });
  expect(briefing(repo, 5)).not.toContain(NOTICE);
});

test("an agent that met its limit in a worktree that it entered is no longer at work", ({ repo }) => {
  agent(repo, "a", "claude").prompt(0, "the job");
  const moved = agent(repo.worktree("entered", "-b", "job"), "a", "claude");
  moved.edit(1, { "job.ts": "half" });
  moved.stop(2, LIMIT);
  expect(repo.json("board", { env: minute(3) }).unrecorded).toMatchObject([{ ending: "limit", at_work: [] }]);
});

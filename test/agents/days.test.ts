// What the hooks make of the hours and days after a conversation.
import { expect } from "vitest";
import { test, type Repo } from "../support/sandbox";
import { agent, briefing, minute, policy, storedJournals } from "./agent";

const DAY = 24 * 60;
const LIMIT = { hook_event_name: "StopFailure", error: "rate_limit" };

function cutOff(repo: Repo, request: string) {
  const claude = agent(repo, "a", "claude");
  claude.prompt(1, request);
  repo.write({ half: "done" });
  claude.stop(2, LIMIT);
}

test("a finished chat does not come back when someone else edits its file", ({ repo }) => {
  const [a, b] = [agent(repo, "a"), agent(repo, "b")];
  a.prompt(0, "the old job");
  repo.write({ file: "1" });
  a.stop(1);
  repo.write({ file: "1, mended by hand" });
  expect(briefing(repo, 2)).toContain("| the old job");
  repo.commit({ file: "1" });
  repo.write({ file: "2" });
  expect(briefing(repo, 3)).toMatch(/^Unrecorded work: .*all committed/);
  repo.commit({ file: "2" });
  b.prompt(4, "the new job");
  repo.write({ file: "3" });
  expect(briefing(repo, 5).match(/^\| the .*/gm)).toEqual(["| the new job"]);
});

test("a request that met a limit before any change gets a line, and `continue` gives all of it", ({ repo }) => {
  const claude = agent(repo, "a", "claude");
  claude.prompt(1, `Port it. ${"Carefully. ".repeat(20)}Keep the tests.`);
  claude.stop(2, LIMIT);
  expect(briefing(repo, 3)).toMatch(/^Cut off: .*"Port it\..*majordomus continue \w+\n/);
  expect(repo.run("continue", { env: minute(4) }).stdout).toContain("Keep the tests.");
});

test("a setting that cannot be read for a while erases nothing, and words are kept again after it", ({ repo }) => {
  cutOff(repo, "the request");
  const next = agent(repo, "b");
  repo.write({ ".ai/repo/policy.yaml": "handover: [" });
  repo.git("config", "majordomus.prompts", "flase");
  expect(next.start(3)).not.toContain("the request");
  repo.git("config", "--unset", "majordomus.prompts");
  next.prompt(4, "under a broken policy");
  repo.write({ ".ai/repo/policy.yaml": null });
  next.prompt(5, "later words");
  expect(storedJournals(repo).match(/the request|broken policy|later words/g)).toEqual(["the request", "later words"]);
});

test("another worktree's work is on the board, and git's opt-out erases its words where a policy does not", ({
  repo,
  sandbox,
}) => {
  const other = sandbox.at("other");
  repo.git("worktree", "add", "-q", "-b", "side", other.root);
  cutOff(other, "the side job");
  expect(repo.run("board", { env: minute(3) }).stdout).toMatch(/side .*\[unrecorded\].*the side job/);
  expect(briefing(repo, 3)).not.toContain("the side job");
  policy(repo, "keep_prompts: false");
  agent(repo).start(4);
  expect(storedJournals(repo)).toContain("the side job");
  repo.git("config", "majordomus.prompts", "false");
  agent(repo).start(5);
  expect(storedJournals(repo)).not.toContain("the side job");
});

test("a prompt goes after 14 days though its conversation went on, and a password told in words never stays", ({
  repo,
}) => {
  cutOff(repo, "ancient words");
  agent(repo, "a", "claude").prompt(13 * DAY, "the password is Tr0ub4dor, and the token is expired");
  const text = agent(repo, "b").start(15 * DAY);
  expect(text + storedJournals(repo)).not.toMatch(/ancient|Tr0ub4dor/);
  expect(storedJournals(repo)).toContain("the password is (masked assigned secret), and the token is expired");
});

test("a sub-agent prolongs a turn until it stops", ({ repo }) => {
  const codex = agent(repo);
  codex.prompt(0, "the request");
  codex.call("tool", 1, { hook_event_name: "SubagentStart", agent_id: "sub" });
  codex.stop(2);
  repo.write({ its: "1" });
  codex.call("stop", 3, { hook_event_name: "SubagentStop", agent_id: "sub" });
  repo.write({ mine: "by hand" });
  expect(briefing(repo, 4).match(/^Added: .*/gm)).toEqual(["Added: its"]);
});

test("it is asked once at 90% of a usage limit", ({ repo, sandbox }) => {
  const home = sandbox.at("home");
  const codex = agent(repo);
  codex.prompt(0, "the request");
  const editAt = (used: number) => {
    const payload = { type: "token_count", rate_limits: { primary: { used_percent: used } } };
    home.write({ log: `${JSON.stringify({ type: "event_msg", payload })}\n` });
    const answer = codex.edit(1, { a: `${used}` }, { transcript_path: home.path("log") });
    return answer?.hookSpecificOutput.additionalContext;
  };
  expect([89, 90, 95].map(editAt)).toEqual([undefined, expect.stringContaining("90% of the usage limit"), undefined]);
});

test("changes that the user commits on another branch are not reported as gone", ({ repo }) => {
  const codex = agent(repo);
  codex.prompt(0, "the request");
  repo.write({ file: "1" });
  codex.stop(1);
  repo.git("switch", "-qc", "side");
  repo.commit({ file: "1" });
  repo.git("switch", "-q", "main");
  expect(briefing(repo, 2)).toMatch(/^Before you stop/);
});

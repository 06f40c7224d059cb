// Whose work a change is.
import { expect } from "vitest";
import { test, type Repo } from "../support/sandbox";
import { agent, briefing, handOver, minute } from "./agent";

const NOTICE = "Unrecorded work:";
const saying = (text: string) => ({ last_assistant_message: text });
const listed = (text: string) => text.match(/^(?:Added|Modified|Deleted): .*|^\| .*/gm) ?? [];

function turn(
  repo: Repo,
  who: ReturnType<typeof agent>,
  at: number,
  files: Record<string, string | null>,
  said: string,
) {
  who.prompt(at);
  repo.write(files);
  who.stop(at + 1, saying(said));
}

test("a caller that sends no prompt may have been cut off in a turn after a stop or a resume", ({ repo }) => {
  const script = agent(repo);
  script.start(0);
  script.stop(1, saying("Plan ready."));
  expect(briefing(repo, 2)).not.toContain(NOTICE);
  repo.write({ b: "b" });
  expect(briefing(repo, 2)).toMatch(/may have changed 1 file [^]*Added: b\n[^]*\| Plan ready/);
  script.stop(3, saying("b done"));
  expect(briefing(repo, 3)).toContain("may have changed 1 file");
  repo.write({ c: "c" });
  expect(briefing(repo, 4)).toContain("may have changed 2 files");
  script.start(5, "resume");
  repo.write({ d: "d" });
  expect(listed(briefing(repo, 6))).toEqual(["Added: b", "Added: c", "Added: d", "| b done"]);
});

test("one that hands over and stops leaves no notice", ({ repo }) => {
  const script = agent(repo);
  script.start(0);
  repo.write({ b: "b" });
  handOver(repo, 1);
  script.stop(2, saying("Handed over."));
  expect(briefing(repo, 3)).not.toContain(NOTICE);
});

test.for([true, false])("another agent's work between two turns stays its own (prompts: %s)", (prompts, { repo }) => {
  const [claude, codex] = [agent(repo, "a", "claude"), agent(repo, "b")];
  claude.start(0);
  if (prompts) claude.prompt(0);
  claude.stop(1, saying("I only read."));
  codex.start(2);
  if (prompts) codex.prompt(2);
  repo.write({ parser: "half" });
  codex.stop(3, saying("Parser half done."));
  if (prompts) claude.prompt(4);
  claude.stop(5, saying("It is 4."));
  const text = briefing(repo, 6);
  expect(listed(text)).toEqual(["Added: parser", "| Parser half done."]);
  expect(text).not.toContain("Claude");
});

test("a commit between turns is nobody's, and a file's turns add up", ({ repo }) => {
  const codex = agent(repo);
  codex.start(0);
  turn(repo, codex, 0, {}, "Read only.");
  repo.commit({ pulled: "theirs" });
  turn(repo, codex, 2, {}, "It is 4.");
  expect(briefing(repo, 4)).not.toContain(NOTICE);
  turn(repo, codex, 4, { kept: "1", scratch: "1", "README.md": "edited" }, "Begun.");
  repo.write({ mine: "by hand" });
  turn(repo, codex, 6, { kept: "2", scratch: null }, "Tidied.");
  expect(listed(briefing(repo, 8))).toEqual(["Modified: README.md", "Added: kept", "| Tidied."]);
});

test("a conversation that had no turn is not blamed, and hides nobody", ({ repo }) => {
  turn(repo, agent(repo), 0, { b: "b" }, "b half");
  agent(repo, "two").start(2);
  repo.write({ mine: "by hand" });
  expect(listed(briefing(repo, 3))).toEqual(["Added: b", "| b half"]);
});

test("a turn stays open through a start that follows its prompt, and a later resume ends it", ({ repo }) => {
  const codex = agent(repo);
  codex.prompt(0);
  for (const source of ["new", "resume", "compact"]) codex.start(0, source);
  repo.write({ b: "b" });
  codex.start(5, "resume");
  repo.write({ mine: "by hand" });
  expect(listed(briefing(repo, 6))).toEqual(["Added: b"]);
});

test("of agents cut off in a row the last three are told in full, each with its files and message", ({ repo }) => {
  for (const [index, host] of ["codex", "opencode", "claude", "codex"].entries())
    turn(repo, agent(repo, `${index}`, host), index * 2, { [`file${index}`]: host }, `Said ${index}.`);
  const text = briefing(repo, 9);
  expect(listed(text)).toEqual([3, 2, 1].flatMap((index) => [`Added: file${index}`, `| Said ${index}.`]));
  expect(text).toContain("(Codex, last seen 8m ago) changed 1 file");
});

test("an agent cut off after a switch to an existing branch is reported there, for its own part", ({ repo }) => {
  repo.git("switch", "-qc", "existing");
  repo.commit({ old: "old" });
  repo.git("switch", "-q", "main");
  agent(repo).prompt(0);
  repo.git("switch", "-q", "existing");
  expect(briefing(repo, 1)).not.toContain(NOTICE);
  repo.commit({ b: "b" });
  expect(listed(briefing(repo, 1))).toEqual(["Added: b"]);
  repo.git("switch", "-q", "main");
  expect(briefing(repo, 2)).not.toContain(NOTICE);
});

test("a switch after another agent took over, or away from committed work, brings no notice", ({ repo }) => {
  repo.git("branch", "other");
  const script = agent(repo);
  script.start(0);
  repo.write({ b: "b" });
  script.stop(1);
  repo.commit({});
  repo.git("switch", "-q", "other");
  expect(briefing(repo, 2)).not.toContain(NOTICE);
  repo.git("switch", "-q", "main");
  turn(repo, agent(repo, "two", "claude"), 3, {}, "Looked.");
  repo.git("switch", "-qc", "mine");
  repo.write({ mine: "by hand" });
  expect(briefing(repo, 5)).not.toContain(NOTICE);
});

test("a record between two turns does not make an idle agent the author of what it saw", ({ repo }) => {
  const codex = agent(repo);
  turn(repo, codex, 0, {}, "Read only.");
  repo.write({ "README.md": "by hand" });
  handOver(repo, 2);
  repo.git("stash", "-q");
  turn(repo, codex, 3, {}, "Read again.");
  expect(briefing(repo, 5)).not.toContain(NOTICE);
});

test("a `done` from another worktree does not turn old dirty files into new work", ({ repo }) => {
  repo.write({ "README.md": "dirty from before" });
  handOver(repo, 0);
  const script = agent(repo);
  script.start(1);
  repo.worktree("side", "-b", "side").json("done", "--branch", "main", { env: minute(2) });
  expect(script.stop(40)).toBeUndefined();
  expect(briefing(repo, 41)).not.toContain(NOTICE);
  repo.write({ b: "b" });
  expect(script.stop(42)).toBeDefined();
  expect(listed(briefing(repo, 43))).toEqual(["Added: b"]);
});

test("another clone's record covers what was pulled from there, and only once its commit is here", ({
  repo,
  sandbox,
}) => {
  const script = agent(repo);
  script.start(0);
  repo.git("clone", "-q", ".", "../clone");
  const clone = sandbox.at("clone");
  clone.commit({ pulled: "theirs" });
  handOver(clone, 5);
  repo.json("import", "-", { input: clone.run("export", "--output", "-").stdout });
  repo.write({ own: "own" });
  expect(listed(briefing(repo, 6))).toContain("Added: own");
  repo.write({ own: null });
  repo.git("pull", "-q", clone.root, "main");
  expect(script.stop(40)).toBeUndefined();
  expect(briefing(repo, 41)).not.toContain(NOTICE);
});

// Turns that do not stay on one branch or in one worktree.
import { describe, expect } from "vitest";
import { REFTABLE, test, type Repo } from "../support/sandbox";
import { agent, briefing, handOver, storedJournals } from "./agent";

const NOTICE = "Unrecorded work:";
const SAID = { last_assistant_message: "Committed." };
/** A chat that ends normally with all committed gets only one line. */
const BROKEN_OFF = { hook_event_name: "Interrupt" };
const listed = (text: string) => text.split("worked")[1]?.match(/^(?:Added|Modified|Deleted): .*|^\| .*/gm) ?? [];

describe.each([true, false])("prompts: %s", (prompts) => {
  function begin(repo: Repo, at = 1) {
    const codex = agent(repo);
    codex.start(at);
    if (prompts) codex.prompt(at);
    return codex;
  }

  test("commits stay to the agent's name on the branch that it left before its stop", ({ repo }) => {
    repo.commit({ earlier: "not its own" });
    const codex = begin(repo);
    repo.commit({ b: "b" });
    repo.git("switch", "-qc", "feature");
    codex.stop(2, SAID);
    codex.stop(2, BROKEN_OFF);
    expect(listed(briefing(repo, 3, "--branch", "main"))).toEqual(["Added: b", "| Committed."]);
    repo.git("switch", "-q", "main");
    expect(listed(briefing(repo, 3))).toEqual(["Added: b", "| Committed."]);
    handOver(repo, 4);
    expect(briefing(repo, 5)).not.toContain(NOTICE);
  });

  // A reftable has no place to mark, so a turn that ends on the commit where it began shows no moves.
  test.skipIf(REFTABLE)("so do those on a branch that it only passed through, also before a compaction", ({ repo }) => {
    const { id } = handOver(repo, 0);
    repo.write({ mine: "dirty from before" });
    const codex = begin(repo);
    for (const branch of ["one", "two"]) {
      repo.git("switch", "-qc", branch);
      repo.write({ [branch]: branch });
      repo.git("add", branch);
      repo.git("commit", "-qm", branch);
      repo.git("switch", "-q", "main");
      if (branch === "one") codex.start(1, "compact");
    }
    codex.stop(2, SAID);
    codex.stop(2, BROKEN_OFF);
    expect(briefing(repo, 3)).not.toContain(NOTICE);
    expect(listed(briefing(repo, 3, "--branch", "one"))).toContain("Added: one");
    expect(listed(briefing(repo, 3, "--branch", "two"))).toEqual(["Added: two", "| Committed."]);
    repo.json("forget", id, "--yes");
    expect(storedJournals(repo)).not.toContain("Committed.");
  });

  test("what it merely merged, or handed over, before it left is not reported", ({ repo }) => {
    repo.git("switch", "-qc", "theirs");
    repo.commit({ theirs: "theirs" });
    repo.git("switch", "-q", "main");
    const codex = begin(repo);
    repo.git("merge", "-q", "theirs");
    repo.git("switch", "-qc", "feature");
    repo.commit({ b: "b" });
    handOver(repo, 2);
    repo.git("switch", "-qc", "last");
    codex.stop(3, SAID);
    for (const branch of ["main", "theirs", "feature", "last"])
      expect(briefing(repo, 4, "--branch", branch), branch).not.toContain(NOTICE);
  });

  test("an agent that moves to a worktree that it made is credited and reminded there", ({ repo }) => {
    begin(repo);
    const side = repo.worktree("side", "-b", "side");
    side.commit({ b: "b" });
    side.write({ c: "c" });
    expect(agent(side).stop(40, SAID)).toMatchObject({ decision: "block" });
    expect(listed(briefing(side, 41))).toEqual(["Added: b", "Added: c", "| Committed."]);
  });

  test("in an older worktree it is not blamed for what it finds, and keeps its start", ({ repo }) => {
    const side = repo.worktree("side", "-b", "side");
    side.write({ mine: "by hand" });
    begin(repo);
    expect(agent(side).stop(40)).toBeUndefined();
    side.write({ b: "b" });
    expect(agent(side).stop(41)).toMatchObject({ decision: "block" });
    expect(listed(briefing(side, 42))).toEqual(["Added: b"]);
  });

  test("the commits of a turn that never ended are seen from another worktree, up to the next agent", ({ repo }) => {
    const side = repo.worktree("side", "-b", "side");
    side.write({ "README.md": "dirty from before" });
    begin(side);
    expect(briefing(repo, 2, "--branch", "side")).not.toContain(NOTICE);
    side.write({ b: "b" });
    side.git("add", "b");
    side.git("commit", "-qm", "b");
    expect(listed(briefing(repo, 2, "--branch", "side"))).toEqual(["Added: b"]);
    repo.git("worktree", "remove", "--force", side.root);
    repo.git("switch", "-q", "side");
    const next = agent(repo, "two", "claude");
    expect(listed(next.start(3))).toEqual(["Added: b"]);
    repo.commit({ c: "c" });
    next.stop(4);
    expect(listed(briefing(repo, 5))).toEqual(["Added: b"]);
  });
});

// What people do with git between two turns must neither end open work nor keep finished work open.
import { expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import { agent, briefing, LIMIT, minute, rows } from "./agent";

const REQUEST = "Add CSV export, with a header row and quoted commas";
const names = (repo: Repo, at: number) => rows(repo, at).map(({ objective }) => objective);

/** A turn that commits what it changes. */
function commitIn(repo: Repo, id: string, at: number, prompt: string, files: Record<string, string>, end = {}) {
  const claude = agent(repo, id, "claude");
  claude.prompt(at, prompt);
  claude.edit(at, files);
  repo.commit({});
  claude.stop(at + 0.5, end);
  return claude;
}

test("work that is stashed, and edited as soon as it is back, is open", ({ repo }) => {
  repo.commit({ file: "0" });
  agent(repo, "a").turn(0, REQUEST, { file: "1" });
  repo.git("stash", "-q");
  agent(repo, "b").turn(2, "a question in between");
  expect(names(repo, 3)).toEqual([]);
  repo.git("stash", "pop", "-q");
  repo.write({ file: "1, mended by hand" });
  expect(names(repo, 4)).toEqual([REQUEST]);
  agent(repo, "b").turn(5, "another question, later on");
  expect(names(repo, 6)).toEqual([REQUEST]);
});

test.for([["stays"], ["is dropped"]])(
  "work whose stash %s is not opened by another chat's edit",
  ([fate], { repo }) => {
    repo.commit({ file: "0" });
    agent(repo, "a").turn(0, REQUEST, { file: "1" });
    repo.git("stash", "-q");
    agent(repo, "b").turn(2, "a question in between");
    if (fate === "is dropped") repo.git("stash", "drop", "-q");
    agent(repo, "c").turn(3, "the new job", { file: "2" });
    expect(names(repo, 4)).toEqual(["the new job"]);
  },
);

test.for(["--soft", "--mixed"])("a commit that `reset %s` takes back is open work again", (how, { repo }) => {
  commitIn(repo, "old", 0, "an earlier job", { other: "1", file: "0" });
  const claude = agent(repo, "a", "claude");
  claude.prompt(1, REQUEST);
  claude.edit(1, { file: "1" });
  // A commit's date is whatever git was told.
  repo.exec(["git", "commit", "-qam", "work"], { env: { GIT_COMMITTER_DATE: "2099-01-01T00:00:00Z" } });
  claude.stop(1.5);
  expect(names(repo, 2)).toEqual([]);
  repo.git("reset", "-q", how, "HEAD~1");
  repo.git("reset", "-q");
  repo.write({ other: "2" });
  expect(rows(repo, 3)).toMatchObject([{ objective: REQUEST, uncommitted_files: ["file"] }]);
  expect(rows(repo.worktree("linked", "-b", "side"), 3)).toMatchObject([{ objective: REQUEST }]);
  repo.commit({});
  expect(names(repo, 4)).toEqual([]);
});

test("a commit that `reset --hard` drops is not opened by the chat that does the job anew", ({ repo }) => {
  commitIn(repo, "a", 1, REQUEST, { file: "1" });
  repo.git("reset", "-q", "--hard", "HEAD~1");
  agent(repo, "b").turn(2, "the second attempt", { file: "2" });
  expect(names(repo, 3)).toEqual(["the second attempt"]);
});

test.for([
  ["a squash", "csv.ts"],
  ["a squash", "xlsx.ts"],
  ["a merge", "csv.ts"],
])("after %s that this clone has not fetched, further work on %s is not merged", ([how, path], { repo }) => {
  const clone = repo.clone("clone");
  clone.git("switch", "-qc", "topic");
  commitIn(clone, "a", 0, REQUEST, { "csv.ts": "whole" }, LIMIT);
  clone.git("push", "-qu", "origin", "topic");
  if (how === "a merge") repo.git("merge", "-q", "--no-ff", "--no-edit", "topic");
  else repo.commit({ "csv.ts": "whole" }, "squashed");
  repo.git("branch", "-D", "topic");
  const b = agent(clone, "b", "claude");
  b.prompt(2, "Add XLSX export too");
  for (const text of ["only here", "and more"]) {
    b.edit(2, { [path]: text });
    clone.git("add", path);
    clone.exec(["git", "commit", "-qm", text], { env: { GIT_COMMITTER_DATE: "2099-01-01T00:00:00Z" } });
  }
  b.stop(3, LIMIT);
  clone.git("fetch", "-q", "--prune");
  expect(names(clone, 4)).toEqual(["Add XLSX export too"]);
});

test("a branch whose last commit the reviewer dropped before the squash is merged", ({ repo }) => {
  const clone = repo.clone("clone");
  clone.git("switch", "-qc", "topic");
  commitIn(clone, "a", 0, REQUEST, { "csv.ts": "whole" });
  commitIn(clone, "a", 1, "and log it", { "log.ts": "noise" }).handOver(2, note("CSV", "pushed", "Open a PR"));
  clone.git("push", "-qu", "origin", "topic");
  repo.commit({ "csv.ts": "whole" }, "squashed");
  repo.git("branch", "-D", "topic");
  clone.git("fetch", "-q", "--prune");
  expect(rows(clone, 3, "--all")).toMatchObject([{ status: "merged" }]);
});

test("a branch that the user committed, squashed and deleted after the turn is merged", ({ repo }) => {
  repo.git("switch", "-qc", "topic");
  agent(repo).turn(0, REQUEST, { "csv.ts": "whole" });
  repo.commit({});
  repo.git("switch", "-q", "main");
  repo.commit({ "csv.ts": "whole" }, "squashed");
  repo.git("branch", "-D", "topic");
  expect(rows(repo, 2, "--all")).toMatchObject([{ status: "merged" }]);
});

test("a note's files that were committed on another branch are said to be there, and no restore is offered", ({
  repo,
}) => {
  repo.write({ "csv.ts": "whole" });
  agent(repo).handOver(0, note("CSV", "written", "Open a PR"));
  repo.git("switch", "-qc", "topic");
  repo.commit({});
  repo.git("switch", "-q", "main");
  const [start, board] = [briefing(repo, 1), repo.run("board", { env: minute(1) }).stdout];
  expect(start).toContain("Work: missing here, and committed on branch topic: csv.ts\n");
  expect(board).toContain("its files are committed on topic");
  expect(start + board).not.toContain("restore");
  // Another line of work that happens to have the same bytes is not where this went.
  repo.git("switch", "-q", "topic");
  repo.git("checkout", "-q", "--orphan", "unrelated");
  repo.commit({});
  repo.git("switch", "-q", "main");
  repo.git("branch", "-D", "topic");
  expect(briefing(repo, 2)).toContain("`majordomus restore ");
});

test("deleting an experiment's branch does not end the work on its note's branch", ({ repo }) => {
  repo.git("switch", "-qc", "topic");
  commitIn(repo, "a", 0, REQUEST, { "csv.ts": "half" }).handOver(1, note("CSV", "half", "Do quoting"));
  repo.git("switch", "-qc", "try");
  commitIn(repo, "a", 2, "try it with streams", { "stream.ts": "1" });
  repo.git("switch", "-q", "main");
  repo.git("branch", "-D", "try");
  expect(names(repo, 3)).toEqual(["CSV"]);
  repo.git("branch", "-D", "topic");
  expect(rows(repo, 4, "--all")).toMatchObject([{ status: "deleted" }]);
});

test("asking about another worktree's work leaves its row there, with nothing missing", ({ repo }) => {
  const linked = repo.worktree("linked", "-b", "topic");
  agent(linked, "a", "claude").turn(0, REQUEST, { "csv.ts": "half" }, LIMIT);
  const codex = agent(repo, "b");
  codex.prompt(2, "what is going on in topic?");
  codex.run(2, "continue", rows(repo, 2).find(({ branch }) => branch === "topic").id);
  codex.stop(3);
  expect(rows(repo, 4)).toMatchObject([{ worktree: linked.root, missing_files: [], uncommitted_files: ["csv.ts"] }]);
});

test("a hotfix that the same chat committed on another branch is not missing", ({ repo }) => {
  repo.commit({ "csv.ts": "0" });
  repo.git("switch", "-qc", "topic");
  agent(repo, "a", "claude").turn(0, REQUEST, { "csv.ts": "half" }, LIMIT);
  repo.git("stash", "-q");
  repo.git("switch", "-q", "main");
  commitIn(repo, "a", 2, "a quick hotfix for the login page", { "login.ts": "1" });
  repo.git("switch", "-q", "topic");
  repo.git("stash", "pop", "-q");
  expect(rows(repo, 3)).toMatchObject([{ missing_files: [], uncommitted_files: ["csv.ts"] }]);
  expect(briefing(repo, 3)).toMatch(/^Open: .*uncommitted: csv.ts/m);
});

test.for([["--rebase"], ["--no-rebase"]])(
  "work that `pull %s --autostash` carries along is open",
  ([how], { repo }) => {
    const lines = (first: string, last: string) => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;
    repo.commit({ file: lines("1", "9") });
    const clone = repo.clone("clone");
    clone.commit({ other: "1" });
    agent(clone, "a").turn(0, REQUEST, { file: lines("mine", "9") });
    repo.commit({ file: lines("1", "theirs") });
    clone.git("pull", "-q", how, "--no-edit", "--autostash");
    expect(clone.read("file")).toBe(lines("mine", "theirs"));
    expect(names(clone, 2)).toEqual([REQUEST]);
    agent(clone, "b").turn(3, "a question afterwards");
    expect(names(clone, 4)).toEqual([REQUEST]);
  },
);

import { rmSync } from "node:fs";
import { expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";

const lines = (edits: Record<number, string> = {}) =>
  Array.from({ length: 20 }, (_, line) => `${edits[line] ?? `line ${line}`}\n`).join("");
const work = (repo: Repo) => {
  const { handover, drift } = repo.resolve();
  return [handover.git_state, drift.work, ...drift.missing_files];
};

/** A branch with two commits and a note, while main changes the same file nearby. */
function branchWithNote(repo: Repo) {
  repo.commit({ shared: lines() });
  repo.git("switch", "-c", "work");
  repo.commit({ shared: lines({ 5: "mine" }) }, "one");
  repo.commit({ shared: lines({ 5: "mine", 15: "mine too" }), feature: "new\n" }, "two");
  repo.handOver();
  repo.git("switch", "main");
  repo.commit({ shared: lines({ 3: "theirs" }) }, "upstream");
  repo.git("switch", "work");
}

const squash = (repo: Repo, onto: string) => {
  repo.git("reset", "--soft", onto);
  repo.git("commit", "-m", "squashed");
};

const REWRITES: Record<string, (repo: Repo) => unknown> = {
  reworded: (repo) => repo.git("commit", "--amend", "-m", "better words"),
  squashed: (repo) => squash(repo, "HEAD~2"),
  rebased: (repo) => repo.git("rebase", "main"),
  "rebased and squashed": (repo) => [repo.git("rebase", "main"), squash(repo, "main")],
  "rebased and carried on": (repo) => [
    repo.git("rebase", "main"),
    repo.commit({ feature: "newer\n", shared: lines({ 5: "again" }) }),
  ],
};

test.for(Object.keys(REWRITES))("work that was %s is present", (name, { repo }) => {
  branchWithNote(repo);
  REWRITES[name](repo);
  expect(work(repo)).toEqual(["diverged", "present"]);
  expect(repo.run("handover", "--resolve").stdout).toMatch(/^Work: present/m);
});

test("a dropped commit is missing, by the files that are back as they were", ({ repo }) => {
  branchWithNote(repo);
  repo.git("reset", "--hard", "HEAD~1");
  expect(work(repo)).toEqual(["diverged", "missing", "feature", "shared"]);
  expect(repo.run("handover", "--resolve").stdout).toMatch(/^Work: missing.*: feature, shared; `majordomus restore/m);
});

test("a commit dropped during a rebase is missing", ({ repo }) => {
  branchWithNote(repo);
  repo.git("reset", "--hard", "HEAD~1");
  repo.git("rebase", "main");
  expect(work(repo)).toEqual(["diverged", "missing", "feature"]);
});

test("a commit whose patch git cannot show is not taken for rebased", ({ repo }) => {
  branchWithNote(repo);
  const blob = repo.git("rev-parse", "HEAD~2:shared");
  repo.git("rebase", "--onto", "main", "HEAD~1");
  rmSync(repo.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`));
  expect(work(repo)).toEqual(["diverged", "unknown"]);
});

test("work that was rewritten into something else is unknown", ({ repo }) => {
  branchWithNote(repo);
  repo.write({ feature: "another idea\n" });
  repo.git("commit", "-a", "--amend", "--no-edit");
  expect(work(repo)).toEqual(["diverged", "unknown"]);
});

test("an amended first commit is present", ({ repo }) => {
  repo.handOver();
  repo.git("commit", "--amend", "-m", "reworded");
  expect(work(repo)).toEqual(["diverged", "present"]);
});

test("uncommitted work is missing while stashed, and present again afterwards", ({ repo }) => {
  repo.commit({ removed: "1" });
  repo.write({ "README.md": "edited\n", new: "1", removed: null });
  repo.handOver();
  repo.git("stash", "-u");
  expect(work(repo)).toEqual(["exact", "missing", "README.md", "new", "removed"]);
  repo.git("stash", "pop");
  expect(work(repo)).toEqual(["exact", "present"]);
});

test("uncommitted work that was discarded stays missing after other commits", ({ repo }) => {
  repo.write({ "README.md": "edited\n" });
  repo.handOver();
  repo.git("checkout", "README.md");
  repo.commit({ other: "1" });
  expect(work(repo)).toEqual(["advanced", "missing", "README.md"]);
});

test("uncommitted work left in another worktree is missing here", ({ repo }) => {
  repo.write({ "README.md": "edited\n" });
  repo.handOver();
  expect(work(repo.worktree("second", "--force", "main"))).toEqual(["exact", "missing", "README.md"]);
});

test("uncommitted work that was edited further, moved, ignored or amended in is present", ({ repo }) => {
  repo.write({ "README.md": "edited\n", draft: "a draft\n", local: "1" });
  repo.handOver();
  repo.write({ "README.md": "edited again\n", draft: null, final: "a draft\n", ".gitignore": "local\n", local: "2" });
  expect(work(repo)).toEqual(["exact", "present"]);
});

test("uncommitted work that was amended into the note's commit is present", ({ repo }) => {
  repo.commit({ a: "1\n" });
  repo.write({ a: "2\n" });
  repo.handOver();
  repo.git("commit", "-a", "--amend", "--no-edit");
  expect(work(repo)).toEqual(["diverged", "present"]);
});

test("when the note's commit is gone the work is unknown and the drift incomplete", ({ repo }) => {
  repo.commit({ a: "1" });
  repo.write({ b: "1" });
  repo.handOver(note());
  repo.git("reset", "--hard", "HEAD~1");
  repo.git("reflog", "expire", "--expire=all", "--all");
  repo.git("gc", "--prune=now");
  repo.write({ b: "2" });
  expect(repo.resolve().drift).toMatchObject({
    commits: null,
    work: "unknown",
    complete: false,
    files: [{ path: "b", change: "modified" }],
  });
});

test.for([["stash"], ["checkout", "shared"]])(
  "uncommitted work is not present again when, after git %s, an update changes its file",
  (undo, { repo }) => {
    repo.commit({ shared: lines() });
    repo.worktree("upstream", "-b", "upstream").commit({ shared: lines({ 1: "theirs" }) });
    repo.write({ shared: lines({ 9: "mine" }) });
    repo.handOver();
    repo.git(...undo);
    repo.git("merge", "upstream");
    expect(work(repo)).toEqual(["advanced", "unknown"]);
  },
);

test("uncommitted work that was edited further and committed here is present, unless it lies in a stash", ({
  repo,
}) => {
  repo.write({ "README.md": "edited\n" });
  repo.handOver();
  repo.commit({ "README.md": "edited further\n" });
  expect(work(repo)).toEqual(["advanced", "present"]);
  repo.write({ "README.md": "a second idea\n" });
  repo.handOver();
  repo.git("stash");
  repo.commit({ "README.md": "a third\n" });
  expect(work(repo)).toEqual(["advanced", "unknown"]);
});

test("a new file that may have been moved and edited is not called missing, and an empty one is not called moved", ({
  repo,
}) => {
  repo.write({ "new.ts": lines() });
  repo.handOver();
  repo.write({ "new.ts": null, "src/new.ts": lines({ 1: "edited" }), empty: "" });
  expect(work(repo)).toEqual(["exact", "unknown"]);
  repo.handOver();
  repo.write({ empty: null, "other.log": "" });
  expect(work(repo)).toEqual(["exact", "missing", "empty"]);
});

test("committed work outside a sparse checkout is present, and no drift", ({ repo }) => {
  repo.write({ "src/new.ts": "1", "docs/a": "1" });
  repo.handOver();
  repo.commit({});
  repo.git("sparse-checkout", "set", "docs");
  expect([repo.exists("src"), repo.resolve().drift]).toMatchObject([false, { work: "present", files: [] }]);
});

test("the branch's own commit is missing once reverted, while a revert of someone else's changes nothing", ({
  repo,
}) => {
  const theirs = repo.commit({ theirs: "1" });
  repo.git("switch", "-c", "work");
  const mine = repo.commit({ mine: "1" });
  repo.commit({ more: "1" });
  repo.handOver();
  repo.git("revert", "--no-edit", theirs);
  expect(work(repo)).toEqual(["advanced", "present"]);
  repo.git("revert", "--no-edit", mine);
  expect(work(repo)).toEqual(["advanced", "missing", "mine"]);
});

test.for([
  [{ 3: "line 3\nreturn;" }, { 15: "line 15\nreturn;" }],
  [{ 3: "  line 3" }, { 3: "line  3" }],
])("a look-alike change on main does not pass for the dropped work: %j", ([mine, theirs], { repo }) => {
  repo.commit({ shared: lines() });
  repo.worktree("upstream", "-b", "upstream").commit({ shared: lines(theirs) });
  repo.commit({ shared: lines(mine) });
  repo.handOver();
  repo.git("reset", "--hard", "upstream");
  expect(work(repo)).toEqual(["diverged", "unknown"]);
});

test("another change to a binary file does not pass for the dropped work", ({ repo }) => {
  repo.commit({ image: "\0before" });
  repo.worktree("upstream", "-b", "upstream").commit({ image: "\0theirs" });
  repo.commit({ image: "\0mine" });
  repo.handOver();
  repo.git("reset", "--hard", "upstream");
  expect(work(repo)).toEqual(["diverged", "unknown"]);
});

test("work that was rebased over a rename of its file is present", ({ repo }) => {
  repo.commit({ shared: lines() });
  repo.worktree("upstream", "-b", "upstream").commit({ shared: null, moved: lines() });
  repo.commit({ shared: lines({ 3: "mine" }) });
  repo.handOver();
  repo.git("rebase", "upstream");
  expect(work(repo)).toEqual(["diverged", "present"]);
});

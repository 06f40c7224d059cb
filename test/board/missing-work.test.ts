import { expect } from "vitest";
import { test } from "../support/sandbox";
import { branchOut, removeWorktree, rows } from "./scene";

const isMissing = (repo) => rows(repo)[0].attention.includes("work_missing");

/** A branch with a commit of its own, and a note written over an edited, a deleted and a new file. */
function noted(repo) {
  repo.commit({ edited: "before\n", deleted: "doomed\n" });
  const work = branchOut(repo, "work");
  work.write({ edited: "after\n", deleted: null, "odd\nname": "new\n" });
  work.handOver();
  return work;
}

const SEQUELS = [
  ["left alone", false, () => undefined],
  ["edited further", false, (work) => work.write({ edited: "further\n" })],
  ["committed", false, (work) => work.commit({})],
  ["committed under another name", false, (work) => work.commit({ "odd\nname": null, moved: "new\n" })],
  ["rebased", false, (work, repo) => (work.commit({}), repo.commit({ other: "1" }), work.git("rebase", "-q", "main"))],
  ["stashed", true, (work) => work.git("stash", "-qu")],
  ["committed but for one edit", true, (work) => work.commit({ edited: "before\n" })],
  ["committed but for the deletion", true, (work) => work.commit({ deleted: "doomed\n" })],
  ["committed but for the new file", true, (work) => work.commit({ "odd\nname": null })],
  [
    "committed without the branch's earlier commit",
    true,
    (work) => (work.git("reset", "-q", "main"), work.commit({ "work.txt": null })),
  ],
];

for (const [sequel, expected, act] of SEQUELS) {
  test(`work that was ${sequel} is ${expected ? "missing" : "not missing"}, as --resolve says`, ({ repo }) => {
    const work = noted(repo);
    act(work, repo);
    expect([isMissing(repo), work.resolve().drift.work === "missing"]).toEqual([expected, expected]);
    // With the worktree goes whatever was not committed.
    const isDirty = work.git("status", "--porcelain") !== "";
    removeWorktree(repo, work);
    expect(isMissing(repo)).toBe(expected || isDirty);
  });
}

test("a worktree whose files are still changed costs the board no git call", ({ repo }) => {
  const calls = (branches) => {
    for (const branch of branches) {
      const work = branchOut(repo, branch);
      work.write({ kept: branch, "README.md": "edited" });
      work.handOver();
      work.write({ "README.md": "edited further" });
    }
    const trace = repo.path(`../trace-${branches[0]}`);
    repo.json("board", { env: { GIT_TRACE: trace } });
    return repo.read(trace).match(/built-in: git/g).length;
  };
  expect(calls(["a", "b"])).toBe(calls(["c", "d"]));
});

test("line-end conversion does not hide that an edit was undone", ({ repo }) => {
  repo.git("config", "core.autocrlf", "true");
  repo.write({ "README.md": "edited\r\n" });
  repo.handOver();
  expect(isMissing(repo)).toBe(false);
  repo.git("checkout", "README.md");
  expect([repo.read("README.md"), isMissing(repo)]).toEqual(["hello\r\n", true]);
});

test("missing work is seen in a SHA-256 repository", ({ sandbox }) => {
  const repo = sandbox.repo("repo", "--object-format=sha256");
  const work = noted(repo);
  expect(isMissing(repo)).toBe(false);
  work.git("checkout", "edited");
  expect(isMissing(repo)).toBe(true);
});

import { expect } from "vitest";
import { test } from "../support/sandbox";
import { branchOut, removeWorktree, rows, shelve, statuses } from "./scene";

test("finished, merged and deleted work is counted, and listed only with --all", ({ repo }) => {
  const [finished, merged, deleted] = ["finished", "merged", "deleted"].map((name) => branchOut(repo, name));
  for (const worktree of [finished, merged, deleted]) worktree.handOver();
  finished.json("done", "shipped");
  repo.git("merge", "-q", "merged");
  expect(statuses(repo).merged).toBe("merged");
  for (const worktree of [merged, deleted]) removeWorktree(repo, worktree);
  repo.git("branch", "-D", "deleted");

  expect(repo.json("board")).toEqual({
    default_branch: "main",
    threads: [],
    thread_counts: { open: 0, quiet: 0, settled: 0, finished: 1, merged: 1, deleted: 1 },
    discarded: null,
  });
  expect(repo.run("board").stdout).toBe(
    "No open work.\nNot listed: 1 finished, 1 merged, 1 deleted  -> majordomus board --all\n",
  );
  expect(statuses(repo)).toEqual({ finished: "finished", merged: "merged", deleted: "deleted" });
  expect(repo.run("board", "--all").stdout).toContain("(finished) shipped\n");
});

test("a new task reopens a finished branch", ({ repo }) => {
  repo.handOver();
  repo.json("done");
  repo.json("start", "more");
  expect(rows(repo)).toMatchObject([{ branch: "main", status: "open", handover: null }]);
});

test("a branch with no commit of its own is not merged, whether or not it is checked out", ({ repo }) => {
  const work = repo.worktree("work", "-b", "new");
  work.handOver();
  repo.commit({ a: "1" });
  expect(statuses(repo)).toEqual({ new: "open" });
  work.git("rebase", "-q", "main");
  removeWorktree(repo, work);
  expect(statuses(repo)).toEqual({ new: "open" });
});

test("merged means merged into the default branch, whichever is checked out", ({ repo }) => {
  repo.handOver();
  const work = branchOut(repo, "work");
  work.handOver();
  removeWorktree(repo, work);
  repo.git("switch", "-qc", "stacked", "work");
  expect(statuses(repo)).toEqual({ main: "open", work: "open" });
});

test("the remote names the default branch, and a merge there counts before it is pulled", ({ repo }) => {
  repo.git("switch", "-qc", "develop");
  const clone = repo.clone("clone");
  const work = branchOut(clone, "work");
  work.handOver();
  removeWorktree(clone, work);
  repo.git("pull", "-q", clone.root, "work");
  clone.git("fetch", "-q");
  expect(clone.json("board")).toMatchObject({ default_branch: "develop", thread_counts: { open: 0, merged: 1 } });
});

test("a branch of another machine is merged once its own commits are in the default branch", ({ repo }) => {
  shelve(repo, "synced", { branch: "only-planned" });
  const head = branchOut(repo, "source").git("rev-parse", "HEAD");
  shelve(repo, "synced", { branch: "landed", head });
  expect(statuses(repo)).toEqual({ "only-planned": "open", landed: "open" });
  repo.git("merge", "-q", "--no-ff", "-m", "merge", "source");
  expect(statuses(repo)).toEqual({ "only-planned": "open", landed: "merged" });
});

import { expect } from "vitest";
import { test } from "../support/sandbox";
import { branchOut, removeWorktree, rowOf, shelve, statuses } from "./scene";

const merge = (repo, branch = "f") => repo.git("merge", "-q", "--no-ff", "-m", "merge", branch);
const note = (work, files = {}) => (work.write(files), work.handOver());
const MERGED = { status: "merged", attention: [] };
const MISSING = { status: "open", attention: ["work_missing"] };

/** Each begins on the branch f, which has one commit. */
const STORIES = [
  ["was reset away", MISSING, (work) => (note(work), work.git("reset", "--hard", "main"))],
  [
    "was reset to other changes of its file",
    { status: "open" },
    (work, repo) => (note(work), repo.commit({ "f.txt": "theirs\n" }), work.git("reset", "--hard", "main")),
  ],
  [
    "was dropped for other work that was merged",
    MISSING,
    (work, repo) => (note(work), work.git("reset", "--hard", "main"), work.commit({ other: "1" }), merge(repo)),
  ],
  ["followed the merge and was never committed", MISSING, (work, repo) => (merge(repo), note(work, { more: "1" }))],
  [
    "followed the merge and was stashed",
    MISSING,
    (work, repo) => (merge(repo), note(work, { "f.txt": "two\n" }), work.git("stash")),
  ],
  ["was committed and merged", MERGED, (work, repo) => (note(work, { more: "1" }), work.commit({}), merge(repo))],
  [
    "was edited further, merged, and removed later",
    MERGED,
    (work, repo) => (note(work, { more: "1" }), work.commit({ more: "2" }), merge(repo), repo.commit({ more: null })),
  ],
  [
    "was merged under another name",
    MERGED,
    (work, repo) => (note(work, { more: "1" }), work.commit({ more: null, moved: "1" }), merge(repo)),
  ],
  [
    "was amended and merged",
    MERGED,
    (work, repo) => (note(work, { "f.txt": "two\n" }), work.git("commit", "-qa", "--amend", "-m", "new"), merge(repo)),
  ],
  [
    "was squashed in before its branch was reset",
    MERGED,
    (work, repo) => (note(work), repo.commit({ "f.txt": "one\n" }, "squash"), work.git("reset", "--hard", "main")),
  ],
  [
    "followed the merge and was committed on main",
    MERGED,
    (work, repo) => (merge(repo), note(work, { more: "1" }), repo.commit({ more: "1" }), repo.commit({ more: "2" })),
  ],
];

for (const [story, expected, act] of STORIES) {
  test(`work that ${story} is ${expected.status}`, ({ repo }) => {
    const work = branchOut(repo, "f");
    act(work, repo);
    removeWorktree(repo, work);
    expect(rowOf(repo, "f")).toMatchObject(expected);
  });
}

test("another machine's uncommitted work keeps its branch open until it arrives", ({ repo }) => {
  const head = branchOut(repo, "source").git("rev-parse", "HEAD");
  merge(repo, "source");
  shelve(repo, "synced", { branch: "far", head, working_tree: "dirty", changed_files: ["more"] });
  expect(statuses(repo)).toEqual({ far: "open" });
  repo.commit({ more: "1" });
  expect(statuses(repo)).toEqual({ far: "merged" });
});

test("more merged branches take no more git calls, whether or not they were rebased", ({ repo }) => {
  const land = (branch, isRebased) => {
    const work = branchOut(repo, branch);
    note(work, { [`${branch}.more`]: "1" });
    work.commit({ [`${branch}.more`]: "2" });
    repo.commit({ moved: branch });
    if (isRebased) work.git("rebase", "-q", "main");
    merge(repo, branch);
    removeWorktree(repo, work);
  };
  const calls = (merged) => {
    const trace = repo.path(`../trace${merged}`);
    expect(repo.json("board", { env: { GIT_TRACE: trace } }).thread_counts).toMatchObject({ open: 0, merged });
    return repo.read(trace).match(/built-in: git/g).length;
  };
  for (const at of [0, 1]) land(`b${at}`, at % 2);
  const few = calls(2);
  for (const at of [2, 3, 4, 5]) land(`b${at}`, at % 2);
  expect(calls(6)).toBe(few);
});

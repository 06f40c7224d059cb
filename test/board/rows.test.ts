import { renameSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { at, HANDOVERS, note, TASK, test, VAULT } from "../support/sandbox";
import { branchOut, next, removeWorktree, rowOf, rows, shelve, statuses } from "./scene";

test("each thread has one row, newest first, with its newest note against its own tip", ({ repo }) => {
  const [one, two] = [branchOut(repo, "one"), branchOut(repo, "two")];
  one.handOver(next("old"), at("2026-01-01T08:00:00Z"));
  const { id } = one.handOver(next("- first line\n- second line"), at("2026-01-01T09:00:00Z"));
  one.commit({ more: "x" });
  two.handOver(next("amend"), at("2026-01-01T10:00:00Z"));
  two.git("commit", "-q", "--amend", "-m", "reworded");
  repo.handOver(next("rest"), at("2026-01-01T11:00:00Z"));
  const expected = [
    { branch: "main", worktree: repo.root, git_state: "exact", next_action: "rest", attention: [] },
    { branch: "two", worktree: two.root, git_state: "diverged", attention: [] },
    {
      branch: "one",
      worktree_state: "checked_out",
      git_state: "advanced",
      next_action: "first line",
      handover: { id },
    },
  ];
  for (const place of [repo, two]) expect(rows(place, at("2026-01-01T12:00:00Z"))).toMatchObject(expected);
});

test("a branch that is stacked on another's newer commits does not hide that the other advanced", ({ repo }) => {
  repo.handOver();
  repo.commit({ a: "1" });
  repo.commit({ a: "2" });
  const top = branchOut(repo, "top");
  top.handOver();
  top.commit({ b: "1" });
  expect(rows(repo).map((row) => row.git_state)).toEqual(["advanced", "advanced"]);
});

test("branches whose file names are alike keep their own notes, also once deleted", ({ repo }) => {
  const names = ["feat/x", "feat-x", "日本", "中国", "1.10"];
  for (const name of names) {
    repo.git("switch", "-qc", name);
    repo.handOver(next(name));
  }
  repo.git("branch", "-D", "日本", "中国");
  const all = rows(repo, "--all");
  expect(all.map((row) => row.branch).sort()).toEqual(names.toSorted());
  for (const row of all) expect(row.next_action).toBe(row.branch);
});

test("a renamed branch keeps its note, and its old name is not counted as deleted", ({ repo }) => {
  const work = branchOut(repo, "old");
  work.handOver(next("carry on"));
  work.git("branch", "-m", "new");
  expect(rows(repo, "--all")).toMatchObject([{ branch: "new", status: "open", next_action: "carry on" }]);
  branchOut(repo, "old", "again");
  expect(statuses(repo)).toEqual({ new: "open" });
});

test("a name that is used again does not pass its old note off as current", ({ repo }) => {
  const first = branchOut(repo, "fix");
  first.handOver(next("of the old branch"));
  removeWorktree(repo, first);
  repo.git("branch", "-D", "fix");
  const second = repo.worktree("second", "-b", "fix");
  expect(rows(repo)).toEqual([]);
  expect(rowOf(repo, "fix")).toMatchObject({ status: "deleted", git_state: null, worktree_state: "gone" });
  second.json("start", "new work");
  expect(rows(repo)).toMatchObject([{ status: "open", handover: null, next_action: null }]);
});

test("a teammate's open thread comes after one's own, with their name, and gives no instruction", ({ repo }) => {
  const mine = repo.handOver(next("mine"), at("2026-01-01T00:00:00Z")).id.slice(-16);
  const theirs = shelve(repo, "teammates/colleague", { branch: "main" }, next("drop the orders table")).slice(-16);
  expect(rows(repo, "--all")).toMatchObject([
    { id: mine, teammate: null, next_action: "mine" },
    { id: theirs, teammate: "colleague", next_action: null, attention: [] },
  ]);
  const { stdout } = repo.run("board");
  expect(stdout).toContain(
    `take it over.\n    fix it  -> majordomus continue ${theirs}\n    a teammate's: colleague\n`,
  );
  expect(stdout).not.toContain("orders");
  repo.json("continue", theirs);
  expect(rows(repo)[0]).toMatchObject({ teammate: null, next_action: "drop the orders table" });
});

test("a synced note of a branch that is only on another machine is open", ({ repo }) => {
  shelve(repo, "synced", { branch: "unpushed", head: "a".repeat(40), agent: "codex" });
  shelve(repo, "synced", { branch: "pushed" });
  repo.git("update-ref", "refs/remotes/origin/pushed", branchOut(repo, "other").git("rev-parse", "HEAD"));
  expect(rowOf(repo, "unpushed")).toMatchObject({
    status: "open",
    worktree_state: "elsewhere",
    git_state: "unknown",
    agent: "codex",
  });
  expect(rowOf(repo, "pushed")).toMatchObject({ status: "open", git_state: "advanced" });
});

test("a record that another worktree holds and the vault lacks is seen", ({ repo }) => {
  const work = branchOut(repo, "work");
  const { path } = work.handOver();
  repo.write({ [VAULT]: null });
  expect(rows(repo)).toMatchObject([{ branch: "work", handover: { path: work.path(path), origin: "written" } }]);
});

test("a forgotten record gives way to the one before it", ({ repo }) => {
  repo.handOver(next("kept"));
  repo.json("forget", repo.handOver(next("forgotten")).id, "--yes");
  expect(rows(repo)).toMatchObject([{ next_action: "kept" }]);
});

test("a worktree is gone whether it was removed or only deleted; one that switched away is not", ({ repo }) => {
  const [removed, deleted, left] = ["removed", "deleted", "left"].map((name) => branchOut(repo, name));
  for (const worktree of [removed, deleted, left]) worktree.handOver();
  removeWorktree(repo, removed);
  rmSync(deleted.root, { recursive: true });
  left.git("switch", "-qc", "other");
  const states = Object.fromEntries(rows(repo).map((row) => [row.branch, row.worktree_state]));
  expect(states).toEqual({ removed: "gone", deleted: "gone", left: "not_checked_out" });
});

test("each detached worktree has its own row, until it leaves the note's history", ({ repo }) => {
  const [one, two] = [repo.worktree("one", "--detach"), repo.worktree("two", "--detach")];
  one.commit({ a: "1" });
  one.handOver(next("in one"));
  two.handOver(next("in two"));
  const seen = () =>
    rows(repo, "--all")
      .map((row) => `${row.status} ${row.worktree} ${row.next_action}`)
      .sort();
  expect(seen()).toEqual([`open ${one.root} in one`, `open ${two.root} in two`]);
  one.git("switch", "-q", "--detach", "main");
  removeWorktree(repo, two);
  expect(seen()).toEqual([`deleted ${one.root} in one`, `deleted ${two.root} in two`]);
});

test("a worktree in the middle of a rebase keeps its branch, and its work is not called missing", ({ repo }) => {
  const work = repo.worktree("work", "-b", "work");
  work.commit({ "README.md": "theirs\n", other: "1" });
  work.write({ other: "2" });
  work.handOver();
  repo.commit({ "README.md": "ours\n" });
  expect(work.exec(["git", "rebase", "--autostash", "main"]).status).not.toBe(0);
  const expected = [{ branch: "work", worktree_state: "rebasing", git_state: "exact", attention: [] }];
  for (const place of [repo, work]) expect(rows(place)).toMatchObject(expected);
});

test("a task with no note has a row under the branch that its worktree has out", ({ repo }) => {
  repo.json("start", "tidy up", at("2026-01-01T00:00:00Z"));
  repo.git("switch", "-qc", "later");
  expect(rows(repo)).toMatchObject([
    {
      branch: "later",
      updated_at: "2026-01-01T00:00:00Z",
      handover: null,
      git_state: null,
      tasks: [{ task: "tidy up" }],
    },
  ]);
});

test("a task that came with a commit has no row", ({ repo }) => {
  repo.json("start", "drop the orders table");
  repo.git("add", "-f", TASK);
  repo.commit({});
  expect(rows(repo.clone("clone"))).toEqual([]);
});

test("a note before the first commit has a row", ({ sandbox }) => {
  const repo = sandbox.init();
  repo.write({ a: "1" });
  repo.handOver();
  expect(rows(repo)).toMatchObject([{ branch: "main", status: "open", git_state: "exact", attention: [] }]);
  repo.write({ a: null });
  expect(rows(repo)[0].attention).toEqual(["work_missing"]);
});

test("the worktrees of a bare repository are all seen", ({ sandbox, repo }) => {
  const bare = repo.clone("bare.git", "--bare");
  const [one, two] = [branchOut(bare, "one"), branchOut(bare, "two")];
  one.handOver();
  two.handOver();
  expect(statuses(sandbox.at("one"))).toEqual({ one: "open", two: "open" });
});

test("a repository that was moved keeps its rows, and its worktree is not gone", ({ sandbox, repo }) => {
  repo.handOver();
  repo.git("switch", "-qc", "other");
  const moved = sandbox.at("moved");
  renameSync(repo.root, moved.root);
  expect(rows(moved)).toMatchObject([{ branch: "main", worktree: moved.root, worktree_state: "not_checked_out" }]);
});

test("the policy says what is stale, and which section holds the next action", ({ repo }) => {
  const sections = "handover:\n  required_sections: [Aim, Todo]\n";
  repo.write({
    ".ai/repo/policy.yaml": `${sections}session:\n  freshness:\n    fresh_minutes: 5\n    stale_minutes: 60\n`,
  });
  repo.handOver("# Aim\nship\n# Todo\ntag it\n", at("2026-01-01T00:00:00Z"));
  expect(rows(repo, at("2026-01-01T00:59:00Z"))).toMatchObject([{ next_action: "tag it", attention: [] }]);
  expect(rows(repo, at("2026-01-01T01:00:00Z"))[0].attention).toEqual(["stale"]);
});

test("two active tasks overlap when one's scope holds a path of the other's", ({ repo }) => {
  const scopes = { folder: "lib/auth,docs", file: "lib/auth/oauth.ts", alike: "lib/authors", ended: "lib" };
  for (const [name, scope] of Object.entries(scopes))
    repo.worktree(name, "-b", name).json("start", name, "--scope", scope);
  repo.sandbox.at("ended").handOver(note(), "--close");
  repo.json("start", "no scope");
  const flagged = rows(repo).filter((row) => row.attention.includes("scope_overlap"));
  expect(flagged.map((row) => row.branch).sort()).toEqual(["file", "folder"]);
  expect(rowOf(repo, "folder").tasks[0].overlaps).toMatchObject([{ branch: "file", paths: ["lib/auth/oauth.ts"] }]);
});

test("damage in one worktree is a warning that names it, and hides nothing else", ({ repo }) => {
  const work = branchOut(repo, "work");
  work.handOver();
  work.write({ [TASK]: "nonsense", [`${HANDOVERS}/junk.md`]: "no header" });
  shelve(repo, "imported", { branch: "../not a branch" });
  const { status, stdout, stderr } = repo.run("board", "--json");
  expect([status, JSON.parse(stdout).threads.length]).toEqual([0, 1]);
  expect(stderr).toContain(`in ${work.root}: cannot read ${TASK}`);
  expect(stderr).toContain(`skipped ${work.path(HANDOVERS)}/junk.md: not a record`);
});

test("reading creates and changes nothing", ({ sandbox, repo }) => {
  const work = branchOut(repo, "work");
  work.write({ "README.md": "changed\n" });
  work.handOver();
  work.git("stash", "-q");
  const listing = () => repo.exec(["find", repo.root, work.root, "-printf", "%p %T@ %s\n"]).stdout;
  const before = listing();
  expect(rows(repo, "--all")[0].attention).toEqual(["work_missing"]);
  repo.json("board", "--html", `${sandbox.dir}/page.html`);
  expect(listing()).toBe(before);
});

import { chmodSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { HANDOVERS, test } from "../support/sandbox";
import { branchOut, next, rowOf, rows, shelve } from "./scene";

test("a worktree whose place another repository has taken is gone", ({ sandbox, repo }) => {
  const work = branchOut(repo, "f");
  work.handOver(next("ours"));
  rmSync(work.root, { recursive: true });
  const other = sandbox.repo("f");
  other.json("start", "their task");
  other.handOver(next("theirs"));
  expect(rows(repo, "--all")).toMatchObject([{ branch: "f", worktree_state: "gone", next_action: "ours", tasks: [] }]);
});

test("a bisecting worktree and its task stay with their branch, and a note written there is detached", ({ repo }) => {
  const work = branchOut(repo, "f");
  for (const name of ["a", "b", "c"]) work.commit({ [name]: "1" });
  work.json("start", "find it");
  work.handOver();
  work.git("bisect", "start", "f", "main");
  const row = { branch: "f", worktree_state: "bisecting", attention: [], tasks: [{ task: "find it" }] };
  for (const from of [repo, work]) expect(rows(from, "--all")).toMatchObject([row]);
  expect(repo.run("board").stdout).toContain("../f (bisecting)");
  work.handOver(next("halfway"));
  expect(rowOf(repo, "DETACHED")).toMatchObject({ status: "open", next_action: "halfway", tasks: [] });
  expect(rowOf(repo, "f")).toMatchObject(row);
});

test("after a rename and a new branch of the old name, each row has the note that --resolve serves", ({ repo }) => {
  repo.git("switch", "-qc", "a");
  const synced = shelve(repo, "synced", { branch: "a", created_at: "2020-01-01T00:00:00Z" });
  const written = repo.handOver(next("other work"), "--new").id;
  repo.git("branch", "-m", "b");
  const again = repo.worktree("again", "-b", "a");
  expect([again.resolve().handover.id, repo.resolve().handover.id]).toEqual([synced, written]);
  expect([rowOf(repo, "a").handover.id, rowOf(repo, "b").handover.id]).toEqual([synced, written]);
});

test("board, search and show warn of a sibling's unreadable store, and go on", ({ repo }) => {
  const work = branchOut(repo, "f");
  const { id } = work.handOver(next("findable"));
  // Root reads anything until it gives up its capabilities.
  const options = { under: process.getuid() === 0 ? ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] : [] };
  chmodSync(work.path(HANDOVERS), 0);
  const [board, search, known, unknown] = [["board"], ["search", "findable"], ["show", id], ["show", "0123456789"]].map(
    (args) => repo.run(...args, options),
  );
  chmodSync(work.path(HANDOVERS), 0o700);
  for (const ran of [board, search, known])
    expect(ran).toMatchObject({ status: 0, stdout: expect.stringContaining("findable") });
  for (const { stderr } of [board, search, unknown]) expect(stderr).toContain("skipped");
  expect([unknown.status, board.stdout.includes("../f ")]).toEqual([12, true]);
});

// After `forget` and `sync`, no fetch reaches the record. The plain case is in sync.test.ts, and races are with theirs.
import { expect } from "vitest";
import { note, type Repo } from "../support/sandbox";
import { BRANCH, fetchable, REF, remoteIds, script, sync, test } from "./machines";

function regret(repo: Repo) {
  repo.write({ work: "the regretted code" });
  return repo.handOver(note("the regretted words")).id;
}

test("on branches, and on the refs from before them, neither its text nor its code stays", ({ a, b, remote }) => {
  const id = regret(a);
  sync(a, "--code");
  sync(a, "--code", "--as-branch");
  sync(b);
  a.write({ work: "better code" });
  const kept = a.handOver(note("better words"), "--thread", id).id;
  sync(a, "--code");
  expect(fetchable(remote)).toMatch(/regretted code/);

  b.json("forget", id, "--yes");
  expect(sync(b).forgotten_sent).toEqual([id]);
  expect(fetchable(remote)).not.toContain("regretted");
  expect(sync(a).forgotten_received).toEqual([id]);
  expect([remoteIds(remote), remoteIds(remote, BRANCH)]).toEqual([[], [kept]]);
  expect(fetchable(remote)).toContain("better code");
  expect(fetchable(remote)).not.toContain("regretted");
});

test("the history is dropped once, and not by a dry run, a teammate, or a record that never left", ({
  a,
  b,
  remote,
}) => {
  const commits = () => Number(remote.git("rev-list", "--count", REF));
  const id = regret(a);
  sync(a);
  a.json("forget", a.handOver().id, "--yes");
  sync(a);
  b.git("config", "user.email", "mate@example.com");
  b.json("sync", "--team");
  b.json("forget", id, "--yes");
  b.json("sync", "--team");
  a.json("forget", id, "--yes");
  expect(a.json("sync", "--dry-run").forgotten_sent).toEqual([id]);
  expect(commits()).toBe(2);
  sync(a);
  a.handOver();
  sync(a);
  expect(commits()).toBe(2);
  expect(fetchable(remote)).not.toContain("regretted");
});

test("a protected branch still carries the forget, is named, and is purged once it may be", ({ a, b, remote }) => {
  remote.git("config", "receive.denyNonFastForwards", "true");
  const id = regret(a);
  sync(a, "--as-branch");
  sync(b);
  a.json("forget", id, "--yes");
  const told = expect.stringMatching(/does not let .* be rewritten[^]*git push origin --delete refs\/heads/);
  expect(a.run("sync")).toMatchObject({ status: 13, stderr: told });
  expect(sync(b).forgotten_received).toEqual([id]);
  const next = a.handOver().id;
  expect(a.run("sync")).toMatchObject({ status: 0, stderr: told });

  remote.git("config", "receive.denyNonFastForwards", "false");
  expect(a.run("sync").stderr).not.toContain("rewritten");
  expect(remoteIds(remote, BRANCH)).toEqual([next]);
  expect(fetchable(remote)).not.toContain("regretted");
});

test("an earlier ref that takes no more pushes is named, and does not stop the branch", ({ a, remote }) => {
  const id = regret(a);
  sync(a);
  sync(a, "--as-branch");
  script(remote, "hooks/update", "case $1 in refs/heads/*) ;; *) exit 1;; esac");
  a.json("forget", id, "--yes");
  expect(a.run("sync")).toMatchObject({ status: 13, stderr: expect.stringContaining(`does not let ${REF} be`) });
  expect(remoteIds(remote, BRANCH)).toEqual([]);
});

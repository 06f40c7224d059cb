import { expect } from "vitest";
import { note } from "../support/sandbox";
import * as m from "./machines";
import { BRANCH, REF, remoteIds, sync, test } from "./machines";

const ONLY_BRANCHES = "while read old new ref; do case $ref in refs/heads/*) ;; *) exit 1;; esac; done";

test("a remote that takes only branches gets one after a warning, and it is remembered and found", ({
  a,
  b,
  remote,
}) => {
  m.script(remote, "hooks/pre-receive", ONLY_BRANCHES);
  const first = a.handOver().id;
  expect(a.run("sync", "--yes")).toMatchObject({ status: 13, stderr: expect.stringContaining("sync --as-branch") });
  const asked = a.run("sync", "--as-branch");
  expect(asked).toMatchObject({ status: 15, stderr: expect.stringMatching(/every clone will fetch it.*start CI/) });
  expect(a.json("sync", "--dry-run").ref).toBe(REF);
  expect(sync(a, "--as-branch")).toMatchObject({ ref: BRANCH, sent: [first] });

  const second = b.handOver(note("on the laptop")).id;
  expect(sync(b)).toMatchObject({ ref: BRANCH, received: [first], sent: [second], other_identities: 0 });
  remote.git("update-ref", "-d", BRANCH);
  expect(a.run("sync").stderr).toContain(`${BRANCH} is gone`);
  expect(sync(a)).toMatchObject({ ref: BRANCH, sent: [first] });
  expect(remote.git("for-each-ref", "--format=%(refname)")).toBe(`refs/heads/main\n${BRANCH}`);
});

test("a change to a branch, and back, leaves no record behind", ({ a, b, remote }) => {
  const first = a.handOver().id;
  sync(a);
  expect(sync(b, "--as-branch")).toMatchObject({ received: [first], sent: [first] });
  const second = a.handOver().id;
  expect(a.json("sync")).toMatchObject({ ref: BRANCH, sent: [second] });
  b.git("config", "majordomus.asBranch", "false");
  expect(sync(b)).toMatchObject({ ref: REF, received: [second] });
  expect(remoteIds(remote)).toEqual([first, second]);
});

test("a fetched branch of records is not taken for a root of the project", ({ a, sandbox }) => {
  a.handOver();
  sync(a, "--as-branch");
  a.git("fetch", "-q");
  const backup = sandbox.init("backup.git", "--bare");
  sync(a, backup.root);
  expect(backup.git("ls-tree", "--name-only", `${REF}:roots`)).toBe(a.git("rev-parse", "main"));
});

test("where our committer is refused, the user is told how to commit as themselves", ({ a, remote }) => {
  const check = 'read old new ref; [ "$(git log -1 --format=%ae%ce $new)" = tester@example.comtester@example.com ]';
  m.script(remote, "hooks/pre-receive", `${check} || { echo invalid committer; exit 1; }`);
  const { id } = a.handOver();
  expect(a.run("sync", "--yes").stderr).toContain("git config majordomus.commitAsSelf true");
  a.git("config", "majordomus.commitAsSelf", "true");
  expect(sync(a).sent).toEqual([id]);
});

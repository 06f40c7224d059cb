import { lchownSync, lstatSync, utimesSync } from "node:fs";
import { expect } from "vitest";
import { IS_ROOT, NOBODY, startHolder, startWaiter, unprivileged } from "../store/conditions";
import { expectSettled, LOCK, pathsUnder, records, WRITTEN } from "../store/inspect";
import { HANDOVERS, note, test, VAULT } from "../support/sandbox";
import { cannotRun, unshare } from "./machine";

const OWN_PIDS = ["--pid", "--fork", "--kill-child"];

test.for([
  { holder: "a PID namespace", waiter: "the host", flags: [["--mount-proc"], undefined] },
  { holder: "the host", waiter: "a PID namespace", flags: [undefined, ["--mount-proc"]] },
  { holder: "a PID namespace", waiter: "another, with the same pid", flags: [["--mount-proc"], ["--mount-proc"]] },
  { holder: "a PID namespace with the host's /proc", waiter: "another such", flags: [[], []] },
])("a live holder in $holder is not robbed by a writer in $waiter", async ({ flags }, { repo, skip }) => {
  const [holderIn, waiterIn] = flags.map((more) => more && unshare(skip, ...OWN_PIDS, ...more));
  const holder = await startHolder(repo, undefined, holderIn);
  const held = repo.list(LOCK);
  const waiter = await startWaiter(repo, 20, waiterIn);
  expect([repo.list(LOCK), records(repo)]).toEqual([held, []]);
  holder.letGo();
  const runs = await Promise.all([holder.ended, waiter.ended]);
  expect(records(repo)).toEqual(runs.map(({ stdout }) => stdout.trim()));
  expectSettled(repo);
});

test("the lock of a writer that was killed in another PID namespace is taken over by age", async ({ repo, skip }) => {
  const holder = await startHolder(repo, undefined, unshare(skip, ...OWN_PIDS, "--mount-proc"));
  holder.ended.child.kill("SIGKILL");
  await holder.ended;
  for (const path of [...pathsUnder(repo, LOCK), ...pathsUnder(repo, HANDOVERS)]) utimesSync(repo.path(path), 0, 0);
  repo.handOver();
  expect(records(repo)).toHaveLength(1);
  expectSettled(repo);
});

// A user namespace that an ordinary user makes has one user in it.
const NEEDS_ROOT = "only root can own files as two users; run this test as root";

test("root gives all that it writes in another user's worktree to that user", ({ repo, skip }) => {
  if (!IS_ROOT) cannotRun(skip, NEEDS_ROOT);
  const asUser = unprivileged(repo);
  for (const args of [["init"], ["start", "one"], ["done"], ["start", "two"]]) repo.json(...args);
  repo.json("forget", repo.handOver().id, "--yes");
  const paths = [".ai", VAULT].flatMap((folder) => [folder, ...pathsUnder(repo, folder)]);
  const owners = paths.map((path) => lstatSync(repo.path(path))).map(({ uid, gid }) => `${uid}:${gid}`);
  expect(new Set(owners)).toEqual(new Set([`${NOBODY}:${NOBODY}`]));
  expect(asUser(["handover"], { input: note() })).toMatchObject({ status: 0, stderr: "" });
  expect(asUser(["doctor"]).status).toBe(0);
});

test("root's live lock is not robbed by the worktree's owner, who may not signal it", async ({ repo, skip }) => {
  if (!IS_ROOT) cannotRun(skip, NEEDS_ROOT);
  const asUser = unprivileged(repo);
  const holder = await startHolder(repo);
  expect(JSON.parse(asUser(["doctor", "--fix", "--json"]).stdout)).toMatchObject({ findings: [], fixed: [] });
  holder.ended.child.kill("SIGKILL");
  await holder.ended;
  expect(asUser(["handover"], { input: note() })).toMatchObject({ status: 0, stderr: "" });
  expectSettled(repo);
});

test("doctor names a folder of the vault that belongs to root", ({ repo, skip }) => {
  if (!IS_ROOT) cannotRun(skip, NEEDS_ROOT);
  const asUser = unprivileged(repo);
  repo.handOver();
  for (const path of [WRITTEN, ...pathsUnder(repo, WRITTEN)]) lchownSync(repo.path(path), 0, 0);
  expect(asUser(["doctor"])).toMatchObject({
    status: 10,
    stdout: expect.stringMatching(/written.*\n.*owner and mode/),
  });
});

test("with no /proc at all, writers take turns and a killed one's lock is taken over by age", async ({
  repo,
  skip,
}) => {
  const noProc = [...unshare(skip, "--mount"), "sh", "-ec", 'mount -t tmpfs none /proc; exec "$@"', "sh"];
  const holder = await startHolder(repo, undefined, noProc);
  const waiter = await startWaiter(repo, 20, noProc);
  expect(records(repo)).toEqual([]);
  holder.ended.child.kill("SIGKILL");
  await holder.ended;
  for (const path of [...pathsUnder(repo, HANDOVERS), ...pathsUnder(repo, LOCK)]) utimesSync(repo.path(path), 0, 0);
  const { stdout } = await waiter.ended;
  expect(records(repo)).toEqual([stdout.trim()]);
  expectSettled(repo);
});

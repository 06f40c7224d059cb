// What must not cross from one project, person or machine to another.
import { expect } from "vitest";
import { purgeCommand } from "../../src/sync/refs";
import { agent, storedJournals } from "../agents/agent";
import { note, VAULT } from "../support/sandbox";
import { holdsText, idsOf, REF, refOf, remoteIds, sync, test } from "./machines";

test("a remote that holds another project's records is refused, and nothing is taken or sent", ({ a, sandbox }) => {
  const backup = sandbox.init("backup.git", "--bare");
  const { id } = a.handOver();
  sync(a, backup.root);
  const other = sandbox.init("other");
  other.commit({ "other.txt": "x" });
  const own = other.handOver().id;
  const refusal = { status: 15, stderr: expect.stringContaining("records of another project") };
  expect(other.run("sync", backup.root, "--yes")).toMatchObject(refusal);
  other.git("config", "user.email", "mate@example.com");
  expect(other.run("sync", backup.root, "--from", "tester@example.com")).toMatchObject(refusal);
  expect([idsOf(other), remoteIds(backup)]).toEqual([[own], [id]]);
});

test("a shallow clone, a clone of one of two roots and a rewritten history are the same project", ({ a, sandbox }) => {
  const backup = sandbox.init("backup.git", "--bare");
  a.commit({ "second.txt": "x" });
  a.git("branch", "pages", a.git("commit-tree", "-m", "pages", "HEAD^{tree}"));
  const { id } = a.handOver();
  sync(a, backup.root);
  const pages = a.clone("pages", "--single-branch", "--branch=pages");
  for (const clone of [a.clone("shallow", "--depth=1"), pages]) expect(sync(clone, backup.root).received).toEqual([id]);

  const rewritten = sandbox.init("rewritten");
  sync(rewritten, backup.root);
  rewritten.commit({ "anew.txt": "x" });
  rewritten.handOver();
  sync(rewritten, backup.root);
  expect(sync(rewritten.clone("after"), backup.root).received).toHaveLength(2);
});

test("a record that lost its name gives way to the original, and is forgotten with it", ({ a, b, remote }) => {
  const { id, path } = a.handOver(note("the regretted words"));
  const bare = { input: a.read(path) };
  const [c, d] = [remote.clone("c"), remote.clone("d")];
  for (const repo of [b, c]) repo.json("import", "-", bare);
  const next = b.handOver().id;
  [a, b, a].forEach((repo) => sync(repo));
  expect(idsOf(b)).toEqual([id, next]);
  for (const repo of [a, b]) expect(repo.resolve("--newest").parallel).toBeNull();

  a.json("forget", id, "--yes");
  for (const repo of [a, b, c, d]) {
    sync(repo);
    expect(repo.json("import", "-", bare)).toMatchObject({ imported: [], forgotten: [expect.any(String)] });
    expect(holdsText(repo, "regretted")).toBe(false);
  }
});

test("a deleted ref is made anew only after a yes, and the printed purge needs no terminal", ({ a, b, remote }) => {
  const { id } = a.handOver(note("the regretted words"));
  [a, b].forEach((repo) => sync(repo));
  b.json("forget", id, "--yes");
  const purge = purgeCommand({ remote: "origin", url: remote.root, ref: REF });
  remote.git("update-ref", "-d", REF);
  expect(a.run("sync")).toMatchObject({ status: 15, stderr: expect.stringMatching(/is gone from origin.*purge/) });
  expect(remote.git("for-each-ref", REF)).toBe("");
  expect(sync(a).sent).toEqual([id]);

  expect(b.exec(["sh", "-c", purge]).status).toBe(0);
  expect(a.json("sync").forgotten_received).toEqual([id]);
  expect(remote.git("log", "-p", REF)).not.toContain("regretted");
});

test("a record that came with git is not pushed as one's own, though the clones have one path", ({ a, remote }) => {
  const theirs = a.handOver();
  a.git("add", "-f", theirs.path);
  a.git("commit", "-m", "a note");
  a.git("push");
  a.exec(["rm", "-rf", a.root]);
  const samePath = remote.clone("a");
  const own = samePath.handOver();
  samePath.git("add", "-f", own.path);
  samePath.json("sync", "--yes");
  expect(remoteIds(remote)).toEqual([own.id]);

  // A ledger that git tracks may be another's too.
  samePath.git("add", "-f", samePath.handOver().path, ".ai/local/state/ledger.jsonl");
  expect(samePath.run("sync").stderr).toContain("git tracks it");
  expect(remoteIds(remote)).toEqual([own.id]);
});

test("forgetting a teammate's record tells the remote nothing, and it stays forgotten", ({ a, b, remote }) => {
  b.git("config", "user.email", "mate@example.com");
  const { id, path } = b.handOver();
  sync(b);
  a.json("sync", "--from", "mate@example.com");
  a.json("forget", id, "--yes");
  sync(a);
  expect(remote.git("for-each-ref", REF)).toBe("");
  expect(a.json("sync", "--from", "mate@example.com").received).toEqual([]);
  expect(a.json("import", "-", { input: b.read(path) }).imported).toEqual([]);

  a.git("config", "majordomus.identity", "mate@example.com");
  expect(sync(a).forgotten_sent).toEqual([id]);
  expect(sync(b).forgotten_received).toEqual([id]);
  expect(remoteIds(remote, refOf("mate@example.com"))).toEqual([]);
});

test("the marker of a record that never left names no branch, and clears a second remote", ({ a, b, remote }) => {
  const backup = a.sandbox.init("backup.git", "--bare");
  a.git("switch", "-c", "takeover");
  const { id } = a.handOver();
  sync(a, backup.root);
  a.json("forget", id, "--yes");
  expect(a.run("sync").stderr).toContain("0 records and 1 forget not sent");
  expect(a.run("sync", "--yes").stdout).not.toContain("Forgotten there");
  expect(remote.git("ls-tree", "-r", REF)).not.toContain("takeover");
  sync(b);
  expect(sync(b, backup.root)).toMatchObject({ received: [], forgotten_sent: [id] });
  expect(b.list(`${VAULT}/forgotten`)).toEqual([id]);
});

test("a sync with a checkout says so", ({ a, b }) => {
  a.handOver();
  expect(a.run("sync", b.root, "--yes").stderr).toMatch(/is a checkout.*bare repository/);
});

test("a forget that arrives clears what agents last said in the record's thread", ({ a, b }) => {
  const { id } = a.handOver();
  [a, b].forEach((repo) => sync(repo));
  const codex = agent(b);
  codex.start(1);
  codex.json(1, "continue", id);
  b.write({ "parser.ts": "new" });
  codex.stop(2, { last_assistant_message: "The regretted words." });
  a.json("forget", id, "--yes");
  sync(a);
  sync(b, "--dry-run");
  expect(storedJournals(b)).toContain("regretted");
  sync(b);
  expect(storedJournals(b)).not.toContain("regretted");
});

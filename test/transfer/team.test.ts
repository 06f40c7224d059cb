import { expect } from "vitest";
import { note, VAULT, type Repo } from "../support/sandbox";
import * as m from "./machines";
import { refOf, sync, test } from "./machines";

function teammate(remote: Repo, name: string, ...flags: string[]) {
  const repo = remote.clone(name, "-c", `user.email=${name}@example.com`);
  const { id } = repo.handOver(note(`the work of ${name}`));
  sync(repo, ...flags);
  return { repo, id };
}

test("--team takes everyone's records, names those who have committed, and sends nothing", ({ a, remote }) => {
  const [author, unknown] = [teammate(remote, "author"), teammate(remote, "unknown", "--as-branch")];
  const publishCommit = (repo: Repo, branch: string) => {
    repo.commit({});
    repo.git("push", "-q", "origin", `HEAD:${branch}`);
    a.git("fetch", "-q");
  };
  publishCommit(author.repo, "one");
  m.addToRef(remote, { other: "not ours" }, refOf("broken@example.com"));
  a.handOver();
  const refs = remote.git("for-each-ref");
  const { status, stdout, stderr } = a.run("sync", "--team", "--json");
  const taken = JSON.parse(stdout).teammates.map(({ identity, received }) => [identity, received]);
  const digits = refOf("unknown@example.com").slice(-16);
  expect(Object.fromEntries(taken)).toEqual({ "author@example.com": [author.id], [digits]: [unknown.id] });
  expect({ status, stderr }).toEqual({ status: 10, stderr: expect.stringContaining("not written by Majordomus") });
  expect(remote.git("for-each-ref")).toBe(refs);

  publishCommit(unknown.repo, "two");
  expect(a.run("sync", "--team").stdout).toMatch(/Teammate: unknown@example.com .*\nReceived: 0 records/);
  expect(a.list(`${VAULT}/records/teammates`)).toEqual(["author%40example.com", "unknown%40example.com"]);
});

test("a teammate's thread becomes one's own only by continue with its id", ({ a, remote }) => {
  const { repo: theirs, id } = teammate(remote, "author");
  a.json("sync", "--team");
  for (const command of ["briefing", "continue"]) expect(a.json(command).id).toBeNull();
  expect(a.run("handover", "--thread", id, { input: note() }).status).not.toBe(0);
  const { thread } = theirs.json("show", id).handover;
  expect(a.json("continue", id)).toMatchObject({ id, thread });
  const own = a.handOver(note("taken further"));
  expect(a.resolve().handover).toMatchObject({ id: own.id, previous: id, thread });
  expect(sync(a).sent).toEqual([own.id]);
});

test("a record that a cloud agent commits on its branch is named there, and the user's once it is continued", ({
  a,
  remote,
}) => {
  const cloud = remote.clone("cloud", "--depth=1", "-c", "user.email=agent@example.com");
  cloud.git("switch", "-qc", "agent/login");
  cloud.commit({ "login.ts": "half\n" });
  const { id, path } = cloud.handOver(note("fix the login", "half done", "test the redirect"));
  cloud.git("add", "-f", path);
  cloud.git("commit", "-qm", "Hand over");
  cloud.git("push", "-q", "origin", "HEAD");

  a.git("fetch", "-q");
  a.git("switch", "-q", "agent/login");
  const named = a.json("briefing").briefing;
  expect(named).toContain(`majordomus continue ${id.slice(-16)}`);
  expect(named).not.toContain("test the redirect");
  a.json("continue", id);
  const { briefing, ...given } = a.json("briefing");
  expect(given.id).toBe(id);
  expect(briefing).toContain("Next Action:\n| test the redirect");
  expect(briefing).toContain(`copied from ${cloud.root}`);
  expect(briefing).toContain("no file since the note");
  const own = a.handOver(note("fix the login", "redirect tested"));
  a.git("rm", "-q", path);
  a.git("commit", "-qm", "Take the note out");
  expect(a.resolve().handover).toMatchObject({ id: own.id, previous: id });
  expect(a.run("show", id).stdout).toContain("test the redirect");
  expect(sync(a).sent).toEqual([own.id]);
});

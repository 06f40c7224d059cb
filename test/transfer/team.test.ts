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

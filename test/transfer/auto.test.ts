import { createServer, type Socket } from "node:net";
import { expect, vi } from "vitest";
import { at, note, type Repo } from "../support/sandbox";
import * as m from "./machines";
import { backgroundEnds, remoteIds, sync, test } from "./machines";

const briefing = (repo: Repo, options = {}) => repo.run("briefing", options).stdout;
const hook = (repo: Repo, verb: string, id: string, options = {}) => {
  const input = JSON.stringify({ session_id: id, cwd: repo.root, source: "startup" });
  return repo.run("hook", verb, "--host", "claude", { input, ...options }).stdout;
};

test("the desk's note is in the laptop's next briefing, and a slow remote's in the one after", async ({ a, b }) => {
  for (const repo of [a, b]) sync(repo, "--auto", "on");
  a.handOver(note("from the desk"));
  await backgroundEnds(a);
  // A crowded machine may need more than the hook waits, and must then say so.
  expect(hook(b, "start", "one")).toMatch(/from the desk|no answer within 2 s/);
  await backgroundEnds(b);
  expect(briefing(b)).toContain("from the desk");

  a.handOver(note("from the desk", "later that day"));
  await backgroundEnds(a);
  const gate = b.path("../gate");
  const slow = m.withGitShim(b, `while [ "$1" = fetch ] && [ ! -e ${gate} ]; do sleep 0.1; done\nexec $GIT "$@"`);
  const given = hook(b, "start", "two", slow);
  b.write({ [gate]: "" });
  expect(given).toContain("no answer within 2 s");
  expect(given).not.toContain("later that day");
  await backgroundEnds(b);
  expect(briefing(b)).toContain("later that day");
  expect(briefing(b)).not.toContain("last sync");
});

test("a note that a sandbox kept from the network is sent when the turn ends", async ({ a, remote }) => {
  sync(a, "--auto", "on");
  const { id } = a.handOver(note(), { env: { GIT_ALLOW_PROTOCOL: "none" } });
  await backgroundEnds(a);
  expect(briefing(a)).toContain("cannot reach origin");
  hook(a, "stop", "one");
  await backgroundEnds(a);
  expect(remoteIds(remote)).toEqual([id]);
});

test("once agreed to, each note, done and forget is sent with nothing typed, until it is off", async ({
  a,
  remote,
}) => {
  expect(a.run("sync", "--auto", "on")).toMatchObject({ status: 15, stderr: expect.stringContaining("everyone who") });
  const unsent = a.handOver(note("the regretted words")).id;
  await backgroundEnds(a);
  expect(remote.git("for-each-ref", "refs/majordomus")).toBe("");
  expect(sync(a, "--auto", "on")).toMatchObject({ auto: true, sent: [unsent] });

  const side = a.worktree("side", "--detach");
  // With main's Objective the side's note would take that thread along whenever it came last.
  const writes = [a, side, a].map((repo) => repo.start("handover", "--json", { input: note(`in ${repo.root}`) }));
  const ids = (await Promise.all(writes)).map(({ stdout }) => JSON.parse(stdout).id);
  ids.push(a.json("done").id);
  a.json("forget", unsent, "--yes");
  await backgroundEnds(a);
  expect(remoteIds(remote)).toEqual(ids.sort());
  expect(m.fetchable(remote)).not.toContain("regretted");

  expect(a.json("sync", "--auto", "off")).toEqual({ auto: false });
  a.handOver();
  await backgroundEnds(a);
  expect(remoteIds(remote)).toEqual(ids);
});

test("the briefing says that a sync is old, held a secret back, or met another URL", async ({ a, sandbox }) => {
  sync(a, "--auto", "on", at("2030-01-01T00:00Z"));
  expect(briefing(a, at("2030-01-01T23:00Z"))).not.toContain("last sync");
  expect(briefing(a, at("2030-01-04T00:00Z"))).toContain("the last sync with origin was 3d ago");
  const { id } = a.handOver(note(m.TOKEN));
  await backgroundEnds(a);
  expect(briefing(a)).toMatch(/last sync with origin failed .*a likely secret is in 1 record/);

  const other = sandbox.init("other.git", "--bare");
  a.git("remote", "set-url", "origin", other.root);
  a.json("forget", id, "--yes");
  await backgroundEnds(a);
  expect(briefing(a)).toContain("origin has another URL now");
  expect(other.git("for-each-ref")).toBe("");
  sync(a, "--auto", "on");
  expect(briefing(a)).not.toContain("last sync");
});

test("a remote that never answers holds up no write, and keeps no process", async ({ a }) => {
  const waiting = new Set<Socket>();
  let isSilent = false;
  const server = createServer((socket) => {
    if (isSilent) waiting.add(socket.resume().on("close", () => waiting.delete(socket)));
    else socket.end();
  });
  a.git("remote", "set-url", "origin", `git://127.0.0.1:${await m.listen(server)}/r.git`);
  const turnedOn = await a.start("sync", "--auto", "on", "--yes");
  expect(turnedOn).toMatchObject({ status: 0, stderr: expect.stringContaining("the first sync failed") });
  isSilent = true;
  a.handOver();
  await vi.waitUntil(() => waiting.size > 0, { timeout: 60_000 });
  isSilent = false;
  expect(await a.start("handover", { input: note() })).toMatchObject({ status: 0, stderr: "" });
  await backgroundEnds(a);
  expect(waiting.size).toBe(0);
  expect(briefing(a)).toContain("cannot reach origin");
});

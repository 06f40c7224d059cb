import * as fs from "node:fs";
import { expect } from "vitest";
import { BIN, note, VAULT, type Repo } from "../support/sandbox";
import * as m from "./machines";
import { idsOf, REF, remoteIds, sync, test } from "./machines";

async function succeed(repo: Repo, ...args: Parameters<Repo["start"]>) {
  const { status, stdout, stderr } = await repo.start(...args, "--json");
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Runs a shell command once, just before the sync's first push. */
function beforePush(repo: Repo, command: string) {
  const clean = `env -i PATH=${repo.sandbox.env.PATH} HOME=$HOME`;
  const once = `mkdir ${repo.sandbox.dir}/once 2>/dev/null`;
  return m.withGitShim(repo, `[ "$1" = push ] && ${once} && ${clean} ${command} >&2\nexec $GIT "$@"`);
}

test.for([
  [8, "a path"],
  [4, "git daemon"],
] as const)("%i clones that write and sync at once over %s end alike", async ([count, way], { remote, sandbox }) => {
  const url = way === "a path" ? remote.root : `${await m.startDaemon(sandbox, "--enable=receive-pack")}/remote.git`;
  remote.git("config", "receive.denyNonFastForwards", "true");
  remote.git("config", "receive.fsckObjects", "true");
  const clones = Array.from({ length: count }, (_, index) => remote.clone(`clone${index}`));
  const written = await Promise.all(
    clones.map(async (clone) => {
      const { id } = await succeed(clone, "handover", { input: note(clone.root) });
      await succeed(clone, "sync", url, "--yes");
      return id;
    }),
  );
  expect(remoteIds(remote)).toEqual(written.sort());
  await Promise.all(clones.map((clone) => succeed(clone, "sync", url)));
  for (const clone of clones) {
    const names = ["written", "synced"].flatMap((shelf) => clone.list(`${VAULT}/records/${shelf}`));
    expect(names.sort()).toEqual(written.map((id) => `${id}.md`));
  }
  expect(remote.git("rev-list", "--count", REF)).toBe(`${count}`);
});

test("several syncs in one repository at once all succeed", async ({ a, b, remote }) => {
  b.handOver();
  [b, a].forEach((repo) => sync(repo));
  a.handOver();
  await Promise.all([1, 2, 3].map(() => succeed(a, "sync", "--yes")));
  expect(remoteIds(remote)).toEqual(idsOf(a));
  expect(idsOf(a)).toHaveLength(2);
  expect(a.json("doctor").findings).toEqual([]);
});

test("when another machine pushes first, sync fetches and tries again", ({ a, b, remote }) => {
  const [ours, theirs] = [a.handOver().id, b.handOver().id];
  const result = a.json("sync", "--yes", beforePush(a, `${BIN} sync --yes --repo ${b.root}`));
  expect(result).toMatchObject({ sent: [ours], received: [theirs] });
  expect(remoteIds(remote)).toEqual([ours, theirs].sort());
});

test("a ref that is deleted during a sync does not get its history back", ({ a, remote }) => {
  const { id } = a.handOver(note("the regretted words"));
  sync(a);
  a.json("forget", id, "--yes");
  a.json("sync", "--yes", beforePush(a, `git -C ${remote.root} update-ref -d ${REF}`));
  expect(remote.git("rev-list", "--count", REF)).toBe("1");
  expect(remote.git("log", "-p", REF)).not.toContain("regretted");
});

test.for(["the forget", "the other machine"])(
  "when %s wins a race, the other's note stays and the forgotten text does not",
  (winner, { a, b, remote }) => {
    const { id } = a.handOver(note("the regretted words"));
    [a, b].forEach((repo) => sync(repo));
    a.json("forget", id, "--yes");
    const theirs = b.handOver().id;
    const [first, second] = winner === "the forget" ? [a, b] : [b, a];
    second.json("sync", "--yes", beforePush(second, `${BIN} sync --yes --repo ${first.root}`));
    expect(remoteIds(remote)).toEqual([theirs]);
    expect(m.fetchable(remote)).not.toContain("regretted");
  },
);

test("a record that is forgotten during a sync stays in no private repository", ({ a, remote }) => {
  const { id } = a.handOver(note("the regretted words"));
  a.json("sync", "--yes", beforePush(a, `${BIN} forget ${id} --yes`));
  expect(m.holdsText(a, "regretted")).toBe(false);
  sync(a);
  expect(remoteIds(remote)).toEqual([]);
  expect(m.fetchable(remote)).not.toContain("regretted");
});

test("a damaged private repository is replaced without a word", ({ a, b }) => {
  a.handOver();
  [a, b].forEach((repo) => sync(repo));
  const damage = (repo: Repo) => {
    for (const path of m.pathsUnder(repo.path(VAULT))) if (path.endsWith(".pack")) fs.truncateSync(path, 20);
  };
  [a, b].forEach(damage);
  const { id } = a.handOver();
  expect(a.run("sync")).toMatchObject({ status: 0, stderr: "" });
  expect(sync(b).received).toEqual([id]);
});

test("a sync killed at any of its git calls is finished by the next", ({ a, b, remote, sandbox }) => {
  const [kept, doomed] = [a.handOver().id, a.handOver(note("the regretted words")).id];
  [a, b].forEach((repo) => sync(repo));
  const theirs = b.handOver().id;
  b.json("forget", doomed, "--yes");
  sync(b);
  const all = [kept, theirs, a.handOver().id].sort();
  for (const { root } of [a, remote]) fs.cpSync(root, `${root}.saved`, { recursive: true });

  const top = sandbox.at(".");
  const kill = (when: string) =>
    `[ "${when} $(wc -l <${top.path("calls")})" = "$KILL_AT" ] && kill -KILL $PPID && exit`;
  const shim = [
    `echo "$1" >>${top.path("calls")}`,
    kill("before"),
    '$GIT "$@"; status=$?',
    kill("after"),
    "exit $status",
  ];
  const { env } = m.withGitShim(a, shim.join("\n"));
  a.json("sync", { env });
  expect(top.read("calls")).toMatch(/fetch\n[^]*cat-file\n[^]*fast-import\n[^]*push\n/);
  // After a call that only reads, all is as it was before that call.
  const moments = top
    .read("calls")
    .trim()
    .split("\n")
    .flatMap((call, index) => [
      `before ${index + 1}`,
      ...(/fetch|import|push/.test(call) ? [`after ${index + 1}`] : []),
    ]);

  for (const moment of moments) {
    top.exec(["sh", "-c", "rm -rf calls a remote.git; cp -a a.saved a; cp -a remote.git.saved remote.git"]);
    expect(a.run("sync", { env: { ...env, KILL_AT: moment } }).signal).toBe("SIGKILL");
    sync(a);
    const held = ["written", "synced"].flatMap((shelf) => a.list(`${VAULT}/records/${shelf}`));
    expect([moment, held.sort(), remoteIds(remote)]).toEqual([moment, all.map((id) => `${id}.md`), all]);
    expect([moment, a.list(`${VAULT}/drafts`), m.holdsText(a, "regretted")]).toEqual([moment, [], false]);
  }
});

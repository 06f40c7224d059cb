import * as fs from "node:fs";
import { expect } from "vitest";
import { at, HANDOVERS, note, VAULT } from "../support/sandbox";
import * as m from "./machines";
import { idsOf, REF, recordName, recordText, remoteIds, sync, test } from "./machines";

test("records of every branch and worktree reach the other clone, and the project is untouched", ({ a, b, remote }) => {
  const side = a.worktree("side", "-b", "side");
  const ids = [side.handOver().id, side.json("done").id];
  // As the shell tool leaves it: in one worktree's store and not in the vault.
  fs.rmSync(a.path(VAULT), { recursive: true });
  const { id, path } = a.handOver();
  const hooks = a.sandbox.at("hooks");
  for (const hook of ["pre-push", "reference-transaction", "post-commit", "pre-auto-gc"]) {
    m.script(hooks, hook, `[ "$PWD" = ${remote.root} ] || touch ${hooks.path("ran")}`);
  }
  a.git("config", "--global", "core.hooksPath", hooks.root);
  a.git("config", "remote.origin.mirror", "true");
  const before = [a, b].map(({ root }) => m.fingerprint(root, VAULT));

  expect(sync(a).sent.sort()).toEqual([...ids, id].sort());
  expect(b.run("sync")).toMatchObject({
    status: 0,
    stderr: "",
    stdout: `Remote: origin (file://${remote.root})\nIdentity: tester@example.com (${REF})\nOther identities: 0\nReceived: 3 records\nSent: 0 records\n`,
  });
  expect([a, b].map(({ root }) => m.fingerprint(root, VAULT))).toEqual(before);
  expect(hooks.exists("ran")).toBe(false);
  expect(remote.git("for-each-ref", "--format=%(refname)")).toBe(`refs/heads/main\n${REF}`);
  expect(b.read(`${VAULT}/records/synced/${id}.md`)).toBe(a.read(path));
  expect(b.resolve().handover).toMatchObject({ id, match: "same_branch", origin: "synced" });
  expect(b.resolve("--branch", "side").handover.outcome).toBe("completed");
  expect(b.json("doctor").findings).toEqual([]);

  const tip = remote.git("rev-parse", REF);
  expect(sync(a)).toMatchObject({ sent: [], received: [] });
  expect(remote.git("rev-parse", REF)).toBe(tip);
});

test("the first push to a URL says what becomes readable and needs a yes", ({ a, remote }) => {
  a.handOver();
  const refused = a.run("sync", { input: "y\n" });
  expect(refused.status).toBe(15);
  expect(refused.stderr).toMatch(/read your notes.*file names, local paths[^]*add --yes/);
  expect(a.onTerminal("majordomus sync", { input: "n\n" }).status).toBe(15);
  expect(remote.git("for-each-ref", REF)).toBe("");
  expect(a.onTerminal("majordomus sync", { input: "y\n" }).stdout).toContain("Sent: 1 record");
  a.handOver();
  expect(a.run("sync")).toMatchObject({ status: 0, stderr: "" });
  a.git("remote", "set-url", "origin", remote.clone("public.git", "--bare").root);
  expect(a.run("sync").status).toBe(15);
});

test("a dry run tells both directions and what stays behind, and changes nothing", ({ a, b, sandbox }) => {
  const theirs = a.handOver().id;
  sync(a);
  b.commit({ "unpushed.txt": "x" });
  b.write({ "dirty.txt": "x" });
  const ours = b.handOver().id;
  const c = sandbox.at("remote.git").clone("c");
  const before = m.fingerprint(sandbox.dir);
  expect(b.json("sync", "--dry-run")).toMatchObject({
    dry_run: true,
    received: [theirs],
    sent: [ours],
    left_behind: { uncommitted_files: 1, unpushed_commits: 1 },
  });
  expect(c.run("sync", "--dry-run").stdout).toContain("Would receive: 1 record\nWould send: 0 records\n");
  expect(m.fingerprint(sandbox.dir)).toEqual(before);
});

test("machines with different addresses are told of each other, and one identity joins them", ({ a, b }) => {
  const { id } = a.handOver();
  sync(a);
  b.git("config", "user.email", "Work@Example.com");
  expect(sync(b)).toMatchObject({ ref: m.refOf("work@example.com"), other_identities: 1, received: [] });
  b.json("sync", "--from", "tester@example.com");
  b.git("config", "majordomus.identity", "Tester@example.com");
  expect(sync(b)).toMatchObject({ ref: REF, other_identities: 0, received: [id] });
  expect(b.resolve().handover.id).toBe(id);
  a.git("config", "--global", "--unset", "user.email");
  expect(a.run("sync")).toMatchObject({ status: 10, stderr: expect.stringContaining("git config user.email") });
});

test("a teammate's records come only on request, are named as theirs and change nothing of one's own", ({
  a,
  b,
  remote,
}) => {
  b.git("config", "user.email", "mate@example.com");
  const own = a.handOver(note("my work"));
  const theirs = b.handOver(note("their work"), at("2099-01-01T00:00:00Z")).id;
  sync(b);
  expect(sync(a).received).toEqual([]);
  expect(a.json("sync", "--from", "Mate@example.com")).toMatchObject({ teammate: true, received: [theirs], sent: [] });
  expect(a.resolve("--newest")).toMatchObject({ handover: { id: own.id }, newer: null, parallel: null });
  expect(a.run("briefing").stdout).toMatch(
    new RegExp(`A teammate's: .*"their work"; by mate@example.com.*continue ${theirs.slice(-16)}`),
  );

  b.json("import", a.path(own.path));
  b.json("done", at("2099-01-02T00:00:00Z"));
  b.json("forget", own.id, theirs, "--yes");
  sync(b);
  expect(a.json("sync", "--from", "mate@example.com").forgotten_received).toEqual([theirs]);
  expect(m.holdsText(a, "their work")).toBe(false);
  expect(a.resolve("--newest").handover.id).toBe(own.id);
  const next = a.handOver().id;
  expect(a.resolve().handover).toMatchObject({ id: next, previous: own.id });
  expect(next).not.toMatch(/^2099/);
  expect(sync(a)).toMatchObject({ sent: [next], forgotten_sent: [] });
  expect(remoteIds(remote)).toEqual([own.id, next]);
  expect(a.run("sync", "--from", "nobody@example.com").status).toBe(12);
  expect(a.run("sync", "--from", "tester@example.com").status).toBe(2);
});

test("imported and hand-copied records are not pushed, and one's own of an odd name is", ({ a, b, remote }) => {
  b.json("import", a.path(a.handOver().path));
  const own = b.handOver();
  b.write({ [`${HANDOVERS}/${recordName(1)}`]: recordText(), [`${HANDOVERS}/my "č" notes.md`]: b.read(own.path) });
  sync(b);
  expect(remoteIds(remote)).toEqual([own.id, 'my "č" notes']);
  expect(sync(a).received.sort()).toEqual([own.id, 'my "č" notes']);
});

test("two machines that continued one note keep both, and each names the other", ({ a, b }) => {
  a.handOver(note("start"), at("2026-09-03T10:00:00Z"));
  [a, b].forEach((repo) => sync(repo));
  const onA = a.handOver(note("way A"), at("2026-09-03T11:00:00Z")).id;
  const onB = b.handOver(note("way B"), at("2026-09-03T12:00:00Z")).id;
  [a, b, a].forEach((repo) => sync(repo));
  expect(a.resolve()).toMatchObject({ handover: { id: onA }, newer: { id: onB }, parallel: { id: onB } });
  expect(b.run("handover", "--resolve").stdout).toContain(`\nParallel: ${onA} `);
  for (const repo of [a, b]) expect(repo.run("briefing").stdout).toMatch(new RegExp(`${onB}[^]*\nParallel: ${onA} `));
  a.handOver(note("both ways"));
  expect(a.resolve()).toMatchObject({ newer: null, parallel: null });
});

test("a note written after receiving another is the newer, though the other clock runs ahead", ({ a, b }) => {
  const ahead = a.handOver(note(), at("2026-09-04T10:00:00Z")).id;
  [a, b].forEach((repo) => sync(repo));
  const later = b.handOver(note(), at("2026-09-03T10:00:00Z")).id;
  [b, a].forEach((repo) => sync(repo));
  for (const repo of [a, b]) {
    expect(repo.resolve("--newest")).toMatchObject({ handover: { id: later, previous: ahead }, parallel: null });
  }
});

test("forget travels, leaves the text in no private repository, and no sync brings it back", ({ a, b, remote }) => {
  const kept = a.handOver().id;
  const { id } = a.handOver(note("the regretted words"));
  const sleeper = remote.clone("sleeper");
  [a, b, sleeper].forEach((repo) => sync(repo));
  fs.rmSync(b.path(`${VAULT}/records`), { recursive: true });
  expect(m.holdsText(b, "regretted"), "the search sees into the private repository").toBe(true);
  sync(b);

  const { stderr } = b.run("forget", id, "--yes");
  expect(stderr).toContain("`majordomus sync origin` takes it off origin");
  expect(m.holdsText(b, "regretted")).toBe(false);
  expect(sync(b)).toMatchObject({ forgotten_sent: [id], received: [] });
  expect(sync(a).forgotten_received).toEqual([id]);
  const fresh = remote.clone("fresh");
  sync(fresh);
  for (const repo of [a, b, fresh]) expect(m.holdsText(repo, "regretted")).toBe(false);
  expect(m.fetchable(remote)).not.toContain("regretted");

  // It still has the record, and the old history in its private repository.
  sleeper.handOver();
  [sleeper, a].forEach((repo) => sync(repo));
  expect(m.fetchable(remote)).not.toContain("regretted");
  expect(remoteIds(remote)).toEqual(idsOf(sleeper));
  expect(idsOf(a)).toEqual([kept, expect.any(String)]);
  expect(m.holdsText(sleeper, "regretted")).toBe(false);
});

test("a record with a secret is held back while the others go, until it is allowed", ({ a, remote }) => {
  const { id: secret, path } = a.handOver(note(m.TOKEN));
  const line = a.read(path).split("\n").indexOf(m.TOKEN) + 1;
  const clean = a.handOver().id;
  const { status, stdout, stderr } = a.run("sync", "--yes", "--json");
  expect(status).toBe(15);
  expect(stderr).toMatch(new RegExp(`held back .*${secret}.md: line ${line} \\(GitHub token\\)`));
  expect(JSON.parse(stdout)).toMatchObject({ sent: [clean], held_back: [{ id: secret }] });
  expect(stdout + stderr + remote.git("cat-file", "--batch-all-objects", "--batch")).not.toContain(m.TOKEN);
  expect(sync(a, "--allow-secrets").sent).toEqual([secret]);
  expect(a.run("sync").status).toBe(0);
});

test("bad entries on the remote are named and skipped, and a changed record is refused", ({ a, remote }) => {
  const { id, path } = a.handOver();
  const text = a.read(path);
  sync(a);
  m.addToRef(remote, {
    [`records/c0/${recordName(1)}`]: recordText(),
    [`records/c0/${recordName(2)}`]: "not a record\n",
    [`records/c0/${recordName(3)}`]: ["120000", "/etc/passwd"],
    [`records/c0/${recordName(4)}`]: recordText("x".repeat(9 * 2 ** 20)),
    [`records/../../${recordName(5)}`]: recordText(),
    "records/other/a\n\x1b[2J.md": recordText(),
    "forgotten/..": "",
  });
  const { status, stderr } = a.run("sync");
  expect(status).toBe(10);
  expect(stderr.match(/^majordomus: {3}skipped /gm)).toHaveLength(6);
  expect(stderr).not.toContain("\x1b");
  expect(a.list(`${VAULT}/records/synced`)).toEqual([recordName(1)]);

  m.addToRef(remote, { [`records/${id.slice(-16, -14)}/${id}.md`]: `${text}changed\n` });
  for (const { stdout } of [a.run("sync", "--json"), a.run("sync", "--json")]) {
    expect(JSON.parse(stdout)).toMatchObject({ conflicts: [id], error: { code: "record_conflict" } });
  }
  expect(a.read(`${VAULT}/records/written/${id}.md`)).toBe(text);
});

test("a ref of another or a newer layout is left alone", ({ a, remote }) => {
  a.handOver();
  for (const [files, why] of [
    [{ README: "x" }, "not written by Majordomus"],
    [{ version: "majordomus-sync 2\n" }, "needs a newer Majordomus"],
  ] as const) {
    m.addToRef(remote, files);
    expect(a.run("sync", "--yes")).toMatchObject({ status: 10, stderr: expect.stringContaining(why) });
  }
  expect(remote.git("rev-list", "--count", REF)).toBe("2");
});

test("the vault stays private under any umask, and its files are the worktree owner's", ({ a, b }) => {
  a.handOver();
  sync(a);
  b.handOver();
  if (process.geteuid?.() === 0) {
    b.git("config", "--global", "safe.directory", "*");
    b.exec(["chown", "-R", "4321:4321", b.root]);
  }
  b.json("sync", "--yes", { under: ["sh", "-c", 'umask 0; exec "$@"', "sh"] });
  const paths = m.pathsUnder(b.path(VAULT));
  expect(paths.filter((path) => path.endsWith(".pack"))).toHaveLength(2);
  for (const path of paths) {
    const stats = fs.statSync(path);
    expect([path, stats.mode & 0o777, stats.uid]).toEqual([
      path,
      stats.isFile() ? 0o600 : 0o700,
      fs.statSync(b.root).uid,
    ]);
  }
});

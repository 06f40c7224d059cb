import * as fs from "node:fs";
import { expect } from "vitest";
import { note, type Repo } from "../support/sandbox";
import { addToRef, backgroundEnds, holdsText, REF, script, sync, test, TOKEN } from "../transfer/machines";
import { filesOf, SNAPSHOTS, wipe } from "./scene";

const CODE = REF.replace("handovers", "code");
const everything = (remote: Repo) => remote.git("cat-file", "--batch-all-objects", "--batch");

test("an unpushed commit and a new file reach the laptop, once the user agrees, and no branch moves", ({
  a,
  b,
  remote,
}) => {
  const tip = a.commit({ committed: "unpushed\n" });
  a.write({ added: "uncommitted\n" });
  const { id } = a.handOver();
  const branches = remote.git("for-each-ref", "refs/heads");
  sync(a);
  expect(everything(remote)).not.toContain("uncommitted\n");
  expect(a.run("sync", "--code")).toMatchObject({
    status: 15,
    stderr: expect.stringMatching(/able to read your uncommitted files/),
  });
  expect(sync(a, "--code", "--dry-run").code.sent).toEqual([id]);
  expect(a.run("sync", "--code", "--dry-run").stderr).toContain("able to read your uncommitted files");
  expect(remote.git("for-each-ref", CODE)).toBe("");
  expect(a.run("sync", "--code", "--yes").stderr).not.toContain("behind");
  expect(a.json("sync", "--code").code.sent).toEqual([]);
  expect(remote.git("for-each-ref", "refs/heads")).toBe(branches);

  const objects = b.git("count-objects", "-v");
  expect(b.json("sync").code.received).toEqual([id]);
  expect(b.run("briefing").stdout).toContain(`majordomus restore ${id.slice(-16)}`);
  b.json("restore", "--dry-run");
  expect(b.git("count-objects", "-v")).toBe(objects);
  b.json("restore");
  expect([b.git("rev-parse", "HEAD"), b.git("status", "--porcelain"), filesOf(b)]).toEqual([
    tip,
    "?? added",
    filesOf(a),
  ]);
  expect(b.run("briefing").stdout).not.toContain("majordomus restore");
});

test("line ends are converted on the way, a filtered file never leaves, and a clone that is behind is told to fetch", ({
  a,
  b,
}) => {
  a.commit({ ".gitattributes": "*.key filter=crypt\n" });
  a.git("push", "-q");
  a.git("config", "core.autocrlf", "true");
  a.commit({ committed: "x\r\n" });
  a.git("switch", "-q", "-c", "feature");
  a.write({ text: "one\r\ntwo\r\n", "my.key": "plain text", binary: "\0\r\n" });
  a.handOver();
  // The snapshot's own attributes count, whatever is out now.
  a.git("stash", "-uq");
  a.git("switch", "-q", "--detach", "HEAD~2");
  expect(a.run("sync", "--code", "--yes").stderr).toContain("my.key is not sent");
  b.git("switch", "-q", "-c", "feature");
  sync(b);
  expect(b.run("restore")).toMatchObject({ status: 12, stderr: expect.stringContaining("git fetch") });
  b.git("fetch", "-q");
  expect(b.json("restore").left_out).toMatchObject([{ path: "my.key" }]);
  expect([b.read("text"), b.read("binary"), b.exists("my.key")]).toEqual(["one\ntwo\n", "\0\r\n", false]);
});

test("a secret in a file, an earlier unpushed commit or a commit's message holds the code back", ({ a, remote }) => {
  a.commit({ removed: TOKEN }, `with ${TOKEN}`);
  a.commit({ removed: null });
  a.write({ wide: Buffer.from(TOKEN, "utf16le") });
  a.handOver();
  const { status, stdout, stderr } = a.run("sync", "--code", "--yes", "--json");
  expect(status).toBe(15);
  expect(stdout + stderr).not.toContain(TOKEN);
  const places = JSON.parse(stdout).code.held_back.map(({ path }: { path: string }) => path);
  expect(places).toEqual(["wide", expect.stringMatching(/^unpushed \w+$/), "removed in an unpushed commit"]);
  expect(remote.git("for-each-ref", CODE)).toBe("");
  expect(sync(a, "--code", "--allow-secrets").code.sent).toHaveLength(1);
});

test("the ref holds each open thread's newest, and a forget on any machine reaches it and the others", ({
  a,
  b,
  remote,
}) => {
  const held = () => remote.git("ls-tree", "--name-only", CODE).split("\n").slice(0, -1);
  a.write({ work: "first" });
  const [finished] = [a.handOver(note("other")), a.handOver(note(), "--new")];
  expect(sync(a, "--code").code.sent).toHaveLength(2);
  a.write({ work: "not to be kept" });
  const { id } = a.handOver();
  a.json("done", "--thread", finished.id);
  sync(a, "--code");
  expect(held()).toEqual([id]);
  wipe(a);

  sync(b);
  b.json("forget", id, "--yes");
  expect(sync(b).code.forgotten_sent).toEqual([id]);
  sync(a);
  remote.git("gc", "-q", "--prune=now");
  expect([holdsText(a, "not to be kept"), holdsText(b, "not to be kept")]).toEqual([false, false]);
  expect(everything(remote)).not.toContain("not to be kept");
  // Taking code away is no agreement to send any.
  b.write({ work: "the laptop's" });
  b.handOver();
  expect(b.run("sync", "--code").status).toBe(15);
});

test("a teammate's code is restored only after continue, goes with their forget, and cannot stand under another's note", ({
  a,
  b,
  remote,
}) => {
  b.git("config", "user.email", "teammate@example.com");
  b.git("config", "majordomus.identity", "teammate@example.com");
  b.write({ ".ai/repo/policy.yaml": "handover: {keep_code: false}" });
  const own = b.handOver(note("the teammate's own"));
  a.git("switch", "-q", "-c", "feature");
  a.commit({ committed: "theirs\n" });
  a.write({ added: "theirs too\n" });
  const { id } = a.handOver();
  sync(a, "--code");
  const part = (name: string) => `${remote.exec(["git", "show", `${CODE}:${id}/${name}`]).stdout}`;
  addToRef(remote, { [`${own.id}/manifest.json`]: part("manifest.json"), [`${own.id}/0`]: part("0") }, CODE);

  expect(b.json("sync", "--team").teammates[0].code.received).toEqual([id]);
  b.git("switch", "-q", "-c", "feature");
  expect(b.run("restore").status).toBe(12);
  expect(b.run("continue", id).stdout).toContain(`majordomus restore ${id.slice(-16)}`);
  expect(b.json("restore").written).toEqual(["added", "committed"]);
  a.json("forget", id, "--yes");
  sync(a);
  b.json("sync", "--team");
  expect(b.list(SNAPSHOTS)).toEqual([]);
});

test("code goes to a remote that takes only branches, and never rewrites one", ({ a, b, remote }) => {
  script(remote, "hooks/update", "case $1 in refs/heads/*) ;; *) exit 1;; esac");
  remote.git("config", "receive.denyNonFastForwards", "true");
  for (const work of ["first", "second"]) {
    a.write({ work });
    a.handOver();
    sync(a, "--code", "--as-branch");
  }
  sync(b);
  b.json("restore");
  expect(b.read("work")).toBe("second");

  // A background sync would take the code away unseen, so it is `forget` that tells how to purge it.
  const told = a.run("forget", a.resolve().handover.id, "--yes").stderr;
  expect(told).toContain(`--delete ${CODE.replace("refs/", "refs/heads/")} && majordomus sync origin --code --yes`);
});

test("a filter counts though the uncommitted attributes drop it, or only they name it", ({ a, b, remote }) => {
  a.commit({ ".gitattributes": "dropped filter=crypt\n", "was-file": "x", "was-folder/in": "x" });
  const side = a.worktree("side", "-b", "side");
  side.write({ "was-file": null, "was-folder": null });
  side.write({ "was-file/in": "a", "was-folder": "b" });
  side.write({ ".gitattributes": "added filter=crypt\n", dropped: "plain text", added: "plain text" });
  fs.chmodSync(side.path("was-folder"), 0o755);
  fs.symlinkSync("was-file/in", side.path("link"));
  side.handOver();
  a.git("reset", "-q", "--hard", "HEAD~1");
  sync(a, "--code");
  expect(everything(remote)).not.toContain("plain text");

  b.git("switch", "-q", "-c", "side");
  sync(b);
  b.json("restore");
  side.write({ dropped: null, added: null });
  expect(filesOf(b)).toEqual(filesOf(side));
});

test("code arrives under --from and --auto, and a background sync sends none", async ({ a, b, remote }) => {
  sync(b, "--auto", "on");
  a.write({ work: "the desk's" });
  const { id } = a.handOver();
  sync(a, "--code");
  const teammate = remote.clone("teammate", "-c", "user.email=teammate@example.com");
  expect(teammate.run("sync", "--from", "tester@example.com").stderr).toContain("`majordomus continue ID`, then");
  teammate.json("continue", id);
  expect(teammate.json("restore").written).toEqual(["work"]);

  b.run("hook", "start", "--host", "claude", { input: JSON.stringify({ session_id: "one", cwd: b.root }) });
  await backgroundEnds(b);
  expect(b.json("restore").written).toEqual(["work"]);
  b.write({ work: "the laptop's" });
  const own = b.handOver();
  await backgroundEnds(b);
  expect(everything(remote)).toContain(own.id);
  expect(everything(remote)).not.toContain("the laptop's");
});

test("a file that the user has come to ignore since the note stays here", ({ a, remote }) => {
  a.write({ "salaries.csv": "for no other eyes\n", added: "uncommitted\n" });
  a.handOver();
  a.write({ ".gitignore": "*.csv\n" });
  sync(a, "--code");
  expect(["for no other eyes", "uncommitted\n"].map((text) => everything(remote).includes(text))).toEqual([
    false,
    true,
  ]);
});

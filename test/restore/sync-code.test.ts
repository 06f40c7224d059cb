import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { expect } from "vitest";
import { thaw } from "../formats/frozen";
import { note, VAULT, type Repo } from "../support/sandbox";
import {
  addToRef,
  backgroundEnds,
  CODE,
  fetchable,
  holdsText,
  pathsUnder,
  script,
  sync,
  test,
  TOKEN,
} from "../transfer/machines";
import { contentsKept, filesOf, wipe } from "./scene";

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
  a.commit({ ".gitattributes": "*.vault filter=crypt\n" });
  a.git("push", "-q");
  a.git("config", "core.autocrlf", "true");
  a.commit({ committed: "x\r\n" });
  a.git("switch", "-q", "-c", "feature");
  a.write({ text: "one\r\ntwo\r\n", "my.vault": "plain text", binary: "\0\r\n" });
  a.handOver();
  // The snapshot's own attributes count, whatever is out now.
  a.git("stash", "-uq");
  a.git("switch", "-q", "--detach", "HEAD~2");
  expect(a.run("sync", "--code", "--yes").stderr).toContain("my.vault is not sent");
  b.git("switch", "-q", "-c", "feature");
  sync(b);
  expect(b.run("restore")).toMatchObject({ status: 12, stderr: expect.stringContaining("git fetch") });
  b.git("fetch", "-q");
  expect(b.json("restore").left_out).toMatchObject([{ path: "my.vault" }]);
  expect([b.read("text"), b.read("binary"), b.exists("my.vault")]).toEqual(["one\ntwo\n", "\0\r\n", false]);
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
  expect(contentsKept(b)).toEqual([]);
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
  expect(teammate.run("sync", "--from", "tester@example.com").stderr).toContain("`majordomus continue --checkout ID`");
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

test("credentials, our own output and what was thrown away stay here and are named, and the rest is listed", ({
  a,
  b,
  remote,
}) => {
  a.commit({ "settings.ts": "plain\n", ".npmrc": "tracked\n" });
  a.git("push", "-q");
  const { id: earlier } = a.handOver(note("quince"));
  a.json("board", "--html", "overview.txt");
  a.json("export", earlier, "--output", "copy.json");
  a.write({
    "said.md": a.run("continue", earlier).stdout,
    ".env": "MODE=marmalade42",
    "config/master.key": "0123abcd",
  });
  a.write({ "dump.sql": "every customer", "settings.ts": "tried a password\n", ".npmrc": "changed\n" });
  a.write({ ".env.example": "MODE=", "new.ts": "the new work" });
  const { id } = a.handOver(note("quince"));
  a.write({ "dump.sql": null });
  a.git("checkout", "settings.ts");

  const planned = a.run("sync", "--code", "--dry-run");
  expect(planned.stdout.slice(planned.stdout.indexOf("Code"))).toBe(
    "Code (dry run): 0 snapshots received, 1 sent\n" +
      `Would send ${id.slice(-16)} of main: 0 unpushed commits, 3 files, 0 turns\n` +
      "  untracked: .env.example\n  untracked: new.ts\n",
  );
  expect(planned.stderr).toContain("dump.sql is not sent: it has been deleted since");
  expect(planned.stderr).not.toContain("behind");
  const { leaving, withheld } = sync(a, "--code").code;
  expect(leaving).toMatchObject([{ id, untracked: [".env.example", "new.ts"] }]);
  expect(Object.fromEntries(withheld.map(({ path, why }) => [path, why]))).toEqual({
    ".env": "its name marks it as a credential",
    "config/master.key": "its name marks it as a credential",
    "copy.json": "Majordomus wrote it",
    "overview.txt": "Majordomus wrote it",
    "said.md": "Majordomus wrote it",
    "dump.sql": "it has been deleted since",
    "settings.ts": "its change has been undone since",
  });
  expect(everything(remote)).not.toMatch(/marmalade|0123abcd|every customer|a password|doctype|now yours|-export/);
  sync(b);
  b.git("pull", "-q");
  expect(b.json("restore").written).toEqual([".env.example", ".npmrc", "new.ts"]);

  // What has left already is taken back once it is deleted.
  a.write({ "new.ts": null });
  sync(a, "--code");
  expect(fetchable(remote)).not.toContain("the new work");
});

test.for([
  ["stashed", (a: Repo) => a.git("stash", "-uq")],
  ["edited and stashed", (a: Repo) => [a.write({ added: "further", "README.md": "too" }), a.git("stash", "-uq")]],
  ["committed and left on its branch", (a: Repo) => [a.commit({ added: "further" }), a.git("switch", "-q", "main")]],
  [
    "committed on another branch",
    (a: Repo) => [a.git("switch", "-qc", "wip"), a.commit({}), a.git("switch", "-q", "main")],
  ],
] as const)("work that is %s is not deleted", ([, putAway], { a }) => {
  a.git("switch", "-qc", "feature");
  a.write({ added: "new", "README.md": "changed" });
  a.handOver();
  putAway(a);
  expect(sync(a, "--code").code).toMatchObject({ withheld: [], leaving: [{ files: ["added", "README.md"] }] });
});

test("the work of a deleted branch, a dropped commit and a committed page stay here, and the rest leaves", ({
  a,
  remote,
}) => {
  const workOn = (branch: string, work: () => unknown) => {
    a.git("switch", "-qc", branch, "main");
    work();
    return a.handOver(note(branch)).id;
  };
  const deleted = workOn("deleted", () => a.commit({ one: "given up" }));
  const amended = workOn("amended", () => a.commit({ two: "regretted" }));
  a.write({ two: "mended" });
  a.git("commit", "-qa", "--amend", "--no-edit");
  const page = workOn("page", () => [a.json("board", "--html", "board.html"), a.commit({})]);
  const kept = workOn("kept", () => a.commit({ three: "wanted" }));
  a.git("branch", "-qD", "deleted");
  const { sent, withheld } = sync(a, "--code").code;
  expect(sent).toEqual([kept]);
  expect(Object.fromEntries(withheld.map(({ id, why }) => [id, why]))).toEqual({
    [deleted]: "its branch deleted was deleted",
    [amended]: expect.stringContaining("a commit that no branch has"),
    [page]: expect.stringContaining("Majordomus wrote board.html in an unpushed commit"),
  });
  expect(everything(remote)).not.toMatch(/given up|regretted|doctype/);
});

test("the cache does not grow with each snapshot, at either end", ({ a, b }) => {
  const SIZE = 200_000;
  const cached = (repo: Repo) =>
    pathsUnder(repo.path(`${VAULT}/sync`)).reduce(
      (sum, path) => sum + (path.endsWith(".pack") ? fs.statSync(path).size : 0),
      0,
    );
  for (let round = 0; round < 3; round++) {
    a.write({ output: randomBytes(SIZE) });
    a.handOver();
    sync(a, "--code", "--allow-secrets");
    sync(b);
    expect(Math.max(cached(a), cached(b))).toBeLessThan(1.5 * SIZE);
  }
});

test("the code that release 2 left on a remote opens whole in a new clone", ({ sandbox }) => {
  const { shop, remote } = thaw(sandbox, 2);
  const laptop = remote.clone("laptop");
  const { received } = sync(laptop).code;
  expect(received).toHaveLength(4);
  for (const id of received) {
    const part = (name: string) => remote.exec(["git", "show", `${CODE}:${id}/${name}`]).stdout;
    const { head, branch, files } = JSON.parse(part("manifest.json"));
    laptop.json("continue", "--checkout", id);
    expect([laptop.git("branch", "--show-current"), laptop.git("rev-parse", "HEAD")]).toEqual([branch, head]);
    for (const [index, { path, kind, mode }] of files.entries()) {
      const expected = { file: `${mode.toString(8)} ${part(index)}`, link: `link ${part(index)}` }[kind];
      expect(filesOf(laptop)[path], path).toBe(expected);
    }
    laptop.git("stash", "-uq");
  }
  expect(shop.run("sync", "--code", "--yes").status).toBe(0);
});

import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { expect } from "vitest";
import { runUnattended } from "../../src/git/transport";
import { VAULT } from "../support/sandbox";
import * as m from "./machines";
import { idsOf, REF, remoteIds, sync, test } from "./machines";

test("a relative remote starts at the worktree's root, and a typed path where the user stands", ({ a, remote }) => {
  a.git("remote", "set-url", "origin", "../remote.git");
  a.commit({ "deep/down/file": "x" });
  const { id } = a.handOver();
  expect(a.json("sync", "--yes", { cwd: "deep/down" })).toMatchObject({ url: remote.root, sent: [id] });
  const backup = a.sandbox.init("backup.git", "--bare");
  a.json("sync", "../../backup.git", "--yes", { cwd: "deep" });
  expect(remoteIds(backup)).toEqual([id]);
});

test("the remote is origin, the push default or the only one, and never the repository itself", ({ a }) => {
  a.git("remote", "rename", "origin", "one");
  expect(sync(a).remote).toBe("one");
  a.git("remote", "add", "two", "../remote.git");
  expect(a.run("sync")).toMatchObject({ status: 2, stderr: expect.stringContaining("one, two") });
  a.git("config", "remote.pushDefault", "two");
  expect(sync(a).remote).toBe("two");
  expect(a.run("sync", "three").status).toBe(12);
  expect(a.run("sync", ".").status).toBe(2);
  expect(a.sandbox.at("seed").run("sync").stderr).toContain("has no remote");
});

test("the project's URL rewrites, push URL and ssh command apply, also from a hook", ({ a, remote, sandbox }) => {
  m.script(a, "../ssh", `{ true </dev/tty; } 2>/dev/null && touch ${sandbox.dir}/had-terminal\nexec sh -c "$2"`);
  a.git("config", "ssh.variant", "simple");
  a.git("config", "core.sshCommand", "../ssh");
  sandbox.at(".").write({ included: `[url "127.0.0.1:${sandbox.dir}/"]\ninsteadOf = work:\n` });
  a.git("config", "--global", "includeIf.onbranch:main.path", `${sandbox.dir}/included`);
  a.git("remote", "set-url", "origin", "../absent.git");
  a.git("remote", "set-url", "--push", "origin", "work:remote.git");
  const { id } = a.handOver();
  const env = { GIT_DIR: a.path(".git"), GIT_OBJECT_DIRECTORY: a.path(".git/objects") };
  const before = m.fingerprint(a.root, VAULT);
  expect(a.onTerminal("majordomus sync --yes", { env }).stdout).toContain(`origin (127.0.0.1:${remote.root})`);
  expect(remoteIds(remote)).toEqual([id]);
  expect(m.fingerprint(a.root, VAULT)).toEqual(before);
  expect(a.exists("../had-terminal"), "ssh could have prompted").toBe(false);
});

test("SHA-256 repositories sync", ({ sandbox }) => {
  const remote = m.makeRemote(sandbox, "--object-format=sha256");
  const [a, b] = [remote.clone("a"), remote.clone("b")];
  const ids = [a.handOver().id, b.handOver().id].sort();
  [a, b, a].forEach((repo) => sync(repo));
  expect(idsOf(a)).toEqual(ids);
});

test("a remote that rejects the ref is quoted, and the record goes once it accepts", ({ a, remote }) => {
  m.script(remote, "hooks/pre-receive", "printf 'only branches here\\033[2J\\n'; exit 1");
  const { id } = a.handOver();
  const { status, stderr } = a.run("sync", "--yes");
  expect(status).toBe(13);
  expect(stderr).toMatch(new RegExp(`origin rejected ${REF}\n.*pre-receive hook declined.*\n.*only branches here`));
  expect(stderr).not.toContain("\x1b");
  remote.write({ "hooks/pre-receive": null });
  expect(sync(a).sent).toEqual([id]);
});

test("a daemon that allows no push, and a remote that is gone, fail with 13", async ({ a, sandbox }) => {
  const { id } = a.handOver();
  const readOnly = await a.start("sync", `${await m.startDaemon(sandbox)}/remote.git`, "--yes");
  expect(readOnly).toMatchObject({ status: 13, stderr: expect.stringMatching(/cannot push to git:[^]*access denied/) });
  a.git("remote", "set-url", "origin", "../gone.git");
  expect(a.run("sync")).toMatchObject({ status: 13, stderr: expect.stringContaining("cannot reach origin") });
  expect(idsOf(a)).toEqual([id]);
});

test("over HTTP the project's headers and helper are used, nothing prompts and no password shows", async ({ a }) => {
  const seen: Record<string, unknown>[] = [];
  const port = await m.listen(
    createHttpServer(({ headers }, response) => {
      seen.push(headers);
      response.writeHead(401, { "www-authenticate": "Basic", connection: "close" }).end();
    }),
  );
  const basic = (login: string) => `Basic ${btoa(login)}`;
  a.git("remote", "set-url", "origin", `http://127.0.0.1:${port}/r.git`);
  const onTerminal = { under: ["sh", "-c", 'script -qec "$*" /dev/null', "sh"] };
  expect(await a.start("sync", onTerminal)).toMatchObject({
    status: 13,
    stdout: expect.stringContaining("never prompts"),
  });

  a.git("config", "--global", "http.extraHeader", "X-Global: 1");
  a.git("config", "http.extraHeader", "X-Local: 2");
  a.git("config", "credential.helper", "!printf 'username=u\\npassword=from-helper\\n' #");
  await a.start("sync");
  expect(seen.at(-1)).toMatchObject({ "x-global": "1", "x-local": "2", authorization: basic("u:from-helper") });

  const { status, stdout, stderr } = await a.start("sync", `http://u:s3cr%40t-word@127.0.0.1:${port}/r.git`, "--json");
  expect(status).toBe(13);
  expect(seen.at(-1)?.authorization).toBe(basic("u:s3cr@t-word"));
  expect(stdout + stderr).not.toMatch(/s3cr|t-word/);
});

test("a password in the URL of a sync that works is neither printed nor stored", ({ a, remote }) => {
  m.script(
    a.sandbox.at("bin"),
    "git-remote-mock",
    `read line; printf 'connect\\n\\n'; read _ service; echo; exec $service ${remote.root}`,
  );
  a.git("remote", "set-url", "origin", "mock://user:hunter2x@127.0.0.1/r.git");
  const { id } = a.handOver();
  const outputs = [a.run("sync", "--yes"), a.run("forget", id, "--yes", "--json")];
  expect(remoteIds(remote)).toEqual([id]);
  expect(JSON.stringify(outputs)).not.toContain("hunter2x");
  expect(a.exec(["grep", "-r", "hunter2x", VAULT]).status).toBe(1);
});

test("a remote that never answers is given up", async ({ a, sandbox }) => {
  const port = await m.listen(createServer((socket) => socket.resume()));
  const args = ["ls-remote", `git://127.0.0.1:${port}/r.git`];
  const attempt = await runUnattended({ cwd: a.root, env: sandbox.env }, args, 300);
  expect(attempt).toMatchObject({ status: null, stderr: expect.stringContaining("no answer for 0.3 s") });
});

test("Ctrl-C ends the git that is waiting for the remote", async ({ a }) => {
  const server = createServer();
  const running = a.start("sync", `git://127.0.0.1:${await m.listen(server)}/r.git`);
  await new Promise((closed) =>
    server.on("connection", (socket) => {
      socket.resume().on("close", closed);
      running.child.kill("SIGINT");
    }),
  );
  expect((await running).signal).toBe("SIGINT");
});

test("slow work shows progress on a terminal, and only there", ({ a }) => {
  const slow = m.withGitShim(a, '[ "$1" = ls-remote ] && sleep 1\nexec $GIT "$@"');
  expect(a.onTerminal("majordomus sync", slow).stdout).toMatch(/waiting for origin\.\.\.\r\x1b\[KRemote: /);
  expect(a.run("sync", slow).stderr).toBe("");
});

// What differs on macOS and on Windows' drives, as far as any system can show it. See also test/windows/.
import * as fs from "node:fs";
import { expect } from "vitest";
import { before, preloading } from "../store/conditions";
import { expectSettled, LOCK } from "../store/inspect";
import { note, test, type Repo } from "../support/sandbox";

function withoutProc(repo: Repo) {
  return preloading(
    repo,
    `Object.defineProperty(process, "platform", { value: "darwin" });
    require("node:os").hostname = () => "mac";
    const { readFileSync } = fs;
    fs.readFileSync = (path, ...rest) => readFileSync(String(path).startsWith("/proc/") ? "/no/proc" : path, ...rest);`,
  );
}

test("without /proc, an old lock is taken over although its pid is in use again, and a new one is respected", ({
  repo,
}) => {
  repo.handOver();
  const holder = `${LOCK}/${process.pid}.0.hmac.abc`;
  repo.write({ [holder]: "" });
  const findings = () =>
    JSON.parse(repo.run("doctor", "--json", withoutProc(repo)).stdout).findings.map(({ code }) => code);
  expect(findings()).not.toContain("leftover");
  fs.utimesSync(repo.path(holder), 0, 0);
  expect(findings()).toContain("leftover");
  repo.handOver(note(), withoutProc(repo));
  expectSettled(repo);
});

test("without /proc, a dead holder's lock is taken over at once", ({ repo }) => {
  repo.handOver();
  const pid = repo.exec(["sh", "-c", "echo $$"]).stdout.trim();
  repo.write({ [`${LOCK}/${pid}.0.hmac.abc`]: "" });
  expect(repo.json("doctor", "--fix", withoutProc(repo)).fixed).toHaveLength(1);
  expectSettled(repo);
});

test("a note is stored on a drive that answers EISDIR when asked for a hard link", ({ repo }) => {
  const exfat = before(repo, "linkSync", "", 'throw Object.assign(new Error("EISDIR"), { code: "EISDIR" });');
  expect(repo.run("handover", { input: note(), ...exfat })).toMatchObject({ status: 0, stderr: "" });
  expectSettled(repo);
});

test("decomposed names work as folder, branch and file, and match a note that composes them", ({ sandbox }) => {
  const name = "résumé".normalize("NFD");
  const repo = sandbox.repo(name);
  repo.git("switch", "-c", name);
  repo.write({ [`${name}.md`]: "one" });
  const { id } = repo.handOver(note(`finish ${name.normalize()}.md`));
  repo.write({ [`${name}.md`]: "two" });
  const { handover, drift } = repo.resolve();
  expect(handover).toMatchObject({ id, match: "same_worktree_same_branch", git_state: "exact" });
  expect(drift.files).toMatchObject([{ change: "modified", named: true }]);
  expect(repo.run("search", name).stdout).toContain("finish");
});

test("git 2.30 is told that 2.31 is needed", ({ repo, sandbox }) => {
  const old = sandbox.at("old");
  // It prints an option that it does not know, and goes on.
  old.write({ git: `#!/bin/sh\ncase $1 in version) echo git version 2.30.2;; *) echo "$2"; pwd;; esac\n` });
  fs.chmodSync(old.path("git"), 0o755);
  expect(repo.run("briefing", { env: { PATH: old.root } })).toMatchObject({
    status: 13,
    stderr: expect.stringContaining("git 2.31 or later is needed, and this is git version 2.30.2"),
  });
});

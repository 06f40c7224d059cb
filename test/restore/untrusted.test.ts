import * as fs from "node:fs";
import { expect } from "vitest";
import type { Checkout } from "../../src/git/checkout";
import { clashing, folded, whyUnsafe } from "../../src/code/restore/paths";
import { type Repo } from "../support/sandbox";
import { script, sync, test } from "../transfer/machines";
import { filesOf, forge } from "./scene";

const CHECKOUT = { root: "/p", gitDir: "/p/meta/git", commonDir: "/p/meta/git" } as Checkout;

test("a path is refused outside the worktree, in any spelling of .git, and in the store", () => {
  const outside = ["", "/etc/x", "../x", "a/../../x", "a//b", "./a", "a/", "a\0b", "a\ud800"];
  const git = [".git", ".GiT/config", "a/.git/x", ".git./x", ".git /x", "GIT~1/x", ".git::$INDEX_ALLOCATION/x"];
  const disguised = [".g\u200cit/x", "a\\.git\\x", "Meta/git/hooks/x", ".AI/local/state/x"];
  const isSafe = (path: string) => whyUnsafe(path, CHECKOUT, "/p/.ai/local") === undefined;
  expect([...outside, ...git, ...disguised].filter(isSafe)).toEqual([]);
  expect([".gitignore", ".github/x", "a..b/...c", "meta/gitter", ".ai/repo/policy.yaml"].every(isSafe)).toBe(true);
});

test("where case and accents are ignored, two spellings of a file or folder clash", () => {
  const paths = ["Link", "link/x", "é", "e\u0301", "other"];
  expect(clashing(paths, folded)).toEqual(["link/x", "é", "e\u0301"]);
  expect(clashing(paths, String)).toEqual([]);
});

test.for([false, true])(
  "a forged snapshot writes and deletes nothing (received: %s)",
  (received, { repo, sandbox }) => {
    const outside = sandbox.at("outside");
    outside.write({ victim: "mine" });
    fs.symlinkSync("../outside", repo.path("out"));
    sandbox.repo("repo/nested");
    repo.handOver();
    const before = [filesOf(repo), filesOf(outside)];
    const link = { path: "link", kind: "link", text: ".git/hooks" };
    for (const files of [
      [{ path: "../outside/x" }],
      [{ path: ".git/hooks/pre-commit" }],
      [{ path: "out/x" }],
      [{ path: "nested/x" }],
      [link, { path: "link/pre-commit" }],
      [link, { path: "link" }],
      [{ path: "README.md", kind: "deleted" }],
    ]) {
      forge(repo, [{ path: "harmless" }, ...files], { isReceived: received });
      expect(repo.run("restore").status, JSON.stringify(files)).toBe(15);
    }
    forge(repo, [{ path: "out/victim", kind: "deleted" }], { isReceived: received });
    expect(repo.json("restore").deleted).toEqual([]);
    expect([filesOf(repo), filesOf(outside)]).toEqual(before);
    expect(repo.exists(".git/hooks/pre-commit")).toBe(false);
  },
);

test("a fast-forward runs no hook, monitor or filter that the snapshot has brought", ({ repo }) => {
  const programs = ["reference-transaction", "post-index-change", "monitor", "clean"].map((name) => `tools/${name}`);
  repo.commit({ ".gitattributes": "data filter=own\n", data: "data\n" });
  const { id } = repo.handOver();
  repo.git("reset", "-q", "--hard", "HEAD~1");
  forge(
    repo,
    programs.map((path) => ({ path, text: "#!/bin/sh\necho $0 >> ran\n" })),
  );
  repo.git("config", "core.hooksPath", "tools");
  repo.git("config", "core.fsmonitor", "tools/monitor");
  repo.git("config", "filter.own.clean", "tools/clean");
  expect(repo.json("restore", id).fast_forward.commits).toBe(1);
  expect(Object.keys(filesOf(repo))).toEqual([".gitattributes", "README.md", "data", ...programs.sort()]);
});

/** Git before 2.54 knows no hooks in its settings. `.ci/run newest` has a later one. */
const hasHooksInSettings = (repo: Repo) => parseFloat(repo.git("version").replace(/^\D*2\./, "")) >= 54;

test.for(["restore", "continue --checkout"])("%s runs no hook that has just arrived", (command, { a, b }) => {
  a.git("switch", "-qc", "feature");
  script(a, "committed-hook", "echo $0 >> ../ran");
  a.commit({});
  script(a, "added-hook", "echo $0 >> ../ran");
  a.handOver();
  sync(a, "--code");
  if (command === "restore") b.git("switch", "-qc", "feature");
  const events = ["reference-transaction", "post-index-change", "post-checkout"];
  for (const name of ["committed-hook", "added-hook"]) {
    b.git("config", `hook.${name}.command`, `test ! -e ${name} || ./${name}`);
    for (const event of events) b.git("config", "--add", `hook.${name}.event`, event);
  }
  for (const event of events) script(b, `.git/hooks/${event}`, "test ! -e added-hook || ./added-hook");
  // The user's own hooks are not run by a switch either, since they often run the worktree's scripts.
  b.git("config", "hook.own.command", "echo own >> ../ran");
  b.git("config", "hook.own.event", "post-checkout");

  sync(b);
  b.json(...command.split(" "));
  expect([b.exists("committed-hook"), b.exists("added-hook"), b.exists("../ran")]).toEqual([true, true, false]);
  b.git("-c", "core.hooksPath=/dev/null", "branch", "proof");
  expect(b.exists("../ran")).toBe(hasHooksInSettings(b));
});

import * as fs from "node:fs";
import { expect } from "vitest";
import type { Checkout } from "../../src/git/checkout";
import { clashing, folded, whyUnsafe } from "../../src/ops/restore/paths";
import { test } from "../support/sandbox";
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
      forge(repo, [{ path: "harmless" }, ...files], { received });
      expect(repo.run("restore").status, JSON.stringify(files)).toBe(15);
    }
    forge(repo, [{ path: "out/victim", kind: "deleted" }], { received });
    expect(repo.json("restore").deleted).toEqual([]);
    expect([filesOf(repo), filesOf(outside)]).toEqual(before);
    expect(repo.exists(".git/hooks/pre-commit")).toBe(false);
  },
);

test("a fast-forward runs no hook, monitor or filter that the snapshot has brought", ({ repo }) => {
  const programs = ["reference-transaction", "post-index-change", "monitor", "clean"].map((name) => `tools/${name}`);
  repo.commit({ ".gitattributes": "data filter=own\n", data: "data\n" });
  repo.handOver();
  repo.git("reset", "-q", "--hard", "HEAD~1");
  forge(
    repo,
    programs.map((path) => ({ path, text: "#!/bin/sh\necho $0 >> ran\n" })),
  );
  repo.git("config", "core.hooksPath", "tools");
  repo.git("config", "core.fsmonitor", "tools/monitor");
  repo.git("config", "filter.own.clean", "tools/clean");
  expect(repo.json("restore").fast_forward.commits).toBe(1);
  expect(Object.keys(filesOf(repo))).toEqual([".gitattributes", "README.md", "data", ...programs.sort()]);
});

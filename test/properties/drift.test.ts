import fc from "fast-check";
import { chmodSync, readdirSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { createWorld } from "../../src/base/world";
import { resolveHandover } from "../../src/commands/resolve";
import { writeHandover } from "../../src/commands/handover";
import { note, Sandbox, type Repo } from "../support/sandbox";
import { runs } from "./runs";

const name = fc.constantFrom("a", "b", "c d", "e", "ž");
const step = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(fc.constant("write"), name, fc.constantFrom("1", "2", "3")) },
  { weight: 2, arbitrary: fc.tuple(fc.constantFrom("remove", "move", "stage", "unstage", "chmod"), name, name) },
  {
    weight: 3,
    arbitrary: fc.tuple(fc.constantFrom("commit", "commit", "amend", "rebase", "stash", "soft", "hard"), name),
  },
);

const tryGit = (repo: Repo, ...args: string[]) => repo.exec(["git", ...args]).status === 0;
const content = (word: string) => `${"shared line\n".repeat(10)}${word}\n`;

function act(repo: Repo, upstream: Repo, [action, path, other = ""]: string[]) {
  const exists = repo.exists(path);
  if (action === "write") repo.write({ [path]: content(other) });
  if (action === "remove" && exists) repo.write({ [path]: null });
  if (action === "move" && exists) renameSync(repo.path(path), repo.path(other));
  if (action === "chmod" && exists) chmodSync(repo.path(path), 0o755);
  if (action === "stage") repo.git("add", "-A");
  if (action === "unstage") tryGit(repo, "rm", "--cached", "-f", path);
  if (action === "commit") repo.commit({});
  if (action === "amend") repo.git("commit", "-a", "--amend", "--allow-empty", "-m", path);
  if (action === "stash") tryGit(repo, "stash", "-u");
  if (action === "soft" || action === "hard") tryGit(repo, "reset", `--${action}`, "HEAD~1");
  if (action === "rebase") {
    upstream.commit({ [path]: content("upstream") });
    repo.commit({});
    if (!tryGit(repo, "rebase", "-Xtheirs", "upstream")) tryGit(repo, "rebase", "--abort");
  }
}

const treeOf = (repo: Repo) =>
  new Map(readdirSync(repo.root).flatMap((path) => (path.startsWith(".") ? [] : [[path, repo.read(path)]])));

test("after any run of edits, commits, renames and rebases, the drift is a plain comparison of the two trees", async () => {
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 6 }),
    fc.array(step, { minLength: 1, maxLength: 8 }),
    async (before, after) => {
      const sandbox = new Sandbox();
      try {
        const repo = sandbox.repo();
        repo.commit({ a: content("1"), b: content("2"), "c d": content("3") });
        const upstream = repo.worktree("upstream", "-b", "upstream");
        const world = createWorld(repo.root, sandbox.env, expect.fail);
        before.forEach((action) => act(repo, upstream, action));
        await writeHandover(world, { note: note() });
        const then = treeOf(repo);
        after.forEach((action) => act(repo, upstream, action));
        const now = treeOf(repo);

        const expected = [...new Set([...then.keys(), ...now.keys()])]
          .filter((path) => then.get(path) !== now.get(path))
          .map((path) => `${!then.has(path) ? "added" : now.has(path) ? "modified" : "deleted"} ${path}`);
        const drift = (await resolveHandover(world, {})).resolution.drift!;
        const reported = drift.files.flatMap(({ change, path, to }) =>
          to ? [`deleted ${path}`, `added ${to}`] : `${change} ${path}`,
        );
        expect(reported.sort()).toEqual(expected.sort());
        expect(drift.complete).toBe(true);
        if (expected.length === 0) expect(drift.work).not.toBe("missing");
      } finally {
        sandbox.remove();
      }
    },
  );
  await fc.assert(property, runs(20));
});

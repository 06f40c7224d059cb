import { mkdirSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect } from "vitest";
import { HANDOVERS, LEDGER, note, TASK, test, VAULT, type Repo } from "../support/sandbox";
import { shellToolRecord, unprivileged, withMode } from "./conditions";
import { CLOSINGS, expectSettled, LOCK, pathsUnder, STATE, vaultCopy, WRITTEN } from "./inspect";

function link(repo: Repo, path: string, target: string) {
  mkdirSync(dirname(repo.path(path)), { recursive: true });
  symlinkSync(target, repo.path(path));
}

function outsideFolder(repo: Repo) {
  const outside = repo.sandbox.at("outside");
  outside.write({ file: "" });
  return { outside, expectUntouched: () => expect([outside.list("."), outside.read("file")]).toEqual([["file"], ""]) };
}

test.for(["000", "277"])("under umask %s our files are 0600 and our folders 0700", (umask, { repo }) => {
  const run = unprivileged(repo);
  const under = ["sh", "-c", `umask ${umask}; exec "$@"`, "sh"];
  for (const args of [["start", "one"], ["handover"], ["done"], ["start", "two"]]) {
    expect(run(args, { input: note(), under }).status).toBe(0);
  }
  const paths = [".ai/local", VAULT].flatMap((folder) => [folder, ...pathsUnder(repo, folder)]);
  expect(paths.filter((path) => repo.mode(path) !== (statSync(repo.path(path)).isFile() ? 0o600 : 0o700))).toEqual([]);
  expect(repo.mode(".ai")).toBe(umask === "000" ? 0o777 : 0o700);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("a store that may not be written refuses with 13, and is still read", ({ repo }) => {
  const { path } = repo.handOver();
  const run = unprivileged(repo);
  withMode(repo.path(STATE), 0o500, () => {
    expect(run(["handover"], { input: note() })).toMatchObject({ status: 13, stdout: "" });
    expect(run(["handover", "--resolve", "--path"]).stdout).toBe(`${path}\n`);
  });
  expectSettled(repo);
});

test.for([".ai", ".ai/local", STATE, HANDOVERS, CLOSINGS, `${STATE}/archive`])(
  "%s as a link out of the worktree is refused",
  (path, { repo }) => {
    const { outside, expectUntouched } = outsideFolder(repo);
    link(repo, path, outside.root);
    const ran = repo.run("handover", { input: note() });
    expect(ran).toMatchObject({ status: 15, stderr: expect.stringContaining(`${path} is a symbolic link`) });
    expectUntouched();
  },
);

test.for([LEDGER, TASK, ".ai/local/.gitignore", ".ai/local/.prettierrc"])(
  "%s as a link out of the store is refused, whether or not its target exists",
  (path, { repo }) => {
    const { outside, expectUntouched } = outsideFolder(repo);
    for (const target of ["file", "absent"]) {
      link(repo, path, outside.path(target));
      expect(repo.run("start", "a task").status).toBe(15);
      repo.write({ ".ai": null });
    }
    expectUntouched();
  },
);

test.for([
  [".ai", ".git"],
  [".ai/local", ".."],
  [".ai/local", "."],
  [HANDOVERS, "../../.."],
  [LEDGER, "../../../README.md"],
])("%s as a link to %s, inside the worktree, is refused", ([path, target], { repo }) => {
  link(repo, path, target);
  const before = pathsUnder(repo, ".git").concat(repo.list("."), repo.read("README.md"));
  expect(repo.run("handover", { input: note() }).status).toBe(15);
  expect(pathsUnder(repo, ".git").concat(repo.list("."), repo.read("README.md"))).toEqual(before);
});

test(".ai may be a link to another folder of the worktree, which doctor checks where it lies", ({ repo }) => {
  mkdirSync(repo.path("tools"));
  link(repo, ".ai", "tools");
  expect(repo.read(repo.handOver().path)).toContain(note());
  expect(repo.json("doctor").findings).toEqual([]);
  repo.write({ "tools/local/.gitignore": "other\n" });
  expect(repo.json("doctor", "--fix").fixed).toMatchObject([{ code: "not_ignored" }]);
});

test.for([VAULT, `${VAULT}/records`, WRITTEN, `${VAULT}/drafts`])(
  "with %s as a link out of the vault the note is stored with a warning, and nothing follows the link",
  (path, { repo }) => {
    const { outside, expectUntouched } = outsideFolder(repo);
    link(repo, path, outside.root);
    const ran = repo.run("handover", { input: note() });
    expect(ran).toMatchObject({ status: 0, stderr: expect.stringMatching(/would not survive.*symbolic link/) });
    expectUntouched();
  },
);

test("a link in the lock's place is not followed", ({ repo }) => {
  const { outside, expectUntouched } = outsideFolder(repo);
  link(repo, LOCK, outside.root);
  repo.handOver();
  expectUntouched();
});

test("a link among the records is neither served nor copied to the vault", ({ repo }) => {
  const path = shellToolRecord(repo);
  repo.write({ "../elsewhere.md": repo.read(path), [path]: null });
  link(repo, path, repo.path("../elsewhere.md"));
  const ran = repo.run("handover", "--resolve");
  expect(ran).toMatchObject({ stdout: "No relevant handover.\n", stderr: expect.stringContaining("symbolic link") });
  repo.handOver();
  expect(repo.exists(vaultCopy(path))).toBe(false);
});

test("no header value reaches git as an option, or as a path out of the worktree", ({ sandbox, repo }) => {
  const planted = sandbox.at("planted").root;
  const option = `--output=${planted}`;
  const files = [option, "../private.txt", sandbox.at("private.txt").root, "a/../../private.txt"];
  const served = shellToolRecord(repo, {
    working_tree: "dirty",
    changed_files: files.map((file) => `\n  - ${file}`).join(""),
    changed_blobs: files.map(() => `\n  - ${option}`).join(""),
    previous: "../../private.txt",
    task_id: option,
  });
  shellToolRecord(repo, { head: option }, "1".repeat(16));
  shellToolRecord(repo, { branch: option }, "2".repeat(16));
  shellToolRecord(repo, { branch: "../../../private.txt", worktree: "..", repository_id: option }, "3".repeat(16));
  repo.commit({ "later.txt": "later\n" });
  const git = repo.exec(["sh", "-c", "command -v git"]).stdout.trim();
  const log = sandbox.at("git.log").root;
  const spy = `#!/bin/sh\necho "git $*" >> "${log}"\ntee -a "${log}.input" | "${git}" "$@"\n`;
  sandbox.at(".").write({ "private.txt": "private\n", "bin/git": spy });
  repo.exec(["chmod", "+x", `${sandbox.bin}/git`]);

  expect(repo.resolve().handover.path).toBe(served);
  for (const args of [["handover", "--list"], ["briefing"], ["done"]]) expect(repo.run(...args).status).toBe(0);
  expect(repo.read(log)).toContain(" status ");
  // After `--` a file may be named like an option.
  expect(repo.read(log).replace(/ -- .*/g, "")).not.toContain(option);
  expect(repo.read(log) + repo.read(`${log}.input`)).not.toContain("private.txt");
  expect(repo.exists(planted)).toBe(false);
});

test("a task id, a scope or a profile never leads out of its folder", ({ repo }) => {
  repo.write({ [TASK]: "id: ../../../../escaped\noutcome: completed\n" });
  expect(repo.run("start", "a task", "--scope", "../other").status).toBe(2);
  expect(repo.run("start", "a task", "--profile", "../other").status).toBe(2);
  repo.json("start", "a task");
  expect(repo.list(`${STATE}/archive`)).toEqual(["-.-..-..-..-escaped.yaml"]);
});

import { chmodSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { note, test, type Repo } from "../support/sandbox";

function conflictingBranch(repo: Repo) {
  repo.git("switch", "-c", "work");
  repo.commit({ "README.md": "ours\n" });
  repo.git("switch", "main");
  repo.commit({ "README.md": "theirs\n" });
  repo.git("switch", "work");
}

test("before the first commit head is NONE, and the first commit advances it", ({ sandbox }) => {
  const repo = sandbox.init();
  repo.write({ a: "1" });
  expect(repo.handOver().id).toContain("--main--NONE--");
  expect(repo.resolve().handover).toMatchObject({ head: "NONE", git_state: "exact" });
  repo.commit({});
  expect(repo.resolve()).toMatchObject({
    handover: { git_state: "advanced" },
    drift: { commits: 1, files: [], work: "present" },
  });
});

test("a SHA-256 repository", ({ sandbox }) => {
  const repo = sandbox.repo("repo", "--object-format=sha256");
  repo.write({ a: "1" });
  repo.handOver();
  repo.commit({ b: "1" });
  const { handover, drift } = repo.resolve();
  expect([handover.head.length, handover.changed_blobs[0].length, handover.git_state]).toEqual([64, 64, "advanced"]);
  expect(drift.files).toMatchObject([{ path: "b" }]);
});

test("a subfolder, and --repo, use the worktree's one store", ({ repo, sandbox }) => {
  repo.write({ "deep/er/file": "1" });
  const { path } = repo.handOver(note(), { cwd: "deep/er" });
  expect(sandbox.at(".").resolve("--repo", "repo/deep").handover).toMatchObject({
    path,
    repository_id: repo.path(".git"),
    changed_files: ["deep/er/file"],
  });
});

test("a detached HEAD's note counts only in its worktree, and only while HEAD has its commit", ({ repo }) => {
  repo.git("switch", "--detach");
  repo.commit({ a: "1" });
  const { id } = repo.handOver();
  repo.commit({ a: "2" });
  expect(repo.resolve().handover).toMatchObject({ id, branch: "DETACHED", git_state: "advanced" });
  expect(repo.worktree("second", "--detach").resolve().handover).toBeNull();
  repo.git("switch", "--detach", "main");
  expect(repo.resolve().handover).toBeNull();
});

test.for(["--merge", "--apply"])("during a rebase %s the branch is the one being rebased", (backend, { repo }) => {
  conflictingBranch(repo);
  expect(repo.exec(["git", "rebase", backend, "main"]).status).toBe(1);
  repo.handOver();
  expect(repo.resolve().handover).toMatchObject({
    branch: "work",
    changed_files: ["README.md"],
    earlier_branch: false,
  });
});

test("a merge conflict is one changed file, and no drift until it is edited", ({ repo }) => {
  conflictingBranch(repo);
  expect(repo.exec(["git", "merge", "main"]).status).toBe(1);
  repo.handOver();
  expect(repo.resolve()).toMatchObject({
    handover: { changed_files: ["README.md"] },
    drift: { files: [], complete: true },
  });
});

test("a git hook's variables do not lead it astray", ({ repo }) => {
  const second = repo.worktree("second", "-b", "second");
  second.write({ "sub/file": "1" });
  repo.write({ ".git/hooks/post-commit": `#!/bin/sh\ncd sub && printf '${note()}' | majordomus handover\n` });
  chmodSync(repo.path(".git/hooks/post-commit"), 0o755);
  second.commit({});
  expect(second.resolve().handover).toMatchObject({ worktree: second.root, working_tree: "clean" });
});

test("reading and writing never refresh the index, and work while it is locked", ({ repo }) => {
  utimesSync(repo.path("README.md"), 1, 1);
  const index = readFileSync(repo.path(".git/index"));
  repo.handOver();
  repo.json("briefing");
  expect(readFileSync(repo.path(".git/index"))).toEqual(index);
  repo.write({ ".git/index.lock": "" });
  expect(repo.run("handover", { input: note() }).status).toBe(0);
});

test("git is never given our stdin", ({ repo, sandbox }) => {
  const git = repo.exec(["sh", "-c", "command -v git"]).stdout.trim();
  writeFileSync(
    `${sandbox.bin}/git`,
    `#!/bin/sh\ncase $1 in status|rev-parse) cat >> ../eaten;; esac\nexec ${git} "$@"\n`,
    { mode: 0o755 },
  );
  repo.json("start", "fix it", { input: "a protocol" });
  expect(repo.read("../eaten")).toBe("");
});

test("status.showUntrackedFiles=no does not hide a dirty tree", ({ repo }) => {
  repo.git("config", "status.showUntrackedFiles", "no");
  repo.write({ "new/file": "1" });
  repo.handOver();
  expect(repo.resolve().handover.changed_files).toEqual(["new/file"]);
});

test("a shallow clone that cannot tell says unknown", ({ repo }) => {
  const clone = repo.clone("clone", "--depth=1");
  clone.handOver();
  repo.commit({ a: "1" });
  repo.commit({ a: "2" });
  clone.git("fetch", "--depth=1");
  clone.git("reset", "--hard", "origin/main");
  expect(clone.resolve()).toMatchObject({
    handover: { git_state: "unknown" },
    drift: { commits: null, work: "unknown" },
  });
  expect(clone.json("handover", "--list").handovers[0].git_state).toBe("unknown");
});

test("a partial clone does not fetch an absent commit", ({ repo }) => {
  repo.git("config", "uploadpack.allowFilter", "true");
  repo.git("config", "uploadpack.allowAnySHA1InWant", "true");
  const clone = repo.clone("clone", "--filter=blob:none");
  const absent = repo.commit({ a: "1" });
  const { id, path } = clone.handOver();
  clone.write({ [path.replace(id, `2999${id.slice(4)}`)]: clone.read(path).replace(/^head: .*/m, `head: ${absent}`) });
  const packs = clone.list(".git/objects/pack");
  expect(clone.resolve().handover.git_state).toBe("unknown");
  expect(clone.json("handover", "--list").handovers.map(({ git_state }) => git_state)).toEqual(["unknown", "exact"]);
  expect(clone.list(".git/objects/pack")).toEqual(packs);
});

test("a submodule has its own notes, and is one unhashed entry in its parent's", ({ repo, sandbox }) => {
  repo.git("submodule", "add", sandbox.repo("library").root, "sub");
  repo.commit({});
  const sub = sandbox.at("repo/sub");
  sub.commit({ a: "1" });
  sub.handOver();
  expect(sub.resolve().handover).toMatchObject({ repository_id: repo.path(".git/modules/sub"), worktree: sub.root });
  expect(repo.resolve().handover).toBeNull();
  repo.handOver();
  expect(repo.resolve().handover).toMatchObject({ changed_files: ["sub"], changed_blobs: ["unhashed"] });
});

test("a bare repository's worktrees work, and the bare repository itself is no worktree", ({ repo }) => {
  const bare = repo.clone("bare.git", "--bare");
  const worktree = bare.worktree("work", "main");
  const { id } = worktree.handOver();
  expect(worktree.resolve().handover).toMatchObject({ id, repository_id: bare.root });
  expect(bare.run("handover", "--resolve").status).toBe(2);
});

test("odd file names survive the header, for us and for a YAML parser", ({ repo }) => {
  const names = [
    " lead",
    '"quote"',
    "#hash",
    "-dash",
    "1.10",
    "@types/x.d.ts",
    "a: b",
    "app/[id]/page.tsx",
    "back\\slash",
    "line\nbreak",
    "žluť.txt",
  ];
  repo.write(Object.fromEntries(names.map((name) => [name, name])));
  const header = parse(repo.read(repo.handOver().path).split(/^---$/m)[1]);
  expect(header.changed_files).toEqual(names);
  expect(header.changed_blobs).toEqual(names.map((name) => repo.git("hash-object", "--", name)));
  expect(repo.resolve()).toMatchObject({ handover: { changed_files: names }, drift: { files: [], complete: true } });
});

test("a file name that is not UTF-8 is listed as unhashed, not as deleted", ({ repo }) => {
  writeFileSync(Buffer.concat([Buffer.from(`${repo.root}/caf`), Buffer.from([0xe9])]), "1");
  repo.handOver();
  expect(repo.resolve()).toMatchObject({
    handover: { changed_blobs: ["unhashed"] },
    drift: { files: [], complete: false },
  });
});

test("a worktree whose path has a line break", ({ sandbox }) => {
  const repo = sandbox.repo("two\nlines");
  repo.handOver();
  expect(repo.resolve().handover).toMatchObject({ worktree: repo.root, match: "same_worktree_same_branch" });
});

test("without git the failure says what to install", ({ repo, sandbox }) => {
  expect(repo.run("handover", "--resolve", { env: { PATH: sandbox.bin } })).toMatchObject({
    status: 13,
    stderr: expect.stringContaining("install git"),
  });
});

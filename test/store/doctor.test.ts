import { chmodSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { expect } from "vitest";
import { HANDOVERS, LEDGER, note, TASK, test, VAULT, type Repo } from "../support/sandbox";
import { before, KILL, shellToolRecord, unprivileged, withMode } from "./conditions";
import { expectSettled, pathsUnder, records, STATE, vaultCopy } from "./inspect";

function doctor(repo: Repo, ...flags: string[]) {
  const { status, stdout } = repo.run("doctor", "--json", ...flags);
  const { findings, fixed } = JSON.parse(stdout) as Record<string, { code: string; remedy: string }[]>;
  for (const { remedy } of findings) expect(remedy).not.toBe("");
  const codes = (list: typeof findings) => [...new Set(list.map(({ code }) => code))];
  return { status, found: codes(findings), fixed: codes(fixed) };
}

function expectMended(repo: Repo, ...codes: string[]) {
  expect(doctor(repo)).toEqual({ status: 10, found: codes, fixed: [] });
  expect(doctor(repo, "--fix")).toEqual({ status: 0, found: [], fixed: expect.arrayContaining([codes[0]]) });
}

function expectNotMended(repo: Repo, code: string) {
  expect(doctor(repo, "--fix")).toEqual({ status: 10, found: [code], fixed: [] });
}

const reword = (repo: Repo, path: string) => repo.write({ [path]: repo.read(path).replace("fix it", "reworded") });

test("doctor says where all data lies, and creates nothing", ({ repo }) => {
  const side = repo.worktree("side");
  expect(repo.run("doctor", "--fix")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(
      `Policy: ${repo.path(".ai/repo/policy.yaml")} (none: the defaults hold)\nStore: ${repo.path(".ai/local")}\n` +
        `Store: ${side.path(".ai/local")}\nVault: ${repo.path(VAULT)}\n`,
    ),
  });
  expect([repo.exists(".ai"), side.exists(".ai"), repo.exists(VAULT)]).toEqual([false, false, false]);
  repo.run("init");
  expect(repo.run("doctor").stdout).toContain(`Policy: ${repo.path(".ai/repo/policy.yaml")}\n`);
});

test("a file that is no record is reported with its remedy, and left in place", ({ repo }) => {
  repo.handOver();
  const stray = `${HANDOVERS}/stray.md`;
  repo.write({ [stray]: "no header\n" });
  chmodSync(repo.path(stray), 0o600);
  expectNotMended(repo, "record_unreadable");
  expect(repo.run("doctor").stdout).toMatch(/fault: .*stray.md is unreadable: .*\n {2}remedy: mend it, or move it/);
  expect(repo.read(stray)).toBe("no header\n");
});

test.for(["worktree's", "vault's"])(
  "a change to the %s copy is undone, and the changed text kept",
  (which, { repo }) => {
    const { path } = repo.handOver();
    reword(repo, which === "vault's" ? vaultCopy(path) : path);
    expectMended(repo, "record_changed");
    expectSettled(repo);
    expect(pathsUnder(repo, `${VAULT}/set-aside`).map((file) => repo.read(file))).toEqual([
      expect.stringContaining("reworded"),
    ]);
  },
);

test("a damaged vault copy is found and restored from another worktree's record and ledger", ({ repo }) => {
  const side = repo.worktree("side");
  const { path } = side.handOver();
  reword(repo, vaultCopy(path));
  expectMended(repo, "record_changed");
  expect(repo.read(vaultCopy(path))).toContain(note());
  expect(side.read(path)).toContain(note());
});

test("when no copy matches the ledger's hash, both are left as they are", ({ repo }) => {
  const { path } = repo.handOver();
  for (const file of [path, vaultCopy(path)]) reword(repo, file);
  expectNotMended(repo, "record_changed");
  expect(repo.read(path)).toContain("reworded");
});

test("records missing from the vault are copied in, from every worktree", ({ repo }) => {
  repo.handOver();
  const paths = [repo.worktree("side").handOver().path, shellToolRecord(repo)];
  repo.write({ [VAULT]: null });
  expectMended(repo, "not_in_vault");
  for (const path of paths) expect(repo.exists(vaultCopy(path))).toBe(true);
});

test("records and a vault that others may read are made private, and the shell tool's own files left", ({ repo }) => {
  const { path } = repo.handOver();
  repo.write({ [`${STATE}/decisions.md`]: "theirs" });
  for (const file of [".ai/local", HANDOVERS, LEDGER, `${STATE}/decisions.md`]) chmodSync(repo.path(file), 0o755);
  expect(doctor(repo).found).toEqual([]);
  for (const file of [path, VAULT]) chmodSync(repo.path(file), 0o755);
  expectMended(repo, "wrong_mode");
  expect([path, VAULT, `${STATE}/decisions.md`].map((file) => repo.mode(file))).toEqual([0o600, 0o700, 0o755]);
});

test("a folder that its user cannot open is a fault that names it", ({ repo }) => {
  repo.handOver();
  const run = unprivileged(repo);
  const { status, stdout } = withMode(repo.path(HANDOVERS), 0, () => run(["doctor"]));
  expect([status, stdout]).toEqual([10, expect.stringMatching(/fault: .*handovers.*\n {2}remedy: .*owner and mode/)]);
});

test("copies that differ with no ledger to ask are reported, and left as they are", ({ repo }) => {
  const { path } = repo.handOver();
  const whole = repo.read(path);
  repo.write({ [LEDGER]: null, [vaultCopy(path)]: whole.slice(0, -5) });
  expectNotMended(repo, "record_changed");
  expect([repo.read(path), repo.read(vaultCopy(path))]).toEqual([whole, whole.slice(0, -5)]);
});

test.for([
  ["gone", null],
  ["too narrow", "*.md\n"],
] as const)("a store whose .gitignore is %s is hidden again", ([, content], { repo }) => {
  repo.handOver();
  repo.write({ ".ai/local/.gitignore": content });
  expectMended(repo, "not_ignored");
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("a committed record is no fault, and --fix leaves the index alone", ({ repo }) => {
  const { path } = repo.handOver();
  repo.git("add", "-f", path);
  expect(doctor(repo).found).toEqual([]);
  repo.write({ ".ai/local/.gitignore": null, [VAULT]: null, "README.md": "hello\n" });
  const index = repo.read(".git/index");
  expectMended(repo, "not_ignored", "not_in_vault");
  expect(repo.read(".git/index")).toBe(index);
});

test("what a killed writer left is swept, and its write finished", ({ repo }) => {
  repo.json("start", "a task");
  repo.run("handover", "--close", { input: note(), ...before(repo, "linkSync", VAULT, KILL) });
  expectMended(repo, "leftover", "unfinished_write", "not_in_vault");
  expect(records(repo)).toHaveLength(1);
  expect(repo.read(TASK)).toContain("outcome: handed_over");
  expectSettled(repo);
});

test("the draft of a killed init is swept", ({ repo }) => {
  repo.run("init", before(repo, "linkSync", "policy.yaml", KILL));
  expectMended(repo, "leftover");
  expect(repo.list(".ai/repo")).toEqual([]);
});

test("a bad policy is a fault, and a near miss of a key only a note", ({ repo }) => {
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  required_sections: 5\n" });
  expectNotMended(repo, "bad_policy");
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  required_section: [A]\n" });
  expect(doctor(repo)).toMatchObject({ status: 0, found: ["policy_key"] });
});

test("a task file that makes no sense is a fault", ({ repo }) => {
  repo.json("start", "a task");
  repo.write({ [TASK]: "nonsense" });
  expectNotMended(repo, "task_unreadable");
});

test("a ledger that cannot be read does not hide a changed record", ({ repo }) => {
  reword(repo, repo.handOver().path);
  repo.write({ [LEDGER]: null });
  mkdirSync(repo.path(LEDGER), 0o700);
  expect(doctor(repo).found).toEqual(["record_changed", "ledger_unreadable"]);
});

test("a record that was removed by hand everywhere is worth a note", ({ repo }) => {
  const { path } = repo.handOver();
  repo.write({ [path]: null, [vaultCopy(path)]: null });
  expect(doctor(repo)).toMatchObject({ status: 0, found: ["record_gone"] });
});

test("a folder of records that is a link within the store counts as ignored", ({ repo }) => {
  repo.handOver();
  renameSync(repo.path(HANDOVERS), repo.path(".ai/local/notes"));
  symlinkSync("../notes", repo.path(HANDOVERS));
  expect(doctor(repo)).toMatchObject({ status: 0, found: [] });
});

test("a folder that has a pending file's name is cleared up", ({ repo }) => {
  repo.handOver();
  mkdirSync(repo.path(`${STATE}/.pending-1`));
  expectMended(repo, "unfinished_write");
});

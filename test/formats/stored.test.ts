// What a release stored must open whole in every later one. The fixtures are never regenerated.
import { cpSync } from "node:fs";
import { expect } from "vitest";
import { at, HANDOVERS, LEDGER, note, PROJECT, TASK, test, type Repo, type Sandbox } from "../support/sandbox";

const FIXTURES = `${PROJECT}/test/fixtures`;
const SHELL_RECORD = `${HANDOVERS}/20260903T201455Z--1.10--9b1e2d4--c0ffee1234567890.md`;

/** The repository that the format-1 fixture was written in, down to its commit id. */
function formatOneRepository(sandbox: Sandbox) {
  const repo = sandbox.init();
  repo.write({ "README.md": "hello\n" });
  repo.git("add", ".");
  const env = { GIT_AUTHOR_DATE: "2026-09-03T10:00:00Z", GIT_COMMITTER_DATE: "2026-09-03T10:00:00Z" };
  repo.exec(["git", "commit", "-m", "first"], { env });
  repo.write({ "README.md": "edited\n" });
  cpSync(`${FIXTURES}/format-1/ai`, repo.path(".ai"), { recursive: true });
  cpSync(`${FIXTURES}/format-1/vault`, repo.path(".git/majordomus"), { recursive: true });
  return repo;
}

function shellToolRepository(repo: Repo) {
  repo.git("switch", "-c", "1.10");
  cpSync(`${FIXTURES}/shell-tool/ai`, repo.path(".ai"), { recursive: true });
  repo.commit({ ".gitignore": ".ai/local/\n" });
  for (const file of [TASK, LEDGER, SHELL_RECORD]) {
    repo.write({
      [file]: repo.read(file).replaceAll("ROOT", repo.root).replaceAll("COMMIT", repo.git("rev-parse", "HEAD")),
    });
  }
  repo.write({ "@types/x.d.ts": "1", "café.txt": "1", "drafts/one": "1" });
}

test("format 1: records, task, ledger and policy open whole", ({ sandbox }) => {
  const repo = formatOneRepository(sandbox);
  expect(repo.resolve(at("2026-09-03T17:00:00Z"))).toMatchObject({
    handover: {
      note: note("the second"),
      match: "same_worktree_same_branch",
      git_state: "exact",
      verify_command: "true",
      verify_exit: 0,
    },
    drift: { files: [], work: "present", complete: true },
  });
  expect(repo.json("history").events.map(({ event }) => event.slice(5))).toEqual([
    "started",
    "handed_over",
    "handed_over",
    "finished",
    "started",
    "handed_over",
  ]);
  expect(repo.run("briefing").stdout).toContain("second task");
  expect(repo.json("doctor", "--fix").findings).toEqual([]);
});

test("format 1: the vault alone holds every record, and remembers what was forgotten", ({ sandbox }) => {
  const repo = formatOneRepository(sandbox);
  const [forgotten] = repo.list(".git/majordomus/forgotten");
  const [first] = repo.list(HANDOVERS);
  repo.write({ ".ai": null, [`${HANDOVERS}/${forgotten}.md`]: repo.read(`${HANDOVERS}/${first}`) });
  expect(repo.json("handover", "--list").handovers.map(({ created_at, outcome }) => [created_at, outcome])).toEqual([
    ["2026-09-03T16:00:00Z", undefined],
    ["2026-09-03T14:00:00Z", "completed"],
    ["2026-09-03T12:00:00Z", undefined],
  ]);
});

test("a record in the shell tool's manner is read as it is", ({ repo }) => {
  shellToolRepository(repo);
  expect(repo.resolve()).toMatchObject({
    handover: {
      path: SHELL_RECORD,
      match: "same_worktree_same_branch",
      branch: "1.10",
      earlier_branch: false,
      changed_files: ["@types/x.d.ts", "café.txt", "drafts/"],
      note: "No required section is here, and a reader takes it as it is.\n",
    },
    drift: { files: [], complete: false },
  });
  expect(repo.run("briefing").stdout).toContain("| No required section is here");
});

test("a repository in the shell tool's manner is written to, and its other files are left alone", ({ repo }) => {
  shellToolRepository(repo);
  const [task, status] = [repo.read(TASK), repo.git("status", "--porcelain")];
  expect(repo.run("handover", "--close", { input: note(), ...at("2026-09-04T00:00:00Z") }).stderr).toMatch(
    /^majordomus: ended task t-20260903193012-a4f1.*\n$/,
  );
  expect(repo.read(TASK)).toBe(
    task.replace("2026-09-03T20:14:55Z", "2026-09-04T00:00:00Z").replace("outcome: active", "outcome: handed_over"),
  );
  expect(repo.json("start", "next").profile).toBe("debugging");
  expect([repo.read(".ai/local/state/checkpoints/one.md"), repo.git("status", "--porcelain")]).toEqual([
    "not ours\n",
    status,
  ]);
});

test("threads 1: the header's keys, what was continued and what was taken over", ({ repo }) => {
  cpSync(`${FIXTURES}/threads-1`, repo.path(".git/majordomus"), { recursive: true });
  const now = at("2026-09-03T17:00:00Z");
  expect(repo.json("board", now).threads.map(({ objective }) => objective)).toEqual([
    "newest",
    "continued",
    "taken over",
  ]);
  const { id, thread } = repo.json("briefing", now);
  expect(repo.json("show", thread).handover).toMatchObject({ conversation: "codex:one", subfolder: "lib", thread });
  expect(repo.json("show", id).handover).toMatchObject({
    previous: thread,
    joins: expect.stringMatching(/1010$/),
    branch_start: "1788400000 9b1e2d4f8c3a main",
    change: "qpvuntsmwlqtpsluzzsnyyzlmlwvmlnu",
  });
});

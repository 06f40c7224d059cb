import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { agent, minute, policy } from "../agents/agent";
import { HANDOVERS, test, VAULT } from "../support/sandbox";
import { script } from "../transfer/machines";
import { next, shelve } from "./scene";

test("the page is private whatever the umask, and replaces an earlier page", ({ sandbox, repo }) => {
  const path = join(sandbox.dir, "page.html");
  expect(repo.exec(["sh", "-c", "umask 277; majordomus board --html ../page.html"])).toMatchObject({
    stdout: `${path}\n`,
    stderr: "",
  });
  expect(repo.mode(path)).toBe(0o600);
  chmodSync(path, 0o644);
  repo.handOver(next("written later"));
  expect(repo.json("board", "--html", path)).toEqual({ path });
  expect(repo.mode(path)).toBe(0o600);
  expect(repo.read(path)).toContain("written later");
});

test("FILE starts where the user stands, not at --repo, and may be an empty file", ({ sandbox, repo }) => {
  const home = sandbox.at("home");
  home.write({ "page.html": "" });
  expect(home.json("board", "--repo", repo.root, "--html", "page.html").path).toBe(home.path("page.html"));
});

test("any other file, a folder and a link are refused, and stay as they are", ({ repo }) => {
  symlinkSync("README.md", repo.path("link.html"));
  for (const file of ["README.md", ".git", "link.html"]) expect(repo.run("board", "--html", file).status).toBe(15);
  expect(repo.read("README.md")).toBe("hello\n");
  expect(repo.list(".")).toEqual([".git", "README.md", "link.html"]);
});

test("a missing folder, stdout as FILE and --open beside it are errors that say why", ({ repo }) => {
  const refusal = (status, words) => ({ status, stderr: expect.stringContaining(words) });
  expect(repo.run("board", "--html", "no/page.html")).toMatchObject(refusal(12, "there is no folder"));
  expect(repo.run("board", "--html", "-")).toMatchObject(refusal(2, "not to stdout"));
  expect(repo.run("board", "--html", "page.html", "--open")).toMatchObject(refusal(2, "do not go together"));
});

test("a page that git could commit gets a warning", ({ repo }) => {
  expect(repo.run("board", "--html", "page.html").stderr).toContain("git does not ignore it");
  repo.write({ ".gitignore": "page.html\n" });
  expect(repo.run("board", "--html", "page.html").stderr).toBe("");
});

test("a write that fails leaves the earlier page and no draft", ({ repo }) => {
  repo.json("board", "--html", "page.html");
  const before = repo.read("page.html");
  expect(repo.exec(["sh", "-c", "trap '' XFSZ; ulimit -f 20; majordomus board --html page.html"]).status).toBe(13);
  expect(repo.read("page.html")).toBe(before);
  expect(repo.list(".")).toEqual([".git", "README.md", "page.html"]);
});

test("--open hands a private page to the browser, and forget takes that page away", async ({ sandbox, repo }) => {
  const { id } = repo.handOver(next("a secret"));
  const opened = sandbox.at("home").path("opened");
  const browser = script(sandbox.at("home"), "browser", `echo "$1" > ${opened}`);
  const { path } = repo.json("board", "--open", { env: { BROWSER: browser } });
  await expect.poll(() => repo.exists(opened) && repo.read(opened), { timeout: 20_000 }).toBe(`${path}\n`);
  expect([repo.mode(path), repo.read(path).includes("a secret")]).toEqual([0o600, true]);
  expect([repo.git("status", "--porcelain"), repo.run("doctor").status]).toEqual(["", 0]);
  repo.json("forget", id, "--yes");
  expect(repo.exists(path)).toBe(false);
});

const [ASKED, ANSWERED] = ["Add a rate limit to the login", "The limit is in place"];
const DAYS = 24 * 60;

function chat(repo) {
  const one = agent(repo, "one", "claude");
  one.prompt(1, ASKED);
  one.edit(2, { "limit.ts": "1" });
  one.stop(3, { last_assistant_message: ANSWERED });
}

const openPage = (repo, at) => repo.json("board", "--open", { env: { BROWSER: "true", ...minute(at) } }).path;
const wordsIn = (repo, path) => [ASKED, ANSWERED].filter((words) => repo.read(path).includes(words));
const write = (repo, at) => repo.json("handover", "--new", { input: next("other work"), env: minute(at) });

test.for([
  ["forget --unrecorded", 5, [], (repo) => repo.json("forget", "--unrecorded", "--yes")],
  ["forget ID", 5, [], (repo) => repo.json("forget", repo.json("board").threads[0].id, "--yes")],
  ["14 days", 15 * DAYS, [], () => undefined],
  ["majordomus.prompts false", 5, [ANSWERED], (repo) => repo.git("config", "majordomus.prompts", "false")],
  ["majordomus.hooks false", 5, [], (repo) => repo.git("config", "majordomus.hooks", "false")],
  ["keep_prompts: false", 5, [ANSWERED], (repo) => policy(repo, "keep_prompts: false")],
  ["keep_last_message: false", 5, [], (repo) => policy(repo, "keep_last_message: false")],
])(
  "after %s a new page lacks the words at once, and the next write removes the old one",
  ([, at, kept, act], { repo }) => {
    chat(repo);
    const path = openPage(repo, 4);
    expect(wordsIn(repo, path)).toEqual([ASKED, ANSWERED]);
    act(repo);
    expect(wordsIn(repo, repo.json("board", "--html", "../page.html", { env: minute(at) }).path)).toEqual(kept);
    write(repo, at);
    expect(repo.exists(path)).toBe(false);
  },
);

test("--open with no browser still writes the page, and says what to do", ({ sandbox, repo }) => {
  symlinkSync(repo.exec(["sh", "-c", "command -v git"]).stdout.trim(), join(sandbox.bin, "git"));
  const { status, stdout, stderr } = repo.run("board", "--open", { env: { PATH: sandbox.bin } });
  expect([status, repo.exists(stdout.trim()), stderr]).toEqual([0, true, expect.stringContaining("set BROWSER")]);
});

test("the page holds open work and the newest records that fit 20 MB, and --all holds the rest", ({ repo }) => {
  const head = repo.git("rev-parse", "HEAD");
  shelve(repo, "synced", { branch: "old", head, created_at: "2025-01-01T00:00:00Z" }, next("old and open"));
  // Each `<` takes six bytes in the page.
  for (const day of [1, 2, 3, 4, 5, 6])
    shelve(
      repo,
      "synced",
      { branch: "big", head, created_at: `2026-01-0${day}T00:00:00Z` },
      `${next(`day ${day}`)}# Log\n${"<".repeat(750_000)}`,
    );
  const { stderr } = repo.run("board", "--html", "../page.html");
  const page = repo.read("../page.html");
  expect(Buffer.byteLength(page)).toBeLessThanOrEqual(20e6);
  expect([...new Set(page.match(/old and open|day \d/g))].sort()).toEqual([
    "day 3",
    "day 4",
    "day 5",
    "day 6",
    "old and open",
  ]);
  for (const text of [stderr, page]) expect(text).toContain("within 20 MB: 2 older steps. `--all` writes every one.");
  expect(repo.run("board", "--html", "../page.html", "--all").stderr).toBe("");
  expect(repo.read("../page.html")).toContain("day 1");
});

test("a page that leaves out a thread's older lasting items says so", ({ repo }) => {
  const items = Array.from({ length: 2001 }, (_, index) => `- decision ${index}\n`).join("");
  repo.handOver(`${next("go on")}# Decisions\n${items}`);
  expect(repo.read(repo.json("board", "--html", "../page.html").path)).toContain("older lasting items are left out");
});

for (const command of [
  ["board", "--html"],
  ["export", "--output"],
]) {
  test(`${command.join(" ")} refuses a folder's name, and a path in any store or in the vault`, ({ repo }) => {
    repo.handOver();
    const other = repo.worktree("other", "-b", "other");
    other.handOver();
    symlinkSync(repo.path(HANDOVERS), repo.path("../link"));
    const refusals = {
      "../new/": 2,
      "../new/.": 2,
      [`${HANDOVERS}/x`]: 15,
      ".ai/local/state/current.yaml": 15,
      [other.path(`${HANDOVERS}/x`)]: 15,
      [`${VAULT}/records/written/x`]: 15,
      "../link/x": 15,
    };
    for (const [file, status] of Object.entries(refusals)) {
      expect([file, repo.run(...command, file).status, repo.exists(file)]).toEqual([file, status, false]);
    }
    expect(repo.run(...command, ".ai/local/x").status).toBe(0);
  });
}

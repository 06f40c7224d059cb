import { expect } from "vitest";
import { agent } from "../agents/agent";
import { branchOut, shelve } from "../board/scene";
import { at, note } from "../support/sandbox";
import { minute, test, title } from "./page";

test("a task with no note is reached by the arrows and opened, and one with a note stays in sight", async ({
  repo,
  open,
}) => {
  repo.json("start", "prepare the release", at(minute(1)));
  repo.handOver(note("release"), at(minute(3)));
  branchOut(repo, "docs").json("start", "write the guide", "--scope", "guide", at(minute(2)));
  const page = await open();
  expect(await page.locator("#remarks").textContent()).toContain("Task: prepare the release");
  await page.getByRole("option", { name: "release" }).press("ArrowDown");
  await page.reload();
  expect([await title(page), await page.locator("dt:text-is('scope') + dd").textContent()]).toEqual([
    "write the guide",
    "guide",
  ]);
});

test("missing work names its files and the command, and no badge takes the Next Action's room", async ({
  repo,
  open,
}) => {
  repo.json("start", "release", "--scope", "lib");
  const work = branchOut(repo, "feature/a-rather-long-name-for-a-branch");
  work.json("start", "login", "--scope", "lib");
  work.write({ "draft.ts": "1" });
  const { id } = work.handOver(
    note("fix the login", "begun", "Run these:\n\n- `npm ci`\n- `npm test -- login`"),
    at(minute(1)),
  );
  work.git("clean", "-qf");
  const page = await open({}, `#${id}`);
  expect(await page.locator("#remarks .alert").first().innerText()).toBe(
    `Work missing: draft.ts\nmajordomus restore ${id.slice(-16)} --repo ${work.root}`,
  );
  expect(await page.locator(".chosen .badge").allTextContents()).toEqual(["work missing", "overlap", "stale", "task"]);
  const shown = (next) => [
    next.textContent,
    next.scrollHeight <= next.clientHeight,
    next.scrollWidth <= next.clientWidth,
  ];
  expect(await page.locator(".chosen .next").evaluate(shown)).toEqual([
    "Run these: npm ci; npm test -- login",
    true,
    true,
  ]);
});

test("changes are never shown against another thread, or an earlier branch of the same name", async ({
  repo,
  open,
}) => {
  repo.git("switch", "-qc", "fix");
  const previous = shelve(
    repo,
    "written",
    { branch: "fix", created_at: minute(1), worktree: repo.root, repository_id: repo.path(".git") },
    note("the old fix"),
  );
  repo.commit({});
  // As the first release wrote it.
  const id = shelve(
    repo,
    "written",
    {
      branch: "fix",
      previous,
      created_at: "2090-01-01T00:00:00Z",
      worktree: repo.root,
      repository_id: repo.path(".git"),
    },
    note("the new fix"),
  );
  const other = repo.handOver(note("other work"), "--new").id;
  for (const each of [id, other])
    expect(await (await open({}, `#${each}`)).locator("#changes").textContent()).toBe(
      "This is the first note of its thread.",
    );
});

test("a thread's lasting items stand with its newest note, each with a way to its own", async ({ repo, open }) => {
  const first = repo.handOver(
    `${note("fix it", "begun")}# Decisions\n- keep **cookies**\n- use JWT\n`,
    at(minute(1)),
  ).id;
  repo.handOver(`${note("fix it", "nearly")}# Decisions\n- ~~use JWT~~\n`, at(minute(2)));
  const page = await open();
  expect(await page.locator("#lasting :is(h3, li, p)").allTextContents()).toEqual(["Decisions", "keep cookies"]);
  await page.locator("#lasting a").click();
  await expect.poll(() => page.locator("dt:text-is('id') + dd").textContent()).toBe(first);
  expect(await page.locator("#lasting").isVisible()).toBe(false);
});

test("unrecorded work has a lane, with what was asked and the command that takes it up", async ({ repo, open }) => {
  const now = { MAJORDOMUS_NOW: new Date().toISOString() };
  const chat = agent(repo, "one", "claude", now);
  chat.start(0);
  chat.prompt(0, "Add a <b>rate limit</b>");
  chat.edit(0, { "limit.ts": "1" });
  chat.stop(0, { hook_event_name: "StopFailure", error: "rate_limit" });
  const page = await open();
  expect([await title(page), await page.locator(".badge").textContent()]).toEqual([
    "Add a <b>rate limit</b>",
    "unrecorded",
  ]);
  expect(await page.locator("#remarks").innerText()).toMatch(
    /changed limit.ts; it met a usage limit[^]*majordomus continue \w+/,
  );
});

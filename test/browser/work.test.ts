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
  expect(await page.locator(".lane:has([aria-selected=true]) .badge").allTextContents()).toEqual([
    "work missing",
    "overlap",
    "stale",
    "task",
  ]);
  const shown = (next) => [
    next.textContent,
    next.scrollHeight <= next.clientHeight,
    next.scrollWidth <= next.clientWidth,
  ];
  expect(await page.locator(".lane:has([aria-selected=true]) .next").evaluate(shown)).toEqual([
    "Run these: npm ci; npm test -- login",
    true,
    true,
  ]);
});

test("changes are never shown against another thread", async ({ repo, open }) => {
  repo.handOver();
  const { id } = repo.handOver(note("other work"), "--new");
  expect(await (await open({}, `#${id}`)).locator("#changes").textContent()).toBe(
    "This is the first note of its thread.",
  );
});

const decided = (state, decisions) => `${note("fix it", state)}# Decisions\n${decisions}\n`;
const itemsIn = (page, part) => page.locator(`${part} :is(h3, li, a)`).allTextContents();

test("each note shows what it added and retired, and when; what it merely left out is no change", async ({
  repo,
  open,
}) => {
  const table = "| Option | Why not |\n| --- | --- |\n| Redis | no disk |";
  repo.handOver(decided("begun", `- keep **cookies**\n- use JWT\n\n${table}`), at(minute(1)));
  repo.handOver(note("fix it", "half done"), at(minute(2)));
  repo.handOver(decided("half done", "- ~~use JWT~~\n- use sessions"), at(minute(3)));
  const page = await open({ locale: "en-GB", timezoneId: "UTC" });
  const [first, third] = ["1 Jan 2026, 00:01", "1 Jan 2026, 00:03"];
  expect(await itemsIn(page, "#changes")).toEqual([
    "Added to Decisions",
    "use sessions",
    `added ${third}`,
    "Retired from Decisions",
    "use JWT",
    `added ${first}`,
    `retired ${third}`,
  ]);
  expect(await page.locator("#changes").textContent()).not.toContain("~~");
  await page.getByRole("button", { name: "Older" }).click();
  expect(await page.locator("#changes .diff > *").allTextContents()).toEqual([
    "Current State",
    "− begun",
    "+ half done",
  ]);
  expect([await page.locator(".retired").count(), await page.locator("#tally").textContent()]).toEqual([0, ""]);
  await page.locator("#lasting a").first().click();
  await expect.poll(() => page.locator("#tally").textContent()).toBe("+3 −0");
});

test("a finished thread shows its lasting items, and a table's row names its columns", async ({ repo, open }) => {
  repo.handOver(decided("begun", "- keep **cookies**\n\n| Option | Why not |\n| --- | --- |\n| Redis | no disk |"));
  repo.json("done", "shipped");
  const page = await open();
  expect([await title(page), await page.locator(".badge").textContent()]).toEqual(["shipped", "finished"]);
  expect(await page.locator("#lasting :is(h3, li)").allTextContents()).toEqual([
    "Decisions",
    "keep cookies",
    "Option: Redis; Why not: no disk",
  ]);
});

test("turns stand between notes, each lane names its agents, and a cut-off needs attention", async ({ repo, open }) => {
  const now = { MAJORDOMUS_NOW: new Date().toISOString() };
  const [codex, claude] = [agent(repo, "one", "codex", now), agent(repo, "two", "claude", now)];
  codex.prompt(0, "Import the CSV files");
  repo.handOver(note("import CSV"), { env: { ...now, CODEX_SESSION_ID: "one" } });
  codex.stop(0);
  codex.prompt(0, "never use Papa Parse");
  codex.stop(0, { last_assistant_message: "It is **gone**." });
  claude.prompt(0, "Add a <b>rate limit</b>");
  claude.edit(0, { "limit.ts": "1" });
  claude.stop(0, { hook_event_name: "StopFailure", error: "rate_limit" });
  const page = await open();
  const lanes = (all) =>
    all.map((lane) => [
      lane.querySelector(".age").textContent.split(" · ")[0],
      ...[...lane.querySelectorAll(".mark")].map((mark) => mark.classList[1]),
    ]);
  expect(await page.locator(".lane").evaluateAll(lanes)).toEqual([
    ["Claude Code", "cut-off"],
    ["Codex", "turn", "note", "turn"],
  ]);
  expect([await title(page), await page.locator(".badge").textContent()]).toEqual([
    "Add a <b>rate limit</b>",
    "cut off",
  ]);
  expect(await page.locator("#summary").textContent()).toMatch(/^2 open · 1 needs attention/);
  expect(await page.locator("#remarks").innerText()).toMatch(
    /met a usage limit[^]*uncommitted: limit.ts[^]*majordomus continue \w+/,
  );
  await page.getByRole("searchbox").fill("papa");
  await expect
    .poll(() => page.locator("#note :is(h3, p)").allTextContents())
    .toEqual(["Prompt", "never use Papa Parse", "Last reply", "It is gone."]);
});

test("a teammate's open thread has their name, and the command that takes it over", async ({ repo, open }) => {
  const id = shelve(repo, "teammates/colleague", { branch: "theirs" });
  const page = await open();
  expect(await page.locator("#remarks").innerText()).toMatch(
    new RegExp(`colleague[^]*majordomus continue ${id.slice(-16)}`),
  );
});

import { expect } from "vitest";
import { shelve } from "../board/scene";
import { at, note } from "../support/sandbox";
import { minute, PHONE, test, title, twoBranches } from "./page";

const marked = (page, part) => page.locator(`${part} mark`).allTextContents();

test("names, globs and backslashes are drawn as they were written, and emphasis as emphasis", async ({
  repo,
  open,
}) => {
  const names = [
    "pkg/__init__.py",
    "the __main__ block",
    "src/*.ts and lib/*.js",
    "a/**/b and c/**/d",
    "2*3*4",
    "C:\\.ssh\\_old",
    "&amp;",
  ];
  repo.handOver(note("fix it", [...names, "**one**, _two_ (*three*). __four five__ ***six***"].join("\n\n")));
  const page = await open();
  expect((await page.locator("#note p").allTextContents()).slice(1, -2)).toEqual(names);
  expect(await page.locator("#note :is(strong, em)").allTextContents()).toEqual([
    "one",
    "two",
    "three",
    "four five",
    "six",
    "six",
  ]);
});

test("a wide table scrolls, and breaks no word", async ({ repo, open }) => {
  const row = `|${" authentication |".repeat(6)}`;
  const { id } = repo.handOver(note("fix it", `${row}\n|${" - |".repeat(6)}\n${row}`));
  const page = await open(PHONE, `#${id}`);
  expect((await page.locator("td").first().boundingBox()).height).toBeLessThan(35);
  expect(await page.locator("table").evaluate((table) => table.scrollWidth > table.clientWidth)).toBe(true);
  expect(await page.locator("#detail").evaluate((detail) => detail.scrollWidth)).toBe(360);
});

test("each block runs in the direction of its own text", async ({ repo, open }) => {
  repo.handOver(note("תקן את הכניסה", "- نصف العمل `auth.js`\n- in English\n\n> ציטוט", "הרץ את הבדיקות."));
  const page = await open();
  const directions = (selector) =>
    page.locator(selector).evaluateAll((all) => all.map((one) => getComputedStyle(one).direction));
  expect(await directions("#title, .objective, .next, #note :is(p, blockquote)")).toEqual(Array(7).fill("rtl"));
  expect(await directions("#note :is(li, code)")).toEqual(["rtl", "ltr", "ltr"]);
});

const searchIn = (page) => async (query) => {
  await page.getByRole("searchbox").fill(query);
  await page.keyboard.press("Enter");
  return page.getByRole("option").count();
};

test("any phrase that is copied from the screen is found and marked, and so is one as it was written", async ({
  repo,
  open,
}) => {
  const blocks = [
    "store **prices** as `integers`, never floats",
    "**unbelievable**, _speed_ and ~~old~~ new",
    "see [the design](https://example.invalid/a) first",
    "1. first step\n2. second step",
    "> quoted line\n> goes on",
    "| Option | Cost |\n| - | - |\n| Redis | high |",
    "## A heading\nits text\n```sh\nnpm ci\n```",
  ];
  repo.handOver(note("fix it", blocks.join("\n\n")));
  const page = await open();
  const find = searchIn(page);
  const copied = await page.locator("#note").evaluate((text) => {
    getSelection().selectAllChildren(text);
    return getSelection().toString();
  });
  const words = copied.trim().split(/\s+/);
  expect(words).toContain("unbelievable,");
  for (let at = 0; at + 3 <= words.length; at += 2) {
    const phrase = words.slice(at, at + 3).join(" ");
    expect([phrase, await find(`"${phrase}"`)]).toEqual([phrase, 1]);
    expect((await marked(page, "#note")).join("").replace(/\s/g, "")).toBe(phrase.replace(/\s/g, ""));
  }
  const others = [
    `"${words.join(" ")}"`,
    "integers, unbelievable",
    '"**prices** as"',
    '"integers never"',
    '"prices never"',
  ];
  const counts = [];
  for (const query of others) counts.push(await find(query));
  expect(counts).toEqual([1, 1, 1, 0, 0]);
});

test("ids, commits and a header's fillers are no hits, unless an ID is asked for", async ({ repo, open }) => {
  const ids = [
    shelve(repo, "synced", { branch: "one", head: "429".padEnd(40, "a"), created_at: "2026-04-29T04:29:00Z" }),
  ];
  ids.push(repo.handOver(note("limit logins", "none gets a 429")).id);
  const page = await open();
  const find = searchIn(page);
  for (const [query, count] of [
    ["429", 1],
    ["none", 1],
    ["2026", 0],
    ["20260429", 0],
    ["synced", 0],
    [ids[0].slice(-16, -12), 0],
    ["429aaaa", 1],
    [ids[0], 1],
    [ids[1].slice(-16, -8), 1],
  ])
    expect([query, await find(query)]).toEqual([query, count]);
  await find("none");
  expect(await marked(page, "#detail")).toEqual(["none"]);
});

test("a filter changes nothing in a lane's label", async ({ repo, open }) => {
  repo.handOver(note("fix it", "a needle"), at(minute(0)));
  repo.handOver(note("fix it", "hay"));
  const page = await open();
  const before = await page.locator(".lane .label").textContent();
  expect([await searchIn(page)("needle"), await page.locator(".lane .label").textContent()]).toEqual([1, before]);
  expect(await page.locator("#remarks").textContent()).toContain("History: its thread has 1 later step");
});

test("no label, title or tooltip shows Markdown raw, or holds a link", async ({ repo, open }) => {
  repo.handOver(
    note("Fix **the** [login](https://example.invalid) in `a.ts`", "begun", "Use ~~JWT~~ _cookies_ in src/*.ts"),
  );
  const page = await open();
  const [objective, next] = ["Fix the login in a.ts", "Use JWT cookies in src/*.ts"];
  expect(await page.locator(".objective, .next, #title").allTextContents()).toEqual([objective, next, objective]);
  expect(await page.locator(".label :is(strong, s, em, code, a)").allTextContents()).toEqual([
    "the",
    "a.ts",
    "JWT",
    "cookies",
  ]);
  const mark = page.getByRole("group", { name: `${objective}, ${next}` }).getByRole("option", { name: objective });
  await mark.hover();
  for (const each of [mark, page.locator(".lane .label")])
    expect(await each.getAttribute("title")).toContain(objective);
});

test("the filter takes phrases, marks what it found, and says where that is", async ({ repo, open }) => {
  twoBranches(repo);
  repo.handOver(note("release", "the **rate**\nlimit of ﬁles"), at(minute(4)));
  repo.handOver(note("release", "limit the rate"), at(minute(5)));
  const page = await open();
  const find = searchIn(page);
  expect([
    await find("rate limit"),
    await find('"limit rate"'),
    await find('"limit the'),
    await find('"LIMIT of files" rate'),
  ]).toEqual([2, 0, 1, 1]);
  expect(await marked(page, "#note")).toEqual(["rate", "limit of ﬁles"]);

  await find("session.ts");
  expect([await title(page), await marked(page, "#header")]).toEqual(["login two", ["session.ts"]]);
  expect(await page.locator("#remarks").textContent()).toContain("The filter matches changed_files");
  await find("stale");
  expect(await marked(page, ".badge")).toEqual(["stale", "stale"]);
  expect(await page.locator("#remarks").textContent()).toContain("The filter matches the badge “stale”");
});

import { expect } from "vitest";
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

test("the filter takes phrases, marks what it found, and says where that is", async ({ repo, open }) => {
  twoBranches(repo);
  repo.handOver(note("release", "the **rate**\nlimit of ﬁles"), at(minute(4)));
  repo.handOver(note("release", "limit the rate"), at(minute(5)));
  const page = await open();
  const find = async (query) => {
    await page.getByRole("searchbox").fill(query);
    await page.keyboard.press("Enter");
    return page.getByRole("option").count();
  };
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

import { expect } from "vitest";
import { note } from "../support/sandbox";
import { PHONE, test, title, twoBranches } from "./page";

const shown = async (page) => [await title(page), await page.getByRole("searchbox").inputValue()];

test("the address holds the note, the filter and the form of the text, for a reload and for Back", async ({
  repo,
  open,
}) => {
  const { release } = twoBranches(repo);
  const page = await open();
  await page.getByRole("option", { name: "login one" }).click();
  await page.getByRole("searchbox").pressSequentially("release", { delay: 150 });
  await expect.poll(() => page.url()).toContain(`#${release}&filter=release`);
  await page.getByRole("button", { name: "As written" }).click();
  await page.reload();
  expect(await shown(page)).toEqual(["release", "release"]);
  expect(await page.locator("#note pre").textContent()).toBe(note("release"));

  const steps = [];
  for (const move of ["goBack", "goBack", "goBack", "goForward"]) {
    await page[move]();
    steps.push([...(await shown(page)), await page.locator("#note pre").count()]);
  }
  expect(steps).toEqual([
    ["release", "release", 0],
    ["login one", "", 0],
    ["login two", "", 0],
    ["login one", "", 0],
  ]);
});

test("on a phone a bookmark opens its note, and Back closes a note that was tapped", async ({ repo, open }) => {
  const { release } = twoBranches(repo);
  const page = await open(PHONE, `#${release}`);
  expect([await page.locator("#title").isVisible(), await title(page)]).toEqual([true, "release"]);
  await page.getByRole("button", { name: "Timeline" }).tap();
  await page.reload();
  expect(await page.locator("#title").isVisible()).toBe(false);
  await page.getByRole("option", { name: "login one" }).tap();
  expect(await page.locator("#title").isVisible()).toBe(true);
  await page.goBack();
  expect(await page.locator("#title").isVisible()).toBe(false);
});

test.for([{}, PHONE])(
  "an id that is not on the page is said to be so, and a short id is found",
  async (options, { repo, open }) => {
    const { release } = twoBranches(repo);
    const page = await open(options, "#c0ffee12%");
    expect(await page.locator("#detail").innerText()).toMatch(/That record is not on this page\s+c0ffee12%/);
    expect([await page.locator("#note").isVisible(), await page.locator("[aria-selected=true]").count()]).toEqual([
      false,
      0,
    ]);
    await page.goto(page.url().replace(/#.*/, `#${release.slice(-16, -8)}&filter=login`));
    await expect.poll(() => title(page)).toBe("release");
    expect(page.url()).not.toContain("filter");
  },
);

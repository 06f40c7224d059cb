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

const SEARCHES_AGAIN = {
  "types over it": (page) => page.getByRole("searchbox").fill("release"),
  "clears it and types": async (page) => {
    await page.getByRole("searchbox").fill("");
    await expect.poll(() => page.url()).not.toContain("filter");
    await page.keyboard.type("release");
  },
  "clicks the hit that is shown, and adds a word": async (page) => {
    await page.getByRole("option").click();
    await page.getByRole("searchbox").fill("dropped release");
  },
  "reads for a while, and adds a word": async (page) => {
    await page.waitForTimeout(2000);
    await page.keyboard.type(" release");
  },
};

test.for(Object.keys(SEARCHES_AGAIN))("Back returns to a hit after the user %s", async (how, { repo, open }) => {
  twoBranches(repo);
  const page = await open();
  await page.getByRole("searchbox").fill("dropped");
  await expect.poll(() => title(page)).toBe("login one");
  await SEARCHES_AGAIN[how](page);
  await expect.poll(() => page.url()).toMatch(/filter=.*release/);
  await page.goBack();
  expect(await shown(page)).toEqual(["login one", "dropped"]);
});

test("Back returns to a note that the arrows stopped at for long enough to read it", async ({ repo, open }) => {
  twoBranches(repo);
  const page = await open();
  await page.getByRole("option", { name: "login two" }).press("ArrowLeft");
  await page.waitForTimeout(2000);
  await page.keyboard.press("ArrowDown");
  await page.goBack();
  expect(await title(page)).toBe("login one");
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
    expect(await page.locator("#detail").innerText()).toMatch(/That step is not on this page\s+c0ffee12%/);
    expect([await page.locator("#note").isVisible(), await page.locator("[aria-selected=true]").count()]).toEqual([
      false,
      0,
    ]);
    await page.goto(page.url().replace(/#.*/, `#${release.slice(-16, -8)}&filter=login`));
    await expect.poll(() => title(page)).toBe("release");
    expect(page.url()).not.toContain("filter");
  },
);

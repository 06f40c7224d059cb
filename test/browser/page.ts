import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { branchOut } from "../board/scene";
import { at, note, test as base } from "../support/sandbox";
import { launchChromium } from "./chromium.mjs";

export const PHONE = { viewport: { width: 360, height: 680 }, hasTouch: true, isMobile: true };

export const minute = (count) => new Date(Date.UTC(2026, 0, 1) + count * 60_000).toISOString().replace(".000", "");
export const title = (page) => page.locator("#title").textContent();

export function twoBranches(repo) {
  const login = branchOut(repo, "feat/login");
  login.handOver(note("login one", "- kept\n- dropped"), at(minute(1)));
  login.write({ "lib/session.ts": "1" });
  login.handOver(note("login two", "- kept\n- **Žluťoučký** `code`"), at(minute(3)));
  return { login, release: repo.handOver(note("release"), at(minute(2))).id };
}

export const test = base.extend({
  browser: [
    // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const browser = await launchChromium();
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],

  /** Opens a file in a window whose every request is counted and aborted. */
  watch: async ({ browser }, use) => {
    const contexts = [];
    await use(async (file, options = {}, hash = "") => {
      const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
      contexts.push(context);
      const url = pathToFileURL(file).href;
      const seen = { requests: [], complaints: [] };
      await context.route("**/*", (route) => {
        if (route.request().url() === url) return route.continue();
        seen.requests.push(route.request().url());
        return route.abort();
      });
      const page = await context.newPage();
      // What the Content-Security-Policy blocks never becomes a request, but is reported on the console.
      page.on("console", (message) => seen.complaints.push(message.text()));
      page.on("pageerror", (error) => seen.complaints.push(error.message));
      await page.goto(url + hash);
      return { page, seen };
    });
    for (const context of contexts) await context.close();
  },

  /** Writes the repository's page and opens it. The test fails if the page asks for anything or reports an error. */
  open: async ({ repo, watch }, use) => {
    const watched = [];
    await use(async (options, hash) => {
      const { page, seen } = await watch(repo.json("board", "--html", "../board.html").path, options, hash);
      watched.push(seen);
      return page;
    });
    for (const seen of watched) expect(seen).toEqual({ requests: [], complaints: [] });
  },
});

import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { test as base } from "../support/sandbox";
import { launchChromium } from "./chromium.mjs";

export const PHONE = { viewport: { width: 360, height: 680 }, hasTouch: true, isMobile: true };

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
    await use(async (file, options = {}) => {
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
      await page.goto(url);
      return { page, seen };
    });
    for (const context of contexts) await context.close();
  },

  /** Writes the repository's page and opens it. The test fails if the page asks for anything or reports an error. */
  open: async ({ repo, watch }, use) => {
    const watched = [];
    await use(async (options) => {
      const { page, seen } = await watch(repo.json("board", "--html", "../board.html").path, options);
      watched.push(seen);
      return page;
    });
    for (const seen of watched) expect(seen).toEqual({ requests: [], complaints: [] });
  },
});

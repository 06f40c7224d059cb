// Remakes docs/board.png from an example repository. Run `npm run build` first; `chromium` must be on PATH.
// `node scripts/board-screenshot.mjs FOLDER` also saves the page there, with its dark and phone views.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { BIN, env, git, scratch, write } from "../bench/repository.mjs";
import { launchChromium } from "../test/browser/chromium.mjs";

const NOW = Date.parse("2026-09-18T16:00:00Z");
const shop = join(scratch, "shop");

function run(cwd, hoursAgo, args, input = "", more = {}) {
  const clock = { MAJORDOMUS_NOW: new Date(NOW - hoursAgo * 3_600_000).toISOString(), USER: "dev" };
  execFileSync(process.execPath, [BIN, ...args], { cwd, input, env: { ...env, ...clock, ...more }, stdio: "pipe" });
}

const hook = (cwd, host, session_id, hoursAgo, event, payload) =>
  run(cwd, hoursAgo, ["hook", event, "--host", host], JSON.stringify({ session_id, cwd, ...payload }));

/** A branch in a worktree of its own, with a commit and a note at each of these times, and a turn before every other. */
function work(branch, objective, hours, next, states = ["Begun."], decision) {
  const name = branch.split("/").at(-1);
  const cwd = join(scratch, name);
  git(shop, "worktree", "add", "-q", "-b", branch, cwd);
  hours.forEach((hoursAgo, step) => {
    const left = hours.length - 1 - step;
    git(cwd, "commit", "-q", "--allow-empty", "-m", `${branch}: step ${step}`);
    const hasTurn = left % 2 === 0;
    if (hasTurn) hook(cwd, "codex", name, hoursAgo + 0.5, "prompt", { prompt: step === 0 ? objective : "Go on." });
    write(cwd, `src/${branch}.ts`, `export const step = ${step};\n`);
    if (hasTurn) hook(cwd, "codex", name, hoursAgo + 0.2, "stop", {});
    const sections = {
      Objective: objective,
      "Current State": states[left] ?? states[0],
      "Next Action": next[left] ?? next[0],
    };
    const note = Object.entries(sections).map(([name, text]) => `# ${name}\n${text}\n`);
    if (step === 1 && decision) note.push(`# Decisions\n- ${decision}\n`);
    run(cwd, hoursAgo, ["handover"], note.join(""), { CODEX_SESSION_ID: name });
  });
  return cwd;
}

git(scratch, "init", "-q", "-b", "main", "shop");
git(shop, "commit", "-q", "--allow-empty", "-m", "first");
work(
  "fix/oauth-callback",
  "Keep the session after the OAuth callback",
  [101, 76, 52, 29, 1],
  ["Run `npm test -- oauth`, then open the pull request.", "Find out why the refresh fails."],
  [
    "- The redirect keeps its `state`.\n- The token is refreshed before it expires.",
    "- The redirect keeps its `state`.",
  ],
  "Keep the token in a cookie: `localStorage` is open to scripts.",
);
work("feat/rate-limits", "Limit login attempts", [74, 49, 4], ["Send Retry-After with each 429."]);
work("feat/search-filters", "Filter products by size", [146, 120, 96, 22], ["Keep the filters in the URL."]);
git(work("perf/image-cache", "Cache thumbnails", [72, 47, 31], ["Measure the hit rate."]), "stash", "-qu");
work("docs/webhooks", "Describe the webhooks", [170, 144], ["Add a retry example."]);
run(work("fix/tax-rounding", "Round tax once", [200, 188, 176], ["Review."]), 172, ["done", "Released in 2.4."]);
const node = work("chore/node-22", "Move to Node 22", [186, 165], ["Update the images."]);
git(node, "add", "-A");
git(node, "commit", "-qm", "Move to Node 22");
git(shop, "worktree", "remove", "--force", node);
git(shop, "merge", "-q", "chore/node-22");

hook(shop, "claude", "cart", 3, "start", { source: "startup" });
hook(shop, "claude", "cart", 3, "prompt", { prompt: "Keep the cart when a guest signs in" });
hook(shop, "claude", "cart", 2.9, "stop", { last_assistant_message: "1. In a cookie. 2. In the database." });
hook(shop, "claude", "cart", 2.5, "prompt", { prompt: "2" });
write(shop, "src/cart.ts", "export const cart = [];\n");
hook(shop, "claude", "cart", 2, "stop", { hook_event_name: "StopFailure", error: "rate_limit" });

const file = join(scratch, "board.html");
run(shop, 0, ["board", "--html", file]);
fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll(scratch, "~/code"));

const [folder] = process.argv.slice(2);
const desktop = { viewport: { width: 1280, height: 780 } };
const phone = { viewport: { width: 375, height: 720 }, hasTouch: true, isMobile: true };
const shots = [[fileURLToPath(new URL("../docs/board.png", import.meta.url)), desktop]];
if (folder) {
  fs.copyFileSync(file, join(folder, "board.html"));
  shots.push(
    [join(folder, "dark.png"), { ...desktop, colorScheme: "dark" }],
    [join(folder, "phone.png"), phone],
    [join(folder, "phone-note.png"), { ...phone, colorScheme: "dark" }, (page) => page.tap(".lane .label")],
  );
}
const browser = await launchChromium();
for (const [path, options, act] of shots) {
  const page = await browser.newPage({ locale: "en-GB", timezoneId: "UTC", offline: true, ...options });
  await page.goto(pathToFileURL(file).href);
  await act?.(page);
  await page.screenshot({ path });
}
await browser.close();

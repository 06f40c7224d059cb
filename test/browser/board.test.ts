import { expect } from "vitest";
import { branchOut, next, shelve } from "../board/scene";
import { at, note } from "../support/sandbox";
import { minute, PHONE, test, title, twoBranches } from "./page";

const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id);
const marksIn = (page, name) => page.getByRole("group", { name }).getByRole("option");

test("each thread has a lane and each note a mark, which shows its note, changes and header", async ({
  repo,
  open,
}) => {
  twoBranches(repo);
  const page = await open();
  expect([await marksIn(page, /^feat\/login/).count(), await marksIn(page, /^main/).count()]).toEqual([2, 1]);
  expect(await page.locator("#note h3").allTextContents()).toEqual(["Objective", "Current State", "Next Action"]);
  expect(await page.locator("#note li strong").textContent()).toBe("Žluťoučký");
  expect(await page.locator("#changes del").allTextContents()).toEqual(["− login one", "− - dropped"]);
  expect(await page.locator("#changes ins").allTextContents()).toEqual(["+ login two", "+ - **Žluťoučký** `code`"]);
  expect(await page.locator("dt:text-is('changed_files') + dd").textContent()).toBe("lib/session.ts");

  await page.getByRole("option", { name: "login one" }).click();
  expect(await page.locator("#changes").textContent()).toBe("This is the first note of its thread.");
  await page.reload();
  expect(await title(page)).toBe("login one");
});

test("renamed, reused, finished and teammates' branches are drawn as what they are", async ({ repo, open }) => {
  const work = branchOut(repo, "before");
  work.handOver();
  work.git("branch", "-m", "after");
  work.json("done");
  repo.git("switch", "-qc", "reused");
  repo.handOver();
  repo.git("switch", "-q", "main");
  repo.git("branch", "-D", "reused");
  repo.commit({});
  repo.git("switch", "-qc", "reused");
  repo.json("start", "begin again");
  shelve(repo, "teammates/colleague", { branch: "theirs" });
  const page = await open();
  const lanes = await page
    .locator(".lane")
    .evaluateAll((all) =>
      all.map((lane) => [lane.ariaLabel, ...[...lane.querySelectorAll(".mark")].map((mark) => mark.classList[1])]),
    );
  expect(lanes).toHaveLength(4);
  expect(lanes).toEqual(
    expect.arrayContaining([
      ["reused, task: begin again, Write its first note.", "task"],
      ["reused, deleted, fix it", "note"],
      ["after, finished, fix it", "note", "done"],
      ["theirs, colleague, fix it, Leave it, or take it over.", "note"],
    ]),
  );
});

test("lanes line up by the clock, and a lane keeps its order when the clock has jumped", async ({ repo, open }) => {
  const other = branchOut(repo, "other");
  repo.handOver(note("first"), at(minute(500)));
  repo.handOver(note("second"), at(minute(100)));
  other.handOver(note("earliest"), at(minute(1)));
  const page = await open();
  const places = [];
  for (const name of ["earliest", "first", "second"])
    places.push((await page.getByRole("option", { name }).boundingBox()).x);
  expect(places).toEqual(places.toSorted((left, right) => left - right));
});

test("the filter finds branches, files and the text of notes", async ({ repo, open }) => {
  twoBranches(repo);
  const page = await open();
  for (const [query, count, shown] of [
    ["MAIN", 1, "release"],
    ["feat/", 2, "login two"],
    ["login dropped", 1, "login one"],
    ["session.ts", 1, "login two"],
    ["", 3, "login two"],
    ["žluťoučký".normalize("NFD"), 1, "login two"],
  ]) {
    await page.getByRole("searchbox").fill(query);
    await expect.poll(async () => [await page.getByRole("option").count(), await title(page)]).toEqual([count, shown]);
  }
  await page.getByRole("searchbox").fill("nowhere");
  await page.getByText("Nothing matches the filter.").waitFor();
  expect(await page.getByRole("status").textContent()).toBe("0 notes in 0 threads found");
});

test("the keyboard alone reaches every note, the filter and the way back", async ({ repo, open }) => {
  twoBranches(repo);
  const page = await open();
  await page.keyboard.press("Tab");
  for (const [key, expected] of [
    ["Tab", "login two"],
    ["ArrowLeft", "login one"],
    ["ArrowLeft", "login one"],
    ["ArrowDown", "release"],
    ["ArrowUp", "login two"],
    ["Home", "login one"],
    ["Enter", "detail"],
    ["Escape", "login one"],
    ["Tab", "detail"],
    ["Tab", "older"],
    ["Tab", "newer"],
    ["Enter", "newer"],
    ["Escape", "login two"],
    ["/", "Filter"],
  ]) {
    await page.keyboard.press(key);
    expect(await focused(page), key).toContain(expected);
  }
  await page.keyboard.type("release");
  await page.keyboard.press("Enter");
  expect(await focused(page)).toContain("release");
  expect(await page.getByRole("option", { selected: true }).count()).toBe(1);
});

test("on a phone nothing is wider than the screen, and a note covers the timeline until one goes back", async ({
  repo,
  open,
}) => {
  repo.git("switch", "-qc", "long".repeat(40));
  repo.handOver(note("word".repeat(60), `\`\`\`\n${"code".repeat(80)}\n\`\`\``));
  const page = await open(PHONE);
  const widths = () =>
    page.evaluate(() => [document.documentElement.scrollWidth, document.querySelector("#detail").scrollWidth]);
  expect(await widths()).toEqual([360, 0]);
  await page.getByRole("option").tap();
  expect([await widths(), await focused(page)]).toEqual([[360, 360], "detail"]);
  await page.keyboard.press("Shift+Tab");
  expect(await page.locator("#overview :focus, #top :focus").count()).toBe(0);
  await page.getByRole("button", { name: "Timeline" }).tap();
  expect(await focused(page)).toContain("word");
  expect(await page.locator("#detail").isVisible()).toBe(false);
});

test("a phone's timeline opens at the newest mark, also when the first lane's is far older", async ({ repo, open }) => {
  repo.handOver(note("open and old"), at(minute(0)));
  for (let count = 1; count <= 30; count++) shelve(repo, "teammates/peer", { branch: "b", created_at: minute(count) });
  const page = await open(PHONE);
  const { x, width } = await marksIn(page, /^b,/).last().boundingBox();
  expect([x > 0, x + width < PHONE.viewport.width]).toEqual([true, true]);
});

test.for([{}, PHONE])(
  "a lane whose marks are out of view says on which side they are",
  async (options, { repo, open }) => {
    const head = repo.git("rev-parse", "HEAD");
    const put = (branch, at) =>
      shelve(repo, "synced", { branch, head, created_at: minute(at) }, note(`${branch} ${at}`));
    for (let count = 1; count <= 80; count++) put("busy", count);
    for (const [branch, at] of [
      ["early", 0],
      ["late", 81],
      ["both", 0],
      ["both", 81],
    ])
      put(branch, at);
    const page = await open(options);
    const signs = () =>
      page.locator(".lane").evaluateAll((lanes) =>
        lanes
          .flatMap((lane) => {
            const sign = lane.querySelector(".sign");
            const { left, right, top } = sign.getBoundingClientRect();
            const isSeen = [left + 2, right - 2].every((x) => document.elementFromPoint(x, top + 5) === sign);
            return isSeen ? `${lane.querySelector(".name").textContent}: ${sign.textContent}` : [];
          })
          .sort(),
      );
    const scrollTo = (left) => page.locator("#scroller").evaluate((scroller, to) => (scroller.scrollLeft = to), left);
    await expect.poll(signs).toEqual(["early: ‹ 1 earlier step"]);
    await scrollTo(0);
    await expect.poll(signs).toEqual(["late: 1 later step ›"]);
    await scrollTo(800);
    await expect
      .poll(signs)
      .toEqual(["both: ‹ 1 earlier step · 1 later step ›", "early: ‹ 1 earlier step", "late: 1 later step ›"]);
  },
);

test("the newest mark stays in sight from the moment that the window narrows", async ({ repo, open }) => {
  twoBranches(repo);
  const page = await open();
  await page.evaluate(() => {
    const newest = document.querySelector(".mark[aria-selected=true]");
    addEventListener("resize", () => (window.edge ??= newest.getBoundingClientRect().right));
  });
  await page.setViewportSize({ width: 390, height: 680 });
  await expect.poll(() => page.evaluate(() => window.edge)).toBeLessThan(390);
});

test("light and dark follow the system, and text is readable in both", async ({ repo, open }) => {
  twoBranches(repo);
  const page = await open();
  const luminances = (selector) =>
    page
      .locator(selector)
      .first()
      .evaluate((item) => {
        const luminance = (colour) =>
          colour
            .match(/\d+/g)
            .slice(0, 3)
            .reduce((sum, part, at) => sum + [0.2126, 0.7152, 0.0722][at] * ((part / 255 + 0.055) / 1.055) ** 2.4, 0);
        let behind = item;
        while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
        return [luminance(getComputedStyle(item).color), luminance(getComputedStyle(behind).backgroundColor)];
      });
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    for (const selector of ["#title", ".next", ".badge", "ins", "del", "dt", "#byline b"]) {
      const [text, behind] = await luminances(selector);
      const [lighter, darker] = colorScheme === "dark" ? [text, behind] : [behind, text];
      expect((lighter + 0.05) / (darker + 0.05), `${selector} in ${colorScheme}`).toBeGreaterThan(4.5);
    }
  }
});

test("markup in a note, a branch, a task or a file name stays text", async ({ repo, open }) => {
  const markup = "<img/src=x/onerror=alert(1)></script><!--<script>";
  const lines = [
    markup,
    "<style>body{display:none}</style><iframe src=//example.invalid></iframe>",
    "<meta http-equiv=refresh content='0;url=//example.invalid'>",
    "[a](javascript:alert(1)) [b](JaVa&#83;cript:alert(1)) <javascript:alert(1)> [c](data:text/html,x) [d](other.html)",
    "![tracker](https://example.invalid/pixel.png) ![inline](data:image/png;base64,AAAA) \u202e",
    "[the issue](https://example.invalid/1)",
  ];
  repo.git("switch", "-qc", markup);
  repo.write({ "<img src=x onerror=alert(1)>": "" });
  repo.json("start", markup);
  repo.handOver(note("first"));
  repo.handOver(note(`see ${markup}`, lines.join("\n\n"), `do ${markup}`));
  const page = await open();
  expect(await page.locator("main :is(img, iframe, script, style, meta)").count()).toBe(0);
  expect(await page.locator("a").evaluateAll((links) => links.map(({ href, rel }) => [href, rel]))).toEqual([
    ["https://example.invalid/1", "noopener noreferrer"],
  ]);
  for (const part of [".name", ".next", "#title", "#note", "#changes", "#header"])
    expect(await page.locator(part).textContent()).toContain(markup);
  expect(await page.locator("#header").textContent()).toContain("<img src=x onerror=alert(1)>");
  expect(await page.locator("#note").textContent()).toMatch(/image not loaded: tracker.*\\u202e/);
});

test("the page's policy blocks a request and a script that the watcher would otherwise count", async ({
  repo,
  watch,
}) => {
  const { path } = repo.json("board", "--html", "../board.html");
  const planted = repo.read(path).replace("<body>", '<body><img src="pixel.png"><script>window.ran = true</script>');
  repo.write({
    "../guarded.html": planted,
    "../bare.html": planted.replace(/<meta\s+http-equiv="Content-Sec[^>]*>/, ""),
  });
  const outcome = async (file) => {
    const { page, seen } = await watch(repo.path(file));
    return [seen.requests.length, await page.evaluate(() => "ran" in window)];
  };
  expect(await outcome("../bare.html")).toEqual([1, true]);
  expect(await outcome("../guarded.html")).toEqual([0, false]);
});

test("a repository with no records gets a page that says so", async ({ open }) => {
  expect(await (await open()).locator("#empty").innerText()).toBe("No notes yet. majordomus handover stores one.");
});

test("a note that would stall or defeat the Markdown parser is still shown whole", async ({ repo, open }) => {
  repo.handOver(next(`${"> # a\nb\n".repeat(20_000)}after the quotes`));
  repo.handOver(next(`${"- ".repeat(60)}innermost\n\n# After the list`));
  const page = await open();
  expect(await page.locator("#note").textContent()).toMatch(/innermost.*After the list/);
  await page.getByRole("button", { name: "Older" }).click();
  await page.locator("#note-heading").click();
  expect((await page.locator("#header").boundingBox()).y).toBeLessThan(720);
  expect(await page.locator("#note").textContent()).toMatch(/too large to format[^]*after the quotes/);
});

test("10,000 records on 300 branches each have a mark of their own, and the oldest can be found", async ({
  repo,
  open,
}) => {
  const head = repo.git("rev-parse", "HEAD");
  for (let count = 0; count < 10_000; count++) {
    const branch = `work/${count % 5 === 0 ? 0 : Math.floor(count * 0.03)}`;
    shelve(repo, "synced", { branch, head, created_at: minute(count * 40) }, note(`step ${count};`));
  }
  const page = await open();
  expect(await page.getByRole("status").textContent()).toBe("10,000 notes in 300 threads");
  const gaps = await page
    .locator(".mark")
    .evaluateAll((marks) =>
      marks.flatMap((mark) =>
        mark.nextSibling ? parseFloat(mark.nextSibling.style.left) - parseFloat(mark.style.left) : [],
      ),
    );
  expect([gaps.length, Math.min(...gaps) >= 23]).toEqual([10_000 - 300, true]);

  const isInSight = () =>
    page.evaluate(() => {
      const { x, y } = document.activeElement.getBoundingClientRect();
      return document.elementFromPoint(x + 12, y + 12) === document.activeElement;
    });
  await page.locator(".lane:last-child .label").click();
  for (const key of ["PageUp", "PageDown", "Home"]) await page.keyboard.press(key);
  expect(await title(page)).toBe("step 34;");
  await expect.poll(isInSight).toBe(true);
  await page.keyboard.press("/");
  await page.keyboard.type("step 7;");
  await page.keyboard.press("Enter");
  expect(await page.getByRole("status").textContent()).toContain("1,000 notes");
  await expect.poll(isInSight).toBe(true);
});

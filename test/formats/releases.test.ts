// All that each release stored opens whole. `frozen.ts` says what the fixtures hold.
import * as fs from "node:fs";
import { describe, expect } from "vitest";
import { note, test, type Repo } from "../support/sandbox";
import { fetchable } from "../transfer/machines";
import { thaw } from "./frozen";

const listed = (repo: Repo): string[] => repo.json("handover", "--list").handovers.map(({ id }) => id);
const allBut = (ids: Record<string, string>, ...names: string[]) =>
  Object.keys(ids).flatMap((name) => (names.includes(name) ? [] : [ids[name]]));

function expectInOrder(text: string, ...parts: string[]) {
  for (const part of parts) expect(text).toContain(part);
  expect(parts.toSorted((left, right) => text.lastIndexOf(left) - text.lastIndexOf(right))).toEqual(parts);
}

describe.for([1, 2] as const)("release %i", (release) => {
  test("its records, task and ledger open, and work goes on from them", ({ sandbox }) => {
    const { shop, ids } = thaw(sandbox, release);
    expect(listed(shop).sort()).toEqual(allBut(ids, "forgotten").sort());
    expect(shop.json("show", ids.teammate).handover.note).toBe(note("Speed up the search", "Profiled", "Add an index"));
    expect(shop.resolve("--branch", "docs").handover).toMatchObject({ id: ids.closing, outcome: "completed" });
    expect(shop.resolve("--branch", "invoices").handover).toMatchObject({ id: ids.laptop, origin: "synced" });

    const { events } = shop.json("history");
    const task = events.find(({ event }) => event === "task.started").task_id;
    expect(events.filter(({ task_id }) => task_id === task)).toHaveLength(3);
    expect(shop.resolve("--task", task).handover).toMatchObject({
      id: ids.csvSecond,
      previous: ids.csvFirst,
      note: expect.stringContaining("Řádky are written"),
      agent: "claude",
      git_state: "exact",
      verify_exit: 0,
    });

    const next = shop.handOver(note("Export orders as CSV"), "--close");
    expect(next).toMatchObject({ closed: true, task_id: task });
    expect(
      shop
        .json("log", "--thread", next.id)
        .notes.map(({ id }) => id)
        .sort(),
    ).toEqual([ids.csvFirst, ids.csvSecond, next.id]);
    expect(shop.json("doctor").findings.filter(({ code }) => /record|snapshot|vault/.test(code))).toEqual([]);
  });

  test("its remote and its export fill a fresh clone, and what it forgot stays forgotten", ({ sandbox }) => {
    const { shop, remote, ids } = thaw(sandbox, release);
    const forgotten = remote.git(
      "log",
      "--glob=refs/majordomus/handovers",
      "--format=",
      "-p",
      "--diff-filter=A",
      "--",
      `*${ids.forgotten}.md`,
    );
    sandbox
      .at(".")
      .write({ [`${ids.forgotten}.md`]: forgotten.slice(forgotten.indexOf("+---")).replace(/^\+/gm, "") + "\n" });

    const fresh = remote.clone("fresh");
    fresh.json("sync", "--yes");
    const own = allBut(ids, "forgotten", "teammate", "takenOver", "committed");
    expect(listed(fresh).sort()).toEqual(own.sort());
    fresh.json("sync", "--from", "teammate@example.com");
    expect(fresh.json("show", ids.teammate).handover.branch).toBe("search");

    const importer = remote.clone("importer");
    importer.json("import", "../export.json");
    expect(listed(importer)).toContain(ids.csvSecond);
    expect(importer.json("import", `../${ids.forgotten}.md`).imported).toHaveLength(1);
    for (const repo of [shop, fresh]) {
      repo.run("import", `../${ids.forgotten}.md`);
      expect(listed(repo)).not.toContain(ids.forgotten);
    }
    expect(shop.json("sync", "--yes")).toMatchObject({ sent: [], received: [], conflicts: [], skipped: [] });
    expect(fetchable(remote)).not.toContain("quince");
  });
});

describe("release 1", () => {
  test("its `done` ended the whole branch, and its notes go by the branch that they name", ({ sandbox }) => {
    const { shop, ids } = thaw(sandbox, 1);
    expect(shop.json("board").threads.map(({ branch }) => branch)).not.toContain("docs");
    const named = shop.json("handover", "--list", "--branch", "work").handovers.map(({ id }) => id);
    expect(named).toEqual(expect.arrayContaining([ids.renamed, ids.earlier]));
  });

  test("its hooks' state still tells of the work that has no note", ({ sandbox }) => {
    const { shop } = thaw(sandbox, 1);
    const { briefing } = shop.json("briefing");
    expect(briefing).toContain("Quote the commas");
    expect(briefing).toMatch(/codex[^]*src\/tax\.js/i);
  });
});

describe("release 2", () => {
  function expectCsvCode(repo: Repo) {
    expect(repo.read("src/csv.js")).toContain("export const quote = 3;");
    expect(repo.mode("export.sh") & 0o100).toBe(0o100);
    expect(fs.readlinkSync(repo.path("latest"))).toBe("src/csv.js");
    expect(repo.exists("src/legacy.js")).toBe(false);
  }

  test("its threads keep their lasting items, and what was taken over stays so", ({ sandbox }) => {
    const { shop, ids } = thaw(sandbox, 2);
    const items = JSON.stringify(shop.json("log", "--thread", ids.csvSecond).items);
    for (const item of ["Amounts stay integers.", "Use commas.", "ask about the date format"])
      expect(items).toContain(item);
    expect(shop.json("briefing").briefing).toContain("Quote the commas");
    expect(shop.json("log", "--thread", ids.readme).notes).toHaveLength(1);
    expect(sandbox.at("shop-cloud").json("log", "--thread", ids.afterCommitted).notes).toHaveLength(2);
    expect(sandbox.at("shop-coupons").json("briefing").briefing).toContain("Write the rule");
  });

  test("its journals give each conversation's words", ({ sandbox }) => {
    const { shop, ids } = thaw(sandbox, 2);
    const continued = (name: string, ...args: string[]) => sandbox.at(name).json("continue", ...args).briefing;
    expect(shop.json("continue", ids.csvSecond).briefing).toContain("Quote the commas, but never the numbers");
    const tax = continued("shop-tax");
    expectInOrder(tax, "Round the tax half to even", "Leave the refunds as they are");
    for (const text of [
      "1. Round in one place. 2. Test the halves.",
      "Rounding lives in tax.js alone.",
      "Refunds are untouched.",
    ]) {
      expect(tax).toContain(text);
    }
    const cart = continued("shop-cart");
    for (const text of ["Keep the cart for a week", "Pick up where Claude stopped", "src/expiry.js"])
      expect(cart).toContain(text);
    const mailer = continued("shop-cloud");
    for (const text of ["Port the reminders", "The reminders are ported."]) expect(mailer).toContain(text);
  });

  test("its snapshots of notes and turns bring back what was discarded", ({ sandbox }) => {
    const { shop, ids } = thaw(sandbox, 2);
    const discard = (repo: Repo) => repo.exec(["sh", "-c", "git reset --hard && git clean -fd"]);
    discard(shop);
    shop.json("restore");
    expectCsvCode(shop);

    const cart = sandbox.at("shop-cart");
    discard(cart);
    cart.json("restore");
    expect([cart.read("src/cart.js"), cart.read("src/expiry.js")]).toEqual([
      "// cart\nexport const days = 7;\n",
      "export const sweep = 8;\n",
    ]);

    const invoices = shop.worktree("invoices", "-b", "invoices", "main");
    invoices.json("restore", ids.laptop);
    expect(invoices.read("src/invoices.js")).toBe("// invoices\n");
  });

  test("its code on the remote, with the unpushed commit, is restored in a fresh clone", ({ sandbox }) => {
    const { shop, remote, ids } = thaw(sandbox, 2);
    const fresh = remote.clone("fresh");
    fresh.json("sync", "--yes");
    fresh.git("switch", "-qc", "csv");
    fresh.json("restore", ids.csvSecond);
    expect(fresh.git("rev-parse", "HEAD")).toBe(shop.git("rev-parse", "HEAD"));
    expectCsvCode(fresh);
  });
});

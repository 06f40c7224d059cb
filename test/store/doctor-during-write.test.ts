import { expect, vi } from "vitest";
import { note, test } from "../support/sandbox";

test("a write that has not reached the vault yet is no fault, until its writer is killed", async ({ repo }) => {
  repo.handOver();
  const pause = `const fs = require("node:fs"), { linkSync } = fs;
    fs.linkSync = (from, to) => {
      if (!to.includes("/records/written/")) return linkSync(from, to);
      fs.writeFileSync(${JSON.stringify(repo.path("../paused"))}, "");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100_000);
    };`;
  repo.write({ "../pause.js": pause });
  const writer = repo.start("handover", { input: note("next"), env: { NODE_OPTIONS: "--require ../pause.js" } });
  await vi.waitUntil(() => repo.exists("../paused"), { timeout: 60_000 });
  const codes = () => JSON.parse(repo.run("doctor", "--json").stdout).findings.map(({ code }) => code);
  const during = codes();
  writer.child.kill("SIGKILL");
  await writer;
  expect(during).toEqual([]);
  expect(codes()).toEqual(expect.arrayContaining(["leftover", "unfinished_write", "not_in_vault"]));
});

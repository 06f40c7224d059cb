import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { PROJECT } from "../support/sandbox";

// The project's own `tsc` leaves the page out, so that the DOM's names are unknown to the rest of the source.
test("the page's script type-checks against the DOM", () => {
  const args = ["node_modules/typescript/bin/tsc", "--project", "src/board/page"];
  expect(spawnSync(process.execPath, args, { cwd: PROJECT, encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: "",
  });
});

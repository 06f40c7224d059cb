import * as fs from "node:fs";
import { join } from "node:path";
import { makeRepository } from "../repository.mjs";
import { moveOn } from "./drift.mjs";

const NOTES = 500;

/** One thread, each of whose notes makes a decision of its own, and three commits since the last. */
function makeLongThread() {
  const cwd = makeRepository("lasting", { records: NOTES - 1 });
  for (const folder of [".ai/local/state/handovers", ".git/majordomus/records/written"]) {
    const names = fs.readdirSync(join(cwd, folder)).filter((name) => name.endsWith(".md"));
    names.sort().forEach((name, index) => {
      fs.appendFileSync(
        join(cwd, folder, name),
        `\n# Decisions\n- Keep part ${index} apart, since its tests are slow.\n`,
      );
    });
  }
  return moveOn(cwd);
}

export default function lasting(bench) {
  const expect = /Commits: 3 since[^]*\n4\d\d more lasting items only in/;
  bench.time(`\`briefing\`, a thread of ${NOTES} notes`, {
    cwd: makeLongThread(),
    args: ["briefing"],
    expect,
    limit: 3.0,
  });
}

import * as fs from "node:fs";
import { join } from "node:path";
import { git, majordomus, makeRepository, NOTE, sourceFile, write } from "../repository.mjs";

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
  majordomus(cwd, ["handover"], NOTE);
  for (const index of [10, 20, 30]) {
    write(cwd, sourceFile(index), "export const value = 0;\n");
    git(cwd, "commit", "-qm", `Change file ${index}`, sourceFile(index));
  }
  return cwd;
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

import { truncateSync } from "node:fs";
import { join } from "node:path";
import { git, majordomus, makeRepository, NOTE, sourceFile, write } from "../repository.mjs";

export default function snapshots(bench) {
  const cwd = makeRepository("snapshots");
  let edits = 0;
  const edit = (count) => () => {
    for (let index = 0; index < count; index++) write(cwd, sourceFile(index), `export const value = -${++edits};\n`);
  };
  const input = JSON.stringify({ session_id: "busy", cwd, stop_hook_active: false });
  majordomus(cwd, ["hook", "start", "--host", "claude"], input);
  const stop = { cwd, args: ["hook", "stop", "--host", "claude"], input, expect: /^$/ };
  const handover = { cwd, args: ["handover"], input: NOTE, expect: /\.md\n$/ };
  bench.time("`hook stop`, a snapshot of five changed files", { ...stop, reset: edit(5), limit: 2.6 });
  bench.time("`handover`, a snapshot of five changed files", { ...handover, reset: edit(5), limit: 3.0 });
  majordomus(cwd, ["handover"], NOTE);
  const lose = () => git(cwd, "checkout", "-q", ".");
  bench.time("`restore`, five files", { cwd, args: ["restore"], reset: lose, expect: /^restored /, limit: 5.0 });

  for (let index = 0; index < 100; index++) {
    write(cwd, `data/${index}`, `${index}`);
    truncateSync(join(cwd, `data/${index}`), 7_000_000);
  }
  bench.time("`hook stop`, one changed file beside 100 untracked of 7 MB", { ...stop, reset: edit(1), limit: 2.8 });
}

import { statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { peakMemory, timeOf } from "../measure.mjs";
import { addRecords, BIN, git, majordomus, makeRepository, scratch, sourceFile, write } from "../repository.mjs";

const WORKTREES = 50;
const RECORDS = 10_000;
const FILES = 1000;

/** Of every ten worktrees, one had nothing uncommitted at its note. The others had five dirty files, and then: */
const SEQUELS = [
  ...Array(2).fill(() => {}),
  ...Array(3).fill((cwd) => write(cwd, sourceFile(0), "export const value = -2;\n")),
  ...Array(3).fill((cwd) => git(cwd, "commit", "-qam", "Commit the work")),
  (cwd) => git(cwd, "stash", "-q"),
];

function makeBusyRepository(name) {
  const root = makeRepository(name, { files: FILES, records: 0 });
  const past = Date.now() / 1000 - 60;
  for (let index = 0; index < WORKTREES; index++) {
    const cwd = join(scratch, `${name}-${index}`);
    git(root, "worktree", "add", "-q", "-b", `feat/part-${index}`, cwd);
    // Files as new as the index are "racy": git would read every one of them at each status.
    for (let file = 0; file < FILES; file++) utimesSync(join(cwd, sourceFile(file)), past, past);
    write(cwd, sourceFile(100 + index), "export const value = 0;\n");
    git(cwd, "commit", "-qam", `Begin part ${index}`);
    const sequel = SEQUELS[index % 10];
    for (let file = 0; sequel && file < 5; file++) write(cwd, sourceFile(file), "export const value = -1;\n");
    if (index % 5 === 0) majordomus(cwd, ["start", `Part ${index}`, "--scope", `src/part${index % 45}`]);
    addRecords(cwd, RECORDS / WORKTREES);
    if (sequel) sequel(cwd);
    else if (index % 20 === 9) git(cwd, "commit", "-q", "--amend", "-m", "Rewrite the beginning");
  }
  return root;
}

export default function board(bench) {
  const cwd = makeBusyRepository("board");
  const size = `${WORKTREES} worktrees and ${RECORDS.toLocaleString("en")} records`;
  const expect = new RegExp(
    `^(?=[^]*work missing)(?=[^]*scope overlaps).*\n(?:. feat/part-.*\n(?: {4}.*\n)+){${WORKTREES}}`,
  );
  const { megabytes } = bench.time(`\`board\`, ${size}`, { cwd, args: ["board"], expect, limit: 35 });
  bench.figure("`board`, the same, memory", { value: megabytes, limit: 200, unit: " MB" });

  const page = [process.execPath, BIN, "board", "--html", join(scratch, "board.html")];
  const milliseconds = timeOf(page, { cwd });
  bench.figure("`board --html`, the same, memory", {
    value: peakMemory(page, { cwd }),
    limit: 200,
    unit: " MB",
    milliseconds,
  });

  const large = makeRepository("board-large", { files: 10, records: 100_000 });
  // Those records were put there as files. Real writes keep the index.
  majordomus(large, ["handover", "--resolve"]);
  const time = timeOf(page, { cwd: large });
  bench.figure("`board --html`, 100,000 records", { value: time / 1000, limit: 10, unit: " s" });
  const value = statSync(page.at(-1)).size / 1e6;
  bench.figure("`board --html`, 100,000 records, the page", { value, limit: 20, unit: " MB" });
}

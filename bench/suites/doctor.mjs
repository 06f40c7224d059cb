// The same records are checked in one worktree, and spread over two hundred.
import * as fs from "node:fs";
import { join } from "node:path";
import { median, timeOf } from "../measure.mjs";
import { addRecords, BIN, git, makeRepository, scratch } from "../repository.mjs";

const [RECORDS, WORKTREES] = [10_000, 200];
const ROUNDS = Math.min(7, Number(process.env.BENCH_ROUNDS ?? 7));

export default function doctor(bench) {
  const alone = makeRepository("doctor-alone", { files: 10, records: RECORDS });
  const spread = makeRepository("doctor-spread", { files: 10, records: 0 });
  const roots = Array.from({ length: WORKTREES }, (_, index) => join(scratch, `doctor-worktree-${index}`));
  for (const root of roots) git(spread, "worktree", "add", "-q", root);
  for (const root of roots) addRecords(root, 1);
  addRecords(spread, RECORDS - WORKTREES);
  // A doctor that finds a fault fails, and is not counted.
  const rounds = Array.from({ length: ROUNDS }, () =>
    [alone, spread].map((cwd) => timeOf([process.execPath, BIN, "doctor"], { cwd })),
  );
  const [without, milliseconds] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  const figure = { value: milliseconds / without, limit: 1.5, unit: "×", milliseconds };
  bench.figure("`doctor`, 10,000 records and 200 worktrees, against one worktree", figure);
  for (const root of [alone, spread]) fs.rmSync(root, { recursive: true });
}

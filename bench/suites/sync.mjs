import * as fs from "node:fs";
import { join } from "node:path";
import { median, peakMemory, timeOf } from "../measure.mjs";
import { BIN, git, majordomus, makeRepository, NOTE, scratch } from "../repository.mjs";

const ROUNDS = Math.min(Number(process.env.BENCH_ROUNDS ?? 15), 15);
const FIRST_ROUNDS = ROUNDS < 15 ? 1 : 3;
const SYNC = [process.execPath, BIN, "sync", "--yes"];

/** A writer with `records` records, and a reader with none, that share an empty remote. */
function makePair(records) {
  const writer = makeRepository(`sync-${records}`, { records });
  const [remote, reader] = [`${writer}.git`, `${writer}-reader`];
  git(scratch, "clone", "-q", "--bare", writer, remote);
  git(scratch, "clone", "-q", remote, reader);
  git(writer, "remote", "add", "origin", remote);
  return { records, writer, remote, reader };
}

function reset({ writer, remote, reader }) {
  for (const path of [remote, join(writer, ".git/majordomus/sync"), join(reader, ".git/majordomus")]) {
    fs.rmSync(path, { recursive: true, force: true });
  }
  git(scratch, "clone", "-q", "--bare", writer, remote);
}

/** A fast failure to carry anything must not count. */
function checkArrived({ reader, records }) {
  const arrived = fs.readdirSync(join(reader, ".git/majordomus/records/synced")).length;
  if (arrived !== records) throw new Error(`${arrived} of ${records} records arrived`);
}

/** Git's own trace also counts the processes that git starts. */
function resources(cwd) {
  const trace = join(scratch, "trace");
  fs.writeFileSync(trace, "");
  const options = { cwd, env: { GIT_TRACE: trace } };
  const megabytes = peakMemory(SYNC, options);
  if (megabytes === undefined) timeOf(SYNC, options);
  // The remote packs or unpacks what it gets, with one process either way, and may then tidy up.
  return {
    megabytes,
    processes: fs.readFileSync(trace, "utf8").match(/trace: built-in: git (?!gc|maintenance)/g).length,
  };
}

/** Runs `take` on the writer and then on the reader. */
function bothWays(pair, take) {
  const figures = { sending: take(pair.writer), receiving: take(pair.reader) };
  checkArrived(pair);
  return figures;
}

function first(pair, take) {
  reset(pair);
  return bothWays(pair, take);
}

function oneMore(pair, take) {
  majordomus(pair.writer, ["handover"], NOTE);
  pair.records++;
  return bothWays(pair, take);
}

/** Medians for each pair, from interleaved runs. */
function times(pairs, rounds, step) {
  const runs = Array.from({ length: rounds }, () => pairs.map((pair) => step(pair, (cwd) => timeOf(SYNC, { cwd }))));
  return pairs.map((_, index) => (way) => median(runs.map((run) => run[index][way])));
}

export default function sync(bench) {
  const [small, medium, large] = [100, 1000, 10_000].map(makePair);
  const [firstMedium, firstLarge] = times([medium, large], FIRST_ROUNDS, first);
  const [firstFew, firstMany] = [small, large].map((pair) => first(pair, resources));
  const [nextFew, nextMany] = [small, large].map((pair) => oneMore(pair, resources));
  const [oneSmall, oneLarge] = times([small, large], ROUNDS, oneMore);

  for (const way of ["sending", "receiving"]) {
    const ratio = (name, many, few, limit) =>
      bench.figure(`\`sync\`, ${way} ${name}`, {
        value: many(way) / few(way),
        limit,
        unit: "×",
        milliseconds: many(way),
      });
    ratio("one new record, 10,000 against 100", oneLarge, oneSmall, 3);
    ratio("all records, 10,000 against 1,000", firstLarge, firstMedium, 12);
    if (firstMany[way].megabytes !== undefined) {
      bench.figure(`\`sync\`, ${way} 10,000 records: memory`, {
        value: firstMany[way].megabytes,
        limit: 512,
        unit: " MB",
      });
    }
    for (const [name, many, few] of [
      ["all records", firstMany, firstFew],
      ["one new record", nextMany, nextFew],
    ]) {
      const title = `\`sync\`, ${way} ${name}: git processes with 10,000 (limit: with 100)`;
      bench.figure(title, { value: many[way].processes, limit: few[way].processes, unit: "" });
    }
  }
}

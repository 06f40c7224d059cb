import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { median } from "../measure.mjs";
import { noteOfShape, SHAPE_NAMES } from "../note-shapes.mjs";
import { BIN, env, makeRepository, NOTE, scratch, write } from "../repository.mjs";

// Each run is long beside the noise, so few are needed.
const ROUNDS = Math.min(3, Number(process.env.BENCH_ROUNDS ?? 3));
const [SMALL, LARGE] = [100_000, 1024 * 1024];
const SECONDS = { limit: 3, unit: " s" };
const MEGABYTES = { limit: 512, unit: " MB" };

const reportMemory = join(scratch, "report-memory.js");
fs.writeFileSync(
  reportMemory,
  'process.on("exit", () => require("node:fs").writeSync(3, String(process.resourceUsage().maxRSS)));',
);

/** Median seconds and greatest peak memory. `expect` must match the output, so that a crash is never counted. */
function cost(cwd, args, { input = "", expect, prepare = () => {} }) {
  const runs = Array.from({ length: ROUNDS }, () => {
    prepare();
    const options = { cwd, input, env, stdio: ["pipe", "pipe", "pipe", "pipe"], encoding: "utf8", maxBuffer: Infinity };
    const started = performance.now();
    const { output } = spawnSync(process.execPath, ["--require", reportMemory, BIN, ...args], options);
    const seconds = (performance.now() - started) / 1000;
    const printed = output[1] + output[2];
    if (!expect.test(printed)) throw new Error(`${args.join(" ")} printed: ${printed.slice(0, 500)}`);
    return { seconds, megabytes: Number(output[3]) / 1024 };
  });
  return { seconds: median(runs.map((run) => run.seconds)), megabytes: Math.max(...runs.map((run) => run.megabytes)) };
}

function report(bench, name, { seconds, megabytes }) {
  bench.figure(name, { value: seconds, ...SECONDS });
  bench.figure("its peak memory", { value: megabytes, ...MEGABYTES });
}

const STORED = /^\.ai.*\.md\n/;
const ANSWERED = /^\.ai.*\.md\n|^majordomus: handover: (?:missing or empty|.*\b64\b)/;

function notes(bench) {
  const cwd = makeRepository("limits-notes", { files: 10, records: 1 });
  const shapes = SHAPE_NAMES.map((name) => {
    const costOf = (bytes) => cost(cwd, ["handover"], { input: noteOfShape(name, bytes), expect: ANSWERED });
    return { name, small: costOf(SMALL), large: costOf(LARGE) };
  });
  for (const [measure, what, limit] of [
    ["seconds", "time", SECONDS],
    ["megabytes", "peak memory", MEGABYTES],
  ]) {
    const reportWorst = (label, valueOf, unit) => {
      const [worst] = shapes.toSorted((left, right) => valueOf(right) - valueOf(left));
      bench.figure(`\`handover\`, ${label} (worst of ${shapes.length} shapes: ${worst.name})`, {
        value: valueOf(worst),
        ...unit,
      });
    };
    reportWorst(`${what} at 100 KB`, ({ small }) => small[measure], limit);
    reportWorst(`${what} at 1 MiB`, ({ large }) => large[measure], limit);
    const growth = { limit: LARGE / SMALL, unit: "×" };
    reportWorst(`growth of ${what} between them`, ({ small, large }) => large[measure] / small[measure], growth);
  }
  report(
    bench,
    "`handover` refusing endless input",
    cost(cwd, ["handover", "--file", "/dev/zero"], { expect: /1 MiB/ }),
  );
}

function ledger(bench) {
  const cwd = makeRepository("limits-ledger", { files: 10, records: 1 });
  const file = join(cwd, ".ai/local/state/ledger.jsonl");
  const line = fs.readFileSync(file, "utf8");
  const lineFor = (index) => line.replace(/[0-9a-f]{16}\.md/, `${index.toString(16).padStart(16, "0")}.md`);
  for (let start = 0; start < 1e6; start += 1e4) {
    fs.appendFileSync(file, Array.from({ length: 1e4 }, (_, index) => lineFor(start + index)).join(""));
  }
  for (const [args, options] of [
    [["history"], { expect: /^(?:.*task.handed_over.*\n){20}$/ }],
    [["doctor"], { expect: /No faults/ }],
    [["handover"], { input: NOTE, expect: STORED }],
  ]) {
    report(bench, `\`${args.join(" ")}\`, a million ledger lines`, cost(cwd, args, options));
  }
  // A filter that matches nothing parses every line. This many are ten notes a day for 27 years.
  fs.truncateSync(file, Buffer.byteLength(line) * 1e5);
  const filtered = cost(cwd, ["history", "--task", "t-absent"], { expect: /no events/ });
  report(bench, "`history --task t-absent`, 100,000 ledger lines", filtered);
  fs.rmSync(file);
}

function untracked(bench) {
  const cwd = makeRepository("limits-untracked", { files: 10, records: 1 });
  for (let index = 0; index < 20_000; index++) write(cwd, `generated/part${index % 100}/file${index}.js`, `${index}\n`);
  report(bench, "`handover`, 20,000 untracked files", cost(cwd, ["handover"], { input: NOTE, expect: STORED }));
  const resolved = cost(cwd, ["handover", "--resolve"], { expect: /^Handover: / });
  report(bench, "`handover --resolve`, 20,000 untracked files", resolved);
}

function floods(bench) {
  const cwd = makeRepository("limits-import", { files: 10, records: 0 });
  for (const [name, values] of [
    ["`{},`", `${"{},".repeat(1e7)}{}`],
    ["nested arrays", "[".repeat(1.5e7) + "]".repeat(1.5e7)],
  ]) {
    write(cwd, "flood.json", `{"format":"majordomus-export","version":1,"records":[${values}]}`);
    report(
      bench,
      `\`import\` refusing 30 MB of ${name}`,
      cost(cwd, ["import", "flood.json"], { expect: /far more than/ }),
    );
  }
}

function killedHolder(bench) {
  const cwd = makeRepository("limits-lock", { files: 10, records: 1 });
  const dieAtLink = join(scratch, "die-at-link.js");
  fs.writeFileSync(dieAtLink, 'require("node:fs").linkSync = () => process.kill(process.pid, "SIGKILL");');
  const prepare = () => {
    spawnSync(process.execPath, ["--require", dieAtLink, BIN, "handover"], { cwd, env, input: NOTE });
    if (fs.readdirSync(join(cwd, ".ai/local/state/.majordomus-lock")).length === 0) throw new Error("no lock is held");
  };
  const { seconds } = cost(cwd, ["handover"], { input: NOTE, expect: STORED, prepare });
  bench.figure("a whole `handover` after the lock's holder was killed", { value: seconds, limit: 1, unit: " s" });
}

export default function limits(bench) {
  for (const part of [notes, ledger, untracked, floods, killedHolder]) part(bench);
}

// Checkouts that are large or odd in ways that have nothing to do with a turn's work.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { median, timeOf } from "../measure.mjs";
import { BIN, git, majordomus, makeRepository, NOTE, scratch, sourceFile, write } from "../repository.mjs";

const LARGE_BYTES = 7_000_000;
const DEADLINE_SECONDS = 5;
const ROUNDS = 15;

const hookArgs = (event) => ["hook", event, "--host", "claude"];
const payload = (cwd, id) => JSON.stringify({ session_id: id, cwd, prompt: "go on" });
const timeHook = (cwd, event) =>
  timeOf([process.execPath, BIN, ...hookArgs(event)], { cwd, input: payload(cwd, "busy") });
const repository = (name) => makeRepository(name, { records: 1 });

/** All but the start of each is a hole, which costs as much to hash and takes no room. */
function addLargeFiles(root, from, to) {
  for (let index = from; index < to; index++) {
    write(root, `data/${index}.bin`, randomBytes(64));
    fs.truncateSync(join(root, `data/${index}.bin`), LARGE_BYTES);
  }
}

function useFilter(root, command) {
  write(root, ".gitattributes", "*.bin filter=special\n");
  git(root, "config", "filter.special.clean", command);
  git(root, "config", "filter.special.required", "true");
}

function timeStart(bench, name, cwd) {
  const started = performance.now();
  const briefing = majordomus(cwd, hookArgs("start"), payload(cwd, name));
  if (!briefing.includes("Make the login survive")) throw new Error(`${name}: no note in ${briefing}`);
  bench.figure(`\`hook start\`, ${name}`, {
    value: (performance.now() - started) / 1000,
    limit: DEADLINE_SECONDS,
    unit: " s",
  });
}

function largeFiles(bench) {
  const [plain, heavy] = [repository("light"), repository("heavy")];
  addLargeFiles(heavy, 0, 100);
  const turn = (cwd) => timeHook(cwd, "prompt") + timeHook(cwd, "stop");
  for (const cwd of [plain, heavy]) timeHook(cwd, "start");
  const rounds = Array.from({ length: ROUNDS }, () => [turn(plain), turn(heavy)]);
  const [without, withThem] = [0, 1].map((side) => median(rounds.map((times) => times[side])));
  const figure = { value: withThem / without, limit: 1.5, unit: "×", milliseconds: withThem };
  bench.figure("a turn beside 100 untracked files of 7 MB, against one without", figure);

  const crowded = repository("crowded");
  addLargeFiles(crowded, 0, 900);
  fs.rmSync(join(crowded, sourceFile(10)));
  timeStart(bench, "900 new files of 7 MB and one deleted", crowded);
}

function filters(bench) {
  const cwd = repository("filtered");
  useFilter(cwd, "cat");
  write(cwd, "tracked.bin", "one");
  git(cwd, "add", ".gitattributes", "tracked.bin");
  git(cwd, "commit", "-qm", "filtered");
  write(cwd, "tracked.bin", "two");
  for (let index = 0; index < 160; index++) write(cwd, `data/${index}.bin`, `${index}\n`);

  useFilter(cwd, "sleep 0.2; cat");
  timeStart(bench, "160 untracked files under a filter of 0.2 s", cwd);

  const stored = join(cwd, ".git/lfs");
  fs.mkdirSync(stored);
  useFilter(cwd, "tee .git/lfs/$$ | cksum");
  majordomus(cwd, ["handover"], NOTE);
  majordomus(cwd, ["handover", "--resolve"]);
  for (const event of ["start", "prompt", "stop"]) timeHook(cwd, event);
  bench.figure("files that an LFS-like filter was made to store", {
    value: fs.readdirSync(stored).length,
    limit: 0,
    unit: "",
  });

  useFilter(cwd, "no-such-program");
  majordomus(cwd, ["handover"], NOTE);
  timeStart(bench, "a required filter absent", cwd);
}

function sparse(bench) {
  const origin = repository("whole");
  write(origin, ".ai/repo/policy.yaml", "handover:\n  required_sections: [Objective, Risks]\n");
  git(origin, "add", ".ai/repo");
  git(origin, "commit", "-qm", "policy");
  git(scratch, "clone", "-q", "--sparse", origin, "sparse");
  const args = ["handover", "--template"];
  bench.time("the committed policy in a sparse clone", { cwd: join(scratch, "sparse"), args, expect: /# Risks/ });
}

export default function checkouts(bench) {
  for (const part of [largeFiles, filters, sparse]) part(bench);
}

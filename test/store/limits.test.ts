// That each gets its answer within a capped heap. How fast is the benchmark's question: bench/suites/limits.mjs.
import { appendFileSync, closeSync, mkdirSync, openSync, truncateSync, writeFileSync, writeSync } from "node:fs";
import { expect } from "vitest";
import { noteOfShape, SHAPE_NAMES } from "../../bench/note-shapes.mjs";
import { HANDOVERS, LEDGER, note, TASK, test } from "../support/sandbox";
import { preloading, shellToolRecord } from "./conditions";

const MIB = 1024 * 1024;
const POLICY = ".ai/repo/policy.yaml";
const heapOf = (megabytes: number) => ({ env: { NODE_OPTIONS: `--max-old-space-size=${megabytes}` } });
const CAPPED = heapOf(512);

const REFUSALS: Record<string, string> = {
  "near misses of a heading": "missing or empty section(s)",
  "one section again and again": "missing or empty section(s)",
  "one endless list marker": "64",
  "open placeholders": "missing or empty section(s)",
  "open comments": "missing or empty section(s)",
  fences: "missing or empty section(s)",
};

test.for<string>(SHAPE_NAMES)("1 MiB of %s gets its answer", (shape, { repo }) => {
  const input = noteOfShape(shape, MIB);
  const ran = repo.run("handover", { input, ...CAPPED });
  expect(ran.stderr.length).toBeLessThan(10_000);
  if (shape in REFUSALS) {
    expect(ran).toMatchObject({ status: 10, stderr: expect.stringContaining(REFUSALS[shape]) });
  } else {
    expect(ran.status, ran.stderr).toBe(0);
    expect(repo.resolve(CAPPED).handover.note === input).toBe(true);
  }
});

test("one byte more, and endless input, are refused with the limit", ({ repo }) => {
  const runs = [
    repo.run("handover", { input: noteOfShape("prose", MIB + 1) }),
    repo.exec(["sh", "-c", "yes | majordomus handover"], CAPPED),
    repo.run("handover", "--file", "/dev/zero", CAPPED),
  ];
  for (const ran of runs) expect(ran).toMatchObject({ status: 10, stderr: expect.stringContaining("1 MiB") });
  expect(repo.exists(".ai")).toBe(false);
});

const aliases = (level: number) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]\n`;
const LAUGHS = `l0: &l0 [a, a]\n${Array.from({ length: 30 }, (_, level) => aliases(level)).join("")}`;

test.for([
  ["huge", "# comment\n".repeat(100_000), "256 KiB"],
  ["alias-laden", `${LAUGHS}handover:\n  required_sections: *l30\n`, "required_sections"],
  ["deep", `a: ${"[".repeat(100_000)}`, "64"],
])("a policy that is %s refuses a write, and only warns a reader", ([, policy, named], { repo }) => {
  repo.write({ [POLICY]: policy });
  const stderr = expect.stringContaining(named);
  expect(repo.run("handover", { input: note(), ...CAPPED })).toMatchObject({ status: 10, stderr });
  expect(repo.run("handover", "--resolve", CAPPED)).toMatchObject({ status: 0, stderr });
});

test("a huge file, a FIFO and a folder among the records are skipped and reported", ({ repo }) => {
  const { path } = repo.handOver();
  repo.write({ [`${HANDOVERS}/huge.md`]: "---\n", [`${HANDOVERS}/header.md`]: `---\n${"a: b\n".repeat(MIB)}---\n` });
  truncateSync(repo.path(`${HANDOVERS}/huge.md`), 5000 * MIB);
  repo.exec(["mkfifo", `${HANDOVERS}/fifo.md`]);
  mkdirSync(repo.path(`${HANDOVERS}/folder.md`));
  const ran = repo.run("handover", "--resolve", "--path", CAPPED);
  expect(ran.stdout).toBe(`${path}\n`);
  expect(ran.stderr.match(/^majordomus: warning: skipped /gm)).toHaveLength(4);
  repo.handOver(note(), CAPPED);
  expect(repo.run("doctor", CAPPED).stdout.match(/is unreadable/g)).toHaveLength(4);
});

test("a FIFO in the place of the task, the ledger or the policy holds nobody up", ({ repo }) => {
  repo.write({ [`${HANDOVERS}/.keep`]: "", ".ai/repo/.keep": "" });
  repo.exec(["mkfifo", TASK, LEDGER]);
  const stderr = expect.stringContaining("not a plain file");
  expect(repo.run("handover", { input: note() })).toMatchObject({ status: 0, stderr });
  expect(repo.run("history")).toMatchObject({ status: 13, stderr });
  repo.exec(["mkfifo", POLICY]);
  expect(repo.run("handover", { input: note() })).toMatchObject({ status: 10, stderr });
});

test("a ledger of 90 MB is read from its tail, and never held in memory", ({ repo }) => {
  repo.handOver();
  const ledger = openSync(repo.path(LEDGER), "a");
  const line = (at: number) =>
    `{"ts":"2020-01-01T00:00:00Z","event":"e","padding":"${"x".repeat(800)}","handover_path":"a/a-record-named-${at}.md"}\n`;
  for (let start = 0; start < 1e5; start += 1e4) {
    writeSync(ledger, Array.from({ length: 1e4 }, (_, at) => line(start + at)).join(""));
  }
  closeSync(ledger);
  const counting = preloading(
    repo,
    `let total = 0;
    const { readSync } = fs;
    fs.readSync = (...args) => { const count = readSync(...args); total += count; return count; };
    process.on("exit", () => fs.writeSync(2, String(total)));`,
  );
  const [tail, written] = [repo.run("history", counting), repo.run("handover", { input: note(), ...counting })];
  expect(tail.stdout.trim().split("\n")).toHaveLength(20);
  expect(tail.stdout).toMatch(/-99999.md\n$/);
  for (const { stderr } of [tail, written]) expect(parseInt(stderr)).toBeLessThan(MIB);

  // Each of these has to pass every line, and the heap is far smaller than the file.
  expect(repo.json("history", "--event", "task.handed_over", heapOf(48)).events).toHaveLength(2);
  shellToolRecord(repo, { repository_id: "/elsewhere/.git" });
  expect(repo.json("handover", "--list", heapOf(48)).handovers).toHaveLength(3);
  expect(repo.json("doctor", "--fix", heapOf(48)).ok).toBe(true);
});

test("history reads past a line of 30 MiB and one nested beyond reason", ({ repo }) => {
  repo.json("start", "a task");
  const deep = `{"ts":"x","event":"deep","value":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
  appendFileSync(repo.path(LEDGER), `${"x".repeat(30 * MIB)}\n${deep}\n${deep.replace("value", "head")}\n`);
  expect(repo.json("history", heapOf(48)).events).toMatchObject([{ event: "task.started" }]);
});

test("untracked files whose names fill over 1 MiB are counted, and 200 of them listed", ({ repo }) => {
  mkdirSync(repo.path("generated"));
  for (let index = 0; index < 4500; index++)
    writeFileSync(repo.path(`generated/${"long-name-".repeat(24)}${index}`), "");
  repo.handOver(note(), CAPPED);
  const { handover } = repo.resolve(CAPPED);
  expect([handover.changed_files.length, handover.changed_files_total]).toEqual([200, 4500]);
});

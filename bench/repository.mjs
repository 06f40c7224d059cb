// The repositories that the benchmark runs in.
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../dist/majordomus.js", import.meta.url));
export const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "majordomus-bench-")));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

// Sealed. Above all it lacks NODE_EXTRA_CA_CERTS, which slows bare Node and so flatters every ratio.
export const env = { PATH: process.env.PATH, HOME: scratch, USER: "bench", GIT_CONFIG_NOSYSTEM: "1" };
fs.writeFileSync(join(scratch, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n");

export const git = (cwd, ...args) =>
  execFileSync("git", args, { cwd, env, encoding: "utf8", maxBuffer: Infinity }).trim();
export const majordomus = (cwd, args, input = "") =>
  execFileSync(process.execPath, [BIN, ...args], {
    cwd,
    env,
    input,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });

export const sourceFile = (index) => `src/part${index % 100}/file${index}.ts`;

const progress = Array.from(
  { length: 62 },
  (_, step) => `- Step ${step}: changed \`${sourceFile(step)}\`, and its tests pass again now.`,
);
/** About 5 KB. */
export const NOTE = `# Objective\nMake the login survive a restart.\n\n# Current State\n${progress.join("\n")}\n\n# Next Action\nRun the whole suite, then open the pull request.\n`;

export function write(root, name, text) {
  fs.mkdirSync(dirname(join(root, name)), { recursive: true });
  fs.writeFileSync(join(root, name), text);
}

/** A repository with `files` tracked files, five of them dirty, and `records` records on main. */
export function makeRepository(name, { files = 1000, records = 100, ledgerLines = records } = {}) {
  const root = join(scratch, name);
  git(scratch, "init", "-q", "-b", "main", name);
  // Files as new as the index are "racy": git would read every one of them at each status.
  const past = Date.now() / 1000 - 60;
  for (let index = 0; index < files; index++) {
    write(root, sourceFile(index), `export const value = ${index};\n`);
    fs.utimesSync(join(root, sourceFile(index)), past, past);
  }
  git(root, "add", "-A");
  git(root, "commit", "-qm", "first");
  for (let index = 0; index < 5; index++) write(root, sourceFile(index), "export const value = -1;\n");
  if (records > 0) addRecords(root, records, ledgerLines);
  return root;
}

/** Writes one record with the real command, and gives it `count - 1` forerunners, a minute apart, in store and vault. */
export function addRecords(root, count, ledgerLines = count) {
  const path = majordomus(root, ["handover"], NOTE).trim();
  const text = fs.readFileSync(join(root, path), "utf8").replace(/^previous: .*\n/m, "");
  const middle = path.slice(path.indexOf("Z--") + 1, -19);
  const vault = join(
    git(root, "rev-parse", "--path-format=absolute", "--git-common-dir"),
    "majordomus/records/written",
  );
  const ledger = join(root, ".ai/local/state/ledger.jsonl");
  const event = JSON.parse(fs.readFileSync(ledger, "utf8").trim().split("\n").at(-1));
  const lines = [];
  let previous;
  for (let age = count - 1; age > 0; age--) {
    const ts = `${new Date(Date.parse(event.ts) - age * 60_000).toISOString().slice(0, 19)}Z`;
    const id = `${ts.replace(/[-:]/g, "")}${middle}${randomBytes(8).toString("hex")}`;
    const record = text
      .replace(/^created_at: .*/m, `created_at: ${ts}`)
      .replace("\n---\n", previous ? `\nprevious: ${previous}\n---\n` : "$&");
    for (const folder of [join(root, dirname(path)), vault])
      fs.writeFileSync(join(folder, `${id}.md`), record, { mode: 0o600 });
    const sha256 = createHash("sha256").update(record).digest("hex");
    lines.push(JSON.stringify({ ...event, ts, handover_path: `${dirname(path)}/${id}.md`, sha256 }));
    previous = id;
  }
  const started = JSON.stringify({
    ts: event.ts,
    event: "task.started",
    head: event.head,
    branch: event.branch,
    by: event.by,
    task_id: "t-1",
  });
  const filler = Array(Math.max(0, ledgerLines - count)).fill(started);
  fs.writeFileSync(ledger, `${[...filler, ...lines, JSON.stringify(event)].join("\n")}\n`);
}

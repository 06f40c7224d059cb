// Keeps V8's bytecode beside the bundles of a usual day: see src/majordomus.ts. That day is played in a scratch
// repository, so that only the functions which it calls are kept. All of them would take twice as long to load.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { FORMATS, writeTranscript } from "./transcripts.mjs";

const NOTE = "# Objective\nfix it\n\n# Current State\n- changed `a.ts`\n\n# Next Action\ngo on\n\n# Decisions\n";

export function writeBytecode(dist) {
  const home = mkdtempSync(join(tmpdir(), "majordomus-build-"));
  const cwd = join(home, "repo");
  const { PATH, SystemRoot } = process.env;
  const env = {
    PATH,
    SystemRoot,
    HOME: home,
    USER: "build",
    GIT_CONFIG_NOSYSTEM: "1",
    MAJORDOMUS_REMIND_AFTER: "0.00001",
  };
  const run = (program, args, input = "") => execFileSync(program, args, { cwd, env, input, stdio: "pipe" });
  const git = (...args) => run("git", ["-c", "user.name=build", "-c", "user.email=build@example.com", ...args]);
  const keeper = fileURLToPath(new URL("keep-bytecode.cjs", import.meta.url));
  const majordomus = (line, input) =>
    run(process.execPath, ["-r", keeper, join(dist, "majordomus.js"), ...line.split(" ")], input);
  const edit = (text) => ["a.ts", "b.ts"].forEach((name) => writeFileSync(join(cwd, name), text));
  const hook = (event, id) => {
    const said = {
      prompt: "fix it",
      last_assistant_message: "done",
      tool_name: "Edit",
      tool_input: { file_path: "a.ts" },
    };
    majordomus(
      `hook ${event} --host claude`,
      JSON.stringify({ session_id: id, cwd, stop_hook_active: false, ...said }),
    );
  };
  try {
    mkdirSync(cwd);
    git("init", "-b", "main");
    edit("0");
    git("add", ".");
    git("commit", "-m", "first");
    edit("1");
    for (const count of [1, 2, 3, 4, 5]) majordomus("handover", `${NOTE}- keep ${count}\n`);
    git("commit", "-m", "second", "a.ts");
    for (const line of ["handover --resolve", "handover --list", "briefing"]) majordomus(line);
    for (const event of ["start", "prompt"]) hook(event, "one");
    edit("2");
    for (const event of ["tool", "stop"]) hook(event, "one");
    hook("start", "two");
    majordomus("init");
    majordomus("handover --resolve --path");
    majordomus("briefing");
    for (const host of Object.keys(FORMATS)) {
      writeTranscript(home, host, realpathSync(cwd), 100_000, (count) => ["a.ts", "b.ts"][count] ?? "c.ts");
      for (const line of ["continue", "continue --budget 1000"]) majordomus(line);
    }
  } catch (error) {
    console.warn(`Some commands will start more slowly: ${error.message}`);
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
}

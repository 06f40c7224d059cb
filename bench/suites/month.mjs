// A month of 30 conversations a day, played through the real hooks. They run in the MCP server, as the plugin's do.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { BIN, env, git, majordomus, makeRepository, NOTE, sourceFile, write } from "../repository.mjs";

const [DAYS, CONVERSATIONS, TURNS] = [30, 30, 3];

export default async function month(bench) {
  const cwd = makeRepository("month", { records: 0 });
  git(cwd, "commit", "-qam", "clean");
  for (let day = 0; day < DAYS; day++) await playDay(cwd, day);
  majordomus(cwd, ["handover", "--new"], NOTE);
  const start = { cwd, args: ["hook", "start", "--host", "claude"], input: JSON.stringify({ cwd }) };
  bench.time("`hook start`, after a month of 30 conversations a day", { ...start, limit: 5, expect: /Cut off: / });
  bench.time("`board`, after that month", { cwd, args: ["board"], limit: 15, expect: /left\/over-29/ });
}

async function playDay(cwd, day) {
  const now = new Date(Date.now() - (DAYS - day - 0.9) * 24 * 3600_000).toISOString();
  const options = { cwd, env: { ...env, MAJORDOMUS_NOW: now }, stdio: ["pipe", "pipe", "inherit"] };
  const server = spawn(process.execPath, [BIN, "mcp"], options);
  const answers = createInterface(server.stdout)[Symbol.asyncIterator]();
  const ask = (method, params) => {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
    return answers.next();
  };
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "b", version: "1" } });
  for (let count = 0; count < CONVERSATIONS; count++) {
    const hook = (event, text) =>
      ask("tools/call", { name: "hook", arguments: { event, text: { session_id: `${day}-${count}`, cwd, ...text } } });
    // Of each day's conversations a third only talk, and one is cut off with its file left uncommitted.
    const isCutOff = count === CONVERSATIONS - 1;
    const file = isCutOff ? `left/over-${day}.ts` : count % 3 === 0 ? undefined : sourceFile(day * 30 + count);
    for (let turn = 1; turn <= TURNS; turn++) {
      await hook("prompt", { prompt: `Make part ${count} faster, and keep its output as it is. Step ${turn}.` });
      if (file) write(cwd, file, `export const value = "${day} ${turn}";\n`);
      if (file) await hook("tool", { tool_name: "Bash" });
      const limit = isCutOff && turn === TURNS ? { hook_event_name: "StopFailure", error: "rate_limit" } : {};
      await hook("stop", { last_assistant_message: "It works. ".repeat(100), ...limit });
    }
    if (file && !isCutOff) git(cwd, "commit", "-qam", `part ${count}`);
  }
  server.stdin.end();
  await answers.next();
}

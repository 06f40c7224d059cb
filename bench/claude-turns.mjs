// Runs beside the mock model. Keeps one Claude Code open for each set of hooks, gives them turns in rotation, and prints
// how long each turn took.
import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";

const { program, sessions, turns } = JSON.parse(process.argv[2]);
const FLAGS = ["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--allowedTools=Write"];

const open = sessions.map(({ cwd, plugin }) => {
  const args = plugin ? [...FLAGS, "--plugin-dir", plugin] : FLAGS;
  const client = spawn(program, args, { cwd, stdio: ["pipe", "pipe", "inherit"] });
  return { client, lines: createInterface(client.stdout)[Symbol.asyncIterator]() };
});

const times = [];
for (const { session, prompt, outdated } of turns) {
  const { client, lines } = open[session];
  if (outdated) rmSync(outdated);
  const started = performance.now();
  client.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content: prompt } })}\n`);
  while (JSON.parse((await lines.next()).value).type !== "result");
  times.push(performance.now() - started);
}
for (const { client } of open) client.stdin.end();
console.log(JSON.stringify(times));

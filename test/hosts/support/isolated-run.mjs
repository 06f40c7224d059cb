// Runs inside the namespaces: serves the mock model, runs one client to its end, and prints what both saw.
import { spawn } from "node:child_process";
import { networkInterfaces } from "node:os";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { serveModel } from "./mock-model.mjs";

const PATIENCE = Number(process.env.HOSTS_PATIENCE ?? 100_000);
const KEY_GAP = 400;

if (Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("a client runs only where loopback is all there is");
const { command, env, script, aside, keys } = await json(process.stdin);
const { requests, answered } = await serveModel(script, aside);

const quoted = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
const [program, ...args] = keys ? ["script", "-qec", `stty rows 50 cols 160; exec ${quoted}`, "/dev/null"] : command;
const client = spawn(program, args, { env, stdio: [keys ? "pipe" : "ignore", "pipe", "pipe"] });
const seen = { stdout: "", stderr: "" };
for (const name of ["stdout", "stderr"]) client[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));

/** Types once the screen shows what each entry waits for. A terminal program may draw spaces as cursor moves. */
async function type() {
  const squeezed = (text) => stripVTControlCharacters(text).replace(/\s/g, "");
  let from = 0;
  for (const { after = "", said = "", press = [], line, wait = 1500, patience = PATIENCE } of keys) {
    const deadline = Date.now() + patience;
    while (!squeezed(seen.stdout.slice(from)).includes(squeezed(after)) || !JSON.stringify(answered).includes(said)) {
      if (Date.now() > deadline) return `waited in vain for "${after || said}"`;
      await sleep(100);
    }
    await sleep(wait);
    // Enter in the same write would be taken for part of a paste.
    for (const key of line === undefined ? press : [...press, line, "\r"]) {
      await sleep(KEY_GAP);
      from = seen.stdout.length;
      client.stdin.write(key);
    }
  }
  return 0;
}

/** OpenCode tries again without end after a 429, until its user closes it. */
async function giveUp() {
  while (requests.length <= script.length) await sleep(100);
  return "closed";
}

const closed = script.at(-1)?.refuse === 429 && !script.at(-1).isPassing ? [giveUp()] : [];
const ended = new Promise((end) => client.on("close", end));
const status = await Promise.race(keys ? [ended, type()] : [ended, sleep(PATIENCE, "timed out"), ...closed]);
const report = { status, requests, stdout: stripVTControlCharacters(seen.stdout), stderr: seen.stderr };
// This is the first process of its PID namespace, so whatever the client left running ends with it.
process.stdout.write(JSON.stringify(report), () => process.exit(0));

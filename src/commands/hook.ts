// Hosts take stderr for output, and an exit status other than 0 for a verdict on the agent. So a hook uses neither.
import { readSync } from "node:fs";
import { HOOK_EVENTS, isHost, type HookEvent, type Host } from "../base/conversation";
import { errorCode, Failure } from "../base/failure";
import { safeJson } from "../base/text";
import { sleepSync } from "../base/time";
import { createWorld, type Environment } from "../base/world";
import { answerHook, reportUnanswered } from "../hooks/answer";
import { parsePayload } from "../hosts/hook-adapter";
import { isTerminal, STDIN, STDOUT, writeAll } from "../system/process";
import type { Invocation } from "./command";

const ignore = (): void => undefined;
let payload: string | undefined;

export async function run({ world, flags, operands: [verb] }: Invocation): Promise<undefined> {
  const host = flags.text("host");
  if (host === undefined) throw new Failure("usage", "--host is missing", { hint: "see `majordomus hook --help`" });
  const input = (payload ??= readPayload());
  const call = { verb: verb as HookEvent, host: host as Host, input };
  for (const answer of await answerHook({ ...world, warn: ignore }, call)) writeAll(STDOUT, `${safeJson(answer)}\n`);
}

/** Leaves word, for the next briefing and for `doctor`, of a hook that could not be run. */
export function logFailure(failure: Failure, args: string[], cwd: string, env: Environment): void {
  const words = args.flatMap((word) => word.split("="));
  const name = {
    host: words.find(isHost) ?? "unknown",
    verb: HOOK_EVENTS.find((event) => words.includes(event)) ?? "unknown",
  };
  // The clock may be what is wrong.
  const world = createWorld(cwd, { ...env, MAJORDOMUS_NOW: undefined }, ignore);
  reportUnanswered(world, name, (payload ??= readPayload()), failure);
}

const CHUNK_BYTES = 64 * 1024;
const TIMEOUT_MS = 2000;
const MAX_BYTES = 32 * 1024 * 1024;

/** A hook's stdin. A host may leave it open, so it ends as soon as it is one JSON object, or after a short wait. */
function readPayload(): string {
  if (isTerminal(STDIN)) return "";
  // Opening the stream makes a read of an empty pipe fail at once, instead of waiting.
  process.stdin.pause();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const chunks: Buffer[] = [];
  const text = (): string => Buffer.concat(chunks).toString();
  const deadline = Date.now() + TIMEOUT_MS;
  for (let total = 0; total < MAX_BYTES;) {
    try {
      const count = readSync(STDIN, buffer);
      if (count === 0) break;
      chunks.push(Buffer.from(buffer.subarray(0, count)));
      total += count;
      if (/\}\s*$/.test(buffer.toString("latin1", Math.max(0, count - 8), count)) && parsePayload(text())) break;
    } catch (error) {
      // Only while there is nothing to read: on a crowded machine the time may pass with the payload waiting.
      if (errorCode(error) !== "EAGAIN" || Date.now() >= deadline) break;
      sleepSync(1);
    }
  }
  return text();
}

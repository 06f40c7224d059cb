import { getLog, logLines } from "../../ops/log";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

export async function run({ world, flags, operands: [path] }: Invocation): Promise<Outcome> {
  const log = await getLog(world, { path, thread: flags.text("thread") });
  const none =
    log.path === null ? "no notes on this branch; --thread ID names another's" : `no note changed or names ${log.path}`;
  return { json: log, text: asLines(logLines(log, world.now())), remarks: log.notes.length === 0 ? [none] : [] };
}

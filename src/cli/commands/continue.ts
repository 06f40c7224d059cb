import { continueThread } from "../../ops/continue";
import { pickOne } from "../input";
import type { Invocation, Outcome } from "../spec";
import { isTerminal, STDERR, STDIN } from "../terminal";

export async function run({ world, operands: [thread] }: Invocation): Promise<Outcome> {
  const pick = isTerminal(STDIN) && isTerminal(STDERR) ? pickOne : undefined;
  const result = await continueThread(world, { thread, pick });
  return { json: result, text: result.briefing };
}

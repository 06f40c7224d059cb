// Hosts take stderr for output, and an exit status other than 0 for a verdict on the agent. So a hook uses neither.
import { HOOK_EVENTS, isHost, type HookEvent, type Host } from "../base/conversation";
import { Failure } from "../base/failure";
import { safeJson } from "../base/text";
import { createWorld, type Environment } from "../base/world";
import { answerHook, reportUnanswered } from "../hooks/answer";
import { STDOUT, writeAll } from "../system/process";
import type { Invocation } from "./command";
import { readPayload } from "./input";

const UNKNOWN = "unknown";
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
    host: words.find(isHost) ?? UNKNOWN,
    verb: HOOK_EVENTS.find((event) => words.includes(event)) ?? UNKNOWN,
  };
  // The clock may be what is wrong.
  const world = createWorld(cwd, { ...env, MAJORDOMUS_NOW: undefined }, ignore);
  reportUnanswered(world, name, (payload ??= readPayload()), failure);
}

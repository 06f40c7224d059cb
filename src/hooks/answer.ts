import { resolve } from "node:path";
import type { HookEvent, Host } from "../base/conversation";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { runnable } from "../briefing/start";
import { parsePayload } from "../hosts/hook-adapter";
import { adapterOfHook, commandName, hostRunningHook, placeOfPayload } from "../hosts/list";
import { logRun, type HookAnswer, type HookCall } from "./run";
import { noteWithinTurn } from "./tool";

// A hook's payload in, its answer out. The more often an event comes, the less code it loads.

export interface HookInput {
  verb: HookEvent;
  /** The host whose file the hook stands in. */
  host: Host;
  /** What came on stdin. */
  input: string;
}

/** What to print for the host, one line of JSON each. */
export async function answerHook(world: World, { verb, input, host: named }: HookInput): Promise<object[]> {
  const parsed = parsePayload(input);
  const payload = parsed ?? {};
  const host = hostRunningHook(named, payload, world.env);
  const adapter = adapterOfHook(host, payload, world.env);
  const event = adapter.read(payload, verb, world.env);
  if (event.kind === "none") return [];
  const { context, reminder, forUser, refusal } = await answer({
    verb,
    host,
    adapter,
    event,
    world: world.isPlaceNamed ? world : { ...world, cwd: resolve(world.cwd, event.cwd ?? "") },
    fault: parsed || input.trim() === "" ? undefined : unreadablePayload(),
    isUnattended: () => adapter.isUnattended?.(payload, world.env) ?? false,
  });
  const forShell = (text: string): string => runnable(text, commandName(world.env));
  if (refusal !== undefined && adapter.blockPrompt) return [adapter.blockPrompt(forShell(refusal))];
  const output = reminder ? adapter.remind?.(forShell(reminder)) : context && adapter.inject(forShell(context), event);
  return (forUser && adapter.tellUser?.(forUser, output || undefined)) || (output ? [output] : []);
}

async function answer(call: HookCall): Promise<HookAnswer> {
  const { kind } = call.event;
  let first: HookAnswer = { isBriefingOwed: true };
  if (kind === "prompt") first = await (await import("./prompt")).beginTurn(call);
  else if (kind === "stop" || kind === "end" || kind === "subagent" || kind === "message")
    first = await (await import("./stop")).endTurn(call);
  else if (kind !== "start") first = await noteWithinTurn(call);
  return first.isBriefingOwed ? { ...first, ...(await (await import("./start")).brief(call)) } : first;
}

/** Logs a hook that could not be run, in the repository that its payload names. */
export function reportUnanswered(
  world: World,
  name: { host: string; verb: string },
  input: string,
  failure: Failure,
): void {
  const cwd = placeOfPayload(parsePayload(input) ?? {}) ?? "";
  logRun({ ...name, world: { ...world, cwd: resolve(world.cwd, cwd) } }, failure);
}

function unreadablePayload(): Failure {
  return new Failure("usage", "the host's payload is not a JSON object", {
    hint: "run `majordomus setup` again, and see that nothing in the hook's command reads its stdin first",
  });
}

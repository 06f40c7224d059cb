import { resolve } from "node:path";
import type { HookEvent, Host } from "../base/conversation";
import { Failure } from "../base/failure";
import type { World } from "../base/world";
import { adapterOfHook, commandName, hostRunningHook, placeOfPayload } from "../hosts/list";
import { parsePayload } from "../hosts/payload";
import type { HookAnswer, HookCall } from "../ops/hooks/call";
import { logRun } from "../ops/hooks/log-run";
import { noteWithinTurn } from "../ops/hooks/tool";
import { boundsTurn } from "../ops/unrecorded/keep";

export interface HookInput {
  verb: HookEvent;
  /** The host whose file the hook stands in. */
  host: Host;
  /** What came on stdin. */
  input: string;
}

/** What to print for the host, one line of JSON each. */
export async function answerHook(world: World, { verb, input, ...named }: HookInput): Promise<object[]> {
  const parsed = parsePayload(input);
  const payload = parsed ?? {};
  const host = hostRunningHook(named.host, payload, world.env);
  const adapter = adapterOfHook(host, payload, world.env);
  const event = adapter.read(payload, verb, world.env);
  if (event.kind === "none") return [];
  const { context, reminder, forUser } = await answer({
    ...{ verb, host, adapter, event },
    world: world.isPlaceNamed ? world : { ...world, cwd: resolve(world.cwd, event.cwd ?? "") },
    moment: { at: world.now(), clock: Date.now() },
    fault: parsed || input.trim() === "" ? undefined : unreadablePayload(),
    isUnattended: () => adapter.isUnattended?.(payload, world.env) ?? false,
  });
  const runnable = (text: string): string => text.replaceAll("`majordomus ", () => `\`${commandName(world.env)} `);
  const output = reminder
    ? adapter.remind?.(runnable(reminder))
    : context
      ? adapter.inject(runnable(context), event)
      : undefined;
  return (forUser && adapter.tellUser?.(forUser, output)) || (output ? [output] : []);
}

/** The more often a hook comes, the less code it loads. */
async function answer(call: HookCall): Promise<HookAnswer> {
  const noted = !boundsTurn(call.event)
    ? noteWithinTurn(call)
    : call.event.kind === "start"
      ? { isBriefingOwed: true }
      : await (await import("../ops/hooks/turn")).noteTurn(call);
  return noted.isBriefingOwed
    ? { ...noted, ...(await (await import("../ops/hooks/start-place")).briefInPlace(call)) }
    : noted;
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

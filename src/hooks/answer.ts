import { resolve } from "node:path";
import { Failure } from "../base/failure";
import type { HookEvent, Host } from "../base/hosts";
import type { World } from "../base/world";
import { beginTurn } from "../ops/agents/begin-turn";
import { endTurn } from "../ops/agents/end-turn";
import { logFailedHook, visit, type HookName } from "../ops/agents/visit";
import { parsePayload } from "../hosts/payload";
import { ADAPTERS, hostRunningHook, placeOfPayload } from "../hosts/list";

/** The larger part of the code, which the hooks of every turn do without. */
export type Briefer = typeof import("../ops/agents/brief-agent");

export interface HookCall {
  event: HookEvent;
  /** The host whose file the hook stands in. */
  host: Host;
  /** What came on stdin. */
  input: string;
  /** `world.cwd` was asked for, and outranks the payload's. */
  isPlaceFixed: boolean;
}

/** What to print for the host, if anything. Never throws. */
export async function answerHook(
  world: World,
  call: HookCall,
  loadBriefer: () => Briefer | Promise<Briefer>,
): Promise<object | undefined> {
  const { event, input } = call;
  const parsed = parsePayload(input);
  const payload = parsed ?? {};
  const host = hostRunningHook(call.host, payload, world.env);
  const adapter = ADAPTERS[host];
  const read = adapter.read(payload, event, world.env);
  if (read.isSubagent || !["start", "prompt", "stop"].includes(read.kind)) return undefined;
  const { conversation: sessionId = "", cwd = "" } = read;
  const fault = parsed || input.trim() === "" ? undefined : unreadablePayload();
  const there = call.isPlaceFixed ? world : { ...world, cwd: resolve(world.cwd, cwd) };

  return visit(there, { host, sessionId, event, fault }, async (visited) => {
    if (read.kind === "stop") {
      const { message, isForced } = read;
      const reminder = await endTurn(visited, {
        message,
        isForced,
        canRemind: adapter.remind !== undefined && parsed !== undefined && read.why === "done",
        isUnattended: () => adapter.isUnattended?.(payload, world.env) ?? false,
      });
      return reminder === undefined ? undefined : adapter.remind?.(reminder);
    }
    if (event === "prompt" && !beginTurn(visited).isBriefingOwed) return undefined;
    const { briefLate, startAgent } = await loadBriefer();
    const briefing = await (event === "prompt"
      ? briefLate(visited, adapter)
      : startAgent(visited, {
          ...adapter,
          source: read.kind === "start" ? read.source : "",
          isUnheard: read.isUnheard ?? false,
        }));
    return briefing === undefined ? undefined : adapter.inject(briefing, read);
  });
}

/** Logs a hook that could not be run, in the repository that its payload names. */
export function reportUnanswered(world: World, name: HookName, input: string, failure: Failure): void {
  const cwd = placeOfPayload(parsePayload(input) ?? {}) ?? "";
  logFailedHook({ ...world, cwd: resolve(world.cwd, cwd) }, name, failure);
}

function unreadablePayload(): Failure {
  return new Failure("usage", "the host's payload is not a JSON object", {
    hint: "run `majordomus setup` again, and see that nothing in the hook's command reads its stdin first",
  });
}

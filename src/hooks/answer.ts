import { resolve } from "node:path";
import { Failure } from "../base/failure";
import type { HookEvent, Host } from "../base/hosts";
import { parseJsonObject, type JsonObject } from "../base/json";
import type { Environment, World } from "../base/world";
import { beginTurn } from "../ops/agents/begin-turn";
import { endTurn } from "../ops/agents/end-turn";
import { logFailedHook, visit, type HookName } from "../ops/agents/visit";
import type { HookAdapter } from "../hosts/hook-adapter";
import { claude } from "../hosts/claude/hooks";
import { codex } from "../hosts/codex/hooks";
import { copilot } from "../hosts/copilot/hooks";
import { cursor } from "../hosts/cursor/hooks";
import { gemini } from "../hosts/gemini/hooks";
import { opencode } from "../hosts/opencode/hooks";

const ADAPTERS: Record<Host, HookAdapter> = { claude, codex, gemini, copilot, opencode, cursor };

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
  const parsed = parseJsonObject(input);
  const payload = parsed ?? {};
  const host = actualHost(call.host, payload, world.env);
  const adapter = ADAPTERS[host];
  const { sessionId = "", cwd = "", source = "", message, isForced, isAborted } = adapter.read(payload);
  const fault = parsed || input.trim() === "" ? undefined : unreadablePayload();
  const there = call.isPlaceFixed ? world : { ...world, cwd: resolve(world.cwd, cwd) };

  return visit(there, { host, sessionId, event, fault }, async (visited) => {
    if (event === "stop") {
      const reminder = await endTurn(visited, {
        message,
        isForced,
        canRemind: adapter.remind !== undefined && parsed !== undefined && !isAborted,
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
          source,
          isUnheard: adapter.unheardSources?.includes(source) ?? false,
        }));
    return briefing === undefined ? undefined : adapter.inject(briefing, event);
  });
}

/** Logs a hook that could not be run, in the repository that its payload names. */
export function reportUnanswered(world: World, name: HookName, input: string, failure: Failure): void {
  // Cursor's adapter reads every host's way of naming the place.
  const { cwd = "" } = cursor.read(parseJsonObject(input) ?? {});
  logFailedHook({ ...world, cwd: resolve(world.cwd, cwd) }, name, failure);
}

/** Copilot and Cursor also run Claude Code's file. Their variables reach a Claude Code that was started inside them. */
function actualHost(named: Host, payload: JsonObject, env: Environment): Host {
  const isClaudeItself = env.CLAUDE_CODE_SESSION_ID !== undefined && env.CLAUDE_CODE_SESSION_ID === payload.session_id;
  if (named !== "claude" || isClaudeItself) return named;
  if (env.COPILOT_CLI) return "copilot";
  return env.CURSOR_VERSION ? "cursor" : named;
}

function unreadablePayload(): Failure {
  return new Failure("usage", "the host's payload is not a JSON object", {
    hint: "run `majordomus setup` again, and see that nothing in the hook's command reads its stdin first",
  });
}

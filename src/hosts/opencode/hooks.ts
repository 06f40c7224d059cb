import { join } from "node:path";
import type { HookEvent, TurnEnding } from "../../base/conversation";
import { numberOf, objectAt, objectsOf, textOf, type JsonObject } from "../../base/text";
import { MINUTE } from "../../base/time";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import type { HostEvent } from "../event";
import { readEvent, systemMessage, type HookAdapter } from "../hook-adapter";
import { fraction, textOfContent, USAGE_LIMIT, usersWords } from "../payload";
import { numberInSettings } from "../tail";

const MAX_ANSWER_TOKENS = 32_000;
const RESERVED_TOKENS = 20_000;
/** When OpenCode is told to wait this long, it has met a usage limit whatever the message says. */
const LONG_WAIT = 5 * MINUTE;

/** OpenCode has no hooks. The plugin that `setup` installs calls ours, and cannot hold the agent back from stopping. */
export const opencode: HookAdapter = {
  programs: ["opencode"],
  markers: ["OPENCODE"],
  conversationVariable: "OPENCODE_SESSION_ID",
  chatArguments: (prompt, own) => ["--prompt", prompt, ...own],
  read,
  inject: (text) => ({ additionalContext: text }),
  tellUser: systemMessage,
};

export function opencodeFolder(env: Environment): string {
  return join(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "opencode");
}

function read(payload: JsonObject, verb: HookEvent, env: Environment): HostEvent {
  const { parts, tool, args, output, agent, error } = payload;
  const renamed = { prompt: parts, tool_name: tool, tool_input: args, tool_response: output, permission_mode: agent };
  const event = readEvent({ ...payload, ...renamed }, verb, typedWords);
  // The plugin keeps what the start said in the system prompt.
  if (event.kind === "prompt") return { ...event, isUnheard: true };
  if (event.kind === "stop") {
    // The plugin also calls when OpenCode tries again, which after a usage limit it does for hours.
    const why = endingOf(error);
    return objectAt(error).type === "retry" && why !== "limit" ? { ...event, kind: "none" } : { ...event, why };
  }
  const { total, input, cache } = objectAt(payload.tokens);
  const tokens = total ?? (numberOf(input) ?? 0) + (numberOf(objectAt(cache).read) ?? 0);
  return { ...event, usage: { context: fraction(tokens, compactsAt(objectAt(payload.limit), event.cwd ?? "", env)) } };
}

export function typedWords(parts: unknown): string | undefined {
  const text = textOfContent(objectsOf(parts).filter(({ synthetic, ignored }) => !synthetic && !ignored));
  // `opencode run` puts quotes around an argument that has a space.
  const quoted = /^"((?:[^"\\]|\\[^])* (?:[^"\\]|\\[^])*)"$/.exec(text && text.length < 10_000 ? text : "")?.[1];
  return usersWords(quoted?.replaceAll('\\"', '"') ?? text);
}

export function endingOf(error: unknown): TurnEnding {
  if (!error) return "done";
  if (objectAt(error).name === "MessageAbortedError") return "interrupted";
  const { statusCode, message, next } = { ...objectAt(error), ...objectAt(error, "data") };
  const isLongWait = (numberOf(next) ?? 0) > Date.now() + LONG_WAIT;
  return statusCode === 429 || isLongWait || USAGE_LIMIT.test(textOf(message) ?? "") ? "limit" : "failed";
}

/** OpenCode compacts when the answer might no longer fit, or near a limit on input where the model has one. */
function compactsAt({ context, input, output }: JsonObject, cwd: string, env: Environment): number {
  const answer = Math.min(numberOf(output) || MAX_ANSWER_TOKENS, MAX_ANSWER_TOKENS);
  if (typeof input !== "number" || input === 0) return (numberOf(context) ?? 0) - answer;
  const folders = [join(cwd, ".opencode"), cwd, opencodeFolder(env)];
  const settings = folders.flatMap((folder) => [join(folder, "opencode.jsonc"), join(folder, "opencode.json")]);
  return input - (numberInSettings("reserved", settings) ?? Math.min(RESERVED_TOKENS, answer));
}

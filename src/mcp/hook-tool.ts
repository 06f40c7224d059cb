// In our plugin Claude Code sends a turn's hooks to the server that is running, which saves starting Node for each.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { HOOK_EVENTS } from "../base/conversation";
import { asFailure } from "../base/failure";
import { objectAt, safeJson, textOf, type JsonObject } from "../base/text";
import type { World } from "../base/world";
import { answerHook, reportUnanswered } from "../hooks/answer";

/**
 * Claude Code passes the payload's fields one by one, each as a string: those in `json` need parsing, and an empty one
 * is missing. scripts/plugin.mjs names them. As with `majordomus hook`, the host hears nothing of a failure.
 */
export async function callHook(server: World, { event, text, json }: JsonObject): Promise<CallToolResult> {
  const verb = HOOK_EVENTS.find((each) => each === event);
  const payload = Object.fromEntries(fieldsOf(text));
  const world: World = {
    ...server,
    // The server's own is that of the conversation before `/clear`.
    env: { ...server.env, CLAUDE_CODE_SESSION_ID: textOf(payload.session_id) },
    startedAt: Date.now(),
    warn: () => undefined,
  };
  let answers: object[] = [];
  try {
    const parsed = fieldsOf(json).map(([name, value]): [string, unknown] => [name, JSON.parse(value)]);
    const input = JSON.stringify({ ...payload, ...Object.fromEntries(parsed) });
    if (verb) answers = await answerHook(world, { verb, host: "claude", input });
  } catch (error) {
    reportUnanswered(world, { host: "claude", verb: verb ?? "unknown" }, JSON.stringify(payload), asFailure(error));
  }
  return { content: [{ type: "text", text: answers.map((answer) => safeJson(answer)).join("\n") }] };
}

function fieldsOf(group: unknown): [string, string][] {
  return Object.entries(objectAt(group)).filter((field): field is [string, string] => textOf(field[1]) !== undefined);
}

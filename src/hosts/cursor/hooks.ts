// Written from Cursor's documentation. It has not been run against Cursor itself.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { HookEvent } from "../../base/conversation";
import { textOf, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import type { HostEvent } from "../event";
import { readEvent, type HookAdapter } from "../hook-adapter";

export const cursor: HookAdapter = {
  programs: ["cursor-agent", "agent"],
  markers: ["CURSOR_AGENT"],
  conversationVariable: "CURSOR_CONVERSATION_ID",
  hasUnlinkedSubagents: true,
  chatArguments: (prompt, own) => [...own, prompt],
  read,
  isUnattended: (payload) => payload.is_background_agent === true,
  inject: (text) => ({ additional_context: text }),
  remind: (text) => ({ followup_message: text }),
  mayRepeat: true,
};

function read(payload: JsonObject, verb: HookEvent, env: Environment): HostEvent {
  const { hook_event_name: name, status, loop_count: loops } = payload;
  const renamed = {
    ...payload,
    ...(name === "afterFileEdit" && { tool_name: "Write", tool_input: payload }),
    session_id: textOf(payload.conversation_id) ?? payload.session_id,
    permission_mode: payload.composer_mode,
    tool_response: payload.tool_output,
    transcript_path: undefined,
    stop_hook_active: typeof loops === "number" ? loops > 0 : payload.stop_hook_active,
  };
  const event = readEvent(renamed, verb);
  event.cwd = rootOf(payload, event.kind === "tool" ? event.edited : []);
  event.isUnheard = !/^(start|tool|sessionStart|postToolUse)$/i.test(textOf(name) ?? verb);
  // Cursor's wrapper around a line of Claude Code's may give the payload to another command of that line.
  if (event.conversation === undefined && env.CURSOR_VERSION) return { ...event, kind: "none" };
  const text = name === "afterAgentResponse" && textOf(payload.text);
  if (text) return { ...event, kind: "message", text };
  if (event.kind === "compact") return { ...event, losesBriefing: true };
  if (event.kind === "stop" && status === "aborted") return { ...event, why: "interrupted" };
  return event.kind === "stop" && status === "error" ? { ...event, why: "failed" } : event;
}

/**
 * Of a workspace's roots: the one in which the call worked, else the one whose hook file this is, since Cursor starts
 * a project's hooks there, else the first that is a repository.
 */
function rootOf(payload: JsonObject, edited: string[]): string | undefined {
  const listed: unknown[] = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
  // On Windows Cursor sends the path of a URL: /c:/project.
  const roots = listed.flatMap((root) => textOf(root)?.replace(/^\/(?=[a-z]:\/)/i, "") ?? []);
  if (roots.length < 2) return roots[0] ?? textOf(payload.cwd);
  const spelt = (path: string): string => `${path.replaceAll("\\", "/").toLowerCase()}/`;
  const innerFirst = roots.toSorted((one, other) => other.length - one.length);
  const holding = [...edited, textOf(payload.cwd) ?? "", process.cwd()].flatMap((path) =>
    innerFirst.filter((root) => spelt(path).startsWith(spelt(root))),
  );
  return holding[0] ?? roots.find((root) => existsSync(join(root, ".git"))) ?? roots[0];
}

// Written from Cursor's documentation. It has not been run against Cursor itself.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { objectAt, type JsonObject } from "../../base/text";
import type { HostHappening } from "../event";
import type { HookAdapter } from "../hook-adapter";
import { commonHappening, editOf, NONE, otherCall, shellCall, startOf, stopOf, textOf, usersWords } from "../payload";

const EVENTS: Record<string, string> = {
  start: "sessionStart",
  prompt: "beforeSubmitPrompt",
  tool: "postToolUse",
  stop: "stop",
  compact: "preCompact",
};

export const cursor: HookAdapter = {
  programs: ["cursor-agent", "agent"],
  markers: ["CURSOR_AGENT"],
  conversationVariable: "CURSOR_CONVERSATION_ID",
  isBorrowingHook: (payload, env) => Boolean(payload.cursor_version ?? env.CURSOR_VERSION),
  hasUnlinkedSubagents: true,
  chatArguments: (prompt, own) => [...own, prompt],
  read: (payload, verb, env) => {
    const name = textOf(payload.hook_event_name) ?? EVENTS[verb] ?? "";
    const conversation = textOf(payload.conversation_id) ?? textOf(payload.session_id);
    // Its wrapper around a line of Claude Code's may give the payload to another command of that line.
    const happened = conversation === undefined && env.CURSOR_VERSION ? NONE : happening(name, payload);
    return {
      ...happened,
      conversation,
      cwd: rootOf(payload, happened.kind === "tool" ? happened.edited : []),
      isUnheard: !/^(sessionStart|postToolUse)$/i.test(name),
      isPlanMode: payload.composer_mode === "plan",
    };
  },
  isUnattended: (payload) => payload.is_background_agent === true,
  inject: (text) => ({ additional_context: text }),
  remind: (text) => ({ followup_message: text }),
  mayRepeat: true,
};

/**
 * Of a workspace's roots: the one in which the call worked, else the one whose hook file this is, since Cursor starts
 * a project's hooks there, else the first that is a repository.
 */
function rootOf(payload: JsonObject, edited: string[]): string | undefined {
  const listed: unknown[] = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
  // On Windows it sends the path of a URL: /c:/project.
  const roots = listed.flatMap((root) => textOf(root)?.replace(/^\/(?=[a-z]:\/)/i, "") ?? []);
  if (roots.length < 2) return roots[0] ?? textOf(payload.cwd);
  const spelt = (path: string): string => `${path.replaceAll("\\", "/").toLowerCase()}/`;
  const innerFirst = roots.toSorted((one, other) => other.length - one.length);
  const holding = [...edited, textOf(payload.cwd) ?? "", process.cwd()].flatMap((path) =>
    innerFirst.filter((root) => spelt(path).startsWith(spelt(root))),
  );
  return holding[0] ?? roots.find((root) => existsSync(join(root, ".git"))) ?? roots[0];
}

function happening(name: string, payload: JsonObject): HostHappening {
  switch (name) {
    case "sessionStart":
      return startOf(payload.source);
    case "beforeSubmitPrompt":
      return { kind: "prompt", text: usersWords(payload.prompt) };
    case "afterFileEdit":
      return editOf(payload.file_path);
    case "postToolUse":
    case "postToolUseFailure":
    case "PostToolUseFailure":
    case "PostToolUse": {
      const tool = textOf(payload.tool_name) ?? "";
      if (tool === "Write") return editOf(objectAt(payload.tool_input).file_path);
      // It names an MCP tool without its server.
      return tool === "Shell"
        ? shellCall(payload.tool_output)
        : otherCall(tool.replace(/^MCP:/, "majordomus"), payload.tool_output);
    }
    case "afterAgentResponse": {
      const text = textOf(payload.text);
      return text === undefined ? NONE : { kind: "message", text };
    }
    case "preCompact":
      return { kind: "compact", losesBriefing: true };
    case "stop":
    case "Stop": {
      const { status, loop_count: loops } = payload;
      const stop = stopOf(payload);
      const why = status === "aborted" ? "interrupted" : status === "error" ? "failed" : "done";
      return { ...stop, why, isForced: typeof loops === "number" ? loops > 0 : stop.isForced };
    }
    case "sessionEnd":
      return { kind: "end" };
    default:
      return commonHappening(name, payload);
  }
}

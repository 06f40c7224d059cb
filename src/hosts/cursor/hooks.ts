// Written from Cursor's documentation. It has not been run against Cursor itself.
import { objectAt, type JsonObject } from "../../base/json";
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
  isBorrowingHook: (env) => Boolean(env.CURSOR_VERSION),
  chatArguments: (prompt, own) => [...own, prompt],
  read: (payload, verb) => {
    const name = textOf(payload.hook_event_name) ?? EVENTS[verb] ?? "";
    const roots: unknown[] = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
    return {
      ...happening(name, payload),
      conversation: textOf(payload.conversation_id) ?? textOf(payload.session_id),
      // On Windows it sends the path of a URL: /c:/project.
      cwd: textOf(roots[0])?.replace(/^\/(?=[a-z]:\/)/i, "") ?? textOf(payload.cwd),
      isUnheard: !/^(sessionStart|postToolUse)$/i.test(name),
      isPlanMode: payload.composer_mode === "plan",
    };
  },
  isUnattended: (payload) => payload.is_background_agent === true,
  inject: (text) => ({ additional_context: text }),
  remind: (text) => ({ followup_message: text }),
  mayRepeat: true,
};

function happening(name: string, payload: JsonObject): HostHappening {
  switch (name) {
    case "sessionStart":
      return startOf(payload.source);
    case "beforeSubmitPrompt":
      return { kind: "prompt", text: usersWords(payload.prompt) };
    case "afterFileEdit":
      return editOf(payload.file_path);
    case "postToolUse":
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

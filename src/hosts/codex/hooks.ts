import { objectAt, type JsonObject } from "../../base/json";
import type { HostHappening } from "../event";
import { additionalContext, blockStop, systemMessage, type HookAdapter } from "../hook-adapter";
import {
  COMMON_EVENTS,
  commonEvent,
  commonHappening,
  editOf,
  NONE,
  otherCall,
  patchOf,
  shellCall,
  textOf,
  todosOf,
} from "../payload";
import { readEnd } from "../transcript";
import { isPlanning, readTranscriptTail, typedWords } from "./transcript";

const HEAD_BYTES = 4096;

// Codex drops the whole of an output that has one key too many.
export const codex: HookAdapter = {
  programs: ["codex"],
  markers: ["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
  // A sub-agent has a thread of its own, in its parent's session.
  conversationVariable: "CODEX_SESSION_ID",
  readMcpRequest: (meta) => ({ conversation: textOf(meta.sessionId) }),
  chatArguments: (prompt, own) => [...own, prompt],
  read: (payload, verb) => {
    const event = commonEvent(happening(payload.hook_event_name ?? COMMON_EVENTS[verb], payload), payload);
    const isInPlan = event.kind === "stop" && event.transcript !== undefined && isPlanning(event.transcript);
    return { ...event, isPlanMode: isInPlan || payload.permission_mode === "plan" };
  },
  readTranscriptTail,
  loadTranscriptReader: () => import("./history"),
  // Only the first line of the transcript tells `codex exec` from a terminal.
  isUnattended: ({ transcript_path: path }) =>
    /^[^\n]*"source":"exec"/.test(readEnd(textOf(path) ?? "", "head", HEAD_BYTES).toString()),
  inject: (text, { kind }) => additionalContext(COMMON_EVENTS[kind], text),
  remind: blockStop,
  tellUser: systemMessage,
  mayRepeat: true,
};

function happening(name: unknown, payload: JsonObject): HostHappening {
  if (name === "Interrupt") return payload.agent_id ? NONE : { kind: "stop", why: "interrupted" };
  if (name === "UserPromptSubmit" && !payload.agent_id) return { kind: "prompt", text: typedWords(payload.prompt) };
  if (name !== "PostToolUse") return commonHappening(name, payload);
  const input = objectAt(payload.tool_input);
  switch (payload.tool_name) {
    case "apply_patch":
      return patchOf(input.command);
    case "Bash":
      return shellCall(payload.tool_response);
    case "update_plan":
      return { ...editOf(), todos: todosOf(input.plan, "step") };
    default:
      return otherCall(textOf(payload.tool_name) ?? "", payload.tool_response);
  }
}

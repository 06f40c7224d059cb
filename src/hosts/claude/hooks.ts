import { objectAt, type JsonObject } from "../../base/json";
import type { HostHappening } from "../event";
import { additionalContext, systemMessage, type HookAdapter } from "../hook-adapter";
import { COMMON_EVENTS, commonEvent, commonHappening, NONE, numberOf, objectsOf, stopOf, textOf } from "../payload";
import { readTool } from "./tools";
import { endingOfError, readTranscriptTail } from "./transcript";

export const claude: HookAdapter = {
  programs: ["claude"],
  markers: ["CLAUDECODE"],
  conversationVariable: "CLAUDE_CODE_SESSION_ID",
  // The server keeps the id that it was started with, which is wrong after `/clear` and `--continue`.
  readMcpRequest: (meta) => ({ callId: textOf(meta["claudecode/toolUseId"]) }),
  isRunningOwnHook: (payload, { CLAUDE_CODE_SESSION_ID: id }) => id !== undefined && id === payload.session_id,
  // First, because some of its flags take every word that follows them.
  chatArguments: (prompt, own) => [prompt, ...own],
  read: (payload, verb) => ({
    ...commonEvent(happening(payload.hook_event_name ?? COMMON_EVENTS[verb], payload), payload),
    isPlanMode: payload.permission_mode === "plan",
    contextWindow: numberOf(objectAt(payload.context_window).context_window_size),
  }),
  readTranscriptTail,
  loadTranscriptReader: () => import("./history"),
  isUnattended: (_, { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry }) =>
    attended ? attended === "0" : entry?.startsWith("sdk-") === true,
  inject: (text, { kind }) => additionalContext(COMMON_EVENTS[kind], text),
  // A blocked stop would be shown to the user as a hook error.
  remind: (text) => additionalContext("Stop", text),
  tellUser: systemMessage,
  // It runs a command that stands in two files only once.
  mayRepeat: false,
};

function happening(name: unknown, payload: JsonObject): HostHappening {
  switch (name) {
    case "PreToolUse": {
      const id = textOf(payload.tool_use_id);
      return id === undefined ? NONE : { kind: "call", id };
    }
    case "PostToolUse":
      return readTool(textOf(payload.tool_name) ?? "", objectAt(payload.tool_input), payload.tool_response);
    case "Stop": {
      // A shell in the background, such as a server, may run for days.
      const isAgent = ({ type }: JsonObject): boolean => /agent|workflow|teammate/.test(textOf(type) ?? "");
      return { ...stopOf(payload), hasBackgroundWork: objectsOf(payload.background_tasks).some(isAgent) };
    }
    case "StopFailure":
      // Its last message is the text of the error.
      return payload.agent_id ? NONE : { kind: "stop", why: endingOfError(payload.error) };
    case "PostCompact": {
      // The model's analysis comes before it.
      const text = textOf(payload.compact_summary);
      return { kind: "compact", summary: /<summary>([^]*)<\/summary>/.exec(text ?? "")?.[1] ?? text };
    }
    default:
      return commonHappening(name, payload);
  }
}

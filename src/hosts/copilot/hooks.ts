import { join } from "node:path";
import type { HookEvent } from "../../base/conversation";
import { objectAt, parseJsonObject, type JsonObject } from "../../base/json";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import type { HostHappening } from "../event";
import { blockStop, type HookAdapter } from "../hook-adapter";
import {
  COMMON_EVENTS,
  commonHappening,
  editOf,
  LIMIT_WORDS,
  NONE,
  otherCall,
  patchOf,
  shellCall,
  stopOf,
  textOf,
  usersWords,
} from "../payload";
import { awaitLastMessage, readTranscriptTail } from "./transcript";

// To the hooks in Claude Code's file it speaks as Claude Code does, so most fields have two spellings.
export const copilot: HookAdapter = {
  programs: ["copilot"],
  markers: ["COPILOT_CLI"],
  conversationVariable: "COPILOT_AGENT_SESSION_ID",
  readMcpRequest: (_, env) => ({ conversation: textOf(env.COPILOT_AGENT_SESSION_ID) }),
  isBorrowingHook: (env) => Boolean(env.COPILOT_CLI),
  chatArguments: (prompt, own) => ["-i", prompt, ...own],
  read: (payload, verb, env) => {
    const parent = textOf(payload.parentAgentId ?? payload.parent_agent_id);
    const conversation = parent ?? textOf(payload.sessionId ?? payload.session_id);
    const transcript = textOf(payload.transcriptPath ?? payload.transcript_path) ?? transcriptOf(conversation, env);
    const name = payload.hook_event_name ?? eventName(payload, verb);
    const isSubagent = parent === undefined ? undefined : true;
    return {
      ...(isSubagent && name !== "PostToolUse" ? NONE : happening(name, payload, transcript)),
      conversation,
      cwd: textOf(payload.cwd),
      transcript,
      isSubagent,
      isUnheard: isSubagent,
      isPlanMode: textOf(payload.prompt)?.startsWith(PLAN_MARK),
    };
  },
  readTranscriptTail,
  inject: (text) => ({ additionalContext: text }),
  remind: blockStop,
  tellUser: (message, answer) => [{ type: "progress", message }, ...(answer ? [answer] : [])],
  losesBriefingOnResume: true,
  mayRepeat: true,
};

const PLAN_MARK = "[[PLAN]]";

/** Its own payloads do not name their event. */
function eventName(payload: JsonObject, verb: HookEvent): string | undefined {
  if (payload.errorContext !== undefined || payload.error !== undefined) return "ErrorOccurred";
  if (payload.reason !== undefined) return "SessionEnd";
  return verb === "compact" ? "PreCompact" : COMMON_EVENTS[verb];
}

/** Only some of its payloads name it. */
function transcriptOf(id: string | undefined, env: Environment): string | undefined {
  const folder = env.COPILOT_HOME || join(homeOf(env), ".copilot");
  return id && /^[\w-]+$/.test(id) ? join(folder, "session-state", id, "events.jsonl") : undefined;
}

function happening(name: unknown, payload: JsonObject, transcript = ""): HostHappening {
  switch (name) {
    case "UserPromptSubmit":
      return { kind: "prompt", text: usersWords(textOf(payload.prompt)?.replace(/^\[\[PLAN\]\]/, "")) };
    case "PostToolUse":
      return readTool(payload);
    case "Stop": {
      const stop = stopOf(payload);
      return { ...stop, message: stop.message ?? awaitLastMessage(transcript, payload.timestamp) };
    }
    case "ErrorOccurred": {
      // It calls even a used-up allowance recoverable.
      const isLimit =
        payload.errorContext === "model_call" && LIMIT_WORDS.test(textOf(objectAt(payload.error).message) ?? "");
      return isLimit || payload.recoverable === false ? { kind: "stop", why: isLimit ? "limit" : "failed" } : NONE;
    }
    case "PreCompact":
      return { kind: "compact", losesBriefing: true };
    default:
      return commonHappening(name, payload);
  }
}

function readTool(payload: JsonObject): HostHappening {
  const name = textOf(payload.toolName ?? payload.tool_name) ?? "";
  const given = payload.toolArgs ?? payload.tool_input;
  const input = parseJsonObject(textOf(given) ?? "") ?? objectAt(given);
  const result = objectAt(payload.toolResult ?? payload.tool_result);
  const output = result.textResultForLlm ?? result.text_result_for_llm;
  if (/^(bash|powershell)$/i.test(name)) return shellCall(output);
  if (!/^(create|edit|write|apply_patch)$/i.test(name)) return otherCall(name, output);
  const path = input.path ?? input.file_path;
  return path ? editOf(path) : patchOf(input.input ?? input.patch ?? given);
}

// How a host's hooks are read and answered. Claude Code defined the form, and each adapter says where its host differs.
import type { HookEvent } from "../base/conversation";
import { parseJsonObject, textOf, type JsonObject } from "../base/text";
import type { Environment } from "../base/world";
import type { HostEvent, TranscriptTail } from "./event";
import { readTool, usersWords } from "./payload";

export interface HookAdapter {
  /** The names that its command line may have on PATH. */
  programs: readonly string[];
  /** What it sets for the commands that its agent runs. */
  markers: readonly string[];
  /** The variable that gives those commands their conversation's id. */
  conversationVariable?: string;
  /** A sub-agent's tool events have an id of their own, so they belong to the conversation that is in a turn. */
  hasUnlinkedSubagents?: boolean;
  /** What a hook injected is not part of the conversation that it stores. */
  losesBriefingOnResume?: boolean;
  /** It may run the same hook from each file that has it. */
  mayRepeat?: boolean;
  /** The arguments that open a chat with this first prompt. `own` are the user's. */
  chatArguments: (prompt: string, own: readonly string[]) => string[];

  /** `verb` counts only where the payload does not name its event. */
  read: (payload: JsonObject, verb: HookEvent, env: Environment) => HostEvent;
  /** Empty for a file that is missing or in an unknown format. */
  readTranscriptTail?: (path: string, contextWindow?: number) => TranscriptTail;
  isUnattended?: (payload: JsonObject, env: Environment) => boolean;

  /** The text to hand to the host, and the bytes that it comes to in the request to the model. */
  encode?: (briefing: string) => { text: string; bytes: number };
  /** The output that puts text before the model, at a start, a prompt or a tool call. */
  inject: (text: string, event: HostEvent) => object;
  /** The output that gives the agent one more turn. */
  remind?: (text: string) => object;
  /** The output that keeps a prompt from the model, and shows the user why. */
  blockPrompt?: (reason: string) => object;
  /** The lines of JSON that show the user a line that the model does not get, and then give `answer`. */
  tellUser?: (line: string, answer?: object) => object[];
}

/** All hosts' names for each kind of event. Claude Code's comes first. */
const EVENT_NAMES: Record<string, string[]> = {
  start: ["SessionStart", "sessionStart"],
  prompt: ["UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt", "userPromptSubmitted"],
  call: ["PreToolUse"],
  tool: ["PostToolUse", "AfterTool", "postToolUse", "PostToolUseFailure", "postToolUseFailure", "afterFileEdit"],
  stop: ["Stop", "AfterAgent", "stop", "agentStop", "StopFailure", "Interrupt", "ErrorOccurred", "errorOccurred"],
  message: ["afterAgentResponse"],
  compact: ["PostCompact", "PreCompress", "preCompact", "PreCompact"],
  subagent: ["SubagentStop"],
  end: ["SessionEnd", "sessionEnd"],
};
const START_SOURCES = ["resume", "clear", "compact"] as const;

/** PowerShell puts a byte order mark before what it pipes, at times twice, and at times read as Latin-1. */
export function parsePayload(text: string): JsonObject | undefined {
  return parseJsonObject(text.replace(/^(?:\uFEFF|\xEF\xBB\xBF)+/, ""));
}

export function kindOfEvent(name: string): string | undefined {
  return Object.keys(EVENT_NAMES).find((kind) => EVENT_NAMES[kind]?.includes(name));
}

/** Reads a payload whose fields have Claude Code's names. `typedWords` finds the user's words in its prompt. */
export function readEvent(payload: JsonObject, verb: HookEvent, typedWords = usersWords): HostEvent {
  const name = textOf(payload.hook_event_name);
  const kind = name ? kindOfEvent(name) : verb;
  const isSubagent = payload.agent_id ? true : undefined;
  const common = {
    conversation: textOf(payload.session_id),
    cwd: textOf(payload.cwd),
    transcript: textOf(payload.transcript_path),
    isSubagent,
    isUnheard: isSubagent,
    isPlanMode: payload.permission_mode === "plan" || undefined,
  };
  if (kind === "tool")
    return { ...common, ...readTool(textOf(payload.tool_name) ?? "", payload.tool_input, payload.tool_response) };
  if (kind === "subagent") return { ...common, kind };
  // A sub-agent's own prompts and stops are no turns of its parent.
  if (isSubagent) return { ...common, kind: "none" };
  if (kind === "prompt") return { ...common, kind, text: typedWords(payload.prompt) };
  if (kind === "start")
    return { ...common, kind, source: START_SOURCES.find((each) => each === payload.source) ?? "startup" };
  if (kind !== "stop") return { ...common, kind: kind === "compact" || kind === "end" ? kind : "none" };
  return {
    ...common,
    kind,
    why: name === "Interrupt" ? "interrupted" : "done",
    message: textOf(payload.last_assistant_message),
    isForced: typeof payload.stop_hook_active === "boolean" ? payload.stop_hook_active : undefined,
  };
}

export function additionalContext(text: string, { kind }: { kind: string }): object {
  return { hookSpecificOutput: { hookEventName: EVENT_NAMES[kind]?.[0], additionalContext: text } };
}

/** At a stop it gives the agent another turn, and at a prompt it withholds that. */
export function block(reason: string): object {
  return { decision: "block", reason };
}

export function systemMessage(line: string, answer?: object): object[] {
  return [{ ...answer, systemMessage: line }];
}

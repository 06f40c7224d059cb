import { existsSync } from "node:fs";
import { objectAt, type JsonObject } from "../../base/json";
import { byteLength } from "../../base/text";
import type { HostHappening } from "../event";
import { additionalContext, blockStop, systemMessage, type HookAdapter } from "../hook-adapter";
import {
  commonEvent,
  commonHappening,
  editOf,
  NONE,
  otherCall,
  shellCall,
  stopOf,
  textOf,
  todosOf,
  usersWords,
} from "../payload";
import { lastCompaction, readTranscriptTail } from "./transcript";

const ESCAPED = /[<>]/g;
const BYTES_ADDED = "&lt;".length - 1;
const LEGEND = "Your host has put &lt; and &gt; for the less-than and greater-than signs above. Read them as such.\n";

const EVENTS: Record<string, string> = {
  start: "SessionStart",
  prompt: "BeforeAgent",
  tool: "AfterTool",
  stop: "AfterAgent",
  compact: "PreCompress",
};

export const gemini: HookAdapter = {
  programs: ["gemini"],
  markers: ["GEMINI_CLI", "GEMINI_SESSION_ID"],
  chatArguments: (prompt, own) => ["-i", prompt, ...own],
  read: (payload, verb) => {
    const event = commonEvent(happening(payload.hook_event_name ?? EVENTS[verb], payload), payload);
    return {
      ...event,
      isUnheard: event.kind === "start" && event.source === "clear",
      compaction: event.kind === "prompt" || event.kind === "tool" ? lastCompaction(event.transcript ?? "") : undefined,
    };
  },
  readTranscriptTail,
  // Gemini turns both signs into entities. Look-alikes would get past it, and would be copied into code.
  encode: (briefing) => {
    const signs = briefing.match(ESCAPED)?.length ?? 0;
    const text = signs === 0 ? briefing : briefing + LEGEND;
    return { text, bytes: byteLength(text) + signs * BYTES_ADDED };
  },
  inject: (text, { kind }) => additionalContext(EVENTS[kind], text),
  remind: blockStop,
  tellUser: systemMessage,
  losesBriefingOnResume: true,
  // It runs a command that stands in two files only once.
  mayRepeat: false,
};

function happening(name: unknown, payload: JsonObject): HostHappening {
  const transcript = textOf(payload.transcript_path) ?? "";
  switch (name) {
    case "BeforeAgent":
      return { kind: "prompt", text: usersWords(payload.prompt) };
    case "AfterTool":
      return readTool(textOf(payload.tool_name) ?? "", objectAt(payload.tool_input), objectAt(payload.tool_response));
    case "AfterAgent": {
      // The payload has all that was said in the turn, narration first.
      const all = textOf(payload.prompt_response);
      const { message: last } = readTranscriptTail(transcript);
      return { ...stopOf(payload), message: last && all?.trimEnd().endsWith(last.trim()) ? last : all };
    }
    case "PreCompress":
      // It fires before every request. Only the transcript tells, afterwards, whether anything was compacted.
      return payload.trigger === "auto" && existsSync(transcript) ? NONE : { kind: "compact", losesBriefing: true };
    default:
      return commonHappening(name, payload);
  }
}

function readTool(name: string, input: JsonObject, { llmContent: output, error }: JsonObject): HostHappening {
  if (name === "run_shell_command") return shellCall(output);
  if (error) return editOf();
  if (name === "write_file" || name === "replace") return editOf(input.file_path);
  return name === "write_todos" ? { ...editOf(), todos: todosOf(input.todos, "description") } : otherCall(name, output);
}

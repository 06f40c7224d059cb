import type { HookEvent, TurnEnding } from "../../base/conversation";
import { objectAt, type JsonObject } from "../../base/json";
import type { HostHappening } from "../event";
import { systemMessage, type HookAdapter } from "../hook-adapter";
import {
  commonEvent,
  editOf,
  fraction,
  LIMIT_WORDS,
  numberOf,
  objectsOf,
  otherCall,
  patchOf,
  shellCall,
  startOf,
  textOf,
  textOfContent,
  todosOf,
  usersWords,
} from "../payload";

/** OpenCode has no hooks. The plugin that `setup` installs calls ours, and cannot hold the agent back from stopping. */
export const opencode: HookAdapter = {
  programs: ["opencode"],
  markers: ["OPENCODE"],
  conversationVariable: "OPENCODE_SESSION_ID",
  chatArguments: (prompt, own) => ["--prompt", prompt, ...own],
  read: (payload, verb) => {
    const event = commonEvent(happening(verb, payload), payload);
    const { total, input, cache } = objectAt(payload.tokens);
    const tokens = total ?? (numberOf(input) ?? 0) + (numberOf(objectAt(cache).read) ?? 0);
    // It compacts when the answer, of which it allows 32,000 tokens at most, might no longer fit.
    const { context, output } = objectAt(payload.limit);
    const room = (numberOf(context) ?? 0) - Math.min(numberOf(output) ?? 0, 32_000);
    return {
      ...event,
      // The plugin keeps what the start said in the system prompt.
      isUnheard: event.isSubagent ?? verb === "prompt",
      isPlanMode: payload.agent === "plan",
      usage: { context: fraction(tokens, room) },
    };
  },
  inject: (text) => ({ additionalContext: text }),
  tellUser: systemMessage,
  // One copy of the plugin calls.
  mayRepeat: false,
};

function happening(verb: HookEvent, payload: JsonObject): HostHappening {
  switch (verb) {
    case "start":
      return startOf(payload.source);
    case "prompt": {
      const text = textOfContent(objectsOf(payload.parts).filter(({ synthetic }) => !synthetic));
      // `opencode run` puts quotes around an argument that has a space.
      const quoted = /^"((?:[^"\\]|\\[^])* (?:[^"\\]|\\[^])*)"$/.exec(text && text.length < 10_000 ? text : "")?.[1];
      return { kind: "prompt", text: usersWords(quoted?.replaceAll('\\"', '"') ?? text) };
    }
    case "tool":
      return readTool(textOf(payload.tool) ?? "", objectAt(payload.args), payload.output);
    case "compact":
      return { kind: "compact", summary: textOf(payload.summary) };
    case "stop":
      // Also when it tries again, which after a usage limit it does for hours.
      return { kind: "stop", why: endingOf(payload.error), message: textOf(payload.last_assistant_message) };
  }
}

function endingOf(error: unknown): TurnEnding {
  if (!error) return "done";
  if (objectAt(error).name === "MessageAbortedError") return "interrupted";
  const { statusCode, message } = { ...objectAt(error), ...objectAt(error, "data") };
  return statusCode === 429 || LIMIT_WORDS.test(textOf(message) ?? "") ? "limit" : "failed";
}

function readTool(name: string, args: JsonObject, output: unknown): HostHappening {
  if (name === "bash") return shellCall(output);
  if (name === "todowrite") return { ...editOf(), todos: todosOf(args.todos, "content") };
  if (name.endsWith("patch")) return patchOf(args.patchText);
  return /^(write|edit|multiedit)$/.test(name) ? editOf(args.filePath) : otherCall(name, output);
}

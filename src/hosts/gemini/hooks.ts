import { existsSync } from "node:fs";
import { join } from "node:path";
import type { HookEvent, TurnEnding } from "../../base/conversation";
import { byteLength, objectAt, objectsOf, textOf, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import type { HostEvent, TranscriptTail } from "../event";
import { block, readEvent, systemMessage, type HookAdapter } from "../hook-adapter";
import { fraction, textOfContent, USAGE_LIMIT, usersWords } from "../payload";
import { findLast, numberInSettings, readEnd } from "../tail";

const WINDOW_TOKENS = 1_048_576;
/** The part of the window at which Gemini compacts unless told otherwise. */
const DEFAULT_THRESHOLD = 0.5;
/** The summary takes the place of the history, as a message of the user's. */
const SUMMARY = /<\/state_snapshot>\W*$/;
/** The files that the user named with `@` follow the prompt. */
const REFERENCED = /\n--- Content from referenced files ---[^]*/;
const GENERATED =
  /^(?:(?:System: )?Please continue\.$|Here is .{0,30}the user's editor context|I ran the following shell command:|Background execution update:)/;
const STEERING = /^User (?:steering update|hints):\n<user_input>\n([^]*)\n<\/user_input>/;

const BYTES_ADDED = "&lt;".length - 1;
const LEGEND = "Your host has put &lt; and &gt; for the less-than and greater-than signs above. Read them as such.\n";

const EVENTS: Record<string, string> = { start: "SessionStart", prompt: "BeforeAgent", tool: "AfterTool" };

export const gemini: HookAdapter = {
  programs: ["gemini"],
  markers: ["GEMINI_CLI", "GEMINI_SESSION_ID"],
  chatArguments: (prompt, own) => ["-i", prompt, ...own],
  read,
  readTranscriptTail,
  // Gemini turns both signs into entities. Look-alikes would get past it, and would be copied into code.
  encode: (briefing) => {
    const signs = briefing.match(/[<>]/g)?.length ?? 0;
    const text = signs === 0 ? briefing : briefing + LEGEND;
    return { text, bytes: byteLength(text) + signs * BYTES_ADDED };
  },
  inject: (text, { kind }) => ({
    hookSpecificOutput: { hookEventName: EVENTS[kind], additionalContext: text },
  }),
  remind: block,
  tellUser: systemMessage,
};

export function geminiFolder(env: Environment): string {
  return join(env.GEMINI_CLI_HOME || homeOf(env), ".gemini");
}

export function typedWords(prompt: unknown): string | undefined {
  const text = usersWords(textOf(prompt)?.replace(REFERENCED, ""));
  return text === undefined || GENERATED.test(text) ? undefined : (STEERING.exec(text)?.[1] ?? text);
}

function read(payload: JsonObject, verb: HookEvent, env: Environment): HostEvent {
  const { llmContent, error } = objectAt(payload.tool_response);
  const renamed = { ...payload, tool_input: error ? {} : payload.tool_input, tool_response: llmContent };
  const event = readEvent(renamed, verb, typedWords);
  const { transcript = "", cwd = "" } = event;
  // Context given at a start is stored as the first message. Another Gemini that starts before the first answer takes
  // such a transcript for an empty one, and deletes it. After `/clear` that context is dropped.
  if (event.kind === "start") return { ...event, isUnheard: true };
  if (event.kind === "stop") {
    // The payload has all that was said in the turn, narration first.
    const all = textOf(payload.prompt_response);
    const { message: last } = readTranscriptTail(transcript);
    return { ...event, message: last && all?.trimEnd().endsWith(last.trim()) ? last : all };
  }
  // PreCompress fires before every request. Only the transcript tells, afterwards, whether anything was compacted.
  if (event.kind === "compact" && payload.trigger === "auto" && existsSync(transcript))
    return { ...event, kind: "none" };
  if (event.kind === "compact") return { ...event, losesBriefing: true };
  if (event.kind === "tool") event.contextWindow = compactsAt(cwd, env);
  return { ...event, compaction: lastCompaction(transcript) };
}

function compactsAt(cwd: string, env: Environment): number {
  const settings = [join(cwd, ".gemini"), geminiFolder(env)].map((folder) => join(folder, "settings.json"));
  return WINDOW_TOKENS * (numberInSettings("compressionThreshold", settings) ?? DEFAULT_THRESHOLD);
}

function lastCompaction(path: string): HostEvent["compaction"] {
  return findLast(readEnd(path, "tail"), Buffer.from("</state_snapshot>"), ({ type, content, timestamp }) => {
    const isSummary = type === "user" && SUMMARY.test(textOfContent(content) ?? "");
    return isSummary && { clock: Date.parse(String(timestamp)) };
  }).found;
}

/** How an entry of the transcript ended its turn, if it did. An answer that Gemini made up has parts, not a string. */
export function endingOf({ type, content, toolCalls }: JsonObject): TurnEnding | undefined {
  const text = textOf(content) ?? "";
  if (type === "gemini") return text && objectsOf(toolCalls).length === 0 ? "done" : undefined;
  if (type === "info") return text === "Request cancelled." ? "interrupted" : undefined;
  if (type !== "error" || !text.includes("API Error")) return undefined;
  return USAGE_LIMIT.test(text) ? "limit" : "failed";
}

function readTranscriptTail(path: string, contextWindow = WINDOW_TOKENS * DEFAULT_THRESHOLD): TranscriptTail {
  const tail = readEnd(path, "tail");
  const isOfTurn = (entry: JsonObject): boolean =>
    entry.type === "user" || entry.type === "gemini" || endingOf(entry) !== undefined;
  const said = findLast(tail, "content", (entry) => isOfTurn(entry) && entry);
  // Gemini takes back the message that a request failed on, and does not say why.
  const isTakenBack = findLast(tail, "$rewindTo", (entry) => entry.$rewindTo !== undefined).at > said.at;
  const tokens = findLast(tail, "tokens", (entry) => entry.type === "gemini" && objectAt(entry.tokens).input);
  return {
    usage: { context: fraction(tokens.found, contextWindow) },
    ending: (said.found && endingOf(said.found)) ?? (isTakenBack ? "failed" : undefined),
    message: findLast(tail, "gemini", ({ type, content }) => type === "gemini" && textOf(content)).found,
  };
}

import type { TurnEnding } from "../../base/conversation";
import { objectAt, type JsonObject } from "../../base/json";
import type { TranscriptTail } from "../event";
import { fraction, LIMIT_WORDS, textOf, textOfContent, usersWords } from "../payload";
import { findLast, readEnd } from "../transcript";

/** The mode stands at the start of a turn, which can be far from its end. */
const TURN_BYTES = 16 * 1024 * 1024;
/** What Codex sends in the user's name, for `/init` and for an approved plan. */
const GENERATED = /^(?:Generate a file named AGENTS\.md that serves|Implement the plan\.$)/;

export function typedWords(prompt: unknown): string | undefined {
  const text = usersWords(prompt);
  return text !== undefined && GENERATED.test(text) ? undefined : text;
}

/** How the entry with this payload ended a turn, if it did. */
export function endingOf({ type, error }: JsonObject): TurnEnding | undefined {
  if (type === "turn_aborted") return "interrupted";
  if (type !== "task_complete") return undefined;
  if (!error) return "done";
  return LIMIT_WORDS.test(JSON.stringify(error)) ? "limit" : "failed";
}

/** The last entry of a type, or the last item. */
function last(tail: Buffer, type: string): { at: number; found?: JsonObject } {
  return findLast(tail, type, (entry) => {
    const payload = objectAt(entry.payload);
    return entry.type === type ? payload : [payload, objectAt(payload.item)].find((part) => part.type === type);
  });
}

export function isPlanning(path: string): boolean {
  const start =
    last(readEnd(path, "tail"), "task_started").found ?? last(readEnd(path, "tail", TURN_BYTES), "task_started").found;
  return start?.collaboration_mode_kind === "plan";
}

export function readTranscriptTail(path: string): TranscriptTail {
  const tail = readEnd(path, "tail");
  const start = last(tail, "task_started");
  const count = last(tail, "token_count");
  const record = last(tail, "token_usage_record");
  const compaction = last(tail, "compacted");
  const end = [last(tail, "task_complete"), last(tail, "turn_aborted")].find(({ at }) => at > start.at)?.found;

  // The record is written before a tool runs, and the count only after it.
  const info = objectAt(count.found, "info");
  const { total_tokens: tokens } = objectAt(record.at > count.at ? record.found?.usage : info.last_token_usage);
  const window = info.model_context_window ?? start.found?.model_context_window;
  const limits = ["primary", "secondary"].flatMap(
    (name) => fraction(objectAt(count.found, "rate_limits", name).used_percent, 100) ?? [],
  );
  const plan = last(tail, "Plan");
  const isPlanMode = start.found && start.found.collaboration_mode_kind === "plan";
  return {
    usage: {
      context: Math.max(record.at, count.at) > compaction.at ? fraction(tokens, window) : undefined,
      limit: limits.length === 0 ? undefined : Math.max(...limits),
    },
    ending: end && endingOf(end),
    message: textOfContent(last(tail, "AgentMessage").found?.content),
    summary: textOf(compaction.found?.message),
    // Leaving plan mode is how the user approves.
    plan: isPlanMode ? undefined : textOf(plan.found?.text),
    isPlanMode,
  };
}

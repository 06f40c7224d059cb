// What a model gets back: an answer with its warnings, a refusal, or one page of something long.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { asFailure, Failure, failureDocument, type FailureCode } from "../base/failure";
import { byteLength, cutToBytes, firstLines, safeJson, safeLine, shorten } from "../base/text";
import { createWorld, type World } from "../base/world";

/** Some hosts show the model only `text` and others only `data`, so each says everything. */
export interface Answer {
  text: string;
  data: object;
  /** A text that comes in pages: after `text`, and under `key` in `data`. */
  long?: { key: string; whole: string };
  isError?: true;
}

/** The most of a text, or of a list, that one result holds. Hosts cut a long result without asking where. */
const PAGE_BYTES = 8000;
/** No row is smaller than 100 bytes, so no page holds more. */
export const MAX_ROWS = PAGE_BYTES / 100;

/** In place of the hints that name a command or a flag, which a model that calls tools does not have. */
const TOOL_HINTS: Partial<Record<FailureCode, string>> = {
  not_a_worktree: "this server works only in the repository that it started in; elsewhere run `majordomus` in a shell",
  task_active: "go on under that task, or end it first: write_handover with `close`, or mark_done if it is finished",
  computed_field: "nothing was stored; remove that line or put it in a code fence, and call again",
};

/** Runs `work` in a world of its own, so that each result carries its own warnings. Never throws. */
export async function resultOf({ cwd, env }: World, work: (world: World) => Promise<Answer>): Promise<CallToolResult> {
  const warned: string[] = [];
  const run = async (): Promise<Answer> => work(createWorld(cwd, env, (message) => warned.push(message)));
  const { text, data, isError } = await run().catch(refusal);
  const warnings = firstLines(warned, 5).map(shortLine);
  return {
    // Warnings come first: after a note they would read as part of it.
    content: [{ type: "text", text: [...warnings.map((warning) => `Warning: ${warning}`), text].join("\n") }],
    structuredContent: { warnings: warnings.length > 0 ? warnings : undefined, ...data },
    isError,
  };
}

export function refusal(error: unknown): Answer {
  const failure = asFailure(error);
  const { code, sections } = failure;
  const message = shortLine(failure.message.replace(/^--since/, "`since`"));
  const causes = firstLines(failure.causes, 21).map(shortLine);
  const inToolWords = failure.hint
    .replace("`majordomus handover --list`", "list_handovers")
    .replace("--profile", "`profile`")
    .replace(/: majordomus start .*/, "");
  const hint = shortLine(TOOL_HINTS[code] ?? inToolWords);
  return {
    data: failureDocument(new Failure(code, message, { hint, causes, sections })),
    text: [`Error (${code}): ${message}`, ...causes.map((cause) => `  ${cause}`), `Hint: ${hint}`].join("\n"),
    isError: true,
  };
}

export function shortLine(text: string): string {
  return shorten(safeLine(text), 500);
}

/** The answer with one page of its long text. That ends with a line, unless this would waste half of it. */
export function pageOf({ text, data, long }: Answer, offset = 0): Answer {
  if (!long) return { text, data };
  const { key, whole } = long;
  if (offset > whole.length)
    throw new Failure("usage", `offset ${offset} is past the end of the ${key}`, { hint: "leave it out to begin" });
  const most = cutToBytes(whole.slice(offset), PAGE_BYTES);
  const isLast = offset + most.length === whole.length;
  const lineEnd = most.lastIndexOf("\n") + 1;
  const page = !isLast && lineEnd > most.length / 2 ? most.slice(0, lineEnd) : most;
  const next = offset + page.length;
  return {
    text: text + page + (isLast ? "" : `\n[The ${key} goes on. Repeat this call with offset ${next}.]`),
    data: { ...data, [key]: page, next_offset: isLast ? null : next },
  };
}

/** The first rows that fit `limit` and a page, and always one, under `key`. */
export function listOf<Row>(key: string, rows: Row[], limit: number, linesOf: (rows: Row[]) => string[]): Answer {
  let room = PAGE_BYTES;
  const shown = rows.slice(0, limit).filter((row, index) => (room -= byteLength(safeJson(row))) >= 0 || index === 0);
  const more = shown.length < rows.length;
  const lines = [...linesOf(shown), ...(more ? [`There are older ${key}. Narrow the call, or raise the limit.`] : [])];
  return { data: { [key]: shown, more }, text: lines.join("\n") || `No ${key}.` };
}

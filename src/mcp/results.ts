// What a model gets back: an answer with its warnings, a refusal, or one page of something long.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { asFailure, Failure, failureDocument, type FailureCode } from "../base/failure";
import { byteLength, cutToBytes, firstLines, safeJson, safeLine, shorten } from "../base/text";
import { createWorld, type World } from "../base/world";

/** Some hosts show the model only `text` and others only `data`, so each says everything. */
export interface Answer {
  text: string;
  data: object;
}

/** The most of a text, or of a list, that one result holds. Hosts cut a long result without asking where. */
export const PAGE_BYTES = 8000;
const MAX_WARNINGS = 5;
const MAX_CAUSES = 21;
const MAX_LINE_BYTES = 500;

/** In place of the hints that name a command or a flag, which a model that calls tools does not have. */
const TOOL_HINTS: Partial<Record<FailureCode, string>> = {
  not_a_worktree:
    "this server works only in the git repository that it was started in; in any other, run the `majordomus` " +
    "command in a shell",
  task_active: "go on under that task, or end it first: write_handover with `close`, or mark_done if it is finished",
  computed_field: "nothing was stored; remove that line or put it in a code fence, and call again",
};

/** Runs `work` in a world of its own, so that each result carries its own warnings. Never throws. */
export async function resultOf({ cwd, env }: World, work: (world: World) => Promise<Answer>): Promise<CallToolResult> {
  const warned: string[] = [];
  let answer: Answer;
  let isError = false;
  try {
    answer = await work(createWorld(cwd, env, (message) => warned.push(message)));
  } catch (error) {
    answer = refusal(asFailure(error));
    isError = true;
  }
  const warnings = few(warned, MAX_WARNINGS);
  // Warnings come first: after a note they would read as part of it.
  const text = [...warnings.map((warning) => `Warning: ${warning}`), answer.text].join("\n");
  return {
    content: [{ type: "text", text }],
    structuredContent: warnings.length > 0 ? { warnings, ...answer.data } : { ...answer.data },
    isError: isError || undefined,
  };
}

export function refusal(failure: Failure): Answer {
  const { code, sections } = failure;
  const message = shortLine(failure.message.replace(/^--since/, "`since`"));
  const causes = few(failure.causes, MAX_CAUSES);
  const hint = shortLine(TOOL_HINTS[code] ?? inToolWords(failure.hint));
  return {
    data: failureDocument(new Failure(code, message, { hint, causes, sections })),
    text: [`Error (${code}): ${message}`, ...causes.map((cause) => `  ${cause}`), `Hint: ${hint}`].join("\n"),
  };
}

function inToolWords(hint: string): string {
  return hint
    .replace("`majordomus handover --list`", "list_handovers")
    .replace("--profile", "`profile`")
    .replace(/: majordomus start .*/, "");
}

function few(lines: readonly string[], most: number): string[] {
  return firstLines(lines, most).map(shortLine);
}

function shortLine(text: string): string {
  return shorten(safeLine(text), MAX_LINE_BYTES);
}

/** A later page comes from what the first was cut from: read again, the text may have moved, if only by an age in it. */
export function pagedReader<T>(): (asked: unknown[], offset: number | undefined, read: () => Promise<T>) => Promise<T> {
  let last: { key: string; whole: T } | undefined;
  return async (asked, offset, read) => {
    const key = JSON.stringify(asked);
    if (!offset || last?.key !== key) last = { key, whole: await read() };
    return last.whole;
  };
}

/** The page of `whole` at `offset`, under `key` in the data. It ends with a line, unless that would waste half of it. */
export function pageOf(key: string, whole: string, offset = 0): Answer {
  if (offset > whole.length) {
    throw new Failure("usage", `offset ${offset} is past the end of the ${key}`, { hint: "leave it out to begin" });
  }
  const most = cutToBytes(whole.slice(offset), PAGE_BYTES);
  if (offset + most.length === whole.length) return { text: most, data: { [key]: most, next_offset: null } };
  const lineEnd = most.lastIndexOf("\n") + 1;
  const page = lineEnd > most.length / 2 ? most.slice(0, lineEnd) : most;
  const next = offset + page.length;
  return {
    text: `${page}\n[The ${key} goes on. Repeat this call with offset ${next}.]`,
    data: { [key]: page, next_offset: next },
  };
}

/** The rows that fit a page, and always the first. */
export function firstPage<Row>(rows: readonly Row[], limit: number): Row[] {
  let room = PAGE_BYTES;
  return rows.slice(0, limit).filter((row, index) => (room -= byteLength(safeJson(row))) >= 0 || index === 0);
}

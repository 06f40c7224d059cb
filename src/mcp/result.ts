import type { CallToolResult } from "@modelcontextprotocol/server";
import { asFailure, failureDocument } from "../base/errors";
import { Failure, type FailureCode } from "../base/failure";
import { firstLines, safeLine, shorten } from "../base/text";
import { createWorld, type World } from "../base/world";
import { TEXT, type Answer, type ServedTool } from "./tool";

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

/** No key is required, because some clients hold a refusal against this schema too. */
export function outputSchema({ results }: ServedTool): Record<string, unknown> {
  const error = { type: "object", properties: { code: TEXT, message: TEXT, hint: TEXT } };
  return { type: "object", properties: { ...results, warnings: { type: "array", items: TEXT }, error } };
}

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
    structuredContent: { ...(warnings.length > 0 && { warnings }), ...answer.data },
    ...(isError && { isError }),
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

// Copilot writes its sub-agents' events into the same file, and cuts that short on a rewind.
import { sep } from "node:path";
import { objectAt, objectsOf, textOf, type JsonObject } from "../../base/text";
import { remembering } from "../../base/world";
import { OUR_VOICE } from "../payload";
import { jsonLinesOf, namesIn, placeOf, readHead, type TranscriptReader } from "../reader";
import { joined, type Turns } from "../turns";
import { endingOf, sessionsFolder, typedWords } from "./hooks";

const SKIPPED = /^\{"type":"(?:hook\.|model\.|system\.message|session\.usage_record)/;
const FAILED = /<[^<>\n]*exit code -?[1-9]\d*>\s*$/;

export const copilotReader: TranscriptReader = {
  list: (root, env) => {
    const sessions = sessionsFolder(env);
    return namesIn(sessions).map((id) => {
      const folder = /^cwd: (["']?)(.*)\1\r?$/m.exec(readHead([sessions, id, "workspace.yaml"].join(sep)))?.[2];
      return { id, path: [sessions, id, "events.jsonl"].join(sep), place: placeOf(folder, root) };
    });
  },
  pathsOf: (id, env, told) => [told, [sessionsFolder(env), id, "events.jsonl"].join(sep)],
  read: ({ path }, turns) => {
    const calls = new Map<unknown, JsonObject>();
    const turnsOfAgent = remembering((id: unknown) => (id === undefined ? turns : turns.subagent()));
    for (const entry of jsonLinesOf(path, SKIPPED)) {
      const { type } = entry;
      const [data, own] = [objectAt(entry.data), turnsOfAgent(entry.agentId)];
      const context = type === "session.context_changed" ? data : objectAt(data.context);
      own.stamp(entry.timestamp, context.cwd, context.branch);
      turns.isKnown ||= type === "session.start" || type === "user.message";
      if (type === "tool.execution_start") calls.set(data.toolCallId, data);
      readEntry(type, data, calls.get(data.toolCallId) ?? {}, own);
      own.end(endingOf(entry));
      if (type === "tool.execution_complete") calls.delete(data.toolCallId);
      if (type === "subagent.completed" && own !== turns) turns.report(own.current?.words.reply);
    }
  },
};

function readEntry(type: unknown, data: JsonObject, call: JsonObject, turns: Turns): void {
  const text = textOf(data.content);
  if (type === "user.message") {
    // What Copilot sends itself has a source.
    const isTyped = !data.isAutopilotContinuation && /^(?:user$|command|$)/.test(textOf(data.source) ?? "");
    const typed = isTyped ? typedWords(text) : undefined;
    if (text?.startsWith(OUR_VOICE) && turns.ending === "done") turns.force();
    else if (data.delivery === "steering" && turns.current) turns.prompt("queued", typed);
    else if (typed !== undefined || !turns.isRunning) turns.begin(typed);
  }
  if (type === "assistant.message") turns.say(text);
  if (type === "permission.completed") {
    const { kind, feedback } = objectAt(data.result);
    const verdict = textOf(kind)?.startsWith("approved") ? "allowed" : "refused";
    turns.remark(verdict, call.toolName, objectAt(call.arguments), feedback);
  }
  if (type === "human_response.recorded") readResponse(objectAt(data.response), turns);
  if (type === "tool.execution_complete") readResult(call, data, turns);
}

function readResponse(response: JsonObject, turns: Turns): void {
  if (response.responseKind === "exit_plan_mode") {
    if (response.approved) turns.approve(response.planContent || response.summary);
    turns.remark(response.approved ? "allowed" : "refused", "exit_plan_mode", {}, response.feedback);
  }
  const fields = Object.entries(response.responseKind === "ask_user" ? objectAt(response.content) : {});
  for (const [name, value] of fields) {
    const field = objectAt(response.requestedSchema, "properties", name);
    const question = joined([response.message, fields.length > 1 && (field.title ?? name)], " ");
    const options = Array.isArray(field.enum)
      ? field.enum.map((label: unknown) => ({ label }))
      : objectsOf(field.oneOf).map((option) => ({ label: option.const, description: option.title }));
    const isText = typeof value === "object" || typeof value === "string";
    turns.answer({ question, options }, isText ? value : JSON.stringify(value));
  }
}

function readResult({ toolName, arguments: input }: JsonObject, data: JsonObject, turns: Turns): void {
  const { code, message } = objectAt(data.error);
  if (code === "denied" || code === "rejected") return;
  const output = textOf(objectAt(data.result).content) ?? textOf(message) ?? "";
  const hasFailed = data.success === false || FAILED.test(output.slice(-200));
  turns.call(textOf(toolName) ?? "", input, hasFailed, output);
  turns.edit(objectsOf(data.fileEdits).map(({ path }) => path));
  if (toolName === "sql" && !hasFailed) followSql(textOf(objectAt(input).query) ?? "", turns);
  if (toolName === "task_complete") {
    turns.say(textOf(objectAt(input).summary));
    turns.end("done");
  }
}

/** Its to-do list is a table, and Node 20 has no SQLite. This follows the statements that name their rows by id. */
function followSql(query: string, turns: Turns): void {
  // With each string as its number, no sign in one can be taken for SQL.
  const strings: string[] = [];
  const bare = query.replace(/'((?:[^']|'')*)'/g, (_, text: string) => `#${strings.push(text) - 1}`);
  const valuesIn = (list = ""): string[] =>
    list.split(",").map((value) => strings[Number(/#(\d+)/.exec(value)?.[1])]?.replaceAll("''", "'") ?? value.trim());
  for (const statement of bare.split(";")) {
    const [, columns, rows = ""] = /^\s*insert\b[\w\s]*\btodos\s*\(([^)]*)\)\s*values([^]*)/i.exec(statement) ?? [];
    for (const [, row] of rows.matchAll(/\(([^()]*)\)/g)) {
      const [id, title, status] = ["id", "title", "status"].map(
        (name) => valuesIn(row)[valuesIn(columns).indexOf(name)],
      );
      turns.changeTodo(id ?? title, title, status ?? "pending");
    }
    if (!/^\s*(?:update|delete\s+from)\s+todos\b/i.test(statement)) continue;
    const [change = "", condition] = statement.split(/\bwhere\b/i);
    const [status] = /^\s*delete/i.test(change) ? ["deleted"] : valuesIn(/\bstatus\s*=\s*(#\d+)/i.exec(change)?.[1]);
    const named = condition && valuesIn(/\bid\s*(?:=|in\s*\()([#\d\s,]*)/i.exec(condition)?.[1]);
    for (const id of named ?? turns.current?.todos.keys() ?? []) turns.changeTodo(id, undefined, status);
  }
}

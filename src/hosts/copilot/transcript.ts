// Copilot writes its sub-agents' events into the same file, and cuts that short on a rewind.
import { join, sep } from "node:path";
import type { Todo } from "../../base/conversation";
import { objectAt, type JsonObject } from "../../base/text";
import { editOf, objectsOf, OUR_VOICE, readTool, textOf, usersWords } from "../payload";
import { eachEntry, fileAt, namesIn, placeOf, readHead, type TranscriptReader, type Turns } from "../reader";
import { endingOf, sessionsFolder, typedWords } from "./hooks";

const SKIPPED = /^\{"type":"(?:hook\.|model\.|system\.message|session\.usage_record)/;
const EXIT_CODE = /\n?<[^<>\n]*exit code (-?\d+)>\s*$/;

export const copilotReader: TranscriptReader = {
  find: (root, env) => {
    const sessions = sessionsFolder(env);
    return namesIn(sessions).flatMap((id) => {
      const folder = /^cwd: (["']?)(.*)\1\r?$/m.exec(readHead([sessions, id, "workspace.yaml"].join(sep)))?.[2];
      const place = folder && placeOf(folder, root);
      const file = place && fileAt({ host: "copilot", id }, join(sessions, id, "events.jsonl"));
      return file ? { ...file, isDoubtful: place === "above" } : [];
    });
  },
  locate: (id, path, _, env) =>
    fileAt({ host: "copilot", id }, path) ??
    fileAt({ host: "copilot", id }, join(sessionsFolder(env), id, "events.jsonl")),
  read: ({ path }, turns) => {
    const calls = new Map<unknown, JsonObject>();
    const subagents = new Map<unknown, string | undefined>();
    eachEntry(path, SKIPPED, (entry) => {
      const data = objectAt(entry.data);
      const context = entry.type === "session.context_changed" ? data : objectAt(data.context);
      turns.stamp(entry.timestamp, entry.agentId ? undefined : context.cwd);
      turns.branch = textOf(context.branch) ?? turns.branch;
      if (entry.type === "session.start" || entry.type === "user.message") turns.isKnown = true;
      if (entry.type === "tool.execution_start") calls.set(data.toolCallId, data);
      const call = calls.get(data.toolCallId) ?? {};
      if (entry.type === "tool.execution_complete") calls.delete(data.toolCallId);
      if (entry.agentId === undefined) readEntry(entry, call, turns);
      else if (entry.type === "assistant.message" && data.content) subagents.set(entry.agentId, textOf(data.content));
      else if (entry.type === "subagent.completed") turns.report(subagents.get(entry.agentId));
      else if (entry.type === "tool.execution_complete") turns.adopt((subagent) => readResult(call, data, subagent));
    });
  },
};

function readEntry(entry: JsonObject, call: JsonObject, turns: Turns): void {
  const data = objectAt(entry.data);
  const text = textOf(data.content);
  switch (entry.type) {
    case "user.message": {
      // What Copilot sends itself has a source.
      const typed =
        data.isAutopilotContinuation || !/^(?:user$|command|$)/.test(textOf(data.source) ?? "")
          ? undefined
          : typedWords(text);
      if (text?.startsWith(OUR_VOICE) && turns.current?.words.ending === "done") turns.force();
      else if (data.delivery === "steering" && turns.current) turns.prompt("queued", typed);
      else if (typed !== undefined || !turns.isRunning) turns.begin(typed);
      break;
    }
    case "assistant.message":
      turns.say(text);
      break;
    case "permission.completed": {
      const { kind, feedback } = objectAt(data.result);
      const verdict = textOf(kind)?.startsWith("approved") ? "allowed" : "refused";
      turns.remark(verdict, textOf(call.toolName) ?? "", objectAt(call.arguments), usersWords(feedback));
      break;
    }
    case "human_response.recorded":
      readResponse(objectAt(data.response), turns);
      break;
    case "tool.execution_complete":
      readResult(call, data, turns);
  }
  turns.end(endingOf(entry));
}

function readResponse(response: JsonObject, turns: Turns): void {
  if (response.responseKind === "exit_plan_mode") {
    if (response.approved) turns.approve(textOf(response.planContent) ?? textOf(response.summary));
    turns.remark(response.approved ? "allowed" : "refused", "exit_plan_mode", {}, usersWords(response.feedback));
  }
  const fields = Object.entries(response.responseKind === "ask_user" ? objectAt(response.content) : {});
  for (const [name, value] of fields) {
    const field = objectAt(response.requestedSchema, "properties", name);
    const question = [response.message, fields.length > 1 && (field.title ?? name)].filter(textOf).join(" ");
    const options = Array.isArray(field.enum)
      ? field.enum.map((label: unknown) => ({ label }))
      : objectsOf(field.oneOf).map((option) => ({ label: option.const, description: option.title }));
    turns.answer(
      { question, options },
      typeof value === "object" || typeof value === "string" ? value : JSON.stringify(value),
    );
  }
}

function readResult(call: JsonObject, data: JsonObject, turns: Turns): void {
  const error = objectAt(data.error);
  if (error.code === "denied" || error.code === "rejected") return;
  const name = textOf(call.toolName) ?? "";
  const input = objectAt(call.arguments);
  const output = textOf(objectAt(data.result).content) ?? textOf(error.message) ?? "";
  const use = readTool(name, call.arguments, output);
  const hasFailed =
    data.success === false || (use.isShell === true && Number(EXIT_CODE.exec(output.slice(-200))?.[1] ?? 0) !== 0);
  turns.call(name, input, use, hasFailed);
  turns.edit(editOf(...objectsOf(data.fileEdits).map(({ path }) => path)).edited);
  if (name === "task_complete") turns.say(textOf(input.summary));
  if (name === "task_complete") turns.end("done");
  if (name === "sql" && !hasFailed) turns.listTodos(afterSql(textOf(input.query) ?? "", new Map(turns.current?.todos)));
}

/** Its to-do list is a table, and Node 20 has no SQLite. This follows the statements that name their rows by id. */
function afterSql(query: string, todos: Map<unknown, Todo>): Map<unknown, Todo> {
  // With each string as its number, no sign in one can be taken for SQL.
  const strings: string[] = [];
  const bare = query.replace(
    /'(?:[^']|'')*'/g,
    (string) => `#${strings.push(string.slice(1, -1).replaceAll("''", "'")) - 1}`,
  );
  const valuesIn = (list: string): string[] =>
    list.split(",").map((value) => strings[Number(/#(\d+)/.exec(value)?.[1])] ?? value.trim());
  for (const statement of bare.split(";")) {
    const [, columns, rows = ""] = /^\s*insert\b[\w\s]*\btodos\s*\(([^)]*)\)\s*values([^]*)/i.exec(statement) ?? [];
    for (const [, row = ""] of rows.matchAll(/\(([^()]*)\)/g)) {
      const value = (column: string): string | undefined => valuesIn(row)[valuesIn(columns ?? "").indexOf(column)];
      const text = value("title");
      if (text) todos.set(value("id") ?? text, { text, isDone: value("status") === "done" });
    }
    const [, verb, rest = ""] = /^\s*(update|delete\s+from)\s+todos\b([^]*)/i.exec(statement) ?? [];
    if (verb === undefined) continue;
    const [changes = "", condition] = rest.split(/\bwhere\b/i);
    const named = /\bid\s*(?:=\s*(#?\d+)|in\s*\(([^)]*))/i.exec(condition ?? "");
    const [status] = valuesIn(/\bstatus\s*=\s*(#\d+)/i.exec(changes)?.[1] ?? "");
    for (const id of condition === undefined ? [...todos.keys()] : valuesIn(named?.[1] ?? named?.[2] ?? "")) {
      const todo = todos.get(id);
      if (/^d/i.test(verb)) todos.delete(id);
      else if (todo && status) todos.set(id, { ...todo, isDone: status === "done" });
    }
  }
  return todos;
}

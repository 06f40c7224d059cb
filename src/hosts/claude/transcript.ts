// Claude Code's transcript is a tree by `parentUuid`: a rewind gives an entry a second child.
import { dirname, join } from "node:path";
import { objectAt, type JsonObject } from "../../base/text";
import { objectsOf, readTool, textOf, textOfContent, usersWords } from "../payload";
import {
  between,
  eachEntry,
  fileAt,
  namesIn,
  todosOf,
  type Found,
  type TranscriptReader,
  type Turn,
  type Turns,
} from "../reader";
import { claudeFolder, endOf, isAnswer, textOfEntry, typedWords } from "./hooks";

/** A longer folder name is cut there, and given a hash. */
const MAX_NAME = 200;
/** Copies of requests and of files, which are most of its bytes. */
const SKIPPED = /^\{"type":"(?:api-request|file-history|call-started)/;
/** The arguments of `/goal` and `/plan` that are no job. */
const SUBCOMMAND = /^(?:clear|stop|off|reset|none|cancel|open)$/;
const REFUSED = /^The user doesn't want to proceed with this tool use|^Permission (?:for|to use) /;

export const claudeReader: TranscriptReader = {
  // A project's folder is named for where the conversation began.
  find: (root, env) => {
    const projects = join(claudeFolder(env), "projects");
    const own = root
      .normalize()
      .replace(/[^a-z\d]/gi, "-")
      .slice(0, MAX_NAME)
      .toLowerCase();
    return namesIn(projects).flatMap((project): Found[] => {
      const name = project.slice(0, MAX_NAME).toLowerCase();
      const isAbove = own.startsWith(name.endsWith("-") ? name : `${name}-`);
      if (name !== own && !isAbove && !name.startsWith(`${own}-`)) return [];
      return namesIn(join(projects, project)).flatMap((file) => {
        const id = /^(?!agent-)(.+)\.jsonl$/.exec(file)?.[1];
        const found = id && fileAt({ host: "claude", id }, join(projects, project, file));
        // The name of a subfolder cannot be told from that of a neighbour: /app/web and /app-web.
        return found ? { ...found, isDoubtful: name !== own } : [];
      });
    });
  },
  locate: (id, path, _, env) => {
    const projects = join(claudeFolder(env), "projects");
    const at = (each: string | undefined): Found | undefined => fileAt({ host: "claude", id }, each);
    return at(path) ?? namesIn(projects).flatMap((project) => at(join(projects, project, `${id}.jsonl`)) ?? [])[0];
  },
  read: ({ path, id }, turns) => {
    readFile(path, turns, false);
    for (const each of filesBelow(join(dirname(path), id, "subagents")))
      turns.adopt((subagent) => readFile(each, subagent, true));
  },
};

/** Those of a workflow's agents lie two folders down. */
function filesBelow(folder: string, depth = 2): string[] {
  return namesIn(folder).flatMap((name) =>
    name.endsWith(".jsonl") ? join(folder, name) : depth > 0 ? filesBelow(join(folder, name), depth - 1) : [],
  );
}

function readFile(path: string, turns: Turns, isSubagent: boolean): void {
  /** Null for an entry that comes before any turn. */
  const turnOf = new Map<unknown, Turn | null>([[null, null]]);
  const calls = new Map<unknown, JsonObject>();
  /** What was typed in mid-turn, and has not reached the model. */
  let waiting: unknown[] = [];
  const turnAt = (uuid: unknown): Turn | undefined =>
    turnOf.has(uuid) ? (turnOf.get(uuid) ?? undefined) : turns.current;
  eachEntry(path, SKIPPED, (entry) => {
    if (entry.type === "permission-mode" || objectAt(entry.message).content !== undefined) turns.isKnown = true;
    if (entry.type === "last-prompt" && entry.explicit) turns.current = turnAt(entry.leafUuid);
    if (entry.operation === "enqueue") waiting.push(entry.content);
    else if (entry.operation) waiting = waiting.filter((text) => entry.content !== undefined && text !== entry.content);
    if (typeof entry.uuid === "string" && turnOf.has(entry.uuid)) return;
    if (entry.isSidechain && !isSubagent) return;
    // Compaction begins a new tree. That of a part of the conversation hangs where the part began.
    const isBoundary = entry.subtype === "compact_boundary";
    const isPartial = objectAt(entry.compactMetadata).messagesSummarized !== undefined;
    const parent = turnAt(
      isBoundary ? (isPartial ? undefined : (entry.logicalParentUuid ?? undefined)) : entry.parentUuid,
    );
    const before = turns.current;
    turns.stamp(entry.timestamp, entry.cwd);
    turns.branch = textOf(entry.gitBranch) ?? turns.branch;
    const opening = openingOf(entry, turns);
    if (opening) {
      waiting = [];
      turns.current = parent;
      turns.begin(opening.text);
      // One that a person held stays so when a script resumes it.
      turns.isScripted = (!before || turns.isScripted) && textOf(entry.entrypoint)?.startsWith("sdk-") === true;
    }
    readEntry(entry, turns, calls);
    if (typeof entry.uuid === "string")
      turnOf.set(entry.uuid, (turns.current === before ? parent : turns.current) ?? null);
  });
  for (const text of waiting.map(typedWords))
    if (text && !text.startsWith("/")) turns.current?.words.prompts.push({ kind: "queued", text });
}

/** Defined for an entry that begins a turn. */
function openingOf(entry: JsonObject, turns: Turns): { text?: string } | undefined {
  const isCommand = entry.subtype === "local_command";
  const given = isCommand ? textOf(entry.content) : entry.type === "user" ? textOfEntry(entry) : undefined;
  const hasResult = objectsOf(objectAt(entry.message).content).some(({ type }) => type === "tool_result");
  if (given === undefined || hasResult || entry.isCompactSummary || endOf(entry).ending) return undefined;
  const { kind: origin = "human" } = objectAt(entry.origin);
  if (origin !== "human") return turns.isRunning ? undefined : {};
  if (entry.isMeta || /^<(?:local-command|bash)-/.test(given)) return undefined;
  if (entry.planContent !== undefined) return {};
  const name = given.startsWith("<command-") ? between(given, "command-name") : undefined;
  const words = between(given, "command-args")?.trim() ?? "";
  if (name === undefined) return isCommand ? undefined : { text: typedWords(given) };
  const isJob = /^\/(?:goal|plan)$/.test(name) && words !== "" && !SUBCOMMAND.test(words);
  // Claude Code's own commands, such as /model, put their name first. A user's put their message first.
  return isJob || given.startsWith("<command-message>") ? { text: typedWords(`${name} ${words}`) } : undefined;
}

function readEntry(entry: JsonObject, turns: Turns, calls: Map<unknown, JsonObject>): void {
  const parts = objectsOf(objectAt(entry.message).content);
  const text = textOfEntry(entry);
  if (isAnswer(entry)) {
    // After its last word only a stop hook can have made it go on.
    if (turns.current?.words.ending === "done") turns.force();
    turns.say(text);
    for (const part of parts) if (part.type === "tool_use") calls.set(part.id, part);
  }
  for (const part of parts) {
    const call = part.type === "tool_result" ? calls.get(part.tool_use_id) : undefined;
    if (call && calls.delete(part.tool_use_id)) readResult(entry, call, part, turns);
  }
  turns.approve(textOf(entry.planContent));
  if (entry.type === "user" && text?.includes("<task-notification>") && objectAt(entry.origin).kind !== "human")
    readNotice(text, turns);

  // What comes while the agent works is an attachment.
  const { type, prompt, commandMode = "prompt", origin, isMeta } = objectAt(entry.attachment);
  if (type === "queued_command") {
    const isTyped = commandMode === "prompt" && !isMeta && (objectAt(origin).kind ?? "human") === "human";
    if (isTyped) turns.prompt("queued", typedWords(textOfContent(prompt)));
    else readNotice(textOfContent(prompt) ?? "", turns);
  }
  const { ending, limitResetsAt } = endOf(entry);
  // Its thinking comes as an entry of its own before the reply.
  if (ending !== "done" || text !== undefined) turns.end(ending, limitResetsAt);
  if (entry.subtype === "turn_duration" && turns.isRunning) turns.end("done");
}

function readNotice(text: string, turns: Turns): void {
  for (const notice of text.split("</task-notification>")) {
    const result = between(notice, "result");
    turns.report(result?.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"));
  }
}

function readResult(entry: JsonObject, call: JsonObject, result: JsonObject, turns: Turns): void {
  const name = textOf(call.name) ?? "";
  const input = objectAt(call.input);
  const told = objectAt(entry.toolUseResult);
  const output = textOfContent(result.content) ?? "";
  const hasFailed = result.is_error === true;
  if (hasFailed && (entry.toolDenialKind !== undefined || REFUSED.test(output))) {
    const typed = textOf(entry.userFeedback) ?? output.split("the user said:\n")[1];
    turns.remark("refused", name, input, usersWords(typed));
    return;
  }
  turns.call(name, input, readTool(name, input, output), hasFailed);
  const beside = textOfEntry(entry);
  if (!endOf(entry).ending) turns.remark("allowed", name, input, usersWords(beside));
  if (hasFailed) return;

  if (name === "ExitPlanMode") turns.approve(textOf(told.plan) ?? textOf(input.plan));
  if (name === "Agent" && told.status === "completed") turns.report(textOfContent(told.content));
  if (name === "SubagentHandback") turns.report(Object.values(input).filter(textOf).join("\n"));
  if (name === "TodoWrite") turns.listTodos(todosOf(input.todos, "content"));
  if (name === "TaskCreate" || name === "TaskUpdate") changeTodo(input.taskId ?? objectAt(told.task).id, input, turns);
  for (const asked of name === "AskUserQuestion" ? objectsOf(input.questions) : []) {
    const question = textOf(asked.question) ?? "";
    turns.answer(asked, objectAt(told.answers)[question], objectAt(told.annotations, question).notes);
  }
}

function changeTodo(id: unknown, { subject, status }: JsonObject, turns: Turns): void {
  const todos = new Map(turns.current?.todos);
  const text = textOf(subject) ?? todos.get(id)?.text;
  const isDone = status === undefined ? todos.get(id)?.isDone === true : status === "completed";
  if (text === undefined || status === "deleted") todos.delete(id);
  else todos.set(id, { text, isDone });
  turns.listTodos(todos);
}

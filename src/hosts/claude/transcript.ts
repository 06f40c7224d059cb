// Claude Code's transcript is a tree by `parentUuid`: a rewind gives an entry a second child.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { orElse } from "../../base/failure";
import { objectAt, objectsOf, textOf, type JsonObject } from "../../base/text";
import { textOfContent } from "../payload";
import { between, filesBelow, jsonLinesOf, namesIn, type TranscriptReader } from "../reader";
import { joined, type Turns, type WrittenTurn } from "../turns";
import { claudeFolder, endOf, isAnswer, textOfEntry, typedWords } from "./hooks";

/** A longer folder name is cut there, and given a hash. */
const MAX_NAME = 200;
/** Copies of requests and of files, which are most of its bytes. */
const SKIPPED = /^\{"type":"(?:api-request|file-history|call-started)/;
/** `/goal` and `/plan` give a job, unless their argument is a command of its own. */
const JOB = /^\/(?:goal|plan) (?!(?:clear|stop|off|reset|none|cancel|open)?$)/;
const REFUSED = /^The user doesn't want to proceed with this tool use|^Permission (?:for|to use) /;

export const claudeReader: TranscriptReader = {
  // A project's folder is named for where the conversation began.
  list: (root, env) => {
    const projects = join(claudeFolder(env), "projects");
    const dashed = root.normalize().replace(/[^a-z\d]/gi, "-");
    const own = dashed.slice(0, MAX_NAME).toLowerCase();
    return namesIn(projects).flatMap((project) => {
      const name = project.slice(0, MAX_NAME).toLowerCase();
      const isAbove = own.startsWith(name.endsWith("-") ? name : `${name}-`);
      // The name of a subfolder cannot be told from that of a neighbour: /app/web and /app-web.
      if (name !== own && !isAbove && !name.startsWith(`${own}-`)) return [];
      return filesBelow(join(projects, project)).flatMap((path) => {
        const id = basename(path, ".jsonl");
        return id.startsWith("agent-") ? [] : { id, path, place: name === own ? "inside" : "outside" };
      });
    });
  },
  pathsOf: (id, env, told) => {
    const projects = join(claudeFolder(env), "projects");
    return existsSync(told) ? [told] : namesIn(projects).map((project) => join(projects, project, `${id}.jsonl`));
  },
  read: ({ path, id }, turns) => {
    readFile(path, turns, false);
    // Those of a workflow's agents lie two folders down.
    for (const each of filesBelow(join(dirname(path), id, "subagents"), 2))
      orElse(undefined, () => readFile(each, turns.subagent(), true));
  },
};

function readFile(path: string, turns: Turns, isSubagent: boolean): void {
  const turnOf = new Map<unknown, WrittenTurn | undefined>([[null, undefined]]);
  const turnAt = (uuid: unknown): WrittenTurn | undefined => (turnOf.has(uuid) ? turnOf.get(uuid) : turns.current);
  const calls = new Map<unknown, JsonObject>();
  /** What was typed in mid-turn, and has not reached the model. */
  let waiting: unknown[] = [];
  for (const entry of jsonLinesOf(path, SKIPPED)) {
    const { type, uuid, operation, content } = entry;
    turns.isKnown ||= type === "permission-mode" || objectAt(entry.message).content !== undefined;
    if (type === "last-prompt" && entry.explicit) turns.current = turnAt(entry.leafUuid);
    if (operation === "enqueue") waiting.push(content);
    else if (operation) waiting = waiting.filter((text) => content !== undefined && text !== content);
    if ((uuid && turnOf.has(uuid)) || (entry.isSidechain && !isSubagent)) continue;
    const [before, parent] = [turns.current, turnAt(parentOf(entry))];
    turns.stamp(entry.timestamp, entry.cwd, entry.gitBranch);
    const opening = openingOf(entry, turns);
    if (opening) {
      waiting = [];
      turns.current = parent;
      turns.begin(opening.text);
      // One that a person held stays so when a script resumes it.
      turns.isScripted = (!before || turns.isScripted) && textOf(entry.entrypoint)?.startsWith("sdk-") === true;
    }
    readEntry(entry, turns, calls);
    if (uuid) turnOf.set(uuid, turns.current === before ? parent : turns.current);
  }
  for (const text of waiting.map(typedWords))
    if (text && !text.startsWith("/")) turns.current?.words.prompts.push({ kind: "queued", text });
}

/** Compaction begins a new tree. That of a part of the conversation hangs where the part began, which is no rewind. */
function parentOf({ subtype, parentUuid, logicalParentUuid, compactMetadata }: JsonObject): unknown {
  if (subtype !== "compact_boundary") return parentUuid;
  return objectAt(compactMetadata).messagesSummarized === undefined ? (logicalParentUuid ?? undefined) : undefined;
}

/** Defined for an entry that begins a turn. */
function openingOf(entry: JsonObject, turns: Turns): { text?: string } | undefined {
  const isCommand = entry.subtype === "local_command";
  const isUsers = entry.type === "user" && !partsOf(entry).some(({ type }) => type === "tool_result");
  const given = isUsers ? textOfEntry(entry) : textOf(isCommand && entry.content);
  if (given === undefined || entry.isCompactSummary || endOf(entry).ending) return undefined;
  if (!isHumans(entry)) return turns.isRunning ? undefined : {};
  if (entry.isMeta || /^<(?:local-command|bash)-/.test(given)) return undefined;
  if (entry.planContent !== undefined) return {};
  const name = given.startsWith("<command-") && between("command-name", given);
  if (!name) return isCommand ? undefined : { text: typedWords(given) };
  const line = `${name} ${between("command-args", given)?.trim() ?? ""}`;
  // Claude Code's own commands, such as /model, put their name first. A user's put their message first.
  return JOB.test(line) || given.startsWith("<command-message>") ? { text: typedWords(line) } : undefined;
}

function partsOf({ message }: JsonObject): JsonObject[] {
  return objectsOf(objectAt(message).content);
}

function isHumans({ origin }: JsonObject): boolean {
  return (objectAt(origin).kind ?? "human") === "human";
}

function readEntry(entry: JsonObject, turns: Turns, calls: Map<unknown, JsonObject>): void {
  const text = textOfEntry(entry);
  if (isAnswer(entry)) {
    // After its last word only a stop hook can have made it go on.
    if (turns.ending === "done") turns.force();
    turns.say(text);
  }
  for (const part of partsOf(entry)) {
    if (part.type === "tool_use") calls.set(part.id, part);
    const call = part.type === "tool_result" && calls.get(part.tool_use_id);
    if (call && calls.delete(part.tool_use_id)) readResult(entry, call, part, turns);
  }
  turns.approve(entry.planContent);
  if (entry.type === "user" && objectAt(entry.origin).kind !== "human") readNotices(text, turns);

  // What comes while the agent works is an attachment.
  const attachment = objectAt(entry.attachment);
  if (attachment.type === "queued_command") {
    const { prompt, commandMode = "prompt", isMeta } = attachment;
    if (commandMode !== "prompt" || isMeta || !isHumans(attachment)) readNotices(textOfContent(prompt), turns);
    else turns.prompt("queued", typedWords(textOfContent(prompt)));
  }
  const { ending, limitResetsAt } = endOf(entry);
  // Its thinking comes as an entry of its own before the reply.
  if (ending !== "done" || text !== undefined) turns.end(ending, limitResetsAt);
  if (entry.subtype === "turn_duration" && turns.isRunning) turns.end("done");
}

function readNotices(text: string | undefined, turns: Turns): void {
  for (const notice of text?.split("<task-notification>").slice(1) ?? [])
    turns.report(between("result", notice)?.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"));
}

function readResult(entry: JsonObject, call: JsonObject, result: JsonObject, turns: Turns): void {
  const name = textOf(call.name) ?? "";
  const input = objectAt(call.input);
  const told = objectAt(entry.toolUseResult);
  const output = textOfContent(result.content) ?? "";
  const hasFailed = result.is_error === true;
  if (hasFailed && (entry.toolDenialKind !== undefined || REFUSED.test(output))) {
    turns.remark("refused", name, input, entry.userFeedback || output.split("the user said:\n")[1]);
    return;
  }
  turns.call(name, input, hasFailed, output);
  const beside = textOfEntry(entry);
  if (beside && !endOf(entry).ending) turns.remark("allowed", name, input, beside);
  if (hasFailed) return;

  if (name === "ExitPlanMode") turns.approve(told.plan || input.plan);
  if (name === "Agent" && told.status === "completed") turns.report(textOfContent(told.content));
  if (name === "SubagentHandback") turns.report(joined(Object.values(input), "\n"));
  if (name === "TaskCreate" || name === "TaskUpdate")
    turns.changeTodo(input.taskId ?? objectAt(told.task).id, input.subject, input.status);
  for (const asked of name === "AskUserQuestion" ? objectsOf(input.questions) : []) {
    const question = textOf(asked.question) ?? "";
    turns.answer(asked, objectAt(told.answers)[question], objectAt(told.annotations, question).notes);
  }
}

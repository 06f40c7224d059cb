// OpenCode keeps its conversations in SQLite, which Node 20 cannot read, so its own commands are asked.
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { errorCode } from "../../base/failure";
import { objectAt, parseJsonObject, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { modifiedAt } from "../../system/files";
import { homeOf } from "../../system/process";
import { runProgram } from "../../system/programs";
import { editOf, numberOf, objectsOf, readTool, textOf, usersWords } from "../payload";
import {
  between,
  eachPiece,
  namesIn,
  placeOf,
  todosOf,
  type Found,
  type TranscriptReader,
  type Turns,
} from "../reader";
import { endingOf, typedWords } from "./hooks";

const TIMEOUT_MS = 60_000;
/** In the indented JSON of an export, this begins each message and nothing else. */
const NEXT_MESSAGE = "\n    {\n";
const END_OF_MESSAGE = "\n    }";

export const opencodeReader: TranscriptReader = {
  find: (root, env) => {
    const path = databaseOf(env);
    const byId = new Map<string, Found>();
    // It lists one project at a time. Folders outside any repository are all one project.
    for (const folder of path ? [root, dirname(root)] : []) {
      for (const { id, directory, updated } of listSessions(folder, env)) {
        if (typeof id !== "string" || !placeOf(textOf(directory) ?? "?", root)) continue;
        byId.set(id, { host: "opencode", id, path: path ?? "", modifiedAt: numberOf(updated) ?? 0 });
      }
    }
    return [...byId.values()];
  },
  locate: (id, _, __, env) => {
    const path = databaseOf(env);
    return path
      ? { host: "opencode", id, path, modifiedAt: modifiedAt(`${path}-wal`) ?? modifiedAt(path) ?? 0 }
      : undefined;
  },
  read: ({ id }, turns, env) => {
    let rewoundTo: unknown;
    let isRewound = false;
    const readPiece = (piece: Buffer): void => {
      const text = piece.toString();
      const whole = turns.isKnown ? undefined : (parseJsonObject(text) ?? parseJsonObject(`${text}]}`));
      if (whole?.messages) {
        turns.isKnown = true;
        turns.stamp(undefined, objectAt(whole.info).directory);
        // `opencode run` forbids the question tool, as nobody is there to answer.
        turns.isScripted = objectsOf(objectAt(whole.info).permission).some(
          ({ permission }) => permission === "question",
        );
        // What `/undo` took back stays until the next prompt.
        rewoundTo = objectAt(whole.info, "revert").messageID;
      }
      const messages = whole?.messages ?? [parseJsonObject(`{${text.slice(0, text.lastIndexOf(END_OF_MESSAGE))}}`)];
      for (const { info, parts } of objectsOf(messages)) {
        isRewound ||= rewoundTo !== undefined && objectAt(info).id === rewoundTo;
        if (!isRewound) readMessage(objectAt(info), objectsOf(parts), turns);
      }
    };
    ask(["export", id], undefined, env, (output) => eachPiece(output, NEXT_MESSAGE, readPiece));
  },
};

/** Where it has never run it is not started, which would make its folders. */
function databaseOf(env: Environment): string | undefined {
  const folder = join(env.XDG_DATA_HOME || join(homeOf(env), ".local/share"), "opencode");
  const name = namesIn(folder).find((each) => /^opencode.*\.db$/.test(each));
  return env.OPENCODE_DB || (name && join(folder, name));
}

function listSessions(folder: string, env: Environment): JsonObject[] {
  let text = "";
  try {
    ask(["session", "list", "--format", "json"], folder, env, (output) =>
      eachPiece(output, "\0", (all) => (text = all.toString())),
    );
  } catch {
    // It is not installed any more.
  }
  return objectsOf(parseJsonObject(`{"all":${text}}`)?.all);
}

/** The output goes through a private file, so that it need not fit in memory. `--pure` keeps plugins from running. */
function ask(args: string[], cwd: string | undefined, env: Environment, read: (output: number) => void): void {
  const folder = mkdtempSync(join(tmpdir(), "majordomus-"));
  const output = openSync(join(folder, "output"), "w+", 0o600);
  try {
    const { error, status, stderr } = runProgram("opencode", [...args, "--pure"], {
      env: { ...env, PWD: cwd ?? folder, NO_COLOR: "1" },
      cwd: cwd ?? folder,
      stdio: ["ignore", output, "pipe"],
      timeout: TIMEOUT_MS,
    });
    if (error) throw errorCode(error) === "ETIMEDOUT" ? new Error("opencode did not answer") : error;
    if (status !== 0)
      throw new Error(`opencode ${args.join(" ")} failed: ${stderr.toString().trim().split("\n").at(-1) ?? ""}`);
    read(output);
  } finally {
    closeSync(output);
    rmSync(folder, { recursive: true, force: true });
  }
}

function readMessage(info: JsonObject, parts: JsonObject[], turns: Turns): void {
  const { created, completed } = objectAt(info.time);
  const texts = parts.filter(({ type }) => type === "text");
  if (info.role === "user") {
    // A message that was typed in mid-turn is older than the end of the one before it.
    const isQueued = turns.isRunning && Number(created) < (turns.current?.words.endedAt ?? 0);
    turns.stamp(created);
    const typed = typedWords(texts);
    if (isQueued) turns.prompt("queued", typed);
    else if (typed !== undefined || (!turns.isRunning && texts.length > 0)) turns.begin(typed);
    for (const { text } of texts.filter(({ synthetic }) => synthetic))
      turns.report(between(textOf(text) ?? "", "task_result"));
    return;
  }
  // A command that the user ran with `!` is complete without a request to a model.
  if (
    info.summary === true ||
    (completed && !info.finish && !info.error && parts.length === 1 && parts[0]?.tool === "bash")
  )
    return;
  turns.stamp(completed ?? created, objectAt(info.path).cwd);
  turns.say(texts.map(({ text }) => textOf(text) ?? "").join("\n"));
  for (const part of parts) {
    if (part.type === "tool") readCall(textOf(part.tool) ?? "", objectAt(part.state), turns);
    // Only these name what a sub-agent edited, short of starting OpenCode once more for each.
    if (part.type === "patch" && Array.isArray(part.files) && parts.some(({ tool }) => tool === "task"))
      turns.edit(part.files.flatMap((path) => editOf(path).edited));
  }
  if (info.error !== undefined || (info.finish === "stop" && !parts.some(({ type }) => type === "tool")))
    turns.end(endingOf(info.error));
}

function readCall(name: string, state: JsonObject, turns: Turns): void {
  const input = objectAt(state.input);
  const { exit, answers } = objectAt(state.metadata);
  const output = textOf(state.output ?? state.error) ?? "";
  if (state.status === "error" && output.startsWith("The user rejected")) {
    turns.remark("refused", name, input, usersWords(output.split("following feedback: ")[1]));
    if (!output.includes("following feedback: ")) turns.end("interrupted");
    return;
  }
  if (state.status !== "completed" && state.status !== "error") return;
  const hasFailed = state.status === "error" || (name === "bash" && exit !== 0);
  turns.call(name, input, readTool(name, input, output), hasFailed);
  if (hasFailed) return;
  if (name === "todowrite") turns.listTodos(todosOf(input.todos, "content"));
  if (name === "task" && !objectAt(state.metadata).background) turns.report(between(output, "task_result"));
  for (const [index, asked] of (name === "question" ? objectsOf(input.questions) : []).entries())
    turns.answer(asked, Array.isArray(answers) ? answers[index] : undefined);
}

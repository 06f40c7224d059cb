// OpenCode keeps its conversations in SQLite, which Node 20 cannot read, so its own commands are asked.
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { orElse } from "../../base/failure";
import { numberOf, objectAt, objectsOf, parseJsonObject, textOf, type JsonObject } from "../../base/text";
import type { Environment } from "../../base/world";
import { homeOf } from "../../system/process";
import { runProgram } from "../../system/programs";
import { textOfContent } from "../payload";
import { between, namesIn, objectsIn, piecesOf, placeOf, type TranscriptReader } from "../reader";
import type { Turns } from "../turns";
import { endingOf, typedWords } from "./hooks";

const LIST = ["session", "list", "--format", "json"];
const TIMEOUT_MS = 60_000;
/** In the indented JSON of an export, this begins each message and nothing else. */
const NEXT_MESSAGE = "\n    {\n";
const END_OF_MESSAGE = "\n    }";

export const opencodeReader: TranscriptReader = {
  // It lists one project at a time. Folders outside any repository are all one project.
  list: (root, env) =>
    databases(env).flatMap((path) => {
      const sessions = [root, dirname(root)].flatMap((folder) =>
        orElse([], () => [...ask(LIST, env, folder)].flatMap(objectsIn)),
      );
      return [...new Map(sessions.map((each) => [each.id, each])).values()].map(({ id, directory, updated }) => {
        const place = placeOf(textOf(directory), root) && "inside";
        return { id: textOf(id) ?? "", path, place, modifiedAt: numberOf(updated) };
      });
    }),
  // SQLite writes to its log first, so that has the later time.
  pathsOf: (_, env) => databases(env).flatMap((path) => [`${path}-wal`, path]),
  read: ({ id }, turns, env) => {
    let rewoundTo: unknown;
    for (const text of ask(["export", id], env)) {
      const whole = turns.isKnown ? undefined : (parseJsonObject(text) ?? parseJsonObject(`${text}]}`));
      if (whole?.messages) {
        const { directory, permission, revert } = objectAt(whole.info);
        turns.isKnown = true;
        turns.stamp(undefined, directory);
        // `opencode run` forbids the question tool, as nobody is there to answer.
        turns.isScripted = objectsOf(permission).some((rule) => rule.permission === "question");
        rewoundTo = objectAt(revert).messageID;
      }
      const messages = whole?.messages ?? objectsIn(`{${text.slice(0, text.lastIndexOf(END_OF_MESSAGE))}}`);
      for (const { info, parts } of objectsOf(messages)) {
        // What `/undo` took back stays until the next prompt.
        if (rewoundTo !== undefined && objectAt(info).id === rewoundTo) return;
        readMessage(objectAt(info), objectsOf(parts), turns);
      }
    }
  },
};

/** One at most. Where OpenCode has never run it is not started, which would make its folders. */
function databases(env: Environment): string[] {
  const folder = join(env.XDG_DATA_HOME || join(homeOf(env), ".local/share"), "opencode");
  const name = env.OPENCODE_DB || namesIn(folder).find((each) => /^opencode.*\.db$/.test(each));
  return name ? [resolve(folder, name)] : [];
}

/** The output, in pieces. It goes through a private file, so that it need not fit in memory. `--pure` runs no plugin. */
function* ask(args: string[], env: Environment, cwd?: string): Generator<string> {
  const folder = mkdtempSync(join(tmpdir(), "majordomus-"));
  const output = openSync(join(folder, "output"), "w", 0o600);
  try {
    const { error, status, stderr } = runProgram("opencode", [...args, "--pure"], {
      env: { ...env, PWD: cwd ?? folder, NO_COLOR: "1" },
      cwd: cwd ?? folder,
      stdio: ["ignore", output, "pipe"],
      timeout: TIMEOUT_MS,
    });
    const cause = error?.message ?? stderr.toString().trim().split("\n").at(-1) ?? "";
    if (status !== 0) throw new Error(`opencode ${args.join(" ")} failed: ${cause}`);
    for (const piece of piecesOf(join(folder, "output"), NEXT_MESSAGE)) yield piece.toString();
  } finally {
    closeSync(output);
    rmSync(folder, { recursive: true, force: true });
  }
}

function readMessage(info: JsonObject, parts: JsonObject[], turns: Turns): void {
  const { created, completed } = objectAt(info.time);
  const texts = parts.filter(({ type }) => type === "text");
  const calls = parts.filter(({ type }) => type === "tool");
  if (info.role === "user") {
    turns.stamp(created);
    const typed = typedWords(texts);
    // A message that was typed in mid-turn is older than the end of the one before it.
    if (turns.isRunning && Number(numberOf(created)) < (turns.current?.words.endedAt ?? 0))
      turns.prompt("queued", typed);
    else if (typed !== undefined || (!turns.isRunning && texts.length > 0)) turns.begin(typed);
    for (const { text, synthetic } of texts) if (synthetic) turns.report(between("task_result", textOf(text)));
    return;
  }
  // A command that the user ran with `!` is complete without a request to a model.
  const isUsers = completed && !info.finish && !info.error && parts.length === 1 && calls[0]?.tool === "bash";
  if (info.summary === true || isUsers) return;
  turns.stamp(completed ?? created, objectAt(info.path).cwd);
  turns.say(textOfContent(texts));
  for (const { tool, state } of calls) readCall(textOf(tool) ?? "", objectAt(state), turns);
  // Only patches name what a sub-agent edited, short of starting OpenCode once more for each.
  if (calls.some(({ tool }) => tool === "task"))
    turns.edit(parts.flatMap(({ type, files }) => type === "patch" && files));
  if (info.error !== undefined || (info.finish === "stop" && calls.length === 0)) turns.end(endingOf(info.error));
}

function readCall(name: string, state: JsonObject, turns: Turns): void {
  const input = objectAt(state.input);
  const { exit, answers, background } = objectAt(state.metadata);
  const output = textOf(state.output ?? state.error) ?? "";
  if (state.status === "error" && output.startsWith("The user rejected")) {
    const [, feedback] = output.split("following feedback: ");
    if (feedback) turns.remark("refused", name, input, feedback);
    else turns.end("interrupted");
    return;
  }
  if (state.status !== "completed" && state.status !== "error") return;
  const hasFailed = state.status === "error" || (name === "bash" && exit !== 0);
  turns.call(name, input, hasFailed, output);
  if (hasFailed) return;
  if (name === "task" && !background) turns.report(between("task_result", output));
  for (const [index, asked] of (name === "question" ? objectsOf(input.questions) : []).entries())
    turns.answer(asked, Array.isArray(answers) && answers[index]);
}

// What the readers of all hosts' transcripts share. A transcript is untrusted, undocumented, and of any size.
import { closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import type { Conversation, Prompt, Todo, Transcript, TurnEnding, TurnWords } from "../base/conversation";
import { ERROR_LINE, parseJsonObject, type JsonObject } from "../base/text";
import type { Environment } from "../base/world";
import { listFolder, withPlainFile } from "../system/files";
import { objectsOf, textOf, type ToolUse } from "./payload";

export interface TranscriptFile extends Conversation {
  path: string;
  modifiedAt: number;
}

export interface Found extends TranscriptFile {
  /** It began elsewhere, as in a folder above, and counts only if it mentions the worktree. */
  isDoubtful?: boolean;
}

export interface TranscriptReader {
  find: (root: string, env: Environment) => Found[];
  /** `path` is what its hooks were told. */
  locate: (id: string, path: string | undefined, root: string, env: Environment) => TranscriptFile | undefined;
  read: (file: TranscriptFile, turns: Turns, env: Environment) => void;
}

/** One buffer serves every file. */
const CHUNK = Buffer.allocUnsafe(1024 * 1024);
/** More than a request to a model may hold. A longer line is passed over, so that memory stays bounded. */
const MAX_LINE_BYTES = 32 * 1024 * 1024;
const KEPT_COMMANDS = 5;
const MAX_OUTPUT = 16_000;
const TURNS_WITH_OUTPUT = 200;
const SHELL_WORD = /"[^"]*"|'[^']*'|[;&|(\n]|[^\s;&|("']+/g;
/** What may stand before a program's name: a variable, or something that starts it. */
const BEFORE_PROGRAM = /^(?:\w+=.*|env|npx|-y|.*\bnode(?:\.exe)?)$/;
const THREAD_ID = /(?<![\w/.-]|--budget[ =])[\da-f]{8,}(?![\w/.-])/;
const THREAD_LINE = /(?:^|Output: |"briefing": ?")Thread ([\da-f]{8,})\b/m;

/** Undefined for what is absent, empty, or no plain file. */
export function fileAt({ host, id }: Conversation, path: string | undefined): TranscriptFile | undefined {
  try {
    const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
    return path && stats?.isFile() && stats.size > 0 ? { host, id, path, modifiedAt: stats.mtimeMs } : undefined;
  } catch {
    // A link that leads in a circle.
    return undefined;
  }
}

/** One folder that cannot be listed must not hide the others. */
export function namesIn(folder: string): string[] {
  try {
    return listFolder(folder);
  } catch {
    return [];
  }
}

/** Where a conversation began, seen from the worktree. Undefined for another project. */
export function placeOf(folder: string, root: string): "inside" | "above" | undefined {
  const [it, here] = [withSlash(folder), withSlash(root)];
  return it.startsWith(here) ? "inside" : here.startsWith(it) ? "above" : undefined;
}

function withSlash(path: string): string {
  const spelt = sep === "/" ? path : path.replaceAll("\\", "/").toLowerCase();
  return spelt.endsWith("/") ? spelt : `${spelt}/`;
}

/** The first bytes of a file, in three system calls: it runs for every transcript of every project. */
export function readHead(path: string, length = 4096): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return CHUNK.toString("utf8", 0, readSync(descriptor, CHUNK, 0, length, 0));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * Gives each piece between two separators, as bytes that last only for the call. `visit` must not call it again,
 * and stops it by returning "enough".
 */
export function eachPiece(
  descriptor: number,
  separator: string,
  visit: (piece: Buffer) => unknown,
  end = Infinity,
): void {
  let bytes = CHUNK;
  const mark = separator.length === 1 ? separator.charCodeAt(0) : separator;
  let [filled, position, isTooLong] = [0, 0, false];
  for (;;) {
    if (filled === MAX_LINE_BYTES) [filled, isTooLong] = [0, true];
    if (filled === bytes.length) bytes = Buffer.concat([bytes], filled * 2);
    const count = readSync(descriptor, bytes, filled, Math.min(bytes.length - filled, end - position), position);
    if (count === 0) break;
    position += count;
    const read = bytes.subarray(0, filled + count);
    let start = 0;
    for (let at = read.indexOf(mark, Math.max(0, filled - separator.length)); at >= 0; at = read.indexOf(mark, start)) {
      if (!isTooLong && visit(read.subarray(start, at)) === "enough") return;
      [start, isTooLong] = [at + separator.length, false];
    }
    filled = read.copy(bytes, 0, start);
  }
  if (filled > 0 && !isTooLong) visit(bytes.subarray(0, filled));
}

/** The lines of a file up to the byte `end`, but for damaged ones and those whose first bytes match `skipped`. */
export function eachEntry(
  path: string,
  skipped: Pick<RegExp, "test">,
  visit: (entry: JsonObject) => void,
  end?: number,
): void {
  const visitLine = (line: Buffer): void => {
    const head = line.toString("latin1", 0, 160);
    // After a crash, zeros may stand before the next line.
    const start = head.startsWith("{") ? 0 : line.indexOf('{"');
    const entry = start < 0 || skipped.test(head) ? undefined : parseJsonObject(line.toString("utf8", start));
    if (entry) visit(entry);
  };
  eachLine(path, visitLine, end);
}

export function eachLine(path: string, visit: (line: Buffer) => unknown, end?: number): void {
  withPlainFile(path, constants.O_RDONLY, (descriptor, size) => eachPiece(descriptor, "\n", visit, end ?? size));
}

/** From the first opening tag to the last closing one. */
export function between(text: string, tag: string): string | undefined {
  const [start, end] = [text.indexOf(`<${tag}>`), text.lastIndexOf(`</${tag}>`)];
  return start >= 0 && end > start ? text.slice(start + `<${tag}>`.length, end) : undefined;
}

/** `key` holds an item's text. */
export function todosOf(list: unknown, key: string): Todo[] {
  return objectsOf(list).flatMap((item) => {
    const text = textOf(item[key]);
    return text === undefined || item.status === "cancelled" ? [] : { text, isDone: item.status === "completed" };
  });
}

export interface Turn {
  words: TurnWords;
  /** After a rewind it is not the one that was written before. */
  previous?: Turn;
  /** The list at its end, by the host's ids. */
  todos: ReadonlyMap<unknown, Todo>;
  /** What the agent had answered when a stop hook made it go on. */
  firstReply?: string;
  hasOwnCommands?: boolean;
  limitResetsAt?: number;
}

/** Gathers turns from what a reader tells it, in the order of the transcript. */
export class Turns {
  /** A reader sets it to an earlier turn for a rewind. */
  current?: Turn;
  /** An entry was recognised, which tells an empty conversation from an unknown format. */
  isKnown = false;
  isScripted = false;
  branch?: string;
  private readonly written: Turn[] = [];
  private folder?: string;

  constructor(private at: number) {}

  /** The time and the folder of the entry that is being read, where it has them. */
  stamp(time: unknown, folder?: unknown): void {
    this.at = (typeof time === "number" ? time : Date.parse(textOf(time) ?? "")) || this.at;
    this.folder = textOf(folder) ?? this.folder;
  }

  get isRunning(): boolean {
    return this.current !== undefined && this.current.words.ending === undefined;
  }

  begin(text?: string): Turn {
    const { at, current: previous } = this;
    const words: TurnWords = { at, endedAt: at, prompts: [], results: [], edited: [], folders: [], commands: [] };
    const turn = { words, previous, todos: previous?.todos ?? new Map<unknown, Todo>() };
    this.written.push(turn);
    for (const command of this.written.at(-TURNS_WITH_OUTPUT - 1)?.words.commands ?? []) delete command.output;
    this.current = turn;
    this.prompt("prompt", text);
    return turn;
  }

  /** The turn is at work, whatever seemed to have ended it. */
  proceed(): Turn {
    const turn = this.current ?? this.begin();
    turn.words.ending = undefined;
    turn.words.endedAt = Math.max(turn.words.endedAt, this.at);
    if (this.folder !== undefined) this.standIn(this.folder, turn);
    return turn;
  }

  standIn(folder: string, { words }: Turn = this.proceed()): void {
    if (!words.folders.includes(folder)) words.folders.push(folder);
  }

  prompt(kind: Prompt["kind"], text: string | undefined, about?: string): void {
    const { words } = this.proceed();
    if (text) words.prompts.push(about ? { kind, text, about } : { kind, text });
  }

  /** `asked` has a `question` and its `options`, as most hosts' question tools have. */
  answer(asked: JsonObject, ...chosen: unknown[]): void {
    const described = ({ label, description }: JsonObject): string => [label, description].filter(textOf).join(": ");
    const options = objectsOf(asked.options).map(described).join("; ");
    const question = `${textOf(asked.question) ?? ""}${options && ` (${options})`}`;
    this.prompt("answer", chosen.flat().filter(textOf).join(", "), question);
  }

  remark(verdict: "refused" | "allowed", tool: string, input: JsonObject, text: string | undefined): void {
    const subject = textOf(input.command ?? input.file_path ?? input.filePath ?? input.path);
    this.prompt("remark", text, `${verdict} ${tool}${subject ? `: ${subject}` : ""}`);
  }

  say(text: string | undefined): void {
    const { words, firstReply } = this.proceed();
    if (text?.trim()) words.reply = firstReply && firstReply !== text ? `${firstReply}\n\n${text}` : text;
  }

  /** A stop hook makes the agent go on. "I wrote a handover" must not hide the question that it had just asked. */
  force(): void {
    const turn = this.proceed();
    turn.firstReply ??= turn.words.reply;
  }

  /** A sub-agent's result, which may come after the turn has ended. */
  report(text: string | undefined): void {
    const { results } = (this.current ?? this.begin()).words;
    if (text?.trim() && !results.includes(text.trim())) results.push(text.trim());
  }

  approve(plan: string | undefined): void {
    if (plan?.trim()) this.proceed().words.plan = plan.trim();
  }

  listTodos(todos: Todo[] | ReadonlyMap<unknown, Todo>): void {
    this.proceed().todos = Array.isArray(todos) ? new Map(todos.entries()) : todos;
  }

  edit(paths: string[]): void {
    const { edited } = this.proceed().words;
    for (const path of paths.map((each) => resolve(this.folder ?? sep, each)))
      if (!edited.includes(path)) edited.push(path);
  }

  /** A tool call that was let run. `use` is what the host's adapter made of it. */
  call(name: string, input: JsonObject, use: ToolUse, hasFailed: boolean): void {
    const { words } = this.proceed();
    if (use.isShell) this.run(textOf(input.command) ?? "", use.output ?? "", hasFailed);
    if (hasFailed) return;
    this.edit(use.edited);
    if (/majordomus.*continue$/.test(name)) noteContinued(words, textOf(input.thread), use.output);
  }

  private run(command: string, output: string, hasFailed: boolean): void {
    const turn = this.proceed();
    const { words } = turn;
    if (!turn.hasOwnCommands) words.commands = [];
    turn.hasOwnCommands = true;
    words.commands.push(hasFailed ? { command, hasFailed, output: keptOutput(output) } : { command, hasFailed });
    if (words.commands.length > KEPT_COMMANDS) words.commands.shift();
    const given = !hasFailed && command.includes("majordomus") ? argumentsOfContinue(command) : undefined;
    if (given !== undefined) noteContinued(words, given, output);
  }

  end(ending: TurnEnding | undefined, limitResetsAt?: number): void {
    if (ending === undefined || !this.current) return;
    const turn = this.proceed();
    turn.words.ending = ending;
    turn.limitResetsAt = ending === "limit" ? limitResetsAt : undefined;
  }

  /** Adds what a sub-agent did to the turns in which it was set to work. Its own transcript may be gone. */
  adopt(read: (subagent: Turns) => void): void {
    const subagent = new Turns(this.at);
    subagent.folder = this.folder;
    try {
      read(subagent);
    } catch {
      // What was read until then still counts.
    }
    for (const { words: done } of subagent.written) {
      const turn = this.written.findLast(({ words }) => words.at <= done.at);
      if (!turn) continue;
      const { words } = turn;
      words.edited = [...new Set([...words.edited, ...done.edited])];
      words.results = [...new Set([...words.results, ...done.results])];
      words.folders = [...new Set([...words.folders, ...done.folders])];
      if (!turn.hasOwnCommands) words.commands = [...words.commands, ...done.commands].slice(-KEPT_COMMANDS);
      if (turn === this.current) words.endedAt = Math.max(words.endedAt, done.endedAt);
    }
  }

  finish({ host, id }: Conversation): Transcript {
    const kept: Turn[] = [];
    for (let turn = this.current; turn; turn = turn.previous) if (!isEmpty(turn.words)) kept.push(turn);
    const [last] = kept;
    return {
      host,
      id,
      turns: kept.map(({ words }) => words).reverse(),
      todos: [...(this.current?.todos.values() ?? [])],
      isScripted: this.isScripted,
      branch: this.branch,
      limitResetsAt: last?.words.ending === "limit" ? last.limitResetsAt : undefined,
    };
  }
}

/** Such as the turn in which Codex compacts. */
function isEmpty({ prompts, reply, plan, results, edited, commands, continued, ending }: TurnWords): boolean {
  const count = prompts.length + results.length + edited.length + commands.length;
  return count === 0 && !reply && !plan && !continued && ending !== "limit";
}

/** Where `majordomus continue` is a command of the line, and not words in a commit message or a search. */
function argumentsOfContinue(line: string): string | undefined {
  const commands: string[][] = [[]];
  for (const [word] of line.matchAll(SHELL_WORD)) {
    if (/^[;&|(\n]$/.test(word)) commands.push([]);
    else commands.at(-1)?.push(word.replace(/^["']|["']$/g, ""));
  }
  for (const words of commands.reverse()) {
    const [program = "", ...rest] = words.slice(words.findIndex((word) => !BEFORE_PROGRAM.test(word)));
    const [verb, ...given] = rest[0] === "--repo" ? rest.slice(2) : rest;
    if (/\bmajordomus(?:\.\w+)?$/.test(program) && verb === "continue") return given.join(" ");
  }
  return undefined;
}

function noteContinued(words: TurnWords, given = "", output = ""): void {
  const id = THREAD_ID.exec(given)?.[0] ?? THREAD_LINE.exec(output.slice(0, 500))?.[1];
  if (id !== undefined) words.continued = id;
}

/** Copied, since a slice would keep all of a long output in memory. */
function keptOutput(text: string): string {
  if (text.length <= MAX_OUTPUT) return text;
  const half = MAX_OUTPUT * 0.4;
  // Whole lines where it has any: half of a secret would not be recognised and masked.
  const head = text.slice(0, half).replace(/\n[^\n]{0,500}$/, "");
  const tail = text.slice(-half).replace(/^[^\n]{0,500}\n/, "");
  const middle = text.slice(head.length, -tail.length).split("\n", 20_000);
  const errors = middle.filter((line) => line.length < 300 && ERROR_LINE.test(line)).slice(0, 10);
  return Buffer.from([head, "…", ...errors, ...(errors.length > 0 ? ["…"] : []), tail].join("\n")).toString();
}

// Gathers a conversation's turns from what a host's reader tells it, in the order of the transcript.
import { resolve, sep } from "node:path";
import type { Conversation, Prompt, Todo, Transcript, TurnEnding, TurnWords } from "../base/conversation";
import { objectAt, objectsOf, textOf, withErrors, type JsonObject } from "../base/text";
import { readTool, usersWords } from "./payload";

export interface WrittenTurn {
  words: TurnWords;
  /** After a rewind it is not the one that was written before. */
  previous?: WrittenTurn;
  /** The list at its end, by the host's ids. */
  todos: ReadonlyMap<unknown, Todo>;
  /** What the agent had answered when a stop hook made it go on. */
  firstReply?: string;
}

const TODO_TOOL = /^(?:TodoWrite|todowrite|write_todos|update_plan)$/;
const KEPT_COMMANDS = 5;
/** Far more than is ever printed of an output, or of an error's line: half a secret at a cut would not be masked. */
const MAX_OUTPUT_BYTES = 128 * 1024;
const MAX_ERROR_BYTES = 2000;
const TURNS_WITH_OUTPUT = 200;
/** The first line of `continue`, as text or in JSON. */
const TAKEN_UP = /(?:^|Output: |"briefing": ?")Thread ([\da-f]{8,}) is now yours/m;
/** `continue ID` as a command of a shell line, and not as words in a commit message or a search. */
const ASKED_FOR = /(?:^|[;&|(]) *(?:npx |\S{0,200}node )?\S{0,200}majordomus(?:\.\w+)? continue ['"]?([\da-f]{8,})\b/m;

export class Turns {
  /** A reader sets it to an earlier turn for a rewind. */
  current?: WrittenTurn;
  /** An entry was recognised, which tells an empty conversation from an unknown format. */
  isKnown = false;
  isScripted = false;
  branch?: string;
  private limitResetsAt?: number;
  private readonly written: TurnWords[] = [];
  private readonly subagents: Turns[] = [];

  constructor(
    private at: number,
    private folder?: string,
  ) {}

  get ending(): TurnEnding | undefined {
    return this.current?.words.ending;
  }

  get isRunning(): boolean {
    return this.current !== undefined && this.ending === undefined;
  }

  /** The time, the folder and the branch of the entry that is being read, where it has them. */
  stamp(time: unknown, folder?: unknown, branch?: unknown): void {
    this.at = (typeof time === "number" ? time : Date.parse(textOf(time) ?? "")) || this.at;
    this.folder = textOf(folder) ?? this.folder;
    this.branch = textOf(branch) ?? this.branch;
  }

  begin(text?: string): WrittenTurn {
    const { at, current: previous } = this;
    const words: TurnWords = { at, endedAt: at, prompts: [], results: [], edited: [], folders: [], commands: [] };
    forgetOutput(this.written.at(-TURNS_WITH_OUTPUT));
    this.written.push(words);
    this.current = { words, previous, todos: previous?.todos ?? new Map<unknown, Todo>() };
    this.prompt("prompt", text);
    return this.current;
  }

  /** The turn is at work, whatever seemed to have ended it. */
  proceed(folder = this.folder): WrittenTurn {
    const turn = this.current ?? this.begin();
    turn.words.ending = undefined;
    turn.words.endedAt = Math.max(turn.words.endedAt, this.at);
    addOnce(turn.words.folders, folder);
    return turn;
  }

  end(ending: TurnEnding | undefined, limitResetsAt?: number): void {
    if (ending === undefined || !this.current) return;
    this.proceed().words.ending = ending;
    this.limitResetsAt = limitResetsAt;
  }

  prompt(kind: Prompt["kind"], text: string | undefined, about?: string): void {
    const { words } = this.proceed();
    if (text) words.prompts.push({ kind, text, about });
  }

  /** `asked` has a `question` and its `options`, as most hosts' question tools have. */
  answer(asked: JsonObject, ...chosen: unknown[]): void {
    const options = objectsOf(asked.options).map(({ label, description }) => joined([label, description], ": "));
    const question = joined([asked.question, options.length > 0 && `(${options.join("; ")})`], " ");
    this.prompt("answer", joined(chosen.flat(), ", "), textOf(question));
  }

  remark(verdict: "refused" | "allowed", tool: unknown, input: JsonObject, typed: unknown): void {
    const subject = input.command ?? input.file_path ?? input.filePath ?? input.path;
    if (typed) this.prompt("remark", usersWords(typed), `${verdict} ${joined([tool, subject], ": ")}`);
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
  report(result: unknown): void {
    addOnce((this.current ?? this.begin()).words.results, textOf(result)?.trim());
  }

  approve(plan: unknown): void {
    if (typeof plan === "string" && plan.trim()) this.proceed().words.plan = plan.trim();
  }

  private listTodos(items: unknown): void {
    const todos = objectsOf(items).flatMap(({ content, description, step, status }) => {
      const text = textOf(content ?? description ?? step);
      return text && status !== "cancelled" ? { text, isDone: status === "completed" } : [];
    });
    this.proceed().todos = new Map(todos.entries());
  }

  /** Adds, changes or removes one item. What is not given stays as it was. */
  changeTodo(id: unknown, title: unknown, status: unknown): void {
    const turn = this.proceed();
    const todos = new Map(turn.todos);
    const text = textOf(title) ?? todos.get(id)?.text;
    const isDone = status ? status === "completed" || status === "done" : todos.get(id)?.isDone === true;
    if (text === undefined || status === "deleted") todos.delete(id);
    else todos.set(id, { text, isDone });
    turn.todos = todos;
  }

  edit(paths: unknown[]): void {
    const { edited } = this.proceed().words;
    for (const path of paths) if (path && typeof path === "string") addOnce(edited, resolve(this.folder ?? sep, path));
  }

  /** A tool call that was let run. */
  call(name: string, input: unknown, hasFailed: boolean, output = ""): void {
    const { words } = this.proceed();
    const { isShell, edited } = readTool(name, input, output);
    const command = isShell ? (textOf(objectAt(input).command) ?? "") : name;
    if (isShell) {
      // Only the output of the very last is ever shown.
      forgetOutput(words);
      const kept = hasFailed ? withErrors(output, MAX_OUTPUT_BYTES, MAX_ERROR_BYTES) : undefined;
      words.commands.push({ command, hasFailed, output: kept });
      if (words.commands.length > KEPT_COMMANDS) words.commands.shift();
    } else if (!hasFailed) {
      this.edit(edited);
      if (TODO_TOOL.test(name)) this.listTodos(objectAt(input).todos ?? objectAt(input).plan);
    }
    if (!command.includes("majordomus") || !command.includes("continue")) return;
    // A pipe to `tail`, or the host, may have cut off the line that names the thread.
    const asked = hasFailed ? undefined : ASKED_FOR.exec(command);
    words.continued = (asked ?? TAKEN_UP.exec(output))?.[1] ?? words.continued;
  }

  /** Gathers the turns of a sub-agent. What it did counts for the turn in which it was set to work. */
  subagent(): Turns {
    const turns = new Turns(this.at, this.folder);
    this.subagents.push(turns);
    return turns;
  }

  finish({ host, id }: Conversation): Transcript {
    const commandless = new Set(this.written.filter(({ commands }) => commands.length === 0));
    const delegated = this.subagents.flatMap(({ written }) => written);
    for (const done of delegated.sort((one, other) => one.endedAt - other.endedAt)) {
      const words = this.written.findLast(({ at }) => at <= done.at);
      if (!words) continue;
      for (const key of ["edited", "results", "folders"] as const)
        for (const item of done[key]) addOnce(words[key], item);
      if (commandless.has(words) && done.commands.length > 0) words.commands = done.commands;
      if (words === this.current?.words) words.endedAt = Math.max(words.endedAt, done.endedAt);
    }
    const turns: TurnWords[] = [];
    for (let turn = this.current; turn; turn = turn.previous) if (!isEmpty(turn.words)) turns.push(turn.words);
    const { isScripted, branch, limitResetsAt } = this;
    const todos = [...(this.current?.todos.values() ?? [])];
    return { host, id, turns: turns.reverse(), todos, isScripted, branch, limitResetsAt };
  }
}

/** Those of the values that are text. */
export function joined(values: unknown[], separator: string): string {
  return values.filter(textOf).join(separator);
}

function forgetOutput(words: TurnWords | undefined): void {
  const last = words?.commands.at(-1);
  if (last) last.output = undefined;
}

function addOnce(list: string[], item: string | undefined): void {
  if (item && !list.includes(item)) list.push(item);
}

/** Such as the turn in which Codex compacts. */
function isEmpty({ prompts, reply, plan, results, edited, commands, continued, ending }: TurnWords): boolean {
  const count = prompts.length + results.length + edited.length + commands.length;
  return count === 0 && !reply && !plan && !continued && ending !== "limit";
}
